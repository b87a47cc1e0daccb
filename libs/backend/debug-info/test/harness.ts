/** Builds the test programs with the bundled command and with clang, and asks debuggers about both. */
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defuseCommand, run, runOk, scratchFolder, type Random } from '@defuse/testing';
import { compareWithClang, type Comparison } from '../../../../tools/differential/debug-info/compare';

export interface BuildResult {
  readonly mode: string;
  readonly reason?: string;
  readonly rebuilt: string[] | null;
  readonly frontEnd?: string;
}

/** A copy of the test programs. */
export class Checkout {
  readonly folder = scratchFolder();

  constructor(readonly cache = scratchFolder()) {
    cpSync(join(__dirname, 'programs'), this.folder, { recursive: true });
  }

  path(file: string): string {
    return join(this.folder, file);
  }

  read(file: string): string {
    return readFileSync(this.path(file), 'latin1');
  }

  write(file: string, text: string): void {
    writeFileSync(this.path(file), text, 'latin1');
  }

  edit(file: string, before: string, after: string): void {
    expect(this.read(file)).toContain(before);
    this.write(file, this.read(file).replace(before, after));
  }

  run(program: string, ...args: string[]): string {
    return runOk(program, args, { cwd: this.folder });
  }

  /** `command` is a compiler with its flags and its input. */
  build(command: readonly string[], output = 'ours.o', settings: NodeJS.ProcessEnv = {}): BuildResult {
    const report = this.path('report');
    const env = {
      ...process.env,
      DEFUSE_CACHE_DIR: this.cache,
      DEFUSE_SPLIT: 'always',
      DEFUSE_JOBS: '1',
      DEFUSE_REPORT: report,
      ...settings,
    };
    runOk(process.execPath, [defuseCommand, ...command, '-c', '-o', output], { cwd: this.folder, env });
    return JSON.parse(this.read('report').trimEnd().split('\n').at(-1) as string) as BuildResult;
  }

  /** Whether `ours.o` is what a build with an empty cache gives. */
  matchesCleanBuild(command: readonly string[], settings: NodeJS.ProcessEnv = {}): boolean {
    this.build(command, 'clean.o', { ...settings, DEFUSE_CACHE_DIR: scratchFolder() });
    return this.read('ours.o') === this.read('clean.o');
  }

  /** Compiles `theirs.o` with clang, and holds `ours.o` against it. */
  compare(command: readonly string[]): Comparison {
    this.run(command[0], ...command.slice(1), '-c', '-o', 'theirs.o');
    return compareWithClang(this.path('ours.o'), this.path('theirs.o'), !command.includes('-O0'));
  }

  /** Leaves `ours.o` and `theirs.o`, and the programs `ours` and `theirs`. */
  buildBoth(command: readonly string[]): BuildResult {
    const result = this.build(command);
    this.run(command[0], ...command.slice(1), '-c', '-o', 'theirs.o');
    for (const name of ['ours', 'theirs']) this.run(command[0], `${name}.o`, '-o', name);
    return result;
  }

  /** The lines that are marked `// stop`, as `file:line`. */
  stops(...files: string[]): string[] {
    return files.flatMap((file) =>
      this.read(file)
        .split('\n')
        .flatMap((line, index) => (line.endsWith('// stop') ? `${file}:${index + 1}` : [])),
    );
  }

  /** Inserts blank and comment lines, and deletes some that were there. */
  shuffleLines(file: string, random: Random): void {
    const lines = this.read(file).split('\n');
    const kept = lines.filter((line) => !/^(?:\/\/ filler)?$/.test(line) || random.chance(0.5));
    const filler = (): string[] =>
      Array.from({ length: random.chance(0.2) ? random.between(1, 40) : 0 }, () => random.pick(['', '// filler']));
    this.write(file, `${kept.flatMap((line) => [...filler(), line]).join('\n')}\n`);
  }

  /** Runs `atStart` once `main` is reached, and `atStop` at each of the next `count` stops. */
  gdb(program: string, script: Script): string {
    const commands = [
      ...script.breakpoints.map((place) => `break ${place}`),
      'tbreak main',
      'run',
      ...script.atStart.gdb,
    ];
    for (let stop = 0; stop < script.count; stop++) commands.push('continue', ...script.atStop.gdb);
    const args = [
      '-nx',
      '-batch',
      '-iex',
      'set debuginfod enabled off',
      ...commands.flatMap((command) => ['-ex', command]),
      program,
    ];
    const { stdout, stderr } = run('gdb', args, { cwd: this.folder });
    return withoutAddresses(stdout + stderr);
  }

  lldb(program: string, script: Script): string {
    const place = (text: string): string => (/:\d+$/.test(text) ? `-f ${text.replace(':', ' -l ')}` : `-n ${text}`);
    const commands = [
      'settings set target.disable-aslr false',
      'settings set stop-line-count-before 0',
      'settings set stop-line-count-after 0',
    ];
    commands.push(
      ...['main', ...script.breakpoints].map((text) => `breakpoint set ${place(text)}`),
      'run',
      ...script.atStart.lldb,
    );
    for (let stop = 0; stop < script.count; stop++) commands.push('continue', ...script.atStop.lldb);
    const { stdout } = run('lldb-19', ['-x', '-b', ...commands.flatMap((command) => ['-o', command]), program], {
      cwd: this.folder,
    });
    return withoutAddresses(stdout);
  }
}

interface Commands {
  readonly gdb: readonly string[];
  readonly lldb: readonly string[];
}

export interface Script {
  readonly breakpoints: readonly string[];
  readonly atStart: Commands;
  readonly atStop: Commands;
  readonly count: number;
}

function withoutAddresses(transcript: string): string {
  return transcript
    .replace(/0x[0-9a-f]{4,}/g, 'ADDRESS')
    .replace(/(?<=reakpoint \d+)\.\d+/g, '')
    .replace(/\b(?:ours|theirs)\b/g, 'PROGRAM')
    .replace(/([Pp]rocess|tid =) \d+| \+ \d+(?= (?:at|\[))/g, '');
}
