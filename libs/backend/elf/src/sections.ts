/** Lays the parts' sections out in the merged object's. */
import { Fields } from './fields';
import { alignUp, Machine, SectionFlag, SectionType } from './model';
import type { ElfHeader, Group, Relocation, Section } from './model';

export interface OutputSection extends Section {
  alignment: number;
  size: number;
  data: Buffer;
  readonly relocations: Relocation[];
  readonly members: Placement[];
  readonly number: number;
}

export interface Placement {
  readonly input: Section;
  readonly output: OutputSection;
  /** Where the input's first byte lies in the output, or would lie if it were kept. */
  readonly offset: number;
  /** The bytes at the input's start that are left out. */
  readonly skipped: number;
  /** For unwind tables whose common entry was left out: where its twin lies. */
  readonly commonEntry?: number;
}

/** What sets one part's sections apart from the rest. */
export interface Isolation {
  /** Appended to the names of its default sections. */
  readonly suffix: string;
  /** Tells its sections from same-named ones of other parts. */
  readonly id: string;
  readonly code: boolean;
  readonly data: boolean;
  readonly retained: boolean;
}

const DEFAULT_CODE = /^(\.ARM\.ex(?:idx|tab))?(\.l?text(?:\.(?:unlikely|hot|startup|exit)\.)?)?$|^\.gcc_except_table$/;
const DEFAULT_DATA = /^\.(?:l?rodata|l?data|data\.rel\.ro|l?bss|tdata|tbss)$/;

/** On Arm, the moves of a register to itself, which every version of the architecture has. */
const NO_OPERATION: Readonly<Record<number, Buffer>> = {
  [Machine.x86_64]: Buffer.of(0x90),
  [Machine.aarch64]: Buffer.of(0x1f, 0x20, 0x03, 0xd5),
  [Machine.arm]: Buffer.of(0x00, 0x00, 0xa0, 0xe1),
};
const THUMB_NO_OPERATION = Buffer.of(0xc0, 0x46);

export class SectionLayout {
  readonly outputs: OutputSection[] = [];
  readonly placements = new Map<Section, Placement>();
  private readonly byKey = new Map<string, OutputSection>();
  private readonly inThumb = new Set<Section>();
  private readonly groups = new Map<string, Group>();
  private readonly commonEntries = new Map<string, number>();

  constructor(private readonly header: ElfHeader) {}

  /** `occurrence` counts the same-named sections before it in its part, which the assembler kept apart on purpose. */
  place(input: Section, occurrence: number, isolation: Isolation | undefined, endsInThumb: boolean): void {
    const link = input.link && this.placements.get(input.link)?.output;
    const isCode = isolation?.code && !input.group && DEFAULT_CODE.test(input.name);
    const isolated = isCode || (isolation?.data && !input.group && DEFAULT_DATA.test(input.name));
    const retained = isolation?.retained && input.flags & SectionFlag.execute ? SectionFlag.retain : 0;
    const flags = input.flags | retained;
    const key = `${input.name}\0${input.type} ${flags} ${input.entrySize} ${link?.number} ${occurrence} ${input.group?.signature}\0${isolated ? isolation?.id : ''}`;
    let output = this.byKey.get(key);
    if (!output) {
      const name = isolated ? isolatedName(input.name, isolation?.suffix ?? '') : input.name;
      const group = input.group && this.groupOf(input.group);
      output = {
        ...input,
        name,
        flags,
        link,
        group,
        size: 0,
        relocations: [],
        members: [],
        number: this.outputs.length,
      };
      this.byKey.set(key, output);
      this.outputs.push(output);
    }
    const placement = input.name === '.eh_frame' ? this.placeUnwindTable(input, output) : undefined;
    const placed = placement ?? { input, output, offset: alignUp(output.size, input.alignment), skipped: 0 };
    output.alignment = Math.max(output.alignment, input.alignment);
    output.size = placed.offset + input.size;
    output.members.push(placed);
    this.placements.set(input, placed);
    if (endsInThumb) this.inThumb.add(input);
  }

  /** Copies the parts' bytes, once every section is placed. */
  fill(): void {
    for (const output of this.outputs) {
      if (output.type === SectionType.nobits) continue;
      output.data = Buffer.alloc(output.size);
      if (output.flags & SectionFlag.execute) this.padCode(output);
      for (const { input, offset, skipped, commonEntry } of output.members) {
        output.data.set(skipped > 0 ? input.data.subarray(skipped) : input.data, offset + skipped);
        if (commonEntry === undefined) continue;
        const pointer = offset + skipped + 4;
        new Fields(output.data, this.header).seek(pointer).putWord(pointer - commonEntry);
      }
    }
  }

  /** As the assembler does, since a naked function may run on into the next. Odd bytes before the first stay zero. */
  private padCode({ members, data }: OutputSection): void {
    for (let index = 1; index < members.length; index++) {
      const { input, offset } = members[index - 1];
      const noOperation = this.inThumb.has(input) ? THUMB_NO_OPERATION : NO_OPERATION[this.header.machine];
      const start = alignUp(offset + input.size, noOperation.length);
      if (start < members[index].offset) data.fill(noOperation, start, members[index].offset);
    }
  }

  private groupOf(group: Group): Group {
    if (!this.groups.has(group.signature)) this.groups.set(group.signature, group);
    return this.groups.get(group.signature) as Group;
  }

  /** Records follow each other without padding, and one function's table shares its common entry with its like. */
  private placeUnwindTable(input: Section, output: OutputSection): Placement {
    const whole = { input, output, offset: output.size, skipped: 0 };
    const fields = new Fields(input.data, this.header);
    const length = input.size >= 4 ? fields.word() + 4 : input.size;
    if (length + 4 > input.size || length + fields.seek(length).word() + 4 !== input.size) return whole;
    const targets = input.relocations.filter(({ offset }) => offset < length).map(({ symbol }) => symbol?.name);
    const content = input.data.toString('latin1', 0, length) + targets.join();
    const commonEntry = this.commonEntries.get(content);
    if (commonEntry !== undefined) return { input, output, offset: output.size - length, skipped: length, commonEntry };
    if (!targets.includes('')) this.commonEntries.set(content, output.size);
    return whole;
  }
}

function isolatedName(name: string, suffix: string): string {
  if (suffix === '') return name;
  if (name === '.ARM.exidx' || name === '.ARM.extab') return `${name}.text.${suffix}`;
  return name.endsWith('.') ? name + suffix : `${name}.${suffix}`;
}
