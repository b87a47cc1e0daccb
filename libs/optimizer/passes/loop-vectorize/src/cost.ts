/** Estimates plans with the target's cost table, and picks the width and the interleave count. */
import { type CostModel, isPowerOfTwo, magnitude } from '@defuse/analysis';
import {
  BinaryInst,
  CallInst,
  CastInst,
  CompareInst,
  Constant,
  ConstantInt,
  constantInt,
  doubleType,
  GetElementPtrInst,
  i32,
  type Instruction,
  integerType,
  isDivision,
  type Type,
  type Value,
  vectorType,
} from '@defuse/ir';
import { type Request, widestVector } from './hints';
import type { LegalLoop } from './legality/legality';
import { pathParts } from './legality/paths';
import { fieldLanes, interleavingMask } from './plan/access-groups';
import {
  countingSums,
  isMemoryRecipe,
  makePlan,
  type MemoryRecipe,
  pathsOf,
  type Plan,
  type Recipe,
  runTimeChecks,
} from './plan/plan';
import { mostForcedChecks } from './plan/runtime-checks';
import { Refusal } from './refusal';

export interface Choice {
  readonly plan: Plan;
  readonly interleave: number;
}

/** Stepping the counter, and the compare and branch. */
const loopOverhead = 1;
/** The tables are rough, so a vector loop has to win by a margin. */
const requiredGain = 1.15;
/** A load that straddles stores still on their way to the cache waits for them. */
const stalledLoadCost = 30;
/** One that matches such a store gets its value sooner, but the next store may wait for it in turn. */
const forwardedLoadCost = 16;
const storesInFlight = 16;
/** Moving a mask to a scalar register, counting its bits and adding them. */
const maskCountCost = 3;
const mostChecks = { chosen: 24, forced: mostForcedChecks };
/** Interleaving goes on until one trip through the body costs about this much. */
const roomyBodyCost = 48;

export function choosePlan(legal: LegalLoop, request: Request, costs: CostModel): Choice | Refusal {
  if (legal.search?.isEndless && !request.isForced)
    return new Refusal('its trip count is unknown, and nothing suggests that it runs long');
  const limit = legal.memory.widthLimit;
  const safeWidth = Math.min(limit?.lanes ?? Infinity, widestVector);
  if (safeWidth === 1 && request.width !== 1) return limit!.reason;
  const planAt = (width: number): Plan => makePlan(legal, width, request.foldTail, costs);
  const plan = request.width
    ? planAt(request.width <= safeWidth ? request.width : powerOfTwoBelow(safeWidth))
    : cheapestPlan(candidateWidths(legal, request, safeWidth, costs).map(planAt), legal, request, costs);
  if (plan instanceof Refusal) return plan;
  const checks = runTimeChecks(plan);
  if (checks.some((check) => legal.evolution.facts.decide(check) === false))
    return new Refusal('its run-time checks could never pass');
  if (checks.length > mostChecks[request.isForced ? 'forced' : 'chosen'])
    return new Refusal(
      `it would need ${checks.length > mostForcedChecks ? `over ${mostForcedChecks}` : checks.length} run-time checks`,
    );
  return { plan, interleave: request.interleave ?? chooseInterleave(plan, costs) };
}

function powerOfTwoBelow(limit: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(1, limit)));
}

/** The types of the lanes that selections carry: the noted iterations, and the values that do not follow from those. */
function selectionTypes({ selections }: LegalLoop): Type[] {
  return [...new Set(selections.values())].flatMap(({ kept }) => [
    i32,
    ...kept.filter(({ induction }) => !induction).map(({ phi }) => phi.type),
  ]);
}

/** From 2 up to a register full of the narrowest data, or on MVE of the widest. */
function candidateWidths(legal: LegalLoop, request: Request, safeWidth: number, costs: CostModel): number[] {
  const types = [
    ...[...legal.memory.accesses.values(), ...legal.reductions.keys()].map(({ type }) => type),
    ...selectionTypes(legal),
  ];
  const sizes = types.length > 0 ? types.map((type) => Math.max(8, legal.evolution.layout.sizeInBits(type))) : [32];
  // An MVE predicate covers one register, and its loads and stores resize lanes for free.
  const laneBits = costs.target === 'mve' ? Math.min(32, Math.max(...sizes)) : Math.min(64, ...sizes);
  const trips = Number(legal.mostTrips);
  // A total that fills more than two registers leaves none for interleaving.
  const counts = countingSums(legal, costs);
  const totals = [...new Set(legal.reductions.values())].filter((sum) => request.foldTail || !counts.has(sum));
  const byTotals = [...totals.map(({ phi }) => phi.type), ...selectionTypes(legal)].map(
    (type) => (2 * costs.registerBits) / legal.evolution.layout.sizeInBits(type),
  );
  const widest = Math.min(
    safeWidth,
    costs.registerBits / laneBits,
    ...byTotals,
    request.foldTail ? 2 * trips - 1 : trips,
    request.widest ?? Infinity,
  );
  const widths: number[] = [];
  for (let width = 2; width <= widest; width *= 2) widths.push(width);
  return widths;
}

