/**
 * Merges the parts of one file into an ordinary object, as a partial link would, and undoes what splitting did:
 * promoted statics become local again, and the members of a comdat come back into one group.
 */
import { Fields } from './fields';
import {
  Binding,
  hasExplicitAddends,
  isUndefined,
  Machine,
  MergeError,
  SectionFlag,
  SpecialIndex,
  SymbolType,
} from './model';
import type { ElfHeader, ElfObject, ElfSymbol, Group, Section } from './model';
import { SectionLayout, type Isolation, type OutputSection, type Placement } from './sections';

export interface MergePart {
  /** Its relocations may name symbols of any other part. */
  readonly object: ElfObject;
  readonly isolation?: Isolation;
}

export interface MergeOptions {
  readonly fileName: string;
  /** The symbols that were promoted. `private` ones take the assembler's local prefix. */
  readonly promoted: ReadonlyMap<string, 'internal' | 'private'>;
  /** Exported functions whose uses within the file must not be interposed. */
  readonly boundLocally: ReadonlySet<string>;
  /** Sections to leave out. A symbol in one counts as undefined. */
  readonly omits: (section: Section, object: ElfObject) => boolean;
  /**
   * Asks for the table of significant addresses, which is the union of the parts' tables. `doubted` are the symbols
   * that a part may have left out of its table wrongly: for them, any use but a call counts.
   */
  readonly addresses?: { readonly doubted: ReadonlySet<string> };
}

type Resolved = { -readonly [Key in keyof ElfSymbol]: ElfSymbol[Key] };

const GNU_ABI = 3;
const VISIBILITY = 3;
const CALL_RELOCATIONS: Readonly<Record<number, readonly number[]>> = {
  // PLT32
  [Machine.x86_64]: [4],
  // JUMP26, CALL26
  [Machine.aarch64]: [282, 283],
  // THM_CALL, CALL, JUMP24, THM_JUMP24
  [Machine.arm]: [10, 28, 29, 30],
};

export function mergeObjects(parts: readonly MergePart[], options: MergeOptions): ElfObject {
  const retains = parts.some(({ isolation }) => isolation?.retained);
  const osAbi = parts.reduce((abi, { object }) => abi || object.header.osAbi, 0) || (retains ? GNU_ABI : 0);
  const header = { ...parts[0].object.header, osAbi };
  const layout = new SectionLayout(header);
  const symbols = new SymbolTable(layout, options);
  for (const { object, isolation } of parts) {
    const repeated = symbols.repeatedGroups(object);
    const kept = object.sections.filter((section) => {
      if (options.omits(section, object) || (section.group && repeated.includes(section.group))) return false;
      // The assembler always opens `.text`, also for a function that lies elsewhere.
      return section.size > 0 || section.name !== '.text' || object.symbols.some((each) => each.section === section);
    });
    const occurrences = countOccurrences(kept);
    kept.forEach((section, index) =>
      layout.place(section, occurrences[index], isolation, endsInThumb(object, section)),
    );
    symbols.define(object);
  }
  layout.fill();
  for (const { object } of parts) symbols.declare(object);
  for (const output of layout.outputs) for (const member of output.members) relocate(member, symbols, header);
  const significant = options.addresses && significantSymbols(parts, symbols, options.addresses.doubted);
  return { header, sections: layout.outputs, symbols: symbols.finish(), significant };
}

function significantSymbols(
  parts: readonly MergePart[],
  symbols: SymbolTable,
  doubted: ReadonlySet<string>,
): ElfSymbol[] | undefined {
  const significant = new Set<ElfSymbol | undefined>();
  for (const { object } of parts) {
    const loaded = object.sections.filter(({ flags }) => flags & SectionFlag.alloc);
    if (!object.significant && loaded.length > 0) return undefined;
    for (const symbol of object.significant ?? []) significant.add(symbols.find(symbol));
    if (doubted.size === 0) continue;
    const calls = CALL_RELOCATIONS[object.header.machine];
    for (const { symbol, type } of loaded.flatMap(({ relocations }) => relocations))
      if (symbol && doubted.has(symbol.name) && !calls.includes(type)) significant.add(symbols.find(symbol));
  }
  return [...significant].filter((symbol) => symbol !== undefined);
}

