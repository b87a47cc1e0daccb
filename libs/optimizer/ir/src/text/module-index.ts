/** Finds the top-level entities of a module without parsing them. Function bodies are not even read as tokens. */
import type { Dialect } from '../module';
import { spellName } from '../names';
import { Lexer, Token } from './lexer';
import type { Source } from './source';

export type EntityKind =
  | 'define'
  | 'declare'
  | 'global'
  | 'type'
  | 'comdat'
  | 'attributes'
  | 'metadata'
  | 'named-metadata'
  | 'target'
  | 'source_filename'
  | 'asm'
  | 'uselistorder'
  | 'summary';

export interface Entity {
  readonly kind: EntityKind;
  /** The one spelling of what it defines: `@f`, `@"a b"`, `%struct.S`, `$c`, `#0`, `!12`. Empty where there is none. */
  key: string;
  /** Without the sigil, quotes and escapes. */
  name: string;
  /** The text that holds it, and its place there. */
  readonly source: Source;
  readonly start: number;
  end: number;
  /** Where a definition's `{` is. For other entities it is the end. */
  bodyStart: number;
}

export interface ModuleIndex {
  readonly source: Source;
  readonly entities: readonly Entity[];
  readonly byKey: ReadonlyMap<string, Entity>;
}

const keywordKinds = new Map<string, EntityKind>([
  ['define', 'define'],
  ['declare', 'declare'],
  ['attributes', 'attributes'],
  ['source_filename', 'source_filename'],
  ['module', 'asm'],
  ['deplibs', 'asm'],
  ['uselistorder', 'uselistorder'],
  ['uselistorder_bb', 'uselistorder'],
]);

const assignedKinds = new Map<number, EntityKind>([
  [Token.global, 'global'],
  [Token.globalNumber, 'global'],
  [Token.local, 'type'],
  [Token.localNumber, 'type'],
  [Token.comdat, 'comdat'],
  [Token.metadataNumber, 'metadata'],
  [Token.metadataName, 'named-metadata'],
  [Token.summary, 'summary'],
]);

/** The key of the name or number that is the lexer's token. */
export function keyOfToken(lexer: Lexer): string {
  const sigil = lexer.source.text[lexer.start];
  return lexer.text === '' ? sigil + lexer.number : sigil + spellName(lexer.text);
}

/** Finds closing braces with `indexOf`, which outruns any loop over characters. Each search resumes, so all are linear. */
class BraceMatcher {
  private readonly upcoming = [-1, -1, -1, -1, -1];

  constructor(private readonly text: string) {}

  private find(which: number, needle: string, from: number): number {
    if (this.upcoming[which] < from) {
      const at = this.text.indexOf(needle, from);
      this.upcoming[which] = at < 0 ? this.text.length : at;
    }
    return this.upcoming[which];
  }

  /** The end of the group that opens at `open`. An unclosed one ends before the next definition, for the parser to report. */
  groupEnd(open: number): number {
    const text = this.text;
    let depth = 1;
    for (let from = open + 1; ;) {
      const at = Math.min(
        this.find(0, '{', from),
        this.find(1, '}', from),
        this.find(2, '"', from),
        this.find(3, '/*', from),
      );
      if (at === text.length) return at;
      let line = at;
      let commented = false;
      for (let code; line > from && (code = text.charCodeAt(line - 1)) !== 10 && code !== 13; line--)
        commented ||= code === 59;
      from = at + 1;
      if (commented) {
        while (from < text.length && text[from] !== '\n' && text[from] !== '\r') from++;
      } else if (text[at] === '"') from = this.find(2, '"', from) + 1;
      else if (text[at] === '/') from = this.find(4, '*/', from + 1) + 2;
      else if (text.startsWith('define ', line) && text[line - 1] === '\n') return line;
      else if (text[at] === '{') depth++;
      else if (--depth === 0) return from;
      if (from > text.length) return text.length;
    }
  }
}

