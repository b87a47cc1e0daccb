/** Small changes to IR that keep it valid. Tests of folds, so changed, lie just inside and just outside what the folds accept. */
import type { Random } from '@defuse/testing';

const operators = [
  'add',
  'add nsw',
  'sub',
  'sub nuw',
  'mul nsw',
  'shl',
  'shl nuw',
  'lshr exact',
  'ashr',
  'and',
  'or',
  'xor',
  'udiv',
  'sdiv',
  'urem',
  'srem',
];
const integerOperation = /= (add|sub|mul|shl|[la]shr|and|or|xor|[su]div|[su]rem)( nuw| nsw| exact| disjoint)* /;
const lane = /(?<=[<,] ?i\d+ )(-?\d+|undef|poison)(?=[^<]*>)/g;

function mutateLine(line: string, random: Random): string {
  const sometimes = (change: (found: string) => string) => (found: string) =>
    random.chance(0.3) ? change(found) : found;
  const inMask = line.includes('shufflevector') ? line.lastIndexOf('> <') : -1;
  const [head, mask] = inMask < 0 ? [line, ''] : [line.slice(0, inMask), line.slice(inMask)];
  return random.pick([
    () =>
      head +
      mask.replace(
        lane,
        sometimes(() => random.pick([...(mask.match(lane) ?? []), 'undef', '0', '1'])),
      ),
    () =>
      head.replace(
        lane,
        sometimes(() => random.pick(['undef', 'poison', '0', '1', '-1'])),
      ) + mask,
    () => line.replace(/\b(undef|poison)\b/g, () => random.pick(['undef', 'poison'])),
    () => (line.includes('element <') ? line.replace(/(?<= )\d+$/, () => String(random.between(0, 4))) : line),
    () => line.replace(integerOperation, `= ${random.pick(operators)} `),
  ])();
}

/** The module with about half of its instructions changed, and with either byte order unless that is to stay. */
export function mutate(text: string, random: Random, picksByteOrder = true): string {
  const order = random.pick(['e', 'E']);
  const lines = text.split('\n').map((line) => {
    const isMutable = /^\s+%\S+ = /.test(line) && !/[(;]/.test(line);
    if (isMutable) return mutateLine(line, random);
    return picksByteOrder ? line.replace(/(?<=^target datalayout = ")e/i, order) : line;
  });
  return `${!picksByteOrder || /^target datalayout/m.test(text) ? '' : `target datalayout = "${order}"\n`}${lines.join('\n')}`;
}
