/**
 * Applies an edit of C++ bodies to the whole file's table. Two partial compiles show the edit: one of the old bodies
 * and one of the new. What the second gains is added. What it loses may still be held by a body that neither saw.
 */
import { At, Tag } from '../dwarf';
import { EntrySet, attributeOf, NONE, withSortedLists } from '../table';
import type { DebugTable, Entry, Routine } from '../table';
import { Conflict, Draft, GONE } from './draft';
import {
  Catalogue,
  editedFilesOf,
  isClass,
  isDeclaration,
  isDefinedClass,
  isInstance,
  isMemberFunction,
  Matcher,
  type LineMap,
} from './matcher';
import { checkSharedTypedefs } from './shared-typedefs';

export interface BodyEdit {
  /** From the old text to the new, and back. */
  readonly forward: LineMap;
  readonly backward: LineMap;
  /** The new text's MD5, in hexadecimal. */
  readonly checksum: string;
  /** The functions whose code is new. */
  readonly renewed: ReadonlySet<string>;
  /** The partial compiles may lack instances that no function of the file leads to. */
  readonly lacksInstances: boolean;
  /** Whether the module still defines a function or variable. */
  defines(name: string): boolean;
  /** Whether the new bodies' compile gave the function the code that the module has for it. */
  hasSameCode(name: string): boolean;
  /** Whether clang emits the function at the end of the file. */
  isDeferred(name: string): boolean;
  /** Whether the bodies may need a class of this name complete, though they do not describe it: only now, or no more. */
  isGained(name: string): boolean;
  isLost(name: string): boolean;
  /** The names of those that any body of the old text may need. */
  needed(): ReadonlySet<string>;
}

/** Why there is no table. Compiling bodies that lead to these functions, or that spell these words, may settle it. */
export interface Undecided {
  readonly reason: string;
  readonly functions: readonly string[];
  readonly words: readonly string[];
}

const catalogues = new WeakMap<DebugTable, Catalogue>();
const storageOf = (entry: Entry): string => attributeOf(entry, At.location) as string;
const isImport = ({ tag }: Entry): boolean => tag === Tag.imported_declaration || tag === Tag.imported_module;

/** Imports outside functions are declarations of the file, which the edit leaves alone. */
function retainedByBodies({ entries, retained }: DebugTable): number[] {
  return retained.filter((at) => !isImport(entries[at]) || entries[entries[at].parent]?.tag === Tag.subprogram);
}

/** By their indexes in the whole file's table, those in a partial one. */
function matchesOf(matcher: Matcher, indexes: Iterable<number>): Map<number, number> {
  return new Map([...indexes].flatMap((at) => (matcher.match(at) >= 0 ? [[matcher.match(at), at] as const] : [])));
}

function classesOf(matcher: Matcher, picks: (entry: Entry) => boolean): Map<number, number> {
  const { entries } = matcher.table;
  return matchesOf(
    matcher,
    [...entries.keys()].filter((at) => picks(entries[at])),
  );
}

/** What a class says of a member depends on whether that was instantiated by then: a function's place, a constant's value. */
function membersOf(
  { entries }: DebugTable,
  index: number,
  lines?: LineMap,
  isEditedFile: readonly boolean[] = [],
): string[] {
  const spell = ({ file, line, attributes }: Entry): string =>
    `${attributes.length} ${lines && isEditedFile[file] ? lines.lineOf(line) : line}`;
  return entries[index].children.map((child) => spell(entries[child]));
}

class Merge {
  private readonly catalogue: Catalogue;
  private readonly edited: ReadonlySet<string>;
  private readonly before: Matcher;
  /** Of the old bodies' entries, it matches only those that can outlive them. */
  private readonly lasting: Matcher;
  private readonly after: Matcher;
  private readonly draft: Draft;
  private readonly early = new Map<DebugTable, EntrySet>();
  /** What the old bodies had the compiler retain or define, and the new ones do not. */
  private readonly released: number[] = [];
  private readonly undefinedClasses: number[] = [];
  /** The classes that the new bodies may need complete. Only a compile that describes them shows it. */
  private readonly mayBeNeeded: number[] = [];

