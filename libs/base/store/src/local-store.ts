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
import { decodeEntry, encodeEntry, formatVersion } from './entry-format';
import { abandonedAfterMs, evict, type Eviction, type EvictionRule, measure, sizeOnDisk, type Usage } from './eviction';
import { makeFolders } from '@defuse/sys';
import { Tally } from './tally';

/** A full cache shrinks to this share of its cap, so that the next builds need not prune again. */
const shareAfterPruning = 0.8;

/** At most this much growth goes unrecorded when a process is killed. */
const recordEveryBytes = 1 << 20;

/** Most entries arrive in one read of this size, which saves asking for their length. */
const firstRead = Buffer.allocUnsafeSlow(64 * 1024);

export function isKey(text: string): boolean {
  return /^[0-9a-f]{64}$/.test(text);
}

/** Runs bookkeeping whose failure, on a full or read-only disk, changes no result. */
function attempt(action: () => void): void {
  try {
    action();
  } catch {
    return;
  }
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
 * One file for each entry, renamed into place, with its last use as its modification time.
 * There is no index to keep in step: any file may vanish or be damaged at any moment, and is then a miss.
 */
export class LocalStore implements LocalTier {
  private readonly root: string;
  private readonly counters: Tally;
  /** `bytes` estimates the folder's size, and can be trusted only beside a `measured` mark. */
  private readonly size: Tally;
  private readonly temporarySuffix = `.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  private readonly unsavedCounts = new Map<string, number>();
  private unrecordedBytes = 0;
  private hasGrown = false;
  private hasWarned = false;

  constructor(
    readonly directory: string,
    readonly maxSize: number,
    private readonly warn: (message: string) => void,
  ) {
    this.root = join(directory, `store-v${formatVersion}`);
    this.counters = new Tally(join(this.root, 'counters'));
    this.size = new Tally(join(this.root, 'size'));
  }

  async get(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    const now = Date.now() / 1000;
    return keys.map((key) => this.read(key, now));
  }

  async put(entries: readonly StoreEntry[]): Promise<void> {
    try {
      for (const { key, value, isHot } of entries) {
        if (!isKey(key)) throw new Error(`'${key}' is not a key`);
        const encoded = encodeEntry(key, value, isHot);
        this.write(key, encoded instanceof Uint8Array ? encoded : await encoded);
      }
    } catch (error) {
      this.count('cache:failed-writes');
      if (!this.hasWarned) this.warn(`cannot write to the cache in ${this.directory}: ${(error as Error).message}`);
      this.hasWarned = true;
    }
    if (this.unrecordedBytes >= recordEveryBytes) attempt(() => this.recordGrowth());
  }

  /** Whether a file is there. It may still prove damaged. */
  has(key: string): boolean {
    return isKey(key) && existsSync(this.pathOf(key));
  }

  retain(keys: readonly string[]): string[] {
    const now = Date.now() / 1000;
    return keys.filter((key) => {
      if (!this.has(key)) return true;
      attempt(() => utimesSync(this.pathOf(key), now, now));
      return false;
    });
  }

  count(counter: string, amount = 1): void {
    if (amount !== 0) this.unsavedCounts.set(counter, (this.unsavedCounts.get(counter) ?? 0) + amount);
  }

  /** Saves the counters, and prunes if this process has pushed the folder over its cap. */
  settle(): void {
    attempt(() => this.pruneIfDue());
    attempt(() => {
      if (this.unsavedCounts.size === 0) return;
      makeFolders(this.root);
      this.counters.add(this.unsavedCounts);
    });
    this.unsavedCounts.clear();
  }

  statistics(): Usage & { readonly counters: Map<string, number> } {
    return { ...measure(this.directory), counters: this.counters.read() };
  }

  resetCounters(): void {
    this.counters.clear();
  }

  prune(rule: EvictionRule): Eviction {
    // What others write during the scan is added after this, and so is counted at least once.
    this.size.clear();
    const eviction = evict(this.directory, rule);
    if (existsSync(this.root)) this.size.add(new Map(Object.entries({ bytes: eviction.kept.bytes, measured: 1 })));
    return eviction;
  }

  private pathOf(key: string): string {
    return `${this.root}/${key[0]}/${key}`;
  }

  private read(key: string, now: number): Buffer | undefined {
    // Asking first is six times cheaper than the exception of a failed open.
    if (!this.has(key)) return undefined;
    let value: Buffer | undefined;
    try {
      const file = openSync(this.pathOf(key), 'r');
      try {
        value = decodeEntry(key, readWhole(file));
        attempt(() => futimesSync(file, now, now));
      } finally {
        closeSync(file);
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EISDIR') return undefined;
    }
    if (!value) {
      this.count('cache:damaged-entries');
      attempt(() => rmSync(this.pathOf(key), { recursive: true }));
    }
    return value;
  }

  private write(key: string, entry: Buffer): void {
    const path = this.pathOf(key);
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
