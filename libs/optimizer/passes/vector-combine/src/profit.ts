import { type CostModel, type Refusal, refuse } from '@defuse/analysis';
import { BinaryInst, type Builder, CompareInst, type Instruction, type Type, type Value } from '@defuse/ir';

export type Operation = BinaryInst | CompareInst;

/** The operation's cost on operands of another type. */
export function costOn(operation: Operation, type: Type, costs: CostModel): number {
  return operation instanceof BinaryInst ? costs.arithmetic(operation.opcode, type) : costs.compare(type);
}

/** The operation, with its flags, on other operands. */
export function repeatOn(builder: Builder, operation: Operation, left: Value, right: Value): Value {
  const { flags } = operation;
  if (operation instanceof BinaryInst) return builder.binary(operation.opcode, left, right, flags);
  return builder.insert(new CompareInst(operation.opcode, operation.predicate, left, right, flags));
}

/** What is saved on those of the instructions that have no user but `user`, and so go with it. */
export function costFreedBy(user: Instruction, instructions: readonly Instruction[], costs: CostModel): number {
  const freed = [...new Set(instructions)].filter((instruction) =>
    instruction.usersUpTo(2)?.every((other) => other === user),
  );
  return freed.reduce((sum, instruction) => sum + costs.instruction(instruction), 0);
}

/** The plan, unless it costs more. An even trade is taken, since it can open the way to another fold. */
export function ifNoCostlier<Plan>(plan: Plan, before: number, after: number, costs: CostModel): Plan | Refusal {
  return after <= before ? plan : refuse(`it would cost ${after} in place of ${before} on ${costs.target}`);
}
