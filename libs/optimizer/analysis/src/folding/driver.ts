import {
  type BasicBlock,
  Builder,
  type Change,
  type DataLayout,
  describeValue,
  Instruction,
  type IrFunction,
  type PassContext,
  type Value,
} from '@defuse/ir';
import { assumptions } from '../assumptions';
import { type CostModel, targetCosts } from '../costs';
import { eraseUnreachableBlocks } from '../dead-blocks';
import { reversePostOrder } from '../dominators';
import { isDead } from '../effects';
import { type ValueFacts, valueFacts } from '../value-facts';
import { type Fold, Refusal, type Rewriter } from './fold';

/**
 * The driver stops after this many visits, even if folds undo each other. Every rewrite leaves valid IR, so stopping
 * early is safe. The allowance is fixed by the size of the input, which also keeps the time linear.
 */
const visitsPerInstruction = 64;
const visitsPerFunction = 4096;

/**
 * A fold may look at each lane, and a few characters can name a million of them. So the lanes beyond those of any real
 * register are paid for from a second allowance, and instructions that it no longer covers are left as they are.
 */
const freeLanes = 1024;
const lanesPerFunction = 2 ** 22;

function paidLanesOf({ type, operands }: Instruction): number {
  let lanes = type.kind === 'vector' ? type.length : 0;
  for (const operand of operands) if (operand.type.kind === 'vector') lanes = Math.max(lanes, operand.type.length);
  return Math.max(0, lanes - freeLanes);
}

export interface FoldOptions {
  /** Also erases what was dead from the start. What a fold leaves unused is always erased. */
  readonly erasesDeadCode?: boolean;
}

/** The folds worth trying on an instruction, in order. */
type FoldsFor = (instruction: Instruction) => readonly Fold[];

type Context = Pick<PassContext, 'get' | 'invalidate' | 'remark'>;

/** Finding an unnamed value's number would take a walk over the function for each remark. */
function describe(instruction: Instruction): string {
  return instruction.name === '' ? instruction.opcode : `${instruction.opcode} ${describeValue(instruction)}`;
}

class Driver implements Rewriter {
  readonly layout: DataLayout;
  readonly builder: Builder;
  private change: Change = 'nothing';
  private visitsLeft: number | undefined;
  private lanesLeft = lanesPerFunction;
  private knownFacts: ValueFacts | undefined;
  private readonly blocksThatLostEdges = new Set<BasicBlock>();
  /** Code that never runs may use itself, as in `%x = add %x, 1`, so no fold is shown any. */
  private reachable = new Set<BasicBlock | undefined>();
  private stack: Instruction[] = [];
  /** What is on the stack. Most rounds queue nothing, and never need it. */
  private pending: Set<Instruction> | undefined;
  /** What the current rewrite has made or changed, and the values that it has taken a use from. */
  private touched: Instruction[] = [];
  private released: Value[] = [];
  private refusals: [message: string, about: Instruction][] = [];

  constructor(
    private readonly fn: IrFunction,
    private readonly context: Context,
    private readonly foldsFor: FoldsFor,
    private readonly options: FoldOptions,
  ) {
    this.layout = fn.module.dataLayout;
    this.builder = new Builder(fn.module, (instruction) => this.touched.push(instruction));
  }

  get costs(): CostModel {
    return this.context.get(targetCosts);
  }

  get facts(): ValueFacts {
    if (!this.knownFacts) this.context.invalidate(this.change);
    return (this.knownFacts ??= this.context.get(valueFacts));
  }

  setOperand(instruction: Instruction, index: number, value: Value): void {
    this.released.push(instruction.operands[index]);
    instruction.setOperand(index, value);
    this.changed(instruction);
  }

  replace(instruction: Instruction, replacement: Value): void {
    for (const user of instruction.users) this.touched.push(user);
    for (const operand of instruction.operands) this.released.push(operand);
    this.released.push(replacement);
    instruction.replaceWith(replacement);
  }

  changed(instruction: Instruction): void {
    this.touched.push(instruction);
    for (const user of instruction.users) this.touched.push(user);
  }

