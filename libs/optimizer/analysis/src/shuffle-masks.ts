/** Questions about shuffle masks. An element of -1 gives a poison lane, and so fits every shape. */
import { type Constant, poison, type ShuffleVectorInst, undef } from '@defuse/ir';

export type Mask = readonly number[];

/**
 * What to put in place of a lane that the mask leaves open. The releases with typed pointers read such a lane as undef,
 * which an `and` can clear and a bitcast does not spread, and their front ends rely on that. Undef is right for all.
 */
export function openLaneOf({ fn, type }: ShuffleVectorInst): Constant {
  return fn?.module.dialect.hasPoisonInMasks ? poison(type.element) : undef(type.element);
}

export function maskOf(length: number, elementAt: (lane: number) => number): number[] {
  const mask = new Array<number>(length);
  for (let lane = 0; lane < length; lane++) mask[lane] = elementAt(lane);
  return mask;
}

export function areMasksEqual(first: Mask, second: Mask): boolean {
  return first.length === second.length && first.every((element, lane) => element === second[lane]);
}

/** Each lane is the same lane of the first operand. The result may be longer or shorter than that operand. */
export function isIdentityMask(mask: Mask, sourceLength: number): boolean {
  return mask.every((element, lane) => element < 0 || (element === lane && lane < sourceLength));
}

/** Each lane is the same lane of either operand, as a select with a constant condition would have it. */
export function isSelectMask(mask: Mask, sourceLength: number): boolean {
  return mask.length === sourceLength && mask.every((element, lane) => element < 0 || element % sourceLength === lane);
}

/** The one element that the mask repeats. */
export function splatElementOf(mask: Mask): number | undefined {
  const first = mask.find((element) => element >= 0);
  return mask.every((element) => element < 0 || element === first) ? first : undefined;
}

/** The mask that gives the same result once the operands are swapped. */
export function commutedMask(mask: Mask, sourceLength: number): number[] {
  return mask.map((element) => (element < 0 ? -1 : (element + sourceLength) % (2 * sourceLength)));
}

/** The same movement of bits over lanes that are `factor` times narrower. */
export function maskOverNarrowerLanes(mask: Mask, factor: number): number[] {
  return mask.flatMap((element) => maskOf(factor, (part) => (element < 0 ? -1 : element * factor + part)));
}

/** The same movement of bits over lanes that are `factor` times wider, if it moves only whole ones. */
export function maskOverWiderLanes(mask: Mask, factor: number): number[] | undefined {
  if (mask.length % factor !== 0) return undefined;
  const wide = maskOf(mask.length / factor, () => -1);
  for (const [lane, element] of mask.entries()) {
    if (element < 0) continue;
    const group = Math.floor(lane / factor);
    const source = Math.floor(element / factor);
    if (element % factor !== lane % factor || (wide[group] >= 0 && wide[group] !== source)) return undefined;
    wide[group] = source;
  }
  return wide;
}
