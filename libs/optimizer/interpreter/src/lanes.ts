/** Run-time values. A lane is one integer, float or pointer; vectors and aggregates are arrays. */

export const poison = 'poison';

/** A set of values: those that agree with `bits` outside `mask`. `undef` is the set with every bit in its mask. */
export class Unsettled {
  constructor(
    readonly bits: bigint,
    readonly mask: bigint,
    /** Every use sees the same member, as after `freeze`. Otherwise each use may see another. */
    readonly frozen: boolean,
    /** Set where only the NaNs of the set are meant: it is the mask of their payload. */
    readonly nanPayload = 0n,
  ) {}
}

/** An allocation. It holds no contents, so that two runs can share it and compare pointers by identity. */
export interface MemoryObject {
  readonly name: string;
  readonly kind: 'buffer' | 'global' | 'function' | 'stack';
  /** Offsets count from this address. */
  readonly base: bigint;
  /** The offsets in [low, high) belong to the object. */
  low: number;
  high: number;
  /** The part that runs have needed so far: the object could have been this small. */
  neededLow: number;
  neededHigh: number;
  readonly writable: boolean;
}

/** An address with provenance. A pointer made from an integer is a plain bigint. */
export class Pointer {
  constructor(
    readonly object: MemoryObject,
    readonly address: bigint,
  ) {}

  get offset(): number {
    return Number(this.address - this.object.base);
  }
}

export function advance(pointer: bigint | Pointer, bytes: bigint): bigint | Pointer {
  return typeof pointer === 'bigint' ? pointer + bytes : new Pointer(pointer.object, pointer.address + bytes);
}

/** A bigint is an unsigned bit pattern, for floats too. */
export type Lane = bigint | typeof poison | Unsettled | Pointer;
export type Datum = Lane | readonly Datum[];

/** The result of an instruction that has none. */
export const nothing: Datum = [];

const allOnesByWidth: bigint[] = [];

export function allOnes(width: number): bigint {
  return (allOnesByWidth[width] ??= (1n << BigInt(width)) - 1n);
}

export function signBit(width: number): bigint {
  return allOnes(width - 1) + 1n;
}

export function bitLength(value: bigint): number {
  if (value <= 0xffffffffn) return 32 - Math.clz32(Number(value));
  const digits = value.toString(16);
  return (digits.length - 1) * 4 + 32 - Math.clz32(parseInt(digits[0], 16));
}

export function undef(width: number): Unsettled {
  return new Unsettled(0n, allOnes(width), false);
}

export function partlyKnown(bits: bigint, mask: bigint, frozen: boolean): bigint | Unsettled {
  return mask === 0n ? bits : new Unsettled(bits & ~mask, mask, frozen);
}

export function knownBits(lane: Exclude<Lane, typeof poison>): bigint {
  return typeof lane === 'bigint' ? lane : lane instanceof Pointer ? lane.address : lane.bits;
}

export function unknownBits(lane: Lane): bigint {
  return lane instanceof Unsettled ? lane.mask : 0n;
}

/** Whether uses of the lane may disagree with each other. */
export function variesByUse(lane: Lane): boolean {
  return lane instanceof Unsettled && !lane.frozen;
}

/** A set that holds both lanes. Poison stands above every set, since anything refines it. */
export function join(first: Lane, second: Lane, frozen: boolean): Lane {
  if (first === second) return first;
  if (first === poison || second === poison) return poison;
  frozen &&= !variesByUse(first) && !variesByUse(second);
  if (first instanceof Pointer || second instanceof Pointer) return new Unsettled(0n, allOnes(64), frozen);
  const differing = knownBits(first) ^ knownBits(second);
  return partlyKnown(knownBits(first), differing | unknownBits(first) | unknownBits(second), frozen);
}

/** Every member of a set, or nothing where it has more than `2 ** maximumBits` of them. */
export function members(set: Unsettled, maximumBits: number): bigint[] | undefined {
  const found = [set.bits];
  for (let rest = set.mask; rest !== 0n; rest &= rest - 1n) {
    if (maximumBits-- === 0) return undefined;
    found.push(...found.map((member) => member | (rest & -rest)));
  }
  return found;
}

export function isLane(datum: Datum): datum is Lane {
  return !Array.isArray(datum);
}

export function mapLanes(datum: Datum, change: (lane: Lane) => Lane): Datum {
  return isLane(datum) ? change(datum) : datum.map((part) => mapLanes(part, change));
}

export function someLane(datum: Datum, test: (lane: Lane) => boolean): boolean {
  return isLane(datum) ? test(datum) : datum.some((part) => someLane(part, test));
}
