/** What both functions are given: arguments, objects, the contents of memory, and the answers to calls. */
import type { DataLayout, GlobalValue, Type } from '@defuse/ir';
import {
  and,
  atMost,
  below,
  compute,
  concat,
  constant,
  equal,
  extract,
  input,
  is,
  isConstant,
  ite,
  not,
  or,
  plus,
  resize,
  some,
  subtract,
} from '../logic/operators';
import { no, type Term } from '../logic/terms';
import { unsupported } from '../unsupported';
import { addressOf, firstMember, type Lane, objectBits, objectOf, pointerTo } from './lanes';

/**
 * Which inputs are considered. A proof takes `any`: there an input is any set of values, with or without poison, of which
 * each use sees one. The others are what the interpreter can replay, each with more than the one before.
 */
export type Inputs = 'defined' | 'poison' | 'undef' | 'any';

/** The side that looks at the input. */
export interface Chooser {
  readonly layout: DataLayout;
  choose(family: string, width: number, varies: boolean, label?: string): Term;
}

/** A lane of the input as an example reports it. */
export interface InputLane extends Lane {
  readonly type: Type;
  readonly undefBits: Term;
}

export interface ReadOfInput {
  readonly reached: Term;
  readonly object: Term;
  readonly address: Term;
  /** The number of calls made when these contents appeared. */
  readonly era: Term;
  readonly lane: InputLane;
}

interface Bounds {
  readonly start: Term;
  readonly end: Term;
}

interface ObjectPlan {
  readonly kind: keyof typeof firstNumber;
  /** Undefined where only another module knows it. */
  readonly size: number | undefined;
  readonly leastSize?: number;
  readonly align: number;
  /** Two such objects may have one address, as constants that are merged and locals that live at other times do. */
  readonly mayOverlap: boolean;
  readonly global?: GlobalValue;
}

/** A global or a local variable. */
export interface KnownObject extends Bounds, Pick<ObjectPlan, 'mayOverlap' | 'global'> {
  readonly number: number;
}

function areApart(first: Bounds, second: Bounds): Term {
  const isEmpty = ({ start, end }: Bounds): Term => atMost(end, start);
  return or(isEmpty(first), isEmpty(second), atMost(first.end, second.start), atMost(second.end, first.start));
}

/**
 * The two top bits of an object's number tell its kind. Outside objects exist before the call. A shared local's address
 * may reach a callee, and a private one's cannot. Object 0 has no bytes, and the last number is that of a pointer made
 * from an integer.
 */
const firstNumber = { outside: 0x3000, shared: 0x4000, private: 0x8000 };
const knownObjectsOfKind = 0x1000;
export const wildObject = (): Term => constant(objectBits, -1);
export const isOutside = (object: Term): Term => is(extract(object, objectBits - 2, 2), 0);
export const isShared = (object: Term): Term => is(extract(object, objectBits - 1, 1), 0);

/** Enough to tell apart every use that a formula can hold. */
const memberBits = 20;
/** An example has few objects, each in a slot of its own where the interpreter keeps its buffers. */
const exampleSlot = { first: 0x1000_0000, bits: 22, count: 256 };

/** Up to two neighbouring bits. The interpreter follows so small a set exactly, where it would widen a larger one. */
function fewBits(name: string, width: number, place: Term[]): Term {
  const position = input(`position of ${name}`, Math.ceil(Math.log2(width + 1)), ...place);
  return compute('bvshl', resize(input(name, 2, ...place), width), resize(position, width));
}

export class World {
  readonly assumed: Term[] = [];
  readonly examplePointers: Term[] = [];
  readonly known = new Map<string, KnownObject>();
  readonly argumentLanes = new Map<number, InputLane[]>();
  readonly answers: { reached: Term; callCount: Term; lanes: InputLane[] }[] = [];
  readonly reads: ReadOfInput[] = [];
  /** Whether some result may depend on where objects lie. */
  showsAddresses = false;
  private readonly exclusive = new Set<Term>();
  private readonly byNumber = new Map<bigint, KnownObject>();
  private readonly counts = { outside: 0, shared: 0, private: 0 };

