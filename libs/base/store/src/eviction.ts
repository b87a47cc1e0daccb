/** Measures a cache folder and removes what was used least recently. Builds may run meanwhile. */
import { lstatSync, readdirSync, rmSync } from 'node:fs';

export interface Usage {
  readonly entries: number;
  readonly bytes: number;
}

interface StoredFile {
  readonly path: string;
  readonly bytes: number;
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

/** The files of every format version, since all share the cap. Nothing else in the folder is ours to remove. */
function storedFiles(directory: string): StoredFile[] {
  const files: StoredFile[] = [];
  for (const shard of children(directory, /^store-v\d+$/).flatMap((root) => children(root, /^[0-9a-f]$/))) {
    for (const path of children(shard, /^[0-9a-f]{64}/)) {
      const status = lstatSync(path, { throwIfNoEntry: false });
      if (status) files.push({ path, bytes: sizeOnDisk(status.size), usedAt: status.mtimeMs });
    }
  }
  return files;
}

function usageOf(files: readonly StoredFile[]): Usage {
  return { entries: files.length, bytes: files.reduce((sum, file) => sum + file.bytes, 0) };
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
