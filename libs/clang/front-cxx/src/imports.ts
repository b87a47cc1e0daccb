/**
 * Clang describes a using-declaration when it parses one, so debug information made on top of a preamble lacks those
 * of the headers. They are taken from a compile of the preamble alone, and put back.
 *
 * Whether a class is described in full depends on the rest of the file. So no class is copied: each compile is made
 * to describe those that the imports lead to, and the copies point to its own.
 */
import type { ScannedModule } from '@defuse/units';

export interface Imports {
  /** In their order, by their numbers in `nodes`. */
  readonly list: readonly number[];
  /** The metadata that they lead to, short of classes, enumerations and the compile unit. */
  readonly nodes: Readonly<Record<number, string>>;
  /** Those classes and enumerations, with their names in C++. */
  readonly types: readonly (readonly [number, string])[];
  readonly unit: number;
}

const REFERENCE = /"[^"]*"|!(\d+)/g;
const NAMED_TYPE = /^(?:distinct )?!DICompositeType\(tag: DW_TAG_(?!array_)([a-z]+)_type/;
const DEFINITION = /^distinct !DI(?:Subprogram|GlobalVariable)\(/;
/** Nodes of these kinds are equal where their texts are. */
const SHARED = /^!(?:\{|DI(?!Loc|Lexical))/;
/** It lies in the main file, which for a preamble is another. */
const BUILT_IN = '!DIDerivedType(tag: DW_TAG_typedef, name: "__builtin_va_list"';
const KEYWORDS: Readonly<Record<string, string>> = { structure: 'struct', enumeration: 'enum' };
const [TYPES, USES] = ['__defuse_types', '__defuse_uses'];

/** Something in the imports cannot be named, or matched. */
class Unmatched extends Error {}

class Nodes {
  constructor(readonly texts: readonly string[]) {}

  text(node: number, field: string): string | undefined {
    return new RegExp(`[( ]${field}: "([^"]*)"`).exec(this.texts[node])?.[1];
  }

  /** NaN if it names none. */
  follow(node: number, field: string): number {
    return Number(new RegExp(`[( ]${field}: !(\\d+)`).exec(this.texts[node])?.[1]);
  }

  list(node: number, field: string): number[] {
    return (this.texts[this.follow(node, field)]?.match(/\d+/g) ?? []).map(Number);
  }

  isFileScope(node: number): boolean {
    return /^(?:distinct )?!DI(?:File|CompileUnit)\(/.test(this.texts[node] ?? '!DIFile(');
  }

  qualifiedName(node: number, unnamed = ''): string {
    if (this.isFileScope(node)) return '';
    const [outer, name] = [this.qualifiedName(this.follow(node, 'scope'), unnamed), this.text(node, 'name')];
    return name === undefined ? outer + unnamed : `${outer}::${name}`;
  }

  /** An import leads to a function's or a variable's definition if the module has one, and else to a declaration. */
  identity(node: number): string | undefined {
    const text = this.texts[node];
    if (text.startsWith(BUILT_IN)) return BUILT_IN;
    // The definition of a static member lies in the scope of its class's namespace.
    if (/^(?:distinct )?!DIGlobalVariable\(/.test(text))
      return text.includes(' declaration: ') ? undefined : this.qualifiedName(node, '::');
    return /^(?:distinct )?!DISubprogram\(/.test(text)
      ? (this.text(node, 'linkageName') ?? this.text(node, 'name'))
      : undefined;
  }
}

const unitOf = ({ namedMetadata }: ScannedModule): number =>
  Number(/\d+/.exec(namedMetadata.get('llvm.dbg.cu') ?? '')?.[0]);

function nameOfType(nodes: Nodes, type: number, user: number): string {
  const [name, tag] = [nodes.text(type, 'name'), (NAMED_TYPE.exec(nodes.texts[type]) as RegExpExecArray)[1]];
  if (name?.startsWith('__va_list')) return '__builtin_va_list';
  // The keyword finds a class that a function hides, as `stat` does.
  if (name !== undefined) return `${KEYWORDS[tag] ?? tag} ${nodes.qualifiedName(type)}`;
  if (nodes.texts[user].includes('tag: DW_TAG_typedef') && nodes.follow(user, 'baseType') === type)
    return nodes.qualifiedName(user);
  throw new Unmatched();
}

function orUndefined<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unmatched) return undefined;
    throw error;
  }
}

/** `alone` is the module of the preamble by itself. Undefined if its imports cannot be carried over. */
export function readImports(alone: ScannedModule): Imports | undefined {
  const [nodes, unit] = [new Nodes(alone.metadata), unitOf(alone)];
  const isOutsideFunctions = (scope: number): boolean =>
    nodes.isFileScope(scope) || nodes.texts[scope].startsWith('!DINamespace');
  const list = nodes.list(unit, 'imports').filter((node) => isOutsideFunctions(nodes.follow(node, 'scope')));
  const [kept, types] = [new Map<number, string>(), new Map<number, string>()];
  const visit = (node: number, user: number): void => {
    const text = nodes.texts[node];
    if (node === unit || kept.has(node) || types.has(node)) return;
    if (NAMED_TYPE.test(text)) types.set(node, nameOfType(nodes, node, user));
    else if (DEFINITION.test(text)) kept.set(node, `=${nodes.identity(node)}`);
    else if (!SHARED.test(text)) throw new Unmatched();
    else {
      const identity = nodes.identity(node);
      kept.set(node, identity === undefined ? text : `${text}\n=${identity}`);
      for (const [, next] of text.matchAll(REFERENCE)) if (next) visit(Number(next), node);
    }
  };
  return orUndefined(() => {
    for (const node of list) visit(node, node);
    return structuredClone({ list, nodes: Object.fromEntries(kept), types: [...types], unit });
  });
}

/** Declarations that have clang describe the types, under names that `restoreImports` finds. */
export function describingText({ list, types }: Imports): string {
  if (list.length === 0) return '';
  const aliases = types.map(([node, name]) => `typedef ${name} __type${node};\n`).join('');
  const uses = types.map(([node]) => `using ${TYPES}::__type${node};\n`).join('');
  return `namespace ${TYPES} {\n${aliases}}\nnamespace ${USES} {\nusing namespace ${TYPES};\n${uses}}\n`;
}

/** The module as the full front end would have described it, or undefined where that is in doubt. */
export function restoreImports(scanned: ScannedModule, imports: Imports): ScannedModule | undefined {
  if (imports.list.length === 0) return scanned;
  const metadata = [...scanned.metadata];
  const [nodes, unit] = [new Nodes(metadata), unitOf(scanned)];
  const [byText, definitions] = [new Map<string, number>(), new Map<string, number>()];
  metadata.forEach((text, node) => {
    if (SHARED.test(text)) byText.set(text, node);
    if (DEFINITION.test(text) || text.startsWith(BUILT_IN)) {
      const identity = `=${nodes.identity(node)}`;
      definitions.set(identity, definitions.has(identity) ? NaN : node);
    }
  });
  const own = nodes.list(unit, 'imports');
  const isOurs = (node: number): boolean => nodes.text(nodes.follow(node, 'scope'), 'name') === USES;
  const places = new Map([[imports.unit, unit]]);
  for (const alias of own.filter(isOurs).map((node) => nodes.follow(node, 'entity'))) {
    let type = alias;
    while (type >= 0 && !NAMED_TYPE.test(metadata[type])) type = nodes.follow(type, 'baseType');
    places.set(Number(nodes.text(alias, 'name')?.slice('__type'.length)), type);
  }
  const add = (text: string): number =>
    byText.get(text) ?? (byText.set(text, metadata.length), metadata.push(text) - 1);
  const place = (node: number): number => {
    if (!places.has(node)) {
      const [text, identity = text] = imports.nodes[node]?.split('\n') ?? ['='];
      const renumber = (whole: string, next?: string): string => (next ? `!${place(Number(next))}` : whole);
      places.set(node, definitions.get(identity) ?? (text[0] === '=' ? NaN : add(text.replace(REFERENCE, renumber))));
    }
    if (Number.isNaN(places.get(node))) throw new Unmatched();
    return places.get(node) as number;
  };
  return orUndefined(() => {
    const all = new Set([...imports.list.map(place), ...own.filter((node) => !isOurs(node))]);
    const list = add(`!{${[...all].map((node) => `!${node}`).join(', ')}}`);
    metadata[unit] = metadata[unit].replace(/ imports: !\d+/, ` imports: !${list}`);
    return { ...scanned, metadata };
  });
}