function cheapestPlan(plans: readonly Plan[], legal: LegalLoop, request: Request, costs: CostModel): Plan | Refusal {
  if (plans.length === 0) {
    return new Refusal(
      costs.registerBits === 0 ? 'the target has no vector registers' : 'it runs too few times to fill a vector',
    );
  }
  const hasChecks = runTimeChecks(plans[0]).length > 0;
  const isShort = legal.mostTrips < 16n && (hasChecks || legal.backedges.unsigned === undefined);
  if (isShort && !request.isForced && !request.foldTail) return new Refusal(`it runs at most ${legal.mostTrips} times`);
  // On a tie the narrower plan wins, since it leaves less to the remainder.
  const [best] = plans
    .map((plan) => ({ plan, cost: (bodyCost(plan, costs) + loopOverhead) / plan.width }))
    .sort((first, second) => first.cost - second.cost);
  const scalar = scalarCost(legal, costs);
  if (request.isForced || best.cost * requiredGain <= scalar) return best.plan;
  return new Refusal(
    `it would not be faster: ${best.cost.toFixed(1)} for each iteration at width ${best.plan.width}, against ${scalar.toFixed(1)}`,
  );
}

function chooseInterleave(plan: Plan, costs: CostModel): number {
  const { legal, width, tail, recipes } = plan;
  if (tail === 'folded' || (width > 1 && legal.memory.widthLimit?.lanes === width)) return 1;
  // Each lane of a stride that is not constant takes a scalar register for its offset.
  if (
    [...recipes.values()].some(
      (recipe) => recipe.kind === 'lane-by-lane' && recipe.access.address.step.signed === undefined,
    )
  )
    return 1;
  const sums = [...recipes].filter(([phi, { kind }]) => kind === 'reduction' && !plan.scalarSums.has(phi));
  const totals = [...sums.map(([{ type }]) => type), ...selectionTypes(legal)];
  const totalRegisters = totals.reduce((sum, type) => sum + costs.registersFor(vectorType(type, width)), 0);
  // Separate totals hide the latency of the operation, and are worth their registers in a longer body too.
  const bySize = ((totals.length > 0 ? 2 : 1) * roomyBodyCost) / Math.max(1, bodyCost(plan, costs));
  const byRegisters = costs.registerCount / 2 / Math.max(1, totalRegisters);
  return powerOfTwoBelow(Math.min(costs.maximumInterleave, bySize, byRegisters, Number(legal.mostTrips) / width / 2));
}

/** One iteration of the scalar loop. Addressing is free, and a conditional block is taken to run half of the time. */
function scalarCost(legal: LegalLoop, costs: CostModel): number {
  const { recipes } = makePlan(legal, 1, false, costs);
  let total = loopOverhead;
  for (const [instruction, { kind }] of recipes) {
    const share = legal.evolution.runsAlways(instruction.parent!) ? 1 : 0.5;
    const extendsLoad =
      /^[sz]ext$/.test(instruction.opcode) &&
      instruction.operands[0].hasOneUse &&
      legal.memory.accesses.has(instruction.operands[0] as Instruction);
    if (!extendsLoad) total += share * (kind.endsWith('induction') ? 1 : costs.instruction(instruction));
  }
  // The plan leaves out the selects of a kept induction.
  total += [...new Set(legal.selections.values())].flatMap(({ kept }) =>
    kept.filter(({ induction }) => induction),
  ).length;
  const branches = [...legal.loop.blocks].filter((block) => new Set(block.successors).size > 1).length;
  return total + 2 * (branches - 1);
}

/** One copy of the vector body. */
function bodyCost(plan: Plan, costs: CostModel): number {
  const { legal, width, recipes } = plan;
  let total = pathParts([...recipes.values()].flatMap(pathsOf)).size + (plan.tail === 'folded' ? 1 : 0);
  for (const [instruction, recipe] of recipes) total += recipeCost(instruction, recipe, plan, costs);
  total +=
    (legal.search?.exits.length ?? 0) + new Set(legal.selections.values()).size * costs.select(vectorType(i32, width));
  let latency = 0;
  for (const { first, second, dependence } of legal.memory.conflicts) {
    if (dependence.kind !== 'known' || dependence.distance === undefined || first.isWrite === second.isWrite) continue;
    const storeLead = second.isWrite ? dependence.distance : -dependence.distance;
    const vectorBytes = magnitude(first.address.step.signed!) * BigInt(width);
    if (storeLead <= 0n || storeLead >= vectorBytes * BigInt(storesInFlight)) continue;
    if (storeLead % vectorBytes !== 0n) total += stalledLoadCost;
    else latency = Math.max(latency, forwardedLoadCost / Number(storeLead / vectorBytes));
  }
  return Math.max(total, latency);
}