  removedEdgeTo(block: BasicBlock): void {
    this.blocksThatLostEdges.add(block);
  }

  /** A change can enable a fold further away than the worklist looks, so rounds repeat until one changes nothing. */
  run(): Change {
    while (this.runRound());
    if (this.stack.length > 0) this.context.remark('missed', 'stopped early: the folds kept changing the function');
    else for (const [message, about] of this.refusals) this.context.remark('missed', message, about.debugLocation);
    return this.change;
  }

  private runRound(): boolean {
    const blocks = reversePostOrder(this.fn);
    this.reachable = new Set(blocks);
    this.stack = [];
    for (const block of blocks.reverse()) {
      for (let instruction = block.last; instruction; instruction = instruction.previous) this.stack.push(instruction);
    }
    this.pending = undefined;
    this.refusals = [];
    this.visitsLeft ??= visitsPerFunction + visitsPerInstruction * this.stack.length;
    let hasChanged = false;
    while (this.stack.length > 0 && this.visitsLeft-- > 0) {
      const instruction = this.stack.pop() as Instruction;
      if (!this.visit(instruction)) continue;
      hasChanged = true;
      if (this.change === 'nothing') this.change = 'instructions';
      this.settle();
    }
    if (this.blocksThatLostEdges.size > 0) {
      eraseUnreachableBlocks(this.fn, this.blocksThatLostEdges);
      this.blocksThatLostEdges.clear();
      this.change = 'control-flow';
      this.knownFacts = undefined;
    }
    return hasChanged && this.stack.length === 0;
  }

  private visit(instruction: Instruction): boolean {
    this.pending?.delete(instruction);
    if (!this.reachable.has(instruction.parent)) return false;
    if (this.options.erasesDeadCode && isDead(instruction)) {
      this.context.remark('applied', `dead-code: ${describe(instruction)}`, instruction.debugLocation);
      this.released.push(instruction);
      return true;
    }
    const lanes = instruction.isTerminator ? 0 : paidLanesOf(instruction);
    if (lanes > this.lanesLeft) {
      this.refusals.push([
        `too many lanes: ${describe(instruction)}: the function's allowance for wide vectors is spent`,
        instruction,
      ]);
      return false;
    }
    this.lanesLeft -= lanes;
    for (const fold of this.foldsFor(instruction)) {
      const rewrite = fold.consider(instruction, this);
      if (!rewrite) continue;
      if (rewrite instanceof Refusal) {
        this.refusals.push([`${fold.name}: ${describe(instruction)}: ${rewrite.reason}`, instruction]);
        continue;
      }
      this.context.remark('applied', `${fold.name}: ${describe(instruction)}`, instruction.debugLocation);
      this.builder.before(instruction);
      const replacement = rewrite(this);
      if (replacement !== instruction) this.replace(instruction, replacement);
      else if (instruction.parent) this.changed(instruction);
      return true;
    }
    return false;
  }

  /** Erases what a rewrite left unused at once, so that use counts are true, and queues what may now fold. */
  private settle(): void {
    const { touched, released } = this;
    for (let value = released.pop(); value; value = released.pop()) {
      if (!(value instanceof Instruction) || !value.parent) continue;
      if (isDead(value)) {
        value.erase();
        for (const operand of value.operands) released.push(operand);
      } else {
        this.enqueue(value);
        if (value.hasOneUse) this.enqueue(value.users[0]);
      }
    }
    for (let instruction = touched.pop(); instruction; instruction = touched.pop()) {
      if (this.knownFacts && instruction.parent) this.context.get(assumptions).refresh(instruction);
      this.enqueue(instruction);
    }
  }

  private enqueue(instruction: Instruction): void {
    this.pending ??= new Set(this.stack);
    if (!instruction.parent || this.pending.has(instruction)) return;
    this.pending.add(instruction);
    this.stack.push(instruction);
  }
}

/** Applies the folds, the first that fits each time, until none does. It always ends. */
export function runFolds(fn: IrFunction, context: Context, foldsFor: FoldsFor, options: FoldOptions = {}): Change {
  return new Driver(fn, context, foldsFor, options).run();
}
