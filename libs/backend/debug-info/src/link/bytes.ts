/** Reads and writes the little-endian sections of DWARF, with their relocations. */
import { hasExplicitAddends, Machine, SectionType, SymbolType } from '@defuse/elf';
import type { ElfHeader, ElfSymbol, Relocation, Section } from '@defuse/elf';
import { Unsplittable } from '@defuse/units';

export interface Address {
  readonly symbol: ElfSymbol;
  readonly addend: number;
}

export function unexpected(what: string): Unsplittable {
  return new Unsplittable(`a function's debug information has ${what}`);
}

export class Reader {
  at = 0;
  readonly data: Buffer;
  private relocations?: Map<number, Relocation>;

  constructor(
    private readonly section: Section | undefined,
    private readonly header: ElfHeader,
  ) {
    this.data = section?.data ?? Buffer.alloc(0);
  }

  seek(offset: number): this {
    this.at = offset;
    return this;
  }

  byte(): number {
    if (this.at >= this.data.length) throw unexpected('a section that ends early');
    return this.data[this.at++];
  }

  half(): number {
    return this.byte() | (this.byte() << 8);
  }

  word(): number {
    return this.half() + this.half() * 0x10000;
  }

  unsigned(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    const start = this.at;
    const value = this.unsigned();
    return this.data[this.at - 1] & 64 ? value - 128 ** (this.at - start) : value;
  }

  string(): string {
    const start = this.at;
    while (this.byte() !== 0);
    return this.data.toString('latin1', start, this.at - 1);
  }

  /** An offset into another section. */
  offset(): number {
    const relocation = this.relocationHere();
    return this.word() + (relocation?.addend ?? 0) + (relocation?.symbol?.value ?? 0);
  }

  /** A field as wide as an address: a place in the code, or a plain number. */
  address(): Address | number {
    const relocation = this.relocationHere();
    const low = this.word();
    const value = this.header.wide ? (this.word() | 0) * 2 ** 32 + low : low === 0xffffffff ? -1 : low;
    return relocation?.symbol ? { symbol: relocation.symbol, addend: value + relocation.addend } : value;
  }

  private relocationHere(): Relocation | undefined {
    if (!this.relocations) {
      this.relocations = new Map();
      for (const relocation of this.section?.relocations ?? []) this.relocations.set(relocation.offset, relocation);
    }
    return this.relocations.get(this.at);
  }
}

export class Writer {
  at = 0;
  data: Buffer;

  constructor(capacity = 256) {
    this.data = Buffer.allocUnsafe(capacity);
  }

  byte(value: number): this {
    if (this.at === this.data.length) this.reserve(1);
    this.data[this.at++] = value;
    return this;
  }

  half(value: number): this {
    return this.byte(value).byte(value >>> 8);
  }

  word(value: number): this {
    this.reserve(4);
    const { data, at } = this;
    data[at] = value;
    data[at + 1] = value >>> 8;
    data[at + 2] = value >>> 16;
    data[at + 3] = value >>> 24;
    this.at = at + 4;
    return this;
  }

  /** Four or eight bytes. */
  number(value: number, size: number): this {
    this.word(value);
    return size === 8 ? this.word(Math.floor(value / 2 ** 32)) : this;
  }

  unsigned(value: number): this {
    if (value < 0x4000) return value < 128 ? this.byte(value) : this.byte(value | 128).byte(value >> 7);
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.byte((rest % 128) | 128);
    return this.byte(rest);
  }

  /** For 32 bits at most. */
  signed(value: number): this {
    let rest = value;
    for (; rest < -64 || rest >= 64; rest >>= 7) this.byte(rest | 128);
    return this.byte(rest & 127);
  }

  wide(value: bigint, isSigned: boolean): this {
    let rest = value;
    for (; rest < -64n || rest >= (isSigned ? 64n : 128n); rest >>= 7n) this.byte(Number(rest & 127n) | 128);
    return this.byte(Number(rest & 127n));
  }

