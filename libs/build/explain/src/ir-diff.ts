/** The difference between two versions of a function, without the renumbering that one new instruction brings. */
import { diffArrays } from 'diff';

const CONTEXT_LINES = 2;
/** Beyond this many differing lines, the search for the shortest difference would take seconds. */
const MOST_EDITS = 2000;

/** Strings are matched so that what they hold is left alone. */
const NUMBERED = /"[^"]*"|[%!]\d+\b|^\d+(?=:)/g;
const isString = (token: string): boolean => token[0] === '"';
const keyOf = (token: string): string => (/^\d/.test(token) ? `%${token}` : token);

function shapeOf(line: string): string {
  return line.replace(NUMBERED, (token) => (isString(token) ? token : '?'));
}

/** The numbers that a line defines: its result, its label, or a function's parameters and first block. */
function definedBy(line: string): string[] {
  if (!line.startsWith('define '))
    return (/^\s*([%!]\d+) = |^(\d+):/.exec(line)?.slice(1) ?? []).filter(Boolean).map(keyOf);
  return line.match(/%\d+\b/g) ?? [];
}

function linesOf(text: string): string[] {
  return text.split(/\r?\n/).map((line) => line.replace(/^(\S+:)\s+;.*/, '$1'));
}

/** Pairs lines of one shape, and then parts those whose operands do not correspond. */
function align(before: readonly string[], after: readonly string[]): string[] {
  const parts = diffArrays(before.map(shapeOf), after.map(shapeOf), { maxEditLength: MOST_EDITS });
  if (!parts) return [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  const rows: { old?: string; current?: string }[] = [];
  let [oldAt, currentAt] = [0, 0];
  for (const { added, removed, count } of parts) {
    for (let line = 0; line < count; line++)
      rows.push({ old: added ? undefined : before[oldAt++], current: removed ? undefined : after[currentAt++] });
  }
  const renamed = new Map<string, string>();
  const pair = (old: string, current: string): void => {
    const targets = definedBy(current);
    definedBy(old).forEach((name, at) => renamed.set(name, targets[at]));
  };
  // A line that replaces another takes over its result, so that the users of that result do not show as changed.
  let replaced: string[] = [];
  for (const { old, current } of rows) {
    if (old !== undefined && current !== undefined) replaced = [];
    if (current === undefined) replaced.push(old as string);
    else pair(old ?? replaced.shift() ?? '', current);
  }
  const defined = new Set(before.flatMap(definedBy));
  const corresponds = (old: string, current: string): boolean => {
    const now = current.match(NUMBERED) ?? [];
    return (old.match(NUMBERED) ?? []).every(
      (token, at) => !defined.has(keyOf(token)) || renamed.get(keyOf(token)) === keyOf(now[at]),
    );
  };
  const [lines, additions]: string[][] = [[], []];
  for (const { old, current } of rows) {
    if (old !== undefined && current !== undefined && corresponds(old, current))
      lines.push(...additions.splice(0), ` ${current}`);
    else {
      if (old !== undefined) lines.push(`-${old}`);
      if (current !== undefined) additions.push(`+${current}`);
    }
  }
  return [...lines, ...additions];
}

/** Lines that begin with `-`, `+` or a space, and `…` where unchanged ones are left out. Empty if nothing differs. */
export function differenceOf(before: string, after: string): string[] {
  const lines = before === after ? [] : align(linesOf(before), linesOf(after));
  const isNear = (at: number): boolean =>
    lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some((line) => line[0] !== ' ');
  return lines
    .flatMap((line, at) => (isNear(at) ? line : at > 0 && isNear(at - 1) ? '…' : []))
    .filter((line, at, all) => line !== '…' || at + 1 < all.length);
}
