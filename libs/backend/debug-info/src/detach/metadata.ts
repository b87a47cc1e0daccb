/** Reads metadata nodes as LLVM prints them. */
import { skipNested, unquote, Unsplittable } from '@defuse/units';

/** A field that is not listed might say something that the object would lose. */
const KNOWN_FIELDS = new Set(
  (
    'align annotations arg baseType cc checksum checksumkind column containingType count dataSize declaration defaulted ' +
    'directory discriminator dwarfAddressSpace elements emissionKind encoding entity enumKind enums exportSymbols expr ' +
    'extraData file filename flags globals identifier imports isArtificial isDefinition isLocal isOptimized isUnsigned ' +
    'keyInstructions language line linkageName lowerBound name nameTableKind offset producer retainedNodes retainedTypes ' +
    'runtimeVersion scope scopeLine size spFlags splitDebugInlining tag templateParams thisAdjustment type types unit ' +
    'value var virtualIndex vtableHolder'
  ).split(' '),
);

export class MetadataNode {
  /** Without its `DI`: `Subprogram`. */
  readonly kind: string;
  private readonly fields = new Map<string, string>();

  constructor(
    readonly number: number,
    source: string,
  ) {
    const open = source.indexOf('(');
    this.kind = source.slice(source.indexOf('!') + 3, open);
    for (let at = open + 1; at < source.length - 1;) {
      const colon = source.indexOf(':', at);
      const end = skipNested(source, colon + 2, ',');
      const name = source.slice(at, colon);
      if (!KNOWN_FIELDS.has(name)) throw new Unsplittable(`its debug information uses '${name}' in DI${this.kind}`);
      this.fields.set(name, source.slice(colon + 2, end));
      at = end + 2;
    }
  }

  /** The field as it is spelled. */
  raw(name: string): string | undefined {
    return this.fields.get(name);
  }

  text(name: string): string {
    return unquote(this.fields.get(name) ?? '');
  }

  integer(name: string): number {
    const value = Number(this.fields.get(name) ?? 0);
    if (!Number.isSafeInteger(value)) throw new Unsplittable(`its debug information has a computed or huge '${name}'`);
    return value;
  }

  /** Whether `flags` or `spFlags` has the flag, which is named without its prefix. */
  has(flag: string): boolean {
    const holds = (flags: string | undefined): boolean => flags !== undefined && `${flags} `.includes(`Flag${flag} `);
    return holds(this.fields.get('flags')) || holds(this.fields.get('spFlags'));
  }

  /** The number of a constant such as `DW_TAG_member`. */
  constant(name: string, numbers: Readonly<Record<string, number>>): number | undefined {
    const spelled = this.fields.get(name);
    if (spelled === undefined) return undefined;
    const number = /^\d+$/.test(spelled) ? Number(spelled) : numbers[spelled.slice(spelled.indexOf('_', 3) + 1)];
    if (number === undefined) throw new Unsplittable(`its debug information uses ${spelled}`);
    return number;
  }
}

export class Metadata {
  private readonly nodes: (MetadataNode | undefined)[];

  constructor(private readonly sources: readonly string[]) {
    this.nodes = new Array<MetadataNode | undefined>(sources.length);
  }

  node(number: number): MetadataNode {
    return (this.nodes[number] ??= new MetadataNode(number, this.sources[number]));
  }

  /** The node that a field names, if it names one. */
  follow(node: MetadataNode, field: string): MetadataNode | undefined {
    const spelled = node.raw(field);
    return spelled?.[0] === '!' ? this.node(Number(spelled.slice(1))) : undefined;
  }

  /** The members of the tuple that a field names. A null member is undefined. */
  tuple(node: MetadataNode, field: string): (MetadataNode | undefined)[] {
    const spelled = node.raw(field);
    if (spelled?.[0] !== '!') return [];
    const members = this.sources[Number(spelled.slice(1))].match(/\d+|null/g) ?? [];
    return members.map((member) => (member === 'null' ? undefined : this.node(Number(member))));
  }

  list(node: MetadataNode, field: string): MetadataNode[] {
    return this.tuple(node, field).filter((member) => member !== undefined);
  }

  /** What a type comes down to below its typedefs and qualifiers, and below an enumeration. */
  underlying(type: MetadataNode | undefined): MetadataNode | undefined {
    let inner = type;
    while (inner && /typedef|const_|volatile_|restrict_|atomic_|_alias|enumeration_/.test(inner.raw('tag') ?? '')) {
      const base = this.follow(inner, 'baseType');
      if (!base) break;
      inner = base;
    }
    return inner;
  }

  /** Whether a constant of this type extends with its sign. */
  isSigned(type: MetadataNode | undefined): boolean {
    const inner = this.underlying(type);
    return (
      inner?.raw('tag') === 'DW_TAG_enumeration_type' || (inner?.raw('encoding') ?? '').startsWith('DW_ATE_signed')
    );
  }
}
