/** The calls in a function's text. */
import { NAME } from '@defuse/units';

export interface CallSite {
  /** Empty for a call through a pointer. */
  readonly callee: string;
  readonly isInvoke: boolean;
  /** Its line, and where that begins. */
  readonly instruction: string;
  readonly start: number;
}

const CALL = new RegExp(
  `^ {2}(?:%\\d+ = )?(?:\\w*tail )?(call|invoke) (?:(?:[^@"\\n]|"[^"]*")*@(${NAME})\\()?.*`,
  'gm',
);

export function callSitesIn(text: string): CallSite[] {
  return Array.from(text.matchAll(CALL), ({ 0: instruction, 1: opcode, 2: callee = '', index: start }) => ({
    callee,
    isInvoke: opcode === 'invoke',
    instruction,
    start,
  }));
}