/** Arm's mapping symbols tell where each instruction set begins. */
function endsInThumb({ header, symbols }: ElfObject, section: Section): boolean {
  if (header.machine !== Machine.arm || !(section.flags & SectionFlag.execute)) return false;
  const marks = symbols.filter((symbol) => symbol.section === section && /^\$[at](?:\.|$)/.test(symbol.name));
  return marks.sort((left, right) => left.value - right.value).at(-1)?.name[1] === 't';
}

/** For each section, how many of its name and group stand before it. */
function countOccurrences(sections: readonly Section[]): number[] {
  const counts = new Map<string, number>();
  return sections.map(({ name, group }) => {
    const key = group ? `${name} ${group.signature}` : name;
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count;
  });
}

function relocate({ input, output, offset: start, skipped }: Placement, symbols: SymbolTable, header: ElfHeader): void {
  const isExplicit = hasExplicitAddends(header);
  // Debug information has long runs of relocations that name one symbol.
  let given: ElfSymbol | undefined;
  let symbol: ElfSymbol | undefined;
  let shift = 0;
  for (const relocation of input.relocations) {
    const { offset, type, addend } = relocation;
    if (offset < skipped) continue;
    if (relocation.symbol !== given) {
      given = relocation.symbol;
      const target = given?.type === SymbolType.section ? symbols.placementOf(given) : undefined;
      symbol = target ? symbols.ofSection(target.output) : given && symbols.resolve(given);
      shift = target?.offset ?? 0;
    }
    output.relocations.push({ offset: start + offset, type, addend: isExplicit ? addend + shift : addend, symbol });
    if (!isExplicit && shift !== 0) shiftArmAddend(new Fields(output.data, header), start + offset, type, shift);
  }
}

/** The assembler names a section in place of a symbol only where the addend is a whole word. */
function shiftArmAddend(fields: Fields, at: number, type: number, shift: number): void {
  const [absolute, relative, target1, relative31] = [2, 3, 38, 42];
  const word = fields.seek(at).word();
  if (type === relative31) fields.seek(at).putWord((word & 0x80000000) | ((word + shift) & 0x7fffffff));
  else if (type === absolute || type === relative || type === target1) fields.seek(at).putWord(word + shift);
  else if (type !== 0) throw new MergeError(`Arm relocation ${type} names a section`);
}

class SymbolTable {
  private readonly locals: ElfSymbol[] = [];
  private readonly localOf = new Map<ElfSymbol, ElfSymbol>();
  private readonly labels = new Map<string, ElfSymbol>();
  private readonly globals = new Map<string, Resolved>();
  private readonly sectionSymbols = new Map<OutputSection, ElfSymbol>();
  private readonly localAliases = new Map<string, ElfSymbol>();

  constructor(
    private readonly layout: SectionLayout,
    private readonly options: MergeOptions,
  ) {}

  /** The groups that the back end or a pass adds to every part that needs them, and that an earlier part has. */
  repeatedGroups(object: ElfObject): Group[] {
    const repeated: Group[] = [];
    for (const { name, binding, section } of object.symbols) {
      if (section?.group && binding !== Binding.local && this.globals.has(name)) repeated.push(section.group);
    }
    return repeated;
  }

  define(object: ElfObject): void {
    let signatures: Set<string | undefined> | undefined;
    for (const symbol of object.symbols) {
      if (symbol.type === SymbolType.section || symbol.type === SymbolType.file || isUndefined(symbol)) continue;
      const placement = symbol.section && this.layout.placements.get(symbol.section);
      if (symbol.section && !placement) continue;
      const moved: Resolved = { ...symbol };
      moved.section = placement?.output;
      moved.value += placement?.offset ?? 0;
      if (symbol.binding === Binding.local) {
        this.locals.push(moved);
        this.localOf.set(symbol, moved);
        signatures ??= new Set(object.sections.map(({ group }) => group?.signature));
        if (!signatures.has(symbol.name)) this.labels.set(symbol.name, moved);
        continue;
      }
      const earlier = this.globals.get(symbol.name);
      if (earlier?.binding === Binding.global && symbol.binding === Binding.global)
        throw new MergeError(`${symbol.name} is defined twice`);
      if (!earlier || symbol.binding === Binding.global) this.globals.set(symbol.name, moved);
    }
  }

