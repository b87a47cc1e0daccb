/** What one build knows of a C file's text, so that the next can tell what an edit touched. It is plain data. */
import { fingerprint } from '@defuse/units';
import { stubFor, type Span, type Stub } from './blank';
import { DEFINED, MARKS, type Anchor, type Cut, type CutFunction } from './cut';
import { declaratorsOf } from './declarators';
import { Doubt } from './doubt';
import { lex, withoutLiterals, wordsOf } from './lexer';
import { lineArgumentsOf, type LineArgument } from './line-arguments';
import { Numbering, type Stretch } from './numbering';

/** What a function's tokens say. It stays the same while the function only moves. */
export interface Content {
  readonly name: string;
  /** Its item. */
  readonly head: string;
  /** Of the body's tokens. */
  readonly hash: string;
  /** Its identifiers, each between spaces. */
  readonly words: string;
  /** What it declares for the code after it: `extern` names, prototypes and implicit declarations. */
  readonly outer: string;
  /** Beyond its tokens: on its own place, on the places of types elsewhere, or on the time. */
  readonly dependsOn?: 'line' | 'layout' | 'clock';
  /** Present where it depends on its place through these alone. */
  readonly lineArguments?: readonly LineArgument[];
  /** It has effects beyond its own code, so it is compiled in every build. */
  readonly pinned?: true;
  /** Its text may go on below its last line, as a macro's arguments do: the preprocessor prints them on one. */
  readonly runsOn?: true;
  /** Absent where the body cannot be blanked. */
  readonly stub?: Stub;
}

export interface Definition {
  readonly content: Content;
  readonly path?: string;
  readonly firstLine: number;
  readonly openLine: number;
  readonly closeLine: number;
  /** Present in the files that may be edited. */
  readonly span?: Span;
}

export interface Outline {
  readonly mainPath: string;
  readonly items: readonly string[];
  /** As in a `Cut`. Only debug information and checks need them. */
  readonly places?: readonly number[];
  readonly hasChecks?: boolean;
  readonly anchors: readonly Anchor[];
  readonly stretches: readonly Stretch[];
  readonly claimed: readonly string[];
  readonly definitions: readonly Definition[];
  /** The static variables at file scope. */
  readonly variables: readonly string[];
  /** Functions whose symbols may have other names, or that have several definitions. */
  readonly renamed: readonly string[];
  /** What is declared anew after some body could have used it. Clang goes by the first use's view. */
  readonly redeclared: readonly string[];
  /** Functions and static variables that share their names with macros. */
  readonly macros: readonly string[];
  /** Where it is false, nothing need stand in for the uses in blanked bodies, which spares clang a tenth of its time. */
  readonly warnsOfUnused: boolean;
}

/** Source files by the names that the preprocessor gives them, one byte to a character. */
export type Texts = ReadonlyMap<string, string>;

export interface OutlineOptions {
  /** A `void` function that never returns would draw a warning. */
  readonly warnsOfNoReturn: boolean;
  /** A static or a parameter that is not used might draw one. */
  readonly warnsOfUnused: boolean;
  /** The lines of declarations reach the object. */
  readonly hasDebugInfo?: boolean;
  /** So they do through the checks of a sanitizer. */
  readonly hasChecks?: boolean;
}

/** Text that parts the compiler's lines from the file's, or changes macros without a trace in its output. */
export const UNTRACEABLE = /^[ \t]*#[ \t]*(?:line\b|\d)|\r(?!\n)/m;
export const SILENT_PRAGMA =
  /\b(?:push_macro|pop_macro|poison|system_header|include_alias|clang +(?:deprecated|final|restrict_expansion))\b/;

const RENAMES =
  /\b(?:(?:__)?asm(?:__)?|(?:__)?(?:overloadable|target_clones|target_version|cpu_specific|cpu_dispatch|unavailable)(?:__)?)\b/;
const STATEMENT_WORD =
  '(?:return|else|do|goto|case|default|if|while|for|switch|sizeof|typedef|asm|typeof|alignof|static_assert|volatile|_[_A-Z]\\w*)\\b';
