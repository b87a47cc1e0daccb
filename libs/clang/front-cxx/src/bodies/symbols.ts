/** Which symbols a body may stand for, as far as the start of a mangled name says. */
import type { Body } from './outline';

/** A function's own name, and that of the class or namespace around it. The first is empty for an operator. */
interface Path {
  readonly name: string;
  readonly owner?: string;
}

/** Undefined for what is local to a function, instantiated from a template, or made up by the compiler. */
export function pathOf(symbol: string): Path | undefined {
  const start = /^"?_Z(N[VKROH]*)?/.exec(symbol);
  if (!start) return /^\w+$/.test(symbol) ? { name: symbol } : undefined;
  const names: string[] = [];
  const part = /(?:St)?L?(?:(\d+)|([CD]\d)|([a-z]\w))|B(\d+)/y;
  let at = start[0].length;
  for (let found; (part.lastIndex = at), (found = part.exec(symbol));) {
    const [whole, length, structor, operator, tag] = found;
    at += whole.length + Number(length ?? tag ?? 0);
    if (tag === undefined) names.push(structor ? (names.at(-1) ?? '') : symbol.slice(at - Number(length ?? 0), at));
    // The type of a conversion follows its code.
    if (operator === 'cv') return { name: '', owner: names.at(-2) };
    if (!start[1]) break;
  }
  const isWhole = names.length > 0 && (start[1] ? /^E/.test(symbol.slice(at)) : symbol[at] !== 'I');
  return isWhole ? { name: names.at(-1) as string, owner: names.at(-2) } : undefined;
}

/** It holds for overloads too. */
export function mayStandFor({ name, owner }: Body, path: Path | undefined): boolean {
  return path?.name === name && (owner === undefined || path.owner === owner);
}

export const mangled = (word: string): string => `${word.length}${word}`;

/** Whether the symbol may be the body's function, something local to that, or a template's instance for such a thing. */
export function mayBelongTo(body: Body, symbol: string): boolean {
  const word = mangled(body.name || (body.owner ?? ''));
  return mayStandFor(body, pathOf(symbol)) || (symbol.includes(word) && symbol.includes('Z', symbol.indexOf('Z') + 1));
}
