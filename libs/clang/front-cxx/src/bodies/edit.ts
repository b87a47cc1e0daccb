/** Compares two texts of a file: which bodies differ, and where each line went. Nothing else may differ. */
import { Doubt, lex } from '@defuse/c-source';
import type { Module } from '@defuse/units';
import { showsPlaces } from './moved-places';
import type { Body, Outline } from './outline';
import type { Places } from './places';

export interface Version {
  readonly text: string;
  readonly outline: Outline;
}

/** One function in both texts. It lacks a side if it came or went. */
export interface Pair {
  readonly before?: Body;
  readonly after?: Body;
  /** Its code may differ. */
  readonly isEdited: boolean;
}

/** The lines of one text, as the other has them. */
export class Lines {
  private readonly starts = [0, 0];
  /** Zero for a line that has none. */
  private readonly others: Int32Array;
  private readonly edited = new Set<number>();
  private readonly twins = new Map<number, number>();

  constructor(private readonly text: string) {
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.starts.push(at + 1);
    this.others = new Int32Array(this.starts.length);
  }

  at(offset: number): number {
    let low = 1;
    for (let high = this.starts.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (this.starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  columnAt(offset: number): number {
    return offset - this.starts[this.at(offset)];
  }

  textOf(line: number): string {
    return this.text.slice(this.starts[line], this.starts[line + 1]);
  }

  /** NaN for a line without code, or within an edited body. */
  lineOf(line: number): number {
    return this.others[line] || NaN;
  }

  /** Like `lineOf`, but also for the statements that an edit left as they were at either end of its body. */
  twinOf(line: number): number {
    return this.twins.get(line) ?? this.lineOf(line);
  }

  isEdited(line: number): boolean {
    return this.edited.has(line);
  }

  /** Those of the edited bodies that the other text lacks. */
  get changedText(): string {
    return [...this.edited].flatMap((line) => (this.twins.has(line) ? [] : this.textOf(line))).join('');
  }

  hasMoved(upTo = Infinity): boolean {
    return this.others.some((other, line) => other !== 0 && line !== other && line <= upTo);
  }

  link(line: number, other: number): void {
    if ((this.others[line] || other) !== other) throw new Doubt(`line ${line} was split or joined`);
    this.others[line] = other;
  }

  /** `other` holds the body as `twin`. */
  findTwins(body: Body, other: Lines, twin: Body): void {
    const [first, last, otherFirst, otherLast] = [
      this.at(body.open),
      this.at(body.close),
      other.at(twin.open),
      other.at(twin.close),
    ];
    const shortest = 1 + Math.min(last - first, otherLast - otherFirst);
    const isAlike = (line: number, shift: number): boolean => this.textOf(line) === other.textOf(line + shift);
    const endsStatement = (lines: Lines, line: number): boolean => /[;{}]\s*$/.test(lines.textOf(line));
    const [above, below] = [otherFirst - first, otherLast - last];
    let [end, start] = [first, last];
    while (end - first < shortest && isAlike(end, above)) end++;
    while (end - first + last - start < shortest && isAlike(start, below)) start--;
    while (end > first && !endsStatement(this, end - 1)) end--;
    while (start < last && !(endsStatement(this, start) && endsStatement(other, start + below))) start++;
    for (let line = first; line < end; line++) this.twins.set(line, line + above);
    for (let line = last; line > start; line--) this.twins.set(line, line + below);
  }

  markEdited({ open, close }: Body): void {
    // A macro such as `TEST` defines more on the line of the brace.
    const first = this.at(open) + (/^[ \t\r]*\n/.test(this.text.slice(open + 1, open + 80)) ? 1 : 0);
    for (let line = first, last = this.at(close); line <= last; line++) this.edited.add(line);
  }
}

export interface Edit {
  readonly pairs: readonly Pair[];
  readonly forward: Lines;
  readonly backward: Lines;
  /** Present where their lines are to be rewritten in the old code. */
  readonly places?: Places;
  /** Each identifier of the leading includes, between spaces. */
  readonly headerWords: string;
}

interface Mark {
  readonly text: string;
  readonly start: number;
  /** A directive within a body. */
  readonly isInner: boolean;
}

const marksOfVersions = new WeakMap<Outline, readonly Mark[]>();

/** The tokens outside the bodies, with their braces, and all directives. */
function marksOf({ text, outline }: Version): readonly Mark[] {
  const known = marksOfVersions.get(outline);
  if (known) return known;
  const marks: Mark[] = [];
  const read = (from: number, to: number, isInner: boolean): void => {
    const part = text.slice(from, to);
    for (const token of isInner && !/#|%:/.test(part) ? [] : lex(part)) {
      if (isInner ? token.kind === 'directive' : token.kind !== 'comment')
        marks.push({ text: token.text, start: from + token.start, isInner });
    }
  };
  let at = 0;
  for (const { open, close } of outline.bodies) {
    read(at, open + 1, false);
    read(open, close, true);
    at = close;
  }
  read(at, text.length, false);
  marksOfVersions.set(outline, marks);
  return marks;
}

function without(marks: readonly Mark[], bodies: readonly Body[]): readonly Mark[] {
  const kept = [...marks];
  for (const { open, close } of bodies) {
    let first = kept.findIndex(({ start }) => start === open);
    const last = kept.findIndex(({ start }) => start === close);
    if (last !== first + 1) throw new Doubt('a directive changed');
    while (first > 0 && !/^(?:[;{}]$|#)/.test(kept[first - 1].text)) first--;
    kept.splice(first, last + 1 - first);
  }
  return kept;
}

/** `__LINE__` is the line where the macro's arguments end. */
function endOfMacro(marks: readonly Mark[], lines: Lines, line: number): number {
  let [depth, last] = [0, line];
  for (const { text, start } of line === 0 ? [] : marks) {
    if (depth === 0 && text !== '(' && lines.at(start) > last) break;
    depth += text === '(' ? 1 : text === ')' ? -1 : 0;
    last = Math.max(last, lines.at(start));
  }
  return last;
}

/** A function may come or go if nothing else in the other text or in the headers has its name. */
export function compareVersions(old: Version & { readonly module?: Module }, now: Version, headerWords: string): Edit {
  const strangers = ({ outline }: Version, other: Version): Body[] => {
    const known = new Set(other.outline.bodies.map(({ name }) => name));
    const isUnknown = (word: string): boolean => !other.outline.words.includes(word) && !headerWords.includes(word);
    return outline.bodies.filter(({ isFree, name }) => isFree && !known.has(name) && isUnknown(` ${name} `));
  };
  const [removed, added] = [strangers(old, now), strangers(now, old)];
  const [forward, backward] = [new Lines(old.text), new Lines(now.text)];
  const link = (line: number, other: number): void => (forward.link(line, other), backward.link(other, line));
  const [was, is] = [without(marksOf(old), removed), without(marksOf(now), added)];
  for (let at = 0; at < Math.max(was.length, is.length); at++) {
    const [before, after] = [was.at(at), is.at(at)];
    const isSame = before && before.text === after?.text && before.isInner === after.isInner;
    if (isSame && before.isInner) continue;
    // The closing brace of a body on one line moves with it. What follows on that line must stay.
    const mayMove = before?.text === '}' && now.outline.bodies.some(({ close }) => close === after?.start);
    if (!isSame || (!mayMove && forward.columnAt(before.start) !== backward.columnAt(after.start))) {
      const what = [before, after].some((mark) => mark?.text[0] === '#') ? 'a directive' : 'a declaration';
      throw new Doubt(`${what} changed at line ${backward.at(after?.start ?? now.text.length)}`);
    }
    const [line, other] = [forward.at(before.start), backward.at(after.start)];
    for (let count = forward.at(before.start + before.text.length - 1) - line; count >= 0; count--)
      link(line + count, other + count);
  }
  const olds = old.outline.bodies.filter((body) => !removed.includes(body));
  const news = now.outline.bodies.filter((body) => !added.includes(body));
  const isAlike = olds.length === news.length && olds.every(({ head }, at) => head === news[at].head);
  if (!isAlike || old.outline.declarations !== now.outline.declarations) throw new Doubt('a declaration changed');
  const { lastPlace, lastReadLine, places: spelled } = old.outline;
  const places = spelled && old.module && forward.hasMoved() && showsPlaces(old.module, spelled) ? spelled : undefined;
  if (forward.hasMoved(endOfMacro(was, forward, Math.max(lastReadLine, places ? 0 : lastPlace))))
    throw new Doubt('a declaration that expands __LINE__ moved');
  const pairs: Pair[] = olds.map((before, at) => {
    const after = news[at];
    const [line, other] = [forward.at(before.open), backward.at(after.open)];
    const isSame = old.text.slice(before.open, before.close) === now.text.slice(after.open, after.close);
    const holdsLine = before.readsLine || (before.hasPlace && !places);
    const isEdited = !isSame || before.code !== after.code || (holdsLine && line !== other);
    if (!isEdited)
      for (let count = forward.at(before.close) - line; count > 0; count--) link(line + count, other + count);
    return { before, after, isEdited };
  });
  pairs.push(
    ...removed.map((before) => ({ before, isEdited: true })),
    ...added.map((after) => ({ after, isEdited: true })),
  );
  for (const { before, after, isEdited } of pairs) {
    if (isEdited && before) forward.markEdited(before);
    if (isEdited && after) backward.markEdited(after);
    if (!isEdited || !before || !after) continue;
    forward.findTwins(before, backward, after);
    backward.findTwins(after, forward, before);
  }
  return { pairs, forward, backward, places, headerWords };
}