  /** Adds the part's undefined symbols, once every definition is known. */
  declare(object: ElfObject): void {
    for (const symbol of object.symbols) {
      const { name, binding, section } = symbol;
      if (binding === Binding.local || (section && this.layout.placements.has(section))) continue;
      const known = this.globals.get(name);
      if (known) {
        if (!isUndefined(known)) continue;
        if (binding === Binding.global) known.binding = binding;
        known.other |= known.other & VISIBILITY ? 0 : symbol.other & VISIBILITY;
      } else if (!this.options.promoted.has(name) && !this.labels.has(name)) {
        this.globals.set(name, { ...symbol, section: undefined, special: SpecialIndex.undefined, value: 0, size: 0 });
      }
    }
  }

  /** What a part's symbol has become, if it is still there. */
  find(symbol: ElfSymbol): ElfSymbol | undefined {
    const { name, binding, type, section } = symbol;
    if (type === SymbolType.section) {
      const placement = this.layout.placements.get(section as Section);
      return placement && this.ofSection(placement.output);
    }
    // A static may be local in its own part, and assembly may define a label that C code declares as external.
    return binding === Binding.local ? this.localOf.get(symbol) : (this.globals.get(name) ?? this.labels.get(name));
  }

  resolve(symbol: ElfSymbol): ElfSymbol {
    const { name } = symbol;
    const resolved = this.find(symbol);
    if (!resolved) throw new MergeError(`no part defines ${name}`);
    if (!isUndefined(symbol) || !this.options.boundLocally.has(name)) return resolved;
    if (!this.localAliases.has(name))
      this.localAliases.set(name, { ...resolved, name: `.L${name}$local`, binding: Binding.local });
    return this.localAliases.get(name) as ElfSymbol;
  }

  placementOf(symbol: ElfSymbol): Placement {
    const placement = this.layout.placements.get(symbol.section as Section);
    if (!placement) throw new MergeError(`a relocation names ${symbol.section?.name}, which was left out`);
    return placement;
  }

  ofSection(section: OutputSection): ElfSymbol {
    let symbol = this.sectionSymbols.get(section);
    if (!symbol) this.sectionSymbols.set(section, (symbol = { ...localSymbol('', SymbolType.section), section }));
    return symbol;
  }

  finish(): ElfSymbol[] {
    const unsigned = new Map<string, OutputSection>();
    for (const section of this.layout.outputs) {
      const signature = section.group?.signature;
      if (signature !== undefined && !this.globals.has(signature) && !unsigned.has(signature))
        unsigned.set(signature, section);
    }
    for (const { name } of this.locals) unsigned.delete(name);
    for (const [name, symbol] of this.globals) {
      const linkage = this.options.promoted.get(name);
      if (!linkage) continue;
      symbol.binding = Binding.local;
      symbol.other &= ~VISIBILITY;
      const isSignature = symbol.section?.group?.signature === name;
      if (linkage === 'private' && !isSignature) symbol.name = `.L${name}`;
    }
    return [
      { ...localSymbol(this.options.fileName, SymbolType.file), special: SpecialIndex.absolute },
      ...this.sectionSymbols.values(),
      ...this.locals,
      ...[...unsigned].map(([name, section]) => ({ ...localSymbol(name, SymbolType.none), section })),
      ...this.localAliases.values(),
      ...this.globals.values(),
    ];
  }
}

function localSymbol(name: string, type: number): ElfSymbol {
  return {
    name,
    binding: Binding.local,
    type,
    other: 0,
    section: undefined,
    special: SpecialIndex.undefined,
    value: 0,
    size: 0,
  };
}
