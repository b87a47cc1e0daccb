/** Run-time values as a counter-example spells them. */
import { allOnes, type Datum, type Lane, Pointer, poison, Unsettled } from './lanes';
import type { Shaped } from './machine';
import { type LaneShape, memberShape, type Shape } from './shapes';

function hexadecimal(bits: bigint): string {
  return `0x${bits.toString(16)}`;
}

export function describeLane(
  lane: Lane,
  { width, format, isPointer }: Pick<LaneShape, 'width' | 'format' | 'isPointer'>,
): string {
  if (lane === poison) return poison;
  if (lane instanceof Pointer) return `&${lane.object.name}${lane.offset === 0 ? '' : `[${lane.offset}]`}`;
  if (lane instanceof Unsettled) {
    if (lane.nanPayload !== 0n) return 'any NaN';
    const kind = lane.frozen ? 'arbitrary' : 'undef';
    return lane.mask >= allOnes(width)
      ? kind
      : `${hexadecimal(lane.bits)} with the bits ${hexadecimal(lane.mask)} ${kind}`;
  }
  if (isPointer) return lane === 0n ? 'null' : hexadecimal(lane);
  if (!format) return width === 1 ? String(lane === 1n) : String(BigInt.asIntN(width, lane));
  const value = format.toNumber(lane);
  if (format.isNan(lane) || format.fromNumber(value) !== lane) return `${value} (${hexadecimal(lane)})`;
  return Object.is(value, -0) ? '-0' : String(value);
}

function describeDatum(datum: Datum, shape: Shape): string {
  if (shape.kind === 'lane') return describeLane(datum as Lane, shape);
  const members = (datum as Datum[])
    .map((member, index) => describeDatum(member, memberShape(shape, index)))
    .join(', ');
  return shape.kind === 'vector' ? `<${members}>` : `{ ${members} }`;
}

export function describeShaped({ datum, shape }: Shaped): string {
  return `${shape.type} ${describeDatum(datum, shape)}`;
}
