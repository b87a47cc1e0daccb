/** Bytes: what a read finds, whether an access is allowed, and how lanes are laid out. */
import { i8, type Type } from '@defuse/ir';
import {
  add,
  and,
  atMost,
  below,
  constant,
  equal,
  every,
  extract,
  input,
  is,
  isConstant,
  isNegative,
  ite,
  joined,
  not,
  or,
  plus,
  some,
  splitSum,
  subtract,
} from '../logic/operators';
import { no, type Term, yes } from '../logic/terms';
import { unsupported } from '../unsupported';
import { addressOf, either, type Lane, objectBits, objectOf, pointerTo } from './lanes';
import type { Byte, MemoryState, Place } from './memory-state';
import { callCountBits, type Run } from './run';
import { isOutside, isShared, wildObject } from './world';

export interface FoundByte extends Byte {
  /** Since the last call. */
  readonly isWritten: Term;
}

export const placeOf = (pointer: Term): Place => ({ object: objectOf(pointer), address: addressOf(pointer) });
export const after = ({ object, address }: Place, bytes: number): Place => ({ object, address: plus(address, bytes) });

/** The object of a pointer that was made from this integer. */
export const objectOfInteger = (address: Term): Term => ite(is(address, 0), constant(objectBits, 0), wildObject());

export function sizeOfLane(run: Run, type: Type): number {
  const bits = run.layout.sizeInBits(type);
  return bits % 8 === 0 ? bits / 8 : unsupported(`an access to memory of type ${type}`);
}

function inMemoryOrder<T>(run: Run, lowestFirst: T[]): T[] {
  return run.layout.isBigEndian ? lowestFirst.toReversed() : lowestFirst;
}

export function bytesOfLane(run: Run, { bits, poison }: Lane, type: Type): Byte[] {
  const [data, object] = type.kind === 'pointer' ? [addressOf(bits), objectOf(bits)] : [bits, wildObject()];
  const bytes = Array.from({ length: sizeOfLane(run, type) }, (_, index) => ({
    bits: extract(data, 8 * index, 8),
    poison,
    object,
  }));
  return inMemoryOrder(run, bytes);
}

export function undefByte(run: Run): Byte {
  return { bits: run.choose('undef', 8, true), poison: no, object: constant(objectBits, 0) };
}

function eitherByte(condition: Term, a: () => FoundByte, b: () => FoundByte): FoundByte {
  if (isConstant(condition)) return condition === yes ? a() : b();
  const [first, second] = [a(), b()];
  return {
    ...either(condition, first, second),
    object: ite(condition, first.object, second.object),
    isWritten: ite(condition, first.isWritten, second.isWritten),
  };
}

/** Reads the bytes of one lane. Of the input they see one member of its set. */
class LaneReader {
  private readonly size: number;
  private member: Term | undefined;
  private readonly reported = new Set<string>();

  constructor(
    private readonly run: Run,
    private readonly type: Type,
    private readonly start: Place,
  ) {
    this.size = sizeOfLane(run, type);
  }

  bytes(state: MemoryState): FoundByte[] {
    return Array.from({ length: this.size }, (_, index) => this.byte(state, after(this.start, index), index));
  }

  private byte(state: MemoryState, place: Place, index: number): FoundByte {
    const { object, address } = place;
    if (object.op === 'ite' && object.args.slice(1).every(isConstant)) {
      const [first, second] = [1, 2].map((arm) => () => this.byte(state, { object: object.args[arm], address }, index));
      return eitherByte(object.args[0], first, second);
    }
    const contents = isConstant(object) && this.run.constants.get(object.value)?.();
    return contents ? this.ofConstant(contents, place) : this.inHistory(state, place, index);
  }

  private ofConstant(contents: readonly Byte[], { object, address }: Place): FoundByte {
    const offset = subtract(address, this.run.world.boundsOf(object).start);
    const at = (position: number): FoundByte => ({ ...(contents[position] ?? undefByte(this.run)), isWritten: no });
    if (isConstant(offset)) return at(Number(offset.value));
    let found = at(0);
    for (let position = 1; position < contents.length; position++) {
      const earlier = found;
      found = eitherByte(
        is(offset, position),
        () => at(position),
        () => earlier,
      );
    }
    return found;
  }

