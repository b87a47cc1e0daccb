import { BasicBlock } from './block';
import { Dominance } from './dominance';
import { Argument, GlobalValue, type IrFunction } from './globals';
import { Instruction } from './instruction';
import type { PhiInst } from './instructions';
import type { IrModule } from './module';
import { type Opcode, terminatorOpcodes } from './opcodes';
import { UserError } from './pass';
import { describeInstruction, describeValue } from './text/printer';
import { IrError } from './text/source';
import { instructionProblem } from './type-rules';
import type { Value } from './values';

export interface Violation {
  readonly reason: string;
  readonly instruction: Instruction | undefined;
}

const padOpcodes = new Set(['landingpad', 'catchpad', 'cleanuppad', 'catchswitch']);

/** Checks structure, types and dominance. It does not know the signatures of intrinsics or the rules of debug information. */
class FunctionVerifier {
  private dominance: Dominance | undefined;

  constructor(private readonly fn: IrFunction) {}

  run(): Violation | undefined {
    const { blocks, entry, returnType } = this.fn;
    for (const block of blocks) {
      if (!block.terminator)
        return { reason: `the block ${describeValue(block)} does not end with a terminator`, instruction: block.last };
    }
    if (entry.predecessors.length > 0)
      return { reason: 'nothing may branch to the entry block', instruction: entry.users[0] };
    for (const block of blocks) {
      block.numberInstructions();
      let edges: Map<BasicBlock, number> | undefined;
      let previous: Opcode | undefined;
      for (let instruction = block.first; instruction;) {
        const { opcode, next }: Instruction = instruction;
        const reason =
          this.placementProblem(instruction, opcode, previous, next) ??
          (opcode === 'phi'
            ? this.phiProblem(instruction as PhiInst, (edges ??= countEdges(block.predecessors)))
            : undefined) ??
          instructionProblem(instruction, returnType) ??
          this.operandsProblem(instruction, opcode === 'phi', block);
        if (reason !== undefined) return { reason, instruction };
        previous = opcode;
        instruction = next;
      }
    }
    return undefined;
  }

  /** The fields of an instruction are slow to read, since it has many classes, so the caller reads each once. */
  private placementProblem(
    instruction: Instruction,
    opcode: Opcode,
    previous: Opcode | undefined,
    next: Instruction | undefined,
  ): string | undefined {
    if (next && terminatorOpcodes.has(opcode)) return `${opcode} must be the last instruction of its block`;
    if (opcode === 'phi' && instruction.debugRecords.length > 0) return 'a debug record cannot stand before a phi';
    if (previous !== undefined && previous !== 'phi') {
      if (opcode === 'phi') return 'a phi must stand at the start of its block';
      if (padOpcodes.has(opcode)) return `only phis may stand before ${opcode}`;
    }
    if (opcode !== 'invoke') return undefined;
    return padOpcodes.has(instruction.successors[1].firstNonPhi?.opcode ?? '')
      ? undefined
      : 'an invoke must unwind to an exception pad';
  }

  private phiProblem(phi: PhiInst, edges: ReadonlyMap<BasicBlock, number>): string | undefined {
    const values = new Map<BasicBlock, Value>();
    for (const [index, block] of phi.blocks.entries()) {
      if (!edges.has(block)) return `this phi has a value for ${describeValue(block)}, which is no predecessor`;
      if ((values.get(block) ?? phi.operands[index]) !== phi.operands[index])
        return `this phi has two values for ${describeValue(block)}`;
      values.set(block, phi.operands[index]);
    }
    const listed = countEdges(phi.blocks);
    for (const [block, count] of edges) {
      if (!listed.has(block)) return `this phi has no value for the predecessor ${describeValue(block)}`;
      if (listed.get(block) !== count)
        return `this phi needs ${count} entries for ${describeValue(block)}, one for each edge`;
    }
    return undefined;
  }

  private operandsProblem(user: Instruction, isPhi: boolean, block: BasicBlock): string | undefined {
    const operands = user.operands;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index];
      if (operand instanceof Instruction) {
        const home = operand.parent;
        if (home === block && !isPhi && operand.order < user.order) continue;
        if (home?.parent !== this.fn)
          return `operand ${index + 1} is an instruction that was erased, or is not in this function`;
        if (!this.isAvailable(operand, home, user, index))
          return `${describeValue(operand)} does not dominate this use`;
      } else if (operand instanceof BasicBlock || operand instanceof Argument) {
        if (operand.parent !== this.fn) return `operand ${index + 1} was erased, or is not in this function`;
      } else if (operand instanceof GlobalValue && operand.module !== this.fn.module)
        return `${operand.reference} belongs to another module`;
    }
    return undefined;
  }

  private isAvailable(definition: Instruction, home: BasicBlock, user: Instruction, index: number): boolean {
    const isPhi = user.opcode === 'phi';
    const block = isPhi ? (user as PhiInst).blocks[index] : (user.parent as BasicBlock);
    const onEdge = definition.opcode === 'invoke';
    if (!onEdge && (home === block ? isPhi : home === this.fn.entry)) return true;
    const dominance = (this.dominance ??= new Dominance(this.fn));
    if (!dominance.isReachable(block)) return true;
    if (!onEdge) return home !== block && dominance.dominates(home, block);
    // An invoke's result exists only on the edge to its normal destination.
    const normal = definition.successors[0];
    if (isPhi && block === home) return user.parent === normal;
    return (
      dominance.dominates(normal, block) &&
      normal.predecessors.every((other) => other === home || dominance.dominates(normal, other))
    );
  }
}

function countEdges(blocks: readonly BasicBlock[]): Map<BasicBlock, number> {
  const counts = new Map<BasicBlock, number>();
  for (const block of blocks) counts.set(block, (counts.get(block) ?? 0) + 1);
  return counts;
}

/** The first rule that the function breaks. */
export function findViolation(fn: IrFunction): Violation | undefined {
  return fn.isDeclaration ? undefined : new FunctionVerifier(fn).run();
}

export function describeViolation({ reason, instruction }: Violation): string {
  return instruction ? `${reason}\n  ${describeInstruction(instruction)}` : reason;
}

/** Throws at the first broken rule: with its place in the source, if the instruction came from there. */
export function verifyFunction(fn: IrFunction): void {
  const violation = findViolation(fn);
  if (!violation) return;
  const offset = violation.instruction?.sourceOffset ?? -1;
  if (fn.module.source && offset >= 0) throw new IrError(fn.module.source, offset, violation.reason);
  throw new UserError(`in ${fn.reference}: ${describeViolation(violation)}`);
}

/** Verifies a function that has not been parsed and leaves it so, which keeps memory flat however large the module is. */
export function verifyAndForget(fn: IrFunction): void {
  const body = fn.unparsedBody;
  verifyFunction(fn);
  if (body) fn.dematerialise(body);
}

export function verifyModule(module: IrModule): void {
  for (const fn of module.functions) verifyFunction(fn);
}
