/** The builds that the journal holds for one folder. */
import { isAbsolute, relative, resolve } from 'node:path';
import type { Store } from '@defuse/graph';
import { Journal, readNotes, readSteps, type JournalEntry } from '@defuse/history';
import { statOf } from '@defuse/sys';
import { CompiledFile } from './compiled-file';

export interface Build {
  readonly entries: readonly JournalEntry[];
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

function groupBuilds(entries: readonly JournalEntry[]): Build[] {
  const builds: { entries: JournalEntry[]; beganAt: number; endedAt: number; files: Set<string> }[] = [];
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

/** A hit saved what the file last cost. */
function withSavings(entries: readonly JournalEntry[]): JournalEntry[] {
  const costs = new Map<string, number>();
  return entries.map((entry) => {
    if (entry.costMs !== undefined) costs.set(entry.file, entry.costMs);
    return entry.cached ? { ...entry, savedMs: Math.max(0, (costs.get(entry.file) ?? 0) - entry.ms) } : entry;
  });
}

export class History {
  /** Oldest first. */
  readonly builds: readonly Build[];
  private readonly files = new Map<string, Promise<CompiledFile | undefined>>();

  private constructor(
    private readonly store: Store,
    /** What paths are shown relative to. */
    readonly folder: string,
    entries: readonly JournalEntry[],
  ) {
    this.builds = groupBuilds(withSavings(entries));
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

  /** The last build that did more than take whole files from the cache. */
  get lastEdit(): Build | undefined {
    return this.builds.findLast(({ entries }) => entries.some(({ cached }) => !cached)) ?? this.builds.at(-1);
  }

  /** The last good entry of each file that still exists, the most recent first. */
  latestEntries(): JournalEntry[] {
    const good = this.builds.flatMap(({ entries }) => entries).filter(({ ok }) => ok);
    const exists = ({ cwd, input }: JournalEntry): boolean =>
      input === '-' || statOf(resolve(cwd, input)) !== undefined;
    return [...new Map(good.map((entry) => [entry.file, entry])).values()]
      .filter(exists)
      .sort((left, right) => right.endedAt - left.endedAt);
  }

  /** The file as it was last compiled, by this entry or by another. */
  lastCompile({ file, compile }: JournalEntry): Promise<CompiledFile | undefined> {
    const read = async (): Promise<CompiledFile | undefined> => {
      const notes = await readNotes(this.store, { file, compile });
      return notes && CompiledFile.open(this.store, notes, await readSteps(this.store, file, notes));
    };
    if (!this.files.has(file)) this.files.set(file, read());
    return this.files.get(file) as Promise<CompiledFile | undefined>;
  }

  /** What this very entry compiled, if the cache still knows. */
  async compileOf(entry: JournalEntry): Promise<CompiledFile | undefined> {
    const compiled = entry.costMs === undefined ? undefined : await this.lastCompile(entry);
    return compiled?.notes.endedAt === entry.endedAt ? compiled : undefined;
  }

  shown(path: string, cwd = this.folder): string {
    const full = resolve(cwd, path);
    return contains(resolve(this.folder, '..'), full) ? relative(this.folder, full) : full;
  }
}
