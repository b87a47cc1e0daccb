/**
 * Carries out a plan. Only this step changes the IR:
 *
 *   preheader -> vector.scevcheck -> vector.memcheck -> vector.ph -> vector.body -> middle.block -> exit
 *       \---------------\------------------\---------> scalar.ph <-----------------/
 */
import {
  closeLoop,
  type Comparison,
  ensurePreheader,
  eraseDeadCode,
  Expander,
  Expression,
  isPowerOfTwo,
} from '@defuse/analysis';
import {
  type BasicBlock,
  Builder,
  Constant,
  constantBool,
  constantInt,
  Flag,
  integerType,
  type PhiInst,
  type Value,
} from '@defuse/ir';
import { finishedLoopMetadata } from '../hints';
import { type Plan, runTimeChecks } from '../plan/plan';
import { BodyCopy } from './body-copy';
import { ExitValues } from './exit-values';
import type { Frame } from './frame';
import { Lanes } from './lanes';
import { MemoryWriter } from './memory';
import { writeExitTest } from './search';
import { SharedValues } from './shared-values';
import { addStoreShortcuts } from './store-shortcuts';

export function executePlan(plan: Plan, interleave: number): void {
  const { loop } = plan.legal;
  const { header } = loop;
  const fn = header.parent!;
  const [scalarLatch, metadata] = [loop.latch!, loop.metadata];
  const location = scalarLatch.terminator!.debugLocation;
  const preheader = ensurePreheader(loop);
  // Where the scalar loop always runs last, its values still reach their users.
  if (plan.tail !== 'required') closeLoop(loop);
  preheader.terminator!.erase();
  const addBlock = (name: string): BasicBlock => fn.addBlock(name, { before: header });
  const builderAt = (block: BasicBlock): Builder => Object.assign(Builder.atEnd(block), { debugLocation: location });

  const before = builderAt(preheader);
  const expander = new Expander(before);
  const step = BigInt(plan.width * interleave);
  const { backedges, mostTrips } = plan.legal;
  const isBounded = mostTrips + step <= 1n << BigInt(backedges.bits);
  const guards: { block: BasicBlock; fails: Value }[] = [];
  const numericStarts = startsToTest(plan, before);
  const tests = [...entryTests(plan, step, isBounded, before, expander), ...nanTests(numericStarts, before)];
  for (const { name, failure } of tests) {
    if (guards.length > 0) before.atEnd(addBlock(name));
    guards.push({ block: before.block, fails: failure() });
  }
  const [vectorPreheader, block] = ['vector.ph', 'vector.body'].map(addBlock);
  const [latch = block, early] = plan.legal.search ? ['vector.continue', 'vector.early.exit'].map(addBlock) : [];
  const middle = addBlock('middle.block');
  before.atEnd(vectorPreheader);
  const builder = builderAt(block);
  const index = builder.phi(integerType(backedges.bits), 'index');
  const end = vectorTripCount(plan, step, expander);
  const frame: Frame = {
    plan,
    interleave,
    lanes: new Lanes(plan.width),
    preheader: vectorPreheader,
    block,
    latch,
    before,
    expander,
    builder,
    index,
    end,
    isBounded,
    numericStarts,
  };

  const memory = new MemoryWriter(frame);
  const shared = new SharedValues(frame);
  const copies = Array.from({ length: interleave }, (_, number) => new BodyCopy(frame, shared, number * plan.width));
  if (early) for (const copy of copies) copy.write(memory, true);
  const findStop = early && writeExitTest(frame, copies, early, middle);
  for (const copy of copies) {
    copy.write(memory, false);
    copy.finish();
  }
  shared.closeLoop();
  builder.debugLocation = location;
  const next = builder.binary(
    'add',
    index,
    constantInt(index.type, step),
    isBounded || plan.tail !== 'folded' ? Flag.nuw : 0,
    'index.next',
  );
  index.addIncoming(constantInt(index.type, 0), vectorPreheader).addIncoming(next, latch);
  builder
    .condBr(builder.icmp('eq', next, expander.expand(end)), middle, block)
    .setMetadata('llvm.loop', finishedLoopMetadata(metadata, false));

  builder.atEnd(middle);
  const exitValues = new ExitValues(frame, copies, findStop?.());
  for (const { stores, result } of new Set(plan.legal.reductions.values())) {
    if (stores.length > 0) memory.writeSunkStore(stores.at(-1)!, exitValues.final(result));
  }
  const scalarPreheader = guards.length > 0 ? addBlock('scalar.ph') : undefined;
  leaveVectorLoop(frame, exitValues, middle, scalarPreheader);
  if (scalarPreheader) {
    for (const [position, guard] of guards.entries()) {
      builderAt(guard.block).condBr(guard.fails, scalarPreheader, guards[position + 1]?.block ?? vectorPreheader);
    }
    resumeScalarLoop(plan, exitValues, builderAt(scalarPreheader), middle);
    header.replacePredecessor(preheader, scalarPreheader);
    // Where a check fails, the scalar loop does all the work.
    scalarLatch.terminator!.setMetadata('llvm.loop', finishedLoopMetadata(metadata, runTimeChecks(plan).length > 0));
  } else {
    builderAt(preheader).br(vectorPreheader);
    fn.eraseBlocks(loop.blocks);
  }
  before.br(block);
  eraseDeadCode([vectorPreheader, block, latch, middle].flatMap(({ instructions }) => instructions));
  if (plan.hasStoreShortcuts) addStoreShortcuts(latch);
}

