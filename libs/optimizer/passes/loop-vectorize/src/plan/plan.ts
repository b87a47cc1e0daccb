/** How each instruction of a legal loop is done at one width. A plan is only data: it changes nothing. */
import {
  alignmentAtOffset,
  cannotTrap,
  type Comparison,
  type CostModel,
  type Evolution,
  forbidsExtraLoads,
  isDereferenceable,
  isInvariant,
  knownAlignment,
  magnitude,
  type MemoryAccess,
} from '@defuse/analysis';
import {
  BinaryInst,
  CallInst,
  i32,
  type Instruction,
  isDivision,
  PhiInst,
  StoreInst,
  Value,
  vectorType,
} from '@defuse/ir';
import type { CarriedValue } from '../legality/header-phis';
import type { LegalLoop } from '../legality/legality';
import { isOrdered } from '../legality/memory';
import { isLanewiseCall } from '../legality/operations';
import { type Path, pathInputs } from '../legality/paths';
import { type AccessGroup, findAccessGroups, packsTightly } from './access-groups';
import { overlapChecks } from './runtime-checks';

/** Which lanes may act: those on the path, and under tail folding only those that are iterations of the loop. */
export interface Guard {
  readonly path: Path | undefined;
}

export type MemoryRecipe = { readonly access: MemoryAccess; readonly guard?: Guard } &
  /** One wide access, whose lanes run backwards if the address falls. */
  (
    | { readonly kind: 'consecutive' }
    /** One scalar access for all lanes. A load that no store of the loop can reach is hoisted out of it. */
    | { readonly kind: 'uniform'; readonly isHoisted: boolean }
    | { readonly kind: 'lane-by-lane' }
    /** A gather or a scatter. */
    | { readonly kind: 'indexed' }
    | { readonly kind: 'grouped'; readonly group: AccessGroup }
  );

export type Recipe =
  | MemoryRecipe
  /** The same operation on vectors. A guard keeps a division from trapping in the other lanes. */
  | { readonly kind: 'widen'; readonly guard?: Guard }
  /** A call for each lane. */
  | { readonly kind: 'replicate' }
  /** A phi that joins paths becomes selects. */
  | { readonly kind: 'blend'; readonly choices: readonly { value: Value; path: Path | undefined }[] }
  /** A vector of its own that steps forward. */
  | { readonly kind: 'induction'; readonly evolution: Evolution }
  | Exclude<CarriedValue, { kind: 'induction' }>;

/** `remainder` runs the scalar loop for what is left over, `required` for at least one iteration, `folded` never. */
export type Tail = 'remainder' | 'required' | 'folded';

export interface Plan {
  readonly legal: LegalLoop;
  readonly width: number;
  readonly tail: Tail;
  /** In order, and only those whose results are needed. */
  readonly recipes: ReadonlyMap<Instruction, Recipe>;
  readonly overlapChecks: readonly Comparison[];
  /** Masked stores are slow, so they are branched around when no lane or every lane is on. */
  readonly hasStoreShortcuts: boolean;
  /** The phis of the sums that stay scalar: each trip adds up its lanes, which MVE does in one instruction. */
  readonly scalarSums: ReadonlySet<Value>;
}

export function isMemoryRecipe(recipe: Recipe): recipe is MemoryRecipe {
  return 'access' in recipe;
}

/** What has to hold on entry for the vector loop to run. */
export function runTimeChecks({ legal, overlapChecks }: Plan): Comparison[] {
  return [...legal.requirements, ...overlapChecks];
}

/** Why the tail cannot be folded, if it cannot. */
export function obstacleToFolding({ leavesEarly, schedule }: LegalLoop): string | undefined {
  if (leavesEarly) return 'it can leave before its latch';
  const callsPerLane = schedule.some((instruction) => instruction instanceof CallInst && !isLanewiseCall(instruction));
  return callsPerLane ? 'it makes a call that cannot be masked' : undefined;
}