  constructor(
    readonly inputs: Inputs,
    readonly addressBits: number,
  ) {}

  get isForExample(): boolean {
    return this.inputs !== 'any';
  }

  /** Which member of an input's set a use sees. */
  member(run: Chooser, family: string, label = family): Term | undefined {
    return this.inputs === 'any' ? run.choose(family, memberBits, true, label) : undefined;
  }

  /** A part of the input that is `width` bits wide, and depends on `place`. */
  unknown(
    run: Chooser,
    name: string,
    width: number,
    place: Term[],
    member?: Term,
    isDefined = false,
  ): Omit<InputLane, 'type'> {
    const where = member ? [member, ...place] : place;
    const mayBeUndef = this.inputs === 'undef' && !isDefined;
    return {
      bits: input(`${name} ${where.length}`, width, ...where),
      poison: this.inputs === 'defined' || isDefined ? no : input(`poison in ${name} ${where.length}`, 0, ...where),
      undefBits: mayBeUndef ? fewBits(`undef in ${name}`, width, place) : constant(width, 0),
    };
  }

  /** The lane with a choice in place of its undef bits. */
  withUndef(run: Chooser, { bits, poison, undefBits }: Omit<InputLane, 'type'>, label: string): Lane {
    if (isConstant(undefBits)) return { bits, poison };
    const chosen = compute(
      'bvand',
      resize(run.choose('undef', undefBits.width, true, label), bits.width),
      resize(undefBits, bits.width),
    );
    const kept = compute('bvand', bits, compute('bvxor', resize(undefBits, bits.width), constant(bits.width, -1)));
    return { bits: compute('bvor', kept, chosen), poison };
  }

  /** The number of an object that the outside hands over. After a call it may be a shared local. */
  givenObject(name: string, place: Term[], mayBeLocal: boolean): Term {
    const width = objectBits - (mayBeLocal && !this.isForExample ? 1 : 2);
    return resize(input(`object of ${name} ${place.length} ${width}`, width, ...place), objectBits);
  }

  /** An argument's lane or a call's result. `object` is given for a pointer that no other input shares an object with. */
  inputLane(run: Chooser, name: string, type: Type, place: Term[], isDefined: boolean, object?: Term): InputLane {
    const member = isDefined ? undefined : this.member(run, name);
    const lane = this.unknown(run, name, run.layout.sizeInBits(type), place, member, isDefined);
    if (type.kind !== 'pointer') return { ...lane, type };
    const reached = object ?? this.givenObject(name, member ? [member, ...place] : place, place.length > 0);
    const bits = pointerTo(reached, lane.bits);
    if (this.isForExample) this.examplePointers.push(bits);
    // The interpreter has no pointer that is partly undef.
    return { bits, poison: lane.poison, undefBits: constant(lane.undefBits.width, 0), type };
  }

  private numberFor(kind: keyof typeof firstNumber): number {
    if (this.counts[kind] >= knownObjectsOfKind) unsupported(`a function with over ${knownObjectsOfKind} objects`);
    return firstNumber[kind] + this.counts[kind]++;
  }

  /** The object of a `noalias` argument. */
  exclusiveObject(index: number): Term {
    const object = constant(objectBits, index + 1);
    this.exclusive.add(object);
    return object;
  }

