/** A module's globals, with what leads to what. */
import { isDiscardable, type Global, type Module } from '@defuse/units';
import { isScaffolding } from './blank';

export const isAnonymous = (name: string): boolean => name.startsWith('.c.');
export const referencesOf = (global: Global | undefined): readonly string[] => global?.definition?.references ?? [];
/** Clang emits it at the end of the file, once something has named it. */
export const isDeferred = (global: Global | undefined): boolean => !!global?.definition && isDiscardable(global);
/** Clang emits it whether or not anything names it. */
export const isEager = (global: Global | undefined): boolean => !!global?.definition && !isDiscardable(global);

/** The list of annotated things, or one of its strings. No object holds them. */
export function isAnnotation({ name, placed, linkage, definition }: Global): boolean {
  const isString = placed && linkage === 'private' && !!definition?.text.includes('section "llvm.metadata"');
  return isString || name === 'llvm.global.annotations';
}

/** The whole file and the partial compile, each without the edit and with it. */
export type Graphs = Readonly<Record<'whole' | 'merged' | 'before' | 'after', SymbolGraph>>;

const graphs = new WeakMap<Module, SymbolGraph>();

export class SymbolGraph {
  readonly globals = new Map<string, Global>();
  private users?: Map<string, Global[]>;
  private places?: Map<string, number>;
  private reached?: Set<string>;

  private constructor(readonly module: Module) {
    for (const global of module.globals)
      if (!isScaffolding(global.name) && !isAnnotation(global)) this.globals.set(global.name, global);
  }

  static of(module: Module): SymbolGraph {
    const graph = graphs.get(module) ?? new SymbolGraph(module);
    graphs.set(module, graph);
    return graph;
  }

  usersOf(name: string): readonly Global[] {
    if (!this.users) {
      this.users = new Map();
      for (const user of this.globals.values()) {
        for (const used of referencesOf(user))
          if (used !== user.name) (this.users.get(used) ?? this.users.set(used, []).get(used))?.push(user);
      }
    }
    return this.users.get(name) ?? [];
  }

  annotated(): string[] {
    const list = this.module.globals.find(({ name }) => name === 'llvm.global.annotations');
    return referencesOf(list).filter((name) => this.globals.has(name));
  }

  /** Functions stand in the order in which clang first met them. */
  placeOf(name: string): number {
    this.places ??= new Map([...this.globals.keys()].map((each, at) => [each, at]));
    return this.places.get(name) ?? Infinity;
  }

  /** What the definitions that must be emitted lead to. */
  named(): ReadonlySet<string> {
    return (this.reached ??= this.closureOf(
      this.module.globals.filter(isEager).flatMap((each) => [each.name, ...referencesOf(each)]),
    ));
  }

  get functionCount(): number {
    return this.module.globals.filter(({ traits }) => traits).length;
  }

  /** About how many functions a partial compile emits for these: the inline ones and the instances that they lead to. */
  countBehind(names: readonly string[]): number {
    const own = new Set(names);
    const isShared = (name: string): boolean => this.globals.get(name)?.linkage.endsWith('_odr') ?? false;
    return [...this.closureOf(names, (name) => own.has(name) || isShared(name))].filter(
      (name) => this.globals.get(name)?.traits,
    ).length;
  }

  closureOf(names: Iterable<string>, follows: (name: string) => boolean = () => true): Set<string> {
    const reached = new Set([...names].filter(follows));
    for (const name of reached)
      for (const next of referencesOf(this.globals.get(name))) if (follows(next)) reached.add(next);
    return reached;
  }
}
