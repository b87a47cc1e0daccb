import { Fields } from './fields';
import { alignUp, Binding, hasExplicitAddends, SectionFlag, SectionType, SpecialIndex, SymbolType } from './model';
import type { ElfHeader, ElfObject, ElfSymbol, Group, Section } from './model';

class StringTable {
  text = '\0';

  add(name: string): number {
    if (name === '') return 0;
    const offset = this.text.length;
    this.text += `${name}\0`;
    return offset;
  }
}

/** One row of the section table, and how to write what it describes. */
interface Row {
  name: number;
  type: number;
  flags?: number;
  size: number;
  link?: number;
  info?: number;
  alignment: number;
  entrySize?: number;
  write(fields: Fields, output: Buffer): void;
}

/** `object.symbols` must hold each group's signature, and every symbol that a relocation names. */
export function writeElf({ header, sections, symbols, significant }: ElfObject): Buffer {
  const addressSize = header.wide ? 8 : 4;
  const ordered = [
    ...symbols.filter(({ binding }) => binding === Binding.local),
    ...symbols.filter(({ binding }) => binding !== Binding.local),
  ];
  const symbolIndex = new Map<ElfSymbol | undefined, number>();
  ordered.forEach((symbol, index) => symbolIndex.set(symbol, index + 1));

  // Rows: null, strings, symbols, groups, then each section followed by its relocations.
  const [stringsIndex, symbolsIndex] = [1, 2];
  const members = new Map<Group, number[]>();
  for (const { group } of sections) if (group) members.set(group, []);
  const sectionIndex = new Map<Section | undefined, number>();
  let count = 3 + members.size;
  for (const section of sections) {
    sectionIndex.set(section, count);
    for (let rows = section.relocations.length > 0 ? 2 : 1; rows > 0; rows--) {
      if (section.group) members.get(section.group)?.push(count);
      count++;
    }
  }
  const isExtended = count + (significant ? 1 : 0) >= SpecialIndex.reserved;

  const strings = new StringTable();
  const names = ordered.map(({ name, type }) => (type === SymbolType.section ? 0 : strings.add(name)));
  const signatures = new Map<string, number>();
  if (members.size > 0) ordered.forEach(({ name }, index) => signatures.set(name, index + 1));
  const symbolSize = header.wide ? 24 : 16;
  const firstGlobal = ordered.findIndex(({ binding }) => binding !== Binding.local);
  const rows: Row[] = [
    {
      name: strings.add('.strtab'),
      type: SectionType.strtab,
      size: 0,
      alignment: 1,
      write: ({ at }, output) => output.write(strings.text, at, 'latin1'),
    },
    {
      name: strings.add('.symtab'),
      type: SectionType.symtab,
      size: (ordered.length + 1) * symbolSize,
      link: stringsIndex,
      info: (firstGlobal < 0 ? ordered.length : firstGlobal) + 1,
      alignment: addressSize,
      entrySize: symbolSize,
      write: (fields) => {
        fields.at += symbolSize;
        ordered.forEach((symbol, index) =>
          writeSymbol(fields, header, symbol, names[index], sectionIndex.get(symbol.section)),
        );
      },
    },
  ];
  const words = (name: number, type: number, values: readonly number[], info = 0): Row => ({
    name,
    type,
    size: values.length * 4,
    link: symbolsIndex,
    info,
    alignment: 4,
    entrySize: 4,
    write: (fields) => values.forEach((value) => fields.putWord(value)),
  });
  const groupName = strings.add('.group');
  for (const [{ comdat, signature }, indexes] of members) {
    rows.push(words(groupName, SectionType.group, [comdat ? 1 : 0, ...indexes], signatures.get(signature)));
  }
  const explicit = hasExplicitAddends(header);
  for (const section of sections) {
    const { type, flags, size, alignment, entrySize, relocations, data } = section;
    // The section's name is the tail of its relocations' name.
    const prefix = relocations.length === 0 ? '' : explicit ? '.rela' : '.rel';
    const name = strings.add(prefix + section.name);
    const link = sectionIndex.get(section.link);
    rows.push({
      name: name + prefix.length,
      type,
      flags,
      size,
      link,
      alignment,
      entrySize,
      write: ({ at }, output) => data.copy(output, at),
    });
    if (relocations.length === 0) continue;
    const relocationSize = addressSize * (explicit ? 3 : 2);
    rows.push({
      name,
      type: explicit ? SectionType.rela : SectionType.rel,
      flags: SectionFlag.infoLink | (flags & SectionFlag.group),
      size: relocations.length * relocationSize,
      link: symbolsIndex,
      info: sectionIndex.get(section),
      alignment: addressSize,
      entrySize: relocationSize,
      write: (fields) => {
        let symbol: ElfSymbol | undefined;
        let index = 0;
        for (const relocation of relocations) {
          if (relocation.symbol !== symbol) index = symbolIndex.get((symbol = relocation.symbol)) ?? 0;
          fields.putAddress(relocation.offset);
          if (header.wide) fields.putHalves(index, relocation.type);
          else fields.putWord(index * 256 + relocation.type);
          if (explicit) fields.putAddress(relocation.addend);
        }
      },
    });
  }
  if (significant) {
    const indexes = significant.map((symbol) => symbolIndex.get(symbol) as number).sort((left, right) => left - right);
    const table = indexes.flatMap(leb128);
    rows.push({
      name: strings.add('.llvm_addrsig'),
      type: SectionType.llvmAddrsig,
      flags: SectionFlag.exclude,
      size: table.length,
      link: symbolsIndex,
      alignment: 1,
      write: ({ at }, output) => output.set(table, at),
    });
  }
  if (isExtended) {
    const indexes = [0, ...ordered.map(({ section }) => sectionIndex.get(section) ?? 0)];
    rows.push(words(strings.add('.symtab_shndx'), SectionType.symtabIndex, indexes));
  }
  rows[0].size = strings.text.length;
  return writeFile(header, rows);
}

