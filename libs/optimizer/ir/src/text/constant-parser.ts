import {
  blockAddress,
  type Constant,
  ConstantAggregate,
  constantBool,
  constantExpression,
  type ConstantExpressionDetails,
  constantFloatFromBits,
  constantInt,
  type ConstantOpcode,
  constantSplat,
  ConstantString,
  constantVector,
  poison,
  undef,
  zero,
} from '../constants';
import { IrFunction } from '../globals';
import { aggregateMemberType, elementPointerType } from '../instructions';
import {
  type Metadata,
  type MetadataAttachment,
  type MetadataField,
  MetadataNode,
  MetadataString,
  ValueMetadata,
} from '../metadata';
import { unescapeBytes } from '../names';
import {
  binaryOpcodeSet,
  type CastOpcode,
  castOpcodeSet,
  type CompareOpcode,
  floatPredicates,
  integerPredicates,
  type Predicate,
} from '../opcodes';
import { castProblem } from '../type-rules';
import { arrayType, i1, i8, memberType, type Type, withScalar } from '../types';
import type { Value } from '../values';
import { readFloatLiteral } from './float-literals';
import { flagKeywords } from './keywords';
import { Token } from './lexer';
import { keyOfToken } from './module-index';
import { TypeParser } from './type-parser';

const predicateSets = { icmp: new Set<Predicate>(integerPredicates), fcmp: new Set<Predicate>(floatPredicates) };

/** How many operands each expression takes, apart from casts, binary operations and getelementptr. */
const expressionArity = new Map([
  ['fneg', 1],
  ['icmp', 2],
  ['fcmp', 2],
  ['select', 3],
  ['extractelement', 2],
  ['insertelement', 3],
  ['shufflevector', 3],
  ['extractvalue', 1],
  ['insertvalue', 2],
  ['ptrauth', 2],
]);

/** Constants and metadata. */
export class ConstantParser extends TypeParser {
  /** Inside a function this also reads local values. */
  protected readValue(type: Type): Value {
    return this.readConstant(type);
  }

  protected readTypedConstant(): Constant {
    return this.readConstant(this.readValueType());
  }

  protected readConstant(type: Type): Constant {
    if (this.token === Token.integer) return this.readInteger(type);
    const start = this.start;
    this.enter();
    const constant = this.readOtherConstant(type);
    this.leave();
    if (constant.type !== type) {
      const subject = constant.name === '' ? 'this constant' : `@${constant.name}`;
      this.fail(`${subject} has type ${constant.type}, but ${type} is expected`, start);
    }
    return constant;
  }

  /** An alias's target, which states its type within. */
  protected readUntypedExpression(): Constant {
    const { text: opcode, start } = this;
    this.next();
    return this.readExpression(opcode as ConstantOpcode, start);
  }

  private readInteger(type: Type): Constant {
    if (type.kind !== 'integer') this.fail(`an integer constant cannot have type ${type}`);
    let constant: Constant | undefined;
    if (this.end - this.start > 15) constant = constantInt(type, BigInt(this.spelling));
    else if (!(constant = type.constants.get(this.number) as Constant | undefined)) {
      type.constants.set(this.number, (constant = constantInt(type, this.number)));
    }
    this.next();
    return constant;
  }

  private readOtherConstant(type: Type): Constant {
    switch (this.token) {
      case Token.word:
        return this.readKeywordConstant(type);
      case Token.global:
      case Token.globalNumber:
        return this.readGlobal();
      case Token.float: {
        if (type.kind !== 'float') this.fail(`a floating-point constant cannot have type ${type}`);
        const bits = readFloatLiteral(type, this.spelling) ?? this.fail(`${type} cannot hold this constant exactly`);
        this.next();
        return constantFloatFromBits(type, bits);
      }
      case Token.openBrace:
      case Token.openBracket:
      case Token.less:
        return this.readAggregate(type);
      default:
        return this.unexpected(
          this.token === Token.local || this.token === Token.localNumber ? 'a constant' : 'a value',
        );
    }
  }

