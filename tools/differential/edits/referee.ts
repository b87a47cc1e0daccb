/** Holds each build of a project against plain clang and against a clean build. All three work in one folder. */
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run, scratchFolder, type Ran } from '@defuse/testing';
import {
  Launcher,
  OUTPUT,
  ServedLauncher,
  Watcher,
  type Build,
  type Builder,
  type BuildSetting,
} from '../../edits/builders';
import { firstDifference, type Compared } from '../../edits/twins';
import { ObjectComparer } from './objects';
import type { Program } from './programs';

const [CLANG_OUTPUT, CLEAN_OUTPUT] = ['clang.o', 'clean.o'];
/** The watcher gets this long, and as many times what the others took, which allows for a loaded machine. */
const PATIENCE = { ms: 20_000, times: 10 };
/** One reference in this many is built from an empty cache, in a process of its own. */
const FROM_NOTHING = 5;

export interface Verdict extends Partial<Compared> {
  /** By plain clang. */
  readonly compiles: boolean;
}

export class Referee {
  private readonly subject: Builder;
  private readonly objects: ObjectComparer;
  private readonly reference: Builder;
  private readonly caches = [scratchFolder(), scratchFolder()];
  private count = 0;
  private last?: Build;
  private waiting?: Promise<Build>;

  constructor(
    private readonly setting: BuildSetting,
    private readonly program: Program,
    kind: new (setting: BuildSetting) => Builder,
  ) {
    const { flags } = setting;
    this.subject = new kind(setting);
    this.reference = new ServedLauncher(this.referenceSetting(this.caches[0]));
    this.objects = new ObjectComparer({
      isOptimised: !flags.includes('-O0'),
      hasDebugInfo: flags.includes('-g'),
      libraries: program.libraries,
    });
  }

  /**
   * Builds the project as it now stands. The reference goes through the full front end, with a cache of its own. That is
   * empty every few times, for a heavy program only at `isLast`. `mustBuild` says that a watcher cannot have ignored the edit.
   */
  async judge(mustBuild: boolean, isLast: boolean): Promise<Verdict> {
    const { folder, compiler, flags, source } = this.setting;
    const started = Date.now();
    const clang = run(compiler, [...flags, '-c', source, '-o', CLANG_OUTPUT], { cwd: folder });
    const compiles = clang.status === 0;
    const isFromNothing = isLast || (!this.program.isHeavy && ++this.count % FROM_NOTHING === 0);
    rmSync(this.caches[1], { recursive: true, force: true });
    const reference = isFromNothing ? new Launcher(this.referenceSetting(this.caches[1])) : this.reference;
    const clean = compiles ? await reference.next() : undefined;
    if (clean && !clean.result.ok) return { compiles, difference: `the clean build fails: ${clean.result.error}` };

    // A watcher need not build after an edit that changes nothing, so its last build counts until it disagrees.
    const limit = PATIENCE.ms + PATIENCE.times * (Date.now() - started);
    const isWatched = this.subject instanceof Watcher;
    let build = await this.nextBuild(isWatched && !mustBuild ? 50 : limit);
    let difference = build || !mustBuild ? this.compare(clang) : 'no build came in time';
    while (isWatched && difference && (build || !mustBuild)) {
      const later = await this.nextBuild(limit);
      if (!later) break;
      [build, difference] = [later, this.compare(clang)];
    }
    if (compiles) difference ??= this.objects.compare(join(folder, OUTPUT), join(folder, CLANG_OUTPUT));
    return { ...build, compiles, difference };
  }

  async stop(): Promise<void> {
    this.waiting?.catch(() => undefined);
    await this.subject.stop();
    await this.reference.stop();
    for (const cache of this.caches) rmSync(cache, { recursive: true, force: true });
  }

  private referenceSetting(cache: string): BuildSetting {
    const variables = { ...this.setting.variables, DEFUSE_CACHE_DIR: cache, DEFUSE_FRONT_END: 'full' };
    return { ...this.setting, variables, output: CLEAN_OUTPUT };
  }

  private async nextBuild(limit: number): Promise<Build | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((settle) => (timer = setTimeout(() => settle(undefined), limit)));
    const build = await Promise.race([(this.waiting ??= this.subject.next()), late]).finally(() => clearTimeout(timer));
    if (build) [this.last, this.waiting] = [build, undefined];
    return build;
  }

  private compare(clang: Ran): string | undefined {
    const { result, diagnostics } = this.last as Build;
    if (result.ok !== (clang.status === 0)) return `the build ${result.ok ? 'passes' : 'fails'}, and clang's does not`;
    if (diagnostics !== clang.stderr) return firstDifference(diagnostics, clang.stderr);
    if (!result.ok) return undefined;
    const [ours, clean] = [OUTPUT, CLEAN_OUTPUT].map((name) => join(this.setting.folder, name));
    return existsSync(ours) && readFileSync(ours).equals(readFileSync(clean))
      ? undefined
      : "the object is not a clean build's";
  }
}
