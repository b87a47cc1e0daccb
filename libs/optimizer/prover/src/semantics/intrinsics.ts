/** The intrinsics that only compute. */
import { promisesOf } from '@defuse/interpreter';
import { type CallInst, ConstantInt, type StructType, type Type } from '@defuse/ir';
import { asBit, below, compute, constant, is, plus, resize } from '../logic/operators';
import { unsupported } from '../unsupported';
import { applyToLanes, column, lanewise, selectLane, withFastMath } from './computations';
import { floatArithmetic, floatIntrinsic } from './floats';
import { integerBinary, integerIntrinsic, type LaneOperation, overflows } from './integers';
import { addressOf, defined, laneCount, type Lanes, laneTypes, objectOf, pointerTo } from './lanes';
import { enforce } from './promises';
import type { Run } from './run';

const identities =
  /^(expect(\.with\.probability)?|ssa\.copy|annotation|ptr\.annotation|arithmetic\.fence|start\.loop\.iterations)$/;
const withoutEffect = /^(donothing|sideeffect|prefetch|noalias\.scope\.decl|var\.annotation|pseudoprobe|fake\.use)$/;

function immediate(call: CallInst, index: number): number {
  const argument = call.args[index];
  return argument instanceof ConstantInt
    ? Number(argument.signedValue)
    : unsupported(`@${call.callee.name} with a variable there`);
}

function laneOperation(
  run: Run,
  name: string,
  source: Type | undefined,
  { type, flags }: CallInst,
): LaneOperation | undefined {
  const result = type.scalar;
  if (result.kind !== 'integer' && result.kind !== 'float') return undefined;
  if (source?.kind === 'integer') return integerIntrinsic(name, result.bits);
  return source?.kind === 'float' ? floatIntrinsic(run, name, source, result.bits, flags) : undefined;
}

function reductionStep(run: Run, kind: string, call: CallInst): LaneOperation | undefined {
  if (/^(add|mul|and|or|xor)$/.test(kind)) return integerBinary(kind);
  if (kind === 'fadd' || kind === 'fmul') return floatArithmetic(run, kind, call.type, call.flags);
  return laneOperation(run, kind.replace(/^f(min|max)$/, '$1num').replace(/^f/, ''), call.type, call);
}

/** The operand bundles of `llvm.assume` promise what attributes of the same names would. */
function assume(run: Run, call: CallInst, args: readonly Lanes[], bundled: readonly Lanes[]): Lanes {
  run.undefinedIf(is(run.definite(args[0][0]), 0));
  let position = 0;
  for (const { tag, inputs } of call.bundles) {
    const subject = bundled[position];
    position += inputs.length;
    if (tag === 'ignore') continue;
    const amount = inputs[1] instanceof ConstantInt ? Number(inputs[1].value) : 0;
    const takesAmount = tag === 'dereferenceable' || (tag === 'align' && Number.isInteger(Math.log2(amount)));
    if (takesAmount ? inputs.length !== 2 || amount === 0 : inputs.length !== 1 || !/^(nonnull|noundef)$/.test(tag))
      unsupported(`this "${tag}" bundle`);
    enforce(run, { ...promisesOf([]), noundef: true, [tag]: takesAmount ? amount : true }, inputs[0].type, subject);
  }
  return [];
}

function movedLanes(name: string, call: CallInst, [first, second]: readonly Lanes[]): Lanes | undefined {
  const count = laneCount(call.type);
  const inRange = (start: number, length: number, end: number): number =>
    start >= 0 && start + length <= end ? start : unsupported(`@${call.callee.name} beyond the last lane`);
  switch (name) {
    case 'vector.reverse':
      return first.toReversed();
    case 'vector.splice': {
      const offset = immediate(call, 2);
      const start = inRange(offset < 0 ? count + offset : offset, 1, count);
      return [...first, ...second].slice(start, start + count);
    }
    case 'vector.extract':
      return first.slice(inRange(immediate(call, 1), count, first.length)).slice(0, count);
    case 'vector.insert':
      return first.toSpliced(inRange(immediate(call, 2), second.length, count), second.length, ...second);
    case 'vector.interleave2':
      return first.flatMap((lane, index) => [lane, second[index]]);
    case 'vector.deinterleave2':
      return [0, 1].flatMap((parity) => first.filter((_, index) => index % 2 === parity));
    default:
      return undefined;
  }
}

