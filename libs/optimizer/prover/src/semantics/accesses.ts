/** `alloca`, `load`, `store`, and the intrinsics that access memory. */
import { promisesOf } from '@defuse/interpreter';
import {
  type AllocaInst,
  CallInst,
  ConstantInt,
  type Instruction,
  type LoadInst,
  type MemoryInst,
  StoreInst,
  type Type,
  type Value,
} from '@defuse/ir';
import {
  and,
  below,
  constant,
  differs,
  equal,
  is,
  isConstant,
  not,
  or,
  resize,
  substitute,
  subtract,
} from '../logic/operators';
import { type Choice, newChoice, no, type Term, yes } from '../logic/terms';
import { unsupported } from '../unsupported';
import { bytesOfValue } from './constants';
import {
  defined,
  either,
  type Lane,
  laneOffsets,
  type Lanes,
  laneTypes,
  objectBits,
  objectOf,
  pointerTo,
} from './lanes';
import {
  after,
  bytesOfLane,
  isAligned,
  placeOf,
  readByte,
  readLane,
  requireAccess,
  sizeOfLane,
  writeBytes,
} from './memory';
import type { Byte, Place } from './memory-state';
import { enforce, metadataTags } from './promises';
import type { Run } from './run';
import { isOutside, wildObject } from './world';

/** A copy of more bytes than this is one step of the history, as one of unknown size is. */
const largestSpelledCopy = 64;

const isBlockOperation = (name: string): boolean => /^llvm\.mem(cpy|set|move)(\.inline)?$/.test(name);
const passesPointerOn = ({ opcode }: Instruction): boolean => /^(getelementptr|bitcast|phi|select)$/.test(opcode);

/** The uses of a pointer and of those derived from it, but for the deriving itself. */
export function finalUses(pointer: Value): { user: Instruction; index: number }[] {
  const pointers = new Set([pointer]);
  for (const one of pointers) for (const user of one.users) if (passesPointerOn(user)) pointers.add(user);
  return [...pointers].flatMap(({ uses }) => uses.filter(({ user }) => !passesPointerOn(user)));
}

/** What a use does with the memory that a pointer leads to. Undefined where the pointer may get anywhere. */
export function effectOfUse({
  user,
  index,
}: {
  user: Instruction;
  index: number;
}): 'read' | 'write' | 'none' | undefined {
  if (user.opcode === 'load') return 'read';
  if (user instanceof StoreInst) return index === 1 ? 'write' : undefined;
  const name = (user instanceof CallInst && user.intrinsicName) || '';
  if (isBlockOperation(name)) return index === 0 ? 'write' : 'read';
  if (/^llvm\.masked\.(load|gather)$/.test(name)) return index === 0 ? 'read' : undefined;
  if (/^llvm\.masked\.(store|scatter)$/.test(name)) return index === 1 ? 'write' : undefined;
  return /^llvm\.(lifetime\.|assume$)/.test(name) ? 'none' : undefined;
}

export function isPrivate(alloca: Value): boolean {
  return finalUses(alloca).every((use) => effectOfUse(use) !== undefined || use.user.opcode === 'icmp');
}

export function setLife(run: Run, object: Term, isAlive: boolean): void {
  run.path = { ...run.path, memory: { kind: 'life', previous: run.path.memory, object, isAlive } };
}

export function allocate(run: Run, alloca: AllocaInst, isInCallee: boolean): Lanes {
  const { allocatedType, count } = alloca;
  if (count && !(count instanceof ConstantInt)) unsupported('an alloca of variable size');
  if (alloca.keywords !== '' || String(allocatedType).includes('vscale'))
    unsupported(`an alloca of ${allocatedType}${alloca.keywords}`);
  laneTypes(alloca.type);
  const size = run.layout.allocSize(allocatedType) * Number(count?.value ?? 1);
  const align = alloca.align ?? run.layout.abiAlign(allocatedType);
  const kind = isPrivate(alloca) ? 'private' : 'shared';
  const startsLater = finalUses(alloca).some(
    ({ user }) => user instanceof CallInst && user.isIntrinsic('llvm.lifetime.start'),
  );
  const mayOverlap = startsLater || isInCallee;
  const sort = `${kind} local of ${size} bytes at ${align} ${mayOverlap}`;
  const ordinal = run.localCounts.get(sort) ?? 0;
  run.localCounts.set(sort, ordinal + 1);
  const { number, start } = run.world.object(`${sort} ${ordinal}`, { kind, size, align, mayOverlap });
  const object = constant(objectBits, number);
  if (startsLater) setLife(run, object, false);
  return [defined(pointerTo(object, start))];
}

/** Checks an access, and notes the promises that come with it. */
function access(
  run: Run,
  instruction: Instruction,
  place: Place,
  size: Term,
  align: number,
  direction: 'read' | 'write',
  when: Term = yes,
): void {
  requireAccess(run, place, size, align, direction, when);
  const tags = metadataTags(run, instruction).map((tag) => `a ${direction} with ${tag}`);
  const isRestricted = run.plan.tagsReads && direction === 'read' && isOutside(place.object) !== no;
  if (isRestricted) tags.push('a read that its attributes may forbid');
  if (tags.length > 0) run.taggedAccesses.push({ reached: and(run.path.reached, when), place, size, tags });
}

function simpleAccess(
  run: Run,
  instruction: MemoryInst,
  pointer: Lane,
  type: Type,
  direction: 'read' | 'write',
): Place {
  if (!instruction.isSimple) unsupported('a volatile or atomic access');
  const place = placeOf(run.definite(pointer));
  const size = constant(place.address.width, run.layout.storeSize(type));
  access(run, instruction, place, size, instruction.align ?? run.layout.abiAlign(type), direction);
  return place;
}

