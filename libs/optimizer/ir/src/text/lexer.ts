import { unescapeText } from '../names';
import { IrError, limits, type Source } from './source';

/** Punctuation is its own character code. */
export const Token = {
  end: 0,
  word: 1,
  label: 2,
  labelNumber: 3,
  local: 4,
  localNumber: 5,
  global: 6,
  globalNumber: 7,
  metadataName: 8,
  metadataNumber: 9,
  groupNumber: 10,
  record: 11,
  comdat: 12,
  summary: 13,
  string: 14,
  integer: 15,
  float: 16,
  ellipsis: 17,
  exclamation: 33,
  openParen: 40,
  closeParen: 41,
  star: 42,
  comma: 44,
  colon: 58,
  less: 60,
  equals: 61,
  greater: 62,
  openBracket: 91,
  closeBracket: 93,
  openBrace: 123,
  bar: 124,
  closeBrace: 125,
} as const;

/** 1 for the characters of an unquoted name, 2 for punctuation. */
export const characterClass = new Uint8Array(0x10000);
for (let code = 0; code < 128; code++) {
  const character = String.fromCharCode(code);
  characterClass[code] = /[-\w$.]/.test(character) ? 1 : '()*,:<=>[]{|}'.includes(character) ? 2 : 0;
}

/** Recently seen words, by hash. They are V8's own unique strings, which compare by address. */
const words = new Array<string>(4096).fill('');
const decimalFloat = /[-+]?\d+\.\d*(?:[eE][-+]?\d+)?|0x[KLMHR]?[0-9A-Fa-f]+/y;
const metadataName = /[-\w$.\\]+/y;

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

export class Lexer {
  token: number = Token.end;
  /** Where the token starts and ends, and where the one before it ended. */
  start = 0;
  end = 0;
  previousEnd = 0;
  /** A word, or a name with its escapes resolved. Empty for every other token. */
  text = '';
  /** Of a numbered thing, or of an integer (rounded where it has over 15 digits). */
  number = 0;
  protected readonly input: string;
  /** Tokens that start here or later read as the end. */
  protected limit: number;

  constructor(readonly source: Source) {
    this.input = source.text;
    this.limit = source.text.length;
  }

  /** Reads the token at `offset`. */
  seek(offset: number, limit = this.limit): this {
    this.end = offset;
    this.limit = limit;
    this.next();
    return this;
  }

  fail(reason: string, offset = this.start): never {
    throw new IrError(this.source, offset, reason);
  }

  get spelling(): string {
    return this.input.slice(this.start, this.end);
  }

  next(): void {
    const input = this.input;
    const limit = this.limit;
    let at = (this.previousEnd = this.end);
    let code = 0;
    for (; at < limit; at++) {
      code = input.charCodeAt(at);
      if (code === 32 || code === 10 || code === 13 || code === 9) continue;
      if (code === 59) while (at + 1 < limit && (code = input.charCodeAt(at + 1)) !== 10 && code !== 13) at++;
      else if (code === 47 && input.charCodeAt(at + 1) === 42) at = this.blockCommentEnd(at);
      else break;
    }
    this.text = '';
    if (at >= limit) {
      this.start = this.end;
      this.token = Token.end;
      return;
    }
    this.start = at;
    const kind = characterClass[code];
    if (kind === 1) this.readBare(at, code);
    else if (kind === 2) {
      this.token = code;
      this.end = at + 1;
    } else if (code === 37) this.readName(at + 1, Token.local, Token.localNumber);
    else this.readRare(at, code);
  }

  private blockCommentEnd(at: number): number {
    const close = this.input.indexOf('*/', at + 2);
    return close < 0 ? this.fail('this comment is never closed', at) : close + 1;
  }

