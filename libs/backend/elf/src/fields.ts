import { MergeError, type ElfHeader } from './model';

/** Reads and writes the fields of one ELF class and byte order, in sequence. */
export class Fields {
  at = 0;
  private readonly view: DataView;
  private readonly wide: boolean;
  private readonly little: boolean;

  constructor(bytes: Uint8Array, format: Pick<ElfHeader, 'wide' | 'littleEndian'>) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.wide = format.wide;
    this.little = format.littleEndian;
  }

  seek(offset: number): this {
    this.at = offset;
    return this;
  }

  byte(): number {
    return this.view.getUint8(this.at++);
  }

  half(): number {
    return this.view.getUint16((this.at += 2) - 2, this.little);
  }

  word(): number {
    return this.view.getUint32((this.at += 4) - 4, this.little);
  }

  /** A field as wide as an address. A wide one is read as signed. */
  address(): number {
    if (!this.wide) return this.word();
    const { view, little } = this;
    const at = (this.at += 8) - 8;
    const high = view.getInt32(little ? at + 4 : at, little);
    const low = view.getUint32(little ? at : at + 4, little);
    if (high === low >> 31) return low | 0;
    const value = high * 2 ** 32 + low;
    if (!Number.isSafeInteger(value)) throw new MergeError('an address or addend needs more than 53 bits');
    return value;
  }

  putByte(value: number): this {
    this.view.setUint8(this.at++, value);
    return this;
  }

  putHalf(value: number): this {
    this.view.setUint16((this.at += 2) - 2, value, this.little);
    return this;
  }

  putWord(value: number): this {
    this.view.setUint32((this.at += 4) - 4, value, this.little);
    return this;
  }

  putAddress(value: number): this {
    return this.wide ? this.putHalves(Math.floor(value / 2 ** 32), value) : this.putWord(value);
  }

  /** A 64-bit field from its two 32-bit halves. */
  putHalves(high: number, low: number): this {
    const { view, little } = this;
    const at = (this.at += 8) - 8;
    view.setUint32(at, little ? low : high, little);
    view.setUint32(at + 4, little ? high : low, little);
    return this;
  }
}
