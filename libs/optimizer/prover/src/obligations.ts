/** Runs both functions on one input, and lists the ways in which the new one could fail to refine the original. */
import { promisesOf } from '@defuse/interpreter';
import type { IrFunction, Type } from '@defuse/ir';
import { mayForbidReads, signatureChange } from './contracts';
import { and, atMost, constant, differs, equal, is, not, or, some, subtract } from './logic/operators';
import { allowMoreTerms, no, type Term } from './logic/terms';
import { execute } from './semantics/execution';
import { addressOf, firstMember, type Lane, type Lanes, laneTypes, objectBits, objectOf } from './semantics/lanes';
import { isGone, readByte } from './semantics/memory';
import { type Place, writesSinceCall } from './semantics/memory-state';
import { requiresDefined } from './semantics/promises';
import { type Access, type Event, Run } from './semantics/run';
import { type Inputs, isOutside, isShared, wildObject, World } from './semantics/world';
import { Unsupported, unsupported } from './unsupported';

/** The new function fails if it can make `failure` true for every choice of the original. */
export interface Obligation {
  readonly failure: Term;
  /** The values that are compared, the original's first. Their choices are paired off in order. */
  readonly subjects: readonly Term[];
  /** Set where the failure would be no fault, but something that the formulas do not cover. */
  readonly doubt?: string;
}

export interface Comparison {
  readonly world: World;
  readonly before: Run;
  readonly after: Run;
  readonly obligations: readonly Obligation[];
  /** When a path of either function ends early, at something that has no formula. */
  readonly gaps: readonly Term[];
}

export interface ComparisonPlan {
  readonly iterations: number;
  readonly inlines: boolean;
}

function laneObligation(when: Term, old: Lane, fresh: Lane, isWrong: Term): Obligation {
  return { failure: and(when, not(old.poison), or(fresh.poison, isWrong)), subjects: [old.bits, fresh.bits] };
}

/** A pointer that reaches no object may become one that does. */
function valueObligation(when: Term, old: Lane, fresh: Lane, type: Type): Obligation {
  if (type.kind !== 'pointer') return laneObligation(when, old, fresh, differs(old.bits, fresh.bits));
  const losesObject = and(not(is(objectOf(old.bits), 0)), differs(objectOf(old.bits), objectOf(fresh.bits)));
  return laneObligation(when, old, fresh, or(differs(addressOf(old.bits), addressOf(fresh.bits)), losesObject));
}

function memoryObligations(before: Run, after: Run, old: Event, fresh: Event, when: Term): Obligation[] {
  const places = new Map<string, Place>();
  // One byte of the new function's choosing stands for all those of a range.
  const anyAddress = after.choose('address', after.world.addressBits, true);
  for (const write of [...writesSinceCall(old.memory), ...writesSinceCall(fresh.memory)]) {
    const { object } = write.kind === 'life' ? write : write.place;
    const address = write.kind === 'write' ? write.place.address : anyAddress;
    places.set(`${object.id} ${address.id}`, { object, address });
  }
  return [...places.values()].flatMap((place) => {
    const isSeen = and(when, (old === before.events.at(-1) ? isOutside : isShared)(place.object));
    if (isSeen === no) return [];
    const [a, b] = [readByte(before, old.memory, place), readByte(after, fresh.memory, place)];
    const losesObject = and(not(is(a.object, 0)), differs(a.object, wildObject()), differs(a.object, b.object));
    // Storing even a byte's own value is a fault: another thread may be using it, or it may be read-only.
    const isNewStore = and(isSeen, isOutside(place.object), b.isWritten, not(a.isWritten));
    const isTouched = and(isSeen, or(a.isWritten, b.isWritten));
    return [
      laneObligation(isTouched, a, b, or(differs(a.bits, b.bits), losesObject)),
      { failure: isNewStore, subjects: [] },
    ];
  });
}

/** A callee may access each shared local that is alive in the original. */
function lifeObligations(world: World, old: Event, fresh: Event, when: Term): Obligation[] {
  const locals = [...world.known.values()]
    .filter(({ global }) => !global)
    .map(({ number }) => constant(objectBits, number));
  return locals.map((local) => ({
    failure:
      isShared(local) === no
        ? no
        : and(when, isGone(fresh.memory, local, 'life'), not(isGone(old.memory, local, 'life'))),
    subjects: [],
    doubt: 'a callee may access a local variable outside its lifetime',
  }));
}