  constructor(
    private readonly whole: DebugTable,
    before: DebugTable,
    after: DebugTable,
    private readonly edit: BodyEdit,
  ) {
    const { forward, backward } = edit;
    this.catalogue = catalogues.get(whole) ?? new Catalogue(whole);
    catalogues.set(whole, this.catalogue);
    const isEditedFile = editedFilesOf(whole, forward);
    const isEdited = ({ name, positions }: Routine): boolean =>
      edit.renewed.has(name) ||
      positions.some((line, at) => at % 2 === 1 && isEditedFile[positions[at - 1]] && forward.isEdited(line));
    this.edited = new Set(whole.routines.filter(isEdited).map(({ name }) => name));
    const unmoved = { ...forward, lineOf: (line: number): number => line };
    this.before = new Matcher(this.catalogue, before, { ...unmoved, isEdited: () => false }, new Set());
    this.lasting = new Matcher(this.catalogue, before, unmoved, this.edited);
    this.after = new Matcher(this.catalogue, after, backward, this.edited);
    this.draft = new Draft(whole, this.after, forward, edit.checksum);
  }

  run(): DebugTable | Undecided {
    const { whole, draft } = this;
    const taken = this.takeRoutines();
    this.mergeClasses();
    if (this.mayBeNeeded.length > 0) return this.undecided(this.mayBeNeeded, (name) => `need ${name} complete`);
    const names = new Set(taken.map(({ name }) => name));
    const routines = [
      ...whole.routines.flatMap((each) =>
        names.has(each.name) || !this.edit.defines(each.name) ? [] : draft.moved(each),
      ),
      ...taken.map((routine) => draft.routine(routine)),
    ];
    const [variables, retained] = [this.mergeVariables(), this.mergeRetained()];
    draft.fill();
    if (this.edit.lacksInstances && draft.instantiated.length > 0)
      throw new Conflict(`${draft.instantiated[0].name} depends on what the file instantiates`);
    const { entries, files } = draft;
    const roots = [...routines.flatMap(({ entry, locals }) => [entry, ...locals]), ...variables, ...retained];
    const reached = new EntrySet(entries, roots).addReachable();
    for (const index of reached.order)
      if (entries[index] === GONE) throw new Conflict('an edited type is used elsewhere');
    const needed = draft.declared.length > 0 ? this.edit.needed() : undefined;
    const risky = draft.declared.find(({ name }) => needed?.has(name));
    if (risky) throw new Conflict(`another body may need ${risky.name} complete`);
    // An enumeration is retained whenever anything describes it.
    const stays = (index: number): boolean => entries[index].tag === Tag.enumeration_type && reached.has(index);
    const open = [
      ...this.released.filter((at) => !stays(at)),
      ...this.undefinedClasses.filter((at) => reached.has(at)),
    ];
    if (open.length > 0) return this.undecided(open, (name) => `remove the last use of ${name}`);
    return withSortedLists({
      ...whole,
      files,
      entries,
      routines,
      variables,
      retained: [...retained, ...this.released],
    });
  }

  /** The fresh routines that are new, edited, or made from the types of an edited one. */
  private takeRoutines(): Routine[] {
    const { catalogue, before, after, draft, edit } = this;
    const old = new Map(before.table.routines.map(({ name, entry }) => [name, entry]));
    const taken = after.table.routines.filter(({ name, entry }) => {
      if (name[0] === '?') throw new Conflict('a function is described without code');
      if (!edit.defines(name)) return false;
      if (!catalogue.routines.has(name)) return true;
      const was = old.get(name);
      if (!this.edited.has(name) && (was === undefined || after.match(entry) >= 0)) return false;
      if (was !== undefined && before.match(was) >= 0) return true;
      if (this.edited.has(name)) throw new Conflict(`${name} is described differently among the other bodies`);
      return false;
    });
    const unfit = taken.find(({ name }) => !edit.hasSameCode(name));
    if (unfit) throw new Conflict(`the lines of ${unfit.name} would not fit its code`);
    const entryOf = new Map(taken.map(({ name, entry }) => [name, entry]));
    for (const { name, entry } of this.whole.routines) {
      const fresh = entryOf.get(name);
      if (fresh === undefined && edit.defines(name)) {
        if (this.edited.has(name)) throw new Conflict(`${name} lies on an edited line, and was not compiled`);
        continue;
      }
      for (const index of [entry, ...catalogue.within(entry)]) draft.entries[index] = GONE;
      if (fresh !== undefined) draft.replace(fresh, entry);
    }
    this.checkImports(taken.flatMap(({ name }) => (catalogue.routines.has(name) ? [] : name)));
    return taken;
  }

