/** Reads from a part's DWARF what only code generation knows: addresses, scopes, locations and calls. */
import { type ElfSymbol, SymbolType, Binding, isUndefined, type ElfObject, type Section } from '@defuse/elf';
import { At, Form, Tag } from '../dwarf';
import { Reader, unexpected, type Address } from './bytes';
import { Field, Held, isLocal, type PartCode } from './part';
import { readLines } from './read-lines';
import { LocationCopier } from './read-locations';

const SECTIONS = [
  'info',
  'abbrev',
  'str',
  'str_offsets',
  'addr',
  'line',
  'line_str',
  'loc',
  'loclists',
  'ranges',
  'rnglists',
] as const;
type Readers = Record<(typeof SECTIONS)[number], Reader>;

/** The table has the real ones. */
const FROM_STUBS = new Set<number>([
  At.decl_file,
  At.decl_line,
  At.decl_column,
  At.type,
  At.external,
  At.prototyped,
  At.artificial,
  At.object_pointer,
  At.inline,
  At.declaration,
]);
const FIXED_SIZES: Readonly<Record<number, number>> = {
  [Form.flag_present]: 0,
  [Form.data1]: 1,
  [Form.flag]: 1,
  [Form.data2]: 2,
  [Form.data4]: 4,
  [Form.ref4]: 4,
  [Form.data8]: 8,
  [Form.data16]: 16,
};

/** An entry while it is being read. Its fields are as `Field` says, but with names in place of their indexes. */
interface CodeEntry {
  readonly tag: number;
  name: string;
  readonly attributes: number[];
  callFile: string;
  callLine: number;
  readonly children: CodeEntry[];
}

interface Abbreviation {
  readonly tag: number;
  readonly hasChildren: boolean;
  /** Pairs of attribute and form. */
  readonly fields: readonly number[];
}

/** Under AddressSanitizer a static variable is local in its part. */
const isVariable = ({ type }: ElfSymbol): boolean => type === SymbolType.object || type === SymbolType.threadLocal;

/** The sections that `linkDebugInfo` replaces. Call frames and scripts are merged like any other section. */
export function isReplacedSection({ name }: Section): boolean {
  return name.startsWith('.debug_') && name !== '.debug_frame' && name !== '.debug_gdb_scripts';
}

const decoded = new WeakMap<ElfObject, PartCode>();

/** Whoever keeps a part's object also keeps what was read from it. */
export function codeOf(object: ElfObject): PartCode {
  let code = decoded.get(object);
  if (!code) decoded.set(object, (code = new PartReader(object).read()));
  return code;
}

function readAbbreviations(reader: Reader): Abbreviation[] {
  const abbreviations: Abbreviation[] = [];
  for (let code = reader.unsigned(); code !== 0; code = reader.unsigned()) {
    const [tag, hasChildren] = [reader.unsigned(), reader.byte() === 1];
    const fields: number[] = [];
    for (
      let name = reader.unsigned(), form = reader.unsigned();
      name !== 0;
      name = reader.unsigned(), form = reader.unsigned()
    ) {
      if (form === Form.implicit_const) reader.signed();
      fields.push(name, form);
    }
    abbreviations[code] = { tag, hasChildren, fields };
  }
  return abbreviations;
}

function placeOfLocal({ name }: CodeEntry): number {
  if (!/^\d{1,9}$/.test(name)) throw unexpected(`a variable of its own, '${name}'`);
  return Number(name);
}

function flatten(tops: readonly CodeEntry[]): Pick<PartCode, 'functions' | 'entries' | 'names'> {
  const entries: number[] = [];
  const names = new Map<string, number>();
  const indexOf = (name: string): number => names.get(name) ?? names.set(name, names.size).size - 1;
  const add = (entry: CodeEntry): number => {
    const { tag, name, callFile, callLine, attributes, children } = entry;
    const at = entries.length;
    const end = at + Field.attributes + attributes.length;
    entries.push(
      tag,
      isLocal(tag) ? placeOfLocal(entry) : indexOf(name),
      indexOf(callFile),
      callLine,
      children.length,
      end,
    );
    for (const number of attributes) entries.push(number);
    children.forEach(add);
    return at;
  };
  const functions = tops.map((entry) => ({
    key: entry.name,
    at: add(entry),
    locals: entry.children.filter(({ tag }) => isLocal(tag)).map(placeOfLocal),
  }));
  return { functions, entries: Int32Array.from(entries), names: [...names.keys()] };
}

