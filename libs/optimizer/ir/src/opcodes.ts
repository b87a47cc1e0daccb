export const integerBinaryOpcodes = [
  'add',
  'sub',
  'mul',
  'udiv',
  'sdiv',
  'urem',
  'srem',
  'shl',
  'lshr',
  'ashr',
  'and',
  'or',
  'xor',
] as const;
export const floatBinaryOpcodes = ['fadd', 'fsub', 'fmul', 'fdiv', 'frem'] as const;
export const castOpcodes = [
  'trunc',
  'zext',
  'sext',
  'fptrunc',
  'fpext',
  'fptoui',
  'fptosi',
  'uitofp',
  'sitofp',
  'ptrtoint',
  'ptrtoaddr',
  'inttoptr',
  'bitcast',
  'addrspacecast',
] as const;
export const integerPredicates = ['eq', 'ne', 'ugt', 'uge', 'ult', 'ule', 'sgt', 'sge', 'slt', 'sle'] as const;
/** In the order of their truth tables: bit 0 is equal, bit 1 greater, bit 2 less and bit 3 unordered. */
export const floatPredicates = [
  'false',
  'oeq',
  'ogt',
  'oge',
  'olt',
  'ole',
  'one',
  'ord',
  'uno',
  'ueq',
  'ugt',
  'uge',
  'ult',
  'ule',
  'une',
  'true',
] as const;

export type BinaryOpcode = (typeof integerBinaryOpcodes)[number] | (typeof floatBinaryOpcodes)[number];
export type CastOpcode = (typeof castOpcodes)[number];
export type IntegerPredicate = (typeof integerPredicates)[number];
export type FloatPredicate = (typeof floatPredicates)[number];
export type Predicate = IntegerPredicate | FloatPredicate;
export type CompareOpcode = 'icmp' | 'fcmp';

export type OtherOpcode =
  | 'unreachable'
  | 'resume'
  | 'indirectbr'
  | 'va_arg'
  | 'landingpad'
  | 'catchswitch'
  | 'catchpad'
  | 'cleanuppad'
  | 'catchret'
  | 'cleanupret';

export type Opcode =
  | BinaryOpcode
  | CastOpcode
  | CompareOpcode
  | OtherOpcode
  | 'fneg'
  | 'freeze'
  | 'select'
  | 'phi'
  | 'extractelement'
  | 'insertelement'
  | 'shufflevector'
  | 'extractvalue'
  | 'insertvalue'
  | 'alloca'
  | 'load'
  | 'store'
  | 'getelementptr'
  | 'fence'
  | 'cmpxchg'
  | 'atomicrmw'
  | 'call'
  | 'invoke'
  | 'callbr'
  | 'br'
  | 'switch'
  | 'ret';

export const binaryOpcodeSet: ReadonlySet<string> = new Set([...integerBinaryOpcodes, ...floatBinaryOpcodes]);
export const castOpcodeSet: ReadonlySet<string> = new Set(castOpcodes);

export const terminatorOpcodes: ReadonlySet<Opcode> = new Set<Opcode>([
  'br',
  'switch',
  'ret',
  'unreachable',
  'invoke',
  'callbr',
  'resume',
  'indirectbr',
  'catchswitch',
  'catchret',
  'cleanupret',
]);

const commutativeOpcodes: ReadonlySet<Opcode> = new Set<Opcode>(['add', 'mul', 'and', 'or', 'xor', 'fadd', 'fmul']);

export function isCommutative(opcode: Opcode): boolean {
  return commutativeOpcodes.has(opcode);
}

/** Integer division and remainder: the operations that trap on some operands. */
export function isDivision(opcode: Opcode): boolean {
  return opcode === 'udiv' || opcode === 'sdiv' || opcode === 'urem' || opcode === 'srem';
}

/** `a P b` is `b swapped(P) a`. */
export function swappedPredicate<P extends Predicate>(predicate: P): P {
  return predicate.replace(/(?<=^[osu])[gl](?=[te]$)/, (letter) => (letter === 'g' ? 'l' : 'g')) as P;
}

const inverseIntegerPredicates: Record<IntegerPredicate, IntegerPredicate> = {
  eq: 'ne',
  ne: 'eq',
  ugt: 'ule',
  ule: 'ugt',
  uge: 'ult',
  ult: 'uge',
  sgt: 'sle',
  sle: 'sgt',
  sge: 'slt',
  slt: 'sge',
};

/** `a P b` is `not (a inverse(P) b)`. The opcode is needed since `ult` and its like belong to both. */
export function inversePredicate(opcode: CompareOpcode, predicate: Predicate): Predicate {
  if (opcode === 'icmp') return inverseIntegerPredicates[predicate as IntegerPredicate];
  return floatPredicates[15 - floatPredicates.indexOf(predicate as FloatPredicate)];
}
