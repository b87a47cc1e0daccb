import { type Attribute, AttributeGroup, AttributeSet } from '../attributes';
import type { GlobalValue } from '../globals';
import type { IrModule } from '../module';
import {
  amxType,
  arrayType,
  bfloatType,
  doubleType,
  floatType,
  fp128Type,
  fp80Type,
  functionType,
  halfType,
  i1,
  i16,
  i32,
  i64,
  i8,
  integerType,
  labelType,
  metadataType,
  mmxType,
  pointerType,
  ppcFp128Type,
  structType,
  targetType,
  tokenType,
  type Type,
  vectorType,
  voidType,
} from '../types';
import { attributeKeywords, isCallingConvention, typeAttributes } from './keywords';
import { Lexer, Token } from './lexer';
import { keyOfToken, type ModuleIndex } from './module-index';
import { limits, withoutComments } from './source';

/** What the parsers of one module share. */
export interface ModuleScope {
  readonly module: IrModule;
  readonly index: ModuleIndex;
  /** By key. */
  readonly globals: Map<string, GlobalValue>;
  /** The text is a function's unit, in which debug nodes may be withheld and other functions' blocks are unknown. */
  readonly isUnit: boolean;
  /** Equal sets are shared, by spelling. */
  readonly attributeSets: Map<string, AttributeSet>;
}

const keywordTypes = new Map<string, Type>(
  [
    voidType,
    labelType,
    metadataType,
    tokenType,
    amxType,
    mmxType,
    halfType,
    bfloatType,
    floatType,
    doubleType,
    fp80Type,
    fp128Type,
    ppcFp128Type,
    i1,
    i8,
    i16,
    i32,
    i64,
  ].map((type) => [String(type), type]),
);

/** Types and attributes. */
export class TypeParser extends Lexer {
  protected readonly module: IrModule;
  private depth = 0;

  constructor(protected readonly scope: ModuleScope) {
    super(scope.index.source);
    this.module = scope.module;
  }

  protected enter(): void {
    if (++this.depth > limits.nesting) this.fail(`this is nested deeper than the limit of ${limits.nesting} levels`);
  }

  protected leave(): void {
    this.depth--;
  }

  /** A type that a value can have. */
  readValueType(): Type {
    const start = this.start;
    const type = this.readType();
    if (type.kind === 'void' || type.kind === 'function') this.fail(`a value cannot have type ${type}`, start);
    return type;
  }

  readType(): Type {
    const type = this.readBaseType();
    const token = this.token;
    return token === Token.star || token === Token.openParen || (token === Token.word && this.text === 'addrspace')
      ? this.readTypeSuffixes(type)
      : type;
  }

  private readTypeSuffixes(base: Type): Type {
    const outer = this.depth;
    for (let type = base; ; this.enter()) {
      if (this.token === Token.openParen) type = this.readFunctionType(type);
      else if (this.token === Token.star || this.word === 'addrspace') {
        const addressSpace = this.readAddressSpace() ?? 0;
        if (type.kind === 'void') this.fail('there is no pointer to void: use i8* or ptr');
        if (type.kind === 'label' || type.kind === 'metadata' || type.kind === 'token')
          this.fail(`there is no pointer to ${type}`);
        this.expect(Token.star);
        type = this.module.pointerTo(type, addressSpace);
      } else {
        this.depth = outer;
        return type;
      }
    }
  }

  private readFunctionType(result: Type): Type {
    if (result.kind === 'function' || result.kind === 'label') this.fail(`a function cannot return ${result}`);
    this.enter();
    this.next();
    const parameters: Type[] = [];
    let variadic = false;
    this.readList(Token.closeParen, () => {
      if (variadic) this.fail("'...' must come last");
      if (this.accept(Token.ellipsis)) variadic = true;
      else parameters.push(this.readValueType());
    });
    this.leave();
    return functionType(result, parameters, variadic);
  }

  protected readAddressSpace(): number | undefined {
    if (!this.acceptWord('addrspace')) return undefined;
    this.expect(Token.openParen);
    const layout = this.module.dataLayout;
    const symbolic = new Map([
      ['A', layout.allocaAddressSpace],
      ['G', layout.globalsAddressSpace],
      ['P', layout.programAddressSpace],
    ]);
    const space =
      this.token === Token.string
        ? symbolic.get(this.readString())
        : this.readUnsigned('an address space', 2 ** 24 - 1);
    if (space === undefined) this.fail('a named address space is "A", "G" or "P"');
    this.expect(Token.closeParen);
    return space;
  }

  private readBaseType(): Type {
    if (this.token === Token.word) {
      const word = this.text;
      if (word === 'ptr') {
        this.next();
        return pointerType(undefined, this.text === 'addrspace' ? this.readAddressSpace() : 0);
      }
      if (word === 'target') return this.readTargetType();
      const type = keywordTypes.get(word) ?? this.integerTypeOf(word);
      this.next();
      return type;
    }
    if (this.token === Token.local || this.token === Token.localNumber) {
      const key = keyOfToken(this);
      const type = this.module.namedTypes.get(key) ?? this.fail(`the type ${key} is not defined`);
      this.next();
      return type;
    }
    this.enter();
    const type = this.readBracketedType();
    this.leave();
    return type;
  }

