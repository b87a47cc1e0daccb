/** Seeded random functions of switches, phis, short loops and sums. Values pass between blocks through phis alone. */
import type { Random } from '@defuse/testing';
import { times } from './folds-programs';

function randomSum(random: Random, operand: string): string {
  const operands = [operand, random.pick([0, 1, 2, -1, 100, -128])];
  if (random.chance(0.3)) operands.reverse();
  return `${random.pick(['add', 'add nsw', 'sub', 'sub nuw', 'or'])} i8 ${operands.join(', ')}`;
}

function randomFunction(random: Random, name: string): string {
  const last = random.between(2, 9);
  // A block either switches forwards, or loops back while its count is low.
  const plans = times(last, (block) => {
    const forwards = (): number => random.between(block + 1, last);
    const loops = block > 0 && random.chance(0.3);
    return {
      loops,
      successors: loops ? [random.between(1, block), forwards()] : times(random.between(1, 4), forwards),
    };
  });
  const blocks = times(last + 1, (block) => {
    const edges = plans.flatMap(({ successors }, from) => successors.filter((to) => to === block).map(() => from));
    const phi = (name: string, start: string, valueFrom: (from: number) => string): string =>
      edges.length === 0
        ? `%${name}${block} = add i8 ${start}, 0`
        : `%${name}${block} = phi i8 ${edges.map((from) => `[ ${valueFrom(from)}, %block${from} ]`).join(', ')}`;
    const passed = plans.map((_, from) => random.pick([`%sum${from}`, `%x${from}`, '1', '2']));
    const lines = [
      `block${block}:`,
      phi('x', '%x', (from) => passed[from]),
      phi('count', '0', (from) => `%next${from}`),
      `%next${block} = add i8 %count${block}, 1`,
      `%part${block} = ${randomSum(random, `%x${block}`)}`,
      `%sum${block} = ${randomSum(random, `%part${block}`)}`,
    ];
    if (block === last) return [...lines, `ret i8 %sum${block}`];
    const [first, ...others] = plans[block].successors.map((to) => `label %block${to}`);
    if (plans[block].loops)
      return [...lines, `%low${block} = icmp ult i8 %next${block}, 12`, `br i1 %low${block}, ${first}, ${others[0]}`];
    const condition = random.pick(['0', '1', '2', `%x${block}`, `%x${block}`, `%sum${block}`]);
    return [
      ...lines,
      `switch i8 ${condition}, ${first} [ ${others.map((label, value) => `i8 ${value}, ${label}`).join(' ')} ]`,
    ];
  });
  return `define i8 @${name}(i8 %x) {\n${blocks.flat().join('\n')}\n}\n`;
}

export function randomSwitchModule(random: Random, functionCount: number): string {
  return times(functionCount, (index) => randomFunction(random, `f${index}`)).join('\n');
}
