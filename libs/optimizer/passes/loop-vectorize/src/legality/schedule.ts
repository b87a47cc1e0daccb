/** Orders the body so that a recurrence's users come after the value that it repeats. */
import type { Loop } from '@defuse/analysis';
import { Instruction, PhiInst, Value } from '@defuse/ir';
import { because, type Refusal } from '../refusal';
import type { CarriedValue } from './header-phis';
import { type Conflict, isOrdered } from './memory';
import { isAnnotation } from './operations';
import { type Path, pathInputs, type Paths } from './paths';

/** A path stands for its mask. */
type Step = Instruction | Path;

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
  const inputs = (step: Step): (Path | Value)[] => {
    if (!(step instanceof Instruction)) return pathInputs(step);
    const header = carried.get(step);
    if (header) return header.kind === 'recurrence' ? [header.next] : [];
    const choices = step instanceof PhiInst ? paths.choices(step).map(({ path }) => path) : [];
    const masks = [paths.to(step.parent!), ...choices].filter((path) => path !== undefined);
    return [...step.operands, ...masks, ...(earlierAccesses.get(step) ?? [])];
  };

  const placed = new Set<Step>();
  for (const root of loop.instructions) {
    if (root.isTerminator || isAnnotation(root) || placed.has(root)) continue;
    const waiting = new Set<Step>([root]);
    const stack = [{ step: root as Step, pending: inputs(root).reverse() }];
    while (stack.length > 0) {
      const { step, pending } = stack.at(-1)!;
      const input = pending.pop() as Step | undefined;
      if (!input) {
        placed.add(step);
        waiting.delete(step);
        stack.pop();
      } else if (waiting.has(input)) {
        const cycle = [...waiting].filter((one) => one instanceof Instruction);
        const phi = cycle.findLast((candidate) => carried.has(candidate)) ?? cycle.at(-1)!;
        return because`${phi} is needed before the next value of it can be computed`;
      } else if ((!(input instanceof Value) || loop.contains(input)) && !placed.has(input)) {
        waiting.add(input);
        stack.push({ step: input, pending: inputs(input).reverse() });
      }
    }
  }
  return [...placed].filter((step) => step instanceof Instruction);
}
