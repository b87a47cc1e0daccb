/** Turns metadata nodes into the entries that LLVM would write for them. */
import { NAME, Unsplittable } from '@defuse/units';
import { At, Convention, Encoding, Op, Tag } from '../dwarf';
import { NONE, Value, type CompileUnit, type Entry, type SourceFile } from '../table';
import { inSourceOrder } from './member-order';
import type { Metadata, MetadataNode } from './metadata';

const GLOBAL = new RegExp(`@(${NAME})`);
const UNSIZED = new Set<number>([
  Tag.pointer_type,
  Tag.ptr_to_member_type,
  Tag.reference_type,
  Tag.rvalue_reference_type,
]);

function unsignedLeb(value: number): string {
  return value < 128
    ? String.fromCharCode(value)
    : String.fromCharCode((value % 128) | 128) + unsignedLeb(Math.floor(value / 128));
}

/** The bits of a floating-point constant, which IR spells as a double whatever its type. */
function floatBits(type: string, spelled: string): bigint | undefined {
  if (/^0x[HRK]/.test(spelled)) return BigInt(`0x${spelled.slice(3)}`);
  if (spelled.startsWith('0xL')) return BigInt(`0x${spelled.slice(19)}${spelled.slice(3, 19)}`);
  if (type !== 'float' && type !== 'double') return undefined;
  const view = new DataView(new ArrayBuffer(8));
  if (spelled.startsWith('0x')) view.setBigUint64(0, BigInt(spelled));
  else view.setFloat64(0, Number(spelled));
  if (type === 'double') return view.getBigUint64(0);
  view.setFloat32(0, view.getFloat64(0));
  return BigInt(view.getUint32(0));
}

export class Describer {
  readonly entries: Entry[] = [];
  readonly files: SourceFile[] = [];
  private readonly fileIndexes = new Map<number, number>();
  private readonly indexes = new Map<number, number>();
  /** Entries are filled from a queue, since a chain of types can be deeper than the stack. */
  private readonly unfilled: MetadataNode[] = [];
  private indexType = NONE;

  constructor(
    private readonly metadata: Metadata,
    private readonly unit: CompileUnit,
  ) {}

  file(node: MetadataNode | undefined): number {
    if (!node) return NONE;
    let index = this.fileIndexes.get(node.number);
    if (index === undefined) {
      const checksum = node.raw('checksumkind') === 'CSK_MD5' ? node.text('checksum') : undefined;
      index = this.files.push({ directory: node.text('directory'), name: node.text('filename'), checksum }) - 1;
      this.fileIndexes.set(node.number, index);
    }
    return index;
  }

  /** The node's entry, which is complete after `fill`. */
  entry(node: MetadataNode | undefined): number {
    if (!node || node.kind === 'File' || node.kind === 'CompileUnit') return NONE;
    let index = this.indexes.get(node.number);
    if (index !== undefined) return index;
    if (node.kind === 'LexicalBlockFile') return this.entry(this.metadata.follow(node, 'scope'));
    if (this.unit.version < 5 && node.raw('tag') === 'DW_TAG_atomic_type')
      return this.entry(this.metadata.follow(node, 'baseType'));
    this.indexes.set(node.number, (index = this.create(0, NONE)));
    this.unfilled.push(node);
    return index;
  }

  /** `rename` gives a global's name in the module. */
  fill(rename: (name: string) => string): void {
    for (let node = this.unfilled.pop(); node; node = this.unfilled.pop()) {
      const index = this.indexes.get(node.number) as number;
      this.describe(node, this.entries[index], index);
    }
    for (const entry of this.entries) {
      const { tag, name, attributes } = entry;
      // A function that the compiler makes up is called as its symbol is, with a number that any new string may change.
      if (tag === Tag.subprogram && name.includes('.')) entry.name = rename(name);
      for (let at = 0; at < attributes.length; at += 3) {
        const isSymbol = (attributes[at + 1] as number) >= Value.storage || attributes[at] === At.linkage_name;
        if (isSymbol) attributes[at + 2] = rename(attributes[at + 2] as string);
      }
    }
  }

  private create(tag: number, parent: number): number {
    const index = this.entries.length;
    this.entries.push({
      tag,
      parent,
      listed: parent !== NONE,
      name: '',
      file: NONE,
      line: 0,
      attributes: [],
      children: [],
    });
    if (parent !== NONE) this.entries[parent].children.push(index);
    return index;
  }

  private child(tag: number, parent: number): Entry {
    return this.entries[this.create(tag, parent)];
  }

