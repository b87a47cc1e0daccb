import { type Attribute, AttributeGroup, AttributeSet } from '../attributes';
import { DataLayout } from '../data-layout';
import { GlobalAlias, type GlobalValue, GlobalVariable, IrFunction, type Linkage, linkages } from '../globals';
import { MetadataNode } from '../metadata';
import { type Dialect, IrModule } from '../module';
import { quote } from '../names';
import { functionType, namedStructType, StructType, type Type } from '../types';
import { BodyParser, type WrittenParameter } from './body-parser';
import { ConstantParser } from './constant-parser';
import { comdatKinds, qualifierKeywords } from './keywords';
import { Token } from './lexer';
import { detectDialect, type Entity, entityText, indexModule, type ModuleIndex } from './module-index';
import { decodeSource, withoutComments } from './source';
import type { ModuleScope } from './type-parser';

const linkageSet = new Set<Linkage>(linkages);
const variableKeywords = new Set(['global', 'constant', 'alias', 'ifunc'] as const);
const bareProperties = new Set([
  'no_sanitize_address',
  'no_sanitize_hwaddress',
  'sanitize_memtag',
  'sanitize_address_dyninit',
]);
const quotedProperties = new Set(['partition', 'code_model', 'gc']);
const untypedAliasees = new Set(['bitcast', 'addrspacecast', 'inttoptr', 'getelementptr']);
const structKeywords = /(?:\s|;.*)*(?:opaque\b|<?\s*\{)/y;
/** Aliases of aliases could double a type's spelling at each step. */
const longestAlias = 1 << 16;

/** Reads everything but function bodies. Any entity may name any other, so each is made first and filled in later. */
class ModuleParser extends ConstantParser {
  private readonly bodyParsers = new Map<IrFunction, BodyParser>();
  private readonly hasBlockAddresses = !this.scope.isUnit && this.input.includes('blockaddress');

  read(): void {
    const { entities } = this.scope.index;
    const ofKind = (...kinds: Entity['kind'][]): Entity[] => entities.filter((entity) => kinds.includes(entity.kind));
    const readEach = (list: readonly Entity[], read: (entity: Entity) => void): void => {
      for (const entity of list) {
        this.seek(entity.start, entity.end);
        read(entity);
        this.expectEnd();
      }
    };
    readEach(ofKind('target', 'source_filename', 'asm', 'comdat', 'summary', 'uselistorder'), (entity) =>
      this.readSimple(entity),
    );
    const types = ofKind('type');
    this.declareTypes(types);
    readEach(types, (entity) => this.readTypeBody(entity));
    readEach(ofKind('attributes'), () => this.readAttributeGroup());
    const nodes = ofKind('metadata');
    for (const { name } of nodes) {
      const node = new MetadataNode();
      this.module.numberedMetadata.set((node.number = Number(name)), node);
    }
    const remainders = ofKind('global', 'declare', 'define').map((entity) => {
      this.seek(entity.start, entity.bodyStart);
      const readRest = entity.kind === 'global' ? this.readVariable(entity) : this.readFunction(entity);
      return { entity, resume: this.previousEnd, readRest };
    });
    for (const { entity, resume, readRest } of remainders) {
      this.seek(resume, entity.bodyStart);
      readRest();
      this.expectEnd(entity.kind === 'define' ? "an attribute or '{'" : undefined);
    }
    readEach([...nodes, ...ofKind('named-metadata')], (entity) => this.readMetadataDefinition(entity));
    if (this.hasBlockAddresses) this.resolveBlockAddresses();
  }

  private expectEnd(wanted = 'a top-level entity'): void {
    if (this.token !== Token.end) this.unexpected(wanted);
  }

  private skipNameAndEquals(): void {
    this.next();
    this.expect(Token.equals);
  }

  private readSimple(entity: Entity): void {
    const module = this.module;
    if (entity.kind === 'comdat') {
      this.skipNameAndEquals();
      this.expectWord('comdat');
      module.comdats.set(entity.name, this.acceptOneOf(comdatKinds) ?? this.unexpected("a comdat's selection kind"));
    } else if (entity.kind === 'source_filename') {
      this.skipNameAndEquals();
      module.sourceFileName = this.readString();
    } else if (entity.kind === 'target') this.readTarget();
    else if (this.acceptWord('module')) {
      this.expectWord('asm');
      module.leadingLines.push(`module asm ${quote(this.readString())}`);
    } else {
      const lines =
        entity.kind === 'asm'
          ? module.leadingLines
          : entity.kind === 'summary'
            ? module.trailingLines
            : module.useListOrders;
      lines.push(withoutComments(entityText(entity)));
      this.seek(entity.end);
    }
  }

  private readTarget(): void {
    this.next();
    const isTriple = this.word === 'triple';
    this.skipNameAndEquals();
    const start = this.start;
    const value = this.readString();
    try {
      if (isTriple) this.module.triple = value;
      else this.module.dataLayout = new DataLayout(value);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.fail(error.message, start);
    }
  }

  private skipToTypeBody(entity: Entity): void {
    this.seek(entity.start, entity.end).skipNameAndEquals();
    this.expectWord('type');
  }

  private declareTypes(types: readonly Entity[]): void {
    const aliases = types.filter((entity) => {
      this.skipToTypeBody(entity);
      structKeywords.lastIndex = this.start;
      if (!structKeywords.test(this.input)) return true;
      this.module.namedTypes.set(entity.key, namedStructType(entity.name, entity.key));
      return false;
    });
    // An alias may name only earlier ones, and a unit lists those after it.
    for (const entity of this.scope.isUnit ? aliases.reverse() : aliases) {
      this.skipToTypeBody(entity);
      const type = this.readType();
      if (String(type).length > longestAlias)
        this.fail(`this type is spelled with over ${longestAlias} characters`, entity.start);
      this.module.namedTypes.set(entity.key, type);
    }
    // Numbered types must be printed in the order in which they came.
    for (const { key } of aliases.length > 0 ? types : []) {
      const type = this.module.namedTypes.get(key) as Type;
      this.module.namedTypes.delete(key);
      this.module.namedTypes.set(key, type);
    }
  }

  private readTypeBody(entity: Entity): void {
    this.skipToTypeBody(entity);
    const type = this.module.namedTypes.get(entity.key);
    if (!(type instanceof StructType) || String(type) !== entity.key) this.readType();
    else if (!this.acceptWord('opaque')) {
      type.packed = this.accept(Token.less);
      this.expect(Token.openBrace);
      type.fields = this.readStructFields(type.packed);
      type.opaque = false;
    }
  }

  private readAttributeGroup(): void {
    this.next();
    const number = this.number;
    this.expect(Token.groupNumber, "a group's number, such as #0");
    this.expect(Token.equals);
    this.expect(Token.openBrace);
    const attributes: Attribute[] = [...(this.module.attributeGroups.get(number)?.attributes ?? [])];
    while (!this.accept(Token.closeBrace)) attributes.push(this.readAttribute());
    this.module.attributeGroups.set(number, new AttributeGroup(number, attributes));
  }

  private readMetadataDefinition(entity: Entity): void {
    this.skipNameAndEquals();
    if (entity.kind === 'metadata')
      return this.readNodeContents(this.module.numberedMetadata.get(Number(entity.name)) as MetadataNode);
    this.expect(Token.exclamation);
    this.expect(Token.openBrace);
    const earlier = this.module.namedMetadata.get(entity.name) ?? [];
    this.module.namedMetadata.set(entity.name, earlier.concat(this.readList(Token.closeBrace, () => this.readNode())));
  }

  private readQualifiers(): string[] {
    const qualifiers: string[] = [];
    for (let word; (word = this.acceptOneOf(qualifierKeywords));) {
      qualifiers.push(
        word === 'thread_local' && this.token === Token.openParen ? `${word}(${this.readParenthesised()})` : word,
      );
    }
    return qualifiers;
  }

  private register<T extends GlobalValue>(
    global: T,
    entity: Entity,
    linkage: Linkage | undefined,
    qualifiers: string[],
  ): T {
    global.isNumbered = /^@\d/.test(entity.key);
    global.linkage = linkage ?? 'external';
    global.qualifiers = qualifiers;
    global.sourceOffset = entity.start;
    this.scope.globals.set(entity.key, global);
    return this.module.add(global);
  }

  /** Reads as far as the type, and returns what reads the rest. */
  private readVariable(entity: Entity): () => void {
    this.skipNameAndEquals();
    const linkage = this.acceptOneOf(linkageSet);
    const qualifiers = this.readQualifiers();
    const addressSpace = this.readAddressSpace() ?? 0;
    const isExternallyInitialized = this.acceptWord('externally_initialized');
    const keyword = this.acceptOneOf(variableKeywords) ?? this.unexpected("'global', 'constant', 'alias' or 'ifunc'");
    if (keyword === 'alias' || keyword === 'ifunc') return this.readAlias(entity, keyword, linkage, qualifiers);
    const variable = this.register(
      new GlobalVariable(this.module, entity.name, this.readValueType(), addressSpace),
      entity,
      linkage,
      qualifiers,
    );
    variable.isConstant = keyword === 'constant';
    variable.isExternallyInitialized = isExternallyInitialized;
    return () => {
      if (linkage !== 'external' && linkage !== 'extern_weak')
        variable.initializer = this.readConstant(variable.valueType);
      while (this.accept(Token.comma))
        if (!this.acceptProperty(variable)) this.unexpected("a global's property, such as 'align'");
      variable.attributes = this.readAttributes();
    };
  }

  private readAlias(
    entity: Entity,
    keyword: 'alias' | 'ifunc',
    linkage: Linkage | undefined,
    qualifiers: string[],
  ): () => void {
    const valueType = this.readType();
    this.expect(Token.comma);
    const start = this.start;
    const isUntyped = untypedAliasees.has(this.word);
    const type = isUntyped ? this.peekExpressionType() : this.readValueType();
    if (type.kind !== 'pointer') this.fail(`an ${keyword} needs a pointer, not ${type}`, start);
    const alias = this.register(
      new GlobalAlias(this.module, entity.name, valueType, type.addressSpace, keyword),
      entity,
      linkage,
      qualifiers,
    );
    if (isUntyped) this.seek(start);
    return () => {
      alias.target = isUntyped ? this.readUntypedExpression() : this.readConstant(type);
      while (this.accept(Token.comma)) if (!this.acceptProperty(alias)) this.unexpected("'partition'");
    };
  }

  /** A pointer type in the address space of the cast or getelementptr that follows, whose globals may not exist yet. */
  private peekExpressionType(): Type {
    if (this.acceptWord('getelementptr')) {
      this.readFlags();
      if (this.acceptWord('inrange')) this.readParenthesised();
      this.expect(Token.openParen);
      this.readType();
      this.expect(Token.comma);
      return this.readValueType();
    }
    for (let depth = 0; depth !== 1 || this.word !== 'to'; this.next()) {
      if (this.token === Token.end) this.unexpected("'to'");
      depth += this.token === Token.openParen ? 1 : this.token === Token.closeParen ? -1 : 0;
    }
    this.next();
    return this.readValueType();
  }

  private acceptProperty(global: GlobalValue): boolean {
    const start = this.start;
    const word = this.word;
    if (this.token === Token.metadataName) global.attachments = [...global.attachments, this.readAttachment()];
    else if (this.acceptWord('align')) global.align = this.readAlignment();
    else if (this.acceptWord('section')) global.section = this.readString();
    else if (this.acceptOneOf(bareProperties)) global.properties = [...global.properties, word];
    else if (this.acceptOneOf(quotedProperties))
      global.properties = [...global.properties, `${word} ${quote(this.readString())}`];
    else if (this.acceptWord('comdat')) {
      global.comdat = global.name;
      if (this.accept(Token.openParen)) {
        global.comdat = this.text;
        this.expect(Token.comdat, "a comdat's name");
        this.expect(Token.closeParen);
      }
      if (!this.scope.isUnit && !this.module.comdats.has(global.comdat))
        this.fail(`the comdat $${global.comdat} is not defined`, start);
    } else return false;
    return true;
  }

  /** Reads as far as the address space, and returns what reads the rest. */
  private readFunction(entity: Entity): () => void {
    this.next();
    // A declaration's attachments stand first. They name metadata by number, so they can be read now.
    const attachments = [];
    while (this.token === Token.metadataName) attachments.push(this.readAttachment());
    const linkage = this.acceptOneOf(linkageSet);
    const qualifiers = this.readQualifiers();
    const callingConvention = this.readCallingConvention();
    const resultAttributes = this.readAttributes();
    const result = this.readType();
    if (result.kind === 'function' || result.kind === 'label')
      this.fail(`a function cannot return ${result}`, entity.start);
    if (this.token !== Token.global && this.token !== Token.globalNumber) this.unexpected("the function's name");
    this.next();
    const { parameters, variadic } = this.readParameters();
    qualifiers.push(...this.readQualifiers());
    const addressSpace = this.readAddressSpace() ?? this.module.dataLayout.programAddressSpace;
    const type = functionType(
      result,
      parameters.map((parameter) => parameter.type),
      variadic,
    );
    const fn = this.register(new IrFunction(this.module, entity.name, type, addressSpace), entity, linkage, qualifiers);
    fn.attachments = attachments;
    fn.callingConvention = callingConvention;
    fn.resultAttributes = resultAttributes;
    parameters.forEach(({ key, attributes }, index) => {
      fn.args[index].attributes = attributes;
      if (typeof key === 'string') fn.args[index].name = key;
    });
    return () => {
      this.readFunctionProperties(fn);
      if (entity.kind === 'define') this.deferBody(fn, entity, parameters);
    };
  }

  private readParameters(): {
    parameters: (WrittenParameter & { type: Type; attributes: AttributeSet })[];
    variadic: boolean;
  } {
    const parameters: (WrittenParameter & { type: Type; attributes: AttributeSet })[] = [];
    let variadic = false;
    this.expect(Token.openParen);
    this.readList(Token.closeParen, () => {
      if (variadic) this.fail("'...' must come last");
      if ((variadic = this.accept(Token.ellipsis))) return;
      const type = this.readValueType();
      const attributes = this.readAttributes();
      const key = this.token === Token.local ? this.text : this.token === Token.localNumber ? this.number : undefined;
      parameters.push({ type, attributes, key, offset: this.start });
      if (key !== undefined) this.next();
    });
    return { parameters, variadic };
  }

  private readFunctionProperties(fn: IrFunction): void {
    for (;;) {
      const attributes = this.readAttributes(true);
      if (!attributes.isEmpty)
        fn.attributes = fn.attributes.isEmpty
          ? attributes
          : new AttributeSet([...fn.attributes.all, ...attributes.all]);
      const word = this.word;
      if (word === 'personality' || word === 'prefix' || word === 'prologue') {
        this.next();
        fn[word] = this.readTypedConstant();
      } else if (!this.acceptProperty(fn)) return;
    }
  }

  private deferBody(fn: IrFunction, entity: Entity, parameters: readonly WrittenParameter[]): void {
    if (entity.bodyStart === entity.end && this.token === Token.end) this.unexpected("'{'");
    const { scope, hasBlockAddresses, bodyParsers } = this;
    fn.unparsedBody = {
      text: this.input.slice(entity.bodyStart, entity.end),
      canBeCopied({ args }) {
        let number = 0;
        return parameters.every(({ key }, index) =>
          typeof key === 'string' ? args[index].name === key : args[index].name === '' && (key ?? number) === number++,
        );
      },
      parse() {
        const parser = new BodyParser(scope, fn);
        parser.seek(entity.bodyStart, entity.end).readBody(parameters);
        if (hasBlockAddresses) bodyParsers.set(fn, parser);
      },
    };
  }

  /** A block must know that its address is taken, and an address must follow its block, so these bodies are read at once. */
  private resolveBlockAddresses(): void {
    const functions = this.module.definedFunctions;
    for (const fn of functions) if (fn.unparsedBody?.text.includes('blockaddress')) fn.materialise();
    for (const fn of functions) {
      for (const address of fn.blockAddresses) {
        fn.materialise();
        const block = this.bodyParsers.get(fn)?.findBlock(address.label);
        if (!block) this.fail(`${fn.reference} has no block of this name`, address.sourceOffset);
        block.isAddressTaken = true;
        address.resolved = block;
      }
    }
  }
}

export interface IndexedParseOptions {
  readonly dialect?: Dialect;
  readonly isUnit?: boolean;
}

export function parseIndexedModule(
  index: ModuleIndex,
  { dialect, isUnit = false }: IndexedParseOptions = {},
): IrModule {
  const module = new IrModule(dialect ?? detectDialect(index));
  module.source = index.source;
  const scope: ModuleScope = { module, index, isUnit, globals: new Map(), attributeSets: new Map() };
  new ModuleParser(scope).read();
  return module;
}

/**
 * Reads textual IR, and throws an `IrError` where it is malformed. A function's body is read when it is first needed,
 * and may throw then: `verifyModule` reads them all.
 */
export function parseModule(text: string | Uint8Array, fileName = '<input>'): IrModule {
  return parseIndexedModule(indexModule(decodeSource(text, fileName)));
}
