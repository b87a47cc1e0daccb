/** Runs the launcher cases under the plain compiler, ccache and Defuse. As a program, it prints the manual's table. */
import { hash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cleanEnvironment, defuseCommand, removeScratchFolders, run, runOk, scratchFolder } from '@defuse/testing';
import { CASES, FILES, type LauncherCase } from './ccache-cases';

export const COMPILERS = { clang: ['clang-19', 'clang++-19'], gcc: ['gcc', 'g++'] } as const;
export type Compiler = keyof typeof COMPILERS;

export interface Step {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
  /** The hash of each file in both checkouts. */
  readonly files: Readonly<Record<string, string>>;
}

export interface Trial {
  readonly steps: readonly Step[];
  /** Of the second command. */
  readonly isHit: boolean;
}

/** ccache does not trust a file that has only just been written. */
const LONG_AGO = new Date('2020-01-01');

const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => statSync(join(folder, name)).isFile());

export class Bench {
  private readonly folder = scratchFolder();
  private readonly tree = join(this.folder, 'tree');
  private readonly log = join(this.folder, 'log');
  private readonly env = {
    ...cleanEnvironment(),
    DEFUSE_SERVER: 'on',
    DEFUSE_CACHE_DIR: join(this.folder, 'defuse'),
    DEFUSE_REPORT: this.log,
    CCACHE_DIR: join(this.folder, 'ccache'),
    CCACHE_STATSLOG: this.log,
    // What its manual asks for with precompiled headers.
    CCACHE_SLOPPINESS: 'pch_defines,time_macros',
  };

  compare(each: LauncherCase, compiler: Compiler): Record<'plain' | 'ccache' | 'defuse', Trial> {
    const [cc, cxx] = COMPILERS[compiler];
    const [one, inputs] = [join(this.tree, 'one'), join(this.folder, 'inputs')];
    for (const folder of [this.tree, inputs, this.env.CCACHE_DIR]) rmSync(folder, { recursive: true, force: true });
    runOk(defuseCommand, ['cache', 'clear'], { env: this.env });
    for (const [name, text] of Object.entries(FILES)) {
      mkdirSync(dirname(join(one, name)), { recursive: true });
      writeFileSync(join(one, name), text);
      utimesSync(join(one, name), LONG_AGO, LONG_AGO);
    }
    runOk('sh', ['-c', each.setUp ?? ':'], { cwd: one, env: { ...this.env, PLAIN: cc } });
    cpSync(one, inputs, { recursive: true });
    const under = (launcher: string): Trial => {
      const base = each.hasBaseFolder && launcher ? this.tree : '';
      const launchers = { LAUNCHER: launcher, CC: `${launcher} ${cc}`, CXX: `${launcher} ${cxx}` };
      const bases = base && { BASE: base, CCACHE_BASEDIR: base, DEFUSE_BASE_DIR: base };
      return this.trial(each, inputs, { ...this.env, ...launchers, ...bases });
    };
    return { plain: under(''), ccache: under('ccache'), defuse: under(defuseCommand) };
  }

  close(): void {
    run(defuseCommand, ['server', 'stop'], { env: this.env });
  }

  private trial({ first, second = first, unstable }: LauncherCase, inputs: string, env: NodeJS.ProcessEnv): Trial {
    const { tree, log } = this;
    rmSync(tree, { recursive: true, force: true });
    for (const name of ['one', 'two']) cpSync(inputs, join(tree, name), { recursive: true });
    const given = filesUnder(tree);
    for (const name of given) utimesSync(join(tree, name), LONG_AGO, LONG_AGO);
    const steps = [first, second].map((command): Step => {
      for (const name of filesUnder(tree)) if (!given.includes(name)) rmSync(join(tree, name));
      writeFileSync(log, '');
      const ran = run('sh', ['-c', command], { cwd: join(tree, 'one'), env });
      const hashOf = (name: string): string =>
        unstable?.test(name) ? '' : hash('sha1', readFileSync(join(tree, name)));
      return { ...ran, files: Object.fromEntries(filesUnder(tree).map((name) => [name, hashOf(name)])) };
    });
    return { steps, isHit: /^(?:direct|preprocessed)_cache_hit$|"cached":true/m.test(readFileSync(log, 'utf8')) };
  }
}

export function runsOf(): (readonly [LauncherCase, Compiler])[] {
  return CASES.flatMap((each) =>
    (each.only ? [each.only] : (['clang', 'gcc'] as const)).map((name) => [each, name] as const),
  );
}

/** A cell of the manual's table. */
export function verdictOf({ isHit, steps }: Trial, plain: Trial): string {
  const isSame = JSON.stringify(steps[1]) === JSON.stringify(plain.steps[1]);
  return !isHit ? 'miss' : isSame ? 'hit' : '**hit, other output**';
}

if (require.main === module) {
  const bench = new Bench();
  const rows = new Map<string, Partial<Record<Compiler, string>>>();
  for (const [each, compiler] of runsOf()) {
    const { plain, ccache, defuse } = bench.compare(each, compiler);
    rows.set(each.name, {
      ...rows.get(each.name),
      [compiler]: `${verdictOf(ccache, plain)} | ${verdictOf(defuse, plain)}`,
    });
  }
  bench.close();
  removeScratchFolders();
  console.log('| The second compile | clang: ccache | Defuse | gcc: ccache | Defuse |\n|---|---|---|---|---|');
  for (const [name, { clang = ' | ', gcc = ' | ' }] of rows) console.log(`| ${name} | ${clang} | ${gcc} |`);
}
