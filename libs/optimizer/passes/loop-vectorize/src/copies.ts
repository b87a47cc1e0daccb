/** Recognises a loop whose body is several copies of a shorter one, as unrolling leaves it. */
import { countTrips, type Evolution, type Expression, type LoopEvolution } from '@defuse/analysis';
import {
  type BasicBlock,
  CallInst,
  CompareInst,
  GetElementPtrInst,
  type Instruction,
  isCommutative,
  LoadInst,
  PhiInst,
  StoreInst,
  type Value,
} from '@defuse/ir';
import { checkOperation, isAnnotation } from './legality/operations';
import { type Path, pathConditions, pathParts, Paths } from './legality/paths';

export interface Copies {
  readonly evolution: LoopEvolution;
  readonly factor: number;
  readonly backedges: Expression;
  /** The blocks that the first copy runs through. It ends within the last. */
  readonly blocks: readonly BasicBlock[];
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
  const isPlain =
    loop.hasAcyclicBody &&
    [...loop.blocks].every(
      ({ terminator, successors }) => terminator!.opcode === 'br' && successors[0] !== successors[1],
    );
  if (!isPlain || body.length > mostInstructions || loop.exitingBlocks.some((block) => block !== loop.latch))
    return undefined;
  const accesses = body.filter((instruction) => instruction instanceof LoadInst || instruction instanceof StoreInst);
  if (
    accesses.length < 2 ||
    body.some((instruction) => isAnnotation(instruction) || checkOperation(instruction, false))
  )
    return undefined;
  const count = countTrips(evolution);
  if (typeof count === 'string' || count.requirements.length > 0) return undefined;
  const backedges = facts.widen(count.backedges, Math.max(count.backedges.bits, evolution.layout.indexType().bits));
  const paths = new Paths(evolution);
  for (let factor = Math.min(mostCopies, accesses.length); factor >= 2; factor--) {
    const fits = (facts.range(backedges).high + 1n) * BigInt(factor) <= 1n << BigInt(backedges.bits);
    const copies =
      fits && accesses.length % factor === 0 && new Matcher(evolution, paths, body, accesses, factor).match();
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
    private readonly paths: Paths,
    private readonly body: readonly Instruction[],
    private readonly accesses: readonly (LoadInst | StoreInst)[],
    private readonly factor: number,
  ) {
    this.accessesPerCopy = accesses.length / factor;
  }

  match(): Omit<Copies, 'evolution' | 'factor' | 'backedges'> | undefined {
    const { evolution, body, accesses, accessesPerCopy, factor } = this;
    const { loop } = evolution;
    if (!accesses.slice(accessesPerCopy).every((access, index) => this.pair(accesses[index], access))) return undefined;
    const carried = new Map<PhiInst, Value>();
    for (const phi of loop.header.phis.filter((candidate) => !inductionOf(candidate, evolution))) {
      const next = phi.incomingFor(loop.latch!)!;
      const closes = (): boolean => this.after(phi, factor) === next;
      if (!closes() && !body.some((candidate) => this.attempt(() => this.pair(candidate, next) && closes())))
        return undefined;
      carried.set(phi, this.later.get(phi)!);
    }

    const needed = new Set<Value>([...accesses.slice(0, accessesPerCopy), ...carried.values(), ...carried.keys()]);
    for (const value of needed) {
      if (!loop.contains(value) || inductionOf(value, evolution) || carried.has(value as PhiInst)) continue;
      if (accesses.indexOf(value as LoadInst) >= accessesPerCopy) return undefined;
      const instruction = value as Instruction;
      for (const input of [...instruction.operands, ...pathConditions(this.pathsOf(instruction))]) needed.add(input);
    }
    const first = body.filter((instruction) => needed.has(instruction) && !inductionOf(instruction, evolution));
    const blocks = this.blocksOf(first);
    const isConditional = (value: Value): boolean =>
      loop.contains(value) && !evolution.runsAlways((value as Instruction).parent!);
    if (!blocks || [...carried.values()].some(isConditional)) return undefined;
    const leaving = new Map(first.map((instruction) => [this.after(instruction, factor - 1)!, instruction]));
    const isKnownAfter = (value: Instruction): boolean =>
      leaving.has(value) || !!inductionOf(value, evolution) || value.users.every((user) => loop.contains(user));
    const alignments = new Map<Value, number | undefined>();
    for (const [index, { align }] of accesses.entries()) {
      const original = accesses[index % accessesPerCopy];
      alignments.set(original, align && Math.min(align, alignments.get(original) ?? align));
    }
    if (!body.every(isKnownAfter)) return undefined;
    return {
      blocks,
      first: first.filter((instruction) => !carried.has(instruction as PhiInst)),
      carried,
      alignments,
      leaving,
    };
  }

