/**
 * Rewrites the metadata that code names, so that it holds no name, type, file or line of the source.
 * What is left is what code generation reads: scopes, columns, and each variable's size and sign.
 */
import { fingerprint, Unsplittable } from '@defuse/units';
import { firstLine } from '../table';
import type { Describer } from './describe';
import type { Metadata, MetadataNode } from './metadata';
import type { SlotSizes } from './slot-sizes';

export interface RoutineDraft {
  readonly node: MetadataNode;
  /** Its name in the input. */
  readonly name: string;
  readonly key: string;
  readonly positions: number[];
  readonly locals: MetadataNode[];
  readonly firstLine: number;
  /** The reference to its stand-in file. */
  readonly file: string;
  readonly ranks: Map<number, number>;
}

interface Scope {
  readonly routine: RoutineDraft;
  readonly file: number;
}

const LOCATION = /^(?:distinct )?!DILocation\(line: (\d+)(, (?:column: \d+, )?scope: !(\d+))/;
const CLASS = /^DW_TAG_(?:class|structure|union)_type$/;
const REWRITTEN = /^(?:distinct )?!DI(?:Subprogram|LexicalBlock|LexicalBlockFile|LocalVariable|Label)\(/;

export class Stubs {
  readonly sources: string[];
  readonly routines: RoutineDraft[] = [];
  private readonly scopes: (Scope | undefined)[];
  private readonly added = new Map<string, string>();
  private readonly typeStubs = new Map<MetadataNode, string>();
  private readonly namesakes = new Map<string, number>();
  /** Nodes are numbered as they are first used, so this is the function whose nodes are being rewritten. */
  private user = '';

  /** `owners` gives the function that each subprogram is attached to. `slots` is given for C++. */
  constructor(
    private readonly original: readonly string[],
    private readonly metadata: Metadata,
    private readonly describer: Describer,
    private readonly owners: ReadonlyMap<number, string>,
    private readonly slots?: SlotSizes,
  ) {
    this.sources = [...original];
    this.scopes = new Array<Scope | undefined>(original.length);
  }

  /** A reference to a node with this text. */
  add(source: string): string {
    let reference = this.added.get(source);
    if (reference === undefined) this.added.set(source, (reference = `!${this.sources.push(source) - 1}`));
    return reference;
  }

  rewrite(unit: MetadataNode): void {
    const { original, sources } = this;
    const kept = (field: string): string => `${field}: ${unit.raw(field)}`;
    // This is how LLVM prints it, so that the unit is the same node in the input and in every simplified function.
    sources[unit.number] =
      `distinct !DICompileUnit(${kept('language')}, file: ${this.add('!DIFile(filename: "unit", directory: "")')}, ` +
      `${kept('isOptimized')}, runtimeVersion: 0, ${kept('emissionKind')}, splitDebugInlining: false, nameTableKind: None)`;
    for (const number of this.owners.keys()) this.scope(number);
    for (let number = 0; number < original.length; number++) {
      const source = original[number];
      this.user = this.owners.get(number) ?? this.user;
      const location = LOCATION.exec(source);
      if (location) {
        const line = this.line(this.scope(Number(location[3])), Number(location[1]));
        const digits = source.indexOf('(') + '(line: '.length;
        // A sum of strings would keep its parts alive, for the collector to copy.
        sources[number] = [source.slice(0, digits), line, source.slice(digits + location[1].length)].join('');
      } else if (REWRITTEN.test(source)) {
        sources[number] = this.stub(this.metadata.node(number)) ?? source;
      }
    }
  }

  private scope(number: number): Scope {
    let scope = this.scopes[number];
    if (scope) return scope;
    const node = this.metadata.node(number);
    const file = this.describer.file(this.metadata.follow(node, 'file'));
    if (node.kind === 'Subprogram') scope = { routine: this.routine(node), file };
    else scope = { routine: this.scopeAround(node).routine, file };
    return (this.scopes[number] = scope);
  }

  private scopeAround(node: MetadataNode): Scope {
    return this.scope(Number(node.raw('scope')?.slice(1)));
  }

  private routine(node: MetadataNode): RoutineDraft {
    if (!node.has('Definition')) throw new Unsplittable('its debug information places code in a declaration');
    // What a front end inlined itself has no function, and rustc describes it anew for each caller.
    const name = this.owners.get(node.number) ?? `?${node.raw('linkageName') ?? node.raw('name')} in ${this.user}`;
    // The number that tells same-named statics apart moves with edits elsewhere. A count for each name does not.
    const base = name.replace(/(^|\.)\d+("?)$/, '$1$2');
    const count = this.namesakes.get(base) ?? 0;
    this.namesakes.set(base, count + 1);
    const key = `#${fingerprint(`${base} ${count}`).slice(0, 16)}`;
    const file = this.add(`!DIFile(filename: "${key}", directory: "")`);
    const routine = { node, name, key, positions: [], locals: [], firstLine: firstLine(key), file, ranks: new Map() };
    this.routines.push(routine);
    return routine;
  }

  /** Lines are numbered as they are met, so a blank line or a comment inside a function changes nothing either. */
  private line({ routine, file }: Scope, line: number): number {
    if (line === 0) return 0;
    if (file < 0) throw new Unsplittable('its debug information has a line without a file');
    const position = line * 2 ** 20 + file;
    let rank = routine.ranks.get(position);
    if (rank === undefined) {
      routine.ranks.set(position, (rank = routine.ranks.size));
      routine.positions.push(file, line);
    }
    return routine.firstLine + rank;
  }

  private stub(node: MetadataNode): string | undefined {
    if (node.kind === 'Subprogram') return node.has('Definition') ? this.subprogram(node) : undefined;
    const kept = (field: string): string => (node.raw(field) === undefined ? '' : `, ${field}: ${node.raw(field)}`);
    const around = `scope: ${node.raw('scope')}`;
    const { routine } = this.scopeAround(node);
    if (node.kind === 'LexicalBlockFile')
      return `!DILexicalBlockFile(${around}, file: ${routine.file}${kept('discriminator')})`;
    if (node.kind === 'LexicalBlock') {
      const line = this.line(this.scope(node.number), node.integer('line'));
      return `distinct !DILexicalBlock(${around}, file: ${routine.file}, line: ${line}${kept('column')})`;
    }
    const name = `name: "${routine.locals.push(node) - 1}"`;
    if (node.kind === 'Label') return `!DILabel(${around}, ${name}, file: ${routine.file}, line: 1)`;
    const type = this.metadata.follow(node, 'type');
    return `!DILocalVariable(${name}${kept('arg')}, ${around}${type ? `, type: ${this.typeStub(type, () => this.slots?.bitsOf(routine.name, node.number))}` : ''}${kept('flags')})`;
  }

  private subprogram(node: MetadataNode): string {
    const scope = this.scope(node.number);
    const { key, file } = scope.routine;
    const flags = ['Artificial', 'AllCallsDescribed'].filter((flag) => node.has(flag)).map((flag) => `DIFlag${flag}`);
    const locals = this.metadata
      .list(node, 'retainedNodes')
      .filter(({ kind }) => kind === 'LocalVariable' || kind === 'Label');
    const fields = [
      `name: "${key}", scope: ${file}, file: ${file}, line: ${this.line(scope, node.integer('line'))}`,
      `type: ${this.add('!DISubroutineType(types: !{})')}, scopeLine: ${this.line(scope, node.integer('scopeLine'))}`,
      `flags: ${flags.join(' | ') || 0}, spFlags: DISPFlagDefinition${node.has('Optimized') ? ' | DISPFlagOptimized' : ''}`,
      `unit: ${node.raw('unit')}, retainedNodes: !{${locals.map(({ number }) => `!${number}`).join(', ')}}`,
    ];
    if (node.raw('keyInstructions') === 'true') fields.push('keyInstructions: true');
    return `distinct !DISubprogram(${fields.join(', ')})`;
  }

  /** LLVM treats a variable whose type is basic apart from one whose type only leads to such, so the stub does too. */
  private typeStub(type: MetadataNode, sizeOfSlot: () => number | undefined): string {
    let stub = this.typeStubs.get(type);
    if (stub !== undefined) return stub;
    let sized: MetadataNode | undefined = type;
    while (sized?.kind === 'DerivedType' && !sized.raw('size')) sized = this.metadata.follow(sized, 'baseType');
    const ownSize = CLASS.test(sized?.raw('tag') ?? '') ? sizeOfSlot() : undefined;
    const encoding =
      this.metadata.underlying(type)?.raw('encoding') ??
      (this.metadata.isSigned(type) ? 'DW_ATE_signed' : 'DW_ATE_unsigned');
    stub = this.add(`!DIBasicType(size: ${ownSize ?? sized?.integer('size') ?? 0}, encoding: ${encoding})`);
    if (type.kind !== 'BasicType') stub = this.add(`!DIDerivedType(tag: DW_TAG_typedef, baseType: ${stub})`);
    if (ownSize === undefined) this.typeStubs.set(type, stub);
    return stub;
  }
}
