/** What the suites, benchmarks and differential testers of all projects share. */
import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export const workspaceRoot = resolve(__dirname, '../../..');

/** The bundled command. `npm run build` makes it. */
export const defuseCommand = join(process.env['DEFUSE_TEST_DIST'] ?? join(workspaceRoot, 'dist'), 'defuse.js');

const llvmTests = resolve(workspaceRoot, '../shared/llvm-tests');

/** LLVM's regression files lie outside the project. A suite that reads them uses `describe.skip` without them. */
export const hasLlvmTests = existsSync(llvmTests);

export interface LlvmTestFile {
  readonly path: string;
  /** Such as `modern/amx/amx-config.ll`. */
  readonly name: string;
  /** The LLVM release whose tools read this file. */
  readonly llvm: 14 | 19;
}

/** The regression files of the named folders (`amx`, `mve`, ...), or of all folders, in both dialects. */
export function llvmTestFiles(...folders: string[]): LlvmTestFile[] {
  if (!hasLlvmTests) return [];
  return (['modern', 'typed'] as const).flatMap((set) =>
    (folders.length > 0 ? folders : readdirSync(join(llvmTests, set))).flatMap((folder) =>
      readdirSync(join(llvmTests, set, folder))
        .filter((file) => file.endsWith('.ll'))
        .sort()
        .map((file): LlvmTestFile => ({
          path: join(llvmTests, set, folder, file),
          name: `${set}/${folder}/${file}`,
          llvm: set === 'typed' ? 14 : 19,
        })),
    ),
  );
}

export interface Ran {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program to its end. */
export function run(program: string, args: readonly string[], options: SpawnSyncOptions = {}): Ran {
  const result = spawnSync(program, args, { maxBuffer: 1 << 30, timeout: 600_000, ...options, encoding: 'utf8' });
  if (result.error && result.status === null) throw new Error(`${program}: ${result.error.message}`);
  return { status: result.status, stdout: result.stdout, stderr: result.stderr };
}

/** Runs a program that must succeed, and returns its standard output. */
export function runOk(program: string, args: readonly string[], options: SpawnSyncOptions = {}): string {
  const result = run(program, args, options);
  if (result.status !== 0)
    throw new Error(`${program} ${args.join(' ')} ended with ${result.status}:\n${result.stderr}`);
  return result.stdout;
}

/** Most tests have a cache of their own, and should not each leave a server. The user's settings file is not read. */
export const TEST_SETTINGS = {
  DEFUSE_SERVER: process.env['DEFUSE_TEST_SERVER'] ?? 'off',
  XDG_CONFIG_HOME: '/dev/null',
};

/**
 * This process's variables without Defuse's own, so that the user's settings reach no test, and without further
 * certificates, which double the time that Node takes to start.
 */
export function cleanEnvironment(): NodeJS.ProcessEnv {
  const foreign = Object.entries(process.env).filter(([name]) => !/^DEFUSE_|^NODE_EXTRA_CA_CERTS$/.test(name));
  return { ...Object.fromEntries(foreign), ...TEST_SETTINGS };
}

/** One of a process's files under `/proc`. Empty once the process has gone. */
export function readProcess(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

export function childrenOf(pid: number): number[] {
  return (readProcess(pid, `task/${pid}/children`).match(/\d+/g) ?? []).map(Number);
}

const scratchFolders: string[] = [];

/** A new empty folder, which `removeScratchFolders` removes. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'defuse-test-'));
  scratchFolders.push(folder);
  return folder;
}

export function removeScratchFolders(): void {
  for (const folder of scratchFolders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

/** The path of a tarball of the package with the bundle under test. It lies in a scratch folder. */
export function packedPackage(): string {
  const folder = scratchFolder();
  const manifest = JSON.parse(readFileSync(join(workspaceRoot, 'package.json'), 'utf8')) as { files: string[] };
  for (const name of [...manifest.files, 'README.md', 'LICENSE']) {
    const source = name === 'dist' ? dirname(defuseCommand) : join(workspaceRoot, name);
    if (existsSync(source)) cpSync(source, join(folder, name), { recursive: true });
  }
  // Some versions of npm run `prepare` in spite of --ignore-scripts, and the copy has no sources to build.
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifest, scripts: undefined }, null, 2));
  return join(folder, runOk('npm', ['pack', '--ignore-scripts', '--silent'], { cwd: folder }).trim());
}

/** A seeded generator (mulberry32): the same seed gives the same test on every machine. */
export class Random {
  constructor(private state: number) {}

  /** In [0, 1). */
  next(): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  /** In [low, high], both included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }
}
