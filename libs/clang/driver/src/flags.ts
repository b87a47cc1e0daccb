/**
 * What each option of `clang -cc1` means for a build. The driver has already turned the user's command line into
 * these. An option that is listed nowhere makes the file compile whole, and uncached.
 */
import { OPTION_TABLE, OTHER_DWARF, type Meaning } from './option-table';

export type { Meaning };

const words = (list: string): string[] => list.trim().split(/\s+/);

export const SEARCH_PATH = new Set(
  words(`
  -I -iquote -isystem -idirafter -internal-isystem -internal-externc-isystem -c-isystem -cxx-isystem
  -objc-isystem -objcxx-isystem`),
);

export const FORCED_INCLUDE = new Set(words('-include -imacros -include-pch'));

/** Asking for the remarks of no pass makes clang track locations, and nothing else. */
export const LOCATIONS_ONLY = '-Rpass=^defuse-no-such-pass';

/** Names a file that the compiler reads, after `=`. */
export const NAMES_A_LIST = /^-fsanitize.*list=(.*)$/;

/** An `-mllvm` option that prints, or that reads or writes a file. */
const LLVM_OPTION_WITH_EFFECTS =
  /^--?(?:print|debug|stats|time-|view-|dot-|opt-bisect|pass-remarks|help|version)|file|path|[/]/;
const LLVM_OPTION_FOR_DWARF = /^--?(?:generate-(?:arange-section|type-units)|accel-tables|minimize-addr-in-v5|.*dwarf)/;
/** A path under `=` or `$SYSROOT` is resolved inside the compiler, and a header map redirects names. */
const INDIRECT_FOLDER = /^[=$]|\.hmap$/;

const named = new Map<string, Meaning>();
const prefixes = new Map<string, Meaning>();
const withValue = new Set([...SEARCH_PATH, ...FORCED_INCLUDE]);
for (const [meaning, options] of OPTION_TABLE) {
  for (const entry of words(options)) {
    if (entry.endsWith(':')) withValue.add(entry.slice(0, -1));
    if (entry.endsWith('*')) prefixes.set(entry.slice(0, -1), meaning);
    else named.set(entry.endsWith(':') ? entry.slice(0, -1) : entry, meaning);
  }
}
const LONGEST_PREFIX = Math.max(...[...prefixes.keys()].map(({ length }) => length));

export function takesValue(option: string): boolean {
  return withValue.has(option);
}

function lookUp(option: string): Meaning | undefined {
  const positive = option.replace(/^(-[fmg])no-/, '$1');
  const [name, firstValue] = option.split('=', 2);
  let meaning = named.get(`${name}=${firstValue}`) ?? named.get(name) ?? named.get(positive.split('=', 1)[0]);
  for (let length = LONGEST_PREFIX; !meaning && length > 1; length--) meaning = prefixes.get(positive.slice(0, length));
  return meaning;
}

export function meaningOf(option: string, value: string | undefined): Meaning {
  if (option === '-mllvm' && LLVM_OPTION_WITH_EFFECTS.test(value ?? '')) return { kind: 'unknown' };
  if (option === '-mllvm' && LLVM_OPTION_FOR_DWARF.test(value ?? ''))
    return { kind: 'whole-module', reason: OTHER_DWARF };
  if (SEARCH_PATH.has(option) || option.startsWith('-I'))
    return { kind: INDIRECT_FOLDER.test(value ?? option.slice(2)) ? 'unknown' : 'front-end' };
  if (FORCED_INCLUDE.has(option) || option === LOCATIONS_ONLY) return { kind: 'front-end' };
  const meaning = lookUp(option) ?? { kind: 'unknown' };
  if (meaning.kind !== 'whole-module') return meaning;
  return { ...meaning, reason: meaning.reason.replace('OPTION', () => option.split('=', 1)[0]) };
}
