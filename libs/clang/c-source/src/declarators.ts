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
    else if (/^[A-Za-z_$\x80-\xff]/.test(token) && !BASIC_TYPE.test(token) && !QUALIFIER.test(token)) name = at;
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
