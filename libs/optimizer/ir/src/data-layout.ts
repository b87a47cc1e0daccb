import { integerType, type IntegerType, primitiveBits, type StructType, type Type } from './types';

interface PointerLayout {
  readonly bits: number;
  readonly align: number;
  readonly indexBits: number;
}

interface StructLayout {
  readonly offsets: readonly number[];
  readonly size: number;
  readonly align: number;
}

function roundUp(size: number, align: number): number {
  return Math.ceil(size / align) * align;
}

/** Sizes, alignments and offsets, in bytes unless the name says bits. A scalable vector's are for `vscale` = 1. */
export class DataLayout {
  readonly isBigEndian: boolean = false;
  readonly allocaAddressSpace: number = 0;
  readonly programAddressSpace: number = 0;
  readonly globalsAddressSpace: number = 0;
  /** The widths that the target's registers hold; empty where the layout does not say. */
  readonly nativeIntegerBits: readonly number[] = [];
  private readonly nonIntegralSpaces: readonly number[] = [];
  private readonly pointers = new Map<number, PointerLayout>([[0, { bits: 64, align: 8, indexBits: 64 }]]);
  private readonly integerAligns = new Map([
    [1, 1],
    [8, 1],
    [16, 2],
    [32, 4],
    [64, 4],
  ]);
  private readonly otherAligns = new Map<string, number>();
  private readonly aggregateAlign: number = 1;
  private readonly structs = new WeakMap<StructType, StructLayout>();

  /** Throws a RangeError for a part that is no layout specification. */
  constructor(readonly text = '') {
    for (const part of text === '' ? [] : text.split('-')) {
      const parsed = /^(?:m:[a-z]|F[in]\d+|(ni|p[a-z]*|[eEifvasnSAPG])(\d*)((?::\d+)*)(?:\(\w+\)(?::\d+)*)?)$/.exec(
        part,
      );
      if (!parsed) throw new RangeError(`'${part}' is not a data layout specification`);
      const letter = parsed[1] ?? '';
      const size = Number(parsed[2] ?? 0);
      const rest = (parsed[3] ?? '').split(':').slice(1).map(Number);
      const align = Math.max(1, (rest[0] ?? 8) / 8);
      if (letter === 'E' || letter === 'e') this.isBigEndian = letter === 'E';
      else if (letter === 'A') this.allocaAddressSpace = size;
      else if (letter === 'P') this.programAddressSpace = size;
      else if (letter === 'G') this.globalsAddressSpace = size;
      else if (letter === 'n') this.nativeIntegerBits = [size, ...rest];
      else if (letter === 'ni') this.nonIntegralSpaces = rest;
      else if (letter === 'i') this.integerAligns.set(size, align);
      else if (letter === 'f' || letter === 'v') this.otherAligns.set(letter + size, align);
      else if (letter === 'a') this.aggregateAlign = align;
      else if (letter.startsWith('p')) {
        if (!rest[0] || !rest[1]) throw new RangeError(`'${part}' needs a pointer's size and alignment`);
        this.pointers.set(size, { bits: rest[0], align: rest[1] / 8, indexBits: rest[3] ?? rest[0] });
      }
    }
  }

  private pointer(addressSpace: number): PointerLayout {
    return this.pointers.get(addressSpace) ?? (this.pointers.get(0) as PointerLayout);
  }

  pointerBits(addressSpace = 0): number {
    return this.pointer(addressSpace).bits;
  }

  /** The integer type in which getelementptr computes offsets. */
  indexType(addressSpace = 0): IntegerType {
    return integerType(this.pointer(addressSpace).indexBits);
  }

  isNonIntegral(addressSpace: number): boolean {
    return this.nonIntegralSpaces.includes(addressSpace);
  }

  sizeInBits(type: Type): number {
    switch (type.kind) {
      case 'pointer':
        return this.pointerBits(type.addressSpace);
      case 'vector':
        return type.length * this.sizeInBits(type.element);
      case 'array':
        return type.length * this.allocSize(type.element) * 8;
      case 'struct':
        return this.struct(type).size * 8;
      default:
        return primitiveBits(type);
    }
  }

  /** The bytes that a store may overwrite. */
  storeSize(type: Type): number {
    return Math.ceil(this.sizeInBits(type) / 8);
  }

  /** The distance between neighbours in an array. */
  allocSize(type: Type): number {
    return roundUp(this.storeSize(type), this.abiAlign(type));
  }

  abiAlign(type: Type): number {
    switch (type.kind) {
      case 'pointer':
        return this.pointer(type.addressSpace).align;
      case 'array':
        return this.abiAlign(type.element);
      case 'struct':
        return type.packed ? 1 : Math.max(this.aggregateAlign, this.struct(type).align);
      case 'integer': {
        // An unlisted width aligns like the next wider listed one, or else like the widest.
        const listed = [...this.integerAligns.keys()].sort((a, b) => a - b);
        return this.integerAligns.get(listed.find((bits) => bits >= type.bits) ?? listed[listed.length - 1]) as number;
      }
      case 'x86_amx':
        return 64;
      default: {
        const listed = this.otherAligns.get((type.kind === 'float' ? 'f' : 'v') + this.sizeInBits(type));
        return listed ?? 2 ** Math.ceil(Math.log2(Math.max(1, this.storeSize(type))));
      }
    }
  }

  fieldOffset(type: StructType, index: number): number {
    return this.struct(type).offsets[index];
  }

  private struct(type: StructType): StructLayout {
    let layout = this.structs.get(type);
    if (!layout) {
      const offsets: number[] = [];
      let size = 0;
      let align = 1;
      for (const field of type.fields) {
        const fieldAlign = type.packed ? 1 : this.abiAlign(field);
        offsets.push((size = roundUp(size, fieldAlign)));
        size += this.allocSize(field);
        align = Math.max(align, fieldAlign);
      }
      this.structs.set(type, (layout = { offsets, size: roundUp(size, align), align }));
    }
    return layout;
  }
}
