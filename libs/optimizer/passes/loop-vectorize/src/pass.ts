import {
  canCanonicalize,
  ensurePreheader,
  ensureSingleLatch,
  type Loop,
  LoopEvolution,
  loops,
  rotate,
  targetCosts,
} from '@defuse/analysis';
import { type BasicBlock, type Change, definePass, describeValue, type IrFunction, type PassContext } from '@defuse/ir';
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
  description: 'Vectorizes and interleaves innermost counted loops',
  parameters,
  run(fn, context): Change {
    let change: Change = 'nothing';
    for (const loop of context.get(loops)) {
      const isChanged =
        loop.children.length === 0
          ? vectorize(loop.header, fn, context)
          : leave(loop.header, 'it is not innermost', context);
      if (isChanged) change = 'control-flow';
    }
    return change;
  },
});

function leave(header: BasicBlock, reason: string, context: Context): false {
  context.remark('missed', `loop ${describeValue(header)} not vectorized: ${reason}`);
  return false;
}

/** Every change of the function makes its loops stale, so a loop is known by its header. */
function loopAt(header: BasicBlock, context: Context): Loop {
  return context.get(loops).find((loop) => loop.header === header)!;
}

function evolutionAt(header: BasicBlock, context: Context): LoopEvolution {
  return new LoopEvolution(loopAt(header, context), context);
}

function vectorize(header: BasicBlock, fn: IrFunction, context: Context): boolean {
  const { width, interleave, 'fold-tail': foldTail } = context.parameters;
  const loop = loopAt(header, context);
  const request = applyHints(loop, { width, interleave, foldTail });
  if (request instanceof Refusal) return leave(header, request.reason, context);
  if (fn.attributes.has('noimplicitfloat')) return leave(header, 'the function is noimplicitfloat', context);
  if (!canCanonicalize(loop)) return leave(header, 'it has an indirect branch or an exception edge', context);

  const name = describeValue(header);
  const canonical = canonicalize(loop, request, context);
  const start = canonical ?? header;
  const copies = findCopies(evolutionAt(start, context));
  const rolled = copies && chooseRolled(copies, request, context);
  const choice = rolled ?? choose(start, request, context);
  if (choice instanceof Refusal)
    return leave(header, choice.reason, context) || canonical !== undefined || copies !== undefined;
  execute(choice, context);
  const epilogue = request.width === undefined ? chooseEpilogue(choice, context) : undefined;
  if (epilogue) execute(epilogue, context);
  const rolling = rolled ? `, ${copies.factor} unrolled copies rolled up first` : '';
  context.remark('applied', `loop ${name} vectorized: ${describeChoice(choice, request, epilogue)}${rolling}`);
  return true;
}

/** Gives the loop one entry and one latch, and for tail folding its test at the bottom. If it changed, gives its header. */
function canonicalize(loop: Loop, { foldTail }: Request, context: Context): BasicBlock | undefined {
  const { header } = loop;
  const isIrregular = !loop.entering || !loop.latch || header.predecessors.length > 2;
  if (isIrregular) {
    ensurePreheader(loop);
    ensureSingleLatch(loop);
    context.invalidate('control-flow');
  }
  const legal =
    foldTail &&
    loop.exitingBlocks.includes(header) &&
    header !== loop.latch &&
    checkLegality(evolutionAt(header, context));
  const rotated = legal && !(legal instanceof Refusal) ? rotate(legal.loop) : undefined;
  if (rotated) context.invalidate('control-flow');
  return rotated ?? (isIrregular ? header : undefined);
}

/** Leaves the loop rolled up only if it can then be vectorized. */
function chooseRolled(copies: Copies, request: Request, context: Context): Choice | undefined {
  const rerolled = reroll(copies);
  context.invalidate('control-flow');
  const choice = choose(rerolled.header, request, context);
  if (choice instanceof Refusal) rerolled.undo();
  else rerolled.keep();
  context.invalidate('control-flow');
  return choice instanceof Refusal ? undefined : choice;
}

function chooseEpilogue(main: Choice, context: Context): Choice | undefined {
  const { plan, interleave } = main;
  const step = plan.width * interleave;
  if (step < longStep || !leavesIterations(main)) return undefined;
  const request = { foldTail: false, interleave: 1, widest: Math.min(step / 4, widestEpilogue) };
  const choice = choose(plan.legal.loop.header, request, context);
  return choice instanceof Refusal ? undefined : choice;
}

function choose(header: BasicBlock, request: Request, context: Context): Choice | Refusal {
  const legal = checkLegality(evolutionAt(header, context));
  if (legal instanceof Refusal) return legal;
  const { attributes } = header.parent!;
  const savesSpace = !request.isForced && (attributes.has('optsize') || attributes.has('minsize'));
  const interleave = request.interleave ?? (savesSpace ? 1 : undefined);
  const foldTail = request.foldTail && !obstacleToFolding(legal);
  const choice = choosePlan(legal, { ...request, interleave, foldTail }, context.get(targetCosts));
  if (choice instanceof Refusal || !savesSpace) return choice;
  const keepsScalarLoop = leavesIterations(choice) || runTimeChecks(choice.plan).length > 0;
  return keepsScalarLoop
    ? new Refusal('the function is optimised for size, and the scalar loop would have to stay')
    : choice;
}

/** Whether the vector loop may leave some iterations to the scalar one. */
function leavesIterations({ plan, interleave }: Choice): boolean {
  const trips = plan.legal.backedges.plus(1n).unsigned;
  if (plan.tail !== 'remainder') return plan.tail === 'required';
  return trips === undefined || trips % BigInt(plan.width * interleave) !== 0n;
}

function execute({ plan, interleave }: Choice, context: Context): void {
  executePlan(plan, interleave);
  context.invalidate('control-flow');
}

function describeChoice({ plan, interleave }: Choice, request: Request, epilogue: Choice | undefined): string {
  const { legal, width, tail } = plan;
  const checks = runTimeChecks(plan).length;
  return [
    `width ${width}`,
    `interleave ${interleave}`,
    tail === 'folded' && 'tail folded',
    checks > 0 && `${checks} run-time check${checks > 1 ? 's' : ''}`,
    epilogue && `remainder at width ${epilogue.plan.width}`,
    request.foldTail && tail !== 'folded' && `tail not folded because ${obstacleToFolding(legal)}`,
    width < (request.width ?? 0) && `narrower than asked because ${legal.memory.widthLimit!.reason}`,
  ]
    .filter(Boolean)
    .join(', ');
}
