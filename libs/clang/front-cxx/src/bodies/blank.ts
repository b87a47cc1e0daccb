/** The text of a partial compile: the same lines, columns and directives, with a stub for each body that is left out. */
import { lex } from '@defuse/c-source';
import { symbolName, type Global } from '@defuse/units';
import type { Body } from './outline';

const STUB_MARK = 'defuse.blank.';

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

/** A stub on a single line would move what follows it. */
export const canBlank = (text: string, { open, close }: Body): boolean => text.lastIndexOf('\n', close) > open;

function stubText(text: string, { body: { open, close }, number, mayThrow }: Stub): string {
  const interior = text.slice(open, close);
  const breaksIn = (from: number, to?: number): string => interior.slice(from, to).replace(/[^\n]+/g, '');
  let [kept, at] = [`{__asm__("${STUB_MARK}${number}");${mayThrow ? '((void (*)())1)();' : ''}__builtin_trap();`, 0];
  for (const { kind, text: token, start } of /#|%:/.test(interior) ? lex(interior) : []) {
    if (kind !== 'directive') continue;
    kept += breaksIn(at, start) + token;
    at = start + token.length;
  }
  return kept + breaksIn(at) + ' '.repeat(close - text.lastIndexOf('\n', close) - 1);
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
  return `\n\n#pragma clang diagnostic ignored "-Weverything"\n${lines.join('\n')}\n${list}\n`;
}

export interface Blanked {
  /** It is read before the text, as a file of its own. */
  readonly prelude: string;
  readonly text: string;
}

/** Of the functions that clang defers, it emits `first` before all others, and `last` after them. */
export function blankText(
  text: string,
  stubs: readonly Stub[],
  first: readonly string[],
  last: readonly string[],
): Blanked {
  const pieces: string[] = [];
  let at = 0;
  for (const stub of stubs) {
    pieces.push(text.slice(at, stub.body.open), stubText(text, stub));
    at = stub.body.close;
  }
  const opening = forcingText(first, '__defuse_first_');
  return {
    prelude: opening && `\n#pragma clang diagnostic push${opening}#pragma clang diagnostic pop\n`,
    text: pieces.join('') + text.slice(at) + forcingText(last, '__defuse_last_'),
  };
}
