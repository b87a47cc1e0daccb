/** The text of a partial compile: the same lines, columns and directives, with a stub for each body that is left out. */
import { lex } from '@defuse/c-source';
import { symbolName, type Global } from '@defuse/units';
import type { Definition } from './definitions';
import type { Body } from './outline';

const STUB_MARK = 'defuse.blank.';
const SILENCE = {
  begin: '#pragma clang diagnostic push\n#pragma clang diagnostic ignored "-Weverything"',
  end: '#pragma clang diagnostic pop',
};

export interface Stub {
  readonly body: Body;
  /** What `numberOfStub` gives for its functions. */
  readonly number: number;
  /** Clang marks a function that cannot throw, and later calls it without a landing pad. */
  readonly mayThrow: boolean;
}

export function numberOfStub({ traits }: Global): number | undefined {
  const mark = traits?.assembly.find((template) => template.startsWith(STUB_MARK));
  return mark === undefined ? undefined : Number(mark.slice(STUB_MARK.length));
}

/** Whether the global is part of what `blankText` adds. */
export const isScaffolding = (name: string): boolean => name.includes('__defuse_');

/** A stub on a single line would move what follows it. What a template names is seen only in its instances. */
export const canBlank = (text: string, { open, close, template }: Body): boolean =>
  template === undefined && text.lastIndexOf('\n', close) > open;

/** Only the line breaks and the directives. */
function emptied(text: string): string {
  const breaksIn = (from: number, to?: number): string => text.slice(from, to).replace(/[^\n]+/g, '');
  let [kept, at] = ['', 0];
  for (const { kind, text: token, start } of /#|%:/.test(text) ? lex(text) : []) {
    if (kind !== 'directive') continue;
    kept += breaksIn(at, start) + token;
    at = start + token.length;
  }
  return kept + breaksIn(at) + ' '.repeat(text.length - text.lastIndexOf('\n') - 1);
}

interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

function stubOf(text: string, { body: { open, close }, number, mayThrow }: Stub): Replacement {
  const code = `{__asm__("${STUB_MARK}${number}");${mayThrow ? '((void (*)())1)();' : ''}__builtin_trap();`;
  return { start: open, end: close, text: code + emptied(text.slice(open, close)) };
}

/** Nothing for one that ends among a macro's arguments. */
function gapOf(text: string, { start, close }: Definition): Replacement[] {
  const end = (close ?? text.indexOf(';', start)) + 1;
  if (text[start] === '{') return [{ start, end, text: `;${emptied(text.slice(start + 1, end))}` }];
  const own = text.slice(start, end);
  const head = close === undefined ? own : own.slice(0, own.indexOf('{'));
  const isWhole = head.split('(').length === head.split(')').length && (close || /^[^#/{]*=\s*default\s*;$/.test(own));
  return isWhole ? [{ start, end, text: emptied(own) }] : [];
}

/**
 * Has clang emit these functions in this order, whatever else calls them. A declaration that has the
 * symbol for its label reaches overloads and private members alike. Each is named from a function of its own, which
 * is emitted just before it, so that no other code meets the declaration's type.
 */
function forcingText(forced: readonly string[], prefix: string): string {
  if (forced.length === 0) return '';
  const lines = forced.map(
    (name, at) =>
      `void ${prefix}${at}() __asm__("${symbolName(name)}");` +
      `__attribute__((__nodebug__)) static void *${prefix}use${at}() { return (void *)${prefix}${at}; }`,
  );
  const uses = forced.map((_, at) => `${prefix}use${at}`).join();
  const list = `__attribute__((__nodebug__)) void *(*${prefix}forced[])() = {${uses}};`;
  return `\n${lines.join('\n')}\n${list}\n`;
}

export interface Blanked {
  /** It is read before the text, as a system header. */
  readonly prelude: string;
  readonly text: string;
}

/** Of the functions that clang defers, it emits `first` before all others, and `last` after them. */
export function blankText(
  text: string,
  stubs: readonly Stub[],
  omitted: readonly Definition[],
  first: readonly string[],
  last: readonly string[],
): Blanked {
  const pieces: string[] = [];
  let at = 0;
  const gaps = omitted.flatMap((definition) => gapOf(text, definition));
  const closed = new Set(gaps.map(({ end }) => end - 1));
  const others = stubs.filter(({ body }) => !closed.has(body.close)).map((stub) => stubOf(text, stub));
  for (const replacement of [...gaps, ...others].sort((left, right) => left.start - right.start)) {
    pieces.push(text.slice(at, replacement.start), replacement.text);
    at = replacement.end;
  }
  const closing = forcingText(last, '__defuse_last_');
  return {
    // On top of a preamble, a pragma here could silence the whole file.
    prelude: forcingText(first, '__defuse_first_'),
    text: pieces.join('') + text.slice(at) + (closing && `\n\n${SILENCE.begin}${closing}${SILENCE.end}\n`),
  };
}