/** A line of metadata as LLVM prints it, which holds no other entity. Debug information is mostly these. */
const plainMetadataLine =
  / = (?:distinct )?!(?:\w+\((?:[^\n\r"=;/]|"[^"\n]*"){0,2000}\)|\{(?:[^\n\r"=;/]|"[^"\n]*"){0,2000}\})(?=\n![\d])/y;
const targetKeyword = /(?:\s|;[^\n\r]*[\n\r])+(?:triple|datalayout)\b/y;

/** The rest of a line, as far as a function's body, where it has no assignment and no comment. */
const plainRest = /(?: =)?[^\n\r"=;/]*(?:"[^"\n]*"[^\n\r"=;/]*){0,100}(?=[\n\r])/y;
const plainHeaderRest = /[^\n\r"=;/{]*(?=[\n\r{])/y;
const entityKeyword = /\b(?:define|declare|attributes|source_filename|module|deplibs|uselistorder(?:_bb)?|target)\b/;

export function indexModule(source: Source): ModuleIndex {
  const { text } = source;
  const lexer = new Lexer(source).seek(0);
  const braces = new BraceMatcher(text);
  const entities: Entity[] = [];
  const byKey = new Map<string, Entity>();
  let current: Entity | undefined;
  let crowdedLineEnd = 0;

  const open = (kind: EntityKind): Entity => {
    const entity = { kind, key: '', name: '', source, start: lexer.start, end: lexer.end, bodyStart: -1 };
    entities.push(entity);
    return entity;
  };
  const nameAfterToken = (entity: Entity): void => {
    entity.key = keyOfToken(lexer);
    entity.name = lexer.text === '' ? String(lexer.number) : lexer.text;
    if (entity.kind === 'named-metadata' || entity.kind === 'summary') return;
    if (byKey.has(entity.key) && entity.kind !== 'attributes') lexer.fail(`${entity.key} is defined twice`);
    byKey.set(entity.key, entity);
  };
  const follows = (pattern: RegExp): boolean => {
    pattern.lastIndex = lexer.end;
    return pattern.test(text);
  };
  /** After an entity's name. What cannot start another entity need not be read as tokens. */
  const skipPlainRest = ({ kind }: Entity): void => {
    if (lexer.end < crowdedLineEnd) return;
    const pattern = kind === 'define' ? plainHeaderRest : plainRest;
    const rest = follows(pattern) ? text.slice(lexer.end, pattern.lastIndex) : undefined;
    if (rest !== undefined && !entityKeyword.test(rest)) lexer.end += rest.replace(/(?<![ \t])[ \t]+$/, '').length;
    else crowdedLineEnd = text.indexOf('\n', lexer.end) + 1 || text.length;
  };
  const assignment = /(?:\s|;[^\n\r]*(?![^\n\r]))*=/y;

  for (; lexer.token !== Token.end; lexer.next()) {
    const token = lexer.token;
    if (token === Token.word) {
      const kind =
        keywordKinds.get(lexer.text) ?? (lexer.text === 'target' && follows(targetKeyword) ? 'target' : undefined);
      if (kind) current = open(kind);
    } else if (token === Token.openBrace && current?.kind === 'define') {
      // Braces also enclose struct types and prefix data. The body is the last group.
      current.bodyStart = lexer.start;
      lexer.end = braces.groupEnd(lexer.start);
    } else if (token <= Token.summary) {
      const kind = assignedKinds.get(token);
      if (token === Token.metadataNumber && follows(plainMetadataLine)) {
        nameAfterToken((current = open('metadata')));
        lexer.end = plainMetadataLine.lastIndex;
      } else if (current?.kind === 'attributes' && token === Token.groupNumber && current.key === '')
        nameAfterToken(current);
      else if (kind && text[lexer.end] !== ',' && follows(assignment)) {
        nameAfterToken((current = open(kind)));
        skipPlainRest(current);
      } else if (kind === 'global' && current?.key === '' && /^de/.test(current.kind)) {
        nameAfterToken(current);
        skipPlainRest(current);
      }
    }
    if (!current) lexer.unexpected('a top-level entity, such as a function, a global or a type');
    else current.end = lexer.end;
  }
  for (const entity of entities) if (entity.bodyStart < 0) entity.bodyStart = entity.end;
  return { source, entities, byKey };
}

export function entityText(entity: Entity): string {
  return entity.source.text.slice(entity.start, entity.end);
}

/** Whether `needle` stands outside strings and comments, at a place that `accepts` likes. */
function occursInCode(text: string, needle: string, accepts: (at: number) => boolean = () => true): boolean {
  let scanned = 0;
  let state = '';
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1)) {
    if (!accepts(at)) continue;
    const lineStart = text.slice(scanned, at).lastIndexOf('\n');
    if (lineStart >= 0) [scanned, state] = [scanned + lineStart + 1, ''];
    for (; scanned < at; scanned++) {
      const character = text[scanned];
      if (state === '' && (character === '"' || character === ';')) state = character;
      else if ((state === '"' && character === '"') || (state === ';' && character === '\r')) state = '';
    }
    if (state === '') return true;
  }
  return false;
}

/** What only LLVM 15 and later print. */
const opaqueEraMarks = [
  'memory(',
  'nocallback',
  '#dbg_',
  '> splat (',
  'nofpclass(',
  ' nneg ',
  ' disjoint ',
  'target("',
];

/** Text with no pointer and no sign of its age gets typed pointers, since every release reads `i8*`. */
export function detectDialect({ source: { text } }: ModuleIndex): Dialect {
  const isWord = (at: number): boolean =>
    !/[-\w$.%@!]/.test(text[at - 1] ?? '') && !/[-\w$.:]/.test(text[at + 3] ?? '');
  const isStar = (at: number): boolean => text[at - 1] !== '/' && text[at + 1] !== '/';
  const namesOpaque = occursInCode(text, 'ptr', isWord);
  const namesTyped = !namesOpaque && occursInCode(text, '*', isStar);
  const producer = namesOpaque ? undefined : /!\{!"(?!Apple)[^"\n]{0,60}clang version (\d+)\./.exec(text);
  const version = producer ? Number(producer[1]) : !namesOpaque && text.includes('\n; <label>:') ? 8 : undefined;
  const isSince = (release: number): boolean => (version ?? release) >= release;
  const isOpaque =
    namesOpaque || (version !== undefined && version >= 15) || opaqueEraMarks.some((mark) => occursInCode(text, mark));
  const hasPoison = isSince(12) || occursInCode(text, ' poison');
  return {
    typedPointers: namesTyped || !isOpaque,
    hasPoison,
    hasPoisonInMasks: hasPoison && !namesTyped && isSince(17),
    hasFreeze: isSince(10) || occursInCode(text, '= freeze '),
    hasNumberedLabels: isSince(9),
    hasSplatConstants: occursInCode(text, '> splat ('),
  };
}
