/** `getelementptr`. */
import { Flag, integerOrSplat, type Type, type Value } from '@defuse/ir';
import { claim } from './address-space';
import type { Choices } from './choices';
import { allOnes, type Lane, Pointer, poison, signBit, Unsettled, variesByUse } from './lanes';
import type { Shapes } from './shapes';
import { unsupported } from './stops';

/** An index adds either a field's offset or its own value times a stride. */
interface Term {
  readonly width: number;
  readonly sign: bigint;
  readonly stride: bigint;
  readonly fieldOffset: bigint | undefined;
}

function termsOf(shapes: Shapes, sourceType: Type, indices: readonly Value[]): Term[] {
  let reached = sourceType;
  return indices.map((index, position) => {
    const { width } = shapes.lane(index.type);
    const sign = signBit(width);
    if (position > 0 && reached.kind === 'struct') {
      const field = Number(integerOrSplat(index)?.value);
      const fieldOffset = BigInt(shapes.layout.fieldOffset(reached, field));
      reached = reached.fields[field];
      return { width, sign, stride: 0n, fieldOffset };
    }
    if (position > 0)
      reached =
        reached.kind === 'array' || reached.kind === 'vector'
          ? reached.element
          : unsupported(`an index into ${reached}`);
    return { width, sign, stride: BigInt(shapes.of(reached).allocSize), fieldOffset: undefined };
  });
}

/** Computes one lane from the lanes of the base and of each index. */
export function elementAddress(
  shapes: Shapes,
  sourceType: Type,
  operands: readonly Value[],
  flags: number,
): (choices: Choices, lanes: readonly Lane[]) => Lane {
  const baseType = operands[0].type.scalar;
  const indexWidth = shapes.layout.indexType(baseType.kind === 'pointer' ? baseType.addressSpace : 0).bits;
  const [ones, indexSign, pointerOnes] = [
    allOnes(indexWidth),
    signBit(indexWidth),
    allOnes(shapes.lane(baseType).width),
  ];
  const terms = termsOf(shapes, sourceType, operands.slice(1));
  const inbounds = (flags & Flag.inbounds) !== 0;
  const [nusw, nuw] = [inbounds || (flags & Flag.nusw) !== 0, (flags & Flag.nuw) !== 0];

  return (choices, lanes) => {
    if (lanes.includes(poison)) return poison;
    if (lanes.some((lane) => lane instanceof Unsettled)) {
      if (!choices.isWitness) return flags === 0 ? new Unsettled(0n, pointerOnes, !lanes.some(variesByUse)) : poison;
      lanes = lanes.map((lane) => choices.use(lane));
    }
    const base = lanes[0] as bigint | Pointer;
    const [object, start] = typeof base === 'bigint' ? [undefined, base] : [base.object, base.address];
    let address = start;
    for (let position = 0; position < terms.length; position++) {
      const { width, sign, stride, fieldOffset } = terms[position];
      const bits = lanes[position + 1] as bigint;
      const offset = fieldOffset ?? (bits < sign ? bits : BigInt.asIntN(width, bits)) * stride;
      if (offset === 0n) continue;
      const moved = address + offset;
      const wraps = moved < 0n || moved > ones;
      if (nusw && (wraps || offset >= indexSign || offset < -indexSign)) return poison;
      if (
        nuw &&
        (fieldOffset === undefined ? address + (bits < sign ? bits : (offset / stride) & ones) * stride : moved) > ones
      )
        return poison;
      if (inbounds && object) {
        if (!claim(object, Number(address - object.base), 0) || !claim(object, Number(moved - object.base), 0))
          return poison;
      } else if (inbounds && start === 0n) return poison;
      address = wraps ? (address & ~ones) | (moved & ones) : moved;
    }
    return address === start ? base : object ? new Pointer(object, address) : address;
  };
}