  protected readGlobal(): Constant {
    if (this.token !== Token.global && this.token !== Token.globalNumber) this.unexpected('the name of a global');
    const key = keyOfToken(this);
    const global = this.scope.globals.get(key) ?? this.fail(`${key} is not defined`);
    this.next();
    return global;
  }

  private readAggregate(type: Type): Constant {
    const start = this.start;
    const open = this.token;
    this.next();
    const packed = open === Token.less && this.accept(Token.openBrace);
    const kind = packed || open === Token.openBrace ? 'struct' : open === Token.less ? 'vector' : 'array';
    const fits = type.kind === 'struct' ? type.packed === packed : !(type.kind === 'vector' && type.scalable);
    if (type.kind !== kind || !fits)
      this.fail(`this ${packed ? 'packed ' : ''}${kind} constant cannot have type ${type}`, start);
    let count = 0;
    const elements = this.readList(kind === 'struct' ? Token.closeBrace : open + 2, () => {
      const at = this.start;
      const wanted = memberType(type, count++);
      const element = this.readTypedConstant();
      if (wanted && element.type !== wanted)
        this.fail(`this element has type ${element.type}, but ${wanted} is expected`, at);
      return element;
    });
    if (packed) this.expect(Token.greater);
    const length = type.kind === 'struct' ? type.fields.length : type.length;
    if (count !== length) this.fail(`${type} needs ${length} elements, but this constant has ${count}`, start);
    return type.kind === 'vector' ? constantVector(elements) : new ConstantAggregate(type, elements);
  }

  private readKeywordConstant(type: Type): Constant {
    const word = this.text;
    const start = this.start;
    const simple = this.simpleConstant(word, type);
    if (!simple && !this.startsLongerConstant(word)) this.unexpected('a value');
    this.next();
    if (simple) return simple;
    switch (word) {
      case 'c': {
        if (this.token !== Token.string) this.unexpected('a quoted string');
        const bytes = unescapeBytes(this.input.slice(this.start + 1, this.end - 1));
        this.next();
        return new ConstantString(arrayType(i8, bytes.length), bytes);
      }
      case 'splat': {
        this.expect(Token.openParen);
        const element = this.readTypedConstant();
        if (type.kind !== 'vector' || type.element !== element.type)
          this.fail(`a splat of ${element.type} is no ${type}`, start);
        this.expect(Token.closeParen);
        return constantSplat(type, element);
      }
      case 'blockaddress':
        return this.readBlockAddress(type, start);
      case 'dso_local_equivalent':
      case 'no_cfi': {
        const target = this.readGlobal();
        return constantExpression(word, target.type, [target]);
      }
      default:
        return this.readExpression(word as ConstantOpcode, start);
    }
  }

  private startsLongerConstant(word: string): boolean {
    if (binaryOpcodeSet.has(word) || castOpcodeSet.has(word) || expressionArity.has(word)) return true;
    return ['c', 'getelementptr', 'splat', 'blockaddress', 'dso_local_equivalent', 'no_cfi'].includes(word);
  }

  private simpleConstant(word: string, type: Type): Constant | undefined {
    switch (word) {
      case 'null':
      case 'none':
        if (type.kind !== (word === 'null' ? 'pointer' : 'token')) this.fail(`${word} cannot have type ${type}`);
        return zero(type);
      case 'true':
      case 'false':
        return constantBool(word === 'true');
      case 'undef':
      case 'poison':
      case 'zeroinitializer':
        if (type.kind === 'label' || type.kind === 'metadata') this.fail(`${word} cannot have type ${type}`);
        return word === 'undef' ? undef(type) : word === 'poison' ? poison(type) : zero(type);
    }
    if (!/^[su]0x[0-9a-fA-F]+$/.test(word)) return undefined;
    if (type.kind !== 'integer') this.fail(`an integer constant cannot have type ${type}`);
    // The sign of `s0x…` is its highest set bit.
    const value = BigInt(word.slice(1));
    return constantInt(type, word[0] === 's' ? BigInt.asIntN(value.toString(2).length, value) : value);
  }