  private describe(node: MetadataNode, entry: Entry, index: number): void {
    entry.name = node.text('name');
    // The compiler's own va_list has no place, and its members get that of whichever function uses it first.
    const isBuiltIn =
      node.raw('tag') === 'DW_TAG_member' &&
      /^"__va_list(?:_tag)?"$/.test(this.metadata.follow(node, 'scope')?.raw('name') ?? '');
    entry.line = isBuiltIn ? 0 : node.integer('line');
    if (entry.line !== 0) entry.file = this.file(this.metadata.follow(node, 'file'));
    if (entry.file === NONE) entry.line = 0;
    switch (node.kind) {
      case 'LocalVariable':
      case 'Label':
      case 'LexicalBlock':
        return this.local(node, entry);
      case 'BasicType':
        return this.basicType(node, entry);
      case 'SubroutineType':
        entry.tag = Tag.subroutine_type;
        this.signature(node, entry);
        return this.parameters(node, index);
    }
    if (!entry.listed) entry.parent = this.scope(node);
    switch (node.kind) {
      case 'DerivedType':
        return this.derivedType(node, entry, index);
      case 'CompositeType':
        return this.compositeType(node, entry, index);
      case 'Subprogram':
        return this.subprogram(node, entry, index);
      case 'GlobalVariable':
        return this.globalVariable(node, entry, index);
      case 'Namespace':
        entry.tag = Tag.namespace;
        return this.flag(entry, At.export_symbols, node.raw('exportSymbols') === 'true');
      case 'ImportedEntity':
        entry.tag = node.constant('tag', Tag) as number;
        return this.reference(entry, At.import, node, 'entity');
      default:
        throw new Unsplittable(`its debug information uses DI${node.kind}`);
    }
  }

  /** Blocks have no names by which a part's code could be matched to them, so their guests go to the function. */
  private scope(node: MetadataNode): number {
    let scope = this.metadata.follow(node, 'scope');
    while (scope?.kind.startsWith('LexicalBlock')) scope = this.metadata.follow(scope, 'scope');
    return this.entry(scope);
  }

  private flag(entry: Entry, name: number, isSet: boolean): void {
    if (isSet) entry.attributes.push(name, Value.flag, 0);
  }

  private reference(entry: Entry, name: number, node: MetadataNode, field: string): void {
    this.referTo(entry, name, this.metadata.follow(node, field));
  }

  private referTo(entry: Entry, name: number, target: MetadataNode | undefined): void {
    const index = this.entry(target);
    if (index !== NONE) entry.attributes.push(name, Value.entry, index);
  }

  private alignment(node: MetadataNode, entry: Entry): void {
    if (node.raw('align')) entry.attributes.push(At.alignment, Value.number, node.integer('align') / 8);
  }

  private access(node: MetadataNode, entry: Entry): void {
    const access = node.has('Public') ? 1 : node.has('Protected') ? 2 : node.has('Private') ? 3 : 0;
    if (access !== 0) entry.attributes.push(At.accessibility, Value.number, access);
  }

  private linkageName(node: MetadataNode, entry: Entry): void {
    const name = node.text('linkageName');
    if (name !== '')
      entry.attributes.push(At.linkage_name, Value.string, name.charCodeAt(0) === 1 ? name.slice(1) : name);
  }

  /** `spelled` is a typed constant: `i32 5`. */
  private constantValue(
    entry: Entry,
    spelled: string | undefined,
    type: MetadataNode | undefined,
    name: number = At.const_value,
  ): void {
    const [typeName, value = ''] = (spelled ?? '').split(' ');
    if (/^i\d+$/.test(typeName) && /^(?:-?\d+|true|false)$/.test(value)) {
      const number = BigInt(value === 'true' ? 1 : value === 'false' ? 0 : value);
      if (this.metadata.isSigned(type)) entry.attributes.push(name, Value.signed, String(number));
      else entry.attributes.push(name, Value.unsigned, String(BigInt.asUintN(Number(typeName.slice(1)), number)));
      return;
    }
    const bits = floatBits(typeName, value);
    if (bits !== undefined) entry.attributes.push(name, Value.unsigned, String(bits));
  }

