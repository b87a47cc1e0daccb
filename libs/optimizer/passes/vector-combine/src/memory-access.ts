/** Vector loads and stores of which only single lanes matter, and loads that are widened at once. */
import {
  alias,
  alignmentAtOffset,
  canCreatePoison,
  cannotBePoison,
  defineFold,
  type FoldQueries,
  forbidsExtraLoads,
  isDereferenceable,
  knownAlignment,
  locationOf,
  mayWriteTo,
  Refusal,
  refuse,
  type Rewriter,
} from '@defuse/analysis';
import {
  BinaryInst,
  CastInst,
  Constant,
  ConstantInt,
  type DataLayout,
  ExtractElementInst,
  Flag,
  i64,
  type Instruction,
  isFixedVector,
  type LoadInst,
  m,
  type MemoryInst,
  primitiveBits,
  type Value,
  type VectorType,
} from '@defuse/ir';
import { ifNoCostlier } from './profit';

/** How many instructions may lie between a load and each use of it, and how many uses it may have. */
const scanLimit = 64;
const userLimit = 256;

/** Metadata that is as true of a part of an access as of the whole. */
const keptMetadata = ['alias.scope', 'noalias', 'nontemporal', 'invariant.load', 'llvm.access.group'];

/** An index that may be used in an address, once the first operand of `toFreeze` is frozen. */
interface SafeIndex {
  readonly index: Value;
  readonly toFreeze?: Instruction;
}

/** The largest result of `x & c`, `x % c`, `x >> c` and `zext x`, whatever `x` is frozen to. */
function largestResult(index: Value): bigint | undefined {
  if (index instanceof CastInst && index.opcode === 'zext' && !canCreatePoison(index))
    return (1n << BigInt(primitiveBits(index.source.type))) - 1n;
  if (!(index instanceof BinaryInst) || !(index.right instanceof ConstantInt) || canCreatePoison(index))
    return undefined;
  const { value, type } = index.right;
  if (index.opcode === 'lshr') return BigInt.asUintN(type.bits, -1n) >> value;
  return index.opcode === 'and' ? value : index.opcode === 'urem' && value > 0n ? value - 1n : undefined;
}

/** An index out of range, or poison, only spoils the vector's value, but would make a scalar access undefined. */
function proveIndex(index: Value, type: VectorType, point: Instruction, { facts }: FoldQueries): SafeIndex | Refusal {
  if (facts.range(index, point).unsignedMax >= type.length) return refuse('the index is not known to be in range');
  if (facts.cannotBePoison(index, point)) return { index };
  const canFreeze = (largestResult(index) ?? Infinity) < type.length && point.fn?.module.dialect.hasFreeze;
  return canFreeze ? { index, toFreeze: index as Instruction } : refuse('the index may be poison');
}

function checkLoad(load: LoadInst, layout: DataLayout): Refusal | undefined {
  const { scalar } = load.type;
  if (!load.isSimple) return refuse('the load is volatile or atomic');
  return layout.sizeInBits(scalar) === 8 * layout.allocSize(scalar)
    ? undefined
    : refuse('the lanes do not have addresses of their own');
}

/** Whether memory still holds what was loaded when each of the users runs. */
function checkUnchanged(load: LoadInst, users: readonly Instruction[], layout: DataLayout): Refusal | undefined {
  if (users.some((user) => user.parent !== load.parent)) return refuse('the load is used in another block');
  const location = locationOf(load, layout);
  const waiting = new Set(users);
  for (let next = load.next, distance = 0; next && waiting.size > 0; next = next.next) {
    if (waiting.delete(next)) distance = 0;
    else if (++distance > scanLimit) return refuse('too many instructions lie between the load and its use');
    else if (mayWriteTo(next, location, layout)) return refuse(`a ${next.opcode} may write the memory in between`);
  }
  return undefined;
}

function alignmentOf(access: MemoryInst, type: VectorType, layout: DataLayout): number {
  return access.align ?? layout.abiAlign(type);
}

/** The address of one lane, and its alignment. */
function addressOfLane(
  load: LoadInst,
  align: number,
  { index, toFreeze }: SafeIndex,
  rewriter: Rewriter,
): [Value, number] {
  const { builder, layout } = rewriter;
  const type = load.type as VectorType;
  if (toFreeze && !cannotBePoison(toFreeze.operands[0])) {
    const [operand] = toFreeze.operands;
    rewriter.setOperand(
      toFreeze,
      0,
      builder.freeze(operand, operand.name && `${operand.name}.frozen`).insertBefore(toFreeze),
    );
  }
  const size = layout.allocSize(type.element);
  if (index instanceof Constant && index.isZero && !builder.module.dialect.typedPointers) return [load.pointer, align];
  // A lane's index is unsigned, and that of a getelementptr is signed.
  const mayLookNegative = 2 ** (primitiveBits(index.type) - 1) < type.length;
  const offset =
    index instanceof ConstantInt ? Number(index.value) : mayLookNegative ? builder.zextOrTrunc(index, i64) : index;
  const address = builder.gep(type, load.pointer, [0, offset], Flag.inbounds);
  return [address, alignmentAtOffset(align, typeof offset === 'number' ? offset * size : size)];
}

