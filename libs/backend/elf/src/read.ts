import { Fields } from './fields';
import { MergeError, SectionFlag, SectionType, SpecialIndex, SymbolType } from './model';
import type { ElfHeader, ElfObject, ElfSymbol, Relocation, Section } from './model';

interface SectionHeader {
  name: number;
  type: number;
  flags: number;
  address: number;
  offset: number;
  size: number;
  link: number;
  info: number;
  alignment: number;
  entrySize: number;
}

type Draft = { -readonly [Key in keyof Section]: Section[Key] };

/** Tables that the writer makes anew. */
const STRUCTURAL = new Set<number>([
  0,
  SectionType.symtab,
  SectionType.strtab,
  SectionType.rel,
  SectionType.rela,
  SectionType.group,
  SectionType.symtabIndex,
  SectionType.llvmAddrsig,
]);
const MAGIC = 0x7f454c46;
const NO_DATA = Buffer.alloc(0);

export function readElf(bytes: Buffer): ElfObject {
  if (bytes.length < 4 || bytes.readUInt32BE(0) !== MAGIC) throw new MergeError('a part is no ELF object');
  const wide = bytes[4] === 2;
  const littleEndian = bytes[5] === 1;
  const fields = new Fields(bytes, { wide, littleEndian });
  const machine = fields.seek(18).half();
  const tableOffset = fields.seek(wide ? 40 : 32).address();
  const header: ElfHeader = { wide, littleEndian, osAbi: bytes[7], machine, flags: fields.word() };
  const statedCount = fields.seek(fields.at + 8).half();
  const statedNames = fields.half();

  fields.seek(tableOffset);
  const headers = [readSectionHeader(fields)];
  while (headers.length < (statedCount || headers[0].size)) headers.push(readSectionHeader(fields));
  const stringsOf = ({ offset, size }: SectionHeader): ((at: number) => string) => {
    const table = bytes.toString('latin1', offset, offset + size);
    return (at) => table.slice(at, table.indexOf('\0', at));
  };
  const names = statedNames === SpecialIndex.extended ? headers[0].link : statedNames;
  const sectionName = stringsOf(headers[names]);
  const sections = headers.map(({ name, type, flags, alignment, entrySize, size, offset }): Draft | undefined => {
    if (STRUCTURAL.has(type)) return undefined;
    const data = type === SectionType.nobits || size === 0 ? NO_DATA : bytes.subarray(offset, offset + size);
    return {
      name: sectionName(name),
      type,
      flags,
      alignment,
      entrySize,
      size,
      data,
      relocations: [],
      link: undefined,
      group: undefined,
    };
  });

  const table = headers.find(({ type }) => type === SectionType.symtab);
  const symbolName = !table || table.link === names ? sectionName : stringsOf(headers[table.link]);
  const symbols = table ? readSymbols(fields, header, table, headers, sections, symbolName) : [];
  headers.forEach((entry, index) => {
    const section = sections[index];
    if (section && entry.flags & SectionFlag.linkOrder) section.link = sections[entry.link];
    if (entry.type === SectionType.rel || entry.type === SectionType.rela) {
      const target = sections[entry.info];
      if (target) target.relocations = readRelocations(fields, header, entry, symbols);
    } else if (entry.type === SectionType.group) {
      const { type, name, section: named } = symbols[entry.info];
      const signature = type === SymbolType.section ? (named?.name ?? '') : name;
      const group = { signature, comdat: (fields.seek(entry.offset).word() & 1) === 1 };
      while (fields.at < entry.offset + entry.size) {
        const member = sections[fields.word()];
        if (member) member.group = group;
      }
    }
  });
  const addresses = headers.find(({ type }) => type === SectionType.llvmAddrsig);
  return {
    header,
    sections: sections.filter((section) => section !== undefined),
    symbols: symbols.slice(1),
    significant: addresses && readIndexes(bytes, addresses).map((index) => symbols[index]),
  };
}

/** A section of LEB128 numbers. */
function readIndexes(bytes: Buffer, { offset, size }: SectionHeader): number[] {
  const indexes: number[] = [];
  for (let at = offset, index = 0, shift = 0; at < offset + size; at++) {
    index |= (bytes[at] & 0x7f) << shift;
    shift += 7;
    if (bytes[at] >= 0x80) continue;
    indexes.push(index);
    index = shift = 0;
  }
  return indexes;
}

function readSectionHeader(fields: Fields): SectionHeader {
  return {
    name: fields.word(),
    type: fields.word(),
    flags: fields.address(),
    address: fields.address(),
    offset: fields.address(),
    size: fields.address(),
    link: fields.word(),
    info: fields.word(),
    alignment: fields.address(),
    entrySize: fields.address(),
  };
}

function readSymbols(
  fields: Fields,
  { wide }: ElfHeader,
  table: SectionHeader,
  headers: readonly SectionHeader[],
  sections: readonly (Section | undefined)[],
  nameAt: (at: number) => string,
): ElfSymbol[] {
  const extended = headers.find(({ type }) => type === SectionType.symtabIndex);
  const symbols: ElfSymbol[] = [];
  for (let index = 0; index * table.entrySize < table.size; index++) {
    const name = nameAt(fields.seek(table.offset + index * table.entrySize).word());
    let value = wide ? 0 : fields.word();
    let size = wide ? 0 : fields.word();
    const info = fields.byte();
    const other = fields.byte();
    const stated = fields.half();
    if (wide) {
      value = fields.address();
      size = fields.address();
    }
    let section: Section | undefined;
    if (stated === SpecialIndex.extended && extended)
      section = sections[fields.seek(extended.offset + index * 4).word()];
    else if (stated < SpecialIndex.reserved) section = sections[stated];
    const special = section || stated < SpecialIndex.reserved ? SpecialIndex.undefined : stated;
    symbols.push({ name, binding: info >> 4, type: info & 15, other, section, special, value, size });
  }
  return symbols;
}

function readRelocations(
  fields: Fields,
  header: ElfHeader,
  table: SectionHeader,
  symbols: readonly ElfSymbol[],
): Relocation[] {
  const relocations: Relocation[] = [];
  for (fields.seek(table.offset); fields.at < table.offset + table.size;) {
    const offset = fields.address();
    const first = fields.word();
    const second = header.wide ? fields.word() : 0;
    const index = !header.wide ? first >>> 8 : header.littleEndian ? second : first;
    const type = !header.wide ? first & 0xff : header.littleEndian ? first : second;
    const addend = table.type === SectionType.rel ? 0 : header.wide ? fields.address() : fields.word() | 0;
    relocations.push({ offset, type, symbol: index === 0 ? undefined : symbols[index], addend });
  }
  return relocations;
}