  private local(node: MetadataNode, entry: Entry): void {
    entry.listed = true;
    entry.parent = this.entry(this.metadata.follow(node, 'scope'));
    if (node.kind === 'LexicalBlock') {
      Object.assign(entry, { tag: Tag.lexical_block, file: NONE, line: 0 });
      return;
    }
    entry.tag = node.kind === 'Label' ? Tag.label : node.raw('arg') ? Tag.formal_parameter : Tag.variable;
    if (node.raw('column')) entry.attributes.push(At.decl_column, Value.number, node.integer('column'));
    this.alignment(node, entry);
    this.reference(entry, At.type, node, 'type');
    this.flag(entry, At.artificial, node.has('Artificial') || node.raw('isArtificial') === 'true');
  }

  private basicType(node: MetadataNode, entry: Entry): void {
    entry.tag = node.constant('tag', Tag) ?? Tag.base_type;
    if (entry.tag !== Tag.base_type) return;
    entry.attributes.push(At.encoding, Value.number, node.constant('encoding', Encoding) ?? 0);
    entry.attributes.push(At.byte_size, Value.number, Math.ceil(node.integer('size') / 8));
    if (node.raw('dataSize')) entry.attributes.push(At.bit_size, Value.number, node.integer('dataSize'));
  }

  private derivedType(node: MetadataNode, entry: Entry, index: number): void {
    const tag = (entry.tag = node.constant('tag', Tag) as number);
    if (node.has('ObjectPointer')) entry.identifier = 'this';
    this.reference(entry, tag === Tag.friend ? At.friend : At.type, node, 'baseType');
    this.access(node, entry);
    if (node.has('StaticMember')) {
      this.flag(entry, At.external, true);
      this.flag(entry, At.declaration, true);
      this.flag(entry, At.artificial, node.has('Artificial'));
      this.constantValue(entry, node.raw('extraData'), this.metadata.follow(node, 'baseType'));
      this.alignment(node, entry);
    } else if (tag === Tag.member || tag === Tag.inheritance) {
      this.member(node, entry);
    } else {
      if (tag === Tag.typedef && this.unit.version >= 5) this.alignment(node, entry);
      if (node.raw('size') && !UNSIZED.has(tag))
        entry.attributes.push(At.byte_size, Value.number, node.integer('size') / 8);
      if (tag === Tag.ptr_to_member_type) this.reference(entry, At.containing_type, node, 'extraData');
      if (tag === Tag.template_alias) this.templateParameters(node, 'extraData', index);
      if (node.raw('dwarfAddressSpace'))
        entry.attributes.push(At.address_class, Value.number, node.integer('dwarfAddressSpace'));
    }
  }

  private member(node: MetadataNode, entry: Entry): void {
    const offset = node.integer('offset');
    if (node.has('Virtual')) {
      // The base lies at the object's address plus a distance that stands `offset` bytes before its virtual table.
      const code = String.fromCharCode;
      const location = code(Op.dup, Op.deref, Op.constu) + unsignedLeb(offset) + code(Op.minus, Op.deref, Op.plus);
      entry.attributes.push(At.data_member_location, Value.expression, location, At.virtuality, Value.number, 1);
    } else if (node.has('BitField')) {
      entry.attributes.push(At.bit_size, Value.number, node.integer('size'), At.data_bit_offset, Value.number, offset);
    } else {
      this.alignment(node, entry);
      entry.attributes.push(At.data_member_location, Value.number, offset / 8);
    }
    this.flag(entry, At.artificial, node.has('Artificial'));
  }

  private compositeType(node: MetadataNode, entry: Entry, index: number): void {
    const tag = (entry.tag = node.constant('tag', Tag) as number);
    this.reference(entry, At.type, node, 'baseType');
    if (tag === Tag.array_type) return this.arrayType(node, entry, index);
    if (tag === Tag.variant_part) return this.variants(node, entry, index);
    const isEnumeration = tag === Tag.enumeration_type;
    const isDeclaration = node.has('FwdDecl');
    // Whether a class has one can depend on where its first virtual function is defined, so it serves only where needed.
    const isToldByName = /^[^<]+$/.test(entry.name) && this.metadata.follow(node, 'scope')?.kind !== 'LexicalBlock';
    if (node.raw('identifier') && !isToldByName) entry.identifier = node.text('identifier');
    this.flag(entry, At.enum_class, node.has('EnumClass'));
    this.flag(entry, At.export_symbols, node.has('ExportSymbols'));
    this.reference(entry, At.containing_type, node, 'vtableHolder');
    if (node.has('TypePassByValue'))
      entry.attributes.push(At.calling_convention, Value.number, Convention.pass_by_value);
    if (node.has('TypePassByReference'))
      entry.attributes.push(At.calling_convention, Value.number, Convention.pass_by_reference);
    if (!isDeclaration || (isEnumeration && node.raw('size')))
      entry.attributes.push(At.byte_size, Value.number, node.integer('size') / 8);
    this.flag(entry, At.declaration, isDeclaration);
    if (isDeclaration) Object.assign(entry, { file: NONE, line: 0 });
    this.access(node, entry);
    this.alignment(node, entry);
    this.templateParameters(node, 'templateParams', index);
    for (const element of inSourceOrder(this.metadata.list(node, 'elements'))) {
      if (isEnumeration) {
        const enumerator = this.child(Tag.enumerator, index);
        const isUnsigned = element.raw('isUnsigned') === 'true';
        enumerator.name = element.text('name');
        enumerator.attributes.push(
          At.const_value,
          isUnsigned ? Value.unsigned : Value.signed,
          element.raw('value') as string,
        );
      } else this.adopt(element, index);
    }
  }

