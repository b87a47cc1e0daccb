/** A relocatable ELF object. Names hold one byte to a character. */

export const SectionType = {
  progbits: 1,
  symtab: 2,
  strtab: 3,
  rela: 4,
  note: 7,
  nobits: 8,
  rel: 9,
  group: 17,
  symtabIndex: 18,
  llvmAddrsig: 0x6fff4c03,
} as const;

export const SectionFlag = {
  write: 0x1,
  alloc: 0x2,
  execute: 0x4,
  merge: 0x10,
  strings: 0x20,
  infoLink: 0x40,
  linkOrder: 0x80,
  group: 0x200,
  retain: 0x200000,
  exclude: 0x80000000,
} as const;

export const Binding = { local: 0, global: 1, weak: 2 } as const;
export const SymbolType = { none: 0, object: 1, function: 2, section: 3, file: 4, threadLocal: 6 } as const;
export const SpecialIndex = { undefined: 0, reserved: 0xff00, absolute: 0xfff1, extended: 0xffff } as const;
export const Machine = { arm: 40, x86_64: 62, aarch64: 183 } as const;

export interface ElfHeader {
  readonly wide: boolean;
  readonly littleEndian: boolean;
  readonly osAbi: number;
  readonly machine: number;
  readonly flags: number;
}

export interface Group {
  /** The name of its signature symbol. */
  readonly signature: string;
  readonly comdat: boolean;
}

export interface Section {
  readonly name: string;
  readonly type: number;
  readonly flags: number;
  readonly alignment: number;
  readonly entrySize: number;
  readonly size: number;
  /** Empty for a section that takes no room in the file. */
  readonly data: Buffer;
  readonly relocations: readonly Relocation[];
  /** The section that it follows, under `linkOrder`. */
  readonly link?: Section;
  readonly group?: Group;
}

export interface ElfSymbol {
  readonly name: string;
  readonly binding: number;
  readonly type: number;
  /** The visibility in its two low bits. */
  readonly other: number;
  readonly section?: Section;
  /** Where there is no section: undefined, absolute or common. */
  readonly special: number;
  readonly value: number;
  readonly size: number;
}

export interface Relocation {
  readonly offset: number;
  readonly type: number;
  readonly symbol?: ElfSymbol;
  /** Zero on Arm, whose addends lie in the section's data. */
  readonly addend: number;
}

export interface ElfObject {
  readonly header: ElfHeader;
  readonly sections: readonly Section[];
  readonly symbols: readonly ElfSymbol[];
  /** The symbols whose addresses matter, so that a linker must not fold them. Without this table, all do. */
  readonly significant?: readonly ElfSymbol[];
}

/** The parts hold something that the merge cannot be sure to keep right. */
export class MergeError extends Error {}

export function hasExplicitAddends(header: ElfHeader): boolean {
  return header.machine !== Machine.arm;
}

export function isUndefined(symbol: ElfSymbol): boolean {
  return !symbol.section && symbol.special === SpecialIndex.undefined;
}

export function alignUp(value: number, alignment: number): number {
  return alignment > 1 ? Math.ceil(value / alignment) * alignment : value;
}
