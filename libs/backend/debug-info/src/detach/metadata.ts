/** Reads metadata nodes as LLVM prints them. */
import { skipNested, unquote, Unsplittable } from '@defuse/units';

/** A field that is not listed might say something that the object would lose. */
const KNOWN_FIELDS = (
  'align annotations arg baseType cc checksum checksumkind column containingType count dataSize declaration defaulted ' +
  'directory discriminator dwarfAddressSpace elements emissionKind encoding entity enumKind enums exportSymbols expr ' +
  'extraData file filename flags globals identifier imports isArtificial isDefinition isLocal isOptimized isUnsigned ' +
  'keyInstructions language line linkageName lowerBound name nameTableKind offset producer retainedNodes retainedTypes ' +
  'runtimeVersion scope scopeLine size spFlags splitDebugInlining tag templateParams thisAdjustment type types unit ' +
  'value var virtualIndex vtableHolder'
).split(' ');

const FIELD_NUMBERS = new Map(KNOWN_FIELDS.map((name, number) => [name, number]));

/** Few combinations occur, and each in many nodes. */
const FLAGS = new Map<string, ReadonlySet<string>>();

function flagsIn(...fields: (string | undefined)[]): ReadonlySet<string> {
  const spelled = fields.join(' ');
  if (!FLAGS.has(spelled)) FLAGS.set(spelled, new Set(spelled.match(/(?<=Flag)\w+/g)));
  return FLAGS.get(spelled) as ReadonlySet<string>;
}

/** Most values are one word. */
function skipValue(source: string, start: number): number {
  for (let at = start; at < source.length - 1; at++) {
    const character = source[at];
    if (character === ',') return at;
    if (character === '"' || character === '(' || character === '{' || character === '<' || character === '[')
      return skipNested(source, at, ',');
  }
  return source.length - 1;
}

/**
 * The fields of all nodes, each as its number and where its value starts and ends. A file has some hundred thousand
 * nodes, and the collector would copy a map and its strings for each.
 */
class Fields {
  words = new Int32Array(1024);
  length = 0;

  add(field: number, start: number, end: number): void {
    if (this.length + 3 > this.words.length) {
      const larger = new Int32Array(2 * this.words.length);
      larger.set(this.words);
      this.words = larger;
    }
    this.words[this.length++] = field;
    this.words[this.length++] = start;
    this.words[this.length++] = end;
  }
}

export class MetadataNode {
  /** Without its `DI`: `Subprogram`. */
  readonly kind: string;
  private readonly firstWord: number;
  private readonly endWord: number;
  private flags?: ReadonlySet<string> = undefined;

  constructor(
    readonly number: number,
    private readonly source: string,
    private readonly fields: Fields,
  ) {
    const open = source.indexOf('(');
    this.kind = source.slice(source.indexOf('!') + 3, open);
    this.firstWord = fields.length;
    for (let at = open + 1; at < source.length - 1;) {
      const colon = source.indexOf(':', at);
      const end = skipValue(source, colon + 2);
      const name = source.slice(at, colon);
      const field = FIELD_NUMBERS.get(name);
      if (field === undefined) throw new Unsplittable(`its debug information uses '${name}' in DI${this.kind}`);
      fields.add(field, colon + 2, end);
      at = end + 2;
    }
    this.endWord = fields.length;
  }

  /** The field as it is spelled. */
  raw(name: string): string | undefined {
    const field = FIELD_NUMBERS.get(name);
    const { words } = this.fields;
    for (let at = this.firstWord; at < this.endWord; at += 3)
      if (words[at] === field) return this.source.slice(words[at + 1], words[at + 2]);
    return undefined;
  }

  text(name: string): string {
    return unquote(this.raw(name) ?? '');
  }

  integer(name: string): number {
    const value = Number(this.raw(name) ?? 0);
    if (!Number.isSafeInteger(value)) throw new Unsplittable(`its debug information has a computed or huge '${name}'`);
    return value;
  }

  /** Whether `flags` or `spFlags` has the flag, which is named without its prefix. */
  has(flag: string): boolean {
    this.flags ??= flagsIn(this.raw('flags'), this.raw('spFlags'));
    return this.flags.has(flag);
  }

  /** The number of a constant such as `DW_TAG_member`. */
  constant(name: string, numbers: Readonly<Record<string, number>>): number | undefined {
    const spelled = this.raw(name);
    if (spelled === undefined) return undefined;
    const number = /^\d+$/.test(spelled) ? Number(spelled) : numbers[spelled.slice(spelled.indexOf('_', 3) + 1)];
    if (number === undefined) throw new Unsplittable(`its debug information uses ${spelled}`);
    return number;
  }
}

export class Metadata {
  private readonly nodes: (MetadataNode | undefined)[];
  private readonly fields = new Fields();

  constructor(private readonly sources: readonly string[]) {
    this.nodes = new Array<MetadataNode | undefined>(sources.length);
  }

  node(number: number): MetadataNode {
    return (this.nodes[number] ??= new MetadataNode(number, this.sources[number], this.fields));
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
