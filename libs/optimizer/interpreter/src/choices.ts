import type { Entropy } from './entropy';
import {
  allOnes,
  join,
  knownBits,
  type Lane,
  members,
  Pointer,
  poison,
  Unsettled,
  unknownBits,
  variesByUse,
} from './lanes';
import { undecided, undefinedBehaviour } from './stops';

/** What an instruction or an intrinsic does to one lane. */
export interface LaneOperation {
  /** Of the result. */
  readonly width: number;
  /** The result for plain operands. Those that the operation lacks are passed as zero or not at all. */
  readonly exact: (choices: Choices, a: bigint, b: bigint, c: bigint) => Lane;
  /** Raises the undefined behaviour that operands which are not plain may cause. */
  readonly guard?: (operands: readonly Lane[]) => void;
  /** A set that holds every result, for operands with too many members to try. The default is all values. */
  readonly widen?: (operands: readonly (bigint | Unsettled)[], frozen: boolean) => Lane;
  /** Whether some plain operands give poison. */
  readonly mayGivePoison?: boolean;
  /** Whether all NaN operands give the same result. */
  readonly ignoresPayload?: boolean;
}

const mostBitsTried = 4;

/**
 * How a run deals with the freedom that LangRef leaves: undef, freeze, NaN payloads, the sign of a zero.
 *
 * Without entropy a run is *covering*: each lane is a set that holds at least everything that the program may compute.
 * With entropy it is a *witness*: it makes each choice, so the program can really do what the run did.
 * A witness outside the cover of the original is therefore a true fault, never a false alarm.
 */
export class Choices {
  /** An operation ran whose flags allow another rounding or order of evaluation. */
  relaxed = false;
  /** A float operation may have given something else than the real-number result. */
  rounded = false;
  /** The run relied on something that this interpreter made up, such as the address of a local variable. */
  guess: string | undefined;
  /** One byte was accessed under two `!tbaa` tags. */
  breaksAccessTypes = false;

  constructor(
    private readonly entropy?: Entropy,
    /** Whether a witness may leave a result undef, for its uses to settle, where a set describes it exactly. */
    private readonly defersUndef = false,
  ) {}

  get isWitness(): boolean {
    return this.entropy !== undefined;
  }

  /** One of two results that are both allowed. */
  either(first: Lane, second: Lane): Lane {
    if (this.entropy) return this.entropy.oneIn(2) ? first : second;
    return join(first, second, true);
  }

  /** The lane as one use sees it: a witness picks a member. */
  use(lane: Lane): Lane {
    if (!this.entropy || !(lane instanceof Unsettled)) return lane;
    const kind = this.entropy.below(4);
    if (kind < 2) return kind === 0 ? lane.bits : lane.bits | lane.mask;
    return lane.bits | (lane.mask & this.entropy.bits(lane.mask.toString(2).length));
  }

  freeze(lane: Lane, width: number): Lane {
    if (lane === poison) return this.use(new Unsettled(0n, allOnes(width), true));
    return lane instanceof Unsettled ? this.use(new Unsettled(lane.bits, lane.mask, true, lane.nanPayload)) : lane;
  }

  /** The lane where poison and undef are undefined behaviour. `role` completes "poison as ...". */
  definite(lane: Lane, role: string): bigint | Pointer {
    if (lane === poison) return undefinedBehaviour(`poison as ${role}`);
    if (!(lane instanceof Unsettled)) return lane;
    return lane.frozen ? undecided(`an arbitrary value as ${role}`) : undefinedBehaviour(`undef as ${role}`);
  }

  /** The address of a pointer as a number that the program can see. */
  expose(pointer: Pointer): bigint {
    if (pointer.object.kind === 'stack' && !this.entropy) this.guess ??= 'the address of a local variable';
    return pointer.address;
  }

  /** Applies an operation to lanes of any kind. */
  apply(operation: LaneOperation, lanes: readonly Lane[]): Lane {
    operation.guard?.(lanes);
    const deferred = this.defersUndef && this.entropy?.oneIn(2) && this.exactSet(operation, lanes);
    if (deferred) return deferred;
    const operands: (bigint | Unsettled)[] = [];
    for (const given of lanes) {
      const lane = this.use(given);
      if (lane === poison) return poison;
      if (lane instanceof Pointer) operands.push(this.expose(lane));
      else if (lane instanceof Unsettled && lane.nanPayload !== 0n && operation.ignoresPayload) {
        operands.push(knownBits(lane) | unknownBits(lane));
      } else operands.push(lane);
    }
    const frozen = !operands.some(variesByUse);
    const candidates = operands.map((lane) => (typeof lane === 'bigint' ? [lane] : members(lane, mostBitsTried)));
    if (candidates.includes(undefined)) {
      if (operation.mayGivePoison) return poison;
      return operation.widen?.(operands, frozen) ?? new Unsettled(0n, allOnes(operation.width), frozen);
    }
    let result: Lane | undefined;
    for (const a of candidates[0] ?? [0n]) {
      for (const b of candidates[1] ?? [0n]) {
        for (const c of candidates[2] ?? [0n]) {
          const one = operation.exact(this, a, b, c);
          result = result === undefined ? one : join(result, one, frozen);
        }
      }
    }
    // An undef operand lets each use see another result, even where one result is all that was found.
    if (result instanceof Unsettled && !frozen)
      return new Unsettled(result.bits, result.mask, false, result.nanPayload);
    return result as Lane;
  }

  private exactSet(operation: LaneOperation, lanes: readonly Lane[]): Unsettled | undefined {
    const sets = lanes.map((lane) =>
      typeof lane === 'bigint' ? [lane] : variesByUse(lane) ? members(lane as Unsettled, mostBitsTried) : undefined,
    );
    if (sets.includes(undefined)) return undefined;
    const [first = [0n], second = [0n], third = [0n]] = sets;
    const results = new Set(
      first.flatMap((a) => second.flatMap((b) => third.map((c) => operation.exact(this, a, b, c)))),
    );
    if (![...results].every((result) => typeof result === 'bigint')) return undefined;
    const set = [...results].reduce((all, result) => join(all, result, false));
    return set instanceof Unsettled && members(set, mostBitsTried)?.length === results.size ? set : undefined;
  }

  applyToTwo(operation: LaneOperation, a: Lane, b: Lane): Lane {
    return typeof a === 'bigint' && typeof b === 'bigint'
      ? operation.exact(this, a, b, 0n)
      : this.apply(operation, [a, b]);
  }

  select(condition: Lane, whenTrue: Lane, whenFalse: Lane): Lane {
    const seen = typeof condition === 'bigint' ? condition : this.use(condition);
    if (seen === poison) return poison;
    if (seen instanceof Unsettled) return join(whenTrue, whenFalse, seen.frozen);
    return seen === 0n ? whenFalse : whenTrue;
  }
}
