import type { BasicBlock } from './block';
import { poison } from './constants';
import type { IrFunction } from './globals';
import type { DebugRecord, MetadataAttachment, MetadataNode } from './metadata';
import { type Opcode, terminatorOpcodes } from './opcodes';
import { flattenRecords, noRecords, type RecordList } from './record-list';
import { labelType, type Type } from './types';
import { Use, Value } from './values';

const none: readonly never[] = Object.freeze([]);

/** Narrow with `instanceof`. A new instruction already uses its operands, so insert it or `erase` it. */
export abstract class Instruction extends Value {
  declare readonly opcode: Opcode;
  /** Change them with `setOperand`. A terminator's successors are among them; a phi's blocks are not. */
  declare readonly operands: readonly Value[];
  /** Bits of `Flag`. */
  declare flags: number;
  declare parent: BasicBlock | undefined;
  declare previous: Instruction | undefined;
  declare next: Instruction | undefined;
  /** Never changed in place, so that instructions may share one list. */
  declare attachments: readonly MetadataAttachment[];
  /** @internal */
  declare records: RecordList;
  /** @internal Parallel to `operands`; undefined for an operand that lists no uses. */
  declare links: (Use | undefined)[];
  /** @internal Grows along the block while `parent.isNumbered`. */
  declare order: number;
  /** @internal Where it starts in the source, or -1. */
  declare sourceOffset: number;

  /** The instruction keeps the array. */
  protected constructor(opcode: Opcode, type: Type, operands: Value[], flags = 0) {
    super(type, '', true);
    this.opcode = opcode;
    this.operands = operands;
    this.flags = flags;
    this.parent = undefined;
    this.previous = undefined;
    this.next = undefined;
    this.attachments = none;
    this.records = noRecords;
    this.order = 0;
    this.sourceOffset = -1;
    const links = new Array<Use | undefined>(operands.length);
    for (let index = 0; index < operands.length; index++) links[index] = this.use(operands[index], index);
    this.links = links;
  }

  private use(value: Value, index: number): Use | undefined {
    if (!value.tracksUses) return undefined;
    const use = new Use(this, index);
    value.link(use);
    return use;
  }

  /** Those that stand just before this instruction. They stay in their place when it is moved or erased. */
  get debugRecords(): readonly DebugRecord[] {
    return this.records === noRecords ? none : (this.records = flattenRecords(this.records));
  }

  set debugRecords(records: readonly DebugRecord[]) {
    this.records = records.length === 0 ? noRecords : records;
  }

  get fn(): IrFunction | undefined {
    return this.parent?.parent;
  }

  get isTerminator(): boolean {
    return terminatorOpcodes.has(this.opcode);
  }

  /** One entry for each edge, so a block may be listed twice. */
  get successors(): BasicBlock[] {
    return this.operands.filter((operand) => operand.type === labelType) as BasicBlock[];
  }

  /** Whether all the given bits of `Flag` are set. */
  hasFlags(flags: number): boolean {
    return (this.flags & flags) === flags;
  }

  setOperand(index: number, value: Value): void {
    const link = this.links[index];
    if (link) this.operands[index].unlink(link);
    (this.operands as Value[])[index] = value;
    this.links[index] = this.use(value, index);
  }

  /** Replaces every operand that is `from`. It also retargets a terminator, leaving the phis to the caller. */
  replaceOperand(from: Value, to: Value): void {
    this.operands.forEach((operand, index) => operand === from && this.setOperand(index, to));
  }

  protected appendOperand(value: Value): void {
    this.links.push(this.use(value, this.operands.length));
    (this.operands as Value[]).push(value);
  }

  protected removeOperands(start: number, count: number): void {
    const removed = (this.operands as Value[]).splice(start, count);
    this.links.splice(start, count).forEach((link, index) => link && removed[index].unlink(link));
    for (let index = start; index < this.links.length; index++) {
      const link = this.links[index];
      if (link) link.index = index;
    }
  }

  getMetadata(kind: string): MetadataNode | undefined {
    return this.attachments.find((attachment) => attachment.kind === kind)?.node;
  }

  /** `undefined` removes the attachment. */
  setMetadata(kind: string, node: MetadataNode | undefined): void {
    const others = this.attachments.filter((attachment) => attachment.kind !== kind);
    this.attachments = !node ? others : kind === 'dbg' ? [{ kind, node }, ...others] : [...others, { kind, node }];
  }

  get debugLocation(): MetadataNode | undefined {
    return this.getMetadata('dbg');
  }

  set debugLocation(location: MetadataNode | undefined) {
    this.setMetadata('dbg', location);
  }

  /** Inserts this instruction, or moves it if it is in a block. */
  insertBefore(position: Instruction): this {
    if (!position.parent) throw new Error('cannot insert before an instruction that is in no block');
    if (position !== this) position.parent.insert(this, position);
    return this;
  }

  insertAfter(position: Instruction): this {
    if (!position.parent) throw new Error('cannot insert after an instruction that is in no block');
    if (position !== this && position.next !== this) position.parent.insert(this, position.next);
    return this;
  }

  /** Takes it out of its block, with its operands and uses intact, to be inserted elsewhere. */
  detach(): this {
    this.parent?.remove(this);
    return this;
  }

  /**
   * Deletes it for good: `parent` becomes undefined and its operands lose a use, though `operands` can still be read.
   * Instructions that still use it must be erased too, or the verifier objects.
   */
  erase(): void {
    this.detach();
    this.links.forEach((link, index) => link && this.operands[index].unlink(link));
    this.links.fill(undefined);
    if (this.metadataUses) this.redirectMetadataUses(poison(this.type));
  }

  /** Replaces all uses and erases this instruction. An unnamed instruction that replaces it takes its name. */
  replaceWith(replacement: Value): void {
    if (replacement === this) return;
    this.replaceAllUsesWith(replacement);
    if (replacement instanceof Instruction && replacement.name === '') replacement.name = this.name;
    this.erase();
  }

  /** Both must be in one block. Constant time, amortised. */
  comesBefore(other: Instruction): boolean {
    this.parent?.numberInstructions();
    return this.order < other.order;
  }

  /** A copy in no block, with the same name, flags and metadata, and with each operand passed through `map`. */
  clone(map: (operand: Value) => Value = (operand) => operand): this {
    const copy = Object.assign(Object.create(Object.getPrototypeOf(this)) as this, this, {
      operands: this.operands.map((operand) => map(operand)),
      lastUse: undefined,
      metadataUses: undefined,
      parent: undefined,
      previous: undefined,
      next: undefined,
      records: noRecords,
      sourceOffset: -1,
    });
    copy.links = copy.operands.map((operand, index) => copy.use(operand, index));
    return copy;
  }
}
