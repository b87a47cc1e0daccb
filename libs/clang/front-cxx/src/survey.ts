/** Asks clang what state the leading includes leave, and decides whether the rest of the file can be compiled on it. */
import { extname } from 'node:path';
import type { Clang } from '@defuse/driver';
import { putBlob } from '@defuse/graph';
import { together } from '@defuse/sys';
import { scanModule } from '@defuse/units';
import type { Leanness } from './bodies/lean';
import type { Headers } from './bodies/outline';
import { headerFactsOf, stringsIn } from './bodies/places';
import { compileAlone, macrosAfter, preprocessAlone } from './clang';
import { surveyHeaders, wordsIn, type HeaderSurvey } from './headers';
import { describingText, readImports, type Imports } from './imports';
import { readPragmas } from './pragmas';
import { statementsOf, tokensOf } from './statements';

/** What a precompiled header lacks, and how each compile on top of it makes up for that. */
export interface Survey extends Headers, HeaderSurvey, Leanness {
  /** The text that clang reads between the preamble and the rest. */
  readonly bridge: string;
  readonly imports: Imports;
  /** The full front end has given out numbers for unnamed types, and would go on from there. */
  readonly hasNumberedTypes: boolean;
  /** Each function numbers its own unnamed types, and not the file. */
  readonly numbersLocally: boolean;
  /** The headers hold a string that may be the name of a source like this one. */
  readonly namesSource: boolean;
  /** The keys of two texts: the directives that define the macros, and all identifiers, between spaces. */
  readonly macros: string;
  readonly words: string;
}

/** The preprocessor does not print this pragma, but it reports each use of a poisoned word. */
const POISONS_PUSH = '#pragma GCC poison push_macro\n';
/** The stack of macros is lost. If it could matter, the compile fails and the full front end runs. */
const POISONS_POP = '#pragma GCC poison pop_macro\n';
/** Clang is given a copy of the source, which has no time of its own. */
const SPOILS_TIMESTAMP = '#undef __TIMESTAMP__\n#define __TIMESTAMP__ __defuse_timestamp\n';
/** The symbol holds the next number for an unnamed type. */
const NUMBERING_PROBE = '\nstatic struct { __attribute__((__used__)) void __defuse_probe() {} } __defuse_unnamed;\n';
/** Both types get the first number where each function counts for itself. */
const LOCAL_PROBE = ['a', 'b']
  .map((name) => `void __defuse_${name}() { struct { void __defuse_local() {} } unnamed; unnamed.__defuse_local(); }\n`)
  .join('');
const FIRST_NUMBER = '$_014__defuse_probe';

/** `__COUNTER__` starts again at zero, so the bridge counts up to where it was. */
function countingText(count: number): string {
  const step = (_: unknown, value: number): string => `#if __COUNTER__ != ${value}\n#error\n#endif\n`;
  return Array.from({ length: count }, step).join('');
}

const placesInSection = (tokens: readonly string[]): boolean =>
  tokens.some(
    (token, at) => /^(?:__)?section(?:__)?$/.test(token) && tokens[at + 1] === '(' && tokens[at + 2]?.[0] === '"',
  );

/** It may give too many. */
function friendsIn(tokens: readonly string[]): string {
  const names = new Set<string>();
  for (let at = tokens.indexOf('friend'); at >= 0; at = tokens.indexOf('friend', at + 1))
    for (let end = at; end < tokens.length && tokens[end] !== ';'; end++)
      if (tokens[end + 1] === '(' || tokens[end + 1] === ')') names.add(tokens[end]);
  return structuredClone(` ${[...names].join(' ')} `);
}

/** A string is the reason why the file gets no preamble. */
export async function surveyPreamble(clang: Clang, text: string): Promise<Survey | string> {
  const { invocation } = clang;
  const [preprocessed, ir, macros] = await together(
    preprocessAlone(clang, POISONS_PUSH, `${text}\n__FILE__ __COUNTER__\n`),
    compileAlone(clang, text + NUMBERING_PROBE + LOCAL_PROBE),
    macrosAfter(clang, text),
  );
  if (ir === undefined || preprocessed.output === '') return 'the leading includes do not compile on their own';
  const tokens = tokensOf(preprocessed.output);
  const pragmas = readPragmas(statementsOf(tokens));
  if (typeof pragmas === 'string') return pragmas;
  // Clang forgets what each section holds, and with that the error for a conflict.
  if (placesInSection(tokens)) return 'the leading includes name a section';
  // On top of a preamble, a file that comes before the source has the last severities in place of the first.
  if (pragmas.leavesSeverity && invocation.has('-include'))
    return 'the leading includes set warnings after a forced include';
  // The preprocessor counts through the text of the project's precompiled header, and the compiler may not.
  if (tokens.at(-1) !== '0' && invocation.has('-include-pch'))
    return 'the headers expand __COUNTER__, and some are precompiled';
  const imports = readImports(scanModule(ir));
  if (!imports) return 'a using-declaration in a header leads to a type without a name';
  const bridge = [
    '#pragma GCC system_header\n',
    SPOILS_TIMESTAMP,
    preprocessed.hasErrors ? POISONS_POP : '',
    countingText(Number(tokens.at(-1))),
    describingText(imports),
  ];
  const put = (content: string): Promise<string> => putBlob(clang.scope.local, Buffer.from(content, 'latin1'), true);
  return {
    numbersLocally: ir.includes('__defuse_bvEN3$_0') && ir.includes('__defuse_avEN3$_0'),
    friends: friendsIn(tokens),
    ...surveyHeaders(preprocessed.output, invocation),
    forPlaces: structuredClone(headerFactsOf(tokens.slice(0, -2), tokens.at(-2) ?? '')),
    namesSource: stringsIn(tokens.slice(0, -2)).some(([string]) =>
      [extname(invocation.input), '.preamble'].some((end) => string.endsWith(end)),
    ),
    macros: await put(macros),
    words: await put(wordsIn(preprocessed.output)),
    bridge: bridge.join(''),
    imports,
    hasNumberedTypes: !ir.includes(FIRST_NUMBER),
  };
}
