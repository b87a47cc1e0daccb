/** The state of one function as it is turned into formulas. All paths are followed at once, each under its condition. */
import type { DataLayout, IrFunction, Type } from '@defuse/ir';
import { and, constant, differs, ite, not, or, some } from '../logic/operators';
import { type Choice, newChoice, no, subterms, type Term, yes } from '../logic/terms';
import { defined, firstMember, type Lane, type Lanes, mapChoices, objectBits, pointerTo, widthOf } from './lanes';
import type { Byte, MemoryState, Place } from './memory-state';
import type { World } from './world';

/** What a path carries beside the values of its instructions. */
export interface Path {
  /** When the function gets here. It holds no varying choice. */
  readonly reached: Term;
  readonly memory: MemoryState;
  /** How many outside calls it has made. */
  readonly callCount: Term;
}

/** A point at which the outside looks: a call, or the return. */
export interface Event extends Path {
  /** All that must be spelled alike for two events to be the same. */
  readonly what: string;
  /** The promises that have no formula. The new function may make fewer. */
  readonly tags: readonly string[];
  readonly lanes: Lanes;
  readonly types: readonly Type[];
}

export interface Access {
  readonly reached: Term;
  readonly place: Place;
  readonly size: Term;
  /** The direction, and each promise of the access's metadata that has no formula. */
  readonly tags: readonly string[];
}

export interface RunPlan {
  /** How often a loop's header may run. */
  readonly headerVisits: number;
  /** Whether a callee's body runs in place of the call. Otherwise every call is an event. */
  readonly inlines: boolean;
  /** Whether the new function may read only what the original reads. */
  readonly tagsReads: boolean;
}

export const callCountBits = 16;

/** Whether some undef that the lane depends on differs from its first member. It spares the solver comparing two equal circuits. */
function isOtherMember({ bits, poison }: Lane): Term {
  const isSource = ({ choice, operator, args }: Term): boolean =>
    choice !== undefined || (operator !== undefined && args.some((argument) => argument.choice?.varies));
  const sources = subterms([bits, poison], (part) => !part.varies || isSource(part)).filter(
    (part) => part.varies && isSource(part),
  );
  return some(sources.map((source) => differs(source, firstMember(defined(source)).bits)));
}

export class Run {
  path: Path = { reached: yes, memory: { kind: 'start' }, callCount: constant(callCountBits, 0) };
  /** Undefined behaviour happens if one of these holds, for any value of its varying choices. */
  readonly faults = new Set<Term>();
  /** When the function does something that has no formula, by the reason. The path ends there. */
  readonly gaps = new Map<string, Term>();
  /** When a loop runs more often than it was unrolled. The path ends there. */
  overrun: Term = no;
  readonly events: Event[] = [];
  readonly taggedAccesses: Access[] = [];
  /** How many local variables of each size and alignment it has made. */
  readonly localCounts = new Map<string, number>();
  /** The numbers of the metadata nodes that it has met. */
  readonly nodeNumbers = new Map<object, number>();
  /** The contents of the constants that it has named, by their objects' numbers. */
  readonly constants = new Map<bigint, () => readonly Byte[] | undefined>();
  /** The functions whose bodies it has run in place of calls. */
  readonly inlined = new Set<IrFunction>();
  stepsLeft = 200_000;
  private readonly settled = new Map<Lane, { bits: Term; isOpen: Term }>();

  constructor(
    readonly side: Choice['side'],
    readonly world: World,
    readonly layout: DataLayout,
    readonly plan: RunPlan,
  ) {}

  choose(family: string, width: number, varies: boolean, label = family): Term {
    return newChoice({ side: this.side, varies, family: `${family} ${width}`, label: `${label} ${width}` }, width);
  }

  /** A choice that an instruction makes once for these operands. Where one is undef, each use runs it anew. */
  chooseFor(operands: readonly Term[], family: string, width: number): Term {
    const label = `${family} ${operands.map(({ shape }) => shape).join()}`;
    const once = this.choose(family, width, false, label);
    if (!operands.some((operand) => operand.varies)) return once;
    const isOther = operands.map((operand) => differs(operand, firstMember(defined(operand)).bits));
    return ite(or(...isOther), this.choose(`another ${family}`, width, true, `another ${label}`), once);
  }

  /** Any value of a lane's type. As a pointer it reaches no object. */
  arbitrary(type: Type, varies: boolean): Term {
    const bits = this.choose('undef', this.layout.sizeInBits(type), varies);
    return type.kind === 'pointer' ? pointerTo(constant(objectBits, 0), bits) : bits;
  }

  widthOf(type: Type): number {
    return widthOf(type, this.layout);
  }

  /** The lane as one use sees it. Lanes that are only moved need none. */
  use(lane: Lane): Lane {
    return mapChoices(lane, ({ choice, width }) => newChoice(choice as Choice, width));
  }

  freeze(lane: Lane, type: Type): Lane {
    const { bits, poison } = mapChoices(lane, ({ choice, width }) =>
      newChoice({ ...(choice as Choice), varies: false }, width),
    );
    return defined(poison === no ? bits : ite(poison, this.arbitrary(type, false), bits));
  }

  undefinedIf(condition: Term): void {
    this.faults.add(and(this.path.reached, condition));
  }

  /** The lane's one value. Under `when`, it is undefined behaviour for it to be poison or to have several. */
  definite(lane: Lane, when: Term = yes): Term {
    let known = this.settled.get(lane);
    if (!known) {
      const first = firstMember(lane);
      const isOpen = or(first.poison, and(isOtherMember(lane), or(lane.poison, differs(lane.bits, first.bits))));
      this.settled.set(lane, (known = { bits: first.bits, isOpen }));
    }
    this.undefinedIf(and(when, known.isOpen));
    return known.bits;
  }

  continueIf(condition: Term): void {
    this.path = { ...this.path, reached: and(this.path.reached, condition) };
  }

  giveUpIf(condition: Term, reason: string): void {
    const gap = and(this.path.reached, condition);
    if (gap === no) return;
    this.gaps.set(reason, or(this.gaps.get(reason) ?? no, gap));
    this.continueIf(not(condition));
  }
}