  /** Both functions get the same object for one key, so the original may always put its locals where the new one does. */
  object(key: string, { kind, size, leastSize = 0, align, mayOverlap, global }: ObjectPlan): KnownObject {
    let object = this.known.get(key);
    if (object) return object;
    const width = this.addressBits;
    const zeros = Math.min(Math.log2(align), width - 1);
    const number = this.numberFor(kind);
    const upper = input(`address of ${key}`, width - zeros);
    const start = zeros > 0 ? concat(upper, constant(zeros, 0)) : upper;
    const end = size === undefined ? input(`end of ${key}`, width) : plus(start, size);
    if ((size ?? leastSize) >= 2 ** (width - 1)) unsupported('an object of half the address space');
    this.assumed.push(not(is(start, 0)), atMost(start, end), atMost(constant(width, leastSize), subtract(end, start)));
    this.known.set(key, (object = { number, start, end, mayOverlap, global }));
    this.byNumber.set(BigInt(number), object);
    return object;
  }

  knownObject(object: Term): KnownObject | undefined {
    return isConstant(object) ? this.byNumber.get(object.value) : undefined;
  }

  boundsOf(object: Term): Bounds {
    const known = this.knownObject(object);
    if (known) return known;
    if (object.op === 'ite') {
      const [condition, first, second] = object.args;
      if (isConstant(first) || isConstant(second)) {
        const [a, b] = [this.boundsOf(first), this.boundsOf(second)];
        return { start: ite(condition, a.start, b.start), end: ite(condition, a.end, b.end) };
      }
    }
    const width = this.addressBits;
    const bound = (name: string): Term => {
      if (!this.isForExample || width < 32) return input(name, width, object);
      // The first search is among small objects, which make short examples.
      const offset = input(`${name} in slot`, this.inputs === 'defined' ? 9 : exampleSlot.bits, object);
      const slot = concat(extract(object, 0, Math.log2(exampleSlot.count)), resize(offset, exampleSlot.bits));
      const placed = plus(resize(slot, width), exampleSlot.first);
      return ite(below(object, constant(objectBits, exampleSlot.count)), placed, input(name, width, object));
    };
    const zero = constant(width, 0);
    return { start: ite(is(object, 0), zero, bound('start')), end: ite(is(object, 0), zero, bound('end')) };
  }

  /** All that holds in every real run, once both functions have named their objects. */
  allFacts(): Term[] {
    const objects = [...this.known.values()];
    const facts = [...this.assumed];
    // A pointer whose object only the solver knows may lead to one of these.
    for (const { number, start, end } of objects.filter((object) => object.number < firstNumber.private)) {
      const bound = (name: string): Term => input(name, this.addressBits, constant(objectBits, number));
      facts.push(equal(bound('start'), start), equal(bound('end'), end));
    }
    for (const pointer of this.examplePointers) facts.push(this.fitsExample(pointer));
    if (!this.showsAddresses) return facts;
    const given = [...this.argumentLanes.values()].flat().filter(({ type }) => type.kind === 'pointer');
    const givenBounds = given.map((lane) => this.boundsOf(objectOf(firstMember(lane).bits)));
    objects.forEach((object, index) => {
      const others = objects.slice(0, index).filter(({ mayOverlap }) => !(mayOverlap && object.mayOverlap));
      for (const other of [...others, ...(object.global ? [] : givenBounds)]) facts.push(areApart(object, other));
    });
    return facts;
  }

  /** Whether the interpreter can be given this pointer: it is null, or lies near a buffer or a global. */
  private fitsExample(pointer: Term): Term {
    const [object, address] = [objectOf(pointer), addressOf(pointer)];
    const { start } = this.boundsOf(object);
    const isGlobal = below(plus(object, -firstNumber.outside), constant(objectBits, this.counts.outside));
    const isBuffer = below(object, constant(objectBits, exampleSlot.count));
    const isNear = and(atMost(start, address), below(address, plus(start, this.inputs === 'defined' ? 512 : 1 << 20)));
    // The interpreter would not notice a broken `noalias`.
    const isForeign = isConstant(object) ? no : some([...this.exclusive].map((other) => equal(object, other)));
    return ite(is(object, 0), is(address, 0), and(or(isBuffer, isGlobal), isNear, not(isForeign)));
  }
}
