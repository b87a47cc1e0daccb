import {
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  Constant,
  defineAnalysis,
  GlobalValue,
  type Instruction,
  integerOrSplat,
  type IrFunction,
  type Value,
} from '@defuse/ir';
import { type DominatorTree, dominatorTree } from './dominators';
import { alwaysContinues } from './effects';

/** How far after the point asked about an assume may stand. */
const lookAheadLimit = 16;

/** How many of one value's assumes a query reads, which keeps a function full of them linear. */
const assumesPerQuery = 16;

function isAssume(value: Value): value is CallInst {
  return value instanceof CallInst && value.isIntrinsic('llvm.assume');
}

/** `X` of `xor X, -1`. */
export function operandOfNot(value: Value): Value | undefined {
  if (!(value instanceof BinaryInst) || value.opcode !== 'xor') return undefined;
  if (integerOrSplat(value.right)?.isAllOnes) return value.left;
  return integerOrSplat(value.left)?.isAllOnes ? value.right : undefined;
}

/** The values that an assume says something about. */
function affectedValues(assume: CallInst): Set<Value> {
  const affected = new Set<Value>();
  const add = (value: Value): void => {
    if (value instanceof Constant && !(value instanceof GlobalValue)) return;
    affected.add(value);
    const isTransparentCast = value instanceof CastInst && (value.opcode === 'bitcast' || value.opcode === 'ptrtoint');
    const beneath = isTransparentCast ? value.source : operandOfNot(value);
    if (beneath && !(beneath instanceof Constant)) affected.add(beneath);
  };
  for (const { tag, inputs } of assume.bundles) if (tag !== 'ignore') inputs.forEach(add);
  add(assume.operands[0]);
  const condition = operandOfNot(assume.operands[0]) ?? assume.operands[0];
  if (!(condition instanceof CompareInst)) return affected;
  condition.operands.forEach(add);
  if (condition.opcode !== 'icmp') return affected;
  for (const side of condition.operands) {
    const operation = operandOfNot(side) ?? side;
    if (!(operation instanceof BinaryInst)) continue;
    const hasConstant = integerOrSplat(operation.right) !== undefined;
    if (condition.predicate === 'eq') {
      if (/^(and|or|xor)$/.test(operation.opcode)) operation.operands.forEach(add);
      else if (/^(shl|lshr|ashr)$/.test(operation.opcode) && hasConstant) add(operation.left);
    } else if (condition.predicate === 'ult' && operation === condition.left && operation.opcode === 'add') {
      if (hasConstant && integerOrSplat(condition.right)) add(operation.left);
    }
  }
  return affected;
}

/**
 * Maps each value to the `llvm.assume` calls that say something about it. An entry is checked against the IR when it is
 * read, so erasing or changing instructions never yields a wrong answer. `refresh` makes new facts known.
 */
export class AssumptionCache {
  private readonly byValue = new Map<Value, Set<CallInst>>();

  constructor(
    private readonly fn: IrFunction,
    private readonly dominators: () => DominatorTree,
  ) {
    for (const instruction of fn.instructions) if (isAssume(instruction)) this.index(instruction);
  }

  private index(assume: CallInst): void {
    for (const value of affectedValues(assume)) {
      const assumes = this.byValue.get(value);
      if (assumes) assumes.add(assume);
      else this.byValue.set(value, new Set([assume]));
    }
  }

  /** To be called with an instruction that was added, or whose operands changed. */
  refresh(instruction: Instruction): void {
    if (isAssume(instruction)) this.index(instruction);
    else for (const assume of this.assumesAbout(instruction, assumesPerQuery)) this.index(assume);
  }

  /** To be called before an instruction's control flow is changed by a pass that keeps the old dominator tree. */
  forget(instruction: Instruction): void {
    if (isAssume(instruction))
      for (const value of affectedValues(instruction)) this.byValue.get(value)?.delete(instruction);
  }

  /** Wherever in the function they stand. */
  assumesAbout(value: Value, limit = Infinity): CallInst[] {
    const assumes = this.byValue.get(value);
    const found: CallInst[] = [];
    for (const assume of assumes ?? []) {
      if (found.length >= limit) break;
      if (assume.fn === this.fn && affectedValues(assume).has(value)) found.push(assume);
      else assumes?.delete(assume);
    }
    return found;
  }

  /** Those that hold when `point` runs. */
  assumesValidAt(value: Value, point: Instruction): CallInst[] {
    return this.assumesAbout(value, assumesPerQuery).filter((assume) => this.isValidAt(assume, point));
  }

  /** It has run before `point`, or is sure to run soon after. It never proves its own condition, which would erase it. */
  isValidAt(assume: CallInst, point: Instruction): boolean {
    if (assume.parent !== point.parent) {
      // A block that is newer than the tree looks unreachable, and so dominated by everything.
      const tree = this.dominators();
      return tree.isReachable(point.parent!) && tree.dominates(assume, point);
    }
    if (assume.comesBefore(point)) return true;
    if (point === assume || affectedValues(assume).has(point)) return false;
    let next: Instruction | undefined = point;
    for (let steps = 0; next && next !== assume && steps < lookAheadLimit && alwaysContinues(next); steps++)
      next = next.next;
    return next === assume;
  }
}

export const assumptions = defineAnalysis({
  name: 'assumptions',
  dependsOn: 'instructions',
  compute: (fn, analyses) => new AssumptionCache(fn, () => analyses.get(dominatorTree)),
});
