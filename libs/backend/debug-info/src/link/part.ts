/** What one part's DWARF says about its code, in a form that can be written into the object's with little work. */
import type { ElfSymbol } from '@defuse/elf';
import { Tag } from '../dwarf';
import type { Address } from './bytes';

/** The forms of an entry's attributes that are not copied as they are. */
export const Held = { address: -1, locations: -2, ranges: -3 } as const;

/**
 * Where the numbers of an entry lie: of a function, an inlined call, a block, a local or a call site. Its attributes
 * follow them, and then its children. A large file has too many entries for an object each.
 */
export const Field = {
  tag: 0,
  /** An index into the part's names: the key of a routine, or the name of a callee. For a local, its place in its routine. */
  name: 1,
  /** For an inlined call: the index of the key of the routine that it stands in, and its line as units number them. */
  callFile: 2,
  callLine: 3,
  childCount: 4,
  /** Where its attributes end. */
  end: 5,
  /**
   * Five numbers each: the attribute; its DWARF form or a `Held`; the start and the end of its value in the part's
   * bytes; and an index into the part's addresses, which for a list is its base.
   */
  attributes: 6,
} as const;

export function isLocal(tag: number): boolean {
  return tag === Tag.variable || tag === Tag.formal_parameter || tag === Tag.label;
}

export interface FunctionCode {
  readonly key: string;
  /** Where its entry begins. */
  readonly at: number;
  /** The places of the locals among its children. */
  readonly locals: readonly number[];
}

/** A field in the part's bytes that only the object can fill in: an address, or the offset of a conversion's type. */
export interface Patch {
  readonly at: number;
  readonly address?: Address;
  readonly conversion?: ConversionType;
}

export interface ConversionType {
  readonly name: string;
  readonly encoding: number;
  readonly size: number;
}

export const RowFlag = { statement: 1, basicBlock: 2, prologueEnd: 4, epilogueBegin: 8, isaShift: 4 } as const;
/** The numbers in a row: its distance from the start, file, line, column, flags, and discriminator. */
export const ROW_SIZE = 6;

/** The line table of one stretch of code. */
export interface Sequence {
  readonly start: Address;
  readonly length: number;
  readonly rows: Int32Array;
}

export interface LineTable {
  /** The routines' keys, by file number. */
  readonly files: readonly string[];
  readonly sequences: readonly Sequence[];
}

export interface ListCounts {
  ranges: number;
  locations: number;
}

export interface PartCode extends LineTable {
  readonly functions: readonly FunctionCode[];
  readonly entries: Int32Array;
  readonly names: readonly string[];
  /** The keys of the routines that are inlined here. */
  readonly inlined: ReadonlySet<string>;
  readonly callees: ReadonlySet<string>;
  readonly bytes: Buffer;
  /** In the order of their positions. */
  readonly patches: readonly Patch[];
  readonly addresses: readonly Address[];
  readonly listCounts: ListCounts;
  /** The globals that it defines. */
  readonly symbols: readonly ElfSymbol[];
}
