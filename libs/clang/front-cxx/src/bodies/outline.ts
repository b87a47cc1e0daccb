/**
 * Finds the function bodies that no other code can see into, but to instantiate them. Each brace of the source is
 * marked with its offset, and the preprocessor's output then shows which of them enclose such a body, whatever macros
 * and conditionals do.
 */
import { Doubt, lex, partsOfDirective, wordsOf } from '@defuse/c-source';
import { keyOf } from '@defuse/graph';
import { fieldUsesIn, nameOfClass, type Field, type FieldUses } from '../private-fields';
import { codeOf, isDirective, isWord, shapeOf, statementsOf, tokensOf, type Statement } from '../statements';
import { Definitions, START, startFinder, type Definition } from './definitions';
import { LINE, PLACE, placesIn, withPlacesMarked, type HeaderFacts, type Places } from './places';
import { nameOfFunction, type Path } from './symbols';

export interface Body extends Path {
  /** The offsets of its braces. */
  readonly open: number;
  readonly close: number;
  /** Its declaration after preprocessing. */
  readonly head: string;
  /** The hash of its tokens after preprocessing. */
  readonly code: string;
  /** It is no member, and its declaration names no namespace. */
  readonly isFree: boolean;
  /** Its code may hold the number of a line: in a place, or otherwise. */
  readonly hasPlace: boolean;
  readonly readsLine: boolean;
}

