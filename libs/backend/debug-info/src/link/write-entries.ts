/** Writes the unit's tree: the table's entries, joined with what the parts say about their code. */
import type { ElfHeader, ElfSymbol } from '@defuse/elf';
import { At, Form, Op, Tag } from '../dwarf';
import { attributeOf, firstLine, NONE, Value, type DebugTable, type Entry, type Routine } from '../table';
import { relocationTypesOf, unexpected } from './bytes';
import type { Contents, Instance, LiveRoutine } from './contents';
import { Field, Held, isLocal, type PartCode } from './part';
import type { UnitWriter } from './unit-writer';
import { Positions, UNIT_FILE } from './write-lines';

const THREAD_LOCAL = 6;
const INLINED = 1;
const NO_ENTRIES: readonly number[] = [];

/** An entry's label is its index. The code of routines and the declarations of callees follow. */
export function labelCount({ entries }: DebugTable, { declared }: Contents): number {
  return entries.length * 2 + declared.size;
}

export class EntryWriter {
  private readonly entries: readonly Entry[];
  private readonly firstAddresses = new Map<PartCode, number>();
  private readonly calleeLabels = new Map<string, number>();

  constructor(
    private readonly table: DebugTable,
    private readonly contents: Contents,
    private readonly positions: Positions,
    private readonly output: UnitWriter,
    private readonly header: ElfHeader,
  ) {
    const count = (this.entries = table.entries).length;
    for (const name of contents.declared) this.calleeLabels.set(name, count * 2 + this.calleeLabels.size);
    for (const [name, { entry }] of contents.callable) this.calleeLabels.set(name, count + entry);
  }

  write(parts: readonly PartCode[]): void {
    const { output, contents } = this;
    const { unit, files } = this.table;
    output.beginUnit(parts.flatMap(({ sequences }) => sequences));
    output.string(At.producer, unit.producer);
    output.attribute(At.language, Form.data2).half(unit.language);
    output.string(At.name, files[0].name);
    if (files[0].directory !== '') output.string(At.comp_dir, files[0].directory);
    const top = contents.guests.get(NONE) as number[];
    output.end(top.length > 0);
    if (top.length === 0) return;
    for (const part of parts) this.firstAddresses.set(part, output.addAddresses(part.addresses));
    for (const { name, encoding, size } of contents.conversions.values()) {
      output.conversions.set(name, output.info.at);
      output.begin(Tag.base_type);
      output.string(At.name, name);
      output.number(At.encoding, encoding);
      output.number(At.byte_size, size);
      output.end(false);
    }
    for (const index of top) this.entry(index);
    for (const name of contents.declared) this.callee(name);
    output.endChildren();
  }

  private callee(name: string): void {
    const { output } = this;
    const symbol = name.charCodeAt(0) === 1 ? name.slice(1) : name;
    output.begin(Tag.subprogram);
    output.label(this.calleeLabels.get(name) as number);
    output.string(At.name, symbol);
    if (!this.table.unit.isC) output.string(At.linkage_name, symbol);
    output.attribute(At.declaration, Form.flag_present);
    output.attribute(At.external, Form.flag_present);
    output.end(false);
  }

  private entry(index: number): void {
    const { output } = this;
    const entry = this.entries[index];
    const live = entry.tag === Tag.subprogram ? this.contents.live.get(index) : undefined;
    if (live) return this.routine(live);
    output.begin(entry.tag);
    this.describe(index);
    const hasChildren = this.hasNested(index);
    output.end(hasChildren);
    if (!hasChildren) return;
    this.children(index);
    this.guests(index);
    output.endChildren();
  }

  private hasNested(index: number): boolean {
    return this.entries[index].children.length > 0 || this.contents.guests.has(index);
  }

  private children(index: number): void {
    for (const child of this.entries[index].children) this.entry(child);
  }

  /** A function's guests come before its locals, since that is where debuggers list clang's statics. */
  private guests(index: number): void {
    for (const guest of this.contents.guests.get(index) ?? NO_ENTRIES) this.entry(guest);
  }