function withMetadataOf(original: Instruction, access: Instruction): Instruction {
  for (const kind of keptMetadata) access.setMetadata(kind, original.getMetadata(kind));
  return access;
}

/** `store (insert (load p), s, i), p` is `store s, &p[i]`. */
export const scalarStore = defineFold({
  name: 'scalar-store',
  pattern: m.store(
    m.capture('insert', m.insertElement(m.capture('load', m.load(m.any())), m.any('scalar'), m.any('index'))),
    m.any(),
  ),
  guard({ root, insert, load, index }, queries) {
    const { layout } = queries;
    if (alias(locationOf(load, layout), locationOf(root, layout), layout) !== 'must')
      return refuse('the store may be to another address');
    if (!root.isSimple) return refuse('the store is volatile or atomic');
    if (!insert.hasOneUse) return refuse('the insert has another use');
    return (
      checkLoad(load, layout) ?? checkUnchanged(load, [root], layout) ?? proveIndex(index, insert.type, root, queries)
    );
  },
  rewrite({ root, insert, load, scalar }, rewriter, index) {
    const align = Math.max(...[load, root].map((access) => alignmentOf(access, insert.type, rewriter.layout)));
    return withMetadataOf(root, rewriter.builder.store(scalar, ...addressOfLane(load, align, index, rewriter)));
  },
});

/** `extract (load p), i` is `load &p[i]`, where the vector has no other kind of use. */
export const scalarLoads = defineFold({
  name: 'scalar-loads',
  pattern: m.load(m.any()),
  guard({ root }, queries) {
    const { type } = root;
    const extracts = type.kind === 'vector' && root.usersUpTo(userLimit);
    if (!extracts || extracts.length === 0 || !extracts.every((user) => user instanceof ExtractElementInst))
      return false;
    const { costs, layout } = queries;
    const refusal = checkLoad(root, layout) ?? checkUnchanged(root, extracts, layout);
    if (refusal) return refusal;
    const lanes = new Map<ExtractElementInst, SafeIndex>();
    for (const extract of extracts) {
      const index = proveIndex(extract.index, type, extract, queries);
      if (index instanceof Refusal) return index;
      lanes.set(extract, index);
    }
    const before = extracts.reduce((sum, extract) => sum + costs.instruction(extract), costs.memory(type));
    // On an even trade one load is better than several.
    return ifNoCostlier(
      lanes,
      before,
      extracts.length * costs.memory(type.element) + Number(extracts.length > 1),
      costs,
    );
  },
  rewrite({ root }, rewriter, lanes) {
    const align = alignmentOf(root, root.type as VectorType, rewriter.layout);
    for (const [extract, index] of lanes) {
      const builder = rewriter.builder.before(extract);
      rewriter.replace(
        extract,
        withMetadataOf(root, builder.load(extract.type, ...addressOfLane(root, align, index, rewriter))),
      );
    }
    return root;
  },
});

/** A load that a shuffle pads with poison lanes is a wider load, where the extra bytes are known to be there. */
export const widenLoad = defineFold({
  name: 'widen-load',
  pattern: m.either(
    m.shuffle(m.capture('load', m.oneUse(m.load(m.any()))), m.any(), 'mask'),
    m.shuffle(m.constant('unread'), m.capture('load', m.oneUse(m.load(m.any()))), 'mask'),
  ),
  guard(found, { costs, layout }) {
    const { root, load, mask } = found;
    const first = 'unread' in found ? root.sourceLength : 0;
    const onlyPads = mask.every(
      (element, lane) => element < 0 || (element === first + lane && lane < root.sourceLength),
    );
    if (!isFixedVector(root.type) || mask.length <= root.sourceLength || !onlyPads) return false;
    if (forbidsExtraLoads(load)) return refuse('a sanitizer would see the extra bytes being read');
    if (!isDereferenceable(load.pointer, layout.storeSize(root.type), layout))
      return refuse('the extra bytes may not be there');
    return checkLoad(load, layout) ?? ifNoCostlier(true, costs.memory(load.type), costs.memory(root.type), costs);
  },
  rewrite({ root, load }, { builder, layout }) {
    const align = Math.max(alignmentOf(load, load.type as VectorType, layout), knownAlignment(load.pointer, layout));
    return builder.before(load).load(root.type, load.pointer, align);
  },
});
