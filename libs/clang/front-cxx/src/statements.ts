/** Cuts C++ into declarations, classes and function bodies, without knowing which identifiers are types. */
import { lex } from '@defuse/c-source';

export interface Statement {
  /** A `scope` is a namespace, a linkage specification, or what a macro opens. A directive is a statement too. */
  readonly kind: 'plain' | 'scope' | 'class' | 'function';
  /** Its tokens up to its `;` or its opening brace, with those of initialisers. */
  readonly head: readonly string[];
  /** Of a scope or a class. */
  readonly members: readonly Statement[];
  /** Of a function: the tokens from brace to brace. */
  readonly body: readonly string[];
}

const CLOSERS = new Map(['()', '[]', '{}', '<>'].map((pair) => [pair[0], pair[1]]));
const ATTRIBUTE = / (?:(?:__attribute__|alignas|decltype|noexcept|throw) \(\)|\[\](?= \w))/g;
const CLASS = /(?<! enum) (?:class|struct|union)(?: (?:\w+|::|<>))*(?: : .*)?$/;
const SCOPE = / namespace\b| extern "[^"]*"$|^(?: [A-Z][A-Z_\d]+(?: \(\))?)+$/;
/** A brace after a name in a constructor's list, or after `=`, holds a value. */
const INITIALISER = /(?<! operator(?: \W)*) = |\(\).* : .*(?:\w|<>)$/;

export const isDirective = (token: string): boolean => token.length > 1 && (token[0] === '#' || token.startsWith('%:'));
export const codeOf = (tokens: readonly string[]): string[] => tokens.filter((token) => !isDirective(token));
export const isWord = (token: string | undefined): boolean => /^[A-Za-z_$\x80-\xff][^"]*$/.test(token ?? '');

/** Without comments, and with `::` and `->` whole. */
export function tokensOf(text: string): string[] {
  const tokens: string[] = [];
  for (const { kind, text: token, start } of lex(text)) {
    const pair = kind === 'punctuation' && tokens.at(-1) === text[start - 1] ? text[start - 1] + token : '';
    if (pair === '::' || pair === '->') tokens[tokens.length - 1] = pair;
    else if (kind !== 'comment') tokens.push(token);
  }
  return tokens;
}

/** Where the bracket at `open` closes, or -1. */
function closerOf(tokens: readonly string[], open: number): number {
  const [opener, closer] = [tokens[open], CLOSERS.get(tokens[open])];
  for (let at = open, depth = 0; at < tokens.length; at++) {
    if (opener === '<' && tokens[at] === '(') at = Math.max(at, closerOf(tokens, at));
    else if (tokens[at] === opener) depth++;
    else if (tokens[at] === closer && --depth === 0) return at;
  }
  return -1;
}

/** A head with each token after a space, nothing within its brackets, and no attributes: ` void Outer :: run ()`. */
export function shapeOf(head: readonly string[]): string {
  let shape = '';
  for (let at = 0; at < head.length; at++) {
    const token = head[at];
    const opens = CLOSERS.has(token) && (token !== '<' || (isWord(head[at - 1]) && head[at - 1] !== 'operator'));
    const close = opens ? closerOf(head, at) : -1;
    if (!isDirective(token)) shape += close < 0 ? ` ${token}` : ` ${token}${head[close]}`;
    at = Math.max(at, close);
  }
  return shape.replace(ATTRIBUTE, '');
}

function kindOfBrace(head: readonly string[]): Statement['kind'] {
  const shape = shapeOf(head);
  if (SCOPE.test(shape)) return 'scope';
  if (CLASS.test(shape)) return 'class';
  return shape.includes('()') && !INITIALISER.test(shape) && !/ enum\b[^(]*$/.test(shape) ? 'function' : 'plain';
}

/** What is not plainly a function's body stays in a head, and so does all that follows a bracket that never closes. */
export function statementsOf(tokens: readonly string[]): Statement[] {
  let at = 0;
  const readScope = (isNested: boolean): Statement[] => {
    const statements: Statement[] = [];
    let head: string[] = [];
    const finish = (kind: Statement['kind'], members: Statement[] = [], body: string[] = []): void => {
      statements.push({ kind, head, members, body });
      head = [];
    };
    while (at < tokens.length) {
      const token = tokens[at++];
      if (token === '}' && isNested) break;
      const kind = token === '{' ? kindOfBrace(head) : 'plain';
      if (kind === 'scope' || kind === 'class') finish(kind, readScope(true));
      else if (token === '{' || token === '(') {
        const close = closerOf(tokens, at - 1);
        const group = tokens.slice(at - 1, (at = close < 0 ? tokens.length : close + 1));
        if (kind === 'function' && close >= 0) finish(kind, [], group);
        else head = head.concat(group);
      } else {
        head.push(token);
        const isLabel = token === ':' && /^(?:public|protected|private)$/.test(head.at(-2) ?? '');
        if (token === ';' || isLabel || (head.length === 1 && isDirective(token))) finish('plain');
      }
    }
    if (head.length > 0) finish('plain');
    return statements;
  };
  return readScope(false);
}

/** Each statement in the order of the text, with the class that it is a member of. */
export function* walk(statements: readonly Statement[], owner?: Statement): Generator<[Statement, Statement?]> {
  for (const statement of statements) {
    yield [statement, owner];
    yield* walk(statement.members, statement.kind === 'class' ? statement : undefined);
  }
}

export const tokensIn = ({ head, members, body }: Statement): string[] => head.concat(members.flatMap(tokensIn), body);
