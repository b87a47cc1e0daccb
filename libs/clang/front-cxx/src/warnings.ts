/** How the warnings on top of a preamble may differ from the whole file's. */

// eslint-disable-next-line no-control-regex
export const COLOUR = /\x1b\[[\d;]*m/g;

/** These count tokens, or look at all functions at the end of the file. */
export const HIDDEN_WARNING = /-W(?:error=)?(?:everything|max-tokens|unsafe-buffer-usage)/;
export const UNUSED_FIELD = /private field '.*' is not used/;

/** A precompiled header keeps no marks on macros, nor which macros and fields are still unused. */
const FORGOTTEN = new RegExp(`macro '.*' has been marked as|macro is not used|${UNUSED_FIELD.source}`);
/** Lines in these buffers are counted from the start of the run, and the last warning is given once in a run. */
const COUNTED_BY_RUN = /<(?:scratch space|built-in|command line)>|is a keyword in/;

export function enablesFieldWarning(flags: readonly string[]): boolean {
  const last = flags.findLast((flag) =>
    /^-W(?:(?:error=)?(?:all|most|unused)|(?:no-|error=)?unused-private-field)$/.test(flag),
  );
  return last !== undefined && !last.startsWith('-Wno-');
}

/** The first line of each. */
export function warningsIn(diagnostics: Buffer): string[] {
  const text = diagnostics.toString('latin1').replace(COLOUR, '');
  return text.replace(/(?<=<scratch space>):\d+/g, '').match(/^.*\b(?:warning|remark): .*/gm) ?? [];
}

/** Whether the two runs differ only in what a preamble is known to forget, and in how they print. */
export function agreeOnWarnings(whole: Buffer, ofPreamble: readonly string[], onPreamble: Buffer): boolean {
  const lists = [warningsIn(whole), [...ofPreamble, ...warningsIn(onPreamble)]];
  const [expected, found] = lists.map((lines) => lines.filter((line) => !FORGOTTEN.test(line)));
  return expected.join('\n') === found.join('\n');
}

/**
 * Why the diagnostics on top of a preamble cannot be shown as they are, if they cannot.
 * `whole` are from a run on the whole file, if only of the preprocessor. `lender` is the name of the other file that the
 * preamble was made for.
 */
export function whyNotShown(whole: Buffer, onPreamble: Buffer, lender?: string): string | undefined {
  // Clang highlights no source on top of a precompiled header.
  if (onPreamble.includes('\x1b[')) return 'the file has its first warnings in colour';
  const found = new Set(warningsIn(onPreamble));
  const isLost = warningsIn(whole).some((line) => !found.has(line));
  const namesLender = lender !== undefined && onPreamble.includes(lender);
  return isLost || namesLender || COUNTED_BY_RUN.test(onPreamble.toString('latin1'))
    ? 'the file has a warning that a preamble would change'
    : undefined;
}

/** `whole` are the full diagnostics of the whole file. */
export function needsWholeFile(whole: Buffer, onPreamble: Buffer, lender?: string): boolean {
  return !whole.equals(onPreamble) || whyNotShown(whole, onPreamble, lender) !== undefined;
}
