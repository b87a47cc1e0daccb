/** Resolves absolute symbols as a linker would, so that the object holds their values and no trace of them. */
import { Machine, MergeError, type ElfObject, type Relocation } from './model';

/** In bytes, of `R_X86_64_64`, `R_X86_64_32` and `R_X86_64_32S`. */
const WIDTHS: Readonly<Record<number, number>> = { 1: 8, 10: 4, 11: 4 };
const SIGNED = 11;

/** Changes the sections of `merged`, which must be a fresh result of the merge. */
export function resolveAbsoluteSymbols(merged: ElfObject, values: ReadonlyMap<string, number>): ElfObject {
  if (values.size === 0) return merged;
  const resolved = new Set(merged.symbols.filter(({ name }) => values.has(name)));
  for (const { data, relocations } of merged.sections) {
    const kept = relocations as Relocation[];
    let count = 0;
    for (const relocation of relocations) {
      const { symbol, type, offset, addend } = relocation;
      if (!symbol || !resolved.has(symbol)) {
        kept[count++] = relocation;
        continue;
      }
      const value = BigInt(values.get(symbol.name) as number) + BigInt(addend);
      const width = merged.header.machine === Machine.x86_64 ? WIDTHS[type] : undefined;
      if (width === 8) data.writeBigInt64LE(value, offset);
      else if (width === 4 && value === (type === SIGNED ? BigInt.asIntN(32, value) : BigInt.asUintN(32, value)))
        data.writeUInt32LE(Number(BigInt.asUintN(32, value)), offset);
      else throw new MergeError(`relocation ${type} cannot hold the line number ${value}`);
    }
    kept.length = count;
  }
  return {
    ...merged,
    symbols: merged.symbols.filter((symbol) => !resolved.has(symbol)),
    significant: merged.significant?.filter((symbol) => !resolved.has(symbol)),
  };
}