  private readRare(at: number, code: number): void {
    const following = this.input.charCodeAt(at + 1);
    if (code === 64) this.readName(at + 1, Token.global, Token.globalNumber);
    else if (code === 33) {
      if (isDigit(following)) return this.readNumber(at + 1, Token.metadataNumber);
      if (this.readPlainMetadataName(at + 1)) return;
      metadataName.lastIndex = at + 1;
      const named = metadataName.test(this.input);
      this.end = named ? metadataName.lastIndex : at + 1;
      this.token = named ? Token.metadataName : Token.exclamation;
      if (named) this.text = unescapeText(this.input.slice(at + 1, this.end));
    } else if (code === 35) {
      if (isDigit(following)) this.readNumber(at + 1, Token.groupNumber);
      else this.readName(at + 1, Token.record, Token.groupNumber);
    } else if (code === 34) {
      this.end = this.stringEnd(at);
      this.token = Token.string;
      if (this.input.charCodeAt(this.end) === 58) {
        this.text = this.stringValue;
        this.token = Token.label;
        this.end++;
      }
    } else if (code === 94 && isDigit(following)) this.readNumber(at + 1, Token.summary);
    else if (code !== 43 || !this.readFloat(at)) {
      const printable = code > 32 && code < 127;
      const point = (this.input.codePointAt(at) as number).toString(16).toUpperCase().padStart(4, '0');
      const hint = code > 127 ? ': a name with such characters must be quoted' : '';
      this.fail(`unexpected character ${printable ? `'${this.input[at]}'` : `U+${point}`}${hint}`);
    }
  }

  /** One without escapes, as the kind of nearly every attachment is. */
  private readPlainMetadataName(start: number): boolean {
    const input = this.input;
    let hash = 0;
    let end = start;
    let code = 0;
    for (; end < input.length && characterClass[(code = input.charCodeAt(end))] === 1; end++)
      hash = (hash * 31 + code) | 0;
    if (end === start || code === 92) return false;
    this.text = this.wordAt(start, end, hash);
    this.token = Token.metadataName;
    this.end = end;
    return true;
  }

  private wordAt(start: number, end: number, hash: number): string {
    const input = this.input;
    const word = words[hash & 4095];
    let same = word.length === end - start;
    for (let index = 0; same && index < word.length; index++)
      same = word.charCodeAt(index) === input.charCodeAt(start + index);
    return same ? word : (words[hash & 4095] = Object.keys({ [input.slice(start, end)]: 0 })[0]);
  }

  private stringEnd(at: number): number {
    const close = this.input.indexOf('"', at + 1);
    return close < 0 ? this.fail('this string is never closed', at) : close + 1;
  }

  /** Of a string token. */
  get stringValue(): string {
    return unescapeText(this.input.slice(this.start + 1, this.end - 1));
  }

  private readNumber(at: number, token: number): void {
    let value = 0;
    for (let code; isDigit((code = this.input.charCodeAt(at))); at++) value = value * 10 + (code - 48);
    if (value > limits.number) this.fail(`this number is above the limit of ${limits.number}`);
    this.number = value;
    this.token = token;
    this.end = at;
  }

  private readName(at: number, named: number, numbered: number): void {
    const input = this.input;
    const first = input.charCodeAt(at);
    if (isDigit(first)) return this.readNumber(at, numbered);
    let end = at;
    if (first === 34) {
      end = this.stringEnd(at);
      this.text = unescapeText(input.slice(at + 1, end - 1));
      if (this.text.includes('\0')) this.fail('a name cannot hold a null byte');
    } else {
      while (end < input.length && characterClass[input.charCodeAt(end)] === 1) end++;
      if (end === at)
        this.fail(`expected a name after '${input[at - 1]}'${first > 127 ? ': a non-ASCII name must be quoted' : ''}`);
      this.text = input.slice(at, end);
    }
    this.token = named;
    this.end = end;
  }

  private readFloat(at: number): boolean {
    decimalFloat.lastIndex = at;
    if (!decimalFloat.test(this.input)) return false;
    this.end = decimalFloat.lastIndex;
    this.token = Token.float;
    return true;
  }

