/** How each instruction of a legal loop is done at one width. A plan is only data: it changes nothing. */
import {
  alignmentAtOffset,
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
  CallInst,
  CastInst,
  i1,
  i32,
  type Instruction,
  PhiInst,
  SelectInst,
  StoreInst,
  Value,
  vectorType,
} from '@defuse/ir';
import type { CarriedValue } from '../legality/header-phis';
import type { LegalLoop } from '../legality/legality';
import { isOrdered } from '../legality/memory';
import { isLanewiseCall, mayTrap } from '../legality/operations';
import { type Path, pathInputs } from '../legality/paths';
import type { Reduction } from '../legality/reductions';
import { exitInputs } from '../legality/search';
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
  /** The step of a sum that counts where a condition holds: the number of lanes in that mask. */
  | { readonly kind: 'count'; readonly condition: Value }
  /** A vector of its own that steps forward. */
  | { readonly kind: 'induction'; readonly evolution: Evolution }
  | Exclude<CarriedValue, { kind: 'induction' }>;

/** `remainder` runs the scalar loop for what is left over, `required` for at least one iteration, `folded` never. */
export type Tail = 'remainder' | 'required' | 'folded';

export interface Plan {
  readonly legal: LegalLoop;
  readonly width: number;
  readonly tail: Tail;
  /** A search that only counts and reads. The scalar loop can take over at any iteration, even one that is done. */
  readonly isPureSearch: boolean;
  /** In order, and only those whose results are needed. */
  readonly recipes: ReadonlyMap<Instruction, Recipe>;
  readonly overlapChecks: readonly Comparison[];
  /** Masked stores are slow, so they are branched around when no lane or every lane is on. */
  readonly hasStoreShortcuts: boolean;
  /** The phis of the sums that stay scalar: each trip adds up its lanes, which MVE does in one instruction, or counts them. */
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
export function obstacleToFolding({ scalarEnding, schedule }: LegalLoop): string | undefined {
  if (scalarEnding) return scalarEnding;
  const callsPerLane = schedule.some((instruction) => instruction instanceof CallInst && !isLanewiseCall(instruction));
  return callsPerLane ? 'it makes a call that cannot be masked' : undefined;
}

export function makePlan(legal: LegalLoop, width: number, foldTail: boolean, costs: CostModel): Plan {
  const groups = width > 1 && !foldTail ? findAccessGroups(legal) : [];
  const all = new Map<Instruction, Recipe>();
  const sunk = new Set<Instruction>([...new Set(legal.reductions.values())].flatMap(({ stores }) => stores));
  for (const instruction of legal.schedule.filter((candidate) => !sunk.has(candidate))) {
    const access = legal.memory.accesses.get(instruction);
    const runsAnyway = legal.search?.ahead.has(instruction) || (access && needsNoCondition(access, legal));
    const path = runsAnyway ? undefined : legal.paths.to(instruction.parent!);
    const guard = path || foldTail ? { path } : undefined;
    const group = access && groups.find(({ members }) => members.some((member) => member.access === access));
    if (!access) all.set(instruction, operationRecipe(instruction, legal, guard));
    else
      all.set(
        instruction,
        group ? { kind: 'grouped', access, group } : memoryRecipe(access, legal, guard, width, costs),
      );
  }
  const scalarSums = new Set(costs.target === 'mve' && width > 1 ? plainSums(legal).map(({ phi }) => phi) : []);
  for (const [{ phi, result }, condition] of foldTail ? [] : countingSums(legal, costs)) {
    if (costs.registersFor(vectorType(phi.type, width)) === 1) continue;
    all.set(result as Instruction, { kind: 'count', condition });
    scalarSums.add(phi);
  }
  const recipes = neededRecipes(all, legal);
  const readsAhead = [...recipes.values()].some((recipe) => recipe.kind === 'grouped' && recipe.group.readsAhead);
  const tail = foldTail ? 'folded' : legal.scalarEnding || readsAhead ? 'required' : 'remainder';
  const words = vectorType(i32, width);
  // Where masked stores are not microcoded, the test of the mask costs more than it saves.
  const processors = ['target-cpu', 'tune-cpu'].map((name) => legal.loop.header.parent!.attributeValue(name) ?? '');
  const isMaskingSlow =
    processors.some((name) => /^(?:znver[1-4]|bdver|btver)/.test(name)) &&
    costs.supports('maskedStore', words) &&
    costs.maskedMemory('maskedStore', words) > 4 * costs.memory(words);
  const hasStoreShortcuts = isMaskingSlow && width > 1 && !foldTail;
  const isPureSearch =
    legal.search !== undefined &&
    [...legal.carried.values()].every(({ kind }) => kind === 'induction') &&
    ![...legal.memory.accesses.values()].some(({ isWrite }) => isWrite);
  return {
    legal,
    width,
    tail,
    isPureSearch,
    recipes,
    overlapChecks: overlapChecks(legal, width),
    hasStoreShortcuts,
    scalarSums,
  };
}

/** The integer sums of which only the result is used after the loop. */
function plainSums({ reductions, loop, search }: LegalLoop): Reduction[] {
  const staysInside = (total: Value): boolean => total.users.every((user) => loop.contains(user));
  return [...new Set(search ? [] : reductions.values())].filter(
    ({ kind, chain, result, lowBits }) =>
      kind === 'add' && !lowBits && [...chain].every((total) => total === result || staysInside(total)),
  );
}

/** The sums `total += condition`, each with its condition, on targets that move a mask to a scalar and count its bits. */
export function countingSums(legal: LegalLoop, { target }: CostModel): Map<Reduction, Value> {
  const counts = new Map<Reduction, Value>();
  for (const sum of target === 'avx2' || target === 'avx512' ? plainSums(legal) : []) {
    const { opcode, operands } = sum.result as Instruction;
    const addend = sum.chain.size === 2 && opcode === 'add' && operands.find((operand) => operand !== sum.phi);
    if (addend instanceof CastInst && addend.opcode === 'zext' && addend.source.type === i1)
      counts.set(sum, addend.source);
  }
  return counts;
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
  return { kind: 'widen', guard: mayTrap(instruction) ? guard : undefined };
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
    const isReached = legal.search?.ahead.has(access.instruction) ?? true;
    return {
      kind: 'uniform',
      access,
      isHoisted: !isWrite && isReached && conflicts.every((conflict) => width > 1 && !isOrdered(conflict)),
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
  if (recipe.kind === 'count') return [recipe.condition];
  if (!isMemoryRecipe(recipe)) return instruction.operands;
  const { access } = recipe;
  const stored = access.instruction instanceof StoreInst ? [access.instruction.value] : [];
  if (recipe.kind === 'grouped') return [...stored, recipe.group.anchor.instruction];
  return access.address.isAffine ? stored : [...stored, access.instruction.pointer];
}

/** What decides which iterations each selection chooses, and the phis that need lanes. */
function selectionInputs({ selections, paths }: LegalLoop): (Value | Path | undefined)[] {
  return [...new Set(selections.values())].flatMap(({ kept }) => [
    ...kept.filter(({ induction }) => !induction).map(({ phi }) => phi),
    ...kept[0].links.flatMap((link): (Value | Path | undefined)[] =>
      link instanceof SelectInst ? [link.condition] : paths.choices(link as PhiInst).map(({ path }) => path),
    ),
  ]);
}

function neededRecipes(all: ReadonlyMap<Instruction, Recipe>, legal: LegalLoop): Map<Instruction, Recipe> {
  const isUsedAfter = (instruction: Instruction): boolean =>
    !legal.scalarEnding &&
    !legal.selections.has(instruction) &&
    instruction.users.some((user) => !legal.loop.contains(user)) &&
    !legal.inductions.has(instruction);
  const needed = new Set([...(legal.search?.exits.flatMap(exitInputs) ?? []), ...selectionInputs(legal)]);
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