function recipeCost(instruction: Instruction, recipe: Recipe, plan: Plan, costs: CostModel): number {
  const { width } = plan;
  if (isMemoryRecipe(recipe)) return memoryCost(recipe, width, costs);
  const type = vectorType(instruction.type, width);
  switch (recipe.kind) {
    case 'induction':
    case 'float-induction':
      return costs.registersFor(type);
    case 'reduction':
    case 'selection':
      return plan.tail === 'folded' ? costs.select(type) : 0;
    case 'count':
      return maskCountCost;
    case 'recurrence':
      return costs.shuffle(
        type,
        Array.from({ length: width }, (_, lane) => width - 1 + lane),
      );
    case 'blend':
      return (recipe.choices.length - 1) * costs.select(type);
    case 'replicate':
      return width * costs.instruction(instruction) + costs.scalarization(type, instruction.operands.length - 1, 1);
    case 'widen':
      return widenedCost(instruction, plan, costs) + (recipe.guard ? costs.select(type) : 0);
  }
}

function widenedCost(instruction: Instruction, { legal, width }: Plan, costs: CostModel): number {
  const wide = ({ type }: Value): Type => vectorType(type, width);
  const type = wide(instruction);
  if (instruction instanceof BinaryInst) {
    const { opcode, right } = instruction;
    // Division by a constant needs the high half of a product, which no vector unit gives for 64-bit lanes.
    const needsWideProduct =
      isDivision(opcode) && right instanceof ConstantInt && right.type.bits > 32 && !isPowerOfTwo(right.value);
    if (needsWideProduct)
      return width * costs.instruction(instruction) + costs.scalarization(vectorType(right.type, width), 1, 1);
    const shiftsAllAlike = /^(shl|[la]shr)$/.test(opcode) && !legal.loop.contains(right);
    return costs.arithmetic(opcode, type, shiftsAllAlike ? constantInt(right.type, 1) : right);
  }
  if (instruction instanceof CompareInst) return costs.compare(wide(instruction.left));
  if (instruction instanceof CastInst) {
    // One instruction loads and extends by any factor.
    const extendsLoad =
      /^[sz]ext$/.test(instruction.opcode) && legal.memory.accesses.has(instruction.source as Instruction);
    const cost = costs.cast(instruction.opcode, wide(instruction.source), type);
    if (extendsLoad) return Math.min(cost, costs.registersFor(type));
    // Without an instruction for it, an unsigned integer is converted in two halves by adding magic numbers.
    return instruction.opcode === 'uitofp' && instruction.type === doubleType
      ? Math.min(cost, 6 * costs.arithmetic('fadd', type))
      : cost;
  }
  if (instruction instanceof CallInst) return costs.intrinsic(instruction.intrinsicName!, type);
  if (instruction instanceof GetElementPtrInst) {
    const variables = instruction.indices.filter((index) => !(index instanceof Constant)).length;
    return variables * costs.arithmetic('add', vectorType(integerType(legal.backedges.bits), width));
  }
  return instruction.opcode === 'select'
    ? costs.select(type)
    : instruction.opcode === 'fneg'
      ? costs.arithmetic('fneg', type)
      : 0;
}

function memoryCost(recipe: MemoryRecipe, width: number, costs: CostModel): number {
  const { type, isWrite, address } = recipe.access;
  const vector = vectorType(type, width);
  switch (recipe.kind) {
    case 'uniform':
      return recipe.isHoisted ? 0 : costs.memory(type) + (isWrite ? costs.extract(vector, width - 1) : 0);
    case 'consecutive': {
      const reversal =
        address.step.signed! < 0n
          ? costs.shuffle(
              vector,
              Array.from({ length: width }, (_, lane) => width - 1 - lane),
            )
          : 0;
      return recipe.guard
        ? costs.maskedMemory(isWrite ? 'maskedStore' : 'maskedLoad', vector) + 2 * reversal
        : costs.memory(vector) + reversal;
    }
    case 'lane-by-lane':
      // Stores have fewer ports than anything else, and moving their lanes out competes for the same ones.
      return width * (isWrite ? 2 : 1) * costs.memory(type) + costs.scalarization(vector, address.isAffine ? 0 : 1, 1);
    case 'indexed':
      return costs.maskedMemory(isWrite ? 'scatter' : 'gather', vector) + (address.isAffine ? 2 : 0);
    case 'grouped': {
      const { group } = recipe;
      if (group.anchor !== recipe.access) return 0;
      const records = vectorType(type, width * group.factor);
      if (!isWrite) {
        return group.members.reduce(
          (sum, { field }) => sum + costs.shuffle(records, fieldLanes(group, field, width)),
          costs.memory(records),
        );
      }
      // Every vector unit has instructions that zip two vectors.
      const zipping = group.factor === 2 ? 2 * costs.memory(records) : Infinity;
      return costs.memory(records) + Math.min(zipping, costs.shuffle(records, interleavingMask(group, width)));
    }
  }
}
