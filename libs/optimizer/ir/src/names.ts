/** Names and strings are bytes in the IR. They are held as UTF-8 text, a stray byte B as the lone surrogate 0xDC00 + B. */
import { isUtf8 } from 'node:buffer';

const bareName = /^[-a-zA-Z$._][-a-zA-Z$._0-9]*$/;
const needsEscape = /[^ !#-[\]-~]/;
const strayByte = /^[\udc80-\udcff]$/;

function escapeByte(byte: number): string {
  return `\\${byte.toString(16).toUpperCase().padStart(2, '0')}`;
}

/** The inside of a quoted string that stands for these bytes. */
export function escapeBytes(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    .toString('latin1')
    .replace(/[^ !#-[\]-~]/g, (character) => escapeByte(character.charCodeAt(0)));
}

export function escapeText(text: string): string {
  if (!needsEscape.test(text)) return text;
  return text.replace(/[^ !#-[\]-~]/gu, (character) =>
    strayByte.test(character) ? escapeByte(character.charCodeAt(0) & 0xff) : escapeBytes(Buffer.from(character)),
  );
}

export function quote(text: string): string {
  return `"${escapeText(text)}"`;
}

/** A name as it follows `%`, `@` or `$`. */
export function spellName(name: string): string {
  return bareName.test(name) ? name : quote(name);
}

/** The bytes for which the inside of a quoted string stands. */
export function unescapeBytes(spelling: string): Buffer {
  const raw = Buffer.from(spelling);
  if (!spelling.includes('\\')) return raw;
  const plain = raw
    .toString('latin1')
    .replace(/\\(\\|[0-9a-fA-F]{2})/g, (_, code: string) =>
      code === '\\' ? code : String.fromCharCode(parseInt(code, 16)),
    );
  return Buffer.from(plain, 'latin1');
}

export function unescapeText(spelling: string): string {
  if (!spelling.includes('\\')) return spelling;
  const bytes = unescapeBytes(spelling);
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
}
