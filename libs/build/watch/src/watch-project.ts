/** Saves to builds. Each save starts a round over the stale files, and cancels a round that it has overtaken. */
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
import { Services, type Outcome, type Request, type Watched } from '@defuse/compile';
import { Standby } from '@defuse/driver';
import type { Inputs } from '@defuse/inputs';
import {
  buildTarget,
  compilerOf,
  loadPipelines,
  resolveProject,
  type BuildOptions,
  type FileTarget,
  type LinkResult,
  type Pipelines,
  type Project,
} from '@defuse/project';
import { inParallel, isUserFacing, UserError } from '@defuse/sys';
import { buildToolOf, configureIfStale, type BuildTool, type ConfigureResult } from './build-tool';
import { FolderEvents } from './folder-events';
import { concerns, type Places } from './places';
import { WatchedFile } from './watched-file';
import { WatchedLinks } from './watched-links';
import { WatchedValue } from './watched-value';

export interface WatchOptions extends BuildOptions {
  /** Asks for `program` events. */
  readonly runs?: boolean;
}

export type WatchEvent =
  | { readonly type: 'progress'; readonly target: FileTarget; readonly done: number; readonly total: number }
  | { readonly type: 'outcome'; readonly outcome: Outcome }
  | { readonly type: 'link'; readonly result: LinkResult }
  | { readonly type: 'configure'; readonly result: ConfigureResult }
  /** The executable is good, and new since the last such event. */
  | { readonly type: 'program'; readonly path: string }
  /** A round has ended. `ok` says that every file's last build, and every link, was good. */
  | { readonly type: 'settled'; readonly ok: boolean };

/** Long enough for the steps of one save to fall together. */
const GATHER_MS = 5;
/** Events can be lost, as on network mounts, so the files are also looked at now and then. */
const POLL_MS = { tick: 250, ticksWithEvents: 4 };

/** For this many C++ files, a preamble is prepared before they are edited. */
const MOST_PREPARED_UNASKED = 2;

class Watcher {
  private files = new Map<string, WatchedFile>();
  private readonly project = new WatchedValue<Project>();
  private passes = new WatchedValue<Pipelines>();
  private links?: WatchedLinks;
  private tools: readonly BuildTool[] = [];
  private configured = new WatchedValue<void>();
  /** The files that were built since the last links. */
  private readonly unlinked = new Set<WatchedFile>();
  private readonly failedLinks = new Set<string>();
  private isSettledWell = false;
  private isProgramNew = true;
  /** What `passes` was loaded for. Undefined until a project has been read. */
  private passRequest?: string;
  private fault?: string;
  private preparedUnasked = 0;
  private round?: AbortController;
  private readonly events: FolderEvents;
  private readonly standby: Standby;
  private readonly stopping = new AbortController();
  private readonly request: Request;

  constructor(
    private readonly options: WatchOptions,
    request: Request,
    private readonly services: Services,
    private readonly subscriber: Subscriber<WatchEvent>,
  ) {
    this.request = { ...request, signal: this.stopping.signal };
    this.events = new FolderEvents((message) => services.warn(message));
    this.standby = new Standby(request.env);
  }

