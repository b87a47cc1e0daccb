/**
 * The exits of a search:
 *
 *   vector.body -> vector.continue -> middle.block -> scalar.ph
 *        \-------> vector.early.exit ---/
 */
import { type BasicBlock, constantBool, type PhiInst, type Value } from '@defuse/ir';
import type { BodyCopy } from './body-copy';
import type { Frame } from './frame';

/** Where the vector loop stopped, whichever way it was left. The frame's `builder` must be writing in the middle block. */
export interface Stop {
  /** The iteration that the scalar loop goes on with. */
  readonly iteration: Value;
  /** What a phi of the vector loop holds after the last trip that was done. */
  atEnd(phi: PhiInst): Value;
}

/** Ends the vector loop's first block, and goes on in its second. Gives what to call in the middle block. */
export function writeExitTest(
  frame: Frame,
  copies: readonly BodyCopy[],
  early: BasicBlock,
  middle: BasicBlock,
): () => Stop {
  const { builder, expander, lanes, plan, index, latch, end } = frame;
  const masks = copies.map((copy) => copy.masks.leaving(plan.legal.search!));
  builder.condBr(
    lanes.reduce(
      builder,
      'or',
      masks.reduce((first, second) => builder.or(first, second)),
    ),
    early,
    latch,
  );
  builder.atEnd(early);
  const found = plan.isPureSearch ? builder.add(index, firstLane(frame, masks), 'found') : index;
  builder.br(middle);
  builder.atEnd(latch);

  const merge = (whenEarly: Value, whenDone: Value, name: string): Value =>
    builder.phi(whenEarly.type, name).addIncoming(whenEarly, early).addIncoming(whenDone, latch);
  return () => {
    const last = plan.isPureSearch ? end.extreme('umin', plan.legal.backedges) : end;
    return {
      iteration: merge(found, expander.expand(last), 'index.stop'),
      atEnd: (phi) => merge(phi, phi.incomingFor(latch)!, 'vec.stop'),
    };
  };
}

/** Counted through all the masks, of which one has a lane that is on. */
function firstLane({ builder, lanes, index, plan }: Frame, masks: readonly Value[]): Value {
  const counter = plan.legal.evolution.layout.isBigEndian ? 'llvm.ctlz' : 'llvm.cttz';
  let later: Value | undefined;
  for (const [number, mask] of [...masks.entries()].reverse()) {
    const bits = lanes.bitsOf(builder, mask);
    const lane = builder.intrinsic(counter, [bits.type], bits.type, [bits, constantBool(true)]);
    const position = builder.add(builder.zextOrTrunc(lane, index.type), number * lanes.width);
    later = later ? builder.select(builder.icmp('ne', bits, 0), position, later) : position;
  }
  return later!;
}