function eventObligations(before: Run, after: Run): Obligation[] {
  const together = (old: Event, fresh: Event): Term =>
    old.what === fresh.what ? and(old.reached, fresh.reached, equal(old.callCount, fresh.callCount)) : no;
  const pairs = before.events.flatMap((old) =>
    after.events.map((fresh) => ({ old, fresh, when: together(old, fresh) })).filter(({ when }) => when !== no),
  );
  const unmatched = [...before.events, ...after.events].map((event): Obligation => {
    const partners = pairs.filter(({ old, fresh }) => old === event || fresh === event);
    const isMatched = some(
      partners.map(({ old, fresh }) =>
        and((old === event ? fresh : old).reached, equal(old.callCount, fresh.callCount)),
      ),
    );
    return { failure: and(event.reached, not(isMatched)), subjects: [] };
  });
  return [
    ...pairs.flatMap(({ old, fresh, when }) => [
      ...old.lanes.map((lane, index) => valueObligation(when, lane, fresh.lanes[index], old.types[index])),
      ...memoryObligations(before, after, old, fresh, when),
      ...(old === before.events.at(-1) ? [] : lifeObligations(before.world, old, fresh, when)),
      ...fresh.tags.filter((tag) => !old.tags.includes(tag)).map((tag) => newTag(when, tag)),
    ]),
    ...unmatched,
  ];
}

function newTag(failure: Term, tag: string): Obligation {
  return {
    failure,
    subjects: [],
    doubt: `only the new function has ${tag.replace(/(![\w.]+) .*/s, '$1')}, which is not supported`,
  };
}

function accessObligations(before: Run, after: Run): Obligation[] {
  const covers = (old: Access, { place, size }: Access): Term =>
    and(
      old.reached,
      equal(old.place.object, place.object),
      atMost(size, old.size),
      atMost(subtract(place.address, old.place.address), subtract(old.size, size)),
    );
  return after.taggedAccesses.flatMap((fresh) =>
    fresh.tags.map((tag) => {
      const partners = before.taggedAccesses.filter(({ tags }) => tags.includes(tag));
      return newTag(and(fresh.reached, not(some(partners.map((old) => covers(old, fresh))))), tag);
    }),
  );
}

/** What the original's attributes rule out is left out of the input, since it would be undefined there. */
function argumentsOf(run: Run, original: IrFunction): Lanes[] {
  const { world } = run;
  const exclusive = original.args.filter(
    ({ type, attributes }) => type.kind === 'pointer' && attributes.has('noalias'),
  );
  return original.args.map((argument) => {
    const { index, type, attributes } = argument;
    const object = exclusive.includes(argument) ? world.exclusiveObject(index) : undefined;
    const isDefined = requiresDefined(promisesOf([attributes]));
    const lanes = laneTypes(type).map((lane, at) =>
      world.inputLane(run, `argument ${index}.${at}`, lane, [], isDefined, object),
    );
    world.argumentLanes.set(index, lanes);
    // Each use of another pointer that is allowed to matter sees its first member.
    for (const lane of object ? [] : lanes.filter((one) => one.type.kind === 'pointer'))
      for (const other of exclusive)
        world.assumed.push(differs(objectOf(firstMember(lane).bits), world.exclusiveObject(other.index)));
    return lanes.map((lane, at) => world.withUndef(run, lane, `argument ${index}.${at}`));
  });
}

export function compare(
  original: IrFunction,
  changed: IrFunction,
  inputs: Inputs,
  { iterations, inlines }: ComparisonPlan,
): Comparison {
  const change = signatureChange(original, changed);
  if (change) throw new Unsupported(change);
  allowMoreTerms();
  const layout = original.module.dataLayout;
  if (layout.indexType().bits !== layout.pointerBits()) unsupported('a pointer that is wider than its index');
  const world = new World(inputs, layout.pointerBits());
  const tagsReads = !world.isForExample && mayForbidReads(changed);
  // A loop that tests at its top visits its header once more than it runs, and the new function may have moved the test there.
  const before = new Run('before', world, layout, { headerVisits: iterations + 1, inlines, tagsReads });
  const after = new Run('after', world, changed.module.dataLayout, {
    headerVisits: iterations + 2,
    inlines,
    tagsReads,
  });
  execute(before, original, argumentsOf(before, original));
  execute(after, changed, argumentsOf(after, original));
  const overrun = `the new function may loop more than ${iterations} times where the original does not`;
  const doubts: [string, Term][] = [...before.gaps, ...after.gaps, [overrun, after.overrun]];
  const obligations = [
    ...doubts.map(([doubt, failure]) => ({ failure, subjects: [], doubt })),
    ...eventObligations(before, after),
    ...[...after.faults].map((failure) => ({ failure, subjects: [] })),
    ...accessObligations(before, after),
  ];
  return {
    world,
    before,
    after,
    gaps: doubts.map(([, gap]) => gap),
    obligations: obligations.filter(({ failure }) => failure !== no),
  };
}