  text(value: string): this {
    this.reserve(value.length);
    this.at += this.data.write(value, this.at, 'latin1');
    return this;
  }

  string(value: string): this {
    return this.text(value).byte(0);
  }

  copy(source: Buffer, start: number, end: number): this {
    this.reserve(end - start);
    const { data } = this;
    // A call into the runtime costs more than a short loop.
    if (end - start > 96) source.copy(data, this.at, start, end);
    else for (let from = start, to = this.at; from < end;) data[to++] = source[from++];
    this.at += end - start;
    return this;
  }

  /** Fills in the word at `position` with the number of bytes that follow it. */
  closeLength(position: number): void {
    this.data.writeUInt32LE(this.at - position - 4, position);
  }

  private reserve(count: number): void {
    if (this.at + count <= this.data.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.data.length * 2, this.at + count));
    this.data.copy(larger, 0, 0, this.at);
    this.data = larger;
  }
}

interface RelocationTypes {
  readonly word: number;
  readonly doubleWord?: number;
  /** The offset of a thread-local variable in its block. AArch64 has none that every linker accepts. */
  readonly threadOffset?: number;
}

export function relocationTypesOf({ machine, wide, littleEndian }: ElfHeader): RelocationTypes {
  if (littleEndian && machine === Machine.x86_64) return { word: 10, doubleWord: 1, threadOffset: wide ? 17 : 21 };
  if (littleEndian && machine === Machine.aarch64 && wide) return { word: 258, doubleWord: 257 };
  if (littleEndian && machine === Machine.arm) return { word: 2, threadOffset: 106 };
  throw new Unsplittable('its debug information is for a processor whose relocations are not known');
}

/** One section of the object's debug information. */
export class SectionWriter extends Writer {
  readonly addressSize: number;
  private readonly relocations: Relocation[] = [];
  private readonly section: { -readonly [Key in keyof Section]: Section[Key] };
  private readonly symbol: ElfSymbol;
  private readonly types: RelocationTypes;

  constructor(
    name: string,
    private readonly header: ElfHeader,
    flags = 0,
  ) {
    super(4096);
    const { data, relocations } = this;
    this.addressSize = header.wide ? 8 : 4;
    this.types = relocationTypesOf(header);
    this.section = {
      name,
      type: SectionType.progbits,
      flags,
      alignment: 1,
      entrySize: flags ? 1 : 0,
      size: 0,
      data,
      relocations,
    };
    this.symbol = {
      name: '',
      binding: 0,
      type: SymbolType.section,
      other: 0,
      section: this.section,
      special: 0,
      value: 0,
      size: 0,
    };
  }

  address(
    { symbol, addend }: Address,
    type = this.header.wide ? (this.types.doubleWord as number) : this.types.word,
  ): this {
    return this.relocated(type, symbol, addend, this.addressSize);
  }

  offsetInto(target: SectionWriter, offset: number): this {
    return this.relocated(this.types.word, target.symbol, offset, 4);
  }

  /** Asks for an address in a field that is already written as zero. */
  relocateAt(offset: number, address: Address): void {
    const end = this.at;
    this.at = offset;
    this.address(address);
    this.at = end;
  }

  /** Moves what stands from `position` on by one byte. */
  insert(position: number, value: number): void {
    const { relocations } = this;
    this.byte(0).data.copyWithin(position + 1, position, this.at - 1);
    this.data[position] = value;
    for (let index = relocations.length - 1; index >= 0 && relocations[index].offset >= position; index--) {
      relocations[index] = { ...relocations[index], offset: relocations[index].offset + 1 };
    }
  }

  finish(): Section {
    return Object.assign(this.section, { size: this.at, data: this.data.subarray(0, this.at) });
  }

  private relocated(type: number, symbol: ElfSymbol, addend: number, size: number): this {
    const isExplicit = hasExplicitAddends(this.header);
    this.relocations.push({ offset: this.at, type, symbol, addend: isExplicit ? addend : 0 });
    return this.number(isExplicit ? 0 : addend, size);
  }
}