  private get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  run(): Observable<void> {
    const again = new Subject<void>();
    const saves = this.events.paths.pipe(
      filter((path) => this.places().some((places) => concerns(places, path))),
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
        if (await this.buildStale().catch((error) => (this.stopped ? false : Promise.reject(error)))) again.next();
      }),
      finalize(() => this.stop()),
    );
  }

  private stop(): void {
    this.stopping.abort();
    this.round?.abort();
    void this.events.close();
    this.standby.clear();
    this.services.background.abandon();
    void this.services.close();
  }

  private inputs(): Inputs {
    return this.services.scopeFor(this.request).inputs;
  }

  private places(): Places[] {
    const watched = [this.project, this.passes, this.configured, this.links ?? [], ...this.files.values()];
    return watched.flat().map(({ places }) => places);
  }

  private cancelIfOvertaken(): void {
    if (!this.round) return;
    const now = this.inputs().snapshot();
    // The project is left out: a build that writes into a folder of its globs would cancel itself.
    if ([this.passes, ...this.files.values()].some((each) => each.isOvertaken(now))) this.round.abort();
  }

  private async readProject(): Promise<void> {
    const { options, request } = this;
    const project = await this.project.load(this.inputs(), (inputs) =>
      resolveProject({ ...options, cwd: request.cwd }, inputs),
    );
    const { targets } = project;
    if (JSON.stringify(project) !== JSON.stringify(this.links?.project)) this.links = new WatchedLinks(project);
    if (options.runs && !this.links?.program)
      throw new UserError("--run needs a configuration with link: { type: 'executable' }");
    const tools = project.sources.flatMap((path) => buildToolOf(path) ?? []);
    // A build folder lacks some files while its tool is at work.
    if (tools.length > 0 && JSON.stringify(tools) !== JSON.stringify(this.tools))
      [this.tools, this.configured] = [tools, new WatchedValue()];
    // No save can mend a missing compiler, so it ends the watch at the start.
    if (this.passRequest === undefined)
      for (const target of targets) if (target.compiler !== undefined) compilerOf(target, request.env);
    const keyed = targets.map((target): [string, FileTarget] => [JSON.stringify(target), target]);
    this.files = new Map(keyed.map(([key, target]) => [key, this.files.get(key) ?? new WatchedFile(target)]));
    const requests = new Set([project.passes, ...targets.flatMap(({ libraryPasses }) => libraryPasses ?? [])]);
    const passes = [...new Set([...requests].map((each) => JSON.stringify(each)))].join();
    if (this.passRequest !== passes) [this.passRequest, this.passes] = [passes, new WatchedValue()];
  }

  /** A failure leaves the last database in force. */
  private configure(): Promise<void> {
    return this.configured.load(this.inputs(), async (inputs) => {
      for (const tool of this.tools) {
        const result = await configureIfStale(tool, inputs, this.request);
        if (result) this.subscriber.next({ type: 'configure', result });
      }
    });
  }

  /** Reads the project and the plugins again if they changed. At the start, only a plugin's fault is waited out. */
  private async refresh(): Promise<void> {
    const isFirst = this.passRequest === undefined;
    try {
      if (this.project.isStale(this.inputs().snapshot())) await this.readProject();
      if (this.configured.isStale(this.inputs().snapshot())) {
        await this.configure();
        if (this.project.isStale(this.inputs().snapshot())) await this.readProject();
      }
      const project = this.project.value;
      if (project && this.passes.isStale(this.inputs().snapshot())) {
        for (const file of this.files.values()) file.invalidate();
        this.fault = undefined;
        await this.passes.load(this.inputs(), (inputs) => loadPipelines(project, inputs));
      }
      if (project && this.passes.value) this.fault = undefined;
    } catch (error) {
      const { passes, targets = [] } = this.project.value ?? {};
      const requests = [passes, ...targets.map(({ libraryPasses }) => libraryPasses)];
      const hasPlugins = this.passRequest !== undefined && requests.some((each) => each?.plugins.length);
      if (!isUserFacing(error) || (isFirst && !hasPlugins)) throw error;
      if (this.fault !== error.message) this.reportFault(error);
      this.fault = error.message;
      // No round follows that would write the failures into the history.
      await this.services.background.settle();
    }
  }

  private reportFault({ message }: Error): void {
    this.services.recorder.beginBuild();
    [...this.files.values()].forEach((file, index) => {
      const { input, output } = file.target;
      const result = {
        input,
        output,
        ok: false,
        mode: 'functions',
        functions: null,
        rebuilt: [],
        error: message,
        ms: 0,
      } as const;
      file.invalidate();
      const diagnostics = Buffer.from(index === 0 ? `defuse: error: ${message}\n` : '');
      this.report({ result, status: 1, diagnostics }, file.target);
    });
    this.subscriber.next({ type: 'settled', ok: false });
  }

  private report(outcome: Outcome, { cwd, args }: FileTarget): void {
    this.services.recorder.record(outcome.result, { ...outcome, cwd, args });
    this.subscriber.next({ type: 'outcome', outcome });
  }

  private follow(): void {
    if (!this.stopped) this.events.follow(new Set(this.places().flatMap((places) => [...places.keys()])));
  }

  private async build(file: WatchedFile, pipelineOf: Pipelines, signal: AbortSignal): Promise<void> {
    const { target, wasBuilt } = file;
    const { standby, subscriber } = this;
    const onProgress = (done: number, total: number): void =>
      void (signal.aborted || subscriber.next({ type: 'progress', target, done, total }));
    const watch: Watched = {
      wasBuilt,
      expectsEdits: () =>
        wasBuilt ? file.hasSameHeaders(this.inputs().snapshot()) : this.preparedUnasked++ < MOST_PREPARED_UNASKED,
      onCompiler: async (toolchain, host) =>
        standby.expect(toolchain, host.cwd, await host.tracerFor(toolchain.program)),
    };
    file.begin(this.inputs());
    try {
      const outcome = await buildTarget(
        target,
        { pipeline: pipelineOf(target), watch, onProgress },
        { ...this.request, signal, run: standby.run },
        this.services,
      );
      file.end({ ok: outcome.result.ok, reads: outcome.reads });
      this.unlinked.add(file);
      this.report(outcome, target);
    } catch (error) {
      file.end();
      if (!signal.aborted) throw error;
    }
  }

  /** Returns whether there was anything to tell: a linker ran, or a failure is over. */
  private async link(links: WatchedLinks): Promise<boolean> {
    let hasNews = false;
    await links.update([...this.files.values()], [...this.unlinked], this.request, this.services, (result) => {
      const hadFailed = this.failedLinks.delete(result.output);
      if (!result.ok) this.failedLinks.add(result.output);
      if (result.cached && !hadFailed) return;
      hasNews = true;
      this.isProgramNew ||= result.ok && !result.cached;
      this.subscriber.next({ type: 'link', result });
    });
    this.unlinked.clear();
    return hasNews;
  }

  private settle({ ok: isLinked, program }: WatchedLinks, hasNews: boolean): void {
    const ok = isLinked && [...this.files.values()].every((file) => file.ok);
    // Deleting a broken source mends a build with no compile and no link.
    if (hasNews || ok !== this.isSettledWell) this.subscriber.next({ type: 'settled', ok });
    this.isSettledWell = ok;
    if (!ok || !this.isProgramNew || !this.options.runs || !program) return;
    this.isProgramNew = false;
    this.subscriber.next({ type: 'program', path: program });
  }

  /** Returns whether there was anything to do. */
  private async buildStale(): Promise<boolean> {
    const before = this.places();
    await this.refresh();
    if (this.places().some((places, at) => places !== before[at])) this.follow();
    const { background, recorder, settings } = this.services;
    const [{ links }, pipelines, now] = [this, this.project.value && this.passes.value, this.inputs().snapshot()];
    const stale = [...this.files.values()].filter((file) => file.isStale(now));
    if (!pipelines || !links || this.stopped || (stale.length === 0 && !links.isStale(now))) return false;
    const { signal } = (this.round = new AbortController());
    if (stale.length > 0) recorder.beginBuild();
    await inParallel(stale, settings.jobs, async (file) => signal.aborted || this.build(file, pipelines, signal));
    this.round = undefined;
    if (!signal.aborted) this.settle(links, (await this.link(links)) || stale.length > 0);
    for (const file of stale) file.locate();
    this.follow();
    await background.settle();
    if (!this.stopped) background.start((closing) => this.standby.fill(closing));
    return true;
  }
}

/** Starts with a build of everything, and ends only when it is unsubscribed from. */
export function watchProject(
  options: WatchOptions,
  request: Request,
  warn: (message: string) => void,
): Observable<WatchEvent> {
  return new Observable((subscriber) => {
    const services = new Services({ env: request.env, warn, isResident: true });
    return new Watcher(options, request, services, subscriber)
      .run()
      .subscribe({ error: (error) => subscriber.error(error) });
  });
}
