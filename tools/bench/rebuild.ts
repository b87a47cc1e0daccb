/**
 * Cold builds and rebuilds of large C files with `defuse build`, beside clang and ccache.
 * Usage: npx tsx tools/bench/rebuild.ts [sqlite] [duktape] [--verify-each]
 * The last edit is always compared with a clean build. With `--verify-each`, every edit is.
 */
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import type { BuildResult } from '@defuse/compile';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { SourceEditor } from '../edits';
import { copySqlite } from './support/inputs';
import { figure, printTable, seconds, times } from './support/table';
import { median, medianWall, percentile, timed, timedWithMemory, type Timed } from './support/timing';

const CLANG = 'clang-19';
const EDITS = { count: 30, seed: 1, kinds: ['constant', 'call', 'string', 'function'] } as const;

/** From Debian's `duktape-dev`. Its `#line` directives go, so that the edits can find their functions. */
function copyDuktape(folder: string): string {
  for (const name of ['duktape.h', 'duk_config.h']) copyFileSync(join('/usr/share/duktape', name), join(folder, name));
  const path = join(folder, 'duktape.c');
  writeFileSync(path, readFileSync('/usr/share/duktape/duktape.c', 'latin1').replace(/^#line .*\n/gm, ''), 'latin1');
  return path;
}

const INPUTS: Record<string, (folder: string) => string> = { sqlite: copySqlite, duktape: copyDuktape };
const { values, positionals } = parseArgs({ options: { 'verify-each': { type: 'boolean' } }, allowPositionals: true });

class Bench {
  private readonly folder = scratchFolder();
  private readonly env = { ...process.env, DEFUSE_CACHE_DIR: scratchFolder(), CCACHE_DIR: scratchFolder() };
  private readonly options = { cwd: this.folder, env: this.env };
  private readonly source: string;
  private readonly rows: string[][] = [];

  constructor(private readonly name: string) {
    this.source = basename(INPUTS[name](this.folder));
  }

  async run(): Promise<void> {
    const compile = [CLANG, '-O2', '-c', this.source, '-o'];
    const clang = await timedWithMemory(compile[0], [...compile.slice(1), 'clang.o'], this.options);
    const cold = await timedWithMemory(process.execPath, this.buildArguments('defuse.o'), this.options);
    const { functions } = this.resultOf(cold);
    const missed = timed('ccache', [...compile, 'ccache.o'], this.options);
    const share = (own: number, peer: number): string => `${figure(own / peer)} of clang's`;
    const megabytes = (bytes: number): string => `${figure(bytes / 1e6)} MB`;
    this.rows.push(
      ['cold, wall time', seconds(clang.wall), seconds(missed.wall), seconds(cold.wall), share(cold.wall, clang.wall)],
      ['cold, CPU time', seconds(clang.cpu), seconds(missed.cpu), seconds(cold.cpu), share(cold.cpu, clang.cpu)],
      ['cold, peak memory of all processes', megabytes(clang.peakBytes), '', megabytes(cold.peakBytes), ''],
    );
    const compare = (label: string, ccache: number, own: number): void =>
      void this.rows.push([
        label,
        seconds(clang.wall),
        seconds(ccache),
        seconds(own),
        `${times(clang.wall / own)} faster`,
      ]);
    const hit = medianWall(9, () => timed('ccache', [...compile, 'ccache.o'], this.options));
    compare(
      'nothing changed',
      hit,
      medianWall(9, () => this.build('defuse.o')),
    );
    this.comparePrograms(share);

    const walls = this.editAndRebuild();
    compare('edit: median', missed.wall, median(walls));
    compare('edit: 90th percentile', missed.wall, percentile(walls, 0.9));
    printTable(
      [`\`${this.source}\`, ${figure(functions ?? 0)} functions`, 'clang', 'ccache', 'Defuse', 'Ratio'],
      this.rows,
    );
  }

  private buildArguments(output: string): string[] {
    return [defuseCommand, 'build', this.source, '-o', output, '--cc', CLANG, '--json', '--', '-O2'];
  }

  private build(output: string, variables: Record<string, string> = {}): Timed {
    const ran = timed(process.execPath, this.buildArguments(output), {
      cwd: this.folder,
      env: { ...this.env, ...variables },
    });
    this.resultOf(ran);
    return ran;
  }

  private resultOf({ stdout }: Timed): BuildResult {
    const result = JSON.parse(stdout) as BuildResult;
    if (result.mode !== 'functions') throw new Error(`${this.source} was not split: ${result.reason}`);
    return result;
  }

  private comparePrograms(share: (own: number, peer: number) => string): void {
    const makers = ['clang', 'defuse'];
    const workload = join(__dirname, 'rebuild', `${this.name}-workload.c`);
    for (const maker of makers) runOk(CLANG, ['-O2', '-I.', workload, `${maker}.o`, '-lm', '-o', maker], this.options);
    const rounds = Array.from({ length: 9 }, () => makers.map((maker) => timed(`./${maker}`, [], this.options)));
    if (new Set(rounds.flat().map(({ stdout }) => stdout)).size > 1)
      throw new Error('the programs print different results');
    const [peer, own] = makers.map((_, index) => Math.min(...rounds.map((round) => round[index].wall)));
    const sizes = makers.map((maker) =>
      Number(/\n\s*(\d+)/.exec(runOk('llvm-size-19', [`${maker}.o`], this.options))?.[1]),
    );
    this.rows.push(
      ["the program's run time", seconds(peer), '', seconds(own), share(own, peer)],
      ['code and constants, bytes', figure(sizes[0]), '', figure(sizes[1]), share(sizes[1], sizes[0])],
    );
  }

  /** The wall time of each rebuild. Edits pile up, starting from the original file. */
  private editAndRebuild(): number[] {
    const source = INPUTS[this.name](this.folder);
    this.build('edited.o');
    const editor = new SourceEditor({ compiler: CLANG, flags: ['-O2'], source, seed: EDITS.seed });
    return Array.from({ length: EDITS.count }, (_, index) => {
      const { path, contents, description } = editor.next(EDITS.kinds);
      writeFileSync(path, contents);
      const { wall } = this.build('edited.o');
      if (values['verify-each'] || index === EDITS.count - 1) {
        this.build('clean.o', { DEFUSE_CACHE_DIR: scratchFolder(), DEFUSE_JOBS: String(3 + (index % 2)) });
        const [edited, clean] = ['edited.o', 'clean.o'].map((name) => readFileSync(join(this.folder, name)));
        if (!edited.equals(clean))
          throw new Error(`after edit ${index + 1} (${description}), a clean build gives other bytes`);
      }
      return wall;
    });
  }
}

async function main(): Promise<void> {
  for (const name of positionals.length > 0 ? positionals : Object.keys(INPUTS)) await new Bench(name).run();
}

void main().finally(removeScratchFolders);
