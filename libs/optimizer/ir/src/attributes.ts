import { quote } from './names';
import type { Type } from './types';

export interface Attribute {
  readonly name: string;
  /** `"name"="value"`, as opposed to a keyword. */
  readonly quoted?: boolean;
  /** A quoted attribute's value, `4` of `align 4`, or what stands in the parentheses of `memory(argmem: read)`. */
  readonly value?: string;
  /** Of `byval(T)` and its like. */
  readonly type?: Type;
}

/** `attributes #N = { … }`. */
export class AttributeGroup {
  constructor(
    readonly number: number,
    public attributes: readonly Attribute[],
  ) {}
}

export function spellAttribute({ name, quoted, value, type }: Attribute, inGroup = false): string {
  if (quoted) return value === undefined ? quote(name) : `${quote(name)}=${quote(value)}`;
  if (type) return `${name}(${type})`;
  if (value === undefined) return name;
  if (inGroup && (name === 'align' || name === 'alignstack')) return `${name}=${value}`;
  return name === 'align' ? `align ${value}` : `${name}(${value})`;
}

/** The attributes of a function, a result or a parameter. It never changes: `with` and `without` give new sets. */
export class AttributeSet {
  static readonly empty = new AttributeSet([]);
  private spelling: string | undefined;

  constructor(private readonly entries: readonly (Attribute | AttributeGroup)[]) {}

  /** A string stands for a keyword, such as `nounwind`. */
  static of(...attributes: (string | Attribute)[]): AttributeSet {
    return new AttributeSet(attributes.map((entry) => (typeof entry === 'string' ? { name: entry } : entry)));
  }

  /** With the groups expanded. */
  get all(): Attribute[] {
    return this.entries.flatMap((entry) => (entry instanceof AttributeGroup ? entry.attributes : entry));
  }

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  get(name: string): Attribute | undefined {
    for (let index = this.entries.length - 1; index >= 0; index--) {
      const entry = this.entries[index];
      if (entry instanceof AttributeGroup) {
        const found = entry.attributes.findLast((attribute) => attribute.name === name);
        if (found) return found;
      } else if (entry.name === name) return entry;
    }
    return undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  with(attribute: string | Attribute): AttributeSet {
    const added = typeof attribute === 'string' ? { name: attribute } : attribute;
    return new AttributeSet([...this.without(added.name).entries, added]);
  }

  without(name: string): AttributeSet {
    return this.has(name) ? new AttributeSet(this.all.filter((attribute) => attribute.name !== name)) : this;
  }

  /** Each attribute with a space before it. */
  toString(): string {
    return (this.spelling ??= this.entries
      .map((entry) => (entry instanceof AttributeGroup ? ` #${entry.number}` : ` ${spellAttribute(entry)}`))
      .join(''));
  }
}
