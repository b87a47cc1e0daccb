/** Puts names and lines back into the strings that AddressSanitizer's reports quote. None of them grows. */
import { MergeError, SectionFlag, type ElfObject } from '@defuse/elf';
import { SLOT_TAG, unquote, type Layout } from '@defuse/units';

/** The number of slots, and for each its offset, its size, the length of its name, and that name. */
const FRAME = /^\d+(?= \d+ \d+ \d+ )/;
const SLOT = / (\d+ \d+) (\d+) /y;
const TAGGED = new RegExp(`^(.*?)(${SLOT_TAG.source})`, 's');

function describeFrame(given: string, lines: ReadonlyMap<string, number> | undefined): string {
  let described = FRAME.exec(given)?.[0];
  if (described === undefined || !SLOT_TAG.test(given)) return given;
  for (let at = described.length; at < given.length;) {
    SLOT.lastIndex = at;
    const [head, place, length] = SLOT.exec(given) ?? [];
    if (head === undefined) throw new MergeError('AddressSanitizer describes a frame in an unknown form');
    const stated = given.slice(at + head.length, (at += head.length + Number(length)));
    // What follows the tag is dropped: a number that makes the name unique, and a unit's line.
    const [, name = stated, tag] = TAGGED.exec(stated) ?? [];
    const line = lines?.get(tag);
    const label = line === undefined ? name : `${name}:${line}`;
    described += ` ${place} ${label.length} ${label}`;
  }
  return described;
}

/** Changes the sections of `merged`, which must be a fresh result of the merge. */
export function restoreReportNames(merged: ElfObject, { globals, module }: Layout): void {
  for (const { flags, entrySize, data } of merged.sections) {
    if (!(flags & SectionFlag.strings && flags & SectionFlag.alloc) || entrySize !== 1) continue;
    for (const { 0: given, index } of data.toString('latin1').matchAll(/[^\0]+/g)) {
      const inputName = given.startsWith('.c.') ? globals.get(given)?.inputName : undefined;
      const restored = inputName ? unquote(inputName) : describeFrame(given, module.notes?.slotLines);
      if (restored !== given) data.write(restored.padEnd(given.length, '\0'), index, given.length, 'latin1');
    }
  }
}