  /** A word, a number, a label or a comdat: all are runs of name characters. */
  private readBare(start: number, first: number): void {
    const input = this.input;
    let hash = first;
    let end = start + 1;
    let code = 0;
    for (; end < input.length && characterClass[(code = input.charCodeAt(end))] === 1; end++)
      hash = (hash * 31 + code) | 0;
    if (code === 58) {
      const name = input.slice(start, end);
      if (isDigit(first) && /^\d+$/.test(name)) this.readNumber(start, Token.labelNumber);
      else {
        this.text = name;
        this.token = Token.label;
      }
      this.end = end + 1;
    } else if (first >= 65) {
      this.text = this.wordAt(start, end, hash);
      this.token = Token.word;
      this.end = end;
    } else if (first === 36) this.readName(start + 1, Token.comdat, Token.comdat);
    else this.readNumeric(start, end, first);
  }

  private readNumeric(start: number, end: number, first: number): void {
    const digits = first === 45 ? start + 1 : start;
    let at = digits;
    let value = 0;
    for (let code; at < end && isDigit((code = this.input.charCodeAt(at))); at++) value = value * 10 + (code - 48);
    if (at < end && this.readFloat(start)) return;
    if (at > digits) {
      this.number = first === 45 ? 0 - value : value;
      this.token = Token.integer;
      this.end = at;
    } else if (this.input.startsWith('...', start)) {
      this.token = Token.ellipsis;
      this.end = start + 3;
    } else this.fail(`unexpected '${this.input.slice(start, Math.min(end, start + 40))}'`);
  }

  unexpected(wanted: string): never {
    const spelling = this.spelling;
    const found =
      this.token === Token.end ? '' : `, but found '${spelling.length > 40 ? `${spelling.slice(0, 40)}…` : spelling}'`;
    // What is missing at the end of a line is shown there, not at the next line's first token.
    const onNextLine = this.previousEnd < this.start && this.input.slice(this.previousEnd, this.start).includes('\n');
    const dangling = onNextLine && !/^an instruction|^a top-level/.test(wanted);
    return this.fail(`expected ${wanted}${found}`, dangling ? this.previousEnd : this.start);
  }

  accept(token: number): boolean {
    if (this.token !== token) return false;
    this.next();
    return true;
  }

  expect(token: number, wanted?: string): void {
    if (this.token !== token) this.unexpected(wanted ?? `'${String.fromCharCode(token)}'`);
    this.next();
  }

  /** The token if it is a word, and otherwise the empty string. */
  get word(): string {
    return this.token === Token.word ? this.text : '';
  }

  acceptWord(word: string): boolean {
    if (this.text !== word || this.token !== Token.word) return false;
    this.next();
    return true;
  }

  expectWord(word: string): void {
    if (!this.acceptWord(word)) this.unexpected(`'${word}'`);
  }

  /** Takes the word if it is one of these. */
  acceptOneOf<T extends string>(choices: ReadonlySet<T>): T | undefined {
    const word = this.word as T;
    if (word === '' || !choices.has(word)) return undefined;
    this.next();
    return word;
  }

  readString(): string {
    if (this.token !== Token.string) this.unexpected('a quoted string');
    const value = this.stringValue;
    this.next();
    return value;
  }

  readUnsigned(what: string, maximum: number = limits.number): number {
    const value = this.number;
    if (this.token !== Token.integer || value < 0) this.unexpected(what);
    if (value > maximum) this.fail(`${what} is above the limit of ${maximum}`);
    this.next();
    return value;
  }

  /** Reads `a, b, c` and the closing token. */
  readList<T>(close: number, readItem: () => T): T[] {
    const items: T[] = [];
    if (this.token !== close) {
      do items.push(readItem());
      while (this.accept(Token.comma));
    }
    if (!this.accept(close)) this.unexpected(`',' or '${String.fromCharCode(close)}'`);
    return items;
  }
}
