/** The statements of random loops that choose: exits, kept values, and minima and maxima. Some are near misses. */
import type { Random } from '@defuse/testing';

/** A value that the loop carries, and what it is at the point being written. */
export interface Accumulator {
  readonly phi: string;
  readonly type: string;
  readonly operation: string;
  current: string;
  /** For a key: what is replaced along with it. */
  readonly followers?: readonly Accumulator[];
}

/** What these statements need of the loop around them. */
export interface Writer {
  readonly random: Random;
  emit(instruction: string): string;
  operand(bits: number): string;
  condition(): string;
  /** An induction, resized. */
  index(bits: number): string;
}

export const floatStarts = ['0.0', '-0.0', '3.0', '0x7FF8000000000000', '0xFFF0000000000000', '0x7FF0000000000000'];

/** Few distinct values, so that ties are common. A float may be NaN or either zero. */
function candidate(writer: Writer, type: string): string {
  const { random } = writer;
  if (type !== 'float') {
    const value = writer.operand(Number(type.slice(1)));
    return random.chance(0.5) ? value : writer.emit(`and ${type} ${value}, ${random.pick([3, 15, -125])}`);
  }
  const whole = writer.emit(`sitofp i8 ${candidate(writer, 'i8')} to float`);
  const signed = writer.emit(
    `select i1 ${writer.condition()}, float ${whole}, float ${writer.emit(`fneg float ${whole}`)}`,
  );
  return writer.emit(`select i1 ${writer.condition()}, float ${signed}, float ${random.pick(floatStarts)}`);
}

function keptValue(writer: Writer, type: string): string {
  return type !== 'float' && writer.random.chance(0.5) ? writer.index(Number(type.slice(1))) : candidate(writer, type);
}

function replace(writer: Writer, accumulator: Accumulator, test: string, holds: boolean, value: string): void {
  const { type, current } = accumulator;
  const [first, second] = holds ? [value, current] : [current, value];
  accumulator.current = writer.emit(`select i1 ${test}, ${type} ${first}, ${type} ${second}`);
}

export function keepLast(writer: Writer, accumulator: Accumulator): void {
  replace(writer, accumulator, writer.condition(), writer.random.chance(0.5), keptValue(writer, accumulator.type));
}

export function skipNaNs(writer: Writer, accumulator: Accumulator): void {
  const operands = [accumulator.current, candidate(writer, 'float')];
  if (writer.random.chance(0.5)) operands.reverse();
  accumulator.current = writer.emit(
    `call float @llvm.${accumulator.operation}.f32(float ${operands.join(', float ')})`,
  );
}

export function keepBest(writer: Writer, key: Accumulator): void {
  const { random } = writer;
  const { type, current } = key;
  const value = candidate(writer, type);
  const [holds, isSwapped, isLess] = [random.chance(0.6), random.chance(0.3), random.chance(0.5)];
  const domain = type !== 'float' ? random.pick(['s', 'u']) : holds === random.chance(0.9) ? 'o' : 'u';
  const compare = (): string => {
    const operands = isSwapped ? `${current}, ${value}` : `${value}, ${current}`;
    return writer.emit(
      `${type === 'float' ? 'f' : 'i'}cmp ${domain}${isLess ? 'l' : 'g'}${random.pick(['t', 'e'])} ${type} ${operands}`,
    );
  };
  const plain = compare();
  const [free, fixed] = [writer.condition(), `i1 ${!holds}`];
  const joined = holds
    ? [`and i1 ${free}, ${plain}`, `select i1 ${free}, i1 ${plain}, ${fixed}`]
    : [`or i1 ${free}, ${plain}`, `select i1 ${plain}, ${fixed}, i1 ${free}`];
  const test = random.chance(0.25) ? writer.emit(random.pick(joined)) : plain;
  const spoiled = (): string => (random.chance(0.08) ? random.pick([plain, free, compare()]) : test);
  for (const follower of key.followers!)
    replace(writer, follower, spoiled(), holds !== random.chance(0.03), keptValue(writer, follower.type));
  if (type === 'float' || random.chance(test === plain ? 0.5 : 0.9))
    return replace(writer, key, spoiled(), holds, value);
  const takesLess = (isLess !== isSwapped) === holds;
  const name = `${random.chance(0.95) ? domain : 's'}${takesLess === random.chance(0.95) ? 'min' : 'max'}`;
  key.current = writer.emit(`call ${type} @llvm.${name}.${type}(${type} ${value}, ${type} ${current})`);
}

/** A terminator that now and then goes to `early`, by what `value` is. */
export function searchExit(writer: Writer, value: string, bits: number, early: string, onward: string): string {
  const { random } = writer;
  const low = writer.emit(`and i${bits} ${value}, ${random.pick([7, 31, 63, 127])}`);
  if (random.chance(0.2))
    return `switch i${bits} ${low}, label %${onward} [ i${bits} 2, label %${early} i${bits} 5, label %${early} ]`;
  const holds = random.chance(0.5);
  let test = writer.emit(`icmp ${holds ? 'eq' : 'ne'} i${bits} ${low}, ${random.between(0, 7)}`);
  if (random.chance(0.2)) test = writer.emit(`${random.pick(['and', 'or'])} i1 ${test}, ${writer.condition()}`);
  return `br i1 ${test}, ${holds ? `label %${early}, label %${onward}` : `label %${onward}, label %${early}`}`;
}