  private integerTypeOf(word: string): Type {
    if (!/^i\d+$/.test(word)) this.unexpected('a type');
    const bits = Number(word.slice(1));
    if (bits < 1 || bits > limits.integerBits) this.fail(`an integer type has from 1 to ${limits.integerBits} bits`);
    return integerType(bits);
  }

  private readMemberType(): Type {
    const start = this.start;
    const type = this.readValueType();
    if (type.kind === 'label' || type.kind === 'metadata' || type.kind === 'token')
      this.fail(`${type} cannot be a member`, start);
    return type;
  }

  /** After `{`, or after `<{`. */
  protected readStructFields(packed: boolean): Type[] {
    const fields = this.readList(Token.closeBrace, () => this.readMemberType());
    if (packed) this.expect(Token.greater);
    return fields;
  }

  private readBracketedType(): Type {
    if (this.accept(Token.openBrace)) return structType(this.readStructFields(false));
    if (this.accept(Token.openBracket)) {
      const spelling = this.spelling;
      const length = this.readUnsigned('an array length', 2 ** 64);
      this.expectWord('x');
      const element = this.readMemberType();
      this.expect(Token.closeBracket);
      return arrayType(element, Number.isSafeInteger(length) ? length : BigInt(spelling));
    }
    if (!this.accept(Token.less)) this.unexpected('a type');
    if (this.accept(Token.openBrace)) return structType(this.readStructFields(true), true);
    const scalable = this.acceptWord('vscale');
    if (scalable) this.expectWord('x');
    if (this.token === Token.integer && this.number === 0) this.fail('a vector needs at least one lane');
    const length = this.readUnsigned('a lane count', limits.vectorLanes);
    this.expectWord('x');
    const start = this.start;
    const element = this.readType();
    if (!['integer', 'float', 'pointer', 'target'].includes(element.kind))
      this.fail(`a vector cannot hold ${element}`, start);
    this.expect(Token.greater);
    return vectorType(element, length, scalable);
  }

  private readTargetType(): Type {
    this.enter();
    this.next();
    this.expect(Token.openParen);
    const name = this.readString();
    const types: Type[] = [];
    const integers: number[] = [];
    while (this.accept(Token.comma)) {
      if (this.token === Token.integer || integers.length > 0) integers.push(this.readUnsigned('an integer'));
      else types.push(this.readType());
    }
    this.expect(Token.closeParen);
    this.leave();
    return targetType(name, types, integers);
  }

  /** At `(`: the text up to the matching `)`. */
  protected readParenthesised(): string {
    const open = this.start;
    for (let depth = 0; ; this.next()) {
      if (this.token === Token.end) this.fail("this '(' is never closed", open);
      if (this.token === Token.openParen) depth++;
      else if (this.token === Token.closeParen && --depth === 0) break;
    }
    const inside = withoutComments(this.input.slice(open + 1, this.start)).trim();
    this.next();
    return inside;
  }

  protected readAlignment(): number {
    const start = this.start;
    const align = this.readUnsigned('an alignment', 2 ** 32);
    if (!Number.isInteger(Math.log2(align))) this.fail('an alignment must be a power of two', start);
    return align;
  }

  protected readCallingConvention(): string {
    const word = this.word;
    if (word === '' || !isCallingConvention(word)) return '';
    this.next();
    if (word === 'cc') return `cc ${this.readUnsigned('the number of a calling convention')}`;
    return this.token === Token.openParen ? `${word}(${this.readParenthesised()})` : word;
  }

  private atAttribute(): boolean {
    const token = this.token;
    return token === Token.word
      ? attributeKeywords.has(this.text)
      : token === Token.groupNumber || token === Token.string;
  }

  /** With `stopAtAlign`, `align` is left to the caller: after a function's parameters it is no attribute. */
  protected readAttributes(stopAtAlign = false): AttributeSet {
    if (!this.atAttribute()) return AttributeSet.empty;
    const start = this.start;
    const entries: (Attribute | AttributeGroup)[] = [];
    while (this.atAttribute() && !(stopAtAlign && this.word === 'align')) {
      entries.push(this.token === Token.groupNumber ? this.readGroupReference() : this.readAttribute());
    }
    if (entries.length === 0) return AttributeSet.empty;
    const spelling = this.input.slice(start, this.previousEnd);
    let set = this.scope.attributeSets.get(spelling);
    if (!set) this.scope.attributeSets.set(spelling, (set = new AttributeSet(entries)));
    return set;
  }

  private readGroupReference(): AttributeGroup {
    // LLVM reads a group that is never defined as an empty one.
    const group = this.module.attributeGroups.get(this.number) ?? new AttributeGroup(this.number, []);
    this.next();
    return group;
  }

  protected readAttribute(): Attribute {
    if (this.token === Token.string) {
      const name = this.readString();
      return this.accept(Token.equals) ? { name, quoted: true, value: this.readString() } : { name, quoted: true };
    }
    const name = this.acceptOneOf(attributeKeywords) ?? this.unexpected('an attribute');
    if (this.token === Token.openParen) {
      if (!typeAttributes.has(name)) return { name, value: this.readParenthesised() };
      this.next();
      const type = this.readType();
      this.expect(Token.closeParen);
      return { name, type };
    }
    if (name !== 'align' && name !== 'alignstack') return { name };
    this.accept(Token.equals);
    return { name, value: String(this.readAlignment()) };
  }
}