  /** An import leads to a definition if the file has one, and else to a declaration. */
  private checkImports(added: readonly string[]): void {
    const { entries, retained } = this.whole;
    for (const index of added.length > 0 ? retained : []) {
      const target = entries[attributeOf(entries[index], At.import) as number] as Entry | undefined;
      const name = target && ((attributeOf(target, At.linkage_name) as string | undefined) ?? target.name);
      if (name !== undefined && added.includes(name))
        throw new Conflict(`${target?.name} is named by a using-declaration, and now has code`);
    }
  }

  private mergeClasses(): void {
    const { whole, after, draft, edit } = this;
    const [was, is] = [classesOf(this.lasting, isDefinedClass), classesOf(after, isDefinedClass)];

    for (const [place, index] of is) {
      const { name } = whole.entries[place];
      const old = was.get(place);
      if (isDeclaration(whole.entries[place])) {
        if (old !== undefined) throw new Conflict(`${name} is only declared among the other bodies`);
        draft.define(index, place);
        continue;
      }
      if (isInstance(whole.entries, place)) this.mergeInstance(place, old, index);
    }
    for (const place of was.keys()) if (!is.has(place)) this.undefinedClasses.push(place);
    const described = classesOf(after, isClass);
    whole.entries.forEach((entry, place) => {
      if (!isClass(entry) || is.has(place)) return;
      if (!isDeclaration(entry) && edit.isLost(entry.name)) this.undefinedClasses.push(place);
      if (isDeclaration(entry) && edit.isGained(entry.name) && !described.has(place)) this.mayBeNeeded.push(place);
    });
  }

  /** Code that is not deferred has a class described before any template's functions are instantiated. */
  private isEarly(table: DebugTable, index: number | undefined): boolean {
    const { whole, edit, edited } = this;
    let early = this.early.get(table);
    if (!early) {
      const routines = table.routines.filter(
        ({ name }) => !edit.isDeferred(name) && !(table === whole && edited.has(name)),
      );
      early = new EntrySet(
        table.entries,
        routines.flatMap(({ entry, locals }) => [entry, ...locals]),
      ).addReachable();
      this.early.set(table, early);
    }
    return index !== undefined && early.has(index);
  }

  /** The three indexes are those of one class, which the old bodies need not define. */
  private mergeInstance(place: number, old: number | undefined, index: number): void {
    const { whole, before, after, draft } = this;
    const { name, children } = whole.entries[place];
    const conflict = (): Conflict => new Conflict(`the members of ${name} depend on when it is described`);
    const [known, members] = [
      membersOf(whole, place),
      membersOf(after.table, index, this.edit.backward, after.isEditedFile),
    ];
    const isEarly = this.isEarly(after.table, index);
    const mayDiffer = isEarly
      ? known.join() !== members.join()
      : children.some((at) => isMemberFunction(whole.entries[at]));
    if (isEarly !== this.isEarly(before.table, old) && mayDiffer && !this.isEarly(whole, place)) throw conflict();
    const earlier = old === undefined ? members : membersOf(before.table, old);
    if (earlier.length !== members.length) throw conflict();
    after.table.entries[index].children.forEach((child, at) => {
      if (members[at] === earlier[at] || members[at] === known[at]) return;
      if (earlier[at] !== known[at] || !isMemberFunction(whole.entries[children[at]])) throw conflict();
      draft.instantiate(child, children[at]);
    });
  }

