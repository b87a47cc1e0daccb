import {
  assumptions,
  canCanonicalize,
  ensurePreheader,
  ensureSingleLatch,
  type Loop,
  LoopEvolution,
  loops,
  rotate,
  targetCosts,
} from '@defuse/analysis';
import { type Change, definePass, type PassContext, type Value, valueDescriber } from '@defuse/ir';
import { carryKeys } from './carried-keys';
import { type Copies, findCopies } from './copies';
import { type Choice, choosePlan } from './cost';
import { executePlan } from './execution/skeleton';
import { applyHints, highestInterleave, type Request, widestVector } from './hints';
import { checkLegality } from './legality/legality';
import { obstacleToFolding, runTimeChecks } from './plan/plan';
import { Refusal } from './refusal';
import { reroll } from './reroll';

const parameters = {
  width: {
    type: 'integer',
    minimum: 1,
    maximum: widestVector,
    description: 'lanes in a vector; chosen by cost if not given',
  },
  interleave: {
    type: 'integer',
    minimum: 1,
    maximum: highestInterleave,
    description: 'copies of the vector body; chosen by cost if not given',
  },
  'fold-tail': {
    type: 'flag',
    default: false,
    description: 'run the last iterations under a lane mask, with no remainder loop',
  },
} as const;

type Context = PassContext<typeof parameters>;

/** A vector loop that takes this many iterations at a time leaves enough for a second, narrower one. */
const longStep = 16;
const widestEpilogue = 16;

export const loopVectorize = definePass({
  name: 'loop-vectorize',
  description: 'Vectorizes and interleaves innermost loops',
  parameters,
  run(fn, context): Change {
    // The function is analysed once. Rewriting an innermost loop leaves true what the later loops rely on.
    const all = context.get(loops);
    if (all.length === 0) return 'nothing';
    const describe = valueDescriber(fn);
    let change: Change = 'nothing';
    for (const loop of all) {
      const [subject, { location }] = [`loop ${describe(loop.header)}`, loop];
      const { result, isChanged } = vectorize(loop, describe, context);
      if (result instanceof Refusal)
        context.remark('missed', `${subject} not vectorized: ${result.spell(describe)}`, location);
      else context.remark('applied', `${subject} vectorized: ${result}`, location);
      if (isChanged) change = 'control-flow';
    }
    return change;
  },
});

type Describer = (value: Value) => string;

interface Outcome {
  /** What was done, or why not. */
  readonly result: string | Refusal;
  readonly isChanged: boolean;
}

function requestFor(loop: Loop, { parameters }: Context): Request | Refusal {
  if (loop.children.length > 0) return new Refusal('it is not innermost');
  const { width, interleave, 'fold-tail': foldTail } = parameters;
  const request = applyHints(loop, { width, interleave, foldTail });
  if (request instanceof Refusal) return request;
  if (loop.header.parent!.attributes.has('noimplicitfloat')) return new Refusal('the function is noimplicitfloat');
  return canCanonicalize(loop) ? request : new Refusal('it has an indirect branch or an exception edge');
}

function vectorize(original: Loop, describe: Describer, context: Context): Outcome {
  const request = requestFor(original, context);
  if (request instanceof Refusal) return { result: request, isChanged: false };
  // What an assume in this loop dominates is about to change.
  for (const instruction of original.instructions) context.get(assumptions).forget(instruction);
  const canonical = canonicalize(original, request, context);
  const loop = canonical ?? original;
  const hasNewKeys = carryKeys(loop, context);
  const copies = findCopies(new LoopEvolution(loop, context));
  const rolled = copies && chooseRolled(copies, request, context);
  const choice = rolled ?? choose(loop, request, context);
  if (choice instanceof Refusal)
    return { result: choice, isChanged: canonical !== undefined || hasNewKeys || copies !== undefined };
  executePlan(choice.plan, choice.interleave);
  const epilogue = request.width === undefined ? chooseEpilogue(choice, context) : undefined;
  if (epilogue) executePlan(epilogue.plan, epilogue.interleave);
  const rolling = rolled ? `, ${copies.factor} unrolled copies rolled up first` : '';
  return { result: describeChoice(choice, request, epilogue, describe) + rolling, isChanged: true };
}

