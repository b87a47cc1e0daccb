/** Lanes that nothing reads need not be computed. */
import { cannotTrap, defineFold, type Rewriter } from '@defuse/analysis';
import {
  BinaryInst,
  CastInst,
  constantLanes,
  ExtractElementInst,
  InsertElementInst,
  Instruction,
  isFixedVector,
  m,
  poison,
  PoisonValue,
  ShuffleVectorInst,
  type Value,
} from '@defuse/ir';
import { continuesInsertChain, isInsertAtLane, isLaneWise, laneInRange, lengthOf } from './lanes';

/** How deep the search goes. An insert costs less than other operations, so that a whole vector's inserts fit. */
const depthLimit = 256;
const operationDepth = 48;
const userLimit = 16;

type Edit = (rewriter: Rewriter) => void;

type LaneSet = Uint8Array;

const noLanes = (vector: Value): LaneSet => new Uint8Array(lengthOf(vector));
const allLanes = (vector: Value): LaneSet => noLanes(vector).fill(1);
const has = (lanes: LaneSet, lane: number): boolean => lanes[lane] === 1;

function lanesOfBitcastSource(bitcast: CastInst, used: LaneSet): LaneSet {
  const [from, to] = [lengthOf(bitcast.source), lengthOf(bitcast)];
  const lanes = noLanes(bitcast.source);
  for (let lane = 0; lane < to; lane++) {
    if (has(used, lane)) lanes.fill(1, Math.floor((lane * from) / to), Math.ceil(((lane + 1) * from) / to));
  }
  return lanes;
}

/** The lanes of a fixed-length operand that matter when `used` are the lanes of the result that do. By default all do. */
function lanesOfOperand(user: Instruction, index: number, given?: LaneSet): LaneSet {
  const operand = user.operands[index];
  if (user instanceof ExtractElementInst) {
    const lane = laneInRange(user);
    return lane === undefined ? allLanes(operand) : noLanes(operand).fill(1, lane, lane + 1);
  }
  const used = given ?? allLanes(user);
  if (user instanceof InsertElementInst) return isInsertAtLane(user) ? used.with(user.lane, 0) : used;
  if (user instanceof ShuffleVectorInst) {
    const [lanes, first] = [noLanes(operand), index * user.sourceLength];
    user.mask.forEach((element, lane) => {
      if (has(used, lane) && element >= first && element < first + lanes.length) lanes[element - first] = 1;
    });
    return lanes;
  }
  // A division reads every lane, since poison in one that is not wanted would still trap.
  if (isLaneWise(user))
    return user instanceof BinaryInst && !cannotTrap(user.opcode, user.right) ? allLanes(operand) : used;
  return user instanceof CastInst && isFixedVector(user.type) ? lanesOfBitcastSource(user, used) : allLanes(operand);
}

/** Something simpler that agrees with `value` in the used lanes. */
function simplerInLanes(value: Value, used: LaneSet): Value | undefined {
  if (value instanceof PoisonValue) return undefined;
  if (
    !used.includes(1) ||
    constantLanes(value)?.every((lane, index) => !has(used, index) || lane instanceof PoisonValue)
  )
    return poison(value.type);
  if (isInsertAtLane(value)) return has(used, value.lane) ? undefined : value.vector;
  if (!(value instanceof ShuffleVectorInst) || value.left.type !== value.type) return undefined;
  return value.operands.find((_, side) =>
    value.mask.every(
      (element, lane) => !has(used, lane) || element < 0 || element === lane + side * value.sourceLength,
    ),
  );
}

function passesLanesOn(value: Instruction): boolean {
  return (
    value instanceof InsertElementInst ||
    value instanceof ShuffleVectorInst ||
    value.opcode === 'bitcast' ||
    isLaneWise(value)
  );
}

/** Collects the edits below an instruction of which no use reads more than `used`. */
function collectEdits(instruction: Instruction, used: LaneSet, depth: number, edits: Edit[]): Edit[] {
  if (instruction instanceof ShuffleVectorInst) {
    const { mask } = instruction;
    // A splat is cheapest, and known to other folds, with its mask whole.
    const isSplat = mask.every((element) => element === mask[0]);
    if (!isSplat && mask.some((element, lane) => element >= 0 && !has(used, lane))) {
      edits.push((rewriter) => {
        instruction.mask = mask.map((element, lane) => (has(used, lane) ? element : -1));
        rewriter.changed(instruction);
      });
    }
  }
  for (const [index, original] of instruction.operands.entries()) {
    if (!isFixedVector(original.type)) continue;
    const lanes = lanesOfOperand(instruction, index, used);
    let [operand, isOwned, reached] = [original, true, depth];
    for (let simpler; reached < depthLimit && (simpler = simplerInLanes(operand, lanes)); reached++) {
      isOwned &&= operand.hasOneUse;
      operand = simpler;
    }
    if (operand !== original) edits.push((rewriter) => rewriter.setOperand(instruction, index, operand));
    if (
      reached < depthLimit &&
      isOwned &&
      operand.hasOneUse &&
      operand instanceof Instruction &&
      passesLanesOn(operand)
    ) {
      collectEdits(operand, lanes, reached + (operand instanceof InsertElementInst ? 1 : operationDepth), edits);
    }
  }
  return edits;
}

/** The lanes that the users read, if each of a few users is an extract or a shuffle. */
function lanesReadBySeveral(vector: Instruction): LaneSet | undefined {
  const users = vector.hasOneUse ? undefined : vector.usersUpTo(userLimit);
  if (!users?.length || !users.every((user) => user instanceof ExtractElementInst || user instanceof ShuffleVectorInst))
    return undefined;
  const sets = vector.uses.map(({ user, index }) => lanesOfOperand(user, index));
  return sets.reduce((lanes, more) => lanes.map((isRead, lane) => isRead | more[lane]));
}

/** Inserts into lanes that are overwritten or never read go, and so do such lanes of masks and whole unread operands. */
export const unusedLanes = defineFold({
  name: 'unused-lanes',
  pattern: m.instruction(),
  guard({ root }) {
    const isExtract = root instanceof ExtractElementInst;
    if (!isFixedVector(isExtract ? root.vector.type : root.type) || !(isExtract || passesLanesOn(root))) return false;
    const read = isExtract ? undefined : lanesReadBySeveral(root);
    const dropsLanes =
      isExtract ||
      root instanceof ShuffleVectorInst ||
      (root instanceof InsertElementInst && !continuesInsertChain(root));
    const edits =
      read !== undefined || dropsLanes
        ? collectEdits(root, read ?? (isExtract ? Uint8Array.of(1) : allLanes(root)), 0, [])
        : [];
    return edits.length > 0 && edits;
  },
  rewrite({ root }, rewriter, edits) {
    for (const edit of edits) edit(rewriter);
    return root;
  },
});
