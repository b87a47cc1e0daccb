/** Finds the last build's functions in the new text, without preprocessing it. */
import { differences } from './differences';
import { Doubt } from './doubt';
import { withLinePragmas } from './numbering';
import { SILENT_PRAGMA, UNTRACEABLE, type Definition, type Outline, type Texts } from './outline';

/** `removed` lines from `line` on, in the old numbering, gave way to `added` lines. */
interface Hunk {
  readonly line: number;
  readonly removed: number;
  readonly added: number;
}

/** Beyond this many, the searches cost more than they save. */
const MOST_LOST = 200;
/** A conditional, one end of a comment, or a splice: each decides whether other lines are code. */
const REACHES_OTHER_LINES = /(?:#|%:)\s*(?:if|el|endif)|\/\*(?!.*\*\/)|^(?!.*\/\*).*\*\/|\\\s*$/m;
const MAY_CHANGE_A_MACRO = /#\s*(?:define|undef|include)|\\\s*$/m;
const CHUNK = 16_384;

/** How many units two sequences share at one end. `same` compares `length` of them, `skipped` from that end. */
function sharedLength(limit: number, same: (skipped: number, length: number) => boolean): number {
  let shared = 0;
  for (let step = CHUNK; step > 0; step >>= 2) while (shared + step <= limit && same(shared, step)) shared += step;
  return shared;
}

function sharedEnds(old: string, now: string): [prefix: number, suffix: number] {
  const limit = Math.min(old.length, now.length);
  const prefix = sharedLength(limit, (at, length) => old.slice(at, at + length) === now.slice(at, at + length));
  const tail = (text: string, at: number, length: number): string =>
    text.slice(text.length - at - length, text.length - at);
  return [prefix, sharedLength(limit - prefix, (at, length) => tail(old, at, length) === tail(now, at, length))];
}

export class Relocation {
  /** The functions whose lines are all unchanged, and where they are now. */
  readonly found = new Map<Definition, Definition>();
  /** The new text around each change, out to the nearest unchanged functions. */
  touchedText = '';
  /** The lines that are new. */
  addedText = '';
  /** A line that was code may be so no longer, although it was not edited. */
  mayHideLines = false;
  /** A guess, which decides only how much is preprocessed at first. */
  mayChangeMacros = false;
  private readonly hunks = new Map<string, Hunk[]>();
  private readonly mainPath: string;

  constructor({ definitions, mainPath }: Outline, before: Texts, after: Texts) {
    this.mainPath = mainPath;
    const isEdited = new Map([...before].map(([path, text]) => [path, text !== after.get(path)]));
    for (const definition of definitions)
      if (!isEdited.get(definition.path ?? '')) this.found.set(definition, definition);
    for (const [path, text] of before) {
      if (isEdited.get(path))
        this.search(
          path,
          text,
          after.get(path) as string,
          definitions.filter((each) => each.path === path),
        );
    }
  }

  /** Where a line is now, or NaN if it was edited. */
  shift(path: string, line: number): number {
    let shifted = line;
    for (const hunk of this.hunks.get(path) ?? []) {
      if (line < hunk.line) break;
      if (line < hunk.line + hunk.removed) return NaN;
      shifted += hunk.added - hunk.removed;
    }
    return shifted;
  }

  /** Whether these old lines are all still there. */
  keeps(path: string, first: number, last: number): boolean {
    return !this.hunks.get(path)?.some(({ line, removed }) => removed > 0 && line <= last && line + removed > first);
  }

  isEdited(path: string): boolean {
    return this.hunks.has(path);
  }

  /** Whether the edit changed an old line from `from` up to `to`, or put a new one between two of them. */
  touches(path: string, from: number, to: number): boolean {
    return (this.hunks.get(path) ?? []).some(({ line, removed }) => line < to && line + removed > from);
  }

  private search(path: string, old: string, now: string, definitions: readonly Definition[]): void {
    const [prefix, suffix] = sharedEnds(old, now);
    const hunks: Hunk[] = [];
    this.hunks.set(path, hunks);
    // The end of the last function found, in the old text, and how far that moved.
    let [end, endLine, moved, movedLines, lost] = [0, 1, 0, 0, 0];
    // The functions found so far whose text may reach into the next gap.
    let runningOn: Definition[] = [];
    const compareGap = (oldEnd: number, newEnd: number): void => {
      const [left, right] = [old.slice(end, oldEnd), now.slice(end + moved, newEnd)];
      if (left === right) return;
      for (const definition of runningOn) {
        this.found.delete(definition);
        this.touchedText += ` ${definition.content.name} `;
      }
      for (const hunk of this.compare(path, left, right, endLine)) {
        hunks.push(hunk);
        movedLines += hunk.added - hunk.removed;
      }
    };
    for (const definition of definitions) {
      const { start, end: stop } = definition.span as NonNullable<Definition['span']>;
      let at = start;
      if (start > old.length - suffix) at += now.length - old.length;
      else if (stop > prefix || !old.endsWith('\n', stop)) {
        const lines = old.slice(start, stop);
        at = now.startsWith(lines, start + moved) ? start + moved : start < end ? -1 : now.indexOf(lines, end + moved);
        if (at > 0 && (now[at - 1] !== '\n' || !(lines.endsWith('\n') || at + lines.length === now.length))) at = -1;
      }
      if (at < 0 || (start < end ? at !== start + moved : at < end + moved)) {
        if (++lost > MOST_LOST) throw new Doubt('much of the file changed');
        continue;
      }
      if (start >= end && (start > prefix || at !== start) && (end <= old.length - suffix || at !== start + moved))
        compareGap(start, at);
      if (start >= end) runningOn = [];
      if (definition.content.runsOn) runningOn.push(definition);
      [end, endLine, moved] = [stop, definition.closeLine + 1, at - start];
      const { content, firstLine, openLine, closeLine } = definition;
      this.found.set(definition, {
        content,
        path,
        firstLine: firstLine + movedLines,
        openLine: openLine + movedLines,
        closeLine: closeLine + movedLines,
        span: { start: at, end: stop + moved },
      });
    }
    compareGap(old.length, now.length);
  }

  private compare(path: string, left: string, right: string, line: number): Hunk[] {
    if (/pragma/i.test(left + right) && (SILENT_PRAGMA.test(left) || SILENT_PRAGMA.test(right)))
      throw new Doubt('the edit is next to a pragma that changes macros');
    this.touchedText += right;
    const [old, now] = [left.split('\n'), right.split('\n')];
    // What follows the last line break is the start of the next function's first line, and can only be that.
    for (const lines of [old, now]) lines[lines.length - 1] += '\n';
    return differences(old, now).map(({ from, removed, to, added }) => {
      const [gone, come] = [old.slice(from, from + removed).join('\n'), `${now.slice(to, to + added).join('\n')}\n`];
      if (UNTRACEABLE.test(path === this.mainPath ? withLinePragmas(come) : come))
        throw new Doubt('the edit renumbers lines');
      this.mayHideLines ||= REACHES_OTHER_LINES.test(gone) || REACHES_OTHER_LINES.test(come);
      this.mayChangeMacros ||= MAY_CHANGE_A_MACRO.test(gone) || MAY_CHANGE_A_MACRO.test(come);
      this.addedText += come;
      return { line: line + from, removed, added };
    });
  }
}