  private inHistory(latest: MemoryState, place: Place, index: number): FoundByte {
    const { run } = this;
    const known = new Map<MemoryState, FoundByte>();
    let blank: FoundByte | undefined;
    const undef = (): FoundByte => (blank ??= { ...undefByte(run), isWritten: no });
    const isHere = (other: Place): Term => {
      const isSameObject = equal(other.object, place.object);
      return isSameObject === no ? no : and(isSameObject, equal(other.address, place.address));
    };
    const find = (state: MemoryState): FoundByte => {
      while (state.kind === 'write' && isHere(state.place) === no) state = state.previous;
      const found = known.get(state) ?? findIn(state);
      known.set(state, found);
      return found;
    };
    const findIn = (state: MemoryState): FoundByte => {
      if (state.kind === 'start')
        return eitherByte(isOutside(place.object), () => this.given(constant(callCountBits, 0), place, index), undef);
      if (state.kind === 'merge')
        return eitherByte(
          state.condition,
          () => find(state.whenTrue),
          () => find(state.whenFalse),
        );
      const older = (): FoundByte => find(state.previous);
      if (state.kind === 'call')
        return eitherByte(isShared(place.object), () => this.given(state.era, place, index), older);
      if (state.kind === 'life')
        return eitherByte(equal(state.object, place.object), () => ({ ...undef(), isWritten: yes }), older);
      if (state.kind === 'write')
        return eitherByte(and(state.when, isHere(state.place)), () => ({ ...state.byte, isWritten: yes }), older);
      const { source } = state;
      const offset = subtract(place.address, state.place.address);
      const written = (): FoundByte => ({
        ...('address' in source
          ? this.byte(state.previous, { object: source.object, address: add(source.address, offset) }, index)
          : { ...source, ...run.use(source) }),
        isWritten: yes,
      });
      return eitherByte(and(equal(state.place.object, place.object), below(offset, state.size)), written, older);
    };
    return find(latest);
  }

  /** Byte `index` of the lane, as the caller or a callee left it. */
  private given(era: Term, place: Place, index: number): FoundByte {
    const { run, type } = this;
    const { world } = run;
    const member = (this.member ??= world.member(run, 'memory', `memory ${this.start.address.shape}`));
    const start = after(place, -index);
    const byteAt = (position: number) =>
      world.unknown(run, 'memory', 8, [era, start.object, after(start, position).address], member);
    const object = world.givenObject(
      'memory',
      [...(member ? [member] : []), era, start.object, start.address],
      !isConstant(era) || era.value > 0n,
    );
    const key = `${era.id} ${start.object.id} ${start.address.id}`;
    if (world.isForExample && !this.reported.has(key)) {
      this.reported.add(key);
      const bytes = inMemoryOrder(
        run,
        Array.from({ length: this.size }, (_, position) => byteAt(position)),
      );
      const data = joined(bytes.map(({ bits }) => bits));
      const bits = type.kind === 'pointer' ? pointerTo(object, data) : data;
      if (type.kind === 'pointer') world.examplePointers.push(bits);
      const undefBits = joined(bytes.map((byte) => byte.undefBits));
      const lane = { type, bits, undefBits, poison: some(bytes.map(({ poison }) => poison)) };
      world.reads.push({ reached: run.path.reached, ...start, era, lane });
    }
    return { ...world.withUndef(run, byteAt(index), `memory ${place.address.shape}`), object, isWritten: no };
  }
}

export function readByte(run: Run, state: MemoryState, place: Place): FoundByte {
  return new LaneReader(run, i8, place).bytes(state)[0];
}

export function readLane(run: Run, place: Place, type: Type): Lane {
  const bytes = inMemoryOrder(run, new LaneReader(run, type, place).bytes(run.path.memory));
  const data = joined(bytes.map(({ bits }) => bits));
  const poison = some(bytes.map((byte) => byte.poison));
  if (type.kind !== 'pointer') return { bits: data, poison };
  const [{ object }] = bytes;
  const isWhole = and(not(equal(object, wildObject())), every(bytes.map((byte) => equal(byte.object, object))));
  return { bits: pointerTo(ite(isWhole, object, objectOfInteger(data)), data), poison };
}

