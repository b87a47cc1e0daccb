/** Cuts the output of `clang -E -dD` into its top-level items. */
import { plainTokens } from './declarators';
import { Doubt } from './doubt';
import { skipQuoted } from './lexer';
import { LINE_PRAGMA, type Stretch } from './numbering';

/**
 * What the preprocessor is told that these macros mean, so that their uses show. The numbers are invalid in `#if`,
 * where a stand-in would change what is compiled.
 */
export const MARKS = {
  line: '0defuseline',
  counter: '0defusecounter',
  timestamp: '0defusetimestamp',
  clock: 'defuseclock',
};

/** The end of a function's item. A declaration's ends in `;`, and a directive's begins with `#`. */
export const DEFINED = '{}';

export interface CutFunction {
  /** Its place among the items. */
  readonly item: number;
  /** Absent where its lines are not those of one file. */
  readonly path?: string;
  readonly firstLine: number;
  readonly openLine: number;
  readonly closeLine: number;
  /** From `{` to `}`. */
  readonly body: string;
  /** It holds a pragma or an `#include`. */
  readonly hasDirectives: boolean;
}

/** A declaration or a function's head that holds its own line or column. */
export interface Anchor {
  readonly path: string;
  readonly firstLine: number;
  /** Where other code follows. A macro's arguments may reach that far, and `__LINE__` is the line on which they end. */
  nextLine: number;
}

export interface Cut {
  readonly mainPath: string;
  /** Declarations, function heads and the directives that outlast preprocessing, in order and free of layout. */
  readonly items: string[];
  /** Three numbers for each item: its file's place in `files`, or -1 for a directive or none, and its first and last line. */
  readonly places: number[];
  readonly functions: CutFunction[];
  /** For each file: how often it was entered and gave any text, and whether it is a system header. */
  readonly files: Map<string, { entries: number; system: boolean }>;
  readonly anchors: Anchor[];
  readonly stretches: Stretch[];
  /** The names that `#line` gives in other files than the main one. */
  readonly claimed: string[];
}

