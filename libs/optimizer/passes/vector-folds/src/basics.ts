import { cannotBePoison, defineFold, refuse } from '@defuse/analysis';
import {
  Constant,
  constantExpression,
  ConstantInt,
  GetElementPtrInst,
  GlobalValue,
  isFixedVector,
  isUndefOrPoison,
  m,
  poison,
  PoisonValue,
  primitiveBits,
  ShuffleVectorInst,
  type Type,
  type Value,
} from '@defuse/ir';
import { isInsertAtLane, laneInRange, lengthOf, scalarInLane, sourceOfElement } from './lanes';

/** Whether two types are made of plain numbers, between which a bitcast only renames bits. */
export function areNumeric(...types: Type[]): boolean {
  return types.every(
    ({ scalar }) => scalar.kind === 'integer' || (scalar.kind === 'float' && scalar.format !== 'ppc_fp128'),
  );
}

function canBeOutOfRange(index: Value, vector: Value): boolean {
  if (index instanceof PoisonValue) return true;
  const largest =
    index instanceof ConstantInt ? index.value : isUndefOrPoison(index) ? 2 ** primitiveBits(index.type) - 1 : -1;
  return isFixedVector(vector.type) && largest >= vector.type.length;
}

/** An extract or insert beyond the last lane is poison, and an undef index may be taken to lie there. */
export const laneOutOfRange = defineFold({
  name: 'lane-out-of-range',
  pattern: m.either(
    m.extractElement(m.any('vector'), m.constant('index')),
    m.insertElement(m.any('vector'), m.any(), m.constant('index')),
  ),
  guard: ({ vector, index }) => canBeOutOfRange(index, vector),
  rewrite: ({ root }) => poison(root.type),
});

/** `extract (insert V, s, i), i` is `s`, also where other inserts and shuffles lie between. */
export const extractOfKnownLane = defineFold({
  name: 'extract-of-insert',
  pattern: m.extractElement(m.instruction('vector'), m.any('index')),
  guard({ root, vector, index }) {
    if (vector.opcode === 'insertelement' && vector.operands[2] === index) return vector.operands[1];
    const lane = laneInRange(root);
    if (lane !== undefined) return scalarInLane(vector, lane);
    const isSplat = vector instanceof ShuffleVectorInst && vector.mask.every((element) => element <= 0);
    return isSplat && scalarInLane(vector.left, 0);
  },
  rewrite: (_found, _rewriter, scalar) => scalar,
});

/** `extract (insert V, s, i), j` is `extract V, j`. */
export const extractPastInsert = defineFold({
  name: 'extract-past-insert',
  pattern: m.extractElement(m.capture('insert', m.insertElement(m.any('vector'), m.any(), m.any())), m.int()),
  guard: ({ root, insert }) =>
    isInsertAtLane(insert) ? insert.lane !== root.lane : refuse('the insert may be at the same lane'),
  rewrite({ root, vector }, rewriter) {
    rewriter.setOperand(root, 0, vector);
    return root;
  },
});

/** A widened vector that a shuffle needs anyway. Its extracts stay, as `extractsAndInsertsToShuffle` wants them. */
function isWidenedForShuffle(shuffle: ShuffleVectorInst): boolean {
  const isWidening =
    shuffle.mask.length > shuffle.sourceLength &&
    shuffle.mask.every((element, lane) => element < 0 || element === lane);
  return isWidening && (shuffle.usersUpTo(64)?.some((user) => user instanceof ShuffleVectorInst) ?? true);
}

