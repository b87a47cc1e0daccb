/** Puts back the names and lines that sanitizers' reports quote, in a fresh result of the merge. Nothing grows. */
import { MergeError, SectionFlag, type ElfObject } from '@defuse/elf';
import { checkTableOf, LINE_MARK, SLOT_TAG, slotTag, symbolName, type Layout, type ReportNotes } from '@defuse/units';

/** The number of slots, and for each its offset, its size, the length of its name, and that name. */
const FRAME = /^\d+(?= \d+ \d+ \d+ )/;
const SLOT = / (\d+ \d+) (\d+) /y;
const TAGGED = new RegExp(`^(.*?)(${SLOT_TAG.source})`, 's');

function describeFrame(given: string, lines: ReadonlyMap<string, number>): string {
  let described = FRAME.exec(given)?.[0];
  if (described === undefined || !SLOT_TAG.test(given)) return given;
  for (let at = described.length; at < given.length;) {
    SLOT.lastIndex = at;
    const [head, place, length] = SLOT.exec(given) ?? [];
    if (head === undefined) throw new MergeError('AddressSanitizer describes a frame in an unknown form');
    const stated = given.slice(at + head.length, (at += head.length + Number(length)));
    // What follows the tag is dropped: a number that makes the name unique, and a unit's line.
    const [, name = stated, tag] = TAGGED.exec(stated) ?? [];
    const line = lines.get(tag);
    const label = line ? `${name}:${line}` : name;
    described += ` ${place} ${label.length} ${label}`;
  }
  return described;
}

/** Clang numbers strings through the file, and the number would tell how they were compiled. */
export function restoreReportNames(merged: ElfObject, { globals, module }: Layout): void {
  const slotLines = new Map(
    module.notes?.slots.flatMap(([owner, lines]) => lines.map((line, at) => [slotTag(owner, at), line] as const)),
  );
  for (const { flags, entrySize, data } of merged.sections) {
    if (!(flags & SectionFlag.strings && flags & SectionFlag.alloc) || entrySize !== 1) continue;
    for (const { 0: given, index } of data.toString('latin1').matchAll(/[^\0]+/g)) {
      const restored = given.startsWith('.c.') && globals.has(given) ? '.str' : describeFrame(given, slotLines);
      if (restored !== given) data.write(restored.padEnd(given.length, '\0'), index, given.length, 'latin1');
    }
  }
}

export function restoreCheckLines({ symbols }: ElfObject, { checks }: ReportNotes): void {
  const tables = new Map(checks.map(([owner, runs]) => [`.L${symbolName(checkTableOf(owner))}`, runs]));
  for (const { name, section, value, size } of symbols) {
    const lines = tables.get(name)?.flatMap((run) => run.lines);
    if (!lines || !section) continue;
    let count = 0;
    for (let at = value; at + 4 <= value + size; at += 4)
      if (section.data.readUInt32LE(at) === LINE_MARK) section.data.writeUInt32LE(lines[count++] ?? 0, at);
    if (count !== lines.length) throw new MergeError('a table of checks has an unknown form');
  }
}
