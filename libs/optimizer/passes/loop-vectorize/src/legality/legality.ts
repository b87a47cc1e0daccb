/** Decides whether a loop can be vectorized at all, whatever the width and the cost. It changes nothing. */
import {
  type Comparison,
  countTrips,
  type Expression,
  type Loop,
  type LoopEvolution,
  magnitude,
} from '@defuse/analysis';
import type { Instruction, Value } from '@defuse/ir';
import { Refusal } from '../refusal';
import { type CarriedValue, classifyHeaderPhi, type Induction } from './header-phis';
import { checkMemory, type LegalMemory } from './memory';
import { checkOperation, isTrappingConstant } from './operations';
import { Paths } from './paths';
import type { Reduction } from './reductions';
import { scheduleBody } from './schedule';

export interface LegalLoop {
  readonly loop: Loop;
  readonly evolution: LoopEvolution;
  /** One less than the trip count, in the type of the vector loop's index. */
  readonly backedges: Expression;
  readonly mostTrips: bigint;
  /** The last iteration may stop before the latch, so the scalar loop has to run it. */
  readonly leavesEarly: boolean;
  /** What must be checked on entry for the count and the addresses to be as described. */
  readonly requirements: readonly Comparison[];
  /** By phi of the header. */
  readonly carried: ReadonlyMap<Value, CarriedValue>;
  /** By phi and by stepped value. After the loop, either follows from the trip count. */
  readonly inductions: ReadonlyMap<Value, Induction>;
  /** By running total. */
  readonly reductions: ReadonlyMap<Value, Reduction>;
  readonly paths: Paths;
  readonly memory: LegalMemory;
  /** The body without its branches, in an order in which each step can run for all lanes. */
  readonly schedule: readonly Instruction[];
}

/** Each is followed through the body, so the work grows with this times the body's length. */
const mostCarried = 256;

export function checkLegality(evolution: LoopEvolution): LegalLoop | Refusal {
  const { loop, facts } = evolution;
  if (!loop.hasAcyclicBody) return new Refusal('its body has irreducible or unreachable control flow');
  const count = countTrips(evolution);
  if (typeof count === 'string') return new Refusal(`its trip count is unknown: ${count}`);
  if (count.requirements.some((requirement) => facts.decide(requirement) === false)) {
    return new Refusal('its trip count is unknown: the counter wraps before it meets the bound');
  }
  for (const instruction of loop.instructions) {
    const refusal =
      !instruction.isTerminator && checkOperation(instruction, !evolution.runsAlways(instruction.parent!));
    if (refusal) return refusal;
    if (instruction.operands.some(isTrappingConstant))
      return new Refusal('it uses a constant expression that may trap');
  }

  if (loop.header.phis.length > mostCarried) return new Refusal(`it carries more than ${mostCarried} values`);
  const carried = new Map<Value, CarriedValue>();
  for (const phi of loop.header.phis) {
    const value = classifyHeaderPhi(phi, evolution);
    if (value instanceof Refusal) return value;
    carried.set(phi, value);
  }
  const reductions = [...carried.values()].flatMap((value) => (value.kind === 'reduction' ? [value.reduction] : []));
  const memory = checkMemory(evolution, count, reductions);
  if (memory instanceof Refusal) return memory;
  const paths = new Paths(evolution);
  const schedule = scheduleBody(loop, carried, paths, memory.conflicts);
  if (schedule instanceof Refusal) return schedule;

  const requirements = [...count.requirements, ...memory.requirements];
  const indexBits = Math.max(count.backedges.bits, evolution.layout.indexType().bits);
  const inductions = [...carried.values()].filter((value) => value.kind === 'induction');
  return {
    loop,
    evolution,
    backedges: facts.widen(count.backedges, indexBits),
    mostTrips: mostTrips(facts.range(count.backedges).high + 1n, memory),
    leavesEarly: loop.exitingBlocks.some((block) => block !== evolution.latch),
    requirements: [
      ...new Map(requirements.map((one) => [`${one.left.key}${one.predicate}${one.right.key}`, one])).values(),
    ],
    carried,
    inductions: new Map((['next', 'phi'] as const).flatMap((role) => inductions.map((one) => [one[role], one]))),
    reductions: new Map(reductions.flatMap((reduction) => [...reduction.chain].map((total) => [total, reduction]))),
    paths,
    memory,
    schedule,
  };
}

/** An access that moves in every iteration stays within one object, and none fills half of the address space. */
function mostTrips(byCount: bigint, { accesses }: LegalMemory): bigint {
  let most = byCount;
  for (const { address, runsAlways } of accesses.values()) {
    const step = address.isAffine && runsAlways ? address.step.signed : undefined;
    const fitting = step ? (1n << BigInt(address.step.bits - 1)) / magnitude(step) + 2n : most;
    if (fitting < most) most = fitting;
  }
  return most;
}
