import { BasicBlock } from '../block';
import type { IrFunction } from '../globals';
import type { Instruction } from '../instruction';
import type { CallInst } from '../instructions';
import { DebugRecord, type MetadataAttachment, MetadataValue } from '../metadata';
import { spellName } from '../names';
import { labelType, type Type, voidType } from '../types';
import { Value } from '../values';
import { InstructionParser } from './instruction-parser';
import { Token } from './lexer';
import { withoutComments } from './source';
import type { ModuleScope } from './type-parser';

/** A local's name, or its number. */
export type LocalKey = string | number;

export interface WrittenParameter {
  /** Undefined where the number is implied. */
  readonly key: LocalKey | undefined;
  readonly offset: number;
}

/** Stands for a value until its definition is read. */
class ForwardReference extends Value {
  constructor(type: Type) {
    super(type, '', true);
  }
}

function spellLocal(key: LocalKey): string {
  return `%${typeof key === 'number' ? key : spellName(key)}`;
}

const debugIntrinsic = /^llvm\.dbg\.(value|declare|addr|assign|label)$/;

/** The blocks of one function, and the names within it. */
export class BodyParser extends InstructionParser {
  private readonly named = new Map<string, Value>();
  private readonly numbered: (Value | undefined)[] = [];
  private nextNumber = 0;
  /** What was used but is not defined yet, and where it was first used. */
  private readonly pending = new Map<Value, { key: LocalKey; offset: number }>();

  constructor(
    scope: ModuleScope,
    private readonly fn: IrFunction,
  ) {
    super(scope);
  }

  private lookUp(key: LocalKey): Value | undefined {
    return typeof key === 'number' ? this.numbered[key] : this.named.get(key);
  }

  private enterLocal(key: LocalKey, value: Value): void {
    if (typeof key === 'number') this.numbered[key] = value;
    else this.named.set(key, value);
  }

  protected override readValue(type: Type): Value {
    const token = this.token;
    if (token !== Token.local && token !== Token.localNumber) return this.readConstant(type);
    const key = token === Token.local ? this.text : this.number;
    let value = this.lookUp(key);
    if (!value) {
      value = type === labelType ? new BasicBlock() : new ForwardReference(type);
      this.enterLocal(key, value);
      this.pending.set(value, { key, offset: this.start });
    } else if (value.type !== type) this.fail(`${spellLocal(key)} has type ${value.type}, but ${type} is expected`);
    this.next();
    return value;
  }

  protected readBlock(): BasicBlock {
    if (this.token !== Token.local && this.token !== Token.localNumber) this.unexpected('the name of a block');
    return this.readValue(labelType) as BasicBlock;
  }

  /** The key under which a definition goes. Numbers must rise, and may leave gaps. */
  private claim(written: LocalKey | undefined, offset: number): LocalKey {
    if (typeof written === 'string' && written !== '') return written;
    const number = typeof written === 'number' ? written : this.nextNumber;
    if (number < this.nextNumber)
      this.fail(`%${number} is already taken: the next free number is %${this.nextNumber}`, offset);
    this.nextNumber = number + 1;
    return number;
  }

  private define(key: LocalKey, value: Value, offset: number): void {
    const earlier = this.lookUp(key);
    if (earlier) {
      const use = this.pending.get(earlier) ?? this.fail(`${spellLocal(key)} is defined twice`, offset);
      if (earlier.type !== value.type)
        this.fail(`${spellLocal(key)} has type ${value.type}, but ${earlier.type} is expected`, use.offset);
      this.pending.delete(earlier);
      earlier.replaceAllUsesWith(value);
    }
    if (typeof key === 'string') value.name = key;
    this.enterLocal(key, value);
  }

