import { isAscii, isUtf8 } from 'node:buffer';
import { UserError } from '../pass';

/** What the reader refuses. Each is well above what compilers emit. */
export const limits = {
  /** Just under the longest string that V8 holds. */
  sourceBytes: 500 * 2 ** 20,
  /** Of types, constants and metadata spelled inside each other. */
  nesting: 512,
  integerBits: 2 ** 23,
  vectorLanes: 2 ** 20,
  /** Of the N in `%N`, `@N`, `!N` and `#N`. */
  number: 2 ** 32 - 1,
} as const;

export interface Source {
  readonly text: string;
  readonly fileName: string;
}

const shownColumns = 160;

/** Malformed IR. The message has the place, the cause, the line and a caret. */
export class IrError extends UserError {
  readonly fileName: string;
  readonly line: number;
  readonly column: number;

  constructor(
    { text, fileName }: Source,
    offset: number,
    readonly reason: string,
  ) {
    let line = 1;
    let start = 0;
    for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) {
      line++;
      start = at + 1;
    }
    const lineEnd = text.indexOf('\n', start);
    const from = Math.max(
      start,
      offset - shownColumns / 2 - start > shownColumns / 2 ? offset - shownColumns / 2 : start,
    );
    const to = Math.min(lineEnd < 0 ? text.length : lineEnd, Math.max(from + shownColumns, offset + 40));
    const shown = text
      .slice(from, to)
      .trimEnd()
      .replace(/[^\P{Cc}\t]/gu, '?');
    const caret = `${text.slice(from, offset).replace(/[^\t]/gu, ' ')}^`;
    const column = offset - start + 1;
    super(`${fileName}:${line}:${column}: error: ${reason}\n${shown}\n${caret}`);
    this.fileName = fileName;
    this.line = line;
    this.column = column;
  }
}

function decodeBytes(bytes: Buffer, fileName: string): string {
  const magic = bytes.toString('hex', 0, 4);
  if (magic === '4243c0de' || magic === 'dec0170b') {
    throw new UserError(`${fileName}: error: this is bitcode, not textual IR; llvm-dis converts it`);
  }
  if (isAscii(bytes)) return bytes.toString('latin1');
  if (magic.startsWith('fffe')) return bytes.toString('utf16le');
  if (magic.startsWith('feff') && bytes.length % 2 === 0) return Buffer.from(bytes).swap16().toString('utf16le');
  if (isUtf8(bytes)) return bytes.toString();
  // Such bytes may stand only in strings and comments, where an escape means the same.
  return bytes
    .toString('latin1', magic.startsWith('efbbbf') ? 3 : 0)
    .replace(/[\x80-\xff]/g, (byte) => `\\${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** The text of a file, without its byte-order mark. */
export function decodeSource(input: string | Uint8Array, fileName: string): Source {
  if (input.length > limits.sourceBytes) {
    throw new UserError(
      `${fileName}: error: the module is larger than the limit of ${limits.sourceBytes / 2 ** 20} MiB`,
    );
  }
  const text =
    typeof input === 'string'
      ? input
      : decodeBytes(Buffer.from(input.buffer, input.byteOffset, input.length), fileName);
  return { text: text.charCodeAt(0) === 0xfeff ? text.slice(1) : text, fileName };
}

/** The text without comments, carriage returns and the lines that held only a comment. */
export function withoutComments(text: string): string {
  const pattern = /"[^"]*"|(?<![ \t])[ \t]*(?:;[^\r\n]*)?\r\n?|;[^\r\n]*/g;
  const plain = text.includes('\r')
    ? text.replace(pattern, (found) => (found[0] === '"' ? found : found[0] === ';' ? '' : '\n'))
    : text;
  let result = '';
  let from = 0;
  let quote = plain.indexOf('"');
  for (let at = plain.indexOf(';'); at >= 0; at = plain.indexOf(';', at)) {
    if (quote >= 0 && quote < at) {
      const close = plain.indexOf('"', quote + 1);
      if (close < 0) break;
      quote = plain.indexOf('"', close + 1);
      at = Math.max(at, close);
      continue;
    }
    let start = at;
    while (start > from && (plain[start - 1] === ' ' || plain[start - 1] === '\t')) start--;
    result += plain.slice(from, start > from && plain[start - 1] === '\n' ? start - 1 : start);
    from = at = plain.indexOf('\n', at);
    if (from < 0) return result;
    if (quote >= 0 && quote < at) quote = plain.indexOf('"', at);
  }
  return result + plain.slice(from);
}