/** The reasons to run only the scalar loop, in the order in which they are tested. */
function entryTests(
  plan: Plan,
  step: bigint,
  isBounded: boolean,
  builder: Builder,
  expander: Expander,
): { name: string; failure(): Value }[] {
  const { backedges, requirements } = plan.legal;
  const constant = (value: bigint): Expression => Expression.constant(backedges.bits, value);
  const anyFails = (checks: readonly Comparison[], name: string): Value => {
    // A check of an access that never runs may be poison. It must not decide for the others.
    const passes = checks.map((check): Value => builder.freeze(expander.compare(check)));
    return builder.not(
      passes.reduce((first, second) => builder.and(first, second)),
      name,
    );
  };
  // A trip count that wraps to zero is too small as well.
  const count = plan.tail === 'required' && !plan.isPureSearch ? backedges : backedges.plus(1n);
  const isTooShort = (): Value =>
    count.unsigned === undefined
      ? expander.compare({ predicate: 'ult', left: count, right: constant(step) }, 'min.iters.check')
      : constantBool(count.unsigned < step);
  // An index that wraps still meets its end, if the step is a power of two.
  const indexMayOverflow = plan.tail === 'folded' && !isBounded && !isPowerOfTwo(step);
  const assumed: Comparison[] = indexMayOverflow
    ? [...requirements, { predicate: 'ult', left: backedges, right: constant(-step) }]
    : [...requirements];
  return [
    ...(plan.tail === 'folded' ? [] : [{ name: 'vector.min.check', failure: isTooShort }]),
    ...(assumed.length > 0 ? [{ name: 'vector.scevcheck', failure: () => anyFails(assumed, 'assumption.fails') }] : []),
    ...(plan.overlapChecks.length > 0
      ? [{ name: 'vector.memcheck', failure: () => anyFails(plan.overlapChecks, 'found.conflict') }]
      : []),
  ];
}

/** A total that starts as a number stays one, which makes its step one instruction. A folded tail has no scalar loop to turn to. */
function startsToTest({ legal, tail }: Plan, builder: Builder): Map<PhiInst, Value> {
  const starts = new Map<PhiInst, Value>();
  for (const { phi, skipsNaNs } of new Set(legal.reductions.values())) {
    const { start } = legal.carried.get(phi)!;
    if (skipsNaNs && tail !== 'folded' && !(start instanceof Constant)) starts.set(phi, builder.freeze(start));
  }
  return starts;
}

function nanTests(starts: ReadonlyMap<PhiInst, Value>, builder: Builder): { name: string; failure(): Value }[] {
  return [...starts.values()].map((start) => ({
    name: 'vector.nancheck',
    failure: () => builder.fcmp('uno', start, start),
  }));
}

function vectorTripCount(
  { tail, isPureSearch, legal: { backedges } }: Plan,
  step: bigint,
  expander: Expander,
): Expression {
  const covered = backedges.plus({ required: isPureSearch ? 1n : 0n, remainder: 1n, folded: step }[tail]);
  const end = covered.dividedBy(step).times(step);
  return end.unsigned === undefined ? Expression.ofValue(expander.expand(end, 'n.vec'), end.bits) : end;
}

function leaveVectorLoop(
  { plan, builder, expander, end }: Frame,
  values: ExitValues,
  middle: BasicBlock,
  scalarPreheader?: BasicBlock,
): void {
  const { loop, evolution, backedges, carried } = plan.legal;
  if (plan.tail !== 'folded') for (const value of carried.values()) values.resume(value);
  if (plan.tail === 'required') return void builder.br(scalarPreheader!);
  const [exit] = loop.exitBlocks;
  for (const phi of exit.phis) phi.addIncoming(values.final(phi.incomingFor(evolution.latch)!), middle);
  if (plan.tail === 'folded') return void builder.br(exit);
  const count = backedges.plus(1n);
  const isDone =
    end.unsigned === undefined
      ? builder.icmp('eq', expander.expand(count), expander.expand(end), 'cmp.n')
      : constantBool(count.equals(end));
  builder.condBr(isDone, exit, scalarPreheader!);
}

function resumeScalarLoop({ legal }: Plan, values: ExitValues, builder: Builder, middle: BasicBlock): void {
  const names = {
    induction: 'bc.resume.val',
    'float-induction': 'bc.resume.val',
    reduction: 'bc.merge.rdx',
    selection: 'bc.merge.kept',
    recurrence: 'scalar.recur.init',
  };
  for (const carried of legal.carried.values()) {
    const { phi, start, kind } = carried;
    const resumed = builder.phi(phi.type, names[kind]);
    for (const source of builder.block.predecessors)
      resumed.addIncoming(source === middle ? values.resume(carried) : start, source);
    phi.setOperand(
      phi.blocks.findIndex((block) => !legal.loop.contains(block)),
      resumed,
    );
  }
  builder.br(legal.loop.header);
}