  private readBlockAddress(type: Type, start: number): Constant {
    this.expect(Token.openParen);
    const fn = this.readGlobal();
    if (
      !(fn instanceof IrFunction) ||
      (!this.scope.isUnit && this.scope.index.byKey.get(fn.reference)?.kind !== 'define')
    ) {
      this.fail('a blockaddress needs a function that is defined here', start);
    }
    if (type.kind !== 'pointer') this.fail(`a blockaddress cannot have type ${type}`, start);
    this.expect(Token.comma);
    if (this.token !== Token.local && this.token !== Token.localNumber) this.unexpected('the name of a block');
    const address = blockAddress(type, fn, this.token === Token.local ? this.text : this.number);
    if (address.sourceOffset < 0) address.sourceOffset = this.start;
    fn.blockAddresses.add(address);
    this.next();
    this.expect(Token.closeParen);
    return address;
  }

  protected readFlags(): number {
    let flags = 0;
    for (let bit; this.token === Token.word && (bit = flagKeywords.get(this.text)); this.next()) flags |= bit;
    return flags;
  }

  protected readPredicate(opcode: CompareOpcode): Predicate {
    return this.acceptOneOf(predicateSets[opcode]) ?? this.unexpected(`a predicate of ${opcode}`);
  }

  private readExpression(opcode: ConstantOpcode, start: number): Constant {
    const flags = this.readFlags();
    if (opcode === 'getelementptr') return this.readElementPointer(flags, start);
    const predicate = opcode === 'icmp' || opcode === 'fcmp' ? this.readPredicate(opcode) : undefined;
    this.expect(Token.openParen);
    if (castOpcodeSet.has(opcode)) {
      const source = this.readTypedConstant();
      this.expectWord('to');
      const type = this.readValueType();
      this.expect(Token.closeParen);
      const problem = castProblem(opcode as CastOpcode, source.type, type);
      return problem ? this.fail(problem, start) : constantExpression(opcode, type, [source], { flags });
    }
    const operands: Constant[] = [];
    const indices: number[] = [];
    const hasIndices = opcode === 'extractvalue' || opcode === 'insertvalue';
    this.readList(Token.closeParen, () =>
      hasIndices && this.token === Token.integer
        ? indices.push(this.readUnsigned('an index'))
        : operands.push(this.readTypedConstant()),
    );
    const arity = expressionArity.get(opcode) ?? 2;
    if (opcode === 'ptrauth' ? operands.length < arity : operands.length !== arity)
      this.fail(`${opcode} needs ${arity} operands`, start);
    const details = { flags, predicate, indices: hasIndices ? indices : undefined };
    const type = expressionType(opcode, operands, details) ?? this.fail(`these operands do not suit ${opcode}`, start);
    return constantExpression(opcode, type, operands, details);
  }

  private readElementPointer(flags: number, start: number): Constant {
    let inRange: string | number | undefined;
    if (this.acceptWord('inrange'))
      inRange = this.token === Token.openParen ? this.readParenthesised() : this.unexpected("'('");
    this.expect(Token.openParen);
    const sourceType = this.readType();
    const operands: Constant[] = [];
    while (this.accept(Token.comma)) {
      if (this.acceptWord('inrange')) inRange = operands.length;
      operands.push(this.readTypedConstant());
    }
    this.expect(Token.closeParen);
    const type = operands.length > 0 ? elementPointerType(sourceType, operands[0], operands.slice(1)) : undefined;
    if (!type) this.fail(`these getelementptr operands do not lead into ${sourceType}`, start);
    return constantExpression('getelementptr', type, operands, { flags, sourceType, inRange });
  }