export function makePlan(legal: LegalLoop, width: number, foldTail: boolean, costs: CostModel): Plan {
  const groups = width > 1 && !foldTail ? findAccessGroups(legal) : [];
  const all = new Map<Instruction, Recipe>();
  const sunk = new Set<Instruction>([...new Set(legal.reductions.values())].flatMap(({ stores }) => stores));
  for (const instruction of legal.schedule.filter((candidate) => !sunk.has(candidate))) {
    const access = legal.memory.accesses.get(instruction);
    const path = access && needsNoCondition(access, legal) ? undefined : legal.paths.to(instruction.parent!);
    const guard = path || foldTail ? { path } : undefined;
    const group = access && groups.find(({ members }) => members.some((member) => member.access === access));
    if (!access) all.set(instruction, operationRecipe(instruction, legal, guard));
    else
      all.set(
        instruction,
        group ? { kind: 'grouped', access, group } : memoryRecipe(access, legal, guard, width, costs),
      );
  }
  const recipes = neededRecipes(all, legal);
  const readsAhead = [...recipes.values()].some((recipe) => recipe.kind === 'grouped' && recipe.group.readsAhead);
  const tail = foldTail ? 'folded' : legal.leavesEarly || readsAhead ? 'required' : 'remainder';
  const words = vectorType(i32, width);
  const isMaskingSlow =
    costs.supports('maskedStore', words) && costs.maskedMemory('maskedStore', words) > 4 * costs.memory(words);
  const hasStoreShortcuts = isMaskingSlow && width > 1 && !foldTail;
  const scalarSums = new Set(costs.target === 'mve' && width > 1 ? plainSums(legal) : []);
  return { legal, width, tail, recipes, overlapChecks: overlapChecks(legal, width), hasStoreShortcuts, scalarSums };
}

/** The phis of the integer sums of which only the result is used after the loop. */
function plainSums({ reductions, loop }: LegalLoop): Value[] {
  const staysInside = (total: Value): boolean => total.users.every((user) => loop.contains(user));
  return [...new Set(reductions.values())]
    .filter(
      ({ kind, chain, result }) =>
        kind === 'add' && [...chain].every((total) => total === result || staysInside(total)),
    )
    .map(({ phi }) => phi);
}

function operationRecipe(
  instruction: Instruction,
  { carried, evolution, paths }: LegalLoop,
  guard: Guard | undefined,
): Recipe {
  const header = carried.get(instruction);
  if (header) return header;
  if (instruction instanceof PhiInst) return { kind: 'blend', choices: paths.choices(instruction) };
  if (instruction instanceof CallInst && !isLanewiseCall(instruction)) return { kind: 'replicate' };
  if (instruction.opcode === 'trunc') {
    // Stepping in narrow lanes is cheaper than narrowing wide ones.
    const change = evolution.of(instruction);
    if (change.isAffine && change.assumptions.length === 0) return { kind: 'induction', evolution: change };
  }
  const mayTrap =
    instruction instanceof BinaryInst &&
    isDivision(instruction.opcode) &&
    !cannotTrap(instruction.opcode, instruction.right);
  return { kind: 'widen', guard: mayTrap ? guard : undefined };
}

function memoryRecipe(
  access: MemoryAccess,
  legal: LegalLoop,
  guard: Guard | undefined,
  width: number,
  costs: CostModel,
): MemoryRecipe {
  const { address, isWrite, size, type } = access;
  // Under tail folding the first lane is always a real iteration, which loads from this same address.
  if (isInvariant(address) && (!guard || (!isWrite && !guard.path))) {
    const conflicts = legal.memory.conflicts.filter(({ first, second }) => first === access || second === access);
    return {
      kind: 'uniform',
      access,
      isHoisted: !isWrite && conflicts.every((conflict) => width > 1 && !isOrdered(conflict)),
    };
  }
  const isConsecutive =
    address.isAffine && magnitude(address.step.signed ?? 0n) === size && packsTightly(type, legal.evolution.layout);
  if (isConsecutive) return { kind: 'consecutive', access, guard };
  if (guard) return { kind: 'indexed', access, guard };
  const vector = vectorType(type, width);
  const operation = isWrite ? 'scatter' : 'gather';
  const laneByLane = width * costs.memory(type) + costs.scalarization(vector, address.isAffine ? 0 : 1, 1);
  const isFaster = width > 1 && costs.supports(operation, vector) && costs.maskedMemory(operation, vector) < laneByLane;
  return { kind: isFaster ? 'indexed' : 'lane-by-lane', access };
}