export function writeBytes(run: Run, start: Place, bytes: readonly Byte[], when: Term = yes): void {
  let { memory } = run.path;
  bytes.forEach(
    (byte, index) => (memory = { kind: 'write', previous: memory, place: after(start, index), byte, when }),
  );
  run.path = { ...run.path, memory };
}

/** Whether a callee has freed the object, or it is a local outside its lifetime. */
export function isGone(latest: MemoryState, object: Term, how: 'call' | 'life'): Term {
  const known = new Map<MemoryState, Term>();
  const find = (state: MemoryState): Term => {
    while (state.kind !== 'start' && state.kind !== 'merge' && state.kind !== how) state = state.previous;
    let found = known.get(state);
    if (found) return found;
    if (state.kind === 'merge') found = ite(state.condition, find(state.whenTrue), find(state.whenFalse));
    else if (state.kind === 'life')
      found = ite(equal(state.object, object), state.isAlive ? no : yes, find(state.previous));
    else found = state.kind === 'call' ? input('freed', 0, state.era, object) : no;
    known.set(state, found);
    return found;
  };
  return find(latest);
}

export function isAligned(address: Term, align: number): Term {
  const zeros = Math.min(Math.floor(Math.log2(align)), address.width);
  return zeros === 0 ? yes : is(extract(address, 0, zeros), 0);
}

/** Whether the bytes lie in the place's object. With no bytes, the end of the object counts too. */
export function isInBounds(run: Run, { object, address }: Place, size: Term): Term {
  const { start, end } = run.world.boundsOf(object);
  const [offset, length] = [subtract(address, start), subtract(end, start)];
  if (isConstant(length)) return and(atMost(size, length), atMost(offset, subtract(length, size)));
  const isInside = (point: Term): Term =>
    and(not(is(start, 0)), not(isNegative(length)), atMost(start, point), atMost(point, end));
  const fits = and(isInside(address), atMost(size, subtract(end, address)));
  const base = baseOf(address);
  if (!base || !isConstant(size) || size.value >= 1n << BigInt(address.width - 2)) return fits;
  // Accesses near one pointer then compare their distances with the same two rooms, which spares the solver much arithmetic.
  const distance = subtract(address, base);
  const top = extract(distance, address.width - 2, 2);
  const reach = add(distance, size);
  const fitsAbove = or(isNegative(reach), atMost(reach, subtract(end, base)));
  const fitsBelow = or(
    not(isNegative(distance)),
    atMost(subtract(constant(address.width, 0), distance), subtract(base, start)),
  );
  const fitsNearBase = and(fitsAbove, fitsBelow);
  return address === base
    ? and(isInside(base), fitsNearBase)
    : ite(and(isInside(base), or(is(top, 0), is(top, 3))), fitsNearBase, fits);
}

/** The part of a sum that looks least like a scaled index. Any part would be right. */
function baseOf(address: Term): Term | undefined {
  const [base] = splitSum(address);
  if (base?.op !== 'bvadd') return base;
  const isIndex = ({ op, args }: Term): boolean =>
    op === 'bvmul' || op === 'sign_extend' || (op === 'concat' && isConstant(args[0]));
  return base.args.find((part) => !isIndex(part));
}

/** Under `when`, it is undefined behaviour unless the bytes may be accessed. */
export function requireAccess(
  run: Run,
  place: Place,
  size: Term,
  align: number,
  direction: 'read' | 'write',
  when: Term = yes,
): void {
  const { object } = place;
  run.giveUpIf(
    and(when, equal(object, wildObject())),
    'an access through a pointer made from an integer is not supported',
  );
  run.giveUpIf(
    and(when, isGone(run.path.memory, object, 'life')),
    'a local variable may be accessed outside its lifetime',
  );
  const mayBeFreed = !run.world.knownObject(object) && !run.world.isForExample;
  const isFreed = mayBeFreed ? and(isOutside(object), isGone(run.path.memory, object, 'call')) : no;
  // A write through a pointer of the input is the original's own, or is refused as a new store.
  const constants =
    direction === 'write' && object.op !== 'concat'
      ? [...run.constants.keys()].map((number) => is(object, number))
      : [];
  const isAllowed = and(isInBounds(run, place, size), isAligned(place.address, align));
  run.undefinedIf(and(when, or(not(isAllowed), isFreed, ...constants)));
}
