/** Reads names out of preprocessed declarations without knowing which identifiers are types. */
import { spellingsOf } from './lexer';

const ANNOTATION = /^(?:__attribute(?:__)?|__declspec|(?:__)?asm(?:__)?|_Alignas|alignas)$/;
const TYPE_WITH_OPERAND = /^(?:(?:__)?typeof(?:_unqual)?(?:__)?|_Atomic|_BitInt|_Static_assert|static_assert)$/;
const TAG = /^(?:struct|union|enum)$/;
const BASIC_TYPE =
  /^(?:void|char|short|int|long|float|double|(?:__)?signed(?:__)?|unsigned|_Bool|_Complex|__int128|_Float16|__auto_type)$/;
const QUALIFIER =
  /^(?:(?:__)?(?:const|volatile|restrict|inline)(?:__)?|static|extern|typedef|register|auto|_Noreturn|_Thread_local|__thread|__extension__|_Atomic|_Nonnull|_Nullable)$/;
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

const isIdentifier = (token: string): boolean => /^[A-Za-z_$\x80-\xff]/.test(token);

function closerOf(tokens: readonly string[], open: number): number {
  const [opener, closer] = [tokens[open], CLOSERS[tokens[open]]];
  for (let at = open, depth = 0; at < tokens.length; at++) {
    if (tokens[at] === opener) depth++;
    else if (tokens[at] === closer && --depth === 0) return at;
  }
  return tokens.length;
}

/** The tokens, less attributes and assembler names. A type with an operand, such as `typeof(x)`, becomes `int`. */
export function plainTokens(text: string): string[] {
  const tokens = spellingsOf(text);
  const plain: string[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if (token === '[' && tokens[at + 1] === '[') at = closerOf(tokens, at);
    else if (tokens[at + 1] !== '(' || !(ANNOTATION.test(token) || TYPE_WITH_OPERAND.test(token))) plain.push(token);
    else {
      if (!ANNOTATION.test(token)) plain.push('int');
      at = closerOf(tokens, at + 1);
    }
  }
  return plain;
}

function splitAtCommas(tokens: readonly string[]): string[][] {
  const parts: string[][] = [];
  let start = 0;
  for (let at = 0; at <= tokens.length; at++) {
    if (Object.hasOwn(CLOSERS, tokens[at])) at = Math.min(closerOf(tokens, at), tokens.length - 1);
    else if (at === tokens.length || tokens[at] === ',') {
      parts.push(tokens.slice(start, at));
      start = at + 1;
    }
  }
  return parts;
}

/** Where a declarator's name stands: it is the last identifier before the first suffix. */
function namePosition(tokens: readonly string[]): number {
  let name = -1;
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if (TAG.test(token)) {
      if (tokens[at + 1] !== '{') at++;
    } else if (token === '{') at = closerOf(tokens, at);
    else if (token === '(') {
      // `T (*f)(…)` and `T (f)(…)` group a name. Any other parenthesis after a name opens its parameters.
      const groups = tokens[at + 1] === '*' || tokens[at + 1] === '(' || tokens[closerOf(tokens, at) + 1] === '(';
      if (name >= 0 && !groups) break;
    } else if (/^[)[=;:]/.test(token)) break;
    else if (isIdentifier(token) && !BASIC_TYPE.test(token) && !QUALIFIER.test(token)) name = at;
  }
  return name;
}

export interface Declarator {
  readonly name: string;
  /** The names of its parameters, if it declares a function. */
  readonly parameters?: readonly string[];
}

export function declaratorsOf(text: string): Declarator[] {
  return splitAtCommas(plainTokens(text)).flatMap((tokens): Declarator | [] => {
    const position = namePosition(tokens);
    if (position < 0) return [];
    const open = tokens[position + 1] === ')' && tokens[position - 1] === '(' ? position + 2 : position + 1;
    if (tokens[open] !== '(') return { name: tokens[position] };
    const list = splitAtCommas(tokens.slice(open + 1, closerOf(tokens, open)));
    return {
      name: tokens[position],
      parameters: list.flatMap((parameter) => parameter[namePosition(parameter)] ?? []),
    };
  });
}

export interface DeclaredNames {
  readonly functions: readonly string[];
  readonly variables: readonly string[];
  /** With tags and enumerators. */
  readonly types: readonly string[];
}

/** All that a declaration or a function's head may declare at file scope, but for tags that it merely spells. */
export function namesDeclaredBy(text: string): DeclaredNames {
  const [functions, variables, types]: string[][] = [[], [], []];
  // A type may be defined anywhere, as within `sizeof` or `typeof`.
  const all = spellingsOf(text).filter((token) => !TYPE_WITH_OPERAND.test(token));
  const tokens = plainTokens(all.join(' '));
  tokens.forEach((token, at) => {
    if (!TAG.test(token)) return;
    const isNamed = isIdentifier(tokens[at + 1] ?? '');
    const next = at + (isNamed ? 2 : 1);
    if (isNamed && /^[{;:]$/.test(tokens[next])) types.push(tokens[at + 1]);
    if (token !== 'enum' || !/^[{:]$/.test(tokens[next])) return;
    const open = tokens.indexOf('{', next);
    const list = open < 0 ? [] : splitAtCommas(tokens.slice(open + 1, closerOf(tokens, open)));
    types.push(...list.flatMap(([name]) => name ?? []));
  });
  const isTypedef = tokens.includes('typedef');
  for (const { name, parameters } of declaratorsOf(text)) {
    // With no type before it, `T (x)` may as well declare x.
    const isAmbiguous = parameters && plainTokens(text).find((token) => !QUALIFIER.test(token)) === name;
    (isTypedef ? types : parameters && !isAmbiguous ? functions : variables).push(name);
    if (isAmbiguous) (isTypedef ? types : variables).push(...parameters);
  }
  return { functions, variables, types };
}
