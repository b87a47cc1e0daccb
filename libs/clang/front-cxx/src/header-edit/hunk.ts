/** Compares two texts of a header by their lines of code. */
import { isUtf8 } from 'node:buffer';
import { commentsOf, lex } from '@defuse/c-source';
import type { Side } from '../bodies/selection';

export type Texts = Readonly<Record<Side, string>>;

interface CodeLine {
  /** From the start of the line to the end of its last token. A token with several lines joins them. */
  readonly text: string;
  /** Where its first token begins, and where its last ends. */
  readonly start: number;
  readonly end: number;
}

/** The lexer may warn of these, and of nothing else in a comment. */
const ODD_COMMENT = /.\/\*|\?\?|\\[ \t\r]*(?:\n|$)|[^ -~\t\r\n\x80-\xff]/s;
const ENDS_DECLARATION = /[;{}:]$|^\s*#/;

const isOdd = (comment: string): boolean => ODD_COMMENT.test(comment) || !isUtf8(Buffer.from(comment, 'latin1'));

function codeLinesOf(text: string): CodeLine[] {
  const spans: [start: number, end: number][] = [];
  let lineEnd = -1;
  for (const { kind, text: token, start } of lex(text)) {
    if (kind === 'comment') continue;
    const end = start + token.length;
    if (start > lineEnd) spans.push([start, end]);
    else spans[spans.length - 1][1] = end;
    if (end > lineEnd) lineEnd = text.includes('\n', end) ? text.indexOf('\n', end) : Infinity;
  }
  return spans.map(([start, end]) => ({ start, end, text: text.slice(text.lastIndexOf('\n', start) + 1, end) }));
}

/** Both texts with spaces for their lines of code from the first that differs to the last. */
export function withoutHunk(texts: Texts): Texts {
  const [was, is] = [codeLinesOf(texts.before), codeLinesOf(texts.after)];
  const shortest = Math.min(was.length, is.length);
  let [above, below] = [0, 0];
  while (above < shortest && was[above].text === is[above].text) above++;
  if (above === was.length && above === is.length) return texts;
  // A new declaration may begin like the one that follows it.
  while (above > 0 && !ENDS_DECLARATION.test(was[above - 1].text)) above--;
  while (above + below < shortest && was.at(-1 - below)?.text === is.at(-1 - below)?.text) below++;
  const cut = (text: string, lines: readonly CodeLine[]): string => {
    if (above + below === lines.length) return text;
    const [{ start }, { end }] = [lines[above], lines[lines.length - 1 - below]];
    return text.slice(0, start) + text.slice(start, end).replace(/[^\n]/g, ' ') + text.slice(end);
  };
  return { before: cut(texts.before, was), after: cut(texts.after, is) };
}

/** Whether the texts differ only in blank lines and in comments that no compiler looks at, so that none needs to run. */
export function differOnlyInComments(texts: Texts): boolean {
  const oddOnes = (text: string): string =>
    [...commentsOf(text).flatMap((each) => (isOdd(each.text) ? each.text : [])), text.match(/\\\s*?\n|\r(?!\n)/g)].join(
      '\n',
    );
  return withoutHunk(texts) === texts && oddOnes(texts.before) === oddOnes(texts.after);
}
