/** Measures a cache folder and removes what was used least recently. Builds may run meanwhile. */
import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { entriesInPack } from './pack-file';

export interface Usage {
  readonly entries: number;
  readonly bytes: number;
}

interface StoredFile extends Usage {
  readonly path: string;
  readonly usedAt: number;
}

/** No write takes this long, so an older temporary file belongs to a process that was killed. */
export const abandonedAfterMs = 10 * 60_000;

const blockSize = 4096;

export function sizeOnDisk(length: number): number {
  return Math.max(1, Math.ceil(length / blockSize)) * blockSize;
}

function children(folder: string, pattern: RegExp): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => pattern.test(name))
      .map((name) => `${folder}/${name}`);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw error;
  }
}

const shardsOf = (root: string): string[] => children(root, /^[0-9a-f]$/);

export function packsIn(root: string): Set<string> {
  const paths = shardsOf(root).flatMap((shard) => children(shard, /^[0-9a-f]{16}\.pack$/));
  return new Set(paths.map((path) => basename(path, '.pack')));
}

/** The files of every format version, since all share the cap. Nothing else in the folder is ours to remove. */
function storedFiles(directory: string): StoredFile[] {
  const files: StoredFile[] = [];
  for (const root of children(directory, /^store-v\d+$/)) {
    const paths = shardsOf(root).flatMap((shard) => children(shard, /^(?:[0-9a-f]{64}|[0-9a-f]{16}\.pack)/));
    for (const path of [...paths, ...children(root, /^index\..*\.tmp$/)]) {
      const status = lstatSync(path, { throwIfNoEntry: false });
      const entries = path.endsWith('.pack') ? entriesInPack(basename(path, '.pack')) : 1;
      if (status) files.push({ path, entries, bytes: sizeOnDisk(status.size), usedAt: status.mtimeMs });
    }
  }
  return files;
}

function usageOf(files: readonly StoredFile[]): Usage {
  const total = (field: keyof Usage): number => files.reduce((sum, file) => sum + file[field], 0);
  return { entries: total('entries'), bytes: total('bytes') };
}

export function measure(directory: string): Usage {
  return usageOf(storedFiles(directory));
}

export interface EvictionRule {
  /** A folder larger than this shrinks to `shrinkTo` bytes. */
  readonly maxBytes: number;
  readonly shrinkTo: number;
  /** Whatever was last used before this time goes in any case. */
  readonly unusedSince?: number;
}

export interface Eviction {
  readonly removed: Usage;
  readonly kept: Usage;
}

export function evict(directory: string, { maxBytes, shrinkTo, unusedSince = -Infinity }: EvictionRule): Eviction {
  const files = storedFiles(directory).sort((a, b) => a.usedAt - b.usedAt);
  const abandonedBefore = Date.now() - abandonedAfterMs;
  let { bytes } = usageOf(files);
  const target = bytes > maxBytes ? shrinkTo : bytes;
  const removed: StoredFile[] = [];
  const kept: StoredFile[] = [];
  for (const file of files) {
    const abandoned = file.path.endsWith('.tmp') && file.usedAt < abandonedBefore;
    if (bytes > target || abandoned || file.usedAt < unusedSince) {
      rmSync(file.path, { force: true, recursive: true });
      bytes -= file.bytes;
      removed.push(file);
    } else {
      kept.push(file);
    }
  }
  return { removed: usageOf(removed), kept: usageOf(kept) };
}
