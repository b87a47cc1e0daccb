/** Runs the bundled command in a scratch folder with a cache of its own. */
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync, existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  childrenOf,
  cleanEnvironment,
  defuseCommand,
  readProcess,
  removeScratchFolders,
  run,
  runOk,
  scratchFolder,
} from '@defuse/testing';

afterAll(removeScratchFolders);

export const CLANG = 'clang-19';

export class Sandbox {
  folder = scratchFolder();
  env;

  constructor(files = {}, env = {}) {
    this.env = {
      ...cleanEnvironment(),
      DEFUSE_CACHE_DIR: scratchFolder(),
      DEFUSE_SPLIT: 'always',
      DEFUSE_DEBUG: '1',
      ...env,
    };
    this.write(files);
  }

  path(name) {
    return join(this.folder, name);
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), text);
    }
  }

  read(name) {
    return readFileSync(this.path(name));
  }

  has(name) {
    return existsSync(this.path(name));
  }

  edit(name, before, after) {
    const text = this.read(name).toString();
    expect(text).toContain(before);
    this.write({ [name]: text.replace(before, () => after) });
  }

  /** Runs a program that must succeed. */
  exec(program, ...args) {
    return runOk(program, args, { cwd: this.folder, env: this.env });
  }

  tryExec(program, args, options = {}) {
    return run(program, args, { cwd: this.folder, ...options, env: { ...this.env, ...options.env } });
  }

  defuse(args, env = {}, options = {}) {
    return this.tryExec(process.execPath, [defuseCommand, ...args], { ...options, env });
  }

  /** Builds one file, which must succeed, and returns its result line. */
  build(input, flags = ['-O2'], { cc = CLANG, output = input.replace(/\.\w+$/, '.o'), env = {} } = {}) {
    const ran = this.defuse(['build', input, '-o', output, '--cc', cc, '--json', '--', ...flags], env);
    if (ran.status !== 0) throw new Error(ran.stderr);
    return JSON.parse(ran.stdout);
  }

  /** The bytes of a build with an empty cache. */
  cleanBuild(input, flags = ['-O2'], { cc = CLANG, env = {} } = {}) {
    this.build(input, flags, { cc, output: 'clean.o', env: { DEFUSE_CACHE_DIR: scratchFolder(), ...env } });
    return this.read('clean.o');
  }

  /** Runs the launcher, and adds its result lines to what it printed. */
  launch(args, env = {}, options = {}) {
    const report = this.path('report.jsonl');
    rmSync(report, { force: true });
    const ran = this.defuse(args, { DEFUSE_REPORT: report, ...env }, options);
    const results = existsSync(report)
      ? readFileSync(report, 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : [];
    return { ...ran, results, result: results[0] };
  }

  /** Links and runs, and returns what the program printed. */
  output(linker, ...args) {
    this.exec(linker, ...args, '-o', 'program');
    return this.exec(this.path('program'));
  }

  /** Starts a command that goes on, such as `watch --json`. */
  start(args, env = {}) {
    return new Running(
      spawn(process.execPath, [defuseCommand, ...args], { cwd: this.folder, env: { ...this.env, ...env } }),
    );
  }
}

export async function until(condition, what) {
  for (const deadline = Date.now() + 120_000; !condition(); await new Promise((settle) => setTimeout(settle, 10))) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

const running = new Set();
afterEach(() => {
  for (const child of running) child.kill('SIGKILL');
  running.clear();
});

class Running {
  stdout = '';
  stderr = '';
  taken = 0;

  constructor(child) {
    this.child = child;
    running.add(child);
    child.stdout.on('data', (chunk) => (this.stdout += chunk));
    child.stderr.on('data', (chunk) => (this.stderr += chunk));
    this.ended = new Promise((settle) => child.on('close', (status, signal) => settle(status ?? signal)));
  }

  get results() {
    return this.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  /** The next result line that `accepts` picks. */
  async next(accepts = () => true) {
    for (;;) {
      await until(() => this.results.length > this.taken || this.child.exitCode !== null, 'a result line');
      if (this.results.length === this.taken) throw new Error(`the command ended: ${this.stderr}`);
      const result = this.results[this.taken++];
      if (accepts(result)) return result;
    }
  }
}

/** A function that is short to parse and long to optimise. */
export function slowFunction(name, loops = 3000) {
  const body = Array.from({ length: loops }, (_, n) => `for (int i = 0; i < n; i++) p[i] += p[i + ${n}] * ${n};\n`);
  return `void ${name}(int *p, int n) {\n${body.join('')}}\n`;
}

/** The libLLVM workers that a command has started. */
export function workersOf(parent) {
  const isWorker = (pid) => readProcess(pid, 'cmdline').includes('worker.js');
  return childrenOf(parent)
    .filter(isWorker)
    .map((pid) => ({
      pid,
      cpuSeconds: Number(readProcess(pid, 'stat').split(' ')[13]) / 100,
      isAlive: () => isWorker(pid),
    }));
}
