/** Recognises a loop of one block whose body is several copies of a shorter one, as unrolling leaves it. */
import { countTrips, type Evolution, type Expression, type LoopEvolution } from '@defuse/analysis';
import {
  CallInst, CompareInst, GetElementPtrInst, Instruction, isCommutative, LoadInst, type PhiInst, StoreInst, type Value,
} from '@defuse/ir';
import { checkOperation, isAnnotation } from './legality/operations';

export interface Copies {
  readonly evolution: LoopEvolution;
  readonly factor: number;
  readonly backedges: Expression;
  /** The instructions of the first copy, in order. They use only each other, `carried` and inductions. */
  readonly first: readonly Instruction[];
  /** The phis that are not inductions, each with the value that the first copy leaves to the second. */
  readonly carried: ReadonlyMap<PhiInst, Value>;
  /** The least alignment that any copy of each access promises. */
  readonly alignments: ReadonlyMap<Value, number | undefined>;
  /** For the last copy's values that are used after the loop, the first copy's. */
  readonly leaving: ReadonlyMap<Value, Value>;
}

const mostCopies = 16;
const mostInstructions = 400;

/** The evolution of a value of the loop, if it needs no instruction of the loop. */
export function inductionOf(value: Value, evolution: LoopEvolution): Evolution | undefined {
  const change = evolution.loop.contains(value) && evolution.describes(value.type) ? evolution.of(value) : undefined;
  return change?.isAffine && change.assumptions.length === 0 ? change : undefined;
}

export function findCopies(evolution: LoopEvolution): Copies | undefined {
  const { loop, facts } = evolution;
  const body = loop.instructions.filter((instruction) => !instruction.isTerminator);
  if (loop.blocks.size > 1 || body.length > mostInstructions) return undefined;
  const accesses = body.filter((instruction) => instruction instanceof LoadInst || instruction instanceof StoreInst);
  if (accesses.length < 2 || body.some((instruction) => isAnnotation(instruction) || checkOperation(instruction, false))) return undefined;
  const count = countTrips(evolution);
  if (typeof count === 'string' || count.requirements.length > 0) return undefined;
  const backedges = facts.widen(count.backedges, Math.max(count.backedges.bits, evolution.layout.indexType().bits));
  for (let factor = Math.min(mostCopies, accesses.length); factor >= 2; factor--) {
    const fits = (facts.range(backedges).high + 1n) * BigInt(factor) <= 1n << BigInt(backedges.bits);
    const copies = fits && accesses.length % factor === 0 && new Matcher(evolution, body, accesses, factor).match();
    if (copies) return { ...copies, evolution, factor, backedges };
  }
  return undefined;
}

class Matcher {
  /** For a value of one copy, the value that plays its part in the next. */
  private later = new Map<Value, Value>();
  /** Trying both orders of operands could otherwise take exponential time. */
  private effort = 50 * mostInstructions;
  private readonly accessesPerCopy: number;

  constructor(
    private readonly evolution: LoopEvolution,
    private readonly body: readonly Instruction[],
    private readonly accesses: readonly (LoadInst | StoreInst)[],
    private readonly factor: number,
  ) {
    this.accessesPerCopy = accesses.length / factor;
  }

  match(): Pick<Copies, 'first' | 'carried' | 'alignments' | 'leaving'> | undefined {
    const { evolution, body, accesses, accessesPerCopy, factor } = this;
    const { loop } = evolution;
    if (!accesses.slice(accessesPerCopy).every((access, index) => this.pair(accesses[index], access))) return undefined;
    const carried = new Map<PhiInst, Value>();
    for (const phi of loop.header.phis.filter((candidate) => !inductionOf(candidate, evolution))) {
      const next = phi.incomingFor(loop.header)!;
      const closes = (): boolean => this.after(phi, factor) === next;
      if (!closes() && !body.some((candidate) => this.attempt(() => this.pair(candidate, next) && closes()))) return undefined;
      carried.set(phi, this.later.get(phi)!);
    }

    const needed = new Set<Value>([...accesses.slice(0, accessesPerCopy), ...carried.values(), ...carried.keys()]);
    for (const value of needed) {
      if (!loop.contains(value) || inductionOf(value, evolution) || carried.has(value as PhiInst)) continue;
      if (accesses.indexOf(value as LoadInst) >= accessesPerCopy) return undefined;
      for (const operand of (value as Instruction).operands) needed.add(operand);
    }
    const first = body.filter((instruction) => needed.has(instruction) && !inductionOf(instruction, evolution));
    const leaving = new Map(first.map((instruction) => [this.after(instruction, factor - 1)!, instruction]));
    const isKnownAfter = (value: Instruction): boolean =>
      leaving.has(value) || !!inductionOf(value, evolution) || value.users.every((user) => loop.contains(user));
    const alignments = new Map<Value, number | undefined>();
    for (const [index, { align }] of accesses.entries()) {
      const original = accesses[index % accessesPerCopy];
      alignments.set(original, align && Math.min(align, alignments.get(original) ?? align));
    }
    return body.every(isKnownAfter) ? { first: first.filter(({ opcode }) => opcode !== 'phi'), carried, alignments, leaving } : undefined;
  }

  private after(value: Value | undefined, copies: number): Value | undefined {
    return copies === 0 || !value ? value : this.after(this.later.get(value), copies - 1);
  }

  private attempt(succeeds: () => boolean): boolean {
    const saved = new Map(this.later);
    if (succeeds()) return true;
    this.later = saved;
    return false;
  }

  /** Whether `late` is what `early` would be one copy later. */
  private pair(early: Value, late: Value): boolean {
    const { evolution, accesses } = this;
    if (!evolution.loop.contains(early)) return early === late;
    if (early.type !== late.type || this.effort-- < 0) return false;
    const [from, to] = [inductionOf(early, evolution), inductionOf(late, evolution)];
    if (from) {
      const [step, factor] = [from.step.signed, BigInt(this.factor)];
      if (!to || step === undefined || step % factor !== 0n) return false;
      return from.base === to.base && from.step.equals(to.step) && from.start.plus(step / factor).equals(to.start);
    }
    if (this.later.has(early)) return this.later.get(early) === late;
    const [one, other] = [early, late] as Instruction[];
    if (one.opcode !== 'phi') {
      if (!(other instanceof Instruction) || !evolution.loop.contains(other) || !isSameOperation(one, other)) return false;
      const [position, laterPosition] = [one, other].map((instruction) => accesses.indexOf(instruction as LoadInst));
      if (position >= 0 && laterPosition !== position + this.accessesPerCopy) return false;
      const pairWith = (operands: readonly Value[]): boolean => one.operands.every((operand, index) => this.pair(operand, operands[index]));
      const isPaired = isCommutative(one.opcode)
        ? this.attempt(() => pairWith(other.operands)) || pairWith(other.operands.toReversed())
        : pairWith(other.operands);
      if (!isPaired) return false;
    }
    this.later.set(early, late);
    return true;
  }
}

function isSameOperation(one: Instruction, other: Instruction): boolean {
  if (one.opcode !== other.opcode || one.operands.length !== other.operands.length) return false;
  if (one instanceof CompareInst && one.predicate !== (other as CompareInst).predicate) return false;
  if (one instanceof GetElementPtrInst && one.sourceType !== (other as GetElementPtrInst).sourceType) return false;
  if (one instanceof CallInst && !one.intrinsicName) return false;
  if ((one instanceof LoadInst || one instanceof StoreInst) && !one.align !== !(other as LoadInst).align) return false;
  return one.flags === other.flags && one.getMetadata('tbaa') === other.getMetadata('tbaa');
}
