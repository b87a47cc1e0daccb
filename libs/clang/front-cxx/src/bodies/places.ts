/**
 * A place is `__FILE__, __LINE__` among the arguments of a call, as in `assert`, `TEST` and most logging. Where the
 * callee cannot run at compile time, clang decides nothing by the line, and only passes it on.
 */
import { codeOf, isDirective, isWord } from '../statements';

/** What the leading includes say. */
export interface HeaderFacts {
  /** What `__FILE__` expands to in the source, without its quotes. The headers do not spell it. */
  readonly file: string;
  /** The names whose arguments the compiler may look at, between spaces. */
  readonly evaluated: string;
}

/** Present where the source spells its file's name only in places. */
export interface Places {
  readonly file: string;
  /** The names of the functions and classes that they are given to. */
  readonly callees: readonly string[];
}

export const [LINE, PLACE] = ['__defuse_line', '__defuse_line_in_place'];
const PLAIN_STRING = /^"([ !#-[\]-~]+)"$/;
const GIVES_FILE = /^__builtin_(?:FILE|FILE_NAME|source_location)$/;
const BEFORE_EXPRESSION = /^(?:return|new|throw|else|do|co_\w+|template|not|and|or)$/;

/** Each string, however it is cut into literals, and where it ends. */
export function stringsIn(tokens: readonly string[]): [string: string, end: number][] {
  const strings: [string, number][] = [];
  let joined = '';
  tokens.forEach((token, at) => {
    if (!token.endsWith('"') || isDirective(token)) return;
    joined += token.replace(/^\w*R"[^(]*\(([^]*)\)[^)]*"$|^\w*"([^]*)"$/, '$1$2');
    if (tokens[at + 1]?.endsWith('"') && !isDirective(tokens[at + 1])) return;
    strings.push([joined, at]);
    joined = '';
  });
  return strings;
}

function endsOfName(tokens: readonly string[], file: string): number[] {
  return stringsIn(tokens).flatMap(([string, end]) => (string === file ? end : []));
}

/** Those declared `constexpr` or with a condition on their arguments, those of lambdas, and some others. */
function evaluatedIn(tokens: readonly string[]): Set<string> {
  const names = new Set<string>();
  let [called, isEvaluated] = [[] as string[], false];
  tokens.forEach((token, at) => {
    const next = tokens[at + 1];
    // A declarator's name may have brackets or template arguments.
    if (next === '(' || next === ')' || next === '<') called.push(token);
    if (next === '=' && tokens[at + 2] === '[') names.add(token);
    isEvaluated ||=
      token === 'constexpr' || token === 'consteval' || (next === '(' && /^_*(?:enable|diagnose)_if_*$/.test(token));
    // A default argument may have braces.
    if (token !== ';' && !(token === '{' && tokens[at - 1] === ')')) return;
    if (isEvaluated) for (const name of called) names.add(name);
    [called, isEvaluated] = [[], false];
  });
  return names;
}

/** `tokens` are those of the preprocessed leading text, and `literal` is what `__FILE__` gave after it. */
export function headerFactsOf(tokens: readonly string[], literal: string): HeaderFacts | undefined {
  const [file, code] = [PLAIN_STRING.exec(literal)?.[1], codeOf(tokens)];
  if (file === undefined || code.some((token) => GIVES_FILE.test(token)) || endsOfName(code, file).length > 0)
    return undefined;
  return { file, evaluated: ` ${[...evaluatedIn(code)].filter(isWord).join(' ')} ` };
}

/** The function or class that is given the argument at `start`. */
function calleeOf(tokens: readonly string[], start: number): string | undefined {
  for (let [at, depth, angles] = [start - 1, 0, 0]; at > 0; at--) {
    const token = tokens[at];
    if (')]}'.includes(token)) depth++;
    else if (!'([{'.includes(token)) angles += depth > 0 ? 0 : token === '<' ? 1 : token === '>' ? -1 : 0;
    else if (depth-- === 0) {
      const [type, name] = [tokens[at - 2], tokens[at - 1]];
      // After an open `<` it may be a template's argument.
      if (token !== '(' || angles > 0 || !isWord(name)) return undefined;
      return isWord(type) && !BEFORE_EXPRESSION.test(type) ? type : name;
    }
  }
  return undefined;
}

/** The preprocessed source with `PLACE` for each line in a place. */
export function withPlacesMarked(expansion: string, { file }: HeaderFacts): string {
  const literal = `"${file.replace(/\W/g, '\\$&')}"`;
  return expansion.replace(new RegExp(`([(,]\\s*${literal}\\s*,\\s*)${LINE}(?=\\s*[,)])`, 'g'), `$1${PLACE}`);
}

/** `tokens` are those of `withPlacesMarked`. */
export function placesIn(tokens: readonly string[], { file, evaluated }: HeaderFacts): Places | undefined {
  const code = codeOf(tokens);
  const [callees, own] = [new Set<string>(), evaluatedIn(code)];
  for (const end of endsOfName(code, file)) {
    const callee = code[end + 2] === PLACE ? calleeOf(code, end) : undefined;
    if (callee === undefined) return undefined;
    callees.add(callee);
  }
  const isEvaluated = (name: string): boolean => own.has(name) || evaluated.includes(` ${name} `);
  if ([...callees].some(isEvaluated) || code.some((token) => GIVES_FILE.test(token))) return undefined;
  return { file, callees: [...callees] };
}
