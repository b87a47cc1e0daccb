/** Lanes as one row of bits, each of which may be unknown or poison: what a bitcast and memory work on. */
import { allOnes, knownBits, type Lane, partlyKnown, poison, unknownBits, variesByUse } from './lanes';

export interface Bits {
  known: bigint;
  unknown: bigint;
  /** The unknown bits on which uses may disagree. */
  varying: bigint;
  poisoned: bigint;
}

/** Lane 0 lies at the lowest address, so it holds the most significant bits on a big-endian target. */
export function packLanes(lanes: readonly Lane[], width: number, isBigEndian: boolean): Bits {
  const bits = { known: 0n, unknown: 0n, varying: 0n, poisoned: 0n };
  lanes.forEach((lane, index) => {
    const shift = BigInt((isBigEndian ? lanes.length - 1 - index : index) * width);
    if (lane === poison) {
      bits.poisoned |= allOnes(width) << shift;
      return;
    }
    const unknown = (unknownBits(lane) & allOnes(width)) << shift;
    bits.known |= knownBits(lane) << shift;
    bits.unknown |= unknown;
    if (variesByUse(lane)) bits.varying |= unknown;
  });
  return bits;
}

export function unpackLanes(bits: Bits, count: number, width: number, isBigEndian: boolean): Lane[] {
  const lanes: Lane[] = [];
  for (let index = 0; index < count; index++) {
    const shift = BigInt((isBigEndian ? count - 1 - index : index) * width);
    const part = (row: bigint): bigint => (row === 0n ? row : (row >> shift) & allOnes(width));
    lanes.push(part(bits.poisoned) ? poison : partlyKnown(part(bits.known), part(bits.unknown), !part(bits.varying)));
  }
  return lanes;
}
