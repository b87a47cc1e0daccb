/** Encodes one compile unit: entries and their abbreviations, strings, addresses and lists. It knows no meanings. */
import { SectionFlag, type ElfHeader, type Section } from '@defuse/elf';
import { Unsplittable } from '@defuse/units';
import { At, Form, ListEntry, Tag } from '../dwarf';
import { SectionWriter, type Address } from './bytes';
import type { ListCounts, PartCode, Patch, Sequence } from './part';

/** A node of the trie of abbreviations. Each step is a tag, an attribute with its form, or the end. */
interface Shape {
  readonly step: number;
  readonly before?: Shape;
  /** A node has few steps after it, so a search beats a map. The one that was taken last comes first. */
  readonly next: Shape[];
  code: number;
}

const [CHILDLESS, WITH_CHILDREN] = [0, 1];
/** A code is filled in once the entry's attributes are known, in one byte or two. */
const CODE_LIMIT = 2 ** 14;
const TABLE_HEADER = 8;
const LISTS_HEADER = 12;

/** Range or location lists. DWARF 5 finds them through a table of offsets, which spares a relocation for each. */
interface Lists {
  readonly section: SectionWriter;
  readonly offsets: number[];
}

export class UnitWriter {
  readonly info: SectionWriter;
  readonly lines: SectionWriter;
  /** The offsets of the types that expressions convert to, by name. */
  readonly conversions = new Map<string, number>();
  private readonly abbreviations: SectionWriter;
  private readonly strings: SectionWriter;
  private readonly stringOffsets: SectionWriter;
  private readonly addresses: SectionWriter;
  private readonly ranges: Lists;
  private readonly locations: Lists;
  /** A string's index in DWARF 5, and its offset before. */
  private readonly stringNumbers = new Map<string, number>();
  private readonly shapes: Shape = { step: 0, next: [], code: 0 };
  private shape = this.shapes;
  private codes = 0;
  private entryStart = 0;
  private readonly labels: Int32Array;
  /** Pairs of a position and the label whose offset goes there. */
  private readonly references: number[] = [];

  /** `listCounts` says how many range and location lists will be written. */
  constructor(
    header: ElfHeader,
    private readonly version: number,
    labelCount: number,
    private readonly listCounts: ListCounts,
  ) {
    const section = (name: string, flags?: number): SectionWriter => new SectionWriter(`.debug_${name}`, header, flags);
    this.labels = new Int32Array(labelCount);
    this.info = section('info');
    this.lines = section('line');
    this.abbreviations = section('abbrev');
    this.strings = section('str', SectionFlag.merge | SectionFlag.strings);
    this.stringOffsets = section('str_offsets');
    this.addresses = section('addr');
    this.ranges = { section: section(version >= 5 ? 'rnglists' : 'ranges'), offsets: [] };
    this.locations = { section: section(version >= 5 ? 'loclists' : 'loc'), offsets: [] };
    this.writeHeaders();
  }

  /** Opens the unit's own entry, with the attributes that lead to its tables. */
  beginUnit(sequences: readonly Sequence[]): void {
    const { info, version, listCounts } = this;
    this.begin(Tag.compile_unit);
    if (version >= 5) {
      this.attribute(At.str_offsets_base, Form.sec_offset).offsetInto(this.stringOffsets, TABLE_HEADER);
      if (sequences.length > 0) this.attribute(At.addr_base, Form.sec_offset).offsetInto(this.addresses, TABLE_HEADER);
      if (listCounts.ranges > 0)
        this.attribute(At.rnglists_base, Form.sec_offset).offsetInto(this.ranges.section, LISTS_HEADER);
      if (listCounts.locations > 0)
        this.attribute(At.loclists_base, Form.sec_offset).offsetInto(this.locations.section, LISTS_HEADER);
    }
    this.attribute(At.stmt_list, Form.sec_offset).offsetInto(this.lines, 0);
    if (sequences.length === 0) return;
    this.attribute(At.low_pc, Form.addr).number(0, info.addressSize);
    const list = this.beginList(At.ranges, this.ranges);
    for (const { start, length } of sequences) {
      if (version >= 5)
        list
          .byte(ListEntry.startIndexLength)
          .unsigned(this.addAddresses([start]))
          .unsigned(length);
      else if (length > 0) list.address(start).address({ symbol: start.symbol, addend: start.addend + length });
    }
    if (version >= 5) list.byte(ListEntry.end);
    else list.number(0, info.addressSize).number(0, info.addressSize);
  }

  begin(tag: number): void {
    this.entryStart = this.info.at;
    this.info.byte(0);
    this.shape = this.shapes;
    this.step(tag);
  }

  /** Ends the attributes. Children, if it has any, follow until `endChildren`. */
  end(hasChildren: boolean): void {
    this.step(hasChildren ? WITH_CHILDREN : CHILDLESS);
    const code = this.shape.code || this.abbreviate();
    const { info, entryStart, references } = this;
    info.data[entryStart] = code < 128 ? code : code | 128;
    if (code < 128) return;
    info.insert(entryStart + 1, code >> 7);
    for (let at = references.length - 2; at >= 0 && references[at] > entryStart; at -= 2) references[at]++;
  }

  endChildren(): void {
    this.info.byte(0);
  }

  /** Makes a label name the entry that is open. */
  label(label: number): void {
    this.labels[label] ||= this.entryStart;
  }

  isWritten(label: number): boolean {
    return this.labels[label] !== 0;
  }

  /** The caller writes the value. */
  attribute(name: number, form: number): SectionWriter {
    this.step(name * 256 + form);
    return this.info;
  }

  reference(name: number, label: number): void {
    this.references.push(this.info.at, label);
    this.attribute(name, Form.ref4).word(0);
  }

