/** Makes the object's one compile unit from the table and the parts' own small units. */
import type { ElfObject } from '@defuse/elf';
import type { DebugTable } from '../table';
import { Contents } from './contents';
import { codeOf } from './read-part';
import { UnitWriter } from './unit-writer';
import { EntryWriter, labelCount } from './write-entries';
import { Positions, writeLineTable } from './write-lines';

/**
 * The result is one more part for the merge, whose relocations name the other parts' symbols. It stands in for
 * their sections that `isReplacedSection` picks out. It throws `Unsplittable` for DWARF that it cannot be sure of.
 */
export function linkDebugInfo(table: DebugTable, objects: readonly ElfObject[]): ElfObject {
  const { header } = objects[0];
  const parts = objects.map(codeOf);
  const positions = new Positions(table);
  const contents = new Contents(table, parts, positions);
  const listCounts = { ranges: parts.some(({ sequences }) => sequences.length > 0) ? 1 : 0, locations: 0 };
  for (const part of parts) {
    listCounts.ranges += part.listCounts.ranges;
    listCounts.locations += part.listCounts.locations;
  }
  const output = new UnitWriter(header, table.unit.version, labelCount(table, contents), listCounts);
  new EntryWriter(table, contents, positions, output, header).write(parts);
  writeLineTable(output.lines, parts, positions, table.unit.version);
  return { header, sections: output.finish(), symbols: [] };
}
