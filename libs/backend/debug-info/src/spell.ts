import { EntrySet, NONE, Value, type DebugTable } from './table';

/** A text that two tables share if they differ only in how their entries and files are numbered. */
export function spellDebugTable({ unit, files, entries, routines, variables, retained }: DebugTable): string {
  const roots = [...routines.flatMap(({ entry, locals }) => [entry, ...locals]), ...variables, ...retained];
  const { order } = new EntrySet(entries, roots).addReachable();
  const numbers = new Map(order.map((index, number) => [index, number]));
  const renumber = (index: number): number => numbers.get(index) ?? NONE;
  const spelledEntries = order.map((index) => {
    const { parent, file, attributes, children, ...rest } = entries[index];
    const values = attributes.map((value, at) =>
      at % 3 === 2 && attributes[at - 1] === Value.entry ? renumber(value as number) : value,
    );
    return [rest, renumber(parent), files[file], values, children.map(renumber)];
  });
  const spelledRoutines = routines.map(({ name, key, positions, locals }) => {
    return [name, key, positions.map((value, at) => (at % 2 === 0 ? files[value] : value)), locals.length];
  });
  return JSON.stringify([unit, files[0], spelledEntries, spelledRoutines, variables.length, roots.map(renumber)]);
}
