/** Figures and lists as people read them. The page uses these too, so nothing here may need Node. */

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${' kMGT'[power]}B`;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${ms > 0 && ms < 10 && !Number.isInteger(ms) ? ms.toFixed(1) : Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

/** Such as `saved about 2.0 s`, or `lost 40 ms` for a negative saving. */
export function formatSaving({ savedMs, isEstimate }: { savedMs: number; isEstimate: boolean }): string {
  return `${savedMs < 0 ? 'lost' : 'saved'} ${isEstimate ? 'about ' : ''}${formatDuration(Math.abs(savedMs))}`;
}

/** `a, b and c`, or beyond `limit` items `a, b and 7 more`. */
export function listed(items: readonly string[], limit = 4): string {
  const shown =
    items.length > limit ? [...items.slice(0, limit - 1), `${formatCount(items.length - limit + 1)} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}
export { suggestion } from './suggestion';
export { NameLookup, type FunctionName } from './function-names';
