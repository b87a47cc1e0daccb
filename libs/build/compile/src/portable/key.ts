/**
 * A compile's key that holds in any checkout and on any machine. The preprocessor runs here, and the key covers its
 * output and as much of the files' places and layout as can reach the outputs.
 */
import { hash } from 'node:crypto';
import { commentsOf } from '@defuse/c-source';
import { keyOf } from '@defuse/graph';
import { filesIn, type Inputs, type Reads } from '@defuse/inputs';
import { absolute, CODE_IDENTITY } from '@defuse/sys';
import { LRUCache } from 'lru-cache';
import { withoutSpentMacros } from './preprocessed';

/** A run of `-E -dD`. */
export interface Preprocessed {
  readonly output: Buffer;
  readonly diagnostics: Buffer;
  readonly reads: Reads;
}

/** What a compile does with its input beside reading the preprocessed text. */
export interface Recipe {
  /** The compiler, and the options that outlast the preprocessor. */
  readonly identity: unknown;
  readonly cwd: string;
  readonly language: string;
  /** Where there is debug information: its folder, and the prefix maps for its paths. */
  readonly debug?: { readonly folder: string; readonly maps: readonly string[] };
  readonly macroMaps: readonly string[];
  /** No option but `debug` puts a path, a line or a column into an output. */
  readonly isPlain: boolean;
  /** How much of the sources' bytes an output holds whatever the text: `none`, their `lines`, or `all` by checksum. */
  readonly mindsLayout: 'none' | 'lines' | 'all';
  /** An output lists every macro. */
  readonly recordsMacros: boolean;
  /** Comments like this change warnings that a syntax check does not give. */
  readonly tellingComment?: RegExp;
  /** Files whose content the identity already covers. */
  readonly spent: readonly string[];
}

export interface PortableKey {
  readonly key: string;
  /** Covers every byte of the sources. Where it differs, the diagnostics may, though the object does not. */
  readonly exact: string;
  /** The paths of the sources, as diagnostics quote them. */
  readonly spellings: readonly string[];
}

/** The preprocessor leaves these for the compiler, which turns them into places. In C++ a type's name can hold one. */
const ASKS_FOR_PLACE = /__builtin_(?:FILE|LINE|COLUMN|source_location)\b|\boverloadable\b/;
/** The text then holds lines that only look like markers or definitions, or stands for a file that it does not show. */
const IS_AMBIGUOUS = /\b(?:u8|[uUL])?R"|^#pragma GCC pch_preprocess/m;
const LINE_MARKER = /^(# \d+ )"(.*)"/gm;
const SYSTEM_FILE = /^\/usr\/(?!src\/)/;

/** What prefix maps make of a path. Where two maps apply, compilers differ, so both count in full. */
function remapped(path: string, maps: readonly string[]): string {
  const from = (map: string): string => map.slice(0, map.indexOf('='));
  // A line marker escapes other characters, so such a prefix cannot be compared.
  const applying = maps.filter((map) => path.startsWith(from(map)) || /[^ -~]|["\\]/.test(map));
  if (applying.length !== 1 || !path.startsWith(from(applying[0]))) return [path, ...applying].join('\0');
  return applying[0].slice(applying[0].indexOf('=') + 1) + path.slice(from(applying[0]).length);
}

/** Every token where it stands, and no comment but a telling one. */
function layoutOf(text: string, tellingComment?: RegExp): string {
  let [layout, copied] = ['', 0];
  for (const { text: token, start } of commentsOf(text)) {
    if (tellingComment?.test(token)) continue;
    const lastLine = Math.max(token.lastIndexOf('\n'), token.lastIndexOf('\r')) + 1;
    const blank = token.slice(0, lastLine).replace(/[^\r\n]+/g, '') + ' '.repeat(token.length - lastLine);
    layout += text.slice(copied, start) + blank;
    copied = start + token.length;
  }
  return (layout + text.slice(copied))
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}

function tellingLinesOf(text: string, pattern: RegExp): string {
  return pattern.test(text)
    ? text
        .split('\n')
        .flatMap((line, at) => (pattern.test(line) ? `${at} ${line}` : []))
        .join('\n')
    : '';
}

const digestOf = (text: string): string => hash('sha256', Buffer.from(text, 'latin1'));

/** By the hash of the bytes, so it cannot go stale. A project's files share most of their headers. */
const layouts = new LRUCache<string, string>({ max: 20_000 });

/** `bytes` is the file's hash, which also stands for a file that has changed since. */
function layoutDigestOf(path: string, bytes: string, mindsColumns: boolean, inputs: Inputs, telling?: RegExp): string {
  const key = `${bytes} ${mindsColumns} ${telling}`;
  if (layouts.has(key)) return layouts.get(key) as string;
  const source = inputs.read(path)?.toString('latin1') ?? '';
  if (digestOf(source) !== bytes) return bytes;
  const digest = digestOf(mindsColumns ? layoutOf(source, telling) : tellingLinesOf(source, telling as RegExp));
  layouts.set(key, digest);
  return digest;
}

export function portableKeyOf(
  { output, diagnostics, reads }: Preprocessed,
  recipe: Recipe,
  inputs: Inputs,
): PortableKey {
  const { cwd, debug, isPlain, tellingComment } = recipe;
  const text = recipe.recordsMacros ? output.toString('latin1') : withoutSpentMacros(output.toString('latin1'));
  const numbers = new Map<string, number>();
  const placeless = text.replace(LINE_MARKER, (_marker, line: string, path: string) => {
    if (!numbers.has(path)) numbers.set(path, numbers.size);
    return `${line}${numbers.get(path)}`;
  });
  const spellings = [...numbers.keys()];
  const isAsked = ASKS_FOR_PLACE.test(text) || (recipe.language === 'c++' && text.includes('__PRETTY_FUNCTION__'));
  const mindsBytes = recipe.mindsLayout === 'all' || IS_AMBIGUOUS.test(text);
  const mindsColumns = !isPlain || !!debug || isAsked;
  const mindsLines = mindsBytes || mindsColumns || recipe.mindsLayout === 'lines';

  const sources = new Set(spellings.map((path) => absolute(cwd, Buffer.from(path, 'latin1').toString())));
  const files = [...filesIn(reads)].filter(([path]) => !recipe.spent.includes(path));
  const contents = files.flatMap(([path, bytes]) => {
    if (mindsBytes || !sources.has(path) || (mindsColumns && SYSTEM_FILE.test(path))) return bytes;
    if ((!mindsColumns && !tellingComment) || SYSTEM_FILE.test(path)) return [];
    return layoutDigestOf(path, bytes, mindsColumns, inputs, tellingComment);
  });
  const paths = [
    debug ? [debug.folder, ...spellings].map((path) => remapped(path, debug.maps)) : [],
    isAsked || !isPlain ? spellings.map((path) => `${path}\0${remapped(path, recipe.macroMaps)}`) : [],
  ];
  const whole = digestOf(placeless);
  const code = mindsLines ? whole : digestOf(placeless.replace(/^(?:# \d+ .*|[ \t]*)\n/gm, ''));
  // A -D option can raise a warning, such as for a redefinition, without changing the text.
  const parts = [CODE_IDENTITY, recipe.identity, code, contents, paths, diagnostics.length > 0];
  return {
    key: keyOf('portable', JSON.stringify(parts)),
    exact: keyOf(whole, ...files.map(([, bytes]) => bytes)),
    spellings,
  };
}
