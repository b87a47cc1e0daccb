/** What running an instruction can do besides giving its result. */
import { CallInst, ConstantInt, Instruction, MemoryInst, type Value } from '@defuse/ir';

/** Functions of their arguments alone, which never trap. Listed since a declaration may lack its attributes. */
const pureIntrinsics = new RegExp(
  '^llvm\\.(abs|[su]m(in|ax)|[su]cmp|ctpop|ctlz|cttz|bswap|bitreverse|fsh[lr]|[su](add|sub|shl)\\.sat|' +
    '[su](add|sub|mul)\\.with\\.overflow|fabs|copysign|sqrt|fma|fmuladd|m(in|ax)(num|imum)|floor|ceil|trunc|rint|' +
    'nearbyint|round(even)?|sin|cos|powi?|exp2?|log(2|10)?|fpto[su]i\\.sat|is\\.fpclass|ptrmask|vscale|' +
    '(experimental\\.)?(stepvector|vector\\.reduce\\..*)|get\\.active\\.lane\\.mask|arm\\.mve\\.vctp\\d+)$',
);

/** They must stay where they are, but touch no memory that the program can see. */
const markerIntrinsics = /^llvm\.(assume|sideeffect|donothing|experimental\.noalias\.scope\.decl|pseudoprobe)$/;
const readingIntrinsics = /^llvm\.masked\.(load|gather|expandload)$/;
const memoryIntrinsics = /^llvm\.(masked\.|lifetime\.|mem(cpy|move|set))/;

export function isPureIntrinsicCall(value: Value): boolean {
  return value instanceof CallInst && pureIntrinsics.test(value.intrinsicName ?? '');
}

export interface CallAccess {
  readonly reads: boolean;
  readonly writes: boolean;
  /** It reaches visible memory only through its pointer arguments. */
  readonly argumentsOnly: boolean;
}

/** From the call's and the callee's attributes, in both spellings: `readonly argmemonly` and `memory(argmem: read)`. */
export function accessOfCall(call: CallInst): CallAccess {
  const name = call.intrinsicName ?? '';
  if (pureIntrinsics.test(name) || markerIntrinsics.test(name))
    return { reads: false, writes: false, argumentsOnly: true };
  if (readingIntrinsics.test(name)) return { reads: true, writes: false, argumentsOnly: !name.endsWith('gather') };
  if (call.bundles.length > 0) return { reads: true, writes: true, argumentsOnly: false };
  const memory = (call.attributes.get('memory') ?? call.calledFunction?.attributes.get('memory'))?.value ?? 'readwrite';
  const parts = memory.split(',').map((part) => part.trim());
  const touches = !call.hasAttribute('readnone');
  return {
    reads: touches && !call.hasAttribute('writeonly') && parts.some((part) => /read(write)?$/.test(part)),
    writes: touches && !call.hasAttribute('readonly') && parts.some((part) => part.endsWith('write')),
    argumentsOnly:
      ['argmemonly', 'inaccessiblememonly', 'inaccessiblemem_or_argmemonly'].some((name) => call.hasAttribute(name)) ||
      parts.every((part) => /^(argmem|inaccessiblemem)|none$/.test(part)),
  };
}

const opaqueOpcodes = new Set(['va_arg', 'catchpad', 'catchret', 'cleanuppad', 'cleanupret']);

export function mayReadMemory(instruction: Instruction): boolean {
  if (instruction instanceof CallInst) return accessOfCall(instruction).reads;
  if (instruction instanceof MemoryInst) return instruction.opcode !== 'store' || !instruction.isSimple;
  return opaqueOpcodes.has(instruction.opcode);
}

/** A volatile or atomic load counts as a write, since other accesses may not cross it freely. */
export function mayWriteMemory(instruction: Instruction): boolean {
  if (instruction instanceof CallInst) return accessOfCall(instruction).writes;
  if (instruction instanceof MemoryInst) return instruction.opcode !== 'load' || !instruction.isSimple;
  return opaqueOpcodes.has(instruction.opcode);
}

/** Once it starts, the next instruction runs too, unless the behaviour is undefined. */
export function alwaysContinues(instruction: Instruction): boolean {
  if (instruction.isTerminator) return false;
  if (instruction instanceof MemoryInst) return !instruction.volatile;
  if (!(instruction instanceof CallInst)) return true;
  const name = instruction.intrinsicName ?? '';
  if ([pureIntrinsics, markerIntrinsics, memoryIntrinsics].some((pattern) => pattern.test(name))) return true;
  return instruction.hasAttribute('nounwind') && instruction.hasAttribute('willreturn');
}

/** Whether it must be kept even when nothing uses its result. */
export function hasSideEffects(instruction: Instruction): boolean {
  if (instruction instanceof CallInst) {
    if (instruction.isIntrinsic('llvm.assume')) {
      const [condition] = instruction.operands;
      return !(condition instanceof ConstantInt && !condition.isZero && instruction.bundles.length === 0);
    }
    const isMarker = markerIntrinsics.test(instruction.intrinsicName ?? '');
    if (isMarker || instruction.tail === 'musttail' || instruction.type.kind === 'token') return true;
  }
  return instruction.opcode === 'landingpad' || mayWriteMemory(instruction) || !alwaysContinues(instruction);
}

export function isDead(instruction: Instruction): boolean {
  return !instruction.isUsed && !hasSideEffects(instruction);
}

/** Erases those of the candidates that are dead, and then whatever only they used. Returns how many it erased. */
export function eraseDeadCode(candidates: Iterable<Value>): number {
  const pending = [...candidates];
  let erased = 0;
  for (let value = pending.pop(); value; value = pending.pop()) {
    if (!(value instanceof Instruction) || !value.parent || !isDead(value)) continue;
    value.erase();
    erased++;
    for (const operand of value.operands) pending.push(operand);
  }
  return erased;
}
