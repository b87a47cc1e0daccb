/** Looks at files and folders. What it read is remembered for as long as the signature holds. */
import { hash } from 'node:crypto';
import { readdirSync, readlinkSync, type Stats } from 'node:fs';
import { contentOf, signatureOf, statOf } from '@defuse/sys';
import { LRUCache } from 'lru-cache';
import type { Observation } from './reads';

/** Files get their times from a clock that lags by up to this much. */
const TICK_MS = 10;

/** Whether a write at `now` could leave these times as they are. Some file systems keep only every other second. */
export function isFreshAt(ctimeMs: number, now: number): boolean {
  return ctimeMs >= now - (ctimeMs % 1000 === 0 ? 2000 : 0);
}

function freshness(stats: Stats | undefined): Pick<Observation, 'signature' | 'isFresh'> {
  const signature = signatureOf(stats);
  return stats && isFreshAt(stats.ctimeMs, Date.now() - TICK_MS) ? { signature, isFresh: true } : { signature };
}

export function kindOf(stats: Stats | undefined): string {
  return !stats ? '' : stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other';
}

export function targetOfLink(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

export interface Listing {
  readonly observation: Observation;
  readonly names: ReadonlySet<string>;
}

export class Disk {
  private readonly files = new LRUCache<string, Observation>({ maxSize: 30_000, sizeCalculation: () => 1 });
  private readonly folders = new LRUCache<string, Listing>({
    maxSize: 200_000,
    sizeCalculation: ({ names }) => names.size + 1,
  });

  /** The signature is taken first, so that a write during the read shows as a change. */
  read(path: string, stats = statOf(path)): { observation: Observation; content?: Buffer } {
    const state = freshness(stats);
    const content = stats?.isFile() ? contentOf(path) : undefined;
    const observation: Observation = {
      kind: 'file',
      name: path,
      value: content ? hash('sha256', content) : '',
      ...state,
    };
    if (content && !state.isFresh) this.files.set(path, observation);
    return { observation, content };
  }

  file(path: string, stats = statOf(path)): Observation {
    const known = this.files.get(path);
    return known?.signature === signatureOf(stats) ? known : this.read(path, stats).observation;
  }

  list(path: string): Listing {
    const stats = statOf(path);
    const known = this.folders.get(path);
    if (known?.observation.signature === signatureOf(stats)) return known;
    const state = freshness(stats);
    const names = stats ? namesIn(path) : [];
    const observation: Observation = { kind: 'names', name: path, value: hash('sha256', names.join('/')), ...state };
    const listing = { observation, names: new Set(names) };
    if (!state.isFresh) this.folders.set(path, listing);
    return listing;
  }
}
