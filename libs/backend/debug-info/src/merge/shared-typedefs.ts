/**
 * A template's typedef that names no parameter is one declaration for all instances. After version 19, clang describes
 * it within one of them, and which that is depends on the order in which the whole file has them described.
 */
import { Tag } from '../dwarf';
import { NONE, type DebugTable, type Entry } from '../table';
import { Conflict } from './draft';
import { isDefinedClass, movedName, type LineMap } from './matcher';

const LAST_UNAFFECTED = 19;
const templateOf = ({ name }: Entry): string => name.slice(0, Math.max(0, name.indexOf('<')));

/** The instances that are described in full, each with its template's name. */
function instancesIn({ entries }: DebugTable, lines?: LineMap): Map<string, string> {
  const instances = entries.filter((entry) => isDefinedClass(entry) && entry.name.includes('<'));
  return new Map(
    instances.map((entry) => [
      entry.identifier ?? (lines && movedName(entry.name, lines)) ?? entry.name,
      templateOf(entry),
    ]),
  );
}

/** Throws if the edit uses other instances than before of a template that has several, and a typedef. */
export function checkSharedTypedefs([whole, before, after]: readonly DebugTable[], forward: LineMap): void {
  if (Number(/clang version (\d+)/.exec(whole.unit.producer)?.[1]) <= LAST_UNAFFECTED) return;
  const [was, is] = [instancesIn(before, forward), instancesIn(after)];
  const changed = new Set(
    [...was, ...is].flatMap(([name, template]) => (was.has(name) && is.has(name) ? [] : template)),
  );
  if (changed.size === 0) return;
  const all = [...new Map([...instancesIn(whole, forward), ...is]).values()];
  const doubted = new Set([...changed].filter((template) => all.indexOf(template) !== all.lastIndexOf(template)));
  for (const { entries } of [whole, after]) {
    for (const { tag, parent, name } of entries) {
      const template = tag === Tag.typedef && parent !== NONE ? templateOf(entries[parent]) : '';
      if (doubted.has(template)) throw new Conflict(`${name} may move to another instance of ${template}`);
    }
  }
}
