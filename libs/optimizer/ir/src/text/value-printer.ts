import {
  BlockAddress,
  type Constant,
  ConstantAggregate,
  ConstantExpression,
  ConstantFloat,
  ConstantInt,
  ConstantSplat,
  ConstantString,
  ConstantVector,
  ConstantZero,
  InlineAsm,
  PoisonValue,
} from '../constants';
import { spellFlags } from '../flags';
import { GlobalValue, type IrFunction } from '../globals';
import {
  type Metadata,
  type MetadataAttachment,
  type MetadataNode,
  MetadataString,
  MetadataValue,
  ValueMetadata,
} from '../metadata';
import type { IrModule } from '../module';
import { escapeBytes, escapeText, quote, spellName } from '../names';
import { castOpcodeSet } from '../opcodes';
import { i32, withScalar } from '../types';
import type { Value } from '../values';
import { spellFloatLiteral } from './float-literals';
import { localSpellings } from './local-names';

/** Metadata names are never quoted, only escaped. */
export function spellMetadataName(name: string): string {
  if (/^[-a-zA-Z$._][-\w$.]*$/.test(name)) return name;
  const hex = (character: string): string => `\\${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return escapeText(name).replace(/\\..|^\d|[^-\w$.]/g, (found) => (found.length > 1 ? found : hex(found)));
}

/** Operands: locals, constants and metadata. */
export class ValuePrinter {
  /** The nodes that the module did not have, in the order of their new numbers. */
  readonly newNodes = new Map<MetadataNode, number>();
  /** Of the function being printed. */
  protected locals = new Map<Value, string>();
  private readonly constants = new Map<Value, string>();
  private readonly addressedLocals = new Map<IrFunction, Map<Value, string>>();
  private firstNewNumber: number | undefined;

  constructor(protected readonly module: IrModule) {}

  /** Each local's spelling, with its `%`. */
  protected spellLocals(fn: IrFunction): Map<Value, string> {
    return localSpellings(fn);
  }

  typed(value: Value): string {
    return `${value.type.toString()} ${this.operand(value)}`;
  }

  protected typedList(values: readonly Value[]): string {
    return values.map((value) => this.typed(value)).join(', ');
  }

  operand(value: Value): string {
    const known = (value.tracksUses ? this.locals.get(value) : undefined) ?? this.constants.get(value);
    if (known !== undefined) return known;
    if (value instanceof MetadataValue) return this.metadata(value.metadata);
    if (value.tracksUses && !(value instanceof GlobalValue)) return '%<erased>';
    const spelling = this.constant(value as Constant);
    this.constants.set(value, spelling);
    return spelling;
  }

  protected get poison(): string {
    return this.module.dialect.hasPoison ? 'poison' : 'undef';
  }

  private constant(constant: Constant): string {
    const type = constant.type;
    if (constant instanceof ConstantInt)
      return constant.type.bits === 1 ? String(constant.value === 1n) : String(constant.signedValue);
    if (constant instanceof GlobalValue) return constant.reference;
    if (constant instanceof ConstantFloat) return spellFloatLiteral(constant.type, constant.bits);
    if (constant instanceof ConstantZero)
      return type.kind === 'pointer' ? 'null' : type.kind === 'token' ? 'none' : 'zeroinitializer';
    if (constant instanceof ConstantString) return `c"${escapeBytes(constant.bytes)}"`;
    if (constant instanceof ConstantVector || constant instanceof ConstantSplat) return this.vector(constant);
    if (constant instanceof ConstantAggregate) {
      const elements = this.typedList(constant.elements);
      if (type.kind !== 'struct') return `[${elements}]`;
      const body = elements === '' ? '{}' : `{ ${elements} }`;
      return type.packed ? `<${body}>` : body;
    }
    if (constant instanceof ConstantExpression) return this.expression(constant);
    if (constant instanceof BlockAddress)
      return `blockaddress(${constant.fn.reference}, ${this.addressedBlock(constant)})`;
    if (constant instanceof InlineAsm)
      return ['asm', ...constant.keywords, `${quote(constant.assembly)}, ${quote(constant.constraints)}`].join(' ');
    return constant instanceof PoisonValue ? this.poison : 'undef';
  }

  private vector(vector: ConstantVector | ConstantSplat): string {
    const splat = vector.splatValue;
    const isNumber = splat instanceof ConstantInt || splat instanceof ConstantFloat;
    if (isNumber && this.module.dialect.hasSplatConstants) return `splat (${this.typed(splat)})`;
    if (vector instanceof ConstantVector) return `<${this.typedList(vector.elements)}>`;
    const empty = `${vector.type} ${this.poison}`;
    const inserted = `${vector.type} insertelement (${empty}, ${this.typed(vector.element)}, i64 0)`;
    return `shufflevector (${inserted}, ${empty}, ${withScalar(vector.type, i32)} zeroinitializer)`;
  }

  private addressedBlock({ fn, resolved, label }: BlockAddress): string {
    if (!resolved) return `%${typeof label === 'number' ? label : spellName(label)}`;
    let locals = this.addressedLocals.get(fn);
    if (!locals) this.addressedLocals.set(fn, (locals = this.spellLocals(fn)));
    return locals.get(resolved) ?? '%<erased>';
  }

  private expression({ opcode, operands, details, flags, type }: ConstantExpression): string {
    if (opcode === 'dso_local_equivalent' || opcode === 'no_cfi') return `${opcode} ${this.operand(operands[0])}`;
    const { predicate, sourceType, indices = [], inRange } = details;
    const head =
      opcode +
      spellFlags(flags) +
      (predicate ? ` ${predicate}` : '') +
      (typeof inRange === 'string' ? ` inrange(${inRange})` : '');
    if (castOpcodeSet.has(opcode)) return `${head} (${this.typed(operands[0])} to ${type})`;
    const listed = operands.map((operand, position) => (position === inRange ? 'inrange ' : '') + this.typed(operand));
    return `${head} (${[...(sourceType ? [sourceType] : []), ...listed, ...indices].join(', ')})`;
  }

  metadata(metadata: Metadata): string {
    if (metadata === null) return 'null';
    if (metadata instanceof MetadataString) return `!${quote(metadata.text)}`;
    if (metadata instanceof ValueMetadata) return this.wrappedValue(metadata.value);
    return metadata.inline ? this.nodeContents(metadata) : `!${metadata.number ?? this.numberNewNode(metadata)}`;
  }

  /** A value that a pass detached and then forgot is gone, as if it had been erased. */
  private wrappedValue(value: Value): string {
    const isGone = value.tracksUses && !(value instanceof GlobalValue) && !this.locals.has(value);
    return isGone ? `${value.type} ${this.poison}` : this.typed(value);
  }

  private numberNewNode(node: MetadataNode): number {
    let number = this.newNodes.get(node);
    if (number === undefined) {
      if (this.firstNewNumber === undefined) {
        this.firstNewNumber = 0;
        for (const taken of this.module.numberedMetadata.keys())
          this.firstNewNumber = Math.max(this.firstNewNumber, taken + 1);
      }
      this.newNodes.set(node, (number = this.firstNewNumber + this.newNodes.size));
    }
    return number;
  }

  nodeContents(node: MetadataNode): string {
    const distinct = node.distinct ? 'distinct ' : '';
    if (!node.kind)
      return `${distinct}${node.kind === '' ? '' : '!'}{${node.operands.map((operand) => this.metadata(operand)).join(', ')}}`;
    const fields = (node.storedFields ?? []).map(
      ({ name, value }) =>
        (name === '' ? '' : `${name}: `) + (typeof value === 'string' ? value : this.metadata(value)),
    );
    return `${distinct}!${node.kind}(${fields.join(', ')})`;
  }

  /** The definitions of the new nodes printed so far, and of those that they name in turn. */
  newNodeDefinitions(): string[] {
    const lines: string[] = [];
    for (const [node, number] of this.newNodes) lines.push(`!${number} = ${this.nodeContents(node)}`);
    return lines;
  }

  protected attachments(attachments: readonly MetadataAttachment[], separator: string): string {
    let text = '';
    for (const { kind, node } of attachments) text += `${separator}!${spellMetadataName(kind)} ${this.metadata(node)}`;
    return text;
  }
}
