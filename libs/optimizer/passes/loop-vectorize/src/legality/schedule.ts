/** Orders the body so that a recurrence's users come after the value that it repeats. */
import type { Loop } from '@defuse/analysis';
import { describeValue, type Instruction, PhiInst, type Value } from '@defuse/ir';
import { Refusal } from '../refusal';
import type { CarriedValue } from './header-phis';
import { type Conflict, isOrdered } from './memory';
import { isAnnotation } from './operations';
import { pathConditions, type Paths } from './paths';

/** Keeps the order of the source wherever it can. */
export function scheduleBody(
  loop: Loop,
  carried: ReadonlyMap<Value, CarriedValue>,
  paths: Paths,
  conflicts: readonly Conflict[],
): Instruction[] | Refusal {
  const earlierAccesses = new Map<Instruction, Instruction[]>();
  for (const { first, second } of conflicts.filter(isOrdered)) {
    if (!earlierAccesses.has(second.instruction)) earlierAccesses.set(second.instruction, []);
    earlierAccesses.get(second.instruction)!.push(first.instruction);
  }
  const inputs = (instruction: Instruction): Value[] => {
    const header = carried.get(instruction);
    if (header) return header.kind === 'recurrence' ? [header.next] : [];
    const choices = instruction instanceof PhiInst ? paths.choices(instruction).map(({ path }) => path) : [];
    const conditions = pathConditions(paths.to(instruction.parent!), ...choices);
    return [...instruction.operands, ...conditions, ...(earlierAccesses.get(instruction) ?? [])];
  };

  const placed = new Set<Instruction>();
  for (const root of loop.instructions) {
    if (root.isTerminator || isAnnotation(root) || placed.has(root)) continue;
    const waiting = new Set([root]);
    const stack = [{ instruction: root, pending: inputs(root).reverse() }];
    while (stack.length > 0) {
      const { instruction, pending } = stack.at(-1)!;
      const input = pending.pop() as Instruction | undefined;
      if (!input) {
        placed.add(instruction);
        waiting.delete(instruction);
        stack.pop();
      } else if (waiting.has(input)) {
        const phi = [...waiting].findLast((candidate) => carried.has(candidate)) ?? input;
        return new Refusal(`${describeValue(phi)} is needed before the next value of it can be computed`);
      } else if (loop.contains(input) && !placed.has(input)) {
        waiting.add(input);
        stack.push({ instruction: input, pending: inputs(input).reverse() });
      }
    }
  }
  return [...placed];
}
