import {
  closeSync,
  existsSync,
  fstatSync,
  futimesSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { LocalTier, StoreEntry } from '@defuse/graph';
import { attempt } from './attempt';
import { decodeEntry, encodeEntry, formatVersion, formerVersion } from './entry-format';
import {
  abandonedAfterMs,
  evict,
  type Eviction,
  type EvictionRule,
  measure,
  packsIn,
  sizeOnDisk,
  type Usage,
} from './eviction';
import { makeFolders } from '@defuse/sys';
import { encodePackFile, mostEntriesInPack } from './pack-file';
import { PackIndex } from './pack-index';
import { packPath, PackReader } from './pack-reader';
import { Tally } from './tally';

/** A full cache shrinks to this share of its cap, so that the next builds need not prune again. */
const shareAfterPruning = 0.8;

/** At most this much growth goes unrecorded when a process is killed. */
const recordEveryBytes = 1 << 20;

/** Entries wait for their pack no longer than this, so that other builds soon find them and a kill loses few. */
const longestWait = { ms: 2000, bytes: 8 << 20 };

/** Most entries arrive in one read of this size, which saves asking for their length. */
const firstRead = Buffer.allocUnsafeSlow(64 * 1024);

export function isKey(text: string): boolean {
  return /^[0-9a-f]{64}$/.test(text);
}

function readWhole(file: number): Buffer {
  const length = readSync(file, firstRead, 0, firstRead.length, 0);
  if (length < firstRead.length) {
    const copy = Buffer.allocUnsafe(length);
    firstRead.copy(copy, 0, 0, length);
    return copy;
  }
  const whole = Buffer.allocUnsafe(fstatSync(file).size);
  return whole.subarray(0, readSync(file, whole, 0, whole.length, 0));
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * An entry with a `kind` goes into a pack, and any other has a file of its own, which is read without the index.
 * Files are renamed into place, with their last use as their modification time. Any of them may vanish or be damaged
 * at any moment, which gives misses.
 */
export class LocalStore implements LocalTier {
  private readonly root: string;
  private readonly index: PackIndex;
  private readonly packs: PackReader;
  private readonly counters: Tally;
  private readonly formerCounters: Tally;
  /** `bytes` estimates the folder's size, and can be trusted only beside a `measured` mark. */
  private readonly size: Tally;
  private readonly temporarySuffix = `.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  private readonly unsavedCounts = new Map<string, number>();
  /** The next pack. */
  private readonly waiting = new Map<string, StoreEntry>();
  private waitingBytes = 0;
  private timer?: NodeJS.Timeout;
  private hasFormerFolder?: boolean;
  private unrecordedBytes = 0;
  private hasGrown = false;
  private hasWarned = false;

  constructor(
    readonly directory: string,
    readonly maxSize: number,
    private readonly warn: (message: string) => void,
  ) {
    this.root = this.rootOf(formatVersion);
    this.index = new PackIndex(join(this.root, 'index'));
    this.packs = new PackReader(this.root, this.index, (saved) => {
      this.count('cache:damaged-entries');
      for (const entry of saved) this.addToPack(entry);
    });
    this.counters = new Tally(join(this.root, 'counters'));
    this.formerCounters = new Tally(join(this.rootOf(formerVersion), 'counters'));
    this.size = new Tally(join(this.root, 'size'));
  }

  async get(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    const now = Date.now() / 1000;
    const values = keys.map((key) => this.readWaiting(key) ?? this.read(key, now, formatVersion));
    const missing = keys.flatMap((key, at) => (values[at] || !isKey(key) ? [] : at));
    if (missing.length === 0) return values;
    const packed = this.packs.read(missing.map((at) => keys[at]));
    this.hasFormerFolder ??= existsSync(this.rootOf(formerVersion));
    missing.forEach((at, position) => {
      // What was saved from a damaged pack waits for the next one.
      values[at] =
        packed[position] ??
        this.readWaiting(keys[at]) ??
        (this.hasFormerFolder ? this.read(keys[at], now, formerVersion) : undefined);
    });
    return values;
  }

  async put(entries: readonly StoreEntry[]): Promise<void> {
    try {
      for (const entry of entries) {
        const { key, value, isHot, kind } = entry;
        if (!isKey(key)) throw new Error(`'${key}' is not a key`);
        if (kind !== undefined) {
          this.addToPack(entry);
          continue;
        }
        const encoding = encodeEntry(key, value, isHot);
        const encoded = encoding instanceof Uint8Array ? encoding : await encoding;
        // It may name entries that were put before it, which whoever reads it must find.
        this.writePack();
        this.write(this.pathOf(key), encoded);
      }
    } catch (error) {
      this.reportFailedWrite(error as Error);
    }
  }

  /** Whether it is there. It may still prove damaged. */
  has(key: string): boolean {
    return isKey(key) && (this.waiting.has(key) || existsSync(this.pathOf(key)) || !!this.packs.locate([key])[0]);
  }

  retain(keys: readonly string[]): string[] {
    const now = Date.now() / 1000;
    const others = keys.filter((key) => {
      if (this.waiting.has(key)) return false;
      if (!isKey(key) || !existsSync(this.pathOf(key))) return true;
      attempt(() => utimesSync(this.pathOf(key), now, now));
      return false;
    });
    const valid = others.filter(isKey);
    const packed = new Set(this.packs.locate(valid).flatMap((place, at) => (place ? valid[at] : [])));
    return others.filter((key) => !packed.has(key));
  }

  count(counter: string, amount = 1): void {
    if (amount !== 0) this.unsavedCounts.set(counter, (this.unsavedCounts.get(counter) ?? 0) + amount);
  }

  /** Writes what waits for a pack, saves the counters, and prunes if this process has pushed the folder over its cap. */
  settle(): void {
    this.writePack();
    this.packs.release();
    attempt(() => this.pruneIfDue());
    attempt(() => {
      if (this.unsavedCounts.size === 0) return;
      makeFolders(this.root);
      this.counters.add(this.unsavedCounts);
    });
    this.unsavedCounts.clear();
  }

  statistics(): Usage & { readonly counters: Map<string, number> } {
    const counters = this.counters.read();
    for (const [name, amount] of this.formerCounters.read()) counters.set(name, (counters.get(name) ?? 0) + amount);
    return { ...measure(this.directory), counters };
  }

  resetCounters(): void {
    this.counters.clear();
    this.formerCounters.clear();
  }

  prune(rule: EvictionRule): Eviction {
    // What others write during the scan is added after this, and so is counted at least once.
    this.size.clear();
    const eviction = evict(this.directory, rule);
    if (eviction.removed.entries > 0)
      attempt(() => this.index.compact(() => packsIn(this.root), join(this.root, `index${this.temporarySuffix}`)));
    if (existsSync(this.root)) this.size.add(new Map(Object.entries({ bytes: eviction.kept.bytes, measured: 1 })));
    return eviction;
  }

  private rootOf(version: number): string {
    return join(this.directory, `store-v${version}`);
  }

  private pathOf(key: string, version = formatVersion): string {
    return `${version === formatVersion ? this.root : this.rootOf(version)}/${key[0]}/${key}`;
  }

  private readWaiting(key: string): Buffer | undefined {
    const waiting = this.waiting.get(key);
    return waiting && Buffer.from(waiting.value);
  }

  private read(key: string, now: number, version: number): Buffer | undefined {
    const path = this.pathOf(key, version);
    // Asking first is six times cheaper than the exception of a failed open.
    if (!isKey(key) || !existsSync(path)) return undefined;
    let value: Buffer | undefined;
    try {
      const file = openSync(path, 'r');
      try {
        value = decodeEntry(key, readWhole(file), version);
        attempt(() => futimesSync(file, now, now));
      } finally {
        closeSync(file);
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EISDIR') return undefined;
    }
    if (!value) {
      this.count('cache:damaged-entries');
      attempt(() => rmSync(path, { recursive: true }));
    }
    return value;
  }

  private addToPack(entry: StoreEntry): void {
    this.waiting.set(entry.key, entry);
    this.waitingBytes += entry.value.length;
    if (this.waitingBytes >= longestWait.bytes || this.waiting.size === mostEntriesInPack) this.writePack();
    else this.timer ??= setTimeout(() => this.writePack(), longestWait.ms).unref();
  }

  private writePack(): void {
    if (this.waiting.size === 0) return;
    const entries = [...this.waiting.values()];
    clearTimeout(this.timer);
    this.timer = undefined;
    this.waiting.clear();
    this.waitingBytes = 0;
    try {
      const { name, bytes } = encodePackFile(entries);
      this.write(packPath(this.root, name), bytes);
      // The pack comes first, so that pruning never takes a new slot for one whose pack is gone.
      this.index.add(
        entries.map(({ key }) => key),
        name,
      );
    } catch (error) {
      // Another process may have just cleared the folder.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') this.reportFailedWrite(error as Error);
    }
  }

  private reportFailedWrite({ message }: Error): void {
    this.count('cache:failed-writes');
    if (!this.hasWarned) this.warn(`cannot write to the cache in ${this.directory}: ${message}`);
    this.hasWarned = true;
  }

  private write(path: string, entry: Buffer): void {
    const temporary = path + this.temporarySuffix;
    for (let isRetry = false; ; isRetry = true) {
      try {
        writeFileSync(temporary, entry);
        renameSync(temporary, path);
        break;
      } catch (error) {
        attempt(() => rmSync(temporary, { force: true }));
        // Either the folder is new, or another process has just cleared it. The latter is no fault to report.
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
        if (isRetry) return;
        makeFolders(dirname(path));
      }
    }
    this.unrecordedBytes += sizeOnDisk(entry.length);
    this.hasGrown = true;
    if (this.unrecordedBytes >= recordEveryBytes) attempt(() => this.recordGrowth());
  }

  private recordGrowth(): void {
    if (this.unrecordedBytes > 0) this.size.add(new Map([['bytes', this.unrecordedBytes]]));
    this.unrecordedBytes = 0;
  }

  private pruneIfDue(): void {
    if (!this.hasGrown) return;
    this.hasGrown = false;
    this.recordGrowth();
    const size = this.size.read();
    if (size.has('measured') && (size.get('bytes') ?? Infinity) <= this.maxSize) return;

    // The marker only saves work: two processes that prune at once do no harm.
    const marker = join(this.root, 'pruning');
    const markedAt = statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - markedAt < abandonedAfterMs && isRunning(Number(readFileSync(marker, 'utf8')))) return;
    attempt(() => writeFileSync(marker, String(process.pid)));
    try {
      const { removed } = this.prune({ maxBytes: this.maxSize, shrinkTo: this.maxSize * shareAfterPruning });
      this.count('cache:evicted-entries', removed.entries);
    } finally {
      rmSync(marker, { force: true });
    }
  }
}
