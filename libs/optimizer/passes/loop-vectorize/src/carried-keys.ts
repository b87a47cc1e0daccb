/**
 * Gives a running minimum or maximum a phi of its own where clang leaves it none. Each rewrite shortens the scalar loop
 * too, so it stays even if the loop is then refused.
 */
import {
  countTrips,
  describeAccess,
  ensurePreheader,
  eraseDeadCode,
  type Loop,
  LoopEvolution,
  mayWriteMemory,
} from '@defuse/analysis';
import {
  type Analyses,
  Builder,
  CompareInst,
  type Instruction,
  LoadInst,
  PhiInst,
  SelectInst,
  type Value,
} from '@defuse/ir';
import { isSameOperation } from './copies';
import { checkOperation, isAnnotation } from './legality/operations';

const longestChain = 8;

/** Whether it changed the loop, which must have one entering block and one latch. */
export function carryKeys(loop: Loop, analyses: Analyses): boolean {
  const merged = loop.header.instructions.filter((instruction) => mergeLateChoice(instruction, loop));
  const reloads = loop.header.phis.flatMap((phi) => findReload(phi, loop) ?? []);
  const isPlain = (instruction: Instruction): boolean =>
    instruction.isTerminator ||
    isAnnotation(instruction) ||
    !(mayWriteMemory(instruction) || checkOperation(instruction, false));
  if (reloads.length === 0 || !loop.instructions.every(isPlain)) return merged.length > 0;
  const evolution = new LoopEvolution(loop, analyses);
  const repeats = reloads.filter((reload) => repeatsEarlierLoad(reload, evolution));
  for (const reload of repeats) carryReload(reload, loop);
  eraseDeadCode(repeats.map(({ chain }) => chain.at(-1)!));
  return merged.length + repeats.length > 0;
}

/** select(phi(a, b), phi(c, d), phi(e, f)) = phi(select(a, c, e), select(b, d, f)). Clang 14's peeling leaves the former. */
function mergeLateChoice(select: Instruction, loop: Loop): boolean {
  const phis = [...select.operands] as PhiInst[];
  const isLate = (value: Value): boolean => value instanceof PhiInst && value.parent === loop.header && value.hasOneUse;
  if (!(select instanceof SelectInst) || !phis.every(isLate)) return false;
  const sources = [ensurePreheader(loop), loop.latch!];
  const merged = Builder.before(select).phi(select.type, select.name);
  for (const source of sources) {
    const choice = select.clone((phi) => (phi as PhiInst).incomingFor(source)!);
    merged.addIncoming(choice.insertBefore(source.terminator!), source);
  }
  select.replaceWith(merged);
  for (const phi of phis) phi.erase();
  return true;
}

/** `if (a[i] < a[best]) best = i`, in which `a[best]` may be what `a[i]` was when `best` was last set. */
interface Reload {
  readonly phi: PhiInst;
  readonly update: SelectInst;
  /** From the phi's user, through the load, to the operand of the comparison. */
  readonly chain: readonly Instruction[];
  readonly load: LoadInst;
  /** The comparison's other operand, and the load that it is computed from in the same way. */
  readonly candidate: Value;
  readonly candidateLoad: LoadInst;
}

function findReload(phi: PhiInst, loop: Loop): Reload | undefined {
  const update = phi.incomingFor(loop.latch!);
  if (!(update instanceof SelectInst) || !(update.condition instanceof CompareInst) || !loop.contains(update))
    return undefined;
  if ((update.whenTrue === phi) === (update.whenFalse === phi)) return undefined;
  const { operands } = update.condition;
  for (const [kept, candidate] of [operands, operands.toReversed()]) {
    const chain = chainFrom(phi, kept, loop);
    const [load, another] = chain?.filter((link) => link instanceof LoadInst) ?? [];
    if (!chain || !load || another) continue;
    let twin: Value | undefined = candidate;
    for (const link of chain.slice(chain.indexOf(load) + 1).reverse()) twin = twin && operandLike(link, twin, loop);
    if (twin instanceof LoadInst && twin.type === load.type && loop.contains(twin))
      return { phi, update, chain, load, candidate, candidateLoad: twin };
  }
  return undefined;
}

/** The instructions of the header that lead from the phi to `end`, if they use nothing else of the loop. */
function chainFrom(phi: PhiInst, end: Value, loop: Loop): Instruction[] | undefined {
  const chain: Instruction[] = [];
  for (let link = end as Instruction; link !== phi;) {
    if (!loop.contains(link) || link.parent !== loop.header || link instanceof PhiInst || chain.length === longestChain)
      return undefined;
    chain.unshift(link);
    const inputs = link.operands.filter((operand) => loop.contains(operand));
    if (inputs.length !== 1) return undefined;
    link = inputs[0] as Instruction;
  }
  return chain;
}

/** Where `twin` is `link` but for the operand that comes from the loop, that operand of it. */
function operandLike(link: Instruction, twin: Value, loop: Loop): Value | undefined {
  if (!loop.contains(twin) || twin.type !== link.type || !isSameOperation(link, twin as Instruction)) return undefined;
  const others = (twin as Instruction).operands.filter((operand, index) => operand !== link.operands[index]);
  const varying = link.operands.findIndex((operand) => loop.contains(operand));
  return others.length === 1 &&
    others[0] === (twin as Instruction).operands[varying] &&
    others[0].type === link.operands[varying].type
    ? others[0]
    : undefined;
}

/** Writes the chain before `position`, for another value of the phi. */
function replay(chain: readonly Instruction[], phi: PhiInst, value: Value, position: Instruction): Instruction[] {
  const twins = new Map<Value, Value>([[phi, value]]);
  return chain.map((link) => {
    const twin = link.clone((operand) => twins.get(operand) ?? operand).insertBefore(position);
    twins.set(link, twin);
    return twin;
  });
}

function repeatsEarlierLoad({ phi, update, chain, load, candidateLoad }: Reload, evolution: LoopEvolution): boolean {
  const count = countTrips(evolution);
  if (typeof count === 'string') return false;
  const replacement = update.whenTrue === phi ? update.whenFalse : update.whenTrue;
  const trial = replay(chain.slice(0, chain.indexOf(load) + 1), phi, replacement, update);
  const [one, other] = [trial.at(-1) as LoadInst, candidateLoad].map((access) => {
    const { address, requirements } = describeAccess(access, evolution, count);
    const isProved = address.assumptions.length === 0 || requirements.length + count.requirements.length === 0;
    return address.isAffine && isProved ? address : undefined;
  });
  for (const twin of trial.reverse()) twin.erase();
  return !!one && !!other && one.base === other.base && one.start.equals(other.start) && one.step.equals(other.step);
}

function carryReload({ phi, update, chain, candidate }: Reload, loop: Loop): void {
  const preheader = ensurePreheader(loop);
  const start = replay(chain, phi, phi.incomingFor(preheader)!, preheader.terminator!).at(-1)!;
  const key = Builder.before(phi).phi(candidate.type, 'best');
  const [whenTrue, whenFalse] = update.whenTrue === phi ? [key, candidate] : [candidate, key];
  const next = Builder.before(update).select(update.condition, whenTrue, whenFalse, 'best.next');
  key.addIncoming(start, preheader).addIncoming(next, loop.latch!);
  chain.at(-1)!.replaceAllUsesWith(key);
}
