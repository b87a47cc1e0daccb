/** The file that the fault tester builds, in a few versions, and what a correct build of each looks like. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@defuse/store';
import type { BuildResult } from '@defuse/compile';
import { runOk, scratchFolder } from '@defuse/testing';
import { defuse, manyFunctions, start, type Started, writeFiles } from '../../harness/command';

export const VERSIONS = 3;
const FUNCTIONS = 10;

/** Versions share most of their functions, so that one is built from the cache of another. */
function sourceOf(version: number): string {
  return `#include <stdio.h>
${manyFunctions(FUNCTIONS)}
static const unsigned table[] = { 3, 1, 4, 1, 5, 9, 2, ${version} };
static unsigned scaled(unsigned n) { return f${FUNCTIONS - 1}(table, n) * ${version + 2}; }
int main(int count, char **words) { printf("%u\\n", scaled(count + 7)); }
`;
}

/** A broken promise of Defuse's, as opposed to a fault of the tester or the machine. */
export class Violation extends Error {}

export function demand(holds: boolean, otherwise: string): void {
  if (!holds) throw new Violation(otherwise);
}

/** A folder to build in, with a cache. The object goes to `out/a.o`, and temporary files to `tmp`. */
export class Site {
  readonly folder = writeFiles(scratchFolder(), { 'out/.keep': '', 'tmp/.keep': '', 'cache/.keep': '' });
  readonly output = join(this.folder, 'out/a.o');
  readonly cache: string;
  version = 0;

  constructor(
    /** Whether it builds through the launcher, or with `defuse build`. */
    private readonly launches: boolean,
    cache?: string,
  ) {
    this.cache = cache ?? join(this.folder, 'cache');
  }

  /** A comment makes a new file whose functions are all old. */
  edit(version: number, comment = ''): this {
    this.version = version;
    writeFiles(this.folder, { 'a.c': `${sourceOf(version)}/* ${comment} */\n` });
    return this;
  }

  /** The build leads a process group. `wrapper` is a command that runs its own arguments. */
  start(env: Environment = {}, wrapper: readonly string[] = []): Started {
    const args = this.launches
      ? ['clang-19', '-O2', '-c', 'a.c', '-o', 'out/a.o']
      : ['build', 'a.c', '-o', 'out/a.o', '--cc', 'clang-19', '--', '-O2'];
    const settings = { DEFUSE_CACHE_DIR: this.cache, DEFUSE_SPLIT: 'always', TMPDIR: join(this.folder, 'tmp'), ...env };
    return start([...wrapper, ...defuse(...args)], this.folder, settings, true);
  }

  object(): Buffer | undefined {
    return existsSync(this.output) ? readFileSync(this.output) : undefined;
  }
}

export class Oracle {
  private constructor(
    private readonly objects: readonly Buffer[],
    /** How long a build from an empty cache takes. */
    readonly coldMs: number,
  ) {}

  /** Makes a clean build of each version, and checks that its program prints what clang's does. */
  static async make(): Promise<Oracle> {
    const objects: Buffer[] = [];
    let coldMs = 0;
    for (let version = 0; version < VERSIONS; version++) {
      const site = new Site(true).edit(version);
      const { status, stderr, ms } = await site.start().ended;
      if (status !== 0) throw new Error(stderr);
      const [ours, clangs] = ['out/a.o', 'a.c'].map((input) => {
        runOk('clang-19', [input, '-o', 'program'], { cwd: site.folder });
        return runOk(join(site.folder, 'program'), []);
      });
      demand(ours === clangs, `a clean build prints ${ours}, and clang's ${clangs}`);
      objects.push(readFileSync(site.output));
      coldMs = ms;
    }
    return new Oracle(objects, coldMs);
  }

  objectOf(version: number): Buffer {
    return this.objects[version];
  }

  /** A build that must give the right object without a word of complaint. */
  async build(site: Site, env: Environment = {}): Promise<BuildResult> {
    const report = join(scratchFolder(), 'report');
    const { status, stderr } = await site.start({ ...env, DEFUSE_REPORT: report }).ended;
    demand(status === 0 && !/warning|error/i.test(stderr), `a build ended with ${status}: ${stderr}`);
    demand(site.object()?.equals(this.objectOf(site.version)) === true, "the object differs from a clean build's");
    const result = JSON.parse(readFileSync(report, 'utf8')) as BuildResult;
    demand(result.mode === 'functions', `the file was not split: ${result.reason}`);
    return result;
  }

  /** After one build that reads every entry, another such build must find them all. */
  async demandHealing(site: Site): Promise<void> {
    await this.build(new Site(true, site.cache).edit(site.version, 'heals'));
    const { rebuilt } = await this.build(site.edit(site.version, 'finds all'));
    demand(rebuilt?.length === 0, `the cache did not heal: ${rebuilt} were built again`);
  }
}