/** Gives the loop one entry and one latch, and for tail folding its test at the bottom. Undefined if it had all that. */
function canonicalize(loop: Loop, { foldTail }: Request, context: Context): Loop | undefined {
  const { header } = loop;
  const isIrregular = !loop.entering || !loop.latch || header.predecessors.length > 2;
  if (isIrregular) {
    ensurePreheader(loop);
    ensureSingleLatch(loop);
  }
  const testsFirst = foldTail && loop.exitingBlocks.includes(header) && header !== loop.latch;
  const isWorthRotating = testsFirst && !(checkLegality(new LoopEvolution(loop, context)) instanceof Refusal);
  return (isWorthRotating ? rotate(loop) : undefined) ?? (isIrregular ? loop : undefined);
}

/** Leaves the loop rolled up only if it can then be vectorized. */
function chooseRolled(copies: Copies, request: Request, context: Context): Choice | undefined {
  const rerolled = reroll(copies);
  carryKeys(rerolled.loop, context);
  const choice = choose(rerolled.loop, request, context);
  if (choice instanceof Refusal) rerolled.undo();
  else rerolled.keep();
  return choice instanceof Refusal ? undefined : choice;
}

function chooseEpilogue(main: Choice, context: Context): Choice | undefined {
  const { plan, interleave } = main;
  const step = plan.width * interleave;
  // Finding the winner of a selection takes longer than a short remainder does.
  if (step < longStep || !leavesIterations(main) || plan.legal.selections.size > 0) return undefined;
  const request = { foldTail: false, interleave: 1, widest: Math.min(step / 4, widestEpilogue) };
  const choice = choose(plan.legal.loop, request, context);
  return choice instanceof Refusal ? undefined : choice;
}

function choose(loop: Loop, request: Request, context: Context): Choice | Refusal {
  const legal = checkLegality(new LoopEvolution(loop, context));
  if (legal instanceof Refusal) return legal;
  const { attributes } = loop.header.parent!;
  const savesSpace = !request.isForced && (attributes.has('optsize') || attributes.has('minsize'));
  const interleave = request.interleave ?? (savesSpace ? 1 : undefined);
  const foldTail = request.foldTail && !obstacleToFolding(legal);
  const choice = choosePlan(legal, { ...request, interleave, foldTail }, context.get(targetCosts));
  if (choice instanceof Refusal || !savesSpace) return choice;
  const keepsScalarLoop = legal.search || leavesIterations(choice) || runTimeChecks(choice.plan).length > 0;
  return keepsScalarLoop
    ? new Refusal('the function is optimised for size, and the scalar loop would have to stay')
    : choice;
}

/** Whether the vector loop may leave some iterations to the scalar one. */
function leavesIterations({ plan, interleave }: Choice): boolean {
  const trips = plan.legal.backedges.plus(1n).unsigned;
  if (plan.tail !== 'remainder' && !plan.isPureSearch) return plan.tail === 'required';
  return trips === undefined || trips % BigInt(plan.width * interleave) !== 0n;
}

function describeChoice(
  { plan, interleave }: Choice,
  request: Request,
  epilogue: Choice | undefined,
  describe: Describer,
): string {
  const { legal, width, tail } = plan;
  const checks = runTimeChecks(plan).length;
  return [
    `width ${width}`,
    `interleave ${interleave}`,
    tail === 'folded' && 'tail folded',
    legal.search && 'reads ahead of its exit',
    checks > 0 && `${checks} run-time check${checks > 1 ? 's' : ''}`,
    epilogue && `remainder at width ${epilogue.plan.width}`,
    request.foldTail && tail !== 'folded' && `tail not folded because ${obstacleToFolding(legal)}`,
    width < (request.width ?? 0) && `narrower than asked because ${legal.memory.widthLimit!.reason.spell(describe)}`,
  ]
    .filter(Boolean)
    .join(', ');
}