const LINE_MARKER = /^# (\d+) "(.*)"((?: \d)*)$/;
const STOP = /[\n"'{}()[\];=]|<%/g;
const STOP_IN_BODY = /[\n"'{}]|<%|%>/g;
const OLD_STYLE_HEAD = /\w\s*\(\s*\w+(?:\s*,\s*\w+)*\s*\)\s*[^\s;,(]/;

function unescapePath(spelled: string): string {
  const character = (_: string, code: string): string =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : code;
  return spelled.replace(/\\([0-7]{3}|.)/g, character);
}

function withoutLayout(text: string): string {
  return (text.includes('\n') ? text.replace(/\s*\n(?:#.*|\s)*/g, ' ') : text).trim();
}

function opensFunction(head: string): boolean {
  if (!/[)\]]$/.test(head)) return false;
  if (!/\b(?:struct|union|enum)\b/.test(head)) return true;
  const tokens = plainTokens(head);
  return /[)\]]/.test(tokens.at(-1) ?? '') && !tokens.includes(':');
}

class Cutter {
  readonly cut: Cut & { mainPath: string } = {
    mainPath: '',
    items: [],
    places: [],
    functions: [],
    files: new Map(),
    anchors: [],
    stretches: [],
    claimed: [],
  };
  private readonly includes: { readonly path: string; hasText: boolean }[] = [];
  private afterMarker = 0;
  private readonly fileNumbers = new Map<string | undefined, number>();
  /** Undefined after a `#line` that names another file. */
  private path?: string;
  private line = 1;
  private at = 0;
  /** Counts changes of file, and pragmas. */
  private events = 0;
  /** Where the next item's text begins, once its first line has been met. */
  private start = -1;
  private startLine = 0;
  /** The anchors that no code has followed yet, with their last lines. */
  private unsettled: [Anchor, number][] = [];

  constructor(private readonly text: string) {}

  run(): Cut {
    const { text } = this;
    let [depth, initialised, startPath] = [0, false, this.path];
    this.directives();
    for (;;) {
      const from = this.at;
      const stop = this.advance(STOP);
      if (this.start < 0 && (stop !== '\n' || (this.at - from > 1 && text.slice(from, this.at).trim() !== ''))) {
        [this.start, this.startLine, startPath, initialised] = [from, this.line, this.path, false];
        this.settleAnchors();
      }
      if (stop === undefined) break;
      if (stop === '\n') this.newLine();
      else if (stop === '{' && depth === 0 && !initialised && this.tryFunction(startPath)) this.start = -1;
      else if (stop === '{' || stop === '(' || stop === '[') depth++;
      else if (stop === '}' || stop === ')' || stop === ']') depth--;
      else if (depth === 0 && stop === '=') initialised = true;
      else if (depth === 0 && stop === ';') {
        this.add(withoutLayout(text.slice(this.start, this.at)), startPath, this.startLine);
        this.start = -1;
      }
    }
    if (depth !== 0 || text.slice(this.start).trim() !== '') throw new Doubt('the file ends within a declaration');
    const claimed = this.cut.claimed.find((path) => this.cut.files.has(path));
    if (claimed) throw new Doubt(`a #line directive gives lines to ${claimed}`);
    return this.cut;
  }

  /** Moves past the next stop, or past the literal that it opens. */
  private advance(stops: RegExp): string | undefined {
    const { text } = this;
    stops.lastIndex = this.at;
    if (!stops.test(text)) return undefined;
    this.at = stops.lastIndex;
    const stop = text[this.at - 1];
    if (stop === '%' || stop === '>') throw new Doubt('the file uses digraphs');
    if (stop === '"' || stop === "'") {
      if (stop === '"' && text[this.at - 2] === 'R') throw new Doubt('the file uses raw strings');
      this.at = skipQuoted(text, this.at - 1);
    }
    return stop;
  }

  private newLine(): void {
    this.line++;
    if (this.text[this.at] === '#') this.directives();
  }

  private directives(): void {
    const { text } = this;
    while (text[this.at] === '#') {
      const [start, end] = [this.at, text.indexOf('\n', this.at)];
      const directive = text.slice(start, end < 0 ? undefined : end);
      this.at += directive.length + 1;
      const marker = directive[1] === ' ' ? LINE_MARKER.exec(directive) : null;
      if (marker) this.follow(marker, start);
      else {
        this.push(directive[1] === 'p' ? this.pragma(directive) : directive);
        this.line++;
      }
    }
  }

  /** Returns its item, which for `#line` holds no number. */
  private pragma(directive: string): string {
    const [, number, given] = LINE_PRAGMA.exec(directive) ?? [];
    if (number === undefined) return (this.events++, directive);
    const { stretches, mainPath } = this.cut;
    if (this.path !== mainPath) throw new Doubt('the file includes itself');
    const name = structuredClone(given ?? stretches.at(-1)?.name ?? mainPath);
    stretches.push({ firstLine: this.line + 1, name, number: Number(number) });
    return `#line ${name}`;
  }

  private follow([, line, spelled, flags]: RegExpExecArray, start: number): void {
    const { includes, cut } = this;
    const current = includes.at(-1);
    if (current && !current.hasText && this.text.slice(this.afterMarker, start).trim() !== '') {
      current.hasText = true;
      (cut.files.get(current.path) as { entries: number }).entries++;
    }
    this.afterMarker = this.at;
    const path = spelled.includes('\\') ? unescapePath(spelled) : spelled;
    if (!current || flags.startsWith(' 1')) {
      if (includes.push({ path, hasText: !current }) === 1) cut.mainPath = path;
      cut.files.set(path, { entries: cut.files.get(path)?.entries ?? (current ? 0 : 1), system: flags.includes('3') });
      if (!this.fileNumbers.has(path)) this.fileNumbers.set(path, this.fileNumbers.size);
      this.push(`#include ${path}`);
      this.events++;
    } else if (flags.startsWith(' 2')) includes.pop();
    this.path = path === includes.at(-1)?.path ? path : undefined;
    if (this.path === undefined && path[0] !== '<' && !cut.claimed.includes(path))
      cut.claimed.push(structuredClone(path));
    this.line = Number(line);
  }

  private settleAnchors(): void {
    if (this.unsettled.length === 0) return;
    this.unsettled = this.unsettled.filter(([anchor, lastLine]) => {
      const isFollowed = anchor.path === this.path && this.line > lastLine;
      if (isFollowed) anchor.nextLine = this.line;
      return !isFollowed;
    });
  }

  private push(item: string, path?: string, firstLine = 0): number {
    const index = this.cut.items.push(item) - 1;
    this.cut.places.push(path === this.path ? (this.fileNumbers.get(path) ?? -1) : -1, firstLine, this.line);
    return index;
  }

  private add(item: string, path: string | undefined, firstLine: number): number {
    if (item.includes(MARKS.clock)) throw new Doubt('a declaration reads the clock');
    if (item.includes(MARKS.line) || item.includes('__builtin_LINE') || item.includes('__builtin_COLUMN')) {
      const anchor = { path: structuredClone(this.path ?? ''), firstLine, nextLine: Number.MAX_SAFE_INTEGER };
      this.cut.anchors.push(anchor);
      this.unsettled.push([anchor, this.line]);
    }
    return this.push(item, path, firstLine);
  }

  private tryFunction(startPath: string | undefined): boolean {
    const { text, cut } = this;
    let head = withoutLayout(text.slice(this.start, this.at - 1));
    let firstLine = this.startLine;
    if (head === '') {
      // The parameter declarations of an old-style definition were taken for items of their own.
      while (!OLD_STYLE_HEAD.test(head)) {
        const item = cut.items.pop();
        if (!item?.endsWith(';')) throw new Doubt(`a definition at line ${this.line} has no head`);
        head = `${item} ${head}`;
        [, firstLine] = cut.places.splice(-3);
      }
    } else if (!opensFunction(head)) return false;
    const item = this.add(head + DEFINED, startPath, firstLine);
    const [open, openLine, openPath, events] = [this.at - 1, this.line, this.path, this.events];
    for (let depth = 1; depth > 0;) {
      const stop = this.advance(STOP_IN_BODY);
      if (stop === undefined) throw new Doubt('the file ends within a function');
      if (stop === '\n') this.newLine();
      else if (stop === '{') depth++;
      else if (stop === '}') depth--;
    }
    const path = startPath === openPath && openPath === this.path ? openPath : undefined;
    const body = text.slice(open, this.at);
    cut.functions.push({
      item,
      path,
      firstLine,
      openLine,
      closeLine: this.line,
      body,
      hasDirectives: events !== this.events,
    });
    return true;
  }
}

export function cutPreprocessed(text: string): Cut {
  // The first mention of a mark is its definition.
  const isExpanded = (mark: string): boolean => text.includes(mark, text.indexOf(mark) + 1);
  if (isExpanded(MARKS.counter)) throw new Doubt('the file expands __COUNTER__');
  if (isExpanded(MARKS.timestamp)) throw new Doubt('the file expands __TIMESTAMP__');
  return new Cutter(text).run();
}

/** The lines of the wanted files on which the preprocessor printed something, or that lie in one of `bodies`. */
export function linesWithCode(
  text: string,
  bodies: readonly Pick<CutFunction, 'path' | 'firstLine' | 'closeLine'>[],
  isWanted: (path: string) => boolean,
): Map<string, Set<number>> {
  const files = new Map<string, Set<number>>();
  let [line, lines]: [number, Set<number>?] = [0];
  for (const printed of text.split('\n')) {
    const marker = LINE_MARKER.exec(printed);
    if (marker) {
      const path = unescapePath(marker[2]);
      if (isWanted(path) && !files.has(path)) files.set(path, new Set());
      [line, lines] = [Number(marker[1]), files.get(path)];
    } else {
      if (printed.trim() !== '') lines?.add(line);
      line++;
    }
  }
  for (const { path, firstLine, closeLine } of bodies)
    for (let line = firstLine; line <= closeLine; line++) files.get(path ?? '')?.add(line);
  return files;
}