  number(name: number, value: number): void {
    if (value < 0x100) this.attribute(name, Form.data1).byte(value);
    else if (value < 0x10000) this.attribute(name, Form.data2).half(value);
    else if (value < 2 ** 32) this.attribute(name, Form.data4).word(value);
    else this.attribute(name, Form.data8).number(value, 8);
  }

  string(name: number, value: string): void {
    let number = this.stringNumbers.get(value);
    if (number === undefined) {
      this.stringNumbers.set(value, (number = this.version >= 5 ? this.stringNumbers.size : this.strings.at));
      if (this.version >= 5) this.stringOffsets.offsetInto(this.strings, this.strings.at);
      this.strings.string(value);
    }
    if (this.version < 5) this.attribute(name, Form.strp).offsetInto(this.strings, number);
    else if (number < 0x10000) this.attribute(name, Form.strx2).half(number);
    else this.attribute(name, Form.strx4).word(number);
  }

  /** Returns the index of the first in DWARF 5's table. */
  addAddresses(addresses: readonly Address[]): number {
    const first = (this.addresses.at - TABLE_HEADER) / this.info.addressSize;
    if (this.version >= 5) for (const address of addresses) this.addresses.address(address);
    return first;
  }

  address(name: number, address: Address, index: number): void {
    if (this.version >= 5) this.attribute(name, Form.addrx).unsigned(index);
    else this.attribute(name, Form.addr).address(address);
  }

  /** Opens a list whose entries are relative to `base`. The caller copies them into the result. */
  list(name: number, isRanges: boolean, base: Address, index: number): SectionWriter {
    const list = this.beginList(name, isRanges ? this.ranges : this.locations);
    return this.version >= 5
      ? list.byte(ListEntry.baseIndex).unsigned(index)
      : list.number(-1, list.addressSize).address(base);
  }

  copy(output: SectionWriter, { bytes, patches }: PartCode, start: number, end: number): void {
    const shift = output.at - start;
    output.copy(bytes, start, end);
    if (patches.length === 0) return;
    for (let index = firstPatchFrom(patches, start); index < patches.length && patches[index].at < end; index++) {
      const { at, address, conversion } = patches[index];
      if (address) output.relocateAt(at + shift, address);
      if (!conversion) continue;
      const offset = this.conversions.get(conversion.name) as number;
      for (let byte = 0; byte < 4; byte++)
        output.data[at + shift + byte] = ((offset >> (7 * byte)) & 127) | (byte < 3 ? 128 : 0);
    }
  }

  finish(): Section[] {
    const { info, references, labels, version } = this;
    for (let at = 0; at < references.length; at += 2) {
      if (labels[references[at + 1]] === 0)
        throw new Unsplittable('its debug information names an entry that has no place');
      info.data.writeUInt32LE(labels[references[at + 1]], references[at]);
    }
    info.closeLength(0);
    this.abbreviations.byte(0);
    const lists = [this.locations, this.ranges].filter(({ offsets }) => offsets.length > 0);
    const tables = version >= 5 ? [this.stringOffsets, this.addresses].filter(({ at }) => at > TABLE_HEADER) : [];
    for (const table of tables) table.closeLength(0);
    for (const { section, offsets } of version >= 5 ? lists : []) {
      offsets.forEach((offset, index) => section.data.writeUInt32LE(offset - LISTS_HEADER, LISTS_HEADER + 4 * index));
      section.closeLength(0);
    }
    const all = [this.abbreviations, info, ...lists.map(({ section }) => section), ...tables, this.strings, this.lines];
    return all.map((section) => section.finish());
  }

  private writeHeaders(): void {
    const { info, version } = this;
    const fullUnit = 1;
    info.word(0).half(version);
    if (version < 5) {
      info.offsetInto(this.abbreviations, 0).byte(info.addressSize);
      return;
    }
    info.byte(fullUnit).byte(info.addressSize).offsetInto(this.abbreviations, 0);
    this.stringOffsets.word(0).half(version).half(0);
    this.addresses.word(0).half(version).half(info.addressSize);
    for (const kind of ['ranges', 'locations'] as const) {
      const { section } = this[kind];
      section.word(0).half(version).half(info.addressSize).word(this.listCounts[kind]);
      for (let count = this.listCounts[kind]; count > 0; count--) section.word(0);
    }
  }

  private beginList(name: number, { section, offsets }: Lists): SectionWriter {
    if (this.version < 5) this.attribute(name, Form.sec_offset).offsetInto(section, section.at);
    else this.attribute(name, section === this.ranges.section ? Form.rnglistx : Form.loclistx).unsigned(offsets.length);
    offsets.push(section.at);
    return section;
  }

  private step(step: number): void {
    const { next } = this.shape;
    let at = 0;
    while (at < next.length && next[at].step !== step) at++;
    const found = at < next.length ? next[at] : { step, before: this.shape, next: [], code: 0 };
    if (at > 0) next[at] = next[0];
    this.shape = next[0] = found;
  }

  private abbreviate(): number {
    if (++this.codes >= CODE_LIMIT) throw new Unsplittable('its debug information has too many kinds of entry');
    const steps: number[] = [];
    for (let shape = this.shape; shape.before; shape = shape.before) steps.unshift(shape.step);
    this.abbreviations.unsigned(this.codes).unsigned(steps[0]).byte(this.shape.step);
    for (const step of steps.slice(1, -1)) this.abbreviations.unsigned(step >> 8).byte(step);
    this.abbreviations.half(0);
    return (this.shape.code = this.codes);
  }
}

function firstPatchFrom(patches: readonly Patch[], start: number): number {
  let low = 0;
  for (let high = patches.length; low < high;) {
    const middle = (low + high) >> 1;
    if (patches[middle].at < start) low = middle + 1;
    else high = middle;
  }
  return low;
}