function needsNoCondition(access: MemoryAccess, legal: LegalLoop): boolean {
  if (access.isWrite || forbidsExtraLoads(access.instruction)) return false;
  return isTouchedAnyway(access, legal) || staysInsideObject(access, legal);
}

/** Whether the address lies in an object of known size in every iteration. */
function staysInsideObject({ address, size, instruction }: MemoryAccess, { evolution, backedges }: LegalLoop): boolean {
  const { facts, layout } = evolution;
  const [start, step] = [address.start.signed, address.step.signed];
  if (!address.isAffine || start === undefined || step === undefined) return false;
  const last = start + step * facts.range(backedges).high;
  const [low, high] = step < 0n ? [last, start] : [start, last];
  const alignment = [start, step].reduce(alignmentAtOffset, knownAlignment(address.base!, layout));
  return (
    low >= 0n &&
    alignment >= (instruction.align ?? Infinity) &&
    isDereferenceable(address.base!, Number(high + size), layout)
  );
}

/** Whether every iteration accesses these bytes. */
function isTouchedAnyway({ address, size, instruction }: MemoryAccess, { memory }: LegalLoop): boolean {
  return [...memory.accesses.values()].some((other) => {
    const { base, start, step, isAffine } = other.address;
    const covers = other.size >= size && (other.instruction.align ?? 1) >= (instruction.align ?? Infinity);
    return (
      other.runsAlways &&
      covers &&
      isAffine &&
      base === address.base &&
      start.equals(address.start) &&
      step.equals(address.step)
    );
  });
}

/** The paths whose masks a recipe uses. */
export function pathsOf(recipe: Recipe): (Path | undefined)[] {
  return recipe.kind === 'blend'
    ? recipe.choices.map(({ path }) => path)
    : 'guard' in recipe
      ? [recipe.guard?.path]
      : [];
}

function inputsOf(instruction: Instruction, recipe: Recipe): readonly Value[] {
  if (recipe.kind === 'induction' || recipe.kind === 'float-induction') return [];
  if (!isMemoryRecipe(recipe)) return instruction.operands;
  const { access } = recipe;
  const stored = access.instruction instanceof StoreInst ? [access.instruction.value] : [];
  if (recipe.kind === 'grouped') return [...stored, recipe.group.anchor.instruction];
  return access.address.isAffine ? stored : [...stored, access.instruction.pointer];
}

function neededRecipes(all: ReadonlyMap<Instruction, Recipe>, legal: LegalLoop): Map<Instruction, Recipe> {
  const isUsedAfter = (instruction: Instruction): boolean =>
    !legal.leavesEarly &&
    instruction.users.some((user) => !legal.loop.contains(user)) &&
    !legal.inductions.has(instruction);
  const needed = new Set<Value | Path | undefined>();
  for (const [instruction, { kind }] of all) {
    if (instruction instanceof StoreInst || kind === 'reduction' || kind === 'recurrence' || isUsedAfter(instruction))
      needed.add(instruction);
  }
  for (const step of needed) {
    const recipe = all.get(step as Instruction);
    if (recipe) for (const input of [...inputsOf(step as Instruction, recipe), ...pathsOf(recipe)]) needed.add(input);
    else if (step && !(step instanceof Value)) for (const input of pathInputs(step)) needed.add(input);
  }
  return new Map([...all].filter(([instruction]) => needed.has(instruction)));
}