  /** Undefined where a branch among them decides nothing in the first copy, and so was not compared with the others. */
  private blocksOf(first: readonly Instruction[]): BasicBlock[] | undefined {
    const { evolution } = this;
    const all = [...evolution.loop.blocks];
    const reached = all.indexOf(first.at(-1)!.parent!);
    const blocks = all.slice(0, all.findIndex((block, index) => index >= reached && evolution.runsAlways(block)) + 1);
    const parts = [...pathParts(first.flatMap((instruction) => this.pathsOf(instruction)))];
    const isCompared = ({ terminator }: BasicBlock): boolean =>
      parts.some((path) => path.kind === 'edge' && path.branch === terminator);
    return blocks.slice(0, -1).every((block) => block.successors.length === 1 || isCompared(block))
      ? blocks
      : undefined;
  }

  /** What decides whether it runs, and for a phi that joins paths, which value it takes. */
  private pathsOf(instruction: Instruction): (Path | undefined)[] {
    const joins = instruction instanceof PhiInst && instruction.parent !== this.evolution.loop.header;
    return [
      this.paths.to(instruction.parent!),
      ...(joins ? this.paths.choices(instruction).map(({ path }) => path) : []),
    ];
  }

  private pairPaths(early: readonly (Path | undefined)[], late: readonly (Path | undefined)[]): boolean {
    return early.length === late.length && early.every((path, index) => this.pairPath(path, late[index]));
  }

  private pairPath(early: Path | undefined, late: Path | undefined): boolean {
    if (!early || !late) return early === late;
    if (this.effort-- < 0) return false;
    if (early.kind === 'either') return late.kind === 'either' && this.pairPaths(early.paths, late.paths);
    if (late.kind === 'either') return false;
    const isSameSide = early.branch.successors.indexOf(early.target) === late.branch.successors.indexOf(late.target);
    return (
      isSameSide &&
      this.pair(early.branch.operands[0], late.branch.operands[0]) &&
      this.pairPath(early.within, late.within)
    );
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
    const isCarried = (value: Value): boolean => value instanceof PhiInst && value.parent === evolution.loop.header;
    if (!isCarried(one)) {
      if (!evolution.loop.contains(other) || isCarried(other) || !isSameOperation(one, other)) return false;
      if (!this.pairPaths(this.pathsOf(one), this.pathsOf(other))) return false;
      const [position, laterPosition] = [one, other].map((instruction) => accesses.indexOf(instruction as LoadInst));
      if (position >= 0 && laterPosition !== position + this.accessesPerCopy) return false;
      const pairWith = (operands: readonly Value[]): boolean =>
        one.operands.every((operand, index) => this.pair(operand, operands[index]));
      const isPaired = isCommutative(one.opcode)
        ? this.attempt(() => pairWith(other.operands)) || pairWith(other.operands.toReversed())
        : pairWith(other.operands);
      if (!isPaired) return false;
    }
    this.later.set(early, late);
    return true;
  }
}

export function isSameOperation(one: Instruction, other: Instruction): boolean {
  if (one.opcode !== other.opcode || one.operands.length !== other.operands.length) return false;
  if (one instanceof CompareInst && one.predicate !== (other as CompareInst).predicate) return false;
  if (one instanceof GetElementPtrInst && one.sourceType !== (other as GetElementPtrInst).sourceType) return false;
  if (one instanceof CallInst && !one.intrinsicName) return false;
  if ((one instanceof LoadInst || one instanceof StoreInst) && !one.align !== !(other as LoadInst).align) return false;
  return one.flags === other.flags && one.getMetadata('tbaa') === other.getMetadata('tbaa');
}