  /** The cases of a Rust enum. One without a value is the default. */
  private variants(node: MetadataNode, entry: Entry, index: number): void {
    const selector = this.metadata.follow(node, 'discriminator');
    if (selector) entry.attributes.push(At.discr, Value.entry, this.describeWithin(selector, index));
    for (const element of this.metadata.list(node, 'elements')) {
      const variant = this.create(Tag.variant, index);
      const value = element.raw('extraData');
      if (value?.[0] === '!') throw new Unsplittable('its debug information has a variant with several values');
      if (selector)
        this.constantValue(this.entries[variant], value, this.metadata.follow(selector, 'baseType'), At.discr_value);
      this.describeWithin(element, variant);
    }
  }

  /** Makes an entry that nothing else can name. */
  private describeWithin(node: MetadataNode, parent: number): number {
    const index = this.create(0, parent);
    this.describe(node, this.entries[index], index);
    return index;
  }

  /** A member that names no scope, such as the pointer to the virtual table, can be one node for several classes. */
  private adopt(element: MetadataNode, parent: number): void {
    if (this.scope(element) !== parent) {
      if (element.kind === 'DerivedType') this.describeWithin(element, parent);
      return;
    }
    const index = this.entry(element);
    if (this.entries[index].listed) return;
    Object.assign(this.entries[index], { parent, listed: true });
    this.entries[parent].children.push(index);
  }

  private arrayType(node: MetadataNode, entry: Entry, index: number): void {
    if (node.has('Vector'))
      entry.attributes.push(At.GNU_vector, Value.flag, 0, At.byte_size, Value.number, node.integer('size') / 8);
    if (this.indexType === NONE) {
      const attributes = [At.byte_size, Value.number, 8, At.encoding, Value.number, Encoding.unsigned];
      this.indexType = this.create(Tag.base_type, NONE);
      Object.assign(this.entries[this.indexType], { name: '__ARRAY_SIZE_TYPE__', attributes });
    }
    for (const dimension of this.metadata.list(node, 'elements')) {
      const subrange = this.child(Tag.subrange_type, index);
      if (dimension.integer('lowerBound') !== 0)
        throw new Unsplittable('its debug information has an array that does not begin at zero');
      const count = dimension.raw('count') ?? '-1';
      subrange.attributes.push(At.type, Value.entry, this.indexType);
      if (/^!\d/.test(count)) this.reference(subrange, At.count, dimension, 'count');
      else if (count !== '-1') subrange.attributes.push(At.count, Value.number, dimension.integer('count'));
    }
  }

  private templateParameters(node: MetadataNode, field: string, parent: number): void {
    for (const parameter of this.metadata.list(node, field)) {
      const isType = parameter.kind === 'TemplateTypeParameter';
      const tag = isType
        ? Tag.template_type_parameter
        : (parameter.constant('tag', Tag) ?? Tag.template_value_parameter);
      const index = this.create(tag, parent);
      const entry = this.entries[index];
      const value = parameter.raw('value') ?? '';
      entry.name = parameter.text('name');
      this.reference(entry, At.type, parameter, 'type');
      this.flag(entry, At.default_value, parameter.raw('defaulted') === 'true' && this.unit.version >= 5);
      const global = GLOBAL.exec(value)?.[1];
      if (tag === Tag.GNU_template_parameter_pack) this.templateParameters(parameter, 'value', index);
      else if (tag === Tag.GNU_template_template_param)
        entry.attributes.push(At.GNU_template_name, Value.string, value.slice(2, -1));
      else if (global === undefined) this.constantValue(entry, value, this.metadata.follow(parameter, 'type'));
      else if (value.endsWith(global)) entry.attributes.push(At.location, Value.address, global);
    }
  }

