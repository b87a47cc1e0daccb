/**
 * A loop that leaves at an iteration not known on entry. The vector loop tests the exits of a whole trip before it does
 * anything else, and hands the trip in which one is taken to the scalar loop. So the tests run for iterations that the
 * source never reaches, and must be harmless there.
 */
import {
  Expression,
  forbidsExtraLoads,
  type LoopEvolution,
  type ReadableSpan,
  readableSpan,
  type TripCount,
  type UncountedExit,
} from '@defuse/analysis';
import { CallInst, Instruction, LoadInst, PhiInst, Value } from '@defuse/ir';
import { because, type Refusal } from '../refusal';
import type { CarriedValue } from './header-phis';
import { isLanewiseCall, mayTrap } from './operations';
import { type Path, pathInputs, type Paths } from './paths';

/** An iteration leaves if it is on the path and, where there is a test, fails it. */
export interface SearchExit {
  readonly path: Path | undefined;
  readonly test?: UncountedExit['test'];
}

export interface Search {
  readonly exits: readonly SearchExit[];
  /** What the exits are computed from. */
  readonly ahead: ReadonlySet<Value>;
  /** By load among those. */
  readonly spans: ReadonlyMap<Value, ReadableSpan>;
  /** The iterations that take no counted exit, but for the last, and in which those loads stay within their objects. */
  readonly count: TripCount;
  /** Neither a counter nor the end of an object limits it. */
  readonly isEndless: boolean;
}

export function checkSearch(
  evolution: LoopEvolution,
  counted: TripCount | undefined,
  uncounted: readonly UncountedExit[],
  carried: ReadonlyMap<Value, CarriedValue>,
  paths: Paths,
): Search | Refusal {
  const { loop, layout, facts } = evolution;
  const refuse = (cause: Refusal | string): Refusal => because`its trip count is unknown, and ${cause}`;
  const exits = uncounted.flatMap(({ block, test }): SearchExit[] => {
    const within = paths.to(block);
    if (test) return [{ path: within, test }];
    const targets = [...new Set(block.successors)].filter((target) => !loop.contains(target));
    return targets.map((target) => ({ path: { kind: 'edge', within, branch: block.terminator!, target } }));
  });

  const needed = new Set(exits.flatMap(exitInputs));
  const spans = new Map<Value, ReadableSpan>();
  for (const step of needed) {
    let inputs: readonly (Value | Path | undefined)[] = [];
    const header = carried.get(step as Value);
    if (step && !(step instanceof Value)) inputs = pathInputs(step);
    else if (!(step instanceof Instruction) || !loop.contains(step)) continue;
    else if (header) inputs = header.kind === 'recurrence' ? [header.next] : [];
    else if (step instanceof LoadInst) {
      if (forbidsExtraLoads(step)) return refuse('a sanitizer would see the loads that run ahead of its exit');
      const span = readableSpan(step, evolution);
      if (typeof span === 'string') return refuse(because`it cannot read ahead of its exit: ${step.pointer} ${span}`);
      spans.set(step, span);
    } else if (mayTrap(step) || (step instanceof CallInst && !isLanewiseCall(step))) {
      return refuse(because`its exit depends on ${step} (${step.opcode}), which may trap if it runs ahead`);
    } else
      inputs =
        step instanceof PhiInst ? paths.choices(step).flatMap(({ value, path }) => [value, path]) : step.operands;
    for (const input of inputs) needed.add(input);
  }

  // The bound of a counted exit may be poison in a loop that leaves before it gets there.
  const limits = [counted?.backedges.frozen(), ...[...spans.values()].map(({ lastIteration }) => lastIteration)].filter(
    (limit) => limit !== undefined,
  );
  const bits = limits.reduce((widest, limit) => Math.max(widest, limit.bits), layout.indexType().bits);
  const [first = Expression.constant(bits, 1n << BigInt(bits - 2)), ...others] = new Map(
    limits.map((limit) => [limit.key, facts.widen(limit, bits)]),
  ).values();
  return {
    exits,
    ahead: new Set([...needed].filter((step) => step instanceof Value)),
    spans,
    count: {
      backedges: others.reduce((least, limit) => least.extreme('umin', limit), first),
      requirements: [counted, ...spans.values()].flatMap((source) => source?.requirements ?? []),
    },
    isEndless: limits.length === 0,
  };
}

export function exitInputs({ path, test }: SearchExit): (Value | Path | undefined)[] {
  return [path, test?.condition];
}
