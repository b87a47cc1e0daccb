/** Asks clang what state the leading includes leave, and decides whether the rest of the file can be compiled on it. */
import { extname } from 'node:path';
import { wordsOf } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import { putBlob } from '@defuse/graph';
import { together } from '@defuse/sys';
import { scanModule } from '@defuse/units';
import { ASKS_FOR_LINE, type Headers } from './bodies/outline';
import { headerFactsOf, stringsIn } from './bodies/places';
import { compileAlone, macrosAfter, preprocessAlone } from './clang';
import { describingText, readImports, type Imports } from './imports';
import { readPragmas } from './pragmas';
import { readPrivateFields } from './private-fields';
import { statementsOf, tokensOf } from './statements';
import { enablesFieldWarning, HIDDEN_WARNING } from './warnings';

/** What a precompiled header lacks, and how each compile on top of it makes up for that. */
export interface Survey extends Headers {
  /** The text that clang reads between the preamble and the rest. */
  readonly bridge: string;
  readonly imports: Imports;
  /** The full front end has given out numbers for unnamed types, and would go on from there. */
  readonly hasNumberedTypes: boolean;
  /** A warning is on that only a run on the whole file can give. */
  readonly hidesWarnings: boolean;
  /** Each function numbers its own unnamed types, and not the file. */
  readonly numbersLocally: boolean;
  /** An edit of a body may leave a macro of the leading text unused, and that would draw a warning. */
  readonly watchesMacros: boolean;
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
  const statements = statementsOf(tokens);
  const pragmas = readPragmas(statements);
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
  const flags = invocation.has('-w') ? [] : invocation.options.map(({ name }) => name);
  const warnsOfFields = enablesFieldWarning(flags) || enablesFieldWarning(pragmas.warnings);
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
    asksForLine: ASKS_FOR_LINE.test(preprocessed.output),
    forPlaces: structuredClone(headerFactsOf(tokens.slice(0, -2), tokens.at(-2) ?? '')),
    namesSource: stringsIn(tokens.slice(0, -2)).some(([string]) =>
      [extname(invocation.input), '.preamble'].some((end) => string.endsWith(end)),
    ),
    watchesMacros: [...flags, ...pragmas.warnings].some((flag) => /^-W(?:error=)?unused-macros$/.test(flag)),
    macros: await put(macros),
    words: await put(` ${[...wordsOf(preprocessed.output)].join(' ')} `),
    bridge: bridge.join(''),
    imports,
    hasNumberedTypes: !ir.includes(FIRST_NUMBER),
    hidesWarnings: [...flags, ...pragmas.warnings].some((flag) => HIDDEN_WARNING.test(flag)),
    fields: warnsOfFields ? structuredClone(readPrivateFields(statements, invocation.has('-Wsystem-headers'))) : [],
  };
}
