/**
 * A precompiled header lists the instances that its inline functions ask for, and each compile on top of it makes them
 * all at the end of the file. For a partial compile that is most of its time. This finds the list, so that clang can be
 * made to pass it over. All before the end of the file is then as usual, and those functions stay declarations.
 */
import { closeSync, openSync, readSync, writeSync } from 'node:fs';

const MAGIC_BITS = 32;
const [END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD] = [0, 1, 2, 3];
const [LITERAL, FIXED, VARIABLE, ARRAY, CHARACTER, BLOB] = [0, 1, 2, 3, 4, 5];
/** The same in clang 14 to 22. It ignores a record whose code it does not know, such as zero. */
const [AST_BLOCK, PENDING_INSTANTIATIONS, CODE_BITS] = [8, 26, 6];

type Operand = readonly [encoding: number, value: number];

/** LLVM's bitstream, as far as stepping over a record needs it. It throws a `RangeError` past the end. */
class Bitstream {
  at = MAGIC_BITS;

  constructor(private readonly bytes: Buffer) {}

  fixed(width: number): number {
    let value = 0;
    for (let bit = 0; bit < width; bit++, this.at++)
      value += ((this.bytes.readUInt8(Math.floor(this.at / 8)) >> (this.at % 8)) & 1) * 2 ** bit;
    return value;
  }

  variable(width: number): number {
    const more = 2 ** (width - 1);
    for (let [value, scale] = [0, 1]; ; scale *= more) {
      const chunk = this.fixed(width);
      value += (chunk % more) * scale;
      if (chunk < more) return value;
    }
  }

  enterBlock(): { id: number; width: number; end: number } {
    const [id, width] = [this.variable(8), this.variable(4)];
    this.align();
    const words = this.fixed(32);
    return { id, width, end: this.at + 32 * words };
  }

  abbreviation(): Operand[] {
    return Array.from({ length: this.variable(5) }, (): Operand => {
      if (this.fixed(1) === 1) return [LITERAL, this.variable(8)];
      const encoding = this.fixed(3);
      return [encoding, encoding === FIXED || encoding === VARIABLE ? this.variable(5) : 0];
    });
  }

  skip([first, ...rest]: readonly Operand[]): void {
    const [encoding, width] = first;
    if (encoding === ARRAY) {
      for (let count = this.variable(6); count > 0; count--) this.skip(rest);
      return;
    }
    if (encoding === BLOB) {
      const length = this.variable(6);
      this.align();
      this.at += 8 * length;
      this.align();
    } else if (encoding === VARIABLE) this.variable(width);
    else if (encoding !== LITERAL) this.at += encoding === CHARACTER ? 6 : width;
    if (rest.length > 0) this.skip(rest);
  }

  private align(): void {
    this.at = Math.ceil(this.at / 32) * 32;
  }
}

/** The bit at which the code of the list's record begins, if the header has one. */
export function findPendingList(header: Buffer): number | undefined {
  const stream = new Bitstream(header);
  let block;
  for (; block?.id !== AST_BLOCK; block = stream.enterBlock()) {
    stream.at = block?.end ?? stream.at;
    if (stream.fixed(2) !== ENTER_BLOCK) return undefined;
  }
  const abbreviations: Operand[][] = [];
  for (let id = stream.fixed(block.width); id !== END_BLOCK; id = stream.fixed(block.width)) {
    if (id === ENTER_BLOCK) stream.at = stream.enterBlock().end;
    else if (id === DEFINE_ABBREVIATION) abbreviations.push(stream.abbreviation());
    else if (id !== PLAIN_RECORD) stream.skip(abbreviations[id - PLAIN_RECORD - 1]);
    else if (stream.variable(CODE_BITS) === PENDING_INSTANTIATIONS) return stream.at - CODE_BITS;
    else for (let count = stream.variable(6); count > 0; count--) stream.variable(6);
  }
  return undefined;
}

/** Hides the list at that bit in a header's file, or shows it again. */
export function showPendingList(path: string, bit: number, isShown: boolean): void {
  const [file, bytes, start] = [openSync(path, 'r+'), Buffer.alloc(2), Math.floor(bit / 8)];
  try {
    readSync(file, bytes, 0, bytes.length, start);
    const hidden = bytes.readUInt16LE() & ~((2 ** CODE_BITS - 1) << (bit % 8));
    bytes.writeUInt16LE(isShown ? hidden | (PENDING_INSTANTIATIONS << (bit % 8)) : hidden);
    writeSync(file, bytes, 0, bytes.length, start);
  } finally {
    closeSync(file);
  }
}
