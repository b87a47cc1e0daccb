/**
 * The lexical facts of IR as LLVM prints it: one entity to a line, ASCII only, and no escaped quote in a string.
 * Everything in this library relies on them, so hand-written IR goes through LLVM's printer first.
 */

/** What follows `@`, `$` or `%`. A name keeps its quotes wherever this library holds it. */
export const NAME = '(?:[-\\w$.]+|"[^"]*")';

/** The module cannot be built function by function. The message is the reason that users see. */
export class Unsplittable extends Error {}

/**
 * A pattern that finds `source` outside strings and quoted names. It also matches each of those, with no group set, so
 * that the search steps over them.
 */
export function outsideStrings(source: string): RegExp {
  return new RegExp(`${source}|"[^"]*"`, 'g');
}

/** The first group of each match of a pattern from `outsideStrings`. */
export function findOutsideStrings(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []);
}

/** The text with every string and quoted name emptied, for a test that looks only at keywords. */
export function withoutStrings(text: string): string {
  return text.replace(/"[^"]*"/g, '""');
}

/** The bytes that a quoted name or string stands for, one to a character. */
export function unquote(spelled: string): string {
  if (!spelled.startsWith('"')) return spelled;
  return spelled
    .slice(1, -1)
    .replace(/\\(\\|[0-9A-Fa-f]{2})/g, (_, code: string) =>
      code === '\\' ? code : String.fromCharCode(parseInt(code, 16)),
    );
}

/** A global's name in the object file. A leading byte 1 only tells LLVM not to decorate it. */
export function symbolName(name: string): string {
  const bytes = unquote(name);
  return bytes.charCodeAt(0) === 1 ? bytes.slice(1) : bytes;
}

/** A global's name as people read it. */
export function displayName(name: string): string {
  return name.startsWith('"') ? Buffer.from(symbolName(name), 'latin1').toString() : name;
}

const FUNCTION_NAME = new RegExp(`^(?:[^@"]|"[^"]*")*@(${NAME})\\(`);

/** That of the function which the text declares or defines. */
export function definedName(text: string): string {
  return FUNCTION_NAME.exec(text)?.[1] ?? '';
}

export function withSuffix(name: string, suffix: string): string {
  if (name.startsWith('"')) return `${name.slice(0, -1)}${suffix}"`;
  return name + suffix;
}

/** The first position from `start` that lies outside strings and brackets and holds a stop or a closing bracket. */
export function skipNested(text: string, start: number, stops: string): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (depth === 0 && stops.includes(character)) return at;
    if (character === '"') at = text.indexOf('"', at + 1);
    else if (character === '(' || character === '[' || character === '{' || character === '<') depth++;
    else if (character === ')' || character === ']' || character === '}' || character === '>') {
      if (depth-- === 0) return at;
    }
    if (at < 0) break;
  }
  return text.length;
}

/** The comma-separated items of the list whose opening bracket stands at `open`. */
export function listItems(text: string, open: number): string[] {
  const items: string[] = [];
  for (let at = open + 1; ;) {
    const end = skipNested(text, at, ',');
    if (end > at) items.push(text.slice(at, end));
    if (text[end] !== ',') return items;
    at = end + 2;
  }
}

/** Where the type that begins at `start` ends. */
export function skipType(text: string, start: number): number {
  let end = skipNested(text, start, ' ,');
  while (text.startsWith(' (', end) || text.startsWith(' addrspace(', end)) end = skipNested(text, end + 1, ' ,');
  return end;
}

const LABEL_ADDRESS = outsideStrings(`blockaddress\\(@(${NAME}),`);

/** The functions whose labels the text takes the addresses of. */
export function labelOwners(text: string): string[] {
  return text.includes('blockaddress(') ? [...new Set(findOutsideStrings(text, LABEL_ADDRESS))] : [];
}
