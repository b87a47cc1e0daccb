/** Stores of a vector's bytes under another type, and stores that cannot run. */
import { defineFold, refuse } from '@defuse/analysis';
import {
  type Builder,
  type DataLayout,
  ExtractElementInst,
  InsertValueInst,
  type Instruction,
  isFixedVector,
  isUndefOrPoison,
  m,
  memberType,
  poison,
  type StoreInst,
  type Type,
  type Value,
  type VectorType,
} from '@defuse/ir';
import { areNumeric } from './basics';

/** Metadata that says nothing about the type that is stored. */
const keptMetadata = ['alias.scope', 'noalias', 'nontemporal', 'llvm.access.group'];

function storeInstead(root: StoreInst, value: Value, builder: Builder, layout: DataLayout): Value {
  const { pointer } = root;
  const space = pointer.type.kind === 'pointer' ? pointer.type.addressSpace : 0;
  const address = builder.bitcast(pointer, builder.module.pointerTo(value.type, space));
  const store = builder.store(value, address, root.align ?? layout.abiAlign(root.value.type));
  for (const kind of keptMetadata) store.setMetadata(kind, root.getMetadata(kind));
  return store;
}

/** `store (bitcast X)` is `store X`, where `X` is a vector. */
export const storeOfBitcast = defineFold({
  name: 'store-of-bitcast',
  pattern: m.store(m.capture('bitcast', m.bitcast(m.any('source'))), m.any()),
  guard({ root, bitcast, source }, { layout }) {
    if (
      !isFixedVector(source.type) ||
      !areNumeric(source.type, bitcast.type) ||
      layout.sizeInBits(source.type.element) % 8 !== 0
    )
      return false;
    // A cast of the pointer would take the place of the one that goes.
    if (root.fn?.module.dialect.typedPointers) return false;
    return root.isSimple || refuse('the store is volatile or atomic');
  },
  rewrite: ({ root, source }, { builder, layout }) => storeInstead(root, source, builder, layout),
});

function isLaidOutAs(aggregate: Type, vector: VectorType, layout: DataLayout): boolean {
  const size = layout.allocSize(vector.element);
  if (8 * size !== layout.sizeInBits(vector.element) || layout.storeSize(aggregate) !== size * vector.length)
    return false;
  if (aggregate.kind !== 'struct') return memberType(aggregate, 0) === vector.element;
  return aggregate.fields.length === vector.length && aggregate.fields.every((field) => field === vector.element);
}

/** A store of an array or a struct that holds the lanes of `X` in order is `store X`. */
export const storeOfUnpackedVector = defineFold({
  name: 'store-of-unpacked-vector',
  pattern: m.store(m.instruction('aggregate'), m.any()),
  guard({ root, aggregate }, { layout }) {
    if (!(aggregate instanceof InsertValueInst) || !(aggregate.element instanceof ExtractElementInst)) return false;
    const { vector } = aggregate.element;
    if (!isFixedVector(vector.type) || !isLaidOutAs(aggregate.type, vector.type, layout)) return false;
    const { length } = vector.type;
    const filled = new Set<number>();
    let insert: Value = aggregate;
    for (let steps = 0; insert instanceof InsertValueInst && filled.size < length && steps < length + 64; steps++) {
      const {
        element,
        indices: [index],
      } = insert;
      const isInPlace = element instanceof ExtractElementInst && element.vector === vector && element.lane === index;
      if (!isInPlace && !filled.has(index)) break;
      filled.add(index);
      insert = insert.aggregate;
    }
    if (filled.size < length) return refuse('not every member is the lane of its own number');
    return root.isSimple ? vector : refuse('the store is volatile or atomic');
  },
  rewrite: ({ root }, { builder, layout }, vector) => storeInstead(root, vector, builder, layout),
});

/** A store through undef or poison is undefined behaviour, so the rest of its block never runs. */
export const afterUndefinedStore = defineFold({
  name: 'after-undefined-store',
  pattern: m.store(m.any(), m.constant('pointer')),
  guard({ root, pointer }) {
    if (!isUndefOrPoison(pointer) || !root.isSimple) return false;
    const rest: Instruction[] = [];
    // A token has no poison to stand in for it.
    for (let next = root.next; next && !next.isTerminator && next.type.kind !== 'token'; next = next.next)
      rest.push(next);
    return rest.length > 0 && rest;
  },
  rewrite({ root }, rewriter, rest) {
    for (const instruction of rest.reverse()) rewriter.replace(instruction, poison(instruction.type));
    return root;
  },
});
