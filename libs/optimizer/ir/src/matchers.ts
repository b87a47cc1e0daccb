/**
 * Composable patterns over values. `match(value, m.add(m.any('x'), m.int('c')))` gives `{x, c}`, typed by the pattern,
 * or undefined. A name that stands twice must capture the same thing twice.
 */
import {
  Constant,
  ConstantFloat,
  type ConstantInt,
  constantLanes,
  integerOrSplat,
  isUndefOrPoison,
  PoisonValue,
  UndefValue,
} from './constants';
import { Instruction } from './instruction';
import {
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  ExtractElementInst,
  InsertElementInst,
  LoadInst,
  PhiInst,
  SelectInst,
  ShuffleVectorInst,
  StoreInst,
  UnaryInst,
} from './instructions';
import {
  type BinaryOpcode,
  type CastOpcode,
  type CompareOpcode,
  type FloatPredicate,
  type IntegerPredicate,
  isCommutative,
  type Predicate,
  swappedPredicate,
} from './opcodes';
import type { Value } from './values';

/** The captures so far, newest first. It is never changed, so an alternative that fails leaves nothing behind. */
interface Bindings {
  readonly name: string;
  readonly captured: unknown;
  readonly earlier: Bindings | undefined;
}

/** The rest of the match. Calling it again with other bindings is how a commuted form backtracks. */
type Rest = (bindings: Bindings | undefined) => boolean;

export interface Pattern<Captures = unknown, Matched extends Value = Value> {
  /** @internal */
  readonly test: (value: Value, bindings: Bindings | undefined, rest: Rest) => boolean;
  /** Only for the type checker. */
  readonly types?: { readonly captures: Captures; readonly matched: Matched };
}

export type CapturesOf<P> = P extends Pattern<infer Captures> ? Captures : never;
type Capture<Name extends string, T> = [Name] extends [never] ? unknown : { readonly [Key in Name]: T };
type AllCaptures<Patterns> = Patterns extends readonly [infer First, ...infer Others]
  ? CapturesOf<First> & AllCaptures<Others>
  : unknown;

export function match<Captures>(value: Value | undefined, pattern: Pattern<Captures>): (Captures & object) | undefined {
  if (!value) return undefined;
  let captures: Record<string, unknown> | undefined;
  pattern.test(value, undefined, (bindings) => {
    captures = {};
    for (let binding = bindings; binding; binding = binding.earlier) captures[binding.name] = binding.captured;
    return true;
  });
  return captures as (Captures & object) | undefined;
}

function bind(name: string | undefined, captured: unknown, bindings: Bindings | undefined, rest: Rest): boolean {
  if (name === undefined) return rest(bindings);
  for (let binding = bindings; binding; binding = binding.earlier) {
    if (binding.name !== name) continue;
    const sameMask = Array.isArray(captured) && String(captured) === String(binding.captured);
    return (binding.captured === captured || sameMask) && rest(bindings);
  }
  return rest({ name, captured, earlier: bindings });
}

function inTurn(
  patterns: readonly Pattern[],
  values: readonly Value[],
  bindings: Bindings | undefined,
  rest: Rest,
  at = 0,
): boolean {
  if (at === patterns.length) return rest(bindings);
  return patterns[at].test(values[at], bindings, (next) => inTurn(patterns, values, next, rest, at + 1));
}

/** A pattern without operands, which captures what `read` gives unless that is undefined. */
function leaf<T, Matched extends Value>(read: (value: Value) => T | undefined) {
  return <Name extends string = never>(name?: Name): Pattern<Capture<NoInfer<Name>, T>, Matched> => ({
    test(value, bindings, rest) {
      const captured = read(value);
      return captured !== undefined && bind(name, captured, bindings, rest);
    },
  });
}

function when<Matched extends Value>(accepts: (value: Value) => boolean) {
  return leaf<Matched, Matched>((value) => (accepts(value) ? (value as Matched) : undefined));
}

function node<Captures, Matched extends Instruction>(
  kind: abstract new (...args: never[]) => Matched,
  opcode: string | undefined,
  operands: readonly Pattern[],
): Pattern<Captures, Matched> {
  return {
    test: (value, bindings, rest) =>
      value instanceof kind &&
      (opcode === undefined || value.opcode === opcode) &&
      inTurn(operands, value.operands, bindings, rest),
  };
}

function binary(opcode: BinaryOpcode | undefined) {
  return <A, B>(left: Pattern<A>, right: Pattern<B>): Pattern<A & B, BinaryInst> =>
    node(BinaryInst, opcode, [left, right]);
}