export interface Outline {
  /** In the order of the text. */
  readonly bodies: readonly Body[];
  readonly definitions: readonly Definition[];
  /** The hash of all other declarations, after preprocessing. */
  readonly declarations: string;
  /** Where the last macro outside those bodies begins that expands `__LINE__`, or zero: in a place, or otherwise. */
  readonly lastPlace: number;
  readonly lastReadLine: number;
  readonly places?: Places;
  /** Each identifier after preprocessing, between spaces. */
  readonly words: string;
  readonly fieldUses: FieldUses;
}

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const BRACE = '__defuse_at';
export const [COUNTER, CLOCK] = ['counter', 'clock'].map((name) => `__defuse_${name}`);
const STAND_INS = { __LINE__: LINE, __COUNTER__: COUNTER, __DATE__: CLOCK, __TIME__: CLOCK, __TIMESTAMP__: CLOCK };
/** A default argument can hand these to a caller that does not spell them. */
export const ASKS_FOR_LINE = /\b__builtin_(?:LINE|source_location)\b/;
/** Other code may evaluate such a function, or take its type or its variants from it. */
const IS_SEEN_INTO =
  / (?:constexpr|consteval|requires|try|_*asm_*) |(?:[(,]|::) _*(?:naked|gnu_inline|target\w*|cpu_dispatch|cpu_specific)_* /;
/** Those that a macro has put into a string. */
const MARKS = new RegExp(`${BRACE}\\d+${START}?`, 'g');
const EVENT = new RegExp(`\\n(?:# (\\d+) (".*").*)?|${PLACE}|${LINE}|${BRACE}(\\d+)`, 'g');
const DECLARATOR = /(?: (\w+) ::)?(?: ~)? (operator\b.*?|\w+) \(\)/;
const TEMPLATE_CLASS = / (\w+) <>(?: :: \w+(?: <>)?)* ::(?: ~)? (?:operator\b.*?|\w+) \(\)/;
const ENDS_DECLARATOR = /(?:\(\)|\{\}|const|volatile|override|final|noexcept|&)$|\(\).* -> /;

/** What the preprocessor is given in place of the text from `start` on. */
export function markedText(text: string, start: number): string {
  const pieces = Object.entries(STAND_INS).map(([name, mark]) => `#undef ${name}\n#define ${name} ${mark}\n`);
  pieces.push(`#line ${text.slice(0, start).split('\n').length}\n`);
  const beginsDeclaration = startFinder();
  let at = Math.max(start, text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0);
  for (const token of lex(text)) {
    if (token.start < start) continue;
    if (token.kind === 'directive' && /^(?:line|\d+)$/.test(partsOfDirective(token.text)[0] ?? ''))
      throw new Doubt('the file has #line');
    if (beginsDeclaration(token)) {
      pieces.push(text.slice(at, token.start), `${BRACE}${token.start}${START} `);
      at = token.start;
    }
    if (token.text !== '{' && token.text !== '}') continue;
    const mark = ` ${BRACE}${token.start} `;
    pieces.push(text.slice(at, token.start), token.text === '{' ? `{${mark}` : `${mark}}`);
    at = token.start + 1;
  }
  return pieces.join('') + text.slice(at);
}

export const withoutMarks = (expansion: string): string => expansion.replace(MARKS, '');

/** A mark passes for a directive, which the reader of statements steps over. */
const offsetOf = (token: string | undefined): number => (token?.startsWith('#@') ? Number(token.slice(2)) : NaN);
const isCode = (token: string): boolean => !isDirective(token);
const isPosition = (token: string): boolean => token[0] === '#' && /^#[@ ]\d/.test(token);

function hasDeducedType(head: readonly string[], shape: string): boolean {
  const count = head.filter((token) => token === 'auto').length;
  return count > (/ auto [^(]*\(\).* -> /.test(shape) ? 1 : 0);
}

/** Whether a token in a function has an effect on what follows the function. */
function lasts(token: string): boolean {
  return isDirective(token) ? !/^#@|^# \d+ ".*"(?: [34])*$/.test(token) : token === 'extern' || token.includes(COUNTER);
}

/** Of the function that a declaration with this shape defines, unless other code can see into it. */
function pathOfDeclarator(head: readonly string[], spelled: string): Path | undefined {
  const isTemplate = head.includes('template');
  const outermost = isTemplate ? TEMPLATE_CLASS.exec(spelled)?.[1] : undefined;
  const shape = isTemplate ? spelled.replaceAll(' <> ::', ' ::') : spelled;
  const [, owner, name] = DECLARATOR.exec(shape) ?? [];
  if (!isWord(name) || name === 'catch' || !ENDS_DECLARATOR.test(shape)) return undefined;
  if (IS_SEEN_INTO.test(` ${codeOf(head).join(' ')} `) || hasDeducedType(head, shape)) return undefined;
  // A member of a specialisation has no `template` before it.
  const qualified = new RegExp(` ::(?: ~)? ${name.split(' ')[0]}\\b`);
  if (owner === undefined && qualified.test(shape.slice(0, shape.indexOf(' ()') + 1))) return undefined;
  const own = nameOfFunction(name);
  return isTemplate ? { name: own, owner, template: outermost ?? own } : { name: own, owner };
}

/** The outermost template of a class that is one, or lies in one. */
function templateOfClass(statement: Statement): string {
  const [declarator] = shapeOf(statement.head).split(' : ');
  return / (?!template\b)(\w+) <>/.exec(declarator)?.[1] ?? nameOfClass(statement);
}

function bodyOf({ head, body }: Statement, { name, owner, template }: Path, readsLines: boolean): Body | undefined {
  const [open, close] = [offsetOf(body[1]), offsetOf(body.at(-2))];
  if (!(open < close) || owner === '' || template === '' || (owner === undefined && name === '') || body.some(lasts))
    return undefined;
  // Clang looks for destructors that are empty, and for functions that do nothing but throw.
  if (!body.includes(';') || body.find((token, at) => at > 0 && isCode(token)) === 'throw') return undefined;
  return {
    open,
    close,
    name,
    owner,
    ...(template !== undefined && { template }),
    head: head.filter((token) => !isPosition(token)).join(' '),
    code: keyOf(
      body
        .filter((token) => !isPosition(token))
        .join(' ')
        .replace(MARKS, ''),
    ),
    isFree: isWord(name) && owner === undefined && template === undefined && !head.includes('friend'),
    hasPlace: body.includes(PLACE),
    readsLine: readsLines || body.some((token) => token !== PLACE && token.includes(LINE)),
  };
}

/** The preprocessor prints a macro's expansion on the line where it begins. */
export function lastLinesRead(expansion: string, bodies: readonly Body[]): Pick<Outline, 'lastPlace' | 'lastReadLine'> {
  const closers = new Map(bodies.map(({ open, close }) => [open, close]));
  const source = /^# 1 (".*")/.exec(expansion)?.[1];
  const last = { lastPlace: 0, lastReadLine: 0 };
  let [line, closer, isSource] = [0, NaN, true];
  for (const [found, number, path, brace] of expansion.matchAll(EVENT)) {
    if (found[0] === '\n') {
      if (path !== undefined) isSource = path === source;
      if (isSource) line = number === undefined ? line + 1 : Number(number) - 1;
    } else if (Number(brace) === closer) closer = NaN;
    else if (!Number.isNaN(closer)) continue;
    else if (brace !== undefined) closer = closers.get(Number(brace)) ?? NaN;
    else if (isSource) last[found === PLACE ? 'lastPlace' : 'lastReadLine'] = line;
  }
  return last;
}

/** What an outline needs to know of the leading includes. */
export interface Headers {
  /** The private fields that an edit could leave unused, if that would draw a warning. */
  readonly fields: readonly Field[];
  /** A default argument may give a caller its own line. */
  readonly asksForLine: boolean;
  /** Absent where the source's places cannot be told from other uses of its name. */
  readonly forPlaces?: HeaderFacts;
}

/** `output` is what the preprocessor made of the marked text. */
export function outlineOf(output: string, { fields, asksForLine, forPlaces }: Headers): Outline {
  const expansion = forPlaces ? withPlacesMarked(output, forPlaces) : output;
  if (expansion.includes(CLOCK)) throw new Doubt('the file reads the clock');
  const tokens = tokensOf(expansion).map((token) =>
    token.startsWith(BRACE) ? `#@${token.slice(BRACE.length)}` : token,
  );
  const readsLines = asksForLine || ASKS_FOR_LINE.test(expansion);
  const bodies: Body[] = [];
  const definitions = new Definitions(tokens, lasts);
  const others: string[] = [];
  const read = (
    statements: readonly Statement[],
    within: Statement | undefined,
    isOpaque: boolean,
    template?: string,
  ): void => {
    for (const [at, statement] of statements.entries()) {
      const { kind, head, members } = statement;
      const isDefaulted = kind === 'plain' && !within && head.slice(-3).join(' ') === '= default ;';
      const declarator = isDefaulted ? head.slice(0, -3) : head;
      const isFunction = (kind === 'function' || isDefaulted) && !isOpaque;
      // The symbol of a friend names neither its class nor that class's arguments.
      const isFriend = head.includes('friend');
      const path =
        isFunction && !(isFriend && template !== undefined)
          ? pathOfDeclarator(declarator, shapeOf(declarator))
          : undefined;
      const owner = path?.owner ?? (within && !isFriend ? nameOfClass(within) : undefined);
      const body = path && bodyOf(statement, { ...path, owner, template: template ?? path.template }, readsLines);
      const close = isDefaulted ? undefined : offsetOf(statement.body.at(-2));
      if (path && !within && path.template === undefined && owner !== undefined && !Number.isNaN(close))
        definitions.addQualified(statements, at, { ...path, owner }, close);
      else if (body?.isFree) definitions.found.push({ name: body.name, start: body.open, close: body.close });
      // A macro may repeat the braces that it is given.
      if (body && body.open <= (bodies.at(-1)?.close ?? 0)) throw new Doubt('a macro repeats or reorders functions');
      if (body) bodies.push(body);
      const spelled = [...head, ...(body ? [] : statement.body)].filter((token) => !isPosition(token)).join(' ');
      if (!body?.isFree && spelled !== '') others.push(spelled);
      if (members.length === 0) continue;
      const isPlain = kind === 'class' || /\b(?:namespace|extern)\b/.test(spelled);
      const own = head.includes('template') ? templateOfClass(statement) : undefined;
      read(members, kind === 'class' ? statement : undefined, isOpaque || !isPlain, template ?? own);
      others.push('}');
    }
  };
  const all = statementsOf(tokens);
  read(all, undefined, false);
  const words = [...wordsOf(expansion)].filter((word) => !word.startsWith(BRACE));
  return structuredClone({
    bodies,
    definitions: definitions.found,
    declarations: keyOf(others.join('\n').replace(MARKS, '')),
    ...lastLinesRead(expansion, bodies),
    ...(readsLines && { lastReadLine: Number.MAX_SAFE_INTEGER }),
    places: forPlaces && expansion !== output ? placesIn(tokens, forPlaces) : undefined,
    words: ` ${words.join(' ')} `,
    fieldUses: fieldUsesIn(fields, all),
  });
}
