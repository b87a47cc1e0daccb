/** Sparse storage for the bytes of one object. */
import { type Bits, packLanes, unpackLanes } from './bits';
import { type Datum, type Lane, type MemoryObject, Pointer } from './lanes';
import type { LaneShape, Shape } from './shapes';

/** A cell is one byte: its known bits, then masks of its unknown and its poison bits, then this flag for undef. */
const varyingFlag = 1 << 24;
export const undefCell = 0xff00 | varyingFlag;

export function cellOf(lane: Lane): number {
  return cellAt(packLanes([lane], 8, false), 0n);
}

function cellAt(bits: Bits, shift: bigint): number {
  const byte = (row: bigint): number => Number((row >> shift) & 0xffn);
  return (
    byte(bits.known) | (byte(bits.unknown) << 8) | (byte(bits.poisoned) << 16) | (byte(bits.varying) ? varyingFlag : 0)
  );
}

function bitsOfCells(mostSignificantFirst: readonly number[]): Bits {
  const row = (byte: (cell: number) => number): bigint =>
    mostSignificantFirst.reduce((bits, cell) => (bits << 8n) | BigInt(byte(cell) & 0xff), 0n);
  return {
    known: row((cell) => cell),
    unknown: row((cell) => cell >> 8),
    poisoned: row((cell) => cell >> 16),
    varying: row((cell) => (cell & varyingFlag ? cell >> 8 : 0)),
  };
}

export function laneOfCell(cell: number): Lane {
  return cell < 256 ? BigInt(cell) : unpackLanes(bitsOfCells([cell]), 1, 8, false)[0];
}

/** Whether a byte that a witness left is among those that a covering run allows. */
export function cellRefines(covering: number, witness: number): boolean {
  if (covering === witness) return true;
  const [unknown, poisoned] = [(covering >> 8) & 0xff, (covering >> 16) & 0xff];
  const mayVary = poisoned | (covering & varyingFlag ? unknown : 0);
  return (
    ((covering ^ witness) & 0xff & ~unknown & ~poisoned) === 0 &&
    ((witness >> 8) & 0xff & ~mayVary) === 0 &&
    ((witness >> 16) & 0xff & ~poisoned) === 0
  );
}

/** What the bytes that nobody wrote hold. */
export interface Origin {
  cell(offset: number): number;
  provenance(offset: number): MemoryObject | undefined;
  /** Announces a read, so that an origin which invents its contents can invent a value of the right type. */
  prepare?(offset: number, shape: LaneShape): void;
}

export function uniformOrigin(cell: number): Origin {
  return { cell: () => cell, provenance: () => undefined };
}

export class Bytes implements Origin {
  /** The bytes that were written, by offset. */
  readonly cells = new Map<number, number>();
  /** For the written bytes that belong to a pointer. */
  pointers: Map<number, MemoryObject> | undefined;

  constructor(
    readonly origin: Origin,
    private readonly isBigEndian: boolean,
  ) {}

  cell(offset: number): number {
    return this.cells.get(offset) ?? this.origin.cell(offset);
  }

  provenance(offset: number): MemoryObject | undefined {
    return this.cells.has(offset) ? this.pointers?.get(offset) : this.origin.provenance(offset);
  }

  set(offset: number, cell: number, provenance?: MemoryObject): void {
    this.cells.set(offset, cell);
    if (provenance) (this.pointers ??= new Map()).set(offset, provenance);
    else this.pointers?.delete(offset);
  }

  copy(): Bytes {
    const copy = new Bytes(this.origin, this.isBigEndian);
    for (const [offset, cell] of this.cells) copy.set(offset, cell, this.pointers?.get(offset));
    return copy;
  }

  read(offset: number, shape: Shape): Datum {
    if (shape.kind === 'lane') return this.readLane(offset, shape);
    const members: Datum[] = [];
    if (shape.kind === 'aggregate') {
      for (let index = 0; index < shape.count; index++)
        members.push(this.read(offset + shape.offsetOf(index), shape.member(index)));
      return members;
    }
    const { element, count } = shape;
    if (element.width % 8 !== 0)
      return unpackLanes(this.readBits(offset, shape.storeSize), count, element.width, this.isBigEndian);
    for (let index = 0; index < count; index++)
      members.push(this.readLane(offset + index * element.storeSize, element));
    return members;
  }

  write(offset: number, shape: Shape, datum: Datum): void {
    if (shape.kind === 'lane') return this.writeLane(offset, shape, datum as Lane);
    const members = datum as Datum[];
    if (shape.kind === 'aggregate') {
      for (let padding = 0; padding < shape.storeSize; padding++) this.set(offset + padding, undefCell);
      return members.forEach((member, index) =>
        this.write(offset + shape.offsetOf(index), shape.member(index), member),
      );
    }
    const { element } = shape;
    if (element.width % 8 !== 0) {
      return this.writeBits(offset, shape.storeSize, packLanes(members as Lane[], element.width, this.isBigEndian));
    }
    members.forEach((lane, index) => this.writeLane(offset + index * element.storeSize, element, lane as Lane));
  }

  /** Where the byte of this significance lies. */
  private place(offset: number, size: number, significance: number): number {
    return offset + (this.isBigEndian ? size - 1 - significance : significance);
  }

  private readLane(offset: number, shape: LaneShape): Lane {
    if (!this.cells.has(offset)) this.origin.prepare?.(offset, shape);
    const size = shape.storeSize;
    let [low, high, seen] = [0, 0, 0];
    for (let significance = 0; significance < size; significance++) {
      const cell = this.cell(this.place(offset, size, significance));
      seen |= cell;
      if (significance < 4) low |= cell << (8 * significance);
      else high |= cell << (8 * significance);
    }
    if (seen > 255 || size > 8 || shape.width !== 8 * size)
      return unpackLanes(this.readBits(offset, size), 1, shape.width, false)[0];
    const bits = high === 0 ? BigInt(low >>> 0) : (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
    const object = shape.isPointer ? this.provenance(offset) : undefined;
    return object && object === this.provenance(offset + size - 1) ? new Pointer(object, bits) : bits;
  }

  private readBits(offset: number, size: number): Bits {
    return bitsOfCells(
      Array.from({ length: size }, (_, index) => this.cell(this.place(offset, size, size - 1 - index))),
    );
  }

  private writeLane(offset: number, shape: LaneShape, lane: Lane): void {
    const size = shape.storeSize;
    const [bits, object] = lane instanceof Pointer ? [lane.address, lane.object] : [lane, undefined];
    if (typeof bits !== 'bigint' || size > 8)
      return this.writeBits(offset, size, packLanes([lane], shape.width, false));
    const [low, high] = size > 4 ? [Number(bits & 0xffffffffn), Number(bits >> 32n)] : [Number(bits), 0];
    for (let significance = 0; significance < size; significance++) {
      this.set(
        this.place(offset, size, significance),
        ((significance < 4 ? low : high) >>> (8 * significance)) & 0xff,
        object,
      );
    }
  }

  private writeBits(offset: number, size: number, bits: Bits): void {
    for (let significance = 0; significance < size; significance++) {
      this.set(this.place(offset, size, significance), cellAt(bits, BigInt(8 * significance)));
    }
  }
}