  private mergeVariables(): number[] {
    const { whole, before, lasting, after, draft, edit } = this;
    const ended = new Set(
      before.table.variables.filter((at) => lasting.match(at) === NONE).map((at) => before.match(at)),
    );
    const kept = whole.variables.filter((at) => !ended.has(at) && edit.defines(storageOf(whole.entries[at])));
    const known = new Set(kept.map((at) => storageOf(whole.entries[at])));
    const isNew = (name: string): boolean => !known.has(name) && edit.defines(name);
    const added = after.table.variables.filter((at) => isNew(storageOf(after.table.entries[at])));
    for (const index of added) this.checkNamesake(index);
    return [...kept, ...added.map((index) => draft.reserve(index))];
  }

  /** A constant is described by its value or by its place, as its first use decides. */
  private checkNamesake(index: number): void {
    const { after, whole } = this;
    const entry = after.table.entries[index];
    if (entry.tag !== Tag.variable) return;
    const parent = entry.parent === NONE ? NONE : after.match(entry.parent);
    const declaration = attributeOf(entry, At.specification) as number | undefined;
    const key = declaration === undefined ? entry.name : after.match(declaration);
    if ((entry.parent !== NONE && parent === NONE) || key === NONE) return;
    if (
      this.catalogue.find(parent, key).some((at) => whole.entries[at].tag === Tag.variable && at !== after.match(index))
    )
      throw new Conflict(`${entry.name || 'a static member'} has both a value and a place`, [entry.name]);
  }

  private mergeRetained(): number[] {
    const { whole, before, lasting, after, draft } = this;
    const fresh = retainedByBodies(after.table);
    const still = matchesOf(after, fresh);
    const ended = new Set<number>();
    // Where the old bodies retained something that the whole file lacks, the new ones may retain it again.
    const strangers = new Map<string, number>();
    const label = ({ tag, name, children }: Entry): string => `${tag} ${name} ${children.length}`;
    for (const index of retainedByBodies(before.table)) {
      const place = before.match(index);
      if (place < 0) strangers.set(label(before.table.entries[index]), index);
      else if (!still.has(place)) {
        ended.add(place);
        if (lasting.match(index) !== NONE) this.released.push(place);
      }
    }
    const old = matchesOf(before, retainedByBodies(before.table));
    const added = fresh.filter((index) => {
      if (after.match(index) >= 0) return !old.has(after.match(index));
      return !strangers.delete(label(after.table.entries[index]));
    });
    for (const index of strangers.values())
      throw new Conflict(`${before.table.entries[index].name} is described differently among the other bodies`);
    for (const index of added) this.checkNamesake(index);
    return [...whole.retained.filter((at) => !ended.has(at)), ...added.map((index) => draft.reserve(index))];
  }

  private undecided(open: readonly number[], effect: (name: string) => string): Undecided {
    const { entries, routines } = this.whole;
    const wanted = new Set(open);
    const users = new Map<number, string>();
    for (const { name, locals } of routines) {
      for (const local of this.edited.has(name) ? [] : locals) {
        let type = attributeOf(entries[local], At.type) as number | undefined;
        while (type !== undefined && !wanted.has(type))
          type = attributeOf(entries[type], At.type) as number | undefined;
        if (type !== undefined && !users.has(type)) users.set(type, name);
      }
    }
    const wordsOf = (entry: Entry): string[] => [
      entry.name || (entries[attributeOf(entry, At.specification) as number]?.name ?? ''),
      ...(entry.tag === Tag.enumeration_type ? entry.children.map((child) => entries[child].name) : []),
    ];
    const words = open.flatMap((index) => (users.has(index) ? [] : wordsOf(entries[index]))).filter(Boolean);
    const name = wordsOf(entries[open[0]]).find(Boolean) ?? 'a type';
    return { reason: `the edit may ${effect(name)}`, functions: [...users.values()], words };
  }
}

/** The result links to the same bytes as the table of a full compile. */
export function mergeDebugTables(
  whole: DebugTable,
  before: DebugTable,
  after: DebugTable,
  edit: BodyEdit,
): DebugTable | Undecided {
  try {
    checkSharedTypedefs([whole, before, after], edit.forward);
    return new Merge(whole, before, after, edit).run();
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    return { reason: `in the debug information, ${error.message}`, functions: [], words: error.words };
  }
}
