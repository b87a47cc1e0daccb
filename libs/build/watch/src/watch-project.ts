/** Saves to builds. Each save starts a round over the stale files, and cancels a round that it has overtaken. */
import { basename } from 'node:path';
import {
  auditTime,
  concatMap,
  filter,
  finalize,
  interval,
  merge,
  Observable,
  startWith,
  Subject,
  tap,
  type Subscriber,
} from 'rxjs';
import {
  BuildContext,
  buildTarget,
  compilerOf,
  inParallel,
  isUserFacing,
  loadPasses,
  resolveProject,
} from '@defuse/compile';
import type { BuildOptions, ContextOptions, FileTarget, Outcome, Project } from '@defuse/compile';
import { stamp, stampsHold, type Stamps } from '@defuse/sys';
import { Standby } from '@defuse/driver';
import type { Pipeline } from '@defuse/plugins';
import { FolderEvents } from './folder-events';
import { placesOf, WatchedFile } from './watched-file';

export type WatchEvent =
  | { readonly type: 'progress'; readonly target: FileTarget; readonly done: number; readonly total: number }
  | { readonly type: 'outcome'; readonly outcome: Outcome }
  /** A round has ended. `ok` says that every file's last build was good. */
  | { readonly type: 'settled'; readonly ok: boolean };

/** Long enough for the steps of one save to fall together. */
const GATHER_MS = 5;
/** Events can be lost, as on network mounts, so the files are also looked at now and then. */
const POLL_MS = { tick: 250, ticksWithEvents: 4 };

class Watcher {
  private files = new Map<string, WatchedFile>();
  private project?: Project;
  private pipeline?: Pipeline;
  /** The configuration, the compilation database and the plugins. */
  private settings: Stamps = [];
  private round?: AbortController;
  private readonly events: FolderEvents;
  private stopped = false;

  constructor(
    private readonly options: BuildOptions,
    private readonly context: BuildContext,
    private readonly subscriber: Subscriber<WatchEvent>,
  ) {
    this.events = new FolderEvents((message) => context.warn(message));
  }

  run(): Observable<void> {
    const again = new Subject<void>();
    const saves = this.events.paths.pipe(
      filter((path) => this.concerns(path)),
      auditTime(GATHER_MS),
    );
    const polls = interval(POLL_MS.tick).pipe(
      filter((tick) => this.events.isBlind || tick % POLL_MS.ticksWithEvents === 0),
    );
    // At most one round waits behind the one under way: it will see everything that has changed by then.
    let waiting = false;
    return merge(saves, polls, again).pipe(
      tap(() => this.cancelIfOvertaken()),
      filter(() => !waiting),
      startWith(undefined),
      tap(() => (waiting = true)),
      concatMap(async () => {
        waiting = false;
        // A save during the round may have sent its only event before the file was known.
        if (await this.buildStale()) again.next();
      }),
      finalize(() => this.stop()),
    );
  }

  private stop(): void {
    this.stopped = true;
    this.round?.abort();
    void this.events.close();
    void this.context.close();
  }

  private concerns(path: string): boolean {
    const name = basename(path);
    const isSetting = this.settings.some(([setting]) => basename(setting) === name);
    return isSetting || [...this.files.values()].some((file) => file.names.has(name) || file.folders.includes(path));
  }

  private cancelIfOvertaken(): void {
    if (this.round && (!stampsHold(this.settings) || [...this.files.values()].some((file) => file.isOvertaken)))
      this.round.abort();
  }

