/**
 * Even a stub costs its signature's types, a constructor's members and a class's virtual table. So a partial compile
 * leaves out the definitions that nothing in it uses. It is taken only if its module shows that nothing did.
 */
import type { Global, Module } from '@defuse/units';
import type { Definition } from './definitions';
import type { Outline } from './outline';
import { isEager, referencesOf, type SymbolGraph } from './symbol-graph';
import { mayStandFor, pathOf, pathOfGlobal, type Path } from './symbols';

/** All definitions of one name, which symbols do not tell apart. */
interface Family extends Path {
  readonly symbols: string[];
  readonly bringsClass?: boolean;
}

/** The first virtual function that is defined outside its class brings these with it. */
const OF_A_CLASS = /^("?)_ZT[VITS]/;
const COMES_WITH_OTHERS = /^"?_ZT[VITSChvc]/;
const keyOf = ({ name, owner }: Path): string => `${owner} ${name}`;

function byKey(definitions: readonly Definition[]): Map<string, Definition[]> {
  const groups = new Map<string, Definition[]>();
  for (const each of definitions) groups.set(keyOf(each), [...(groups.get(keyOf(each)) ?? []), each]);
  return groups;
}

export class Omissions {
  private readonly omitted = new Map<string, Family>();
  private readonly byName = new Map<string, Family[]>();
  private readonly reached = new Set<string>();

  /** `isStub` tells a function whose calls a partial compile does not make. */
  constructor(
    private readonly whole: SymbolGraph,
    outlines: readonly [Outline, Outline],
    headerWords: string,
    private readonly isStub: (name: string) => boolean,
  ) {
    const [was, is] = outlines.map(({ definitions }) => byKey(definitions));
    const families = [...was].flatMap(([key, all]): Family[] => {
      const [{ name, owner, bringsClass }] = all;
      const isKnownElsewhere = bringsClass && headerWords.includes(` ${owner} `);
      return is.get(key)?.length === all.length && !isKnownElsewhere ? [{ name, owner, bringsClass, symbols: [] }] : [];
    });
    for (const family of families) this.byName.set(family.name, [...(this.byName.get(family.name) ?? []), family]);
    for (const global of whole.globals.values())
      if (global.definition) for (const { symbols } of this.familiesOf(pathOfGlobal(global))) symbols.push(global.name);
    for (const family of families) {
      if (family.bringsClass || family.symbols.some((name) => isEager(whole.globals.get(name))))
        this.omitted.set(keyOf(family), family);
    }
    const staysAnyway = (global: Global): boolean =>
      !COMES_WITH_OTHERS.test(global.name) &&
      !this.familiesOf(pathOfGlobal(global)).some((each) => this.omitted.has(keyOf(each)));
    this.reach(
      [...whole.globals.values()]
        .filter(isEager)
        .filter(staysAnyway)
        .flatMap(({ name }) => name),
    );
  }

  get count(): number {
    return this.omitted.size;
  }

  within({ definitions }: Outline): Definition[] {
    return definitions.filter((each) => this.omitted.has(keyOf(each)));
  }

  /** For a body that is compiled. `symbols` are its functions, and `words` those that it did not spell before. */
  keepBody(path: Path, symbols: readonly string[], words: Iterable<string>): void {
    const named = [...words].flatMap((word) => this.byName.get(word) ?? []).filter(({ bringsClass }) => !bringsClass);
    const own = this.omitted.get(keyOf(path));
    const calls = symbols.flatMap((name) => referencesOf(this.whole.globals.get(name)));
    this.reach([...calls, ...[...named, ...(own ? [own] : [])].flatMap((family) => this.keep(family))]);
  }

  /** Keeps those that the modules use. Returns whether there were any. */
  keepUsedBy(modules: readonly Module[]): boolean {
    const { count, whole } = this;
    for (const { name, definition, linkage } of count > 0 ? modules.flatMap(({ globals }) => globals) : []) {
      if (definition && linkage !== 'available_externally') continue;
      const [known, path] = [whole.globals.get(name), pathOf(name)];
      // The symbol of an unused function is not known, and its class may go by another name.
      const namesakes = known ? this.familiesOf(path) : (this.byName.get(path?.name ?? '?') ?? []);
      if (!known || known.definition) this.reach(namesakes.flatMap((family) => this.keep(family)));
      if (!isEager(known)) continue;
      this.reach([name]);
      if (this.count === count) this.keepAll();
    }
    return this.count < count;
  }

  keepAll(): void {
    this.omitted.clear();
  }

  private familiesOf(path: Path | undefined): Family[] {
    return (path && this.byName.get(path.name)?.filter((family) => mayStandFor(family, path))) ?? [];
  }

  /** Returns what comes with it. */
  private keep(family: Family): string[] {
    if (!this.omitted.delete(keyOf(family)) || family.bringsClass) return [];
    const table = new RegExp(`^"?_ZTV.*\\d${family.owner}E?"?$`);
    const tables = family.symbols.flatMap((name) => this.whole.usersOf(name)).filter(({ name }) => table.test(name));
    return [...family.symbols, ...tables.map(({ name }) => name)];
  }

  /** This foresees what `keepUsedBy` would find, and so saves a round. */
  private reach(names: readonly string[]): void {
    const pending = [...names];
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      const global = this.whole.globals.get(name);
      if (!global?.definition || this.reached.has(name)) continue;
      this.reached.add(name);
      if (isEager(global)) {
        const families = this.familiesOf(pathOfGlobal(global)).filter(({ bringsClass }) => !bringsClass);
        pending.push(name.replace(OF_A_CLASS, '$1_ZTV'), ...families.flatMap((family) => this.keep(family)));
      }
      if (!this.isStub(name)) for (const each of referencesOf(global)) pending.push(each);
    }
  }
}