const LOCAL_DECLARATION = new RegExp(
  `\\bextern\\b[^;]*|(?<=[;{}]\\s*)(?!${STATEMENT_WORD})\\w+[\\s*]+(?:\\w+[\\s*]+)*(?!${STATEMENT_WORD})\\w+\\s*\\((?!\\s*\\*)[^;]*`,
  'g',
);
const CALLED = new RegExp(
  `(?<![\\w$.]|->|\\. |-> )(?!${STATEMENT_WORD}|(?:void|int|char|long|short|unsigned|double|float|const)\\b)[A-Za-z_]\\w*(?= ?\\()`,
  'g',
);
const REACHES_OUT = /__attribute(?:__)? ?\(\([^;]*?\b_*(?:used|retain|section)_*\b/;
const TURNS_A_WARNING_ON = /^#\s*pragma\s+\w+\s+diagnostic\s+(?!push|pop|ignored)/;
const USES_POSITION = new RegExp(`${MARKS.line}|__builtin_LINE`);
/** A typedef that gives its struct, union or enumeration a name, or that of one with a tag. */
export const NAMES_ITS_TYPE =
  /^(?:__extension__ )?typedef (?:struct|union|enum)(?: \w+ ?\{.*|\s*\{.*\} ?\w+ ?[,;][^{}]*)$/;

/** Finds the declarations that hold a word. A few questions are searches, and many build an index. */
export class Mentions {
  private index?: Map<string, number[]>;
  private questions = 0;

  constructor(readonly items: readonly string[]) {}

  all(word: string): readonly number[] {
    const index = this.indexIfWorthIt();
    return index ? (index.get(word) ?? []) : [...this.items.keys()].filter((at) => holds(this.items[at], word));
  }

  first(word: string): number {
    const index = this.indexIfWorthIt();
    const at = index ? index.get(word)?.[0] : this.items.findIndex((item) => holds(item, word));
    return at === undefined || at < 0 ? Infinity : at;
  }

  /** Only a tag outside parentheses is sure to be declared at file scope. */
  firstAsTag(word: string): number {
    const spelled = new RegExp(`^[^(]*\\b(?:struct|union|enum) ${word.replaceAll('$', '\\$')}(?![\\w$])`);
    return this.all(word).find((at) => spelled.test(this.items[at])) ?? Infinity;
  }

  private indexIfWorthIt(): ReadonlyMap<string, readonly number[]> | undefined {
    if (this.index || ++this.questions <= 16) return this.index;
    const index = new Map<string, number[]>();
    this.items.forEach((item, at) => {
      if (item[0] !== '#') for (const word of wordsOf(item)) if (!index.get(word)?.push(at)) index.set(word, [at]);
    });
    return (this.index = index);
  }
}

function holds(item: string, word: string): boolean {
  return item[0] !== '#' && item.includes(word) && wordsOf(item).has(word);
}

/**
 * Whether clang may spell a type of this head as `(unnamed struct at file:line:column)`. It looks through a typedef
 * of an array or a function, and takes a return type from an earlier prototype.
 */
function mayNameUnnamedType(head: string, name: string, declared: Mentions): boolean {
  const texts = new Set([head.slice(0, -DEFINED.length)]);
  for (const text of texts) {
    if (NAMES_ITS_TYPE.test(text)) continue;
    if (/\{|typeof/.test(text)) return true;
    for (const word of wordsOf(text)) {
      const item = declared.items[declared.first(word)];
      if (item?.endsWith(';') && (word === name || /\btypedef\b/.test(item))) texts.add(item);
    }
  }
  return false;
}

function dependencyOf(body: string, head: string, name: string, declared: Mentions): Content['dependsOn'] {
  if (body.includes(MARKS.clock)) return 'clock';
  const spellsHead = body.includes('__PRETTY_FUNCTION__');
  if (body.includes('__builtin_dump_struct') || (spellsHead && mayNameUnnamedType(head, name, declared)))
    return 'layout';
  return USES_POSITION.test(body) ? 'line' : undefined;
}

/** Whether these lines end with the brace that closes all that they opened. */
function holdsWholeDefinition(lines: string): boolean {
  let [depth, last] = [0, ''];
  for (const { kind, text } of lex(lines)) {
    if (kind === 'comment' || text === ';') continue;
    depth += text === '(' || text === '{' ? 1 : text === ')' || text === '}' ? -1 : 0;
    last = text;
  }
  return depth === 0 && last === '}';
}

export function mentions({ content }: Definition, word: string): boolean {
  return content.words.includes(` ${word} `);
}

export function mentionsAny(definition: Definition, words: ReadonlySet<string>): boolean {
  if (words.size > 8) return definition.content.words.split(' ').some((word) => words.has(word));
  for (const word of words) if (mentions(definition, word)) return true;
  return false;
}

export function numberingOf({ mainPath, stretches }: Pick<Outline, 'mainPath' | 'stretches'>): Numbering {
  return new Numbering(mainPath, stretches);
}

/** In the order of a cut's `files`. */
export function includedFiles({ items }: Outline): string[] {
  const entries = items.filter((item) => item.startsWith('#include '));
  return [...new Set(entries)].map((item) => item.slice('#include '.length));
}

export function hashOfBody(body: string): string {
  return fingerprint(body.replace(/\s*\n(?:#.*|\s)*/g, ' '));
}

/** Walks forward through a text by lines. */
export class LineCursor {
  constructor(
    readonly text: string,
    private line = 1,
    private offset = 0,
  ) {}

  /** Where the line starts. It must not lie before the last one asked for. */
  seek(line: number): number {
    for (; this.line < line; this.line++) this.offset = this.text.indexOf('\n', this.offset) + 1 || this.text.length;
    return this.offset;
  }

  copy(): LineCursor {
    return new LineCursor(this.text, this.line, this.offset);
  }
}

/** Reads a function in full. `cursor` is in its file, at or before its first line, if the file may be edited. */
export function readDefinition(
  found: CutFunction,
  head: string,
  declared: Mentions,
  options: OutlineOptions,
  cursor?: LineCursor,
): Definition {
  const { path, firstLine, openLine, closeLine, body } = found;
  const [declarator] = declaratorsOf(head.slice(0, -DEFINED.length));
  if (!declarator?.parameters) throw new Doubt(`the definition at line ${firstLine} of ${path} is of an unknown form`);
  const { name, parameters } = declarator;
  const tokens = body.replace(/\n#.*/g, '\n');
  const code = withoutLiterals(tokens);
  const isImplicit = (callee: string): boolean =>
    declared.first(callee) > found.item && !new RegExp(`\\b${callee}\\b(?!\\s*\\()`).test(code);
  const outer = [...(code.match(LOCAL_DECLARATION) ?? []), ...[...new Set(code.match(CALLED))].filter(isImplicit)].join(
    ';',
  );
  const pinned = outer !== '' || found.hasDirectives || REACHES_OUT.test(code) || undefined;
  let span: Span | undefined;
  let stub: Stub | undefined;
  let runsOn: true | undefined;
  if (cursor) {
    const start = cursor.seek(firstLine);
    const ahead = cursor.copy();
    const [open, close, end] = [openLine, closeLine, closeLine + 1].map((line) => ahead.seek(line));
    span = { start, end };
    const mayEnd = options.warnsOfNoReturn && new RegExp(`\\bvoid ${name.replaceAll('$', '\\$')} ?\\(`).test(head);
    const hasOwnLines = /^\{ *\n/.test(body) && /\n *\}$/.test(body);
    if (!pinned && hasOwnLines)
      stub = stubFor(
        cursor.text.slice(start, end),
        open - start,
        close - start,
        options.warnsOfUnused ? parameters : [],
        mayEnd,
      );
    if (!stub && !holdsWholeDefinition(cursor.text.slice(start, end))) runsOn = true;
  }
  const dependsOn = dependencyOf(body, head, name, declared);
  const words = ` ${[...wordsOf(`${head} ${code}`)].join(' ')} `;
  // The copy lets go of the texts that the strings were cut from.
  const content = structuredClone<Content>({
    name,
    head,
    hash: hashOfBody(body),
    words,
    outer,
    dependsOn,
    lineArguments: dependsOn === 'line' && stub ? lineArgumentsOf(tokens, wordsOf(head)) : undefined,
    pinned,
    runsOn,
    stub,
  });
  return { content, path, firstLine, openLine, closeLine, span };
}

function staticVariablesOf(item: string): string[] {
  if (!item.endsWith(';') || !/^[^={[]*\bstatic\b/.test(item)) return [];
  return declaratorsOf(item).flatMap(({ name, parameters }) => (parameters ? [] : name));
}

export function mayRename(item: string): boolean {
  return RENAMES.test(item);
}

/** The files that may be edited and blanked: the user's, and system headers that hold a whole library. */
export function editableFiles({ mainPath, files, functions, items }: Cut): string[] {
  const weights = new Map([...files].map(([path, { system }]) => [path, system && path !== mainPath ? 0 : Infinity]));
  for (const { path, item } of functions) {
    if (path !== undefined && !items[item].includes('inline')) weights.set(path, (weights.get(path) ?? 0) + 1);
  }
  return [...weights]
    .filter(([path, weight]) => weight >= 10 && (files.get(path)?.entries ?? 2) < 2)
    .map(([path]) => path);
}

function macrosAmong(items: readonly string[], names: readonly string[]): string[] {
  const wanted = new Set(names);
  const defined = items.flatMap((item) => (item.startsWith('#define ') ? item.slice(8, item.indexOf(' ', 8)) : []));
  return structuredClone(defined.filter((name) => wanted.has(name)));
}

type Lists = Pick<Outline, 'variables' | 'renamed' | 'redeclared' | 'macros'>;

/** The names in a prototype, a function's head or an `extern` declaration. */
function prototypedBy(item: string): string[] {
  if (!item.includes('extern') && (!item.includes('(') || item.includes('='))) return [];
  return declaratorsOf(item.endsWith(DEFINED) ? item.slice(0, -DEFINED.length) : item).map(({ name }) => name);
}

/** What the items say of the file's names. */
export function listsOf({ items, functions }: Cut, definitions: readonly Definition[], declared: Mentions): Lists {
  for (const item of items) {
    if (
      item.startsWith('#pragma redefine_extname') ||
      (item.startsWith('#define') && /_Pragma.*(?:push|pop)_macro/.test(item) && !/^#define _/.test(item))
    ) {
      throw new Doubt('a pragma renames symbols or macros');
    }
  }
  const renamed = new Set<string>();
  const redeclared = new Set<string>();
  const defined = new Set<string>();
  for (const { name } of definitions.map(({ content }) => content))
    (defined.has(name) || /\W/.test(name) ? renamed : defined).add(name);
  const firstBody = functions[definitions.findIndex(({ span }) => span)]?.item ?? Infinity;
  const prototypes = new Map<string, string | undefined>();
  // Most prototypes are the headers', and come before any body. Few of those are declared again.
  const earlier = (name: string): string | undefined =>
    items[declared.all(name).findLast((at) => at <= firstBody && prototypedBy(items[at]).includes(name)) ?? -1];
  items.forEach((item, index) => {
    if (item.startsWith('#pragma weak ')) redeclared.add(item.split(/\s+/)[2]);
    const isLate = index > firstBody && !item.endsWith(DEFINED);
    if (item[0] === '#' || !(isLate || mayRename(item))) return;
    for (const name of prototypedBy(item)) {
      if (defined.has(name) && mayRename(item)) renamed.add(name);
      if (defined.has(name) || !isLate) continue;
      if ((prototypes.get(name) ?? earlier(name) ?? item) !== item) redeclared.add(name);
      prototypes.set(name, item);
    }
  });
  const variables = [...new Set(items.flatMap(staticVariablesOf))];
  const macros = macrosAmong(items, [...defined, ...variables]);
  return structuredClone({ variables, renamed: [...renamed], redeclared: [...redeclared], macros });
}

/** `texts` holds those of the editable files that are to be blanked in later builds. */
export function makeOutline(cut: Cut, texts: Texts, byFlags: OutlineOptions): Outline {
  const { mainPath, items, anchors, stretches, claimed } = cut;
  const warnsOfUnused = byFlags.warnsOfUnused || items.some((item) => TURNS_A_WARNING_ON.test(item));
  const options = { warnsOfNoReturn: byFlags.warnsOfNoReturn, warnsOfUnused };
  const declared = new Mentions(items);
  const cursors = new Map([...texts].map(([path, text]) => [path, new LineCursor(text)]));
  const definitions = cut.functions.map((found) =>
    readDefinition(found, items[found.item], declared, options, cursors.get(found.path ?? '')),
  );
  const { hasDebugInfo, hasChecks } = byFlags;
  const places = hasDebugInfo || hasChecks ? cut.places : undefined;
  return {
    mainPath,
    items,
    places,
    hasChecks,
    anchors,
    stretches,
    claimed,
    definitions,
    warnsOfUnused,
    ...listsOf(cut, definitions, declared),
  };
}
