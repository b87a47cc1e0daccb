/** Where two lists of lines or items differ. What each holds only once anchors the comparison, as in a patience diff. */

/** `removed` elements of the old list, from `from` on, gave way to `added` elements of the new one, from `to` on. */
export interface Difference {
  readonly from: number;
  readonly removed: number;
  readonly to: number;
  readonly added: number;
}

type Pair = readonly [old: number, now: number];

/** The place of each element, or -1 for one that comes several times. */
function placesOf(list: readonly string[], from: number, count: number): Map<string, number> {
  const places = new Map<string, number>();
  for (let at = from; at < from + count; at++) places.set(list[at], places.has(list[at]) ? -1 : at);
  return places;
}

/** The longest run of these pairs that is in order in the new list too. */
function longestInOrder(pairs: readonly Pair[]): Pair[] {
  const [ends, before]: number[][] = [[], []];
  pairs.forEach(([, now], index) => {
    let low = 0;
    for (let high = ends.length; low < high;) {
      const middle = (low + high) >> 1;
      if (pairs[ends[middle]][1] < now) low = middle + 1;
      else high = middle;
    }
    before[index] = ends[low - 1] ?? -1;
    ends[low] = index;
  });
  const run: Pair[] = [];
  for (let index = ends.at(-1) ?? -1; index >= 0; index = before[index]) run.push(pairs[index]);
  return run.reverse();
}

/** In order. An element that moved counts as gone and as new. */
export function differences(old: readonly string[], now: readonly string[]): Difference[] {
  const found: Difference[] = [];
  const compare = (oldStart: number, oldEnd: number, newStart: number, newEnd: number): void => {
    let [from, removed, to, added] = [oldStart, oldEnd - oldStart, newStart, newEnd - newStart];
    for (; removed > 0 && added > 0 && old[from] === now[to]; from++, to++, removed--) added--;
    for (; removed > 0 && added > 0 && old[from + removed - 1] === now[to + added - 1]; removed--) added--;
    if (removed + added === 0) return;
    const inNew = placesOf(now, to, removed && added);
    const pairs: Pair[] = [];
    for (const [element, at] of placesOf(old, from, added && removed)) {
      const partner = inNew.get(element) ?? -1;
      if (at >= 0 && partner >= 0) pairs.push([at, partner]);
    }
    if (pairs.length === 0) return void found.push({ from, removed, to, added });
    const ends: Pair = [from + removed, to + added];
    for (const [left, right] of [...longestInOrder(pairs), ends]) {
      if (left > from || right > to) compare(from, left, to, right);
      [from, to] = [left + 1, right + 1];
    }
  };
  compare(0, old.length, 0, now.length);
  return found;
}