  protected readMetadata(): Metadata {
    if (this.token === Token.metadataNumber || this.token === Token.metadataName || this.word === 'distinct')
      return this.readNode();
    if (this.token === Token.exclamation) {
      if (this.input[this.end] !== '"') return this.readNode();
      this.next();
      return new MetadataString(this.readString());
    }
    if (this.acceptWord('null')) return null;
    return new ValueMetadata(this.readValue(this.readValueType()));
  }

  protected readNode(): MetadataNode {
    if (this.token === Token.metadataNumber) {
      const node = this.module.numberedMetadata.get(this.number) ?? this.fail(`!${this.number} is not defined`);
      this.next();
      return node;
    }
    const node = new MetadataNode();
    node.inline = true;
    this.readNodeContents(node);
    return node;
  }

  protected readNodeContents(node: MetadataNode): void {
    this.enter();
    node.distinct = this.acceptWord('distinct');
    if (this.token === Token.metadataName) {
      node.kind = this.text;
      if (!/^(?:Generic)?DI[A-Z]/.test(node.kind)) this.unexpected('a metadata node');
      this.next();
      this.expect(Token.openParen);
      node.storedFields = this.readList(Token.closeParen, () => this.readField());
      node.withheld = this.scope.isUnit && node.storedFields[0]?.value === 'withheld';
    } else {
      this.expect(Token.exclamation, 'a metadata node');
      this.expect(Token.openBrace);
      node.operands = this.readList(Token.closeBrace, () => this.readMetadata());
    }
    this.leave();
  }

  private readField(): MetadataField {
    const name = this.token === Token.label ? this.text : '';
    if (name !== '') this.next();
    if (name === 'operands' && this.accept(Token.openBrace)) {
      // GenericDINode's list: a tuple spelled without the `!`.
      this.enter();
      const list = new MetadataNode(this.readList(Token.closeBrace, () => this.readMetadata()));
      this.leave();
      return { name, value: Object.assign(list, { inline: true, kind: '' }) };
    }
    const isPlain =
      this.token === Token.word
        ? !valueStart.test(this.text)
        : this.token === Token.integer || this.token === Token.string;
    if (!isPlain) return { name, value: this.readMetadata() };
    let value = this.spelling;
    for (this.next(); this.accept(Token.bar); this.next()) {
      if (this.token !== Token.word && this.token !== Token.integer) this.unexpected('a flag');
      value += ` | ${this.spelling}`;
    }
    return { name, value };
  }

  /** At the `!kind` of `!kind !node`. */
  protected readAttachment(): MetadataAttachment {
    const kind = this.text;
    this.expect(Token.metadataName, 'a metadata attachment');
    return { kind, node: this.readNode() };
  }
}

/** The words with which metadata starts, where a field may also hold a keyword. */
const valueStart = /^(?:null|distinct|i\d+|ptr|half|bfloat|float|double|x86_\w+|fp128|ppc_fp128|target|void|token)$/;

function expressionType(
  opcode: ConstantOpcode,
  operands: readonly Constant[],
  details: ConstantExpressionDetails,
): Type | undefined {
  const [first, second, third] = operands.map((operand) => operand.type);
  switch (opcode) {
    case 'icmp':
    case 'fcmp':
      return first === second ? withScalar(first, i1) : undefined;
    case 'select':
      return first.scalar === i1 && second === third ? second : undefined;
    case 'extractelement':
      return first.kind === 'vector' && second.kind === 'integer' ? first.element : undefined;
    case 'insertelement':
      return first.kind === 'vector' && first.element === second && third.kind === 'integer' ? first : undefined;
    case 'shufflevector':
      return first.kind === 'vector' && first === second && third.kind === 'vector'
        ? withScalar(third, first.element)
        : undefined;
    case 'extractvalue':
      return aggregateMemberType(first, details.indices ?? []);
    case 'insertvalue':
      return aggregateMemberType(first, details.indices ?? []) === second ? first : undefined;
    case 'fneg':
    case 'ptrauth':
      return first;
    default:
      return first === second && first.scalar.kind === (opcode.startsWith('f') ? 'float' : 'integer')
        ? first
        : undefined;
  }
}