/** `extract (shuffle A, B, mask), i` is an extract of lane `mask[i]` of the operands. Any lane of a splat is its source's. */
export const extractOfShuffle = defineFold({
  name: 'extract-of-shuffle',
  pattern: m.extractElement(m.capture('shuffle', m.shuffle(m.any(), m.any(), 'mask')), m.any()),
  guard({ root, shuffle, mask }) {
    const lane = laneInRange(root);
    if (lane !== undefined) {
      const staysWide = root.parent === shuffle.parent && isWidenedForShuffle(shuffle);
      return !staysWide && sourceOfElement(shuffle, mask[lane]);
    }
    const elements = new Set(mask.filter((element) => element >= 0));
    return elements.size <= 1 ? sourceOfElement(shuffle, [...elements][0] ?? -1) : refuse('the lane is not constant');
  },
  rewrite: (_found, { builder }, source) =>
    source instanceof Constant ? source : builder.extractElement(source.vector, source.lane),
});

/** Inserting poison, or what the lane already holds, changes nothing. Inserting undef does, if the lane may be poison. */
export const needlessInsert = defineFold({
  name: 'needless-insert',
  pattern: m.either(
    m.insertElement(m.any('vector'), m.extractElement(m.any('vector'), m.any('index')), m.any('index')),
    m.insertElement(m.any('vector'), m.any('element'), m.any()),
  ),
  guard(found) {
    if (!('element' in found) || found.element instanceof PoisonValue) return true;
    const { root, vector, element } = found;
    const isHeld = isInsertAtLane(root) && scalarInLane(vector, root.lane) === element;
    if (!isUndefOrPoison(element)) return isHeld;
    // In older dialects a lane that looks undef may be one that a mask leaves open, which newer readers take for poison.
    return (
      (isHeld && root.fn?.module.dialect.hasPoisonInMasks) ||
      cannotBePoison(vector) ||
      refuse('the undef lane would become one that may be poison')
    );
  },
  rewrite: ({ vector }) => vector,
});

/** `insert (insert V, a, i), b, i` is `insert V, b, i`, for a variable `i` too. */
export const overwrittenInsert = defineFold({
  name: 'overwritten-insert',
  pattern: m.insertElement(m.insertElement(m.any('vector'), m.any(), m.any('index')), m.any(), m.any('index')),
  rewrite({ root, vector }, rewriter) {
    rewriter.setOperand(root, 0, vector);
    return root;
  },
});

/** `bitcast (bitcast X)` is one bitcast, or `X`. */
export const bitcastOfBitcast = defineFold({
  name: 'bitcast-of-bitcast',
  pattern: m.bitcast(m.capture('middle', m.bitcast(m.any('source')))),
  guard: ({ root, middle, source }) => areNumeric(root.type, middle.type, source.type),
  rewrite: ({ root, source }, { builder }) => builder.bitcast(source, root.type),
});

/** An address from poison is poison, and one from a global and constant indices is a constant. */
export const constantAddress = defineFold({
  name: 'constant-address',
  pattern: m.instruction(),
  guard({ root }) {
    if (!(root instanceof GetElementPtrInst)) return false;
    const { type, operands, flags, sourceType, pointer, indices } = root;
    if (operands.some((operand) => operand instanceof PoisonValue)) return poison(type);
    const isConstant =
      pointer instanceof GlobalValue &&
      !pointer.isThreadLocal &&
      indices.every((index) => index instanceof ConstantInt);
    // The size of a scalable vector is no constant.
    if (!isConstant || String(sourceType).includes('vscale')) return false;
    return constantExpression('getelementptr', type, operands as Constant[], { flags, sourceType });
  },
  rewrite: (_found, _rewriter, address) => address,
});

/** `select <constants>, A, B` is a shuffle of `A` and `B`, which the shuffle folds see through. */
export const constantSelectToShuffle = defineFold({
  name: 'constant-select-to-shuffle',
  pattern: m.select(m.lanes('conditions'), m.any('whenTrue'), m.any('whenFalse')),
  guard: ({ conditions }) =>
    conditions.every((condition) => condition instanceof ConstantInt || isUndefOrPoison(condition)),
  rewrite: ({ conditions, whenTrue, whenFalse }, { builder }) =>
    builder.shuffle(
      whenTrue,
      whenFalse,
      conditions.map((condition, lane) => (condition.isZero ? lengthOf(whenTrue) + lane : lane)),
    ),
});
