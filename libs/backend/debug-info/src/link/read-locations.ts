/** Copies a part's expressions and lists, so that nothing in them names a place in the part's own DWARF. */
import type { ElfSymbol } from '@defuse/elf';
import { ListEntry, Op } from '../dwarf';
import { unexpected, Writer, type Address, type Reader } from './bytes';
import type { ConversionType, Patch } from './part';

const [UNKNOWN, ONE_LEB, TWO_LEBS, BLOCK] = [-1, -2, -3, -4];

/** For each operation, the size of its operands in bytes, or how they are encoded. */
const OPERANDS = new Int8Array(256).fill(UNKNOWN).fill(0, 0x12, 0x70).fill(ONE_LEB, 0x70, 0x92);
for (const [operands, operations] of [
  [0, [Op.deref, 0x96, 0x97, 0x9b, 0x9c, Op.stack_value, Op.GNU_push_tls_address]],
  [1, [0x08, 0x09, 0x15, 0x94, 0x95]],
  [2, [0x0a, 0x0b, Op.bra, Op.skip]],
  [4, [Op.const4u, 0x0d]],
  [8, [Op.const8u, 0x0f]],
  [ONE_LEB, [Op.constu, 0x11, 0x23, 0x93]],
  [TWO_LEBS, [0x92, 0x9d]],
  [BLOCK, [Op.implicit_value, Op.entry_value, Op.GNU_entry_value]],
] as const) {
  for (const operation of operations) OPERANDS[operation] = operands;
}

export class LocationCopier {
  readonly output = new Writer(1024);
  readonly patches: Patch[] = [];
  readonly addresses: Address[] = [];
  /** By their offsets in the unit. */
  readonly conversions = new Map<number, ConversionType>();
  /** What a list's entries are relative to until it says otherwise. */
  unitBase?: Address;
  private readonly indexes = new Map<ElfSymbol, Map<number, number>>();
  private readonly scratch = new Writer();

  constructor(
    private readonly version: number,
    private readonly addressSize: number,
    private readonly addressAt: (index: number) => Address,
  ) {}

  indexOf(address: Address): number {
    let inSection = this.indexes.get(address.symbol);
    if (!inSection) this.indexes.set(address.symbol, (inSection = new Map()));
    let index = inSection.get(address.addend);
    if (index === undefined) inSection.set(address.addend, (index = this.addresses.push(address) - 1));
    return index;
  }

  /** Copies `size` bytes of expression, with a length in front: two bytes wide, or as wide as it takes. */
  expression(reader: Reader, size: number, hasShortLength = false): void {
    const { scratch, output } = this;
    const end = reader.at + size;
    let patches: Patch[] | undefined;
    let jumps = false;
    for (scratch.at = 0; reader.at < end;) {
      const start = reader.at;
      const operation = reader.byte();
      const operands = OPERANDS[operation];
      jumps ||= operation === Op.bra || operation === Op.skip;
      if (operands >= 0) reader.at += operands;
      else if (operands !== UNKNOWN) {
        const first = reader.unsigned();
        if (operands === TWO_LEBS) reader.unsigned();
        else if (operands === BLOCK) reader.at += first;
      } else {
        (patches ??= []).push(this.patched(operation, reader));
        continue;
      }
      scratch.copy(reader.data, start, reader.at);
    }
    if (jumps && scratch.at !== size) throw unexpected('a jump over an address');
    if (hasShortLength) output.half(scratch.at);
    else output.unsigned(scratch.at);
    if (patches) for (const patch of patches) this.patches.push({ ...patch, at: patch.at + output.at });
    output.copy(scratch.data, 0, scratch.at);
  }

  /**
   * Copies a list of ranges or of locations, with its entries relative to the start of their section.
   * It returns the index of that address, or undefined if the list is empty.
   */
  list(reader: Reader, hasLocations: boolean): number | undefined {
    const { output, addressSize } = this;
    let base = this.unitBase;
    let section: ElfSymbol | undefined;
    for (;;) {
      let from: Address | number;
      let to: Address | number;
      if (this.version >= 5) {
        const kind = reader.byte();
        if (kind === ListEntry.end) break;
        if (kind === ListEntry.baseIndex) {
          base = this.addressAt(reader.unsigned());
          continue;
        }
        if (kind !== ListEntry.offsetPair && kind !== ListEntry.startIndexLength)
          throw unexpected(`list entry ${kind}`);
        from = kind === ListEntry.offsetPair ? reader.unsigned() : this.addressAt(reader.unsigned());
        to =
          typeof from === 'number'
            ? reader.unsigned()
            : { symbol: from.symbol, addend: from.addend + reader.unsigned() };
      } else {
        from = reader.address();
        to = reader.address();
        if (from === 0 && to === 0) break;
        if (from === -1) {
          base = typeof to === 'number' ? undefined : to;
          continue;
        }
      }
      const symbol = typeof from === 'number' ? base?.symbol : from.symbol;
      if (!symbol || (section ??= symbol) !== symbol) throw unexpected('a list that spans sections');
      const begin = typeof from === 'number' ? from + (base as Address).addend : from.addend;
      const end = typeof to === 'number' ? to + (base as Address).addend : to.addend;
      if (this.version >= 5) output.byte(ListEntry.offsetPair).unsigned(begin).unsigned(end);
      else output.number(begin, addressSize).number(end, addressSize);
      if (hasLocations)
        this.expression(reader, this.version >= 5 ? reader.unsigned() : reader.half(), this.version < 5);
    }
    if (this.version >= 5) output.byte(ListEntry.end);
    else output.number(0, addressSize).number(0, addressSize);
    return section && this.indexOf({ symbol: section, addend: 0 });
  }

  private patched(operation: number, reader: Reader): Patch {
    const { scratch } = this;
    const at = scratch.at + 1;
    if (operation === Op.convert) {
      const conversion = this.conversions.get(reader.unsigned());
      if (!conversion) throw unexpected('a conversion to an unknown type');
      scratch.byte(Op.convert).word(0);
      return { at, conversion };
    }
    const address =
      operation === Op.addrx ? this.addressAt(reader.unsigned()) : operation === Op.addr ? reader.address() : undefined;
    if (typeof address !== 'object') throw unexpected(`operation ${operation} in an expression`);
    scratch.byte(Op.addr).number(0, this.addressSize);
    return { at, address };
  }
}