  /** Gives the open entry the label and the attributes of one in the table. */
  private describe(index: number): void {
    const { output } = this;
    const { name, file, line, attributes } = this.entries[index];
    output.label(index);
    if (name !== '') output.string(At.name, name);
    if (line !== 0) {
      output.number(At.decl_file, this.positions.fileNumber(file));
      output.number(At.decl_line, line);
    }
    for (let at = 0; at < attributes.length; at += 3) {
      this.attribute(attributes[at] as number, attributes[at + 1] as number, attributes[at + 2]);
    }
  }

  private attribute(name: number, kind: number, value: number | string): void {
    const { output } = this;
    if (typeof value === 'number') {
      if (kind === Value.number) output.number(name, value);
      else if (kind === Value.flag) output.attribute(name, Form.flag_present);
      else if (name !== At.count || output.isWritten(value)) output.reference(name, value);
    } else if (kind === Value.string) output.string(name, value);
    else if (kind === Value.expression) output.attribute(name, Form.exprloc).unsigned(value.length).text(value);
    else if (kind === Value.signed || kind === Value.unsigned)
      this.constant(name, BigInt(value), kind === Value.signed);
    else {
      const symbol = this.contents.symbolOf(value);
      if (symbol) this.place(name, symbol, kind === Value.address);
    }
  }

