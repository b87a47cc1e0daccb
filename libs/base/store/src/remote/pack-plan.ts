/** Decides what a finished build uploads, so that the next one finds all it needs in a few packs with little waste. */
import type { StoreEntry } from '@defuse/graph';
import type { Pack } from './pack-format';

const fullPackBytes = 8 * 1024 * 1024;
const mostSmallPacks = 4;
const leastUsedShare = 1 / 3;

/** Packs that the latest build did not use stay listed for other branches, within these bounds. */
const mostFormerPacks = 12;
const formerKeysPerUsedKey = 2;
const formerKeysInAnyCase = 1000;

export interface PackPlan {
  /** The entries to upload. */
  readonly keys: readonly string[];
  /** What to list after the new packs. */
  readonly packs: readonly Pack[];
}

/**
 * `packs` is ordered newest first, and the first pack that holds a key supplies it.
 * `changed` are the used keys whose value differs from any on the server.
 */
export function planPacks(packs: readonly Pack[], used: ReadonlySet<string>, changed: ReadonlySet<string>): PackPlan {
  const unsupplied = new Set([...used].filter((key) => !changed.has(key)));
  const supplies = new Map(packs.map((pack) => [pack, pack.keys.filter((key) => unsupplied.delete(key))]));
  const usedShare = (pack: Pack) => (supplies.get(pack)?.length ?? 0) / pack.keys.length;

  const dense = packs.filter((pack) => usedShare(pack) >= leastUsedShare);
  const small = dense.filter((pack) => pack.bytes < fullPackBytes / 2).sort((a, b) => b.bytes - a.bytes);
  const merged = small.length > mostSmallPacks ? small.slice(1) : [];
  const current = new Set(dense.filter((pack) => !merged.includes(pack)));
  const moved = packs.flatMap((pack) => (current.has(pack) ? [] : (supplies.get(pack) ?? [])));

  let packsLeft = mostFormerPacks;
  // A build that was cut short has used little, which must not cost the file its packs.
  const usedBefore = packs.reduce((sum, pack) => sum + (pack.current ? pack.keys.length : 0), 0);
  let keysLeft = formerKeysInAnyCase + formerKeysPerUsedKey * Math.max(used.size, usedBefore);
  const isWorthListing = (pack: Pack) => usedShare(pack) < 1 && packsLeft-- > 0 && (keysLeft -= pack.keys.length) >= 0;
  return {
    keys: [...changed, ...unsupplied, ...moved],
    packs: packs
      .filter((pack) => current.has(pack) || isWorthListing(pack))
      .map((pack) => ({ ...pack, current: current.has(pack) })),
  };
}

/** Cuts entries into packs that can travel and be compressed side by side. */
export function groupIntoPacks(entries: readonly StoreEntry[]): StoreEntry[][] {
  const groups: StoreEntry[][] = [];
  let bytes = Infinity;
  for (const entry of entries) {
    if (bytes >= fullPackBytes) {
      groups.push([]);
      bytes = 0;
    }
    groups[groups.length - 1].push(entry);
    bytes += entry.value.length;
  }
  return groups;
}
