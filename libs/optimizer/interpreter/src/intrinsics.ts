/** The intrinsics that work lane by lane, the hints, and the generic hardware-loop intrinsics. */
import { type CallInst, ConstantInt, type StructType } from '@defuse/ir';
import type { LaneOperation } from './choices';
import { eachLane, flagTest, lanewise } from './computations';
import { floatIntrinsic } from './float-operations';
import { integerBinary, integerCompare, integerIntrinsic, overflowBit, truth } from './integer-operations';
import { allOnes, type Datum, type Lane, nothing, Pointer } from './lanes';
import type { Machine } from './machine';
import type { Shapes } from './shapes';
import { undefinedBehaviour } from './stops';

export type Intrinsic = (machine: Machine, args: readonly Datum[]) => Datum;

export interface IntrinsicSite {
  /** Without `llvm.`, `experimental.` and type suffixes. */
  readonly name: string;
  readonly call: CallInst;
  readonly shapes: Shapes;
}

/** The value of an argument that must be a constant. */
export function immediate(call: CallInst, index: number): number {
  const argument = call.args[index];
  return argument instanceof ConstantInt ? Number(argument.type.bits === 1 ? argument.value : argument.signedValue) : 0;
}

function laneOperation({ name, call, shapes }: IntrinsicSite): LaneOperation | undefined {
  const [source, result] = [call.args[0]?.type.scalar, call.type.scalar];
  if (result.kind !== 'integer' && result.kind !== 'float') return undefined;
  if (source?.kind === 'integer') return integerIntrinsic(name, source.bits, result.bits, immediate(call, 1) === 1);
  const format = source?.kind === 'float' ? shapes.lane(source).format : undefined;
  return format && floatIntrinsic(name, format, result.bits, flagTest(call.flags));
}

function withOverflow({ name, call, shapes }: IntrinsicSite): Intrinsic {
  const [valueType, bitType] = (call.type as StructType).fields;
  const { width } = shapes.lane(valueType);
  const value = lanewise(shapes.of(valueType), integerBinary(name.slice(1, 4), width));
  const overflow = lanewise(shapes.of(bitType), overflowBit(name.slice(0, 4), width));
  return ({ choices }, args) => [value(choices, args), overflow(choices, args)];
}

function hardwareLoop({ name, call, shapes }: IntrinsicSite): Intrinsic | undefined {
  const count = (machine: Machine, datum: Datum): bigint =>
    machine.choices.definite(datum as Lane, 'a loop count') as bigint;
  const width = (): number => shapes.lane(call.args[0].type).width;
  switch (name) {
    case 'set.loop.iterations':
    case 'test.set.loop.iterations':
      return (machine, [iterations]) => truth((machine.hardwareLoopCount = count(machine, iterations)) !== 0n);
    case 'loop.decrement': {
      const ones = allOnes(width());
      return (machine, [step]) =>
        truth((machine.hardwareLoopCount = (machine.hardwareLoopCount - count(machine, step)) & ones) !== 0n);
    }
    case 'test.start.loop.iterations': {
      const differs = integerCompare('ne', width());
      return ({ choices }, [iterations]) => [iterations, choices.applyToTwo(differs, iterations as Lane, 0n)];
    }
    case 'loop.decrement.reg': {
      const subtract = integerBinary('sub', width());
      return ({ choices }, [remaining, step]) => choices.applyToTwo(subtract, remaining as Lane, step as Lane);
    }
    default:
      return undefined;
  }
}

const identities = new Set([
  'expect',
  'expect.with.probability',
  'ssa.copy',
  'launder.invariant.group',
  'strip.invariant.group',
  'threadlocal.address',
  'annotation',
  'ptr.annotation',
  'arithmetic.fence',
  'start.loop.iterations',
]);

const withoutEffect = new Set([
  'donothing',
  'sideeffect',
  'prefetch',
  'noalias.scope.decl',
  'invariant.start',
  'invariant.end',
  'var.annotation',
  'pseudoprobe',
  'fake.use',
]);

export function scalarIntrinsic(site: IntrinsicSite): Intrinsic | undefined {
  const { name, call, shapes } = site;
  if (identities.has(name)) return (_, [first]) => first;
  if (withoutEffect.has(name)) return () => 0n;
  if (/^[su](add|sub|mul)\.with\.overflow$/.test(name)) return withOverflow(site);
  const operation = laneOperation(site);
  if (operation) {
    const compute = lanewise(shapes.of(call.type), operation);
    return ({ choices }, args) => compute(choices, args);
  }
  switch (name) {
    case 'assume':
      return ({ choices }, [condition]) =>
        choices.definite(condition as Lane, 'an assumption') ? nothing : undefinedBehaviour('an assumption is false');
    case 'vscale':
      return () => BigInt(shapes.vscale);
    case 'is.constant':
    case 'objectsize': {
      const unknown = name === 'objectsize' && immediate(call, 1) === 0 ? allOnes(shapes.lane(call.type).width) : 0n;
      return ({ choices }) => {
        choices.guess ??= `what the optimiser finds for llvm.${name}`;
        return unknown;
      };
    }
    case 'ptrmask': {
      const and = integerBinary('and', shapes.lane(call.type).width);
      const compute = eachLane(shapes.of(call.type), (choices, [pointer, mask]) => {
        const address = choices.applyToTwo(and, pointer, mask);
        return pointer instanceof Pointer && typeof address === 'bigint'
          ? new Pointer(pointer.object, address)
          : address;
      });
      return ({ choices }, args) => compute(choices, args);
    }
    default:
      return hardwareLoop(site);
  }
}