export function load(run: Run, instruction: LoadInst, pointer: Lane): Lanes {
  const { type } = instruction;
  const types = laneTypes(type);
  const place = simpleAccess(run, instruction, pointer, type, 'read');
  const lanes = laneOffsets(type, run.layout).map((offset, index) => readLane(run, after(place, offset), types[index]));
  return enforce(run, promisesOf([], instruction), type, lanes);
}

export function store(run: Run, instruction: StoreInst, lanes: Lanes, pointer: Lane): Lanes {
  const { type } = instruction.value;
  const bytes = bytesOfValue(run, lanes, type);
  writeBytes(run, simpleAccess(run, instruction, pointer, type, 'write'), bytes);
  return [];
}

const alignAttribute = (call: CallInst, index: number): number => promisesOf([call.argumentAttributes[index]]).align;

/** A copy is one use of all its bytes. */
function usedTogether(bytes: readonly Byte[]): Byte[] {
  const parts = bytes.flatMap(({ bits, poison, object }) => [bits, poison, object]);
  const used = substitute(parts, 'varies', ({ choice, width }) => newChoice(choice as Choice, width));
  return bytes.map((_, index) => ({ bits: used[3 * index], poison: used[3 * index + 1], object: used[3 * index + 2] }));
}

function blockOperation(
  run: Run,
  call: CallInst,
  name: string,
  [[target], [source], [length], volatility]: readonly Lanes[],
): void {
  if (call.argumentCount !== 4 || is(volatility[0].bits, 0) !== yes) unsupported('a volatile or atomic access');
  const given = run.definite(length);
  const size = resize(given, run.world.addressBits);
  run.undefinedIf(differs(resize(size, given.width), given));
  const when = not(is(size, 0));
  const locate = (pointer: Lane, index: number, direction: 'read' | 'write'): Place => {
    const place = placeOf(run.definite(pointer, when));
    access(run, call, place, size, alignAttribute(call, index), direction, when);
    return place;
  };
  const to = locate(target, 0, 'write');
  const from = name.startsWith('memset') ? { ...source, object: wildObject() } : locate(source, 1, 'read');
  if ('address' in from && name !== 'memmove') {
    const isWithin = (a: Place, b: Place): Term => below(subtract(a.address, b.address), size);
    run.undefinedIf(
      and(equal(to.object, from.object), differs(to.address, from.address), or(isWithin(to, from), isWithin(from, to))),
    );
  }
  const { memory } = run.path;
  if (!isConstant(size) || size.value > largestSpelledCopy) {
    run.path = { ...run.path, memory: { kind: 'range', previous: memory, place: to, size, source: from } };
    return;
  }
  const bytes = Array.from({ length: Number(size.value) }, (_, index) =>
    'address' in from ? readByte(run, memory, after(from, index)) : { ...from, ...run.use(from) },
  );
  writeBytes(run, to, usedTogether(bytes));
}

/** A lane that is masked off touches no memory, so its address may be anything. */
function maskedAccess(run: Run, call: CallInst, name: string, args: readonly Lanes[]): Lanes {
  const isLoad = name === 'masked.load' || name === 'masked.gather';
  const isConsecutive = name === 'masked.load' || name === 'masked.store';
  const type = (isLoad ? call : call.args[0]).type.scalar;
  const size = sizeOfLane(run, type);
  const pointerIndex = isLoad ? 0 : 1;
  // LLVM 22 moved the alignment from an argument to an attribute of the pointer.
  const hasAlignArgument = call.argumentCount === 4;
  const align = hasAlignArgument
    ? Number(args[pointerIndex + 1][0].bits.value) || 1
    : alignAttribute(call, pointerIndex);
  const maskIndex = pointerIndex + (hasAlignArgument ? 2 : 1);
  return args[isLoad ? maskIndex + 1 : 0].flatMap((lane, index) => {
    const isActive = is(run.definite(args[maskIndex][index]), 1);
    const base = placeOf(run.definite(args[pointerIndex][isConsecutive ? 0 : index], isActive));
    const place = after(base, isConsecutive ? index * size : 0);
    run.undefinedIf(and(isActive, not(isAligned(base.address, align))));
    access(run, call, place, constant(place.address.width, size), 1, isLoad ? 'read' : 'write', isActive);
    if (isLoad) return either(isActive, readLane(run, place, type), run.use(lane));
    writeBytes(run, place, bytesOfLane(run, run.use(lane), type), isActive);
    return [];
  });
}

export const accessesMemory = (name: string): boolean =>
  isBlockOperation(`llvm.${name}`) || /^(masked\.(load|store|gather|scatter)|lifetime\.(start|end))$/.test(name);

/** One of the intrinsics that `accessesMemory` accepts. */
export function memoryIntrinsic(run: Run, call: CallInst, name: string, args: readonly Lanes[]): Lanes {
  if (name.startsWith('masked.')) return maskedAccess(run, call, name, args);
  if (name.startsWith('mem')) blockOperation(run, call, name, args);
  else {
    const [{ bits }] = args[args.length - 1];
    const local = run.world.knownObject(objectOf(bits));
    if (!local || local.global || placeOf(bits).address !== local.start)
      unsupported('the lifetime of what is no local variable');
    setLife(run, objectOf(bits), name === 'lifetime.start');
  }
  return [];
}
