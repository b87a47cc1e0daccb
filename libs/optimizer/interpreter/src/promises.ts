/** What attributes and metadata promise about a value, and what happens when the promise is broken. */
import { type AttributeSet, ConstantInt, type Instruction, type Type } from '@defuse/ir';
import { allOnes, type Datum, knownBits, type Lane, Pointer, poison, someLane, Unsettled, variesByUse } from './lanes';
import type { Machine } from './machine';
import { type LaneShape, mapShaped, type Shape } from './shapes';
import { undefinedBehaviour } from './stops';

export interface Promises {
  readonly noundef: boolean;
  readonly nonnull: boolean;
  readonly align: number;
  readonly dereferenceable: number;
  readonly dereferenceableOrNull: number;
  /** Half-open and wrapping. */
  readonly ranges: readonly (readonly [bigint, bigint])[];
  /** A mask as for `llvm.is.fpclass`. */
  readonly forbiddenClasses: number;
}

const floatClasses: Readonly<Record<string, number>> = {
  snan: 1,
  qnan: 2,
  ninf: 4,
  nnorm: 8,
  nsub: 16,
  nzero: 32,
  pzero: 64,
  psub: 128,
  pnorm: 256,
  pinf: 512,
  nan: 3,
  inf: 516,
  norm: 264,
  sub: 144,
  zero: 96,
  all: 1023,
};

/** `carrier` is a load or a call whose metadata adds to the attributes. */
export function promisesOf(sets: readonly (AttributeSet | undefined)[], carrier?: Instruction): Promises {
  const attribute = (name: string): string | undefined =>
    sets.map((set) => set?.get(name)?.value).find((value) => value !== undefined);
  const integers = (name: string): bigint[] => {
    const node = carrier?.getMetadata(name);
    return (node?.operands ?? [])
      .map((_, index) => node?.valueAt(index))
      .flatMap((value) => (value instanceof ConstantInt ? [value.value] : []));
  };
  const has = (name: string): boolean => sets.some((set) => set?.has(name)) || carrier?.getMetadata(name) !== undefined;
  const amount = (name: string): number => Number(attribute(name) ?? integers(name)[0] ?? 0);
  const bounds =
    /(-?\d+)\s*,\s*(-?\d+)/
      .exec(attribute('range') ?? '')
      ?.slice(1)
      .map(BigInt) ?? integers('range');
  return {
    noundef: has('noundef'),
    nonnull: has('nonnull'),
    align: amount('align') || 1,
    dereferenceable: amount('dereferenceable'),
    dereferenceableOrNull: amount('dereferenceable_or_null'),
    ranges: bounds.flatMap((low, index) => (index % 2 === 0 ? [[low, bounds[index + 1]] as const] : [])),
    forbiddenClasses: (attribute('nofpclass')?.split(/\s+/) ?? []).reduce(
      (mask, name) => mask | (floatClasses[name] ?? Number(name)),
      0,
    ),
  };
}

/** The type that a `byval` pointer stands for a copy of. Old IR leaves it to the pointer's type. */
export function byValueType(sets: readonly (AttributeSet | undefined)[], pointer: Type): Type | undefined {
  const attribute = sets.map((set) => set?.get('byval')).find((found) => found !== undefined);
  return attribute && (attribute.type ?? (pointer.kind === 'pointer' ? pointer.pointee : undefined));
}

function keeps(promises: Promises, bits: bigint, { width, format }: LaneShape): boolean {
  if ((promises.nonnull && bits === 0n) || bits % BigInt(promises.align) !== 0n) return false;
  if (format && format.classBit(bits) & promises.forbiddenClasses) return false;
  const ones = allOnes(width);
  return (
    promises.ranges.length === 0 || promises.ranges.some(([low, high]) => ((bits - low) & ones) < ((high - low) & ones))
  );
}

export type Enforce = (machine: Machine, datum: Datum) => Datum;

/** Undefined where nothing is promised. `role` names the value in a message. */
export function enforcement(promises: Promises, shape: Shape, role: string): Enforce | undefined {
  const restrictsValues =
    promises.nonnull || promises.align > 1 || promises.ranges.length > 0 || promises.forbiddenClasses !== 0;
  const size = Math.max(promises.dereferenceable, promises.dereferenceableOrNull);
  if (!restrictsValues && !promises.noundef && size === 0) return undefined;
  const restrict = (machine: Machine, lane: Lane, laneShape: LaneShape): Lane => {
    // A witness keeps undef, which is one of the things that it may do.
    if (lane instanceof Unsettled) return machine.choices.isWitness ? lane : poison;
    return lane !== poison && keeps(promises, knownBits(lane), laneShape) ? lane : poison;
  };
  return (machine, datum) => {
    if (restrictsValues) datum = mapShaped(shape, datum, (lane, laneShape) => restrict(machine, lane, laneShape));
    if (promises.noundef && someLane(datum, (lane) => lane === poison || variesByUse(lane))) {
      undefinedBehaviour(`poison or undef as ${role}, which is noundef`);
    }
    if (size > 0 && (datum instanceof Pointer || promises.dereferenceable > 0))
      machine.locate(datum as Lane, size, 1, 'read');
    return datum;
  };
}
