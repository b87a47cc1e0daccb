/** Recognises a phi that accumulates with one associative operation, so that each lane can keep its own total. */
import { isInvariant, isPowerOfTwo, type Loop, type LoopEvolution } from '@defuse/analysis';
import {
  BinaryInst,
  CallInst,
  CompareInst,
  ConstantInt,
  fastMathFlags,
  Flag,
  type Instruction,
  PhiInst,
  SelectInst,
  StoreInst,
  type Value,
} from '@defuse/ir';
import { because, type Refusal } from '../refusal';

/** `any` replaces the start by one fixed value as soon as a condition holds. */
export type ReductionKind =
  'add' | 'mul' | 'and' | 'or' | 'xor' | 'smin' | 'smax' | 'umin' | 'umax' | 'fadd' | 'fmul' | 'fmin' | 'fmax' | 'any';

export interface Reduction {
  readonly phi: PhiInst;
  readonly kind: ReductionKind;
  /** The phi and every running total computed from it. */
  readonly chain: ReadonlySet<Value>;
  /** The total at the end of an iteration. */
  readonly result: Value;
  /** The fast-math flags that all the steps have. */
  readonly flags: number;
  /** A floating minimum or maximum that has to pass over NaNs, as C's `fmin` and `fmax` do. */
  readonly skipsNaNs: boolean;
  /** The low bits that the loop cuts the total down to. Only they are right in the lanes' totals. */
  readonly lowBits?: ConstantInt;
  /** The fixed value of an `any`. */
  readonly replacement?: Value;
  /** Stores of running totals to one fixed address. The last stores the result, and is the only one that shows. */
  readonly stores: readonly StoreInst[];
}

interface Step {
  /** Undefined for a step that only chooses between running totals. */
  readonly kind?: ReductionKind;
  readonly flags?: number;
  readonly replacement?: Value;
  readonly link?: Instruction;
}

const binaryKinds: Partial<Record<string, ReductionKind>> = {
  add: 'add',
  sub: 'add',
  mul: 'mul',
  and: 'and',
  or: 'or',
  xor: 'xor',
  fadd: 'fadd',
  fsub: 'fadd',
  fmul: 'fmul',
};
const intrinsicKinds: Partial<Record<string, ReductionKind>> = {
  'llvm.smin': 'smin',
  'llvm.smax': 'smax',
  'llvm.umin': 'umin',
  'llvm.umax': 'umax',
  'llvm.fmuladd': 'fadd',
  'llvm.minnum': 'fmin',
  'llvm.maxnum': 'fmax',
  'llvm.minimum': 'fmin',
  'llvm.maximum': 'fmax',
};

/** The order that an intrinsic takes the least or the greatest in. */
export function extremeOfCall(call: CallInst): ReductionKind | undefined {
  const kind = intrinsicKinds[call.intrinsicName ?? ''];
  return kind === 'fadd' ? undefined : kind;
}

/** The phis, then all that one iteration computes from them. Branches and other phis of the header are included. */
export function dependentsOf(phis: readonly PhiInst[], loop: Loop): Set<Value> {
  const dependents = new Set<Value>(phis);
  for (const value of dependents) {
    if (value instanceof PhiInst && value.parent === loop.header && !phis.includes(value)) continue;
    for (const user of value.users) if (loop.contains(user)) dependents.add(user);
  }
  return dependents;
}

/** Undefined where the phi's next value does not depend on it. */
export function findReduction(phi: PhiInst, evolution: LoopEvolution): Reduction | Refusal | undefined {
  const { loop } = evolution;
  const result = phi.incomingFor(evolution.latch)!;
  const dependents = dependentsOf([phi], loop);
  if (!dependents.has(result)) return undefined;

  const refuse = (cause: string | Refusal): Refusal => because`${phi} is carried between iterations, and ${cause}`;
  const members = evolution.inOrder([...dependents].slice(1) as Instruction[]);
  if (members.some((member) => member.isTerminator)) return refuse('a branch depends on it');
  const stores = members.filter((member) => member instanceof StoreInst);
  const links = members.filter((member) => !(member instanceof StoreInst) && !isExtremeTest(member));
  const chain = new Set<Value>([phi, ...links]);
  let steps: Step[] = [];
  for (const link of links) {
    const isOwnStep = link.type === phi.type && !(link instanceof PhiInst && link.parent === loop.header);
    const step = isOwnStep && classify(link, dependents, evolution);
    if (!step) return refuse(because`its use in ${link} (${link.opcode}) is not a step of a reduction`);
    if (step.kind) steps.push({ ...step, link });
  }
  if (steps.length === 0 || !chain.has(result)) return refuse('is no induction, reduction or recurrence');
  const lowBits = stores.length === 0 ? lowBitsOf(phi, result, steps) : undefined;
  if (lowBits) steps = steps.filter((step) => step.kind !== 'and');
  const [{ kind, replacement }] = steps;
  if (steps.some((step) => step.kind !== kind || step.replacement !== replacement))
    return refuse('mixes different operations');

  const flags = steps.reduce((common, step) => common & (step.flags ?? 0), fastMathFlags);
  if ((kind === 'fadd' || kind === 'fmul') && !(flags & Flag.reassoc)) {
    return refuse('reordering this floating-point reduction needs the reassoc flag');
  }
  const skipsNaNs = (kind === 'fmin' || kind === 'fmax') && !(flags & Flag.nnan && flags & Flag.nsz);
  if (skipsNaNs && !steps.every(({ link }) => link instanceof CallInst && link.intrinsicName!.endsWith('num'))) {
    return refuse('reordering this floating-point minimum or maximum needs the nnan and nsz flags');
  }
  if (stores.length > 0 && !onlyLastStoreShows(stores, result, evolution)) return refuse('its running total is stored');
  return { phi, kind: kind!, chain, result, flags, skipsNaNs, lowBits, replacement, stores };
}

