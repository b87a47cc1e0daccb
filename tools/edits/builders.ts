/** The ways in which a save becomes an object, for benchmarks, differential testers and tests. */
import { spawn, type ChildProcess } from 'node:child_process';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { BuildResult } from '@defuse/compile';
import { cleanEnvironment, defuseCommand, run, runOk } from '@defuse/testing';

export interface BuildSetting {
  readonly folder: string;
  /** Within the folder. */
  readonly source: string;
  /** The launcher's object, where it is not `OUTPUT`. */
  readonly output?: string;
  readonly compiler: string;
  readonly flags: readonly string[];
  /** Defuse's variables. None is inherited. */
  readonly variables: Readonly<Record<string, string>>;
}

export interface Build {
  readonly result: BuildResult;
  readonly diagnostics: string;
}

export const OUTPUT = 'output.o';

export abstract class Builder {
  protected readonly env: NodeJS.ProcessEnv;

  constructor(readonly setting: BuildSetting) {
    this.env = { ...cleanEnvironment(), ...setting.variables };
  }

  /** The first build, and then one for each save. */
  abstract next(): Promise<Build>;

  /** Saves by a rename, as editors do. */
  save(name: string, contents: Uint8Array | string): void {
    const path = join(this.setting.folder, name);
    writeFileSync(`${path}~`, contents);
    renameSync(`${path}~`, path);
  }

  object(): Buffer {
    return readFileSync(join(this.setting.folder, OUTPUT));
  }

  stop(): Promise<void> {
    return Promise.resolve();
  }
}

/** A new process for every build, which knows only what the cache holds. */
export class Launcher extends Builder {
  next(): Promise<Build> {
    const { folder, source, compiler, flags, output = OUTPUT } = this.setting;
    const report = join(folder, 'report.jsonl');
    rmSync(report, { force: true });
    const { stderr, status } = run(defuseCommand, [compiler, ...flags, '-c', source, '-o', output], {
      cwd: folder,
      env: { ...this.env, DEFUSE_REPORT: report },
    });
    if (status !== 0 && status !== 1) throw new Error(`the launcher ended with ${status}:\n${stderr}`);
    return Promise.resolve({ result: JSON.parse(readFileSync(report, 'utf8')) as BuildResult, diagnostics: stderr });
  }
}

/** The launcher with a server, which keeps what it knows in memory and works on between builds. */
export class ServedLauncher extends Launcher {
  constructor(setting: BuildSetting) {
    super({ ...setting, variables: { ...setting.variables, DEFUSE_SERVER: 'on' } });
    runOk(process.execPath, [defuseCommand, 'server', 'start'], { env: this.env });
  }

  override stop(): Promise<void> {
    runOk(process.execPath, [defuseCommand, 'server', 'stop'], { env: this.env });
    return Promise.resolve();
  }
}

export class Watcher extends Builder {
  readonly child: ChildProcess;
  private readonly lines: AsyncIterator<string>;
  private readonly ended: Promise<unknown>;

  constructor(setting: BuildSetting) {
    super(setting);
    const { folder, source, compiler, flags } = setting;
    const command = [
      process.execPath,
      defuseCommand,
      'watch',
      source,
      '-o',
      OUTPUT,
      '--cc',
      compiler,
      '--json',
      '--',
      ...flags,
    ];
    // On one stream, a build's diagnostics come just before its result line.
    this.child = spawn('sh', ['-c', 'exec "$@" 2>&1', 'sh', ...command], {
      cwd: folder,
      env: this.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.lines = createInterface(this.child.stdout as Readable)[Symbol.asyncIterator]();
    this.ended = new Promise((settle) => this.child.on('close', settle));
  }

  async next(): Promise<Build> {
    for (let diagnostics = ''; ;) {
      const line = await this.lines.next();
      if (line.done) throw new Error(`the watcher ended:\n${diagnostics}`);
      if (line.value.startsWith('{"input":')) return { result: JSON.parse(line.value) as BuildResult, diagnostics };
      diagnostics += `${line.value}\n`;
    }
  }

  override async stop(): Promise<void> {
    this.child.kill();
    await this.ended;
  }
}
