/** What the short path must know of the headers, read from the preprocessor's output. */
import { wordsOf } from '@defuse/c-source';
import type { Invocation } from '@defuse/driver';
import { ASKS_FOR_LINE, type Headers } from './bodies/outline';
import { readPrivateFields, type Field } from './private-fields';
import { statementsOf, tokensOf } from './statements';
import { enablesFieldWarning, HIDDEN_WARNING } from './warnings';

export interface HeaderSurvey extends Omit<Headers, 'forPlaces'> {
  /** A warning is on that only a run on the whole file can give. */
  readonly hidesWarnings: boolean;
  /** An edit of a body may leave a macro of the leading text unused, and that would draw a warning. */
  readonly watchesMacros: boolean;
}

const TURNS_ON = /^#pragma (?:GCC|clang) diagnostic (?:warning|error|fatal) "(.*)"/gm;
const OF_SYSTEM_HEADER = /" (?:[12] )?3(?: 4)?\n/y;

/** The options, and those for the warnings that a pragma turns on. */
export function warningsOf(output: string, invocation: Invocation): [options: string[], pragmas: string[]] {
  const options = invocation.has('-w') ? [] : invocation.options.map(({ name }) => name);
  return [options, Array.from(output.matchAll(TURNS_ON), ([, option]) => option)];
}

function withoutSystemHeaders(output: string): string {
  const isOwn = (piece: string): boolean => {
    OF_SYSTEM_HEADER.lastIndex = piece.lastIndexOf('"', piece.indexOf('\n'));
    return !OF_SYSTEM_HEADER.test(piece);
  };
  return output
    .split(/^(?=# \d+ ".*" [12]\b)/m)
    .filter(isOwn)
    .join('');
}

/** Those that an edit could leave unused, if that would draw a warning. */
export function fieldsIn(output: string, invocation: Invocation): Field[] {
  if (!warningsOf(output, invocation).some(enablesFieldWarning)) return [];
  const isAll = invocation.has('-Wsystem-headers');
  return structuredClone(
    readPrivateFields(statementsOf(tokensOf(isAll ? output : withoutSystemHeaders(output))), isAll),
  );
}

export function surveyWarnings(warnings: readonly string[]): Pick<HeaderSurvey, 'hidesWarnings' | 'watchesMacros'> {
  return {
    hidesWarnings: warnings.some((option) => HIDDEN_WARNING.test(option)),
    watchesMacros: warnings.some((option) => /^-W(?:error=)?unused-macros$/.test(option)),
  };
}

export function surveyHeaders(output: string, invocation: Invocation): HeaderSurvey {
  const warnings = surveyWarnings(warningsOf(output, invocation).flat());
  return { ...warnings, asksForLine: ASKS_FOR_LINE.test(output), fields: fieldsIn(output, invocation) };
}

/** Each identifier, between spaces. */
export function wordsIn(output: string): string {
  return ` ${[...wordsOf(output)].join(' ')} `;
}
