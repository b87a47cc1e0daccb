/** Decides whether a loop can be vectorized at all, whatever the width and the cost. It changes nothing. */
import { type Comparison, countExits, Expression, type Loop, type LoopEvolution, magnitude } from '@defuse/analysis';
import { type Instruction, MemoryInst, type Value } from '@defuse/ir';
import { Refusal } from '../refusal';
import { type CarriedValue, classifyHeaderPhis, type Induction } from './header-phis';
import { checkMemory, type LegalMemory } from './memory';
import { checkOperation, isTrappingConstant } from './operations';
import { Paths } from './paths';
import type { Reduction } from './reductions';
import { scheduleBody } from './schedule';
import { checkSearch, type Search } from './search';
import type { Selection } from './selections';

export interface LegalLoop {
  readonly loop: Loop;
  readonly evolution: LoopEvolution;
  /** One less than the trip count, in the type of the vector loop's index. */
  readonly backedges: Expression;
  readonly mostTrips: bigint;
  /** The last iteration may stop before the latch. */
  readonly leavesEarly: boolean;
  /** Why the scalar loop has to run the last iteration, if it has to. */
  readonly scalarEnding?: string;
  /** Where the loop may leave sooner than `backedges` says. */
  readonly search?: Search;
  /** What must be checked on entry for the count and the addresses to be as described. */
  readonly requirements: readonly Comparison[];
  /** By phi of the header. */
  readonly carried: ReadonlyMap<Value, CarriedValue>;
  /** By phi and by stepped value. After the loop, either follows from the trip count. */
  readonly inductions: ReadonlyMap<Value, Induction>;
  /** By running total. */
  readonly reductions: ReadonlyMap<Value, Reduction>;
  /** By member. */
  readonly selections: ReadonlyMap<Value, Selection>;
  readonly paths: Paths;
  readonly memory: LegalMemory;
  /** The body without its branches, in an order in which each step can run for all lanes. */
  readonly schedule: readonly Instruction[];
}

/** Accesses are compared in pairs, carried values followed through the body, and the counts of exits nested. */
const mostParts = 256;

/** A selection notes iterations in 32 bits, and the last trip may reach past the last iteration. */
const mostSelected = (1n << 32n) - 4096n;

export function checkLegality(evolution: LoopEvolution): LegalLoop | Refusal {
  const { loop, facts } = evolution;
  if (!loop.hasAcyclicBody) return new Refusal('its body has irreducible or unreachable control flow');
  const parts = {
    'loads and stores': loop.instructions.filter((instruction) => instruction instanceof MemoryInst),
    'carried values': loop.header.phis,
    exits: loop.exitingBlocks,
  };
  for (const [name, { length }] of Object.entries(parts))
    if (length > mostParts) return new Refusal(`it has more than ${mostParts} ${name}`);
  const { count: counted, uncounted } = countExits(evolution);
  if (!counted && uncounted.length === 0) return new Refusal('its trip count is unknown: it has no exit');
  if (counted?.requirements.some((requirement) => facts.decide(requirement) === false)) {
    return new Refusal('its trip count is unknown: the counter wraps before it meets the bound');
  }
  for (const instruction of loop.instructions) {
    const refusal =
      !instruction.isTerminator && checkOperation(instruction, !evolution.runsAlways(instruction.parent!));
    if (refusal) return refusal;
    if (instruction.operands.some(isTrappingConstant))
      return new Refusal('it uses a constant expression that may trap');
  }

  const carried = classifyHeaderPhis(evolution);
  if (carried instanceof Refusal) return carried;
  const reductions = [...carried.values()].flatMap((value) => (value.kind === 'reduction' ? [value.reduction] : []));
  const selections = [
    ...new Set([...carried.values()].flatMap((value) => (value.kind === 'selection' ? [value.selection] : []))),
  ];
  const paths = new Paths(evolution);
  const search = uncounted.length > 0 ? checkSearch(evolution, counted, uncounted, carried, paths) : undefined;
  if (search instanceof Refusal) return search;
  // The vector loop may hand over before it has run any iteration.
  if (search && reductions.some(({ stores, lowBits }) => stores.length > 0 || lowBits))
    return new Refusal('its trip count is unknown, and it stores or masks a running total');
  const count = search?.count ?? counted!;
  const memory = checkMemory(evolution, count, reductions, search);
  if (memory instanceof Refusal) return memory;
  const schedule = scheduleBody(loop, carried, paths, memory.conflicts);
  if (schedule instanceof Refusal) return schedule;

  const requirements = [...count.requirements, ...memory.requirements];
  const indexBits = Math.max(count.backedges.bits, evolution.layout.indexType().bits);
  const backedges = facts.widen(count.backedges, indexBits);
  const most = mostTrips(facts.range(count.backedges).high + 1n, memory);
  if (selections.length > 0 && (search ? facts.range(backedges).high : most) > mostSelected)
    requirements.push({ predicate: 'ule', left: backedges, right: Expression.constant(indexBits, mostSelected) });
  const leavesEarly = search !== undefined || loop.exitingBlocks.some((block) => block !== evolution.latch);
  const inductions = [...carried.values()].filter((value) => value.kind === 'induction');
  return {
    loop,
    evolution,
    backedges,
    mostTrips: most,
    leavesEarly,
    scalarEnding: search
      ? 'its trip count is unknown'
      : leavesEarly
        ? 'it can leave before its latch'
        : unfinishedValue(reductions, selections, loop),
    search,
    requirements: [
      ...new Map(requirements.map((one) => [`${one.left.key}${one.predicate}${one.right.key}`, one])).values(),
    ],
    carried,
    inductions: new Map((['next', 'phi'] as const).flatMap((role) => inductions.map((one) => [one[role], one]))),
    reductions: new Map(reductions.flatMap((reduction) => [...reduction.chain].map((total) => [total, reduction]))),
    selections: new Map(selections.flatMap((selection) => [...selection.members].map((member) => [member, selection]))),
    paths,
    memory,
    schedule,
  };
}

/** What only the scalar loop can compute for the code after it. */
function unfinishedValue(
  reductions: readonly Reduction[],
  selections: readonly Selection[],
  loop: Loop,
): string | undefined {
  if (reductions.some(({ lowBits }) => lowBits)) return 'it masks a running total';
  const isUsedAfter = (value: Value): boolean => value.users.some((user) => !loop.contains(user));
  const isSeenEarly = ({ members, kept }: Selection): boolean =>
    [...members].some((member) => isUsedAfter(member) && !kept.some(({ result }) => result === member));
  return selections.some(isSeenEarly) ? 'a kept value is used as it was before the last iteration' : undefined;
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