  /** At the opening brace. */
  readBody(parameters: readonly WrittenParameter[]): void {
    const fn = this.fn;
    parameters.forEach(({ key, offset }, index) => this.define(this.claim(key, offset), fn.args[index], offset));
    this.expect(Token.openBrace);
    if (this.token === Token.closeBrace) this.fail('a function body needs at least one block');
    while (this.token !== Token.closeBrace && this.word !== 'uselistorder') {
      if (this.token === Token.end) this.fail(`the body of ${fn.reference} lacks its closing '}'`);
      this.readBasicBlock();
    }
    fn.useListOrders = [];
    while (this.word === 'uselistorder') fn.useListOrders.push(this.readUseListOrder());
    this.expect(Token.closeBrace);
    if (this.token !== Token.end) this.unexpected('a top-level entity');
    for (const { key, offset } of this.pending.values()) this.fail(`${spellLocal(key)} is not defined`, offset);
  }

  /** After the body has been read. */
  findBlock(key: LocalKey): BasicBlock | undefined {
    const block = this.lookUp(key);
    return block instanceof BasicBlock ? block : undefined;
  }

  private readUseListOrder(): string {
    const start = this.start;
    this.next();
    this.readValue(this.readValueType());
    this.expect(Token.comma);
    this.expect(Token.openBrace);
    this.readList(Token.closeBrace, () => this.readUnsigned('an index'));
    return withoutComments(this.input.slice(start, this.previousEnd));
  }

  private readBasicBlock(): void {
    const start = this.start;
    const written = this.token === Token.label ? this.text : this.token === Token.labelNumber ? this.number : undefined;
    if (written !== undefined) this.next();
    const key = this.claim(written, start);
    const forward = this.lookUp(key);
    const block = forward instanceof BasicBlock ? forward : new BasicBlock();
    this.define(key, block, start);
    this.fn.placeBlock(block);

    let records: DebugRecord[] | undefined;
    for (;;) {
      const token = this.token;
      if (token === Token.label || token === Token.labelNumber || token === Token.closeBrace || token === Token.end) {
        this.fail(`the block ${spellLocal(key)} must end with a terminator, such as br or ret, before this`);
      }
      const item = token === Token.record ? this.readRecord() : this.readStatement();
      if (item instanceof DebugRecord) {
        (records ??= []).push(item);
        continue;
      }
      if (records) item.debugRecords = records;
      records = undefined;
      block.append(item);
      if (item.isTerminator) return;
    }
  }

  private readRecord(): DebugRecord {
    const kind =
      /^dbg_(value|declare|declare_value|assign|label)$/.exec(this.text)?.[1] ?? this.unexpected('an instruction');
    this.next();
    this.expect(Token.openParen);
    return new DebugRecord(
      kind,
      this.readList(Token.closeParen, () => this.readMetadata()),
    );
  }

  private readStatement(): Instruction | DebugRecord {
    const start = this.start;
    let written: LocalKey | undefined;
    if (this.token === Token.local || this.token === Token.localNumber) {
      written = this.token === Token.local ? this.text : this.number;
      this.next();
      this.expect(Token.equals);
    }
    const instruction = this.readInstruction();
    instruction.sourceOffset = start;
    if (this.token === Token.comma) {
      this.next();
      const attachments: MetadataAttachment[] = [this.readAttachment()];
      while (this.accept(Token.comma)) attachments.push(this.readAttachment());
      instruction.attachments = attachments;
    }
    if (instruction.type !== voidType) this.define(this.claim(written, start), instruction, start);
    else if (written !== undefined) this.fail(`this ${instruction.opcode} has no result to name`, start);
    else if (instruction.opcode === 'call') return asRecord(instruction as CallInst) ?? instruction;
    return instruction;
  }
}

function asRecord(call: CallInst): DebugRecord | undefined {
  const kind = debugIntrinsic.exec(call.intrinsicName ?? '')?.[1];
  if (!kind || call.operands.length !== call.argumentCount + 1) return undefined;
  const args = call.args;
  if (!args.every((argument) => argument instanceof MetadataValue)) return undefined;
  call.erase();
  return new DebugRecord(kind, [...args.map((argument) => argument.metadata), call.debugLocation ?? null], call);
}