function leb128(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}

function writeSymbol(
  fields: Fields,
  { wide }: ElfHeader,
  symbol: ElfSymbol,
  name: number,
  section: number | undefined,
): void {
  fields.putWord(name);
  if (!wide) fields.putWord(symbol.value).putWord(symbol.size);
  fields.putByte((symbol.binding << 4) | symbol.type).putByte(symbol.other);
  fields.putHalf(
    section === undefined ? symbol.special : section < SpecialIndex.reserved ? section : SpecialIndex.extended,
  );
  if (wide) fields.putAddress(symbol.value).putAddress(symbol.size);
}

function writeFile(header: ElfHeader, rows: readonly Row[]): Buffer {
  const [headerSize, rowSize] = header.wide ? [64, 64] : [52, 40];
  let end = headerSize;
  const offsets = rows.map(({ type, size, alignment }) => {
    if (type === SectionType.nobits) return end;
    const offset = alignUp(end, alignment);
    end = offset + size;
    return offset;
  });
  const table = alignUp(end, 8);
  const count = rows.length + 1;
  const output = Buffer.alloc(table + count * rowSize);
  const fields = new Fields(output, header);
  output.write('\x7fELF', 'latin1');
  fields
    .seek(4)
    .putByte(header.wide ? 2 : 1)
    .putByte(header.littleEndian ? 1 : 2)
    .putByte(1)
    .putByte(header.osAbi);
  fields.seek(16).putHalf(1).putHalf(header.machine).putWord(1).putAddress(0).putAddress(0).putAddress(table);
  fields.putWord(header.flags).putHalf(headerSize).putHalf(0).putHalf(0).putHalf(rowSize);
  fields.putHalf(count < SpecialIndex.reserved ? count : 0).putHalf(1);
  // A count too large for the header stands in the null section's size.
  if (count >= SpecialIndex.reserved) fields.seek(table + (header.wide ? 32 : 20)).putAddress(count);
  rows.forEach((row, index) => {
    row.write(fields.seek(offsets[index]), output);
    fields
      .seek(table + (index + 1) * rowSize)
      .putWord(row.name)
      .putWord(row.type)
      .putAddress(row.flags ?? 0)
      .putAddress(0);
    fields
      .putAddress(offsets[index])
      .putAddress(row.size)
      .putWord(row.link ?? 0)
      .putWord(row.info ?? 0);
    fields.putAddress(row.alignment).putAddress(row.entrySize ?? 0);
  });
  return output;
}
