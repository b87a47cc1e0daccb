/** Where a pointer points: its object, its offset there, and how much may be read through it. */
import {
  AllocaInst,
  Argument,
  CallInst,
  CastInst,
  ConstantExpression,
  ConstantInt,
  type DataLayout,
  GetElementPtrInst,
  GlobalVariable,
  memberType,
  type Type,
  type Value,
} from '@defuse/ir';

/** How many casts and getelementptrs a query looks through. */
const stepLimit = 12;

/** A pointer as `base + offset + Σ index × scale` in bytes, modulo the width of its index type. */
export interface PointerParts {
  readonly base: Value;
  readonly offset: bigint;
  readonly scaledIndices: ReadonlyMap<Value, bigint>;
}

interface Step {
  readonly operands: readonly Value[];
  /** Undefined for a bitcast. */
  readonly sourceType: Type | undefined;
}

function stepOf(pointer: Value): Step | undefined {
  if (pointer instanceof GetElementPtrInst) return pointer;
  if (!(pointer instanceof CastInst || pointer instanceof ConstantExpression)) return undefined;
  if (pointer.opcode === 'bitcast') return { operands: pointer.operands, sourceType: undefined };
  if (pointer.opcode !== 'getelementptr') return undefined;
  return { operands: pointer.operands, sourceType: pointer.details.sourceType };
}

function hasScalableSize(type: Type): boolean {
  if (type.kind === 'struct') return type.fields.some(hasScalableSize);
  return type.kind === 'array'
    ? hasScalableSize(type.element)
    : type.kind === 'target' || (type.kind === 'vector' && type.scalable);
}

/** The bytes that an access of this type touches, unless that is known only at run time. */
export function accessSize(type: Type, layout: DataLayout): number | undefined {
  return hasScalableSize(type) ? undefined : layout.storeSize(type);
}

/** What the pointer was derived from by casts and getelementptrs. */
export function underlyingObject(pointer: Value): Value {
  let object = pointer;
  for (let steps = 0, step = stepOf(object); step && steps < stepLimit; steps++, step = stepOf(object))
    object = step.operands[0];
  return object;
}

export function splitPointer(pointer: Value, layout: DataLayout): PointerParts {
  const scaledIndices = new Map<Value, bigint>();
  let base = pointer;
  let offset = 0n;
  if (pointer.type.kind !== 'pointer') return { base, offset, scaledIndices };
  for (let steps = 0, step = stepOf(base); step && steps < stepLimit; steps++, step = stepOf(base)) {
    if (step.operands[0].type.kind !== 'pointer' || (step.sourceType && hasScalableSize(step.sourceType))) break;
    let type = step.sourceType as Type;
    for (const [position, index] of step.operands.slice(1).entries()) {
      if (position > 0 && type.kind === 'struct') {
        const field = Number((index as ConstantInt).value);
        offset += BigInt(layout.fieldOffset(type, field));
        type = type.fields[field];
        continue;
      }
      if (position > 0) type = memberType(type, 0) as Type;
      const scale = BigInt(layout.allocSize(type));
      if (index instanceof ConstantInt) offset += index.signedValue * scale;
      else scaledIndices.set(index, (scaledIndices.get(index) ?? 0n) + scale);
    }
    base = step.operands[0];
  }
  return { base, offset: BigInt.asIntN(layout.indexType(pointer.type.addressSpace).bits, offset), scaledIndices };
}

/** The alignment that remains `offset` bytes after an address of alignment `align`. */
export function alignmentAtOffset(align: number, offset: bigint | number): number {
  const bits = BigInt(offset) | BigInt(align);
  return Number(bits & -bits);
}

/** What the definition of a pointer says of the memory at it. */
export function extentOf(object: Value, layout: DataLayout): { size: number; align: number } {
  if (object instanceof AllocaInst) {
    const count = !object.count ? 1 : object.count instanceof ConstantInt ? Number(object.count.value) : 0;
    return { size: count * layout.allocSize(object.allocatedType), align: object.align ?? 1 };
  }
  if (object instanceof GlobalVariable && object.linkage !== 'extern_weak') {
    return { size: layout.storeSize(object.valueType), align: object.align ?? 1 };
  }
  const attributes =
    object instanceof Argument ? object.attributes : object instanceof CallInst ? object.resultAttributes : undefined;
  return {
    size: Number(attributes?.get('dereferenceable')?.value ?? 0),
    align: Number(attributes?.get('align')?.value ?? 1),
  };
}

export function knownAlignment(pointer: Value, layout: DataLayout): number {
  const { base, offset, scaledIndices } = splitPointer(pointer, layout);
  return [offset, ...scaledIndices.values()].reduce(alignmentAtOffset, extentOf(base, layout).align);
}

/** Whether `size` bytes can be read through the pointer without trapping, wherever the pointer is defined. */
export function isDereferenceable(pointer: Value, size: number, layout: DataLayout): boolean {
  const { base, offset, scaledIndices } = splitPointer(pointer, layout);
  return scaledIndices.size === 0 && offset >= 0n && Number(offset) + size <= extentOf(base, layout).size;
}
