/**
 * Clang gives a C++ class no size if it describes the class before anything has instantiated it, which any body of the
 * file may decide. So a variable of a class type takes its size from its stack slot.
 */
import { definedName, listItems, NAME, type ScannedModule } from '@defuse/units';

/** In bytes. */
interface Extent {
  readonly size: number;
  readonly align: number;
}

const SLOT = new RegExp(
  `\\n {2}%(\\d+) = alloca (%${NAME}), align|(?:byval|sret)\\((%${NAME})\\)[\\w ]* %(\\d+)[,)]|` +
    `dbg[_.]declare\\((?:metadata )?(?:ptr|%${NAME}\\*) %(\\d+), (?:metadata )?!(\\d+), (?:metadata )?!DIExpression\\(\\)`,
  'g',
);
const FLOATS: Readonly<Record<string, number>> = { half: 2, bfloat: 2, float: 4, double: 8, x86_fp80: 16, fp128: 16 };

const roundUp = (size: number, align: number): number => Math.ceil(size / align) * align;

export class SlotSizes {
  private readonly pointerSize: number;
  private readonly extents = new Map<string, Extent>();
  private readonly types = new Map<string, Map<number, string>>();
  private texts?: Map<string, string>;

  constructor(private readonly module: ScannedModule) {
    this.pointerSize = Number(/-p:(\d+)/.exec(module.target.join())?.[1] ?? 64) / 8;
  }

  /** Zero, which LLVM takes for unknown, if the variable lies in memory that its function does not own. */
  bitsOf(owner: string, variable: number): number {
    const type = (this.types.get(owner) ?? this.readTypes(owner)).get(variable);
    return 8 * ((type && this.extentOf(type).size) || 0);
  }

  private readTypes(owner: string): Map<number, string> {
    this.texts ??= new Map(
      this.module.globals.filter((text) => text.startsWith('define ')).map((text) => [definedName(text), text]),
    );
    const [slots, types] = [new Map<string, string>(), new Map<number, string>()];
    for (const [, slot, type, passed, parameter, place, variable] of this.texts.get(owner)?.matchAll(SLOT) ?? []) {
      if (!variable) slots.set(slot ?? parameter, type ?? passed);
      else if (slots.has(place)) types.set(Number(variable), slots.get(place) as string);
    }
    this.types.set(owner, types);
    return types;
  }

  private extentOf(type: string): Extent {
    let extent = this.extents.get(type);
    if (!extent) this.extents.set(type, (extent = this.measure(type)));
    return extent;
  }

  /** Each scalar is aligned to its size on the processors that are supported. The size of an unknown type is NaN. */
  private measure(type: string): Extent {
    const scalar = (size: number): Extent => ({ size, align: size });
    if (/^ptr\b|\*$/.test(type)) return scalar(this.pointerSize);
    if (type[0] === '%') return this.extentOf(this.module.types.get(type.slice(1)) ?? '');
    const [, bracket, count, element] = /^([[<])(\d+) x (.*).$/.exec(type) ?? [];
    if (element) {
      const { size, align } = this.extentOf(element);
      if (bracket === '[') return { size: size * Number(count), align };
      return scalar(this.pointerSize === 8 && element !== 'i1' ? 2 ** Math.ceil(Math.log2(size * Number(count))) : NaN);
    }
    if (/^i\d+$/.test(type)) return scalar(2 ** Math.ceil(Math.log2(Math.ceil(Number(type.slice(1)) / 8))));
    if (!/^<?\{/.test(type)) return scalar(FLOATS[type] ?? NaN);
    let [size, align] = [0, 1];
    for (const field of listItems(type, type.indexOf('{')).map((item) => this.extentOf(item.trim()))) {
      const own = type[0] === '<' ? 1 : field.align;
      [size, align] = [roundUp(size, own) + field.size, Math.max(align, own)];
    }
    return { size: roundUp(size, align), align };
  }
}
