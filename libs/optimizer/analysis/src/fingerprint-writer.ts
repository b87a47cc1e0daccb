import { characterClass, spellName, unescapeText } from '@defuse/ir';

/** Gives the spelling that replaces each name. Every key has its sigil and its one spelling: `%x`, `%7`, `@"a b"`, `!3`. */
export interface Renamer {
  local(key: string): string;
  /** A numbered local is being defined. */
  defineNumber(key: string): void;
  global(key: string): string;
  /** `isSourceLocation` tells that it is attached as `!srcloc`. */
  node(key: string, isSourceLocation: boolean): string;
  group(key: string): string;
}

const SPACE = 32;
const QUOTE = 34;
const COLON = 58;

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

let bytes = Buffer.allocUnsafe(1 << 16);

/**
 * Copies IR with its names replaced, its comments dropped and its white space made one space. It goes character by
 * character and makes no tokens, since it reads every function of every build. Malformed text stays malformed.
 * All writers share one buffer, so one must finish before the next starts.
 */
export class CanonicalWriter {
  private length = 0;

  constructor(private readonly renamer: Renamer) {}

  get written(): Buffer {
    return bytes.subarray(0, this.length);
  }

  private reserve(count: number): void {
    if (this.length + count <= bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.length + count));
    bytes.copy(larger, 0, 0, this.length);
    bytes = larger;
  }

  /** For ASCII. It leaves room for `remaining` more bytes. */
  write(text: string, remaining = 0): void {
    this.reserve(text.length + remaining);
    for (let index = 0; index < text.length; index++) bytes[this.length++] = text.charCodeAt(index);
  }

  copy(text: string, start = 0, end = text.length): void {
    this.reserve(end - start + 1);
    let depth = 0;
    let afterSourceLocation = false;
    for (let at = start; at < end;) {
      const code = text.charCodeAt(at);
      const kind = characterClass[code];
      if (kind === 1) {
        const wordStart = at;
        const buffer = bytes;
        let length = this.length;
        let next = code;
        do buffer[length++] = next;
        while (++at < end && characterClass[(next = text.charCodeAt(at))] === 1);
        // Within parentheses a word and a colon name a field.
        if (next === COLON && depth === 0) this.writeLabel(text.slice(wordStart, at), isDigit(code), end - at);
        else this.length = length;
      } else if (code === SPACE || code === 10 || code === 13 || code === 9) {
        if (bytes[this.length - 1] !== SPACE) bytes[this.length++] = SPACE;
        at++;
      } else if (kind === 2) {
        if (code === 40) depth++;
        else if (code === 41) depth--;
        bytes[this.length++] = code;
        at++;
      } else if (code === 37 || code === 64) at = this.copyName(text, at, end);
      else if (code === 59) {
        while (++at < end && text.charCodeAt(at) !== 10 && text.charCodeAt(at) !== 13);
      } else if ((code === 33 || code === 35) && isDigit(text.charCodeAt(at + 1))) {
        const from = at;
        while (isDigit(text.charCodeAt(++at)));
        const key = text[from + 1] === '0' ? text[from] + Number(text.slice(from + 1, at)) : text.slice(from, at);
        this.write(code === 33 ? this.renamer.node(key, afterSourceLocation) : this.renamer.group(key), end - at);
        afterSourceLocation = false;
      } else if (code === QUOTE) at = this.copyString(text, at, end, depth);
      else if (code === 47 && text[at + 1] === '*') {
        at = text.indexOf('*/', at + 2) + 2;
        if (at < 2) at = end;
        if (bytes[this.length - 1] !== SPACE) bytes[this.length++] = SPACE;
      } else {
        afterSourceLocation = code === 33 && text.startsWith('srcloc !', at + 1);
        bytes[this.length++] = code < 128 ? code : 63;
        at++;
      }
    }
  }

  private writeLabel(name: string, startsWithDigit: boolean, remaining: number): void {
    const isNumber = startsWithDigit && /^\d+$/.test(name);
    const key = `%${isNumber ? Number(name) : spellName(name)}`;
    if (isNumber) this.renamer.defineNumber(key);
    this.write(this.renamer.local(key).slice(1), remaining);
  }

  private copyString(text: string, start: number, end: number, depth: number): number {
    const after = text.indexOf('"', start + 1) + 1 || end;
    if (text.charCodeAt(after) === COLON && depth === 0)
      this.writeLabel(unescapeText(text.slice(start + 1, after - 1)), false, end - after);
    else {
      this.reserve(3 * (after - start) + Math.max(0, end - after));
      this.length += bytes.write(text.slice(start, after), this.length);
    }
    return after;
  }

  private copyName(text: string, start: number, end: number): number {
    let at = start + 1;
    const first = text.charCodeAt(at);
    let key: string;
    if (first === QUOTE) {
      at = text.indexOf('"', at + 1) + 1 || end;
      key = text[start] + spellName(unescapeText(text.slice(start + 2, at - 1)));
    } else if (isDigit(first)) {
      while (isDigit(text.charCodeAt(++at)));
      key = first === 48 ? text[start] + Number(text.slice(start + 1, at)) : text.slice(start, at);
      let next = at;
      while (text.charCodeAt(next) <= SPACE) next++;
      if (text[start] === '%' && text[next] === '=') this.renamer.defineNumber(key);
    } else {
      while (at < end && characterClass[text.charCodeAt(at)] === 1) at++;
      key = text.slice(start, at);
    }
    const isMalformed = key.length === 1 || key.includes('\\00');
    this.write(
      isMalformed ? '?' : text[start] === '%' ? this.renamer.local(key) : this.renamer.global(key),
      Math.max(0, end - at),
    );
    // `%7x` is two tokens, and a placeholder must not swallow the second.
    if (characterClass[text.charCodeAt(at)] === 1) this.write(' ', Math.max(0, end - at));
    return at;
  }
}