  /** Reads the project and the plugins again if they changed. A fault in them at the start ends the watch. */
  private async refresh(): Promise<void> {
    const changed = !this.project || !stampsHold(this.settings);
    if (!changed && !this.project?.globbed) return;
    const before = stamp(this.settings.map(([path]) => path));
    try {
      const project = await resolveProject(this.options);
      // No save can mend a missing compiler, so it ends the watch at the start.
      if (!this.project)
        for (const target of project.targets) if (target.compiler !== undefined) compilerOf(target, this.context);
      const keyed = project.targets.map((target): [string, FileTarget] => [JSON.stringify(target), target]);
      this.files = new Map(keyed.map(([key, target]) => [key, this.files.get(key) ?? new WatchedFile(target)]));
      this.project = project;
      if (changed) await this.reloadPasses(project, before);
    } catch (error) {
      const isPluginFault = this.project && this.project.passes.plugins.length > 0;
      if (!isUserFacing(error) || (before.length === 0 && !isPluginFault)) throw error;
      if (!changed) return;
      // A plugin's fault may lie in an import that no good load has seen yet.
      const known = [...this.settings, ...stamp((error as { files?: string[] }).files ?? [])];
      this.settings = [...before, ...known.filter(([path]) => !before.some(([earlier]) => earlier === path))];
      this.pipeline = undefined;
      this.reportFault(error);
    }
    this.follow();
  }

  private async reloadPasses(project: Project, before: Stamps): Promise<void> {
    // Stamped before they are read, so that a save meanwhile is not missed.
    const stampsOf = (paths: readonly string[]): Stamps => paths.map((path) => early.get(path) ?? stamp([path])[0]);
    const early = new Map(
      [...stamp([...project.sources, ...project.passes.plugins]), ...before].map((entry) => [entry[0], entry]),
    );
    this.settings = [...early.values()];
    this.pipeline = await loadPasses(project.passes);
    this.settings = stampsOf([...project.sources, ...project.passes.plugins, ...this.pipeline.files]);
    for (const file of this.files.values()) file.invalidate();
  }

  private reportFault(error: Error): void {
    [...this.files.values()].forEach(({ target: { input, output } }, index) => {
      const result = {
        input,
        output,
        ok: false,
        mode: 'functions',
        functions: null,
        rebuilt: [],
        error: error.message,
        ms: 0,
      } as const;
      this.report({
        result,
        status: 1,
        diagnostics: Buffer.from(index === 0 ? `defuse: error: ${error.message}\n` : ''),
      });
    });
    this.subscriber.next({ type: 'settled', ok: false });
  }

  private report(outcome: Outcome, target?: FileTarget): void {
    this.context.record(outcome.result, target && { cwd: target.cwd, args: target.args, work: outcome.work });
    this.subscriber.next({ type: 'outcome', outcome });
  }

  private follow(): void {
    const folders = [placesOf(this.settings.map(([path]) => path)), ...this.files.values()].flatMap(
      (each) => each.folders,
    );
    if (!this.stopped) this.events.follow(new Set(folders));
  }

  /** Returns whether there was anything to do. */
  private async buildStale(): Promise<boolean> {
    await this.refresh();
    const { pipeline, context, subscriber } = this;
    const stale = [...this.files.values()].filter((file) => file.isStale);
    if (!pipeline || stale.length === 0 || this.stopped) return false;
    const { signal } = (this.round = new AbortController());
    context.recorder.beginBuild();
    await inParallel(stale, context.settings.jobs, async (file) => {
      if (signal.aborted) return;
      const { target, state } = file;
      const onProgress = (done: number, total: number): void =>
        void (signal.aborted || subscriber.next({ type: 'progress', target, done, total }));
      let outcome: Outcome | undefined;
      file.begin();
      try {
        outcome = await buildTarget(target, context, { pipeline, state, signal, onProgress });
        this.report(outcome, target);
      } catch (error) {
        if (!signal.aborted) throw error;
      } finally {
        file.end(outcome);
      }
    });
    this.round = undefined;
    if (!signal.aborted) subscriber.next({ type: 'settled', ok: [...this.files.values()].every(({ ok }) => ok) });
    for (const file of stale) file.locate();
    this.follow();
    await context.settle();
    context.inBackground(async (closing) => context.standby?.fill(closing));
    return true;
  }
}

/** Starts with a build of everything, and ends only when it is unsubscribed from. */
export function watchProject(options: BuildOptions, contextOptions: ContextOptions): Observable<WatchEvent> {
  return new Observable((subscriber) => {
    const context = new BuildContext({ ...contextOptions, resident: true, standby: new Standby(contextOptions.env) });
    return new Watcher(options, context, subscriber).run().subscribe({ error: (error) => subscriber.error(error) });
  });
}
