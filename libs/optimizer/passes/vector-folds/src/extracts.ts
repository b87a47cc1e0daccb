import { cannotBeUndefOrPoison, cannotTrap, defineFold, foldExtract, refuse } from '@defuse/analysis';
import {
  BinaryInst,
  type Builder,
  Constant,
  ExtractElementInst,
  type Instruction,
  integerType,
  isFixedVector,
  LoadInst,
  m,
  type PhiInst,
  poison,
  primitiveBits,
  ShuffleVectorInst,
  type Type,
  type Value,
} from '@defuse/ir';
import { areNumeric } from './basics';
import { isInsertAtLane, isLaneWise, laneInRange, lengthOf, repeatOperation, scalarInLane } from './lanes';

const depthLimit = 4;
const userLimit = 16;

/** The lane as a scalar that needs no instruction. `lane` is undefined for an index that may be any. */
function freeScalar(vector: Value, lane: number | undefined): Value | undefined {
  if (vector.type.kind !== 'vector') return vector;
  if (vector instanceof Constant) return foldExtract(vector, lane);
  if (lane !== undefined) return scalarInLane(vector, lane);
  return vector instanceof ShuffleVectorInst && vector.mask.every((element) => element <= 0)
    ? scalarInLane(vector.left, 0)
    : undefined;
}

/** Whether an extract from it folds away, makes an instruction dead, or can become a scalar load. */
function isCheap(vector: Value, lane: number | undefined, depth: number): boolean {
  if (freeScalar(vector, lane) || (lane !== undefined && isInsertAtLane(vector))) return true;
  if (!vector.hasOneUse) return false;
  if (vector instanceof LoadInst) return true;
  if (!isLaneWise(vector) || depth >= depthLimit) return false;
  const costly = vector.operands.filter((operand) => !isCheap(operand, lane, depth + 1)).length;
  return costly <= 1 && costly < vector.operands.length;
}

/** `extract (op A, B), i` is `op (extract A, i), (extract B, i)`, where no more than one of the new extracts is costly. */
export const scalarizeExtract = defineFold({
  name: 'scalarize-extract',
  pattern: m.extractElement(m.instruction('operation'), m.any('index')),
  guard({ root, operation, index }) {
    if (!isLaneWise(operation)) return false;
    const lane = laneInRange(root);
    if (!operation.hasOneUse) return refuse('the vector operation has another use');
    if (operation.operands.filter((operand) => !isCheap(operand, lane, 0)).length > 1)
      return refuse('no operand is cheap to extract from');
    if (lane !== undefined) return true;
    if (operation instanceof BinaryInst && !cannotTrap(operation.opcode, operation.right)) {
      return refuse('a lane out of range would make the division trap');
    }
    const extracts = operation.operands.filter((operand) => !freeScalar(operand, lane)).length;
    return (
      extracts <= 1 ||
      cannotBeUndefOrPoison(index) ||
      refuse('an undef index could choose another lane of each operand')
    );
  },
  rewrite({ root, operation, index }, { builder }) {
    const scalars = operation.operands.map(
      (operand) => freeScalar(operand, laneInRange(root)) ?? builder.extractElement(operand, index),
    );
    return repeatOperation(builder, operation, scalars);
  },
});

/** The one lane that a loop's vector phi is read in, where its only other use is a cheap step that feeds it again. */
function onlyLaneOf(phi: PhiInst): { lane: number; extracts: ExtractElementInst[] } | undefined {
  const users = phi.usersUpTo(userLimit) ?? [];
  const extracts = users.filter((user) => user instanceof ExtractElementInst);
  const [step, ...others] = users.filter((user) => !(user instanceof ExtractElementInst));
  const lane = extracts.length > 0 ? laneInRange(extracts[0]) : undefined;
  if (lane === undefined || extracts.some((extract) => extract.lane !== lane) || !step || others.length > 0)
    return undefined;
  const isStep = isLaneWise(step) && step.hasOneUse && step.users[0] === phi;
  const isCheapStep = isStep && step.operands.every((operand) => operand === phi || isCheap(operand, lane, 0));
  return isCheapStep && !(step instanceof BinaryInst && !cannotTrap(step.opcode, step.right))
    ? { lane, extracts }
    : undefined;
}

/** A vector recurrence of which one lane is read is a recurrence on that lane. `scalarizeExtract` then converts its step. */
export const scalarizePhi = defineFold({
  name: 'scalarize-phi',
  pattern: m.phi(),
  guard({ root }) {
    const read = root.type.kind === 'vector' && onlyLaneOf(root);
    if (!read) return false;
    const hasRoom = [root.parent, ...root.blocks].every((block) => block?.firstInsertionPoint);
    return hasRoom && root.incoming.every(({ value, block }) => value !== block.last)
      ? read
      : refuse('an edge has no room for an extract');
  },
  rewrite({ root }, rewriter, { lane, extracts }) {
    const { builder } = rewriter;
    const scalar = builder.phi(root.type.scalar);
    for (const { value, block } of root.incoming) {
      scalar.addIncoming(
        scalar.incomingFor(block) ?? builder.before(block.last as Instruction).extractElement(value, lane),
        block,
      );
    }
    for (const extract of extracts) rewriter.replace(extract, scalar);
    return builder.after(root).insertElement(poison(root.type), scalar, lane);
  },
});

/** The bits of `whole` from `shift` up, as a value of the given type. */
function buildPart(builder: Builder, whole: Value, shift: number, type: Type): Value {
  if (primitiveBits(whole.type) === primitiveBits(type)) return builder.bitcast(whole, type);
  const bits = builder.bitcast(whole, integerType(primitiveBits(whole.type)));
  const part = builder.cast('trunc', shift === 0 ? bits : builder.lshr(bits, shift), integerType(primitiveBits(type)));
  return builder.bitcast(part, type);
}

/** A lane of a bitcast is a part of the scalar that it came from: the first part is the lowest, or on big-endian targets the highest. */
export const extractOfBitcast = defineFold({
  name: 'extract-of-bitcast',
  pattern: m.extractElement(m.capture('bitcast', m.bitcast(m.any('source'))), m.int()),
  guard({ root, bitcast, source }, { layout }) {
    const lane = laneInRange(root);
    if (lane === undefined || !areNumeric(source.type, root.type)) return false;
    const isVector = source.type.kind === 'vector';
    if (!isVector && !isFixedVector(bitcast.type)) return false;
    const parts = lengthOf(bitcast) / (isVector ? lengthOf(source) : 1);
    const whole = !Number.isInteger(parts)
      ? undefined
      : isVector
        ? scalarInLane(source, Math.floor(lane / parts))
        : source;
    if (!whole) return false;
    const shift = primitiveBits(root.type) * (layout.isBigEndian ? parts - 1 - (lane % parts) : lane % parts);
    if (parts === 1 || whole instanceof Constant) return { whole, shift };
    if (shift > 0 && !isVector && primitiveBits(whole.type) > Math.max(64, ...layout.nativeIntegerBits)) {
      return refuse('the integer is too wide to shift cheaply');
    }
    const added = 1 + Number(shift > 0) + [whole, root].filter(({ type }) => type.kind === 'float').length;
    const removed = !bitcast.hasOneUse ? 1 : !isVector || source.hasOneUse ? 3 : 2;
    return added <= removed ? { whole, shift } : refuse('shifting and casting would take more instructions');
  },
  rewrite: ({ root }, { builder }, { whole, shift }) => buildPart(builder, whole, shift, root.type),
});
