import {
  AllocaInst,
  Argument,
  CallInst,
  type DataLayout,
  GlobalVariable,
  type Instruction,
  LoadInst,
  StoreInst,
  type Value,
} from '@defuse/ir';
import { accessOfCall, mayReadMemory, mayWriteMemory } from './effects';
import { accessSize, splitPointer, underlyingObject } from './pointers';

export interface MemoryLocation {
  readonly pointer: Value;
  /** In bytes. Undefined stands for any part of the pointer's object, before the pointer too. */
  readonly size: number | undefined;
}

/** `must` means the same address; `may` also covers a partial overlap. */
export type AliasResult = 'no' | 'may' | 'must';

export function locationOf(access: LoadInst | StoreInst, layout: DataLayout): MemoryLocation {
  return {
    pointer: access.pointer,
    size: accessSize(access instanceof LoadInst ? access.type : access.value.type, layout),
  };
}

/** An object that no other argument can point into. */
function isLocalObject(object: Value): boolean {
  if (object instanceof Argument) return object.attributes.has('noalias') || object.attributes.has('byval');
  return object instanceof AllocaInst || (object instanceof CallInst && object.resultAttributes.has('noalias'));
}

/** Whether accesses through the two pointers never meet, at any offsets and in any iterations of a loop. */
export function pointIntoDistinctObjects(first: Value, second: Value): boolean {
  const objects = [underlyingObject(first), underlyingObject(second)];
  if (objects[0] === objects[1]) return false;
  if (objects.every((object) => isLocalObject(object) || object instanceof GlobalVariable)) return true;
  return objects.some((object, index) => isLocalObject(object) && objects[1 - index] instanceof Argument);
}

/** Each value is taken to be the same in both pointers, so the answer says nothing about two iterations of a loop. */
export function alias(first: MemoryLocation, second: MemoryLocation, layout: DataLayout): AliasResult {
  if (first.pointer === second.pointer) return 'must';
  if (pointIntoDistinctObjects(first.pointer, second.pointer)) return 'no';
  const a = splitPointer(first.pointer, layout);
  const b = splitPointer(second.pointer, layout);
  if (a.base !== b.base || a.scaledIndices.size !== b.scaledIndices.size) return 'may';
  if ([...a.scaledIndices].some(([index, scale]) => b.scaledIndices.get(index) !== scale)) return 'may';
  if (a.offset === b.offset) return 'must';
  if (first.size === undefined || second.size === undefined || first.pointer.type.kind !== 'pointer') return 'may';
  const distance = BigInt.asIntN(layout.indexType(first.pointer.type.addressSpace).bits, b.offset - a.offset);
  return distance >= first.size || -distance >= second.size ? 'no' : 'may';
}

function mayTouch(instruction: Instruction, location: MemoryLocation, layout: DataLayout): boolean {
  if ((instruction instanceof LoadInst || instruction instanceof StoreInst) && instruction.isSimple) {
    return alias(locationOf(instruction, layout), location, layout) !== 'no';
  }
  if (!(instruction instanceof CallInst) || !accessOfCall(instruction).argumentsOnly) return true;
  return instruction.args.some(
    (arg) => arg.type.scalar.kind === 'pointer' && !pointIntoDistinctObjects(arg, location.pointer),
  );
}

export function mayWriteTo(instruction: Instruction, location: MemoryLocation, layout: DataLayout): boolean {
  return mayWriteMemory(instruction) && mayTouch(instruction, location, layout);
}

export function mayReadFrom(instruction: Instruction, location: MemoryLocation, layout: DataLayout): boolean {
  return mayReadMemory(instruction) && mayTouch(instruction, location, layout);
}
