/**
 * The lanes of a selection. Each has a stamp: 0 until it chooses an iteration, and then 1 more than the first iteration
 * of the trip in which it last did. With the lane's own number, that gives the iteration.
 */
import { constantBool, constantInt, i1, i32, type PhiInst, SelectInst, type Value } from '@defuse/ir';
import type { Selection } from '../legality/selections';
import type { BodyCopy } from './body-copy';
import type { Frame } from './frame';
import { extremeIntrinsics } from './totals';

/** Writes one copy's stamps, and gives their phi. */
export function writeStamps(
  { builder, lanes, plan, interleave, latch }: Frame,
  copy: BodyCopy,
  { kept: [{ phi, result, links }], key }: Selection,
): PhiInst {
  const { shared, masks } = copy;
  const [never, always] = [false, true].map((holds) => shared.splat(constantBool(holds)));
  const either = (condition: Value, first: Value, second: Value): Value => {
    if (first === second) return first;
    return first === always && second === never ? condition : builder.select(condition, first, second);
  };
  // The links again, on whether a value is new instead of on the values.
  const isNew = new Map<Value, Value>([[phi, never]]);
  const newness = (value: Value): Value => isNew.get(value) ?? always;
  for (const link of links) {
    if (link instanceof SelectInst) {
      isNew.set(link, either(copy.vectorOf(link.condition), newness(link.whenTrue), newness(link.whenFalse)));
      continue;
    }
    const [first, ...others] = plan.legal.paths.choices(link as PhiInst);
    isNew.set(
      link,
      others.reduce((rest, { value, path }) => either(masks.ofPath(path), newness(value), rest), newness(first.value)),
    );
  }
  const real = masks.active ? either(masks.active, newness(result), never) : newness(result);
  // Without a key, a later choice overwrites the poison that an earlier condition gave.
  const chosen = key ? real : builder.freeze(real);

  const now = shared.once('stamp', () => {
    const counter = shared.phi(shared.splat(constantInt(i32, 1)), 'trip.stamp');
    return counter.addIncoming(builder.add(counter, lanes.width * interleave), latch);
  });
  const stamps = shared.phi(shared.splat(constantInt(i32, 0)), 'vec.stamp');
  return stamps.addIncoming(builder.select(chosen, now, stamps, 'vec.stamp.next'), latch);
}

/** The scalar value of each kept phi. `atEnd` gives what a phi of the vector loop holds at the end. */
export function finishSelection(
  { builder, lanes, expander, plan }: Frame,
  copies: readonly BodyCopy[],
  selection: Selection,
  atEnd: (phi: PhiInst) => Value,
): Map<Value, Value> {
  const { kept, key, prefersFirst } = selection;
  const lanesOf = (phi: Value): Value[] => copies.map((copy) => atEnd(copy.vectorOf(phi) as PhiInst));
  const extreme = (kind: keyof typeof extremeIntrinsics, vectors: readonly Value[]): Value =>
    lanes.reduce(
      builder,
      kind,
      vectors.reduce((first, second) =>
        builder.intrinsic(extremeIntrinsics[kind]!, [first.type], first.type, [first, second]),
      ),
    );

  // A key is NaN only if the start was, and then no lane has chosen.
  const keys = key && lanesOf(key.phi);
  const best = keys && lanes.splat(builder, extreme(key.kind, keys));
  const none = constantInt(i32, prefersFirst ? -1 : 0);
  const candidates = copies.map((copy, number) => {
    const stamps = atEnd(copy.stamps.get(selection)!);
    let competes: Value = builder.icmp('ne', stamps, 0);
    if (best) {
      const isBest = key.kind.startsWith('f')
        ? builder.fcmp('oeq', keys[number], best)
        : builder.icmp('eq', keys[number], best);
      competes = builder.select(competes, isBest, constantInt(lanes.typeOf(i1), 0));
    }
    return builder.select(
      competes,
      builder.add(stamps, lanes.ramp(i32, BigInt(copy.firstLane), 1n)),
      copy.shared.splat(none),
    );
  });
  const winner = extreme(prefersFirst ? 'umin' : 'umax', candidates);
  const isFound = builder.icmp('ne', winner, none, 'chosen.any');
  const iteration = builder.sub(winner, 1, 'chosen.iteration');
  const position = builder.urem(iteration, lanes.width * copies.length);
  return new Map(
    kept.map(({ phi, induction }) => {
      const value = induction
        ? lanes.valueAt(builder, expander, induction, iteration, phi.type)
        : lanes.extractAcross(builder, lanesOf(phi), position);
      return [phi, builder.select(isFound, value, plan.legal.carried.get(phi)!.start, 'chosen')];
    }),
  );
}