function commuted(opcode: BinaryOpcode | undefined) {
  return <A, B>(left: Pattern<A>, right: Pattern<B>): Pattern<A & B, BinaryInst> => ({
    test: (value, bindings, rest) =>
      value instanceof BinaryInst &&
      (opcode === undefined || value.opcode === opcode) &&
      (inTurn([left, right], value.operands, bindings, rest) ||
        (isCommutative(value.opcode) && inTurn([left, right], [value.right, value.left], bindings, rest))),
  });
}

function cast(opcode: CastOpcode | undefined) {
  return <A>(source: Pattern<A>): Pattern<A, CastInst> => node(CastInst, opcode, [source]);
}

/** The first argument names the predicate's capture. A commuted match captures the swapped predicate. */
function compare<P extends Predicate>(opcode: CompareOpcode | undefined, commutes: boolean) {
  return <Name extends string, A, B>(
    name: Name,
    left: Pattern<A>,
    right: Pattern<B>,
  ): Pattern<Capture<Name, P> & A & B, CompareInst> => ({
    test(value, bindings, rest) {
      if (!(value instanceof CompareInst) || (opcode !== undefined && value.opcode !== opcode)) return false;
      const attempt = (predicate: Predicate, operands: readonly Value[]): boolean =>
        bind(name, predicate, bindings, (next) => inTurn([left, right], operands, next, rest));
      return (
        attempt(value.predicate, value.operands) ||
        (commutes && attempt(swappedPredicate(value.predicate), [value.right, value.left]))
      );
    },
  });
}

function where<A, Matched extends Value>(
  pattern: Pattern<A, Matched>,
  accepts: (value: Matched) => boolean,
): Pattern<A, Matched> {
  return {
    test: (value, bindings, rest) => pattern.test(value, bindings, (next) => accepts(value as Matched) && rest(next)),
  };
}

const allOnes = when<Constant>((value) => value instanceof Constant && value.isAllOnes);
const zero = when<Constant>((value) => value instanceof Constant && value.isZero);