class PartReader {
  private readonly sections: Readers;
  private readonly addressSize: number;
  private readonly copier: LocationCopier;
  private readonly version: number;
  private readonly byOffset = new Map<number, CodeEntry>();
  private readonly origins: [CodeEntry, number][] = [];
  private readonly listCounts = { ranges: 0, locations: 0 };
  private abbreviations: Abbreviation[] = [];
  private files: readonly string[] = [];

  constructor(private readonly object: ElfObject) {
    const named = new Map<string, Section>();
    for (const section of object.sections.filter(isReplacedSection)) {
      const name = section.name.slice('.debug_'.length);
      if (named.has(name) || !(SECTIONS as readonly string[]).includes(name))
        throw unexpected(`a section ${section.name}`);
      named.set(name, section);
    }
    this.sections = Object.fromEntries(
      SECTIONS.map((name) => [name, new Reader(named.get(name), object.header)]),
    ) as Readers;
    this.addressSize = object.header.wide ? 8 : 4;
    this.version = named.get('info')?.size ? this.sections.info.seek(4).half() : 0;
    this.copier = new LocationCopier(this.version, this.addressSize, (index) => this.addressAt(index));
  }

  read(): PartCode {
    const { info, abbrev, line, line_str } = this.sections;
    const { files, sequences } = readLines(line, line_str);
    const top: CodeEntry[] = [];
    this.files = files;
    if (this.version !== 0) {
      if (info.seek(0).word() + 4 !== info.data.length) throw unexpected('several compile units');
      this.abbreviations = readAbbreviations(abbrev);
      this.readEntry(info.seek(this.version >= 5 ? 12 : 11), top);
    }
    const inlined = new Set<string>();
    const callees = new Set<string>();
    for (const [entry, offset] of this.origins) {
      entry.name = this.byOffset.get(offset)?.name ?? '';
      if (entry.tag === Tag.inlined_subroutine) inlined.add(entry.name);
    }
    // A call may name a function's code, which has its name from an origin in turn.
    for (const [entry, offset] of this.origins) {
      if (entry.tag === Tag.call_site || entry.tag === Tag.GNU_call_site)
        callees.add((entry.name = this.byOffset.get(offset)?.name ?? ''));
    }
    const hasCode = ({ tag, attributes }: CodeEntry): boolean =>
      tag === Tag.subprogram && attributes.includes(Held.address);
    const { output, patches, addresses } = this.copier;
    return {
      files,
      sequences,
      ...flatten(top[0]?.children.filter(hasCode) ?? []),
      inlined,
      callees,
      bytes: output.data.subarray(0, output.at),
      patches,
      addresses,
      listCounts: this.listCounts,
      symbols: this.object.symbols.filter(
        (symbol) => (symbol.binding !== Binding.local || isVariable(symbol)) && !isUndefined(symbol),
      ),
    };
  }

  /** A part has one table of each kind, so each begins right after its header. */
  private addressAt(index: number): Address {
    const address = this.sections.addr.seek(8 + index * this.addressSize).address();
    if (typeof address === 'number') throw unexpected('an absolute address');
    return address;
  }

