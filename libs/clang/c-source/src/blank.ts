/**
 * The text that clang is given in place of a source file: the same lines, columns and directives, with a stub for
 * each body that need not be compiled. A stub is still a definition, so linkage, inlining rules and attributes that
 * only the definition gives stay as they were.
 */
import type { Global } from '@defuse/units';
import { lex, partsOfDirective, type Token } from './lexer';

const STUB_MARK = 'defuse.blank';
const STUB = `__asm__("${STUB_MARK}");`;
/** The array through which the text asks for functions that only blanked bodies call. */
export const KEEP = '__defuse_keep';
/** Defined for the preprocessor's run, which has no use for the trailer. */
export const OUTLINING = '__defuse_outlining';

/** Where a function lies in its file: whole lines from `start` to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Replaces the characters from `from` to `to`, counted from the span's start. */
export interface Stub {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

const BRINGS_IN_TEXT = /^(?:include|import|embed|pragma)/;

function newlinesOf(text: string): string {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return '\n'.repeat(count);
}

/** The line breaks and directives of a body. Undefined if a directive brings in text, which the stub could not hold. */
function skeletonOf(interior: string): string | undefined {
  let [kept, at] = ['', 0];
  for (const { kind, text, start } of /#|%:/.test(interior) ? lex(interior) : []) {
    if (kind !== 'directive') continue;
    if (BRINGS_IN_TEXT.test(partsOfDirective(text)[0] ?? '')) return undefined;
    kept += newlinesOf(interior.slice(at, start)) + text;
    at = start + text.length;
  }
  return kept + newlinesOf(interior.slice(at));
}

function codeOf(line: string): Token[] {
  return [...lex(line)].filter(({ kind }) => kind !== 'comment');
}

/** The place after a brace that is the last of its line's code. A literal before it may have begun on another line. */
function afterOpeningBrace(line: string): number | undefined {
  const code = codeOf(line);
  const last = code.at(-1);
  const isPlain = code.every(({ kind, text }) => kind !== 'literal' && text !== '/') && !/\\\s*$/.test(line);
  return isPlain && last?.text === '{' ? last.start + 1 : undefined;
}

function isClosingLine(line: string): boolean {
  const code = codeOf(line).map(({ text }) => text);
  // After `//`, the end of a comment shows that the brace may be within one.
  return /^\};*$/.test(code.join('')) && /^[ \t]*\}/.test(line) && !/\/\/.*\*\/|\\\s*$/.test(line);
}

/**
 * `lines` is the function's text, and `open` and `close` are where the lines of its braces start. Only a body whose
 * braces stand in the source itself, last and first on their lines, gets a stub. The stub draws no warning: it uses
 * the `parameters`, and ends only where it may.
 */
export function stubFor(
  lines: string,
  open: number,
  close: number,
  parameters: readonly string[],
  mayEnd: boolean,
): Stub | undefined {
  const brace = afterOpeningBrace(lines.slice(open, lines.indexOf('\n', open) + 1));
  if (brace === undefined || close <= open || !isClosingLine(lines.slice(close))) return undefined;
  const from = open + brace;
  const skeleton = skeletonOf(lines.slice(from - 1, close));
  if (skeleton === undefined) return undefined;
  return {
    from,
    to: close,
    text: [...parameters.map((name) => `(void)${name};`), STUB, mayEnd ? '' : 'for(;;){}', skeleton].join(''),
  };
}

export function isStubText(body: string): boolean {
  return body.includes(STUB);
}

export function isStub(global: Global): boolean {
  return global.traits?.assembly[0] === STUB_MARK;
}

/** `stubs` are in the order of the text. */
export function blankText(text: string, stubs: readonly (readonly [Span, Stub])[]): string {
  const pieces: string[] = [];
  let at = 0;
  for (const [{ start }, stub] of stubs) {
    pieces.push(text.slice(at, start + stub.from), stub.text);
    at = start + stub.to;
  }
  return pieces.length === 0 ? text : pieces.join('') + text.slice(at);
}

/**
 * What follows the main file. `used` are statics that the blanked bodies would have used: a function that is never
 * emitted uses them instead. `emitted` are functions that clang must emit.
 */
export function trailerText(used: readonly string[], emitted: readonly string[], macros: ReadonlySet<string>): string {
  return [
    `\n\n#ifndef ${OUTLINING}`,
    '#pragma clang diagnostic ignored "-Weverything"',
    ...[...used, ...emitted].filter((name) => macros.has(name)).map((name) => `#undef ${name}`),
    `static void __defuse_use(void) {${used.map((name) => `(void)&${name};`).join('')}}`,
    `__attribute__((__nodebug__)) void *${KEEP}[] = {${emitted.map((name) => `(void *)${name},`).join('')} 0};`,
    '#endif\n',
  ].join('\n');
}