export const m = {
  any: when<Value>(() => true),
  specific: <Matched extends Value>(wanted: Matched): Pattern<unknown, Matched> =>
    when<Matched>((value) => value === wanted)(),
  instruction: when<Instruction>((value) => value instanceof Instruction),
  phi: when<PhiInst>((value) => value instanceof PhiInst),
  /** Any constant, also a global's address or a constant expression. */
  constant: when<Constant>((value) => value instanceof Constant),
  /** A scalar integer or a splat of one with no undef lanes. It captures the scalar. */
  int: leaf<ConstantInt, Constant>(integerOrSplat),
  /** The integer, or a splat of it. A negative number stands for its two's complement. */
  specificInt: (wanted: number | bigint): Pattern<unknown, Constant> =>
    when<Constant>((value) => {
      const found = integerOrSplat(value);
      return found !== undefined && (found.value === BigInt(wanted) || found.signedValue === BigInt(wanted));
    })(),
  /** A scalar float or a splat of one. It captures the scalar. */
  float: leaf<ConstantFloat, Constant>((value) => {
    const scalar = value instanceof Constant ? (value.splatValue ?? value) : undefined;
    return scalar instanceof ConstantFloat ? scalar : undefined;
  }),
  /** A fixed-length vector constant. It captures the lanes. */
  lanes: leaf<readonly Constant[], Constant>(constantLanes),
  zero,
  allOnes,
  /** `undef` alone. */
  undef: when<UndefValue>((value) => value instanceof UndefValue),
  poison: when<PoisonValue>((value) => value instanceof PoisonValue),
  undefOrPoison: when<UndefValue | PoisonValue>(isUndefOrPoison),

  /** Also captures the value that `pattern` matched. */
  capture: <Name extends string, A, Matched extends Value>(
    name: Name,
    pattern: Pattern<A, Matched>,
  ): Pattern<A & Capture<Name, Matched>, Matched> => ({
    test: (value, bindings, rest) => pattern.test(value, bindings, (next) => bind(name, value, next, rest)),
  }),
  oneUse: <A, Matched extends Value>(pattern: Pattern<A, Matched>): Pattern<A, Matched> => ({
    test: (value, bindings, rest) => value.hasOneUse && pattern.test(value, bindings, rest),
  }),
  where,
  /** An instruction that has all these bits of `Flag`. */
  withFlags: <A, Matched extends Instruction>(flags: number, pattern: Pattern<A, Matched>): Pattern<A, Matched> =>
    where(pattern, (instruction) => instruction.hasFlags(flags)),
  either: <A, B, M extends Value, N extends Value>(
    first: Pattern<A, M>,
    second: Pattern<B, N>,
  ): Pattern<A | B, M | N> => ({
    test: (value, bindings, rest) => first.test(value, bindings, rest) || second.test(value, bindings, rest),
  }),
  both: <A, B, M extends Value, N extends Value>(
    first: Pattern<A, M>,
    second: Pattern<B, N>,
  ): Pattern<A & B, M & N> => ({
    test: (value, bindings, rest) => inTurn([first, second], [value, value], bindings, rest),
  }),

  binary: binary(undefined),
  add: binary('add'),
  sub: binary('sub'),
  mul: binary('mul'),
  udiv: binary('udiv'),
  sdiv: binary('sdiv'),
  urem: binary('urem'),
  srem: binary('srem'),
  shl: binary('shl'),
  lshr: binary('lshr'),
  ashr: binary('ashr'),
  and: binary('and'),
  or: binary('or'),
  xor: binary('xor'),
  fadd: binary('fadd'),
  fsub: binary('fsub'),
  fmul: binary('fmul'),
  fdiv: binary('fdiv'),
  frem: binary('frem'),
  /** The operands in either order, where the operation allows that. */
  commuted: {
    binary: commuted(undefined),
    add: commuted('add'),
    mul: commuted('mul'),
    and: commuted('and'),
    or: commuted('or'),
    xor: commuted('xor'),
    fadd: commuted('fadd'),
    fmul: commuted('fmul'),
    icmp: compare<IntegerPredicate>('icmp', true),
    fcmp: compare<FloatPredicate>('fcmp', true),
  },
  not: <A>(operand: Pattern<A>): Pattern<A, BinaryInst> => commuted('xor')(operand, allOnes()),
  neg: <A>(operand: Pattern<A>): Pattern<A, BinaryInst> => binary('sub')(zero(), operand),
  fneg: <A>(operand: Pattern<A>): Pattern<A, UnaryInst> => node(UnaryInst, 'fneg', [operand]),
  freeze: <A>(operand: Pattern<A>): Pattern<A, UnaryInst> => node(UnaryInst, 'freeze', [operand]),

  compare: compare<Predicate>(undefined, false),
  icmp: compare<IntegerPredicate>('icmp', false),
  fcmp: compare<FloatPredicate>('fcmp', false),

  cast: cast(undefined),
  trunc: cast('trunc'),
  zext: cast('zext'),
  sext: cast('sext'),
  fptrunc: cast('fptrunc'),
  fpext: cast('fpext'),
  fptoui: cast('fptoui'),
  fptosi: cast('fptosi'),
  uitofp: cast('uitofp'),
  sitofp: cast('sitofp'),
  ptrtoint: cast('ptrtoint'),
  inttoptr: cast('inttoptr'),
  bitcast: cast('bitcast'),
  addrspacecast: cast('addrspacecast'),

  select: <A, B, C>(
    condition: Pattern<A>,
    whenTrue: Pattern<B>,
    whenFalse: Pattern<C>,
  ): Pattern<A & B & C, SelectInst> => node(SelectInst, undefined, [condition, whenTrue, whenFalse]),
  extractElement: <A, B>(vector: Pattern<A>, index: Pattern<B>): Pattern<A & B, ExtractElementInst> =>
    node(ExtractElementInst, undefined, [vector, index]),
  insertElement: <A, B, C>(
    vector: Pattern<A>,
    element: Pattern<B>,
    index: Pattern<C>,
  ): Pattern<A & B & C, InsertElementInst> => node(InsertElementInst, undefined, [vector, element, index]),
  /** The last argument names the mask's capture. */
  shuffle: <A, B, Name extends string = never>(
    left: Pattern<A>,
    right: Pattern<B>,
    mask?: Name,
  ): Pattern<A & B & Capture<NoInfer<Name>, readonly number[]>, ShuffleVectorInst> => ({
    test: (value, bindings, rest) =>
      value instanceof ShuffleVectorInst &&
      inTurn([left, right], value.operands, bindings, (next) => bind(mask, value.mask, next, rest)),
  }),
  load: <A>(pointer: Pattern<A>): Pattern<A, LoadInst> => node(LoadInst, undefined, [pointer]),
  store: <A, B>(value: Pattern<A>, pointer: Pattern<B>): Pattern<A & B, StoreInst> =>
    node(StoreInst, undefined, [value, pointer]),
  /** A call of the intrinsic, named without its type suffixes, whose first arguments match. */
  intrinsic: <const Args extends readonly Pattern[]>(
    name: string,
    ...args: Args
  ): Pattern<AllCaptures<Args>, CallInst> => ({
    test: (value, bindings, rest) =>
      value instanceof CallInst &&
      value.isIntrinsic(name) &&
      args.length <= value.argumentCount &&
      inTurn(args, value.operands, bindings, rest),
  }),
};