  /** Returns false at the end of a list of siblings. */
  private readEntry(info: Reader, siblings: CodeEntry[]): boolean {
    const offset = info.at;
    const code = info.unsigned();
    if (code === 0) return false;
    const { tag, hasChildren, fields } = this.abbreviations[code];
    const entry: CodeEntry = { tag, name: '', attributes: [], callFile: '', callLine: 0, children: [] };
    let [encoding, size] = [0, 0];
    for (let at = 0; at < fields.length; at += 2) {
      const name = fields[at];
      const form = fields[at + 1];
      if (name === At.name) entry.name = this.string(info, form);
      else if (name === At.abstract_origin || name === At.call_origin) {
        if (form !== Form.ref4) throw unexpected('a reference to another unit');
        const origin = info.word();
        if (tag !== Tag.lexical_block) this.origins.push([entry, origin]);
      } else if (name === At.call_file) entry.callFile = this.files[this.constant(info, form)];
      else if (name === At.call_line) entry.callLine = this.constant(info, form);
      else if (name === At.encoding) encoding = this.constant(info, form);
      else if (name === At.byte_size) size = this.constant(info, form);
      else if (tag === Tag.compile_unit && name === At.low_pc) this.copier.unitBase = this.address(info, form);
      else if (tag === Tag.compile_unit || FROM_STUBS.has(name)) this.skip(info, form);
      else this.keep(info, name, form, entry.attributes);
    }
    if (tag === Tag.base_type) this.copier.conversions.set(offset, { name: entry.name, encoding, size });
    this.byOffset.set(offset, entry);
    siblings.push(entry);
    if (hasChildren) while (this.readEntry(info, entry.children));
    return true;
  }

  private keep(info: Reader, name: number, form: number, attributes: number[]): void {
    const { copier, sections } = this;
    const { output } = copier;
    const start = output.at;
    if (form === Form.addr || form === Form.addrx) {
      const address = this.address(info, form);
      if (!address) throw unexpected('an absolute address');
      attributes.push(name, Held.address, 0, 0, copier.indexOf(address));
    } else if (form === Form.exprloc) {
      copier.expression(info, info.unsigned());
      attributes.push(name, form, start, output.at, 0);
    } else if (form === Form.sec_offset || form === Form.loclistx || form === Form.rnglistx) {
      const isRanges = name === At.ranges;
      const lists =
        this.version >= 5
          ? isRanges
            ? sections.rnglists
            : sections.loclists
          : isRanges
            ? sections.ranges
            : sections.loc;
      const listsHeader = 12;
      const offset =
        form === Form.sec_offset ? info.offset() : listsHeader + lists.seek(listsHeader + 4 * info.unsigned()).word();
      const base = copier.list(lists.seek(offset), !isRanges);
      if (base === undefined) return;
      attributes.push(name, isRanges ? Held.ranges : Held.locations, start, output.at, base);
      this.listCounts[isRanges ? 'ranges' : 'locations']++;
    } else {
      const from = info.at;
      const isPlain = form !== Form.ref4 && form !== Form.implicit_const && form !== Form.strp && form < Form.strx1;
      if (!isPlain) throw unexpected(`attribute ${name} in form ${form}`);
      this.skip(info, form);
      attributes.push(name, form, start, output.copy(info.data, from, info.at).at, 0);
    }
  }

  private address(info: Reader, form: number): Address | undefined {
    const address = form === Form.addrx ? this.addressAt(info.unsigned()) : info.address();
    return typeof address === 'number' ? undefined : address;
  }

  private constant(info: Reader, form: number): number {
    if (form === Form.data1 || form === Form.strx1) return info.byte();
    if (form === Form.data2 || form === Form.strx2) return info.half();
    if (form === Form.strx3) return info.half() + info.byte() * 0x10000;
    if (form === Form.data4 || form === Form.strx4 || form === Form.sec_offset || form === Form.strp)
      return info.word();
    if (form === Form.udata || form === Form.sdata || form === Form.rnglistx || form === Form.addrx)
      return info.unsigned();
    throw unexpected(`form ${form}`);
  }

  private string(info: Reader, form: number): string {
    const { str, str_offsets } = this.sections;
    if (form === Form.string) return info.string();
    return str
      .seek(form === Form.strp ? info.offset() : str_offsets.seek(8 + 4 * this.constant(info, form)).offset())
      .string();
  }

  private skip(info: Reader, form: number): void {
    let size = FIXED_SIZES[form];
    if (form === Form.block1) size = info.byte();
    else if (form === Form.block2) size = info.half();
    else if (form === Form.block4) size = info.word();
    else if (form === Form.block) size = info.unsigned();
    if (size !== undefined) info.at += size;
    else if (form === Form.string) info.string();
    else if (form !== Form.implicit_const) this.constant(info, form);
  }
}