  private signature(type: MetadataNode, entry: Entry, isPrototyped?: boolean): void {
    const types = this.metadata.tuple(type, 'types');
    const convention = type.constant('cc', Convention) ?? Convention.normal;
    this.referTo(entry, At.type, types[0]);
    this.flag(entry, At.prototyped, this.unit.isC && (isPrototyped ?? !(types.length === 2 && !types[1])));
    if (convention !== Convention.normal) entry.attributes.push(At.calling_convention, Value.number, convention);
    if (isPrototyped === undefined) this.referenceQualifier(type, entry);
  }

  private referenceQualifier(node: MetadataNode, entry: Entry): void {
    this.flag(entry, At.reference, node.has('LValueReference'));
    this.flag(entry, At.rvalue_reference, node.has('RValueReference'));
  }

  private parameters(type: MetadataNode, parent: number): void {
    for (const parameter of this.metadata.tuple(type, 'types').slice(1)) {
      const entry = this.child(parameter ? Tag.formal_parameter : Tag.unspecified_parameters, parent);
      this.referTo(entry, At.type, parameter);
      this.flag(entry, At.artificial, parameter?.has('Artificial') ?? false);
    }
  }

  private subprogram(node: MetadataNode, entry: Entry, index: number): void {
    const { metadata } = this;
    entry.tag = Tag.subprogram;
    if (this.unit.linesOnly) {
      Object.assign(entry, { parent: NONE, file: NONE, line: 0 });
      return;
    }
    const type = metadata.follow(node, 'type');
    const types = type ? metadata.tuple(type, 'types') : [];
    const declaration = metadata.follow(node, 'declaration');
    this.templateParameters(node, 'templateParams', index);
    if (!node.has('Definition') && type) this.parameters(type, index);
    else if (types.length > 1 && !types.at(-1)) this.create(Tag.unspecified_parameters, index);
    if (declaration) {
      const declaredType = metadata.follow(declaration, 'type');
      Object.assign(entry, { parent: NONE, name: '' });
      if (declaration.raw('line') === node.raw('line') && declaration.raw('file') === node.raw('file')) entry.line = 0;
      if (declaredType && metadata.tuple(declaredType, 'types')[0] !== types[0]) this.referTo(entry, At.type, types[0]);
      if (declaration.raw('linkageName') !== node.raw('linkageName')) this.linkageName(node, entry);
      return this.referTo(entry, At.specification, declaration);
    }
    this.linkageName(node, entry);
    if (type) this.signature(type, entry, node.has('Prototyped'));
    if (node.has('Virtual') || node.has('PureVirtual')) {
      const slot = String.fromCharCode(Op.constu) + unsignedLeb(node.integer('virtualIndex'));
      entry.attributes.push(
        At.virtuality,
        Value.number,
        node.has('Virtual') ? 1 : 2,
        At.vtable_elem_location,
        Value.expression,
        slot,
      );
      this.reference(entry, At.containing_type, node, 'containingType');
    }
    this.flag(entry, At.declaration, !node.has('Definition'));
    this.flag(entry, At.artificial, node.has('Artificial'));
    this.flag(entry, At.external, !node.has('LocalToUnit'));
    this.referenceQualifier(node, entry);
    this.flag(entry, At.noreturn, node.has('NoReturn'));
    this.access(node, entry);
    this.flag(entry, At.explicit, node.has('Explicit'));
    this.flag(entry, At.main_subprogram, node.has('MainSubprogram'));
    this.flag(entry, At.deleted, node.has('Deleted') && this.unit.version >= 5);
  }

  private globalVariable(node: MetadataNode, entry: Entry, index: number): void {
    const declaration = this.metadata.follow(node, 'declaration');
    entry.tag = Tag.variable;
    if (declaration) {
      Object.assign(entry, { name: '', file: NONE, line: 0 });
      this.referTo(entry, At.specification, declaration);
      if (declaration.raw('baseType') !== node.raw('type')) this.reference(entry, At.type, node, 'type');
    } else {
      this.reference(entry, At.type, node, 'type');
      this.flag(entry, At.external, node.raw('isLocal') !== 'true');
    }
    this.flag(entry, At.declaration, node.raw('isDefinition') === 'false');
    this.alignment(node, entry);
    this.linkageName(node, entry);
    this.templateParameters(node, 'templateParams', index);
  }
}
