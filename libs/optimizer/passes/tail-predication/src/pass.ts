import {
  eraseDeadCode,
  Expander,
  type Expression,
  type Loop,
  LoopEvolution,
  loops,
  targetCosts,
} from '@defuse/analysis';
import { Builder, type Change, definePass, i32, type Instruction, type Value, valueDescriber } from '@defuse/ir';
import { countElements } from './agreement';
import { type LaneMask, readLaneMask, resemblesLaneMask } from './lane-mask';

const vectorBits = 128;
const laneCounts = [2, 4, 8, 16];

interface ProvenMask extends LaneMask {
  readonly elements: Expression;
}

export const tailPredication = definePass({
  name: 'tail-predication',
  description: 'Turns the lane masks of tail-folded loops into Arm MVE vctp predicates',
  run(fn, context): Change {
    const { triple } = context.module;
    // IR that names no target, or an Arm target and no features, leaves them to the code generator's command line.
    const isUnspecified = triple === '' || (/^(thumb|arm)v8\.1m/.test(triple) && !fn.attributes.has('target-features'));
    const hasMve = isUnspecified || context.get(targetCosts).target === 'mve';
    let change: Change = 'nothing';
    const all = context.get(loops);
    if (all.length === 0) return change;
    const describe = valueDescriber(fn);
    for (const loop of all) {
      const subject = `loop ${describe(loop.header)}`;
      const leave = (reason: string): void =>
        context.remark('missed', `${subject} not predicated: ${reason}`, loop.location);
      const candidates = loop.children.length > 0 ? [] : loop.instructions.filter(resemblesLaneMask);
      if (loop.children.length > 0) leave('it is not innermost');
      else if (candidates.length === 0) leave('it has no lane mask');
      else if (!hasMve) leave('the target has no MVE');
      else if (!loop.entering || !loop.latch) leave('it has several entries or latches');
      else {
        const evolution = new LoopEvolution(loop, context);
        const outcomes = candidates.map((candidate) => prove(candidate, evolution, describe));
        const masks = outcomes.filter((outcome) => typeof outcome !== 'string');
        if (masks.length === 0) new Set(outcomes as string[]).forEach(leave);
        else {
          context.remark('applied', `${subject} predicated with ${predicateName(masks[0])}`, loop.location);
          predicate(loop, masks);
          change = 'instructions';
        }
      }
    }
    return change;
  },
});

function prove(
  candidate: Instruction,
  evolution: LoopEvolution,
  describe: (value: Value) => string,
): ProvenMask | string {
  const mask = readLaneMask(candidate, evolution);
  if (typeof mask === 'string') return mask;
  if (!laneCounts.includes(mask.lanes)) return `no MVE predicate has ${mask.lanes} lanes`;
  const elements = countElements(mask, evolution, describe);
  if (typeof elements === 'string') return elements;
  const { terminator } = evolution.loop.entering!;
  return elements.values.includes(terminator!)
    ? 'the element count is the result of the invoke that enters the loop'
    : { ...mask, elements };
}

function predicateName({ lanes }: LaneMask): string {
  return `llvm.arm.mve.vctp${vectorBits / lanes}`;
}

function predicate(loop: Loop, masks: readonly ProvenMask[]): void {
  const [entering, latch] = [loop.entering!, loop.latch!];
  const expander = new Expander(Builder.before(entering.terminator!));
  const predicates = new Map<string, Value>();
  for (const mask of masks) {
    const { instruction, elements, lanes } = mask;
    const key = `${lanes} ${elements.key}`;
    if (!predicates.has(key)) {
      const builder = Builder.before(instruction).atStart(loop.header);
      const remaining = builder.phi(i32, 'elements');
      predicates.set(key, builder.intrinsic(predicateName(mask), [], instruction.type, [remaining]));
      const next = builder.before(latch.terminator!).sub(remaining, lanes, 'elements.next');
      const first = expander.expand(elements, 'element.count');
      for (const source of loop.header.predecessors) remaining.addIncoming(source === latch ? next : first, source);
    }
    instruction.replaceWith(predicates.get(key)!);
  }
  eraseDeadCode(masks.flatMap(({ instruction }) => instruction.operands));
  eraseUnusedCounters(loop);
}

/** An index that only the mask read is left as a phi and a step that use each other. */
function eraseUnusedCounters({ header, latch }: Loop): void {
  for (const phi of header.phis) {
    const [step] = phi.users;
    if (!phi.hasOneUse || step !== phi.incomingFor(latch!) || step.opcode !== 'add' || !step.hasOneUse) continue;
    phi.erase();
    step.erase();
  }
}