/** Operations whose result depends on the lane's position. */
function positional(run: Run, name: string, { type }: CallInst): ((lane: number) => LaneOperation) | undefined {
  const elementBits = /^arm\.mve\.vctp(8|16|32|64)$/.exec(name)?.[1];
  if (elementBits) {
    // Before LLVM 14, vctp64 gave two predicate lanes for each element.
    const lanesPerElement = laneCount(type) / (128 / Number(elementBits));
    return (lane) => (remaining) =>
      defined(asBit(below(constant(remaining.width, Math.floor(lane / lanesPerElement)), remaining)));
  }
  if (name === 'stepvector') return (lane) => () => defined(constant(run.widthOf(type), lane));
  if (name !== 'get.active.lane.mask') return undefined;
  return (lane) => (base, limit) =>
    defined(asBit(below(plus(resize(base, base.width + 16), lane), resize(limit, base.width + 16))));
}

/** `name` is without `llvm.`, `experimental.` and type suffixes. Undefined for an intrinsic that is none of these. */
export function computingIntrinsic(
  run: Run,
  call: CallInst,
  name: string,
  args: readonly Lanes[],
  bundled: readonly Lanes[],
): Lanes | undefined {
  const { type } = call;
  if (name === 'assume') return assume(run, call, args, bundled);
  if (identities.test(name)) return args[0];
  if (withoutEffect.test(name)) return [];
  if (name === 'loop.decrement.reg') return lanewise(run, type, integerBinary('sub'), args);
  if (name === 'ptrmask' && args[1][0].bits.width === run.world.addressBits)
    return lanewise(
      run,
      type,
      (pointer, mask) => defined(pointerTo(objectOf(pointer), compute('bvand', addressOf(pointer), mask))),
      args,
    );
  if (/^[su](add|sub|mul)\.with\.overflow$/.test(name)) {
    const [opcode, [valueType, bitType]] = [name.slice(1, 4), (type as StructType).fields];
    const overflow: LaneOperation = (a, b) => defined(asBit(overflows(opcode, name[0] === 's', a, b)));
    return [...lanewise(run, valueType, integerBinary(opcode), args), ...lanewise(run, bitType, overflow, args)];
  }
  if (name.startsWith('vector.reduce.')) {
    const step = reductionStep(run, name.slice('vector.reduce.'.length), call);
    const lanes = args.flat();
    if (step && lanes.length === 1) return withFastMath(run, type, call.flags, lanes);
    return step && [lanes.reduce((total, lane) => applyToLanes(run, step, [total, lane]))];
  }
  const predicated = /^arm\.mve\.(add|sub|mul|and|orr|eor)\.predicated$/.exec(name)?.[1];
  if (predicated && type.scalar.kind === 'integer') {
    const results = lanewise(
      run,
      type,
      integerBinary(predicated.replace('orr', 'or').replace('eor', 'xor')),
      args.slice(0, 2),
    );
    return args[2].length === results.length
      ? results.map((lane, index) => selectLane(run, args[2][index], lane, args[3][index]))
      : undefined;
  }
  const atLane = positional(run, name, call);
  if (atLane) return laneTypes(type).map((_, lane) => applyToLanes(run, atLane(lane), column(args, 0)));
  const operation = laneOperation(run, name, call.args[0]?.type.scalar, call);
  return operation ? lanewise(run, type, operation, args) : movedLanes(name, call, args);
}
