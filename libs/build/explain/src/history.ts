/** The builds that the journal holds for one folder. */
import { isAbsolute, relative, resolve } from 'node:path';
import type { Store } from '@defuse/graph';
import { Journal, readDiagnostics, readNotes, readSteps, type JournalEntry } from '@defuse/history';
import { statOf } from '@defuse/sys';
import { CompiledFile } from './compiled-file';
import { followFiles, isEdit, type Entry, type FileState } from './file-states';
import { rebase } from './rebase';

export interface Failure {
  readonly input: string;
  readonly output: string;
  readonly failedAt: string;
  readonly error: string;
  /** All that the compiler printed. Absent where Defuse did not see it, or the cache has lost it. */
  readonly diagnostics?: string;
}

export interface Build {
  readonly entries: readonly Entry[];
  /** In milliseconds since 1970. */
  readonly beganAt: number;
  readonly endedAt: number;
}

/** Launchers know nothing of each other. They count as one build until a file comes again, or after such a pause. */
const LAUNCHER_PAUSE_MS = 5000;

function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

function isOurs(entry: JournalEntry): boolean {
  return entry.process === process.pid && entry.endedAt >= performance.timeOrigin;
}

function groupBuilds(entries: readonly Entry[]): Build[] {
  const builds: { entries: Entry[]; beganAt: number; endedAt: number; files: Set<string> }[] = [];
  const open = new Map<string | undefined, (typeof builds)[number]>();
  for (const entry of entries) {
    const beganAt = entry.endedAt - entry.ms;
    let build = open.get(entry.build);
    if (
      !build ||
      (entry.build === undefined && (build.files.has(entry.file) || beganAt - build.endedAt > LAUNCHER_PAUSE_MS))
    ) {
      builds.push((build = { entries: [], beganAt, endedAt: entry.endedAt, files: new Set() }));
      open.set(entry.build, build);
    }
    if (entry.build !== undefined) open.delete(undefined);
    build.entries.push(entry);
    build.files.add(entry.file);
    build.beganAt = Math.min(build.beganAt, beganAt);
    build.endedAt = Math.max(build.endedAt, entry.endedAt);
  }
  return builds.sort((left, right) => left.endedAt - right.endedAt);
}

export class History {
  /** Oldest first. */
  readonly builds: readonly Build[];
  private readonly states: readonly FileState[];
  private readonly outputs = new Map<Entry, Promise<CompiledFile | undefined>>();

  private constructor(
    private readonly store: Store,
    /** What paths are shown relative to. */
    readonly folder: string,
    journal: readonly JournalEntry[],
  ) {
    const { entries, states } = followFiles(journal);
    [this.builds, this.states] = [groupBuilds(entries), states];
  }

  /** The builds that ran in `cwd` or on its files. Failing those, the ones of a folder above it, or of the latest. */
  static of(store: Store, directory: string, cwd: string): History {
    const all = new Journal(directory).read();
    const within = (folder: string): JournalEntry[] =>
      all.filter((entry) => contains(folder, entry.cwd) || contains(folder, resolve(entry.cwd, entry.input)));
    const own = within(cwd);
    const folder =
      own.length > 0 ? cwd : ((all.findLast((entry) => contains(entry.cwd, cwd)) ?? all.at(-1))?.cwd ?? cwd);
    return new History(store, folder, folder === cwd ? own : within(folder));
  }

  /** The builds of this process, wherever their files lie. */
  static ofThisProcess(store: Store, directory: string, cwd: string): History {
    return new History(store, cwd, new Journal(directory).read().filter(isOurs));
  }

  /** All builds, by any process, of the files that this one has built. */
  static ofFilesOfThisProcess(store: Store, directory: string, cwd: string): History {
    const all = new Journal(directory).read();
    const files = new Set(all.filter(isOurs).map(({ file }) => file));
    return new History(
      store,
      cwd,
      all.filter(({ file }) => files.has(file)),
    );
  }

  /** The last build that did more than find its files as they were. */
  get lastEdit(): Build | undefined {
    return this.builds.findLast(({ entries }) => entries.some(isEdit)) ?? this.builds.at(-1);
  }

  /**
   * Each file as it is now, the most recent first, without those that are gone. Where no save can mend a failure, as
   * with a build tool's probe on standard input, it counts only in its own build.
   */
  files(): FileState[] {
    const last = new Set(this.builds.at(-1)?.entries);
    const counts = ({ latest }: FileState): boolean =>
      (latest.ok ? latest.input === '-' : last.has(latest)) || !!statOf(resolve(latest.cwd, latest.input))?.isFile();
    return this.states.filter(counts).sort((left, right) => right.latest.endedAt - left.latest.endedAt);
  }

  /** The files that fail now, whichever build last tried them. */
  async failures(): Promise<Failure[]> {
    const describe = async ({ latest }: FileState): Promise<Failure> => ({
      input: this.shown(latest.input, latest.cwd),
      output: this.shown(latest.output, latest.cwd),
      failedAt: new Date(latest.endedAt).toISOString(),
      error: latest.error ?? '',
      diagnostics: await readDiagnostics(this.store, latest),
    });
    const failing = this.files().filter(({ latest }) => !latest.ok);
    return (await Promise.all(failing.map(describe))).sort((left, right) => (left.input < right.input ? -1 : 1));
  }

  /** What came with an arrival, beside the state that it replaced. Undefined where the cache does not know. */
  outputOf(entry: Entry): Promise<CompiledFile | undefined> {
    if (!this.outputs.has(entry)) this.outputs.set(entry, this.readOutput(entry));
    return this.outputs.get(entry) as Promise<CompiledFile | undefined>;
  }

  private async readOutput(entry: Entry): Promise<CompiledFile | undefined> {
    const { store } = this;
    const { cached, previous } = entry;
    const notes = entry.isArrival ? await readNotes(store, entry) : undefined;
    if (!notes || (!cached && notes.endedAt !== entry.endedAt)) return undefined;
    const steps = cached ? [] : await readSteps(store, entry.file, notes);
    const isOtherBase = previous?.compile !== undefined && (cached || previous.compile !== notes.follows);
    const before = isOtherBase ? await readNotes(store, previous) : undefined;
    if (!before)
      return CompiledFile.open(store, cached ? { ...notes, changes: [], mapsBefore: undefined } : notes, steps);
    const rebased = await rebase(store, notes, steps, before);
    return CompiledFile.open(store, rebased.notes, rebased.steps, cached ? rebased.differing : []);
  }

  shown(path: string, cwd = this.folder): string {
    const full = resolve(cwd, path);
    return contains(resolve(this.folder, '..'), full) ? relative(this.folder, full) : full;
  }
}