  private constant(name: number, value: bigint, isSigned: boolean): void {
    const { output } = this;
    if (value === (isSigned ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value))) {
      output.attribute(name, isSigned ? Form.sdata : Form.udata).wide(value, isSigned);
      return;
    }
    const size = 16 * Math.ceil(value.toString(16).replace('-', '').length / 32);
    const block = output.attribute(name, Form.block).unsigned(size);
    for (let byte = 0; byte < size; byte++) block.byte(Number((value >> BigInt(8 * byte)) & 255n));
  }

  private place(name: number, symbol: ElfSymbol, isValue: boolean): void {
    const { addressSize } = this.output.info;
    const address = { symbol, addend: 0 };
    if (symbol.type !== THREAD_LOCAL) {
      const expression = this.output.attribute(name, Form.exprloc).byte(addressSize + (isValue ? 2 : 1));
      expression.byte(Op.addr).address(address);
      if (isValue) expression.byte(Op.stack_value);
      return;
    }
    const { threadOffset } = relocationTypesOf(this.header);
    if (threadOffset === undefined) return;
    const expression = this.output.attribute(name, Form.exprloc).byte(addressSize + 2);
    expression
      .byte(addressSize === 8 ? Op.const8u : Op.const4u)
      .address(address, threadOffset)
      .byte(Op.GNU_push_tls_address);
  }

  private routine({ routine, instances, isAbstract }: LiveRoutine): void {
    if (isAbstract) this.abstractRoutine(routine);
    for (const instance of instances) this.instance(routine, instance, isAbstract);
  }

  /** The local that stands for `this`, if the routine has one. */
  private objectPointer({ locals }: Routine): number {
    return locals.findIndex((local) => {
      const entry = this.entries[local];
      return entry.name === 'this' && attributeOf(entry, At.artificial) !== undefined;
    });
  }

  private abstractRoutine(routine: Routine): void {
    const { output, entries } = this;
    const objectPointer = this.objectPointer(routine);
    output.begin(Tag.subprogram);
    this.describe(routine.entry);
    output.number(At.inline, INLINED);
    if (objectPointer >= 0) output.reference(At.object_pointer, routine.locals[objectPointer]);
    const hasChildren = routine.locals.length > 0 || this.hasNested(routine.entry);
    output.end(hasChildren);
    if (!hasChildren) return;
    const scopes = new Map<number, { locals: number[]; blocks: number[] }>();
    const scopeOf = (index: number): { locals: number[]; blocks: number[] } => {
      let scope = scopes.get(index);
      if (scope) return scope;
      scopes.set(index, (scope = { locals: [], blocks: [] }));
      if (index !== routine.entry) scopeOf(entries[index].parent).blocks.push(index);
      return scope;
    };
    for (const local of routine.locals) scopeOf(entries[local].parent).locals.push(local);
    // A block without locals of its own gives its blocks to the scope around it.
    const writeScope = (index: number): void => {
      const { locals, blocks } = scopeOf(index);
      const isBlock = index !== routine.entry && locals.length > 0;
      if (isBlock) {
        output.begin(Tag.lexical_block);
        output.end(true);
      }
      for (const local of locals) if (entries[local].tag === Tag.formal_parameter) this.entry(local);
      for (const local of locals) if (entries[local].tag !== Tag.formal_parameter) this.entry(local);
      for (const block of blocks) writeScope(block);
      if (isBlock) output.endChildren();
    };
    this.guests(routine.entry);
    writeScope(routine.entry);
    this.children(routine.entry);
    output.endChildren();
  }

  private instance(routine: Routine, { part, code }: Instance, isAbstract: boolean): void {
    const { output } = this;
    const firstAddress = this.firstAddresses.get(part) as number;
    output.begin(Tag.subprogram);
    output.label(this.entries.length + routine.entry);
    this.codeAttributes(code.at, part, firstAddress);
    if (isAbstract) output.reference(At.abstract_origin, routine.entry);
    else {
      const objectPointer = this.objectPointer(routine);
      if (code.locals.includes(objectPointer)) output.reference(At.object_pointer, routine.locals[objectPointer]);
      this.describe(routine.entry);
    }
    const hasChildren = part.entries[code.at + Field.childCount] > 0 || (!isAbstract && this.hasNested(routine.entry));
    output.end(hasChildren);
    if (!hasChildren) return;
    if (!isAbstract) this.guests(routine.entry);
    this.codeChildren(code.at, routine, isAbstract, part, firstAddress);
    if (!isAbstract) this.children(routine.entry);
    output.endChildren();
  }

  /** `routine` is the innermost one around them. Returns where the last of them ends. */
  private codeChildren(
    parent: number,
    routine: Routine,
    isAbstract: boolean,
    part: PartCode,
    firstAddress: number,
  ): number {
    const { output, positions } = this;
    const { entries, names } = part;
    let at = entries[parent + Field.end];
    for (let count = entries[parent + Field.childCount]; count > 0; count--) {
      const tag = entries[at + Field.tag];
      const name = entries[at + Field.name];
      const inner = tag === Tag.inlined_subroutine ? positions.routine(names[name]) : undefined;
      output.begin(tag);
      if (inner) output.reference(At.abstract_origin, inner.entry);
      this.codeAttributes(at, part, firstAddress);
      if (inner) this.callPosition(names[entries[at + Field.callFile]], entries[at + Field.callLine]);
      else if (isLocal(tag)) {
        if (name >= routine.locals.length) throw unexpected(`a variable of its own, '${name}'`);
        if (isAbstract) output.reference(At.abstract_origin, routine.locals[name]);
        else this.describe(routine.locals[name]);
      } else if (tag === Tag.call_site || tag === Tag.GNU_call_site) {
        const callee = this.calleeLabels.get(names[name]);
        if (callee !== undefined) output.reference(tag === Tag.call_site ? At.call_origin : At.abstract_origin, callee);
      }
      const hasChildren = entries[at + Field.childCount] > 0;
      output.end(hasChildren);
      at = this.codeChildren(at, inner ?? routine, isAbstract || inner !== undefined, part, firstAddress);
      if (hasChildren) output.endChildren();
    }
    return at;
  }

  private callPosition(callFile: string, callLine: number): void {
    const { output, positions } = this;
    const caller = positions.routine(callFile);
    const at = callLine === 0 ? 0 : Positions.find(caller, firstLine(callFile), callLine);
    output.number(At.call_file, positions.fileNumber(caller.positions[at] ?? UNIT_FILE));
    output.number(At.call_line, callLine === 0 ? 0 : caller.positions[at + 1]);
  }

  private codeAttributes(entry: number, part: PartCode, firstAddress: number): void {
    const { output } = this;
    const { entries, addresses } = part;
    for (let at = entry + Field.attributes; at < entries[entry + Field.end]; at += 5) {
      const name = entries[at];
      const form = entries[at + 1];
      const address = entries[at + 4];
      if (form === Held.address) output.address(name, addresses[address], firstAddress + address);
      else {
        const isList = form < 0;
        const target = isList
          ? output.list(name, form === Held.ranges, addresses[address], firstAddress + address)
          : output.attribute(name, form);
        output.copy(target, part, entries[at + 2], entries[at + 3]);
      }
    }
  }
}