/** The mask of `(total + x) & 255` or `(total & 255) + x`. No step of these kinds carries from high bits to low ones. */
function lowBitsOf(phi: PhiInst, result: Value, steps: readonly Step[]): ConstantInt | undefined {
  const cuts = steps.filter(({ kind }) => kind === 'and').map(({ link }) => link!);
  const mask = cuts[0]?.operands[1];
  if (!(mask instanceof ConstantInt) || !isPowerOfTwo(mask.value + 1n) || cuts.length === steps.length)
    return undefined;
  const isCutEachTime = cuts.includes(result as Instruction) || phi.users.every((user) => cuts.includes(user));
  const isUniform = steps.every(({ kind, link }) =>
    kind === 'and' ? link!.operands[1] === mask : /^(add|mul|or|xor)$/.test(kind!),
  );
  return isCutEachTime && isUniform ? mask : undefined;
}

function onlyLastStoreShows(stores: readonly StoreInst[], result: Value, evolution: LoopEvolution): boolean {
  const last = stores.at(-1)!;
  if (!evolution.describes(last.pointer.type)) return false;
  const address = evolution.of(last.pointer);
  const isSamePlace = ({ pointer, value }: StoreInst): boolean =>
    pointer === last.pointer && value.type === result.type;
  return (
    isInvariant(address) && stores.every(isSamePlace) && last.value === result && evolution.runsAlways(last.parent!)
  );
}

/** A comparison whose only job is to pick the lesser or the greater of its operands. */
function isExtremeTest(instruction: Instruction): boolean {
  const [select] = instruction.users;
  return (
    instruction.hasOneUse && select instanceof SelectInst && select.condition === instruction && !!extremeKind(select)
  );
}

function extremeKind({ condition, whenTrue, whenFalse, type }: SelectInst): ReductionKind | undefined {
  if (!(condition instanceof CompareInst) || type.kind === 'pointer') return undefined;
  const { left, right, predicate } = condition;
  const order = /^[osu]([lg])[te]$/.exec(predicate)?.[1];
  const isDirect = left === whenTrue && right === whenFalse;
  if (!order || !(isDirect || (left === whenFalse && right === whenTrue))) return undefined;
  return `${type.kind === 'float' ? 'f' : predicate[0]}${(order === 'l') === isDirect ? 'min' : 'max'}` as ReductionKind;
}

function classify(link: Instruction, dependents: ReadonlySet<Value>, evolution: LoopEvolution): Step | undefined {
  const carried = link.operands.flatMap((operand, index) => (dependents.has(operand) ? [index] : []));
  const flags = link.flags | flagsOfFunction(link);
  if (link instanceof BinaryInst) {
    const kind = binaryKinds[link.opcode];
    return kind && carried.length === 1 && !(link.opcode.endsWith('sub') && carried[0] === 1)
      ? { kind, flags }
      : undefined;
  }
  if (link instanceof CallInst) {
    const kind = intrinsicKinds[link.intrinsicName ?? ''];
    return kind && carried.length === 1 && (kind !== 'fadd' || carried[0] === 2) ? { kind, flags } : undefined;
  }
  if (link instanceof SelectInst && carried[0] === 0) {
    const kind = extremeKind(link);
    return kind && carried.length === 2 ? { kind, flags: flags | (link.condition as CompareInst).flags } : undefined;
  }
  if (!(link instanceof SelectInst || link instanceof PhiInst)) return undefined;
  const others = new Set(
    link.operands.slice(link instanceof SelectInst ? 1 : 0).filter((value) => !dependents.has(value)),
  );
  const [replacement] = others;
  if (!replacement) return {};
  return others.size === 1 && !evolution.loop.contains(replacement) ? { kind: 'any', replacement } : undefined;
}

function flagsOfFunction({ fn }: Instruction): number {
  const when = (attribute: string, flag: number): number => (fn!.attributeValue(attribute) === 'true' ? flag : 0);
  return when('no-nans-fp-math', Flag.nnan) | when('no-signed-zeros-fp-math', Flag.nsz);
}
