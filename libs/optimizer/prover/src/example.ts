/** Turns the solver's values into an input for the interpreter. */
import type { Example, ExampleLane, ExampleObject } from '@defuse/interpreter';
import { choicesIn, type Term } from './logic/terms';
import type { Comparison } from './obligations';
import { addressOf, objectOf } from './semantics/lanes';
import type { InputLane } from './semantics/world';

/** Builds the example from `valueOf`, and asks it for the same terms whatever it answers. */
export function exampleOf({ world, obligations }: Comparison, valueOf: (term: Term) => bigint): Example {
  const globals = new Map([...world.known.values()].map((known) => [BigInt(known.number), known.global?.name]));
  const objects = new Map<bigint, ExampleObject>();
  const objectAt = (object: Term): ExampleObject | undefined => {
    const bounds = world.boundsOf(object);
    const [number, start, end] = [object, bounds.start, bounds.end].map(valueOf);
    if (number !== 0n && !objects.has(number)) objects.set(number, { start, end, global: globals.get(number) });
    return objects.get(number);
  };
  const laneOf = ({ type, bits, poison, undefBits }: InputLane): ExampleLane => {
    const isPointer = type.kind === 'pointer';
    return {
      bits: valueOf(isPointer ? addressOf(bits) : bits),
      isPoison: valueOf(poison) === 1n,
      undefBits: valueOf(undefBits),
      object: isPointer ? objectAt(objectOf(bits)) : undefined,
    };
  };
  const args = [...world.argumentLanes.values()].map((lanes) => lanes.map(laneOf));
  const memory = world.reads.flatMap(({ reached, object, address, era, lane }) => {
    const [holder, read] = [
      objectAt(object),
      { address: valueOf(address), afterCall: Number(valueOf(era)), type: lane.type, lane: laneOf(lane) },
    ];
    const isInside = holder && read.address >= holder.start && read.address < holder.end;
    return valueOf(reached) === 1n && isInside ? { ...read, object: holder } : [];
  });
  const answers = world.answers.flatMap(({ reached, callCount, lanes }) => {
    const answer = [Number(valueOf(callCount)), lanes.map(laneOf)] as const;
    return valueOf(reached) === 1n ? [answer] : [];
  });
  const choices = choicesIn(obligations.map(({ failure }) => failure)).filter(({ choice }) => choice?.side === 'after');
  return { args, memory, answers: new Map(answers), choices: choices.slice(0, 64).map(valueOf) };
}

export function termsOfExample(comparison: Comparison): Term[] {
  const terms: Term[] = [];
  exampleOf(comparison, (term) => (terms.push(term), 0n));
  return terms;
}
