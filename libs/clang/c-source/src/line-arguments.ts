/**
 * A body that expands `__LINE__` changes whenever it moves. Where each such line is just an argument of a call, as in
 * `assert`, the compiler decides nothing by it, and the moved function is the old one with other numbers.
 */
import { listItems, movedFunction, type Fragment, type Global } from '@defuse/units';
import { MARKS } from './cut';
import { spellingsOf } from './lexer';

/** A function whose every call in a body is given the line as the same argument. */
export interface LineArgument {
  readonly callee: string;
  readonly index: number;
  /** How many arguments each call has. */
  readonly counts: readonly number[];
}

/** With these, the compiler looks at the values of a function's arguments. */
export const READS_ARGUMENTS = /alloc_size|alloc_align|enable_if|diagnose_if|overloadable/;
const INTEGER = /^(i\d+) (?:[a-z]+ )*(\d+)$/;

function argumentsAt(tokens: readonly string[], open: number): string[] {
  const found = [''];
  for (let [at, depth] = [open + 1, 0]; at < tokens.length; at++) {
    const token = tokens[at];
    if ('([{'.includes(token)) depth++;
    else if (')]}'.includes(token) && depth-- === 0) break;
    if (token === ',' && depth === 0) found.push('');
    else found[found.length - 1] += token;
  }
  return found.map((each) => each.replace(/^\(+(\w+)\)+$/, '$1'));
}

/** Undefined if the preprocessed body has any other use for its lines, or for those functions. */
export function lineArgumentsOf(body: string, headWords: ReadonlySet<string>): LineArgument[] | undefined {
  if (body.includes('__builtin_LINE')) return undefined;
  const tokens = spellingsOf(body);
  const [callees, opened] = [new Set<string>(), [] as number[]];
  tokens.forEach((token, at) => {
    if (token === '(') opened.push(at);
    else if (token === ')') opened.pop();
    else if (token === MARKS.line)
      callees.add(tokens[(opened.findLast((open) => /^\w/.test(tokens[open - 1])) ?? 0) - 1]);
  });
  const found: LineArgument[] = [];
  for (const callee of callees) {
    const places = [...tokens.keys()].filter((at) => tokens[at] === callee);
    const isCall = (at: number): boolean =>
      tokens[at + 1] === '(' && tokens[at - 1] !== '.' && tokens[at - 2] + tokens[at - 1] !== '->';
    if (places.length === 0 || headWords.has(callee) || !places.every(isCall)) return undefined;
    const calls = places.map((at) => argumentsAt(tokens, at + 1));
    const index = calls[0].indexOf(MARKS.line);
    if (!calls.every((call) => call[index] === MARKS.line)) return undefined;
    found.push({ callee, index, counts: calls.map(({ length }) => length).sort() });
  }
  const explained = found.reduce((sum, { counts }) => sum + counts.length, 0);
  return explained === body.split(MARKS.line).length - 1 ? found : undefined;
}

/**
 * Where the numbers end in the function's text. Undefined unless the IR has every call, each with one integer between
 * `first` and `last` in the expected place: the compiler may have folded a call, or passed its arguments in other ways.
 */
export function findLineOperands(
  { text }: Fragment,
  lineArguments: readonly LineArgument[],
  first: number,
  last: number,
): number[] | undefined {
  const ends: number[] = [];
  for (const { callee, index, counts } of lineArguments) {
    const [opening, found] = [`@${callee}(`, [] as number[]];
    for (let at = text.indexOf(opening); at >= 0; at = text.indexOf(opening, at + 1)) {
      const open = at + opening.length - 1;
      const items = listItems(text, open);
      const integers = items.map((item) => INTEGER.exec(item));
      const lines = integers.filter((each) => each && Number(each[2]) >= first && Number(each[2]) <= last);
      if (lines.length !== 1 || lines[0] !== integers[index] || lines[0]?.[1] !== 'i32') return undefined;
      ends.push(open + 1 + items.slice(0, index + 1).join(', ').length);
      found.push(items.length);
    }
    if (found.sort().join() !== counts.join()) return undefined;
  }
  return ends.sort((left, right) => left - right);
}

export function withLinesMoved(
  global: Global,
  lineArguments: readonly LineArgument[],
  ends: readonly number[],
  distance: number,
): Global {
  const isLine = (callee: string, index: number): boolean =>
    lineArguments.some((each) => each.callee === callee && each.index === index);
  return movedFunction(global, ends, distance, isLine);
}
