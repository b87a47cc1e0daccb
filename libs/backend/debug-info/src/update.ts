/** Makes a C file's table from the last build's and from a compile that held only the changed bodies. */
import { At, Tag } from './dwarf';
import { EntrySet, attributeOf, NONE, pathOf, typesOfRoutine, Value, withSortedLists } from './table';
import type { DebugTable, Entry, Routine, SourceFile } from './table';

export interface DebugEdit {
  /** The functions whose bodies come from the fresh compile. */
  readonly replaced: ReadonlySet<string>;
  /** Those of them whose bodies may differ from the last build's. */
  readonly altered: ReadonlySet<string>;
  /** Whether the module still defines a function or variable. */
  defines(name: string): boolean;
  /** The types, enumerators and variables that changed or lead to a change. Whatever spells one is in the fresh compile. */
  readonly redescribed: ReadonlySet<string>;
  /** Says for a file where a line outside the replaced bodies is now, or NaN if it was edited. */
  shifterOf(path: string, isMain: boolean): (line: number) => number;
  /** A file's MD5 in hexadecimal. It may be undefined for a file that was neither edited nor blanked. */
  checksum(path: string, isMain: boolean): string | undefined;
  /** The identifiers in the old bodies of the altered and removed functions, after preprocessing. */
  readonly mentioned: ReadonlySet<string>;
}

/** The compiler does not say which body made it retain a type, so the edit may have removed the last use of these. */
export interface Unsettled {
  /** Their names, or those of their enumerators. A compile of every body that can reach them settles it. */
  readonly unsettled: readonly string[];
}

/** A table that is being filled from others. Equal entries at file scope become one. */
class Union {
  readonly entries: Entry[] = [];
  readonly files: SourceFile[] = [];
  readonly fileIndexes = new Map<string, number>();
  /** A number for each description of an entry, and for each such number the entry. */
  readonly shapes = new Map<string, number>();
  readonly entryOfShape = new Map<number, number>();
  /** One file was met with two checksums, or something was copied from a line that was edited. */
  inconsistent = false;
}

class Source {
  private readonly files: number[];
  private readonly isMain: boolean[];
  private readonly paths: string[];
  private readonly shifters?: ((line: number) => number)[];
  private readonly copies: Int32Array;
  private readonly shapes: Int32Array;
  private readonly unfilled: number[] = [];

  constructor(
    readonly table: DebugTable,
    private readonly union: Union,
    checksumOf?: DebugEdit['checksum'],
    shifterOf?: DebugEdit['shifterOf'],
    readonly take: <Part>(part: Part) => Part = (part) => part,
  ) {
    this.paths = table.files.map(pathOf);
    this.isMain = this.paths.map((path) => path === this.paths[0]);
    this.files = table.files.map((given, number) => {
      const checksum = given.checksum && checksumOf?.(this.paths[number], this.isMain[number]);
      const file = checksum ? { ...given, checksum } : given;
      const key = `${file.directory}\0${file.name}\0${file.checksum === undefined}`;
      let index = union.fileIndexes.get(key);
      if (index === undefined) union.fileIndexes.set(key, (index = union.files.push(take(file)) - 1));
      union.inconsistent ||= union.files[index].checksum !== file.checksum;
      return index;
    });
    this.shifters = shifterOf && this.paths.map((path, number) => shifterOf(path, this.isMain[number]));
    this.copies = new Int32Array(table.entries.length).fill(NONE);
    this.shapes = new Int32Array(table.entries.length).fill(NONE);
  }

  /** The function that the entry lies in, or `NONE`. */
  owner(index: number): number {
    const { entries } = this.table;
    let top = index;
    while (entries[top].parent !== NONE) top = entries[top].parent;
    return entries[top].tag === Tag.subprogram ? top : NONE;
  }

  wasCopied(index: number): boolean {
    return this.copies[index] !== NONE;
  }

  copy(index: number): number {
    const copy = this.reserve(index);
    for (let next = this.unfilled.pop(); next !== undefined; next = this.unfilled.pop()) {
      const { tag, parent, listed, name, file, line, attributes, children } = this.take(this.table.entries[next]);
      const values = attributes.slice();
      for (let at = 0; at < values.length; at += 3) {
        if (values[at + 1] === Value.entry) values[at + 2] = this.reserve(values[at + 2] as number);
      }
      this.union.entries[this.copies[next]] = {
        tag,
        parent: this.reserve(parent),
        listed,
        name,
        file: file === NONE ? NONE : this.files[file],
        line: this.line(file, line),
        attributes: values,
        children: children.map((child) => this.reserve(child)),
      };
    }
    return copy;
  }

  copyRoutine(routine: Routine): Routine {
    const { name, key, entry, positions, locals } = this.take(routine);
    const moved = positions.slice();
    for (let at = 0; at < moved.length; at += 2) {
      moved[at] = this.files[positions[at]];
      moved[at + 1] = this.line(positions[at], positions[at + 1]);
    }
    return { name, key, entry: this.copy(entry), positions: moved, locals: locals.map((local) => this.copy(local)) };
  }

  private line(file: number, line: number): number {
    const moved = this.shifters && line !== 0 ? this.shifters[file](line) : line;
    if (Number.isNaN(moved)) this.union.inconsistent = true;
    return moved;
  }

  private reserve(index: number): number {
    if (index === NONE || this.copies[index] !== NONE) return index === NONE ? NONE : this.copies[index];
    const { entries, entryOfShape } = this.union;
    const shape = this.table.entries[index].listed || this.owner(index) !== NONE ? NONE : this.shape(index);
    let copy = entryOfShape.get(shape);
    if (copy === undefined) {
      copy = entries.push(this.table.entries[index]) - 1;
      if (shape !== NONE) entryOfShape.set(shape, copy);
      this.unfilled.push(index);
    }
    return (this.copies[index] = copy);
  }

  /** Every cycle of C types passes through a struct or union with a name, whose shape leaves its members' types out. */
  private shape(index: number): number {
    if (this.shapes[index] !== NONE) return this.shapes[index];
    const { entries } = this.table;
    const { shapes } = this.union;
    const entry = entries[index];
    const isNamedRecord = entry.name !== '' && (entry.tag === Tag.structure_type || entry.tag === Tag.union_type);
    const head = ({ tag, name, file, line }: Entry): string =>
      `${tag} ${name} ${line && this.files[file]} ${this.line(file, line)}`;
    const spell = (part: Entry): string => {
      let text = head(part);
      for (let at = 0; at < part.attributes.length; at += 3) {
        const value = part.attributes[at + 2];
        const isReference = part.attributes[at + 1] === Value.entry;
        text += ` ${part.attributes[at]}=${!isReference ? value : isNamedRecord ? '' : this.shape(value as number)}`;
      }
      return text;
    };
    let text = `local ${shapes.size}`;
    if (this.owner(index) === NONE) {
      text = `${spell(entry)} in ${entry.parent === NONE ? '' : head(entries[entry.parent])}`;
      for (const child of entry.children) text += `,${spell(entries[child])}`;
    }
    let shape = shapes.get(text);
    if (shape === undefined) shapes.set(text, (shape = shapes.size));
    return (this.shapes[index] = shape);
  }
}

/** An update cannot tell equal entries at one place apart, so a full build does not either. */
export function withoutTwins(table: DebugTable): DebugTable {
  const union = new Union();
  const source = new Source(table, union);
  const copy = (list: readonly number[]): number[] => list.map((index) => source.copy(index));
  return {
    ...table,
    files: union.files,
    entries: union.entries,
    routines: table.routines.map((routine) => source.copyRoutine(routine)),
    variables: copy(table.variables),
    retained: copy(table.retained),
    signatures: table.signatures.map(([name, types]) => [name, copy(types)]),
  };
}

/** The result links to the same bytes as the table of a full compile. It is undefined where that is in doubt. */
export function updateDebugTable(
  previous: DebugTable,
  fresh: DebugTable,
  edit: DebugEdit,
): DebugTable | Unsettled | undefined {
  if (!previous.unit.isC || JSON.stringify(previous.unit) !== JSON.stringify(fresh.unit)) return undefined;
  const union = new Union();
  const checksum = (path: string, isMain: boolean): string | undefined => edit.checksum(path, isMain);
  // The fresh strings are slices, and each would keep its whole module in memory.
  const now = new Source(fresh, union, checksum, undefined, structuredClone);
  const before = new Source(previous, union, checksum, (path, isMain) => edit.shifterOf(path, isMain));
  if (pathOf(previous.files[0]) !== pathOf(fresh.files[0])) return undefined;

  const kept = previous.routines.filter(({ name }) => !edit.replaced.has(name) && edit.defines(name));
  const taken = fresh.routines.filter(({ name }) => edit.replaced.has(name) && edit.defines(name));
  // A subprogram that no function owns belongs to some body, and nothing says which.
  if ([previous, fresh].some(({ routines }) => routines.some(({ name }) => name[0] === '?'))) return undefined;
  const survives = (source: Source, routines: readonly Routine[]): ((index: number) => boolean) => {
    const owners = new Set([NONE, ...routines.map(({ entry }) => entry)]);
    return (index) => owners.has(source.owner(index));
  };
  const [stays, arrives] = [survives(before, kept), survives(now, taken)];
  const storage = ({ entries }: DebugTable, index: number): string =>
    attributeOf(entries[index], At.location) as string;
  const newVariables = fresh.variables.filter((index) => arrives(index) && edit.defines(storage(fresh, index)));
  const renewed = new Set(newVariables.map((index) => storage(fresh, index)));
  const oldVariables = previous.variables.filter((index) => {
    const name = storage(previous, index);
    return stays(index) && edit.defines(name) && !renewed.has(name);
  });
  if (hasUnsettledConstant(before, now, edit, renewed)) return undefined;

  const routines = [
    ...kept.map((routine) => before.copyRoutine(routine)),
    ...taken.map((routine) => now.copyRoutine(routine)),
  ];
  const variables = [
    ...oldVariables.map((index) => before.copy(index)),
    ...newVariables.map((index) => now.copy(index)),
  ];
  const touched = touchedByOldBodies(previous, edit);
  const retained = new Set(fresh.retained.filter(arrives).map((index) => now.copy(index)));
  const isSure = (index: number): boolean => before.owner(index) !== NONE || !touched.has(index);
  const stale = staleEntries(previous, edit.redescribed);
  const [wasRetained, wasUnsure] = [previous.retained, previous.unsure].map((list) =>
    list.filter((index) => !stale.has(index)),
  );
  for (const index of wasRetained) if (stays(index) && isSure(index)) retained.add(before.copy(index));
  const doubted = [...wasUnsure, ...wasRetained.filter((index) => !isSure(index))].map((index) => before.copy(index));
  const unsure = [...new Set(doubted)].filter((index) => !retained.has(index));

  const { entries, files } = union;
  if (unsure.length > 0) {
    const reached = new EntrySet(entries, variables);
    for (const routine of routines) typesOfRoutine(entries, routine, reached);
    reached.addReachable();
    const unsettled = unsure
      .filter((index) => !reached.has(index))
      .map((index) => entries[index].name || entries[entries[index].children[0]]?.name);
    if (unsettled.length > 0) return unsettled.every(Boolean) ? { unsettled } : undefined;
  }
  const signatures = new Map<string, number[]>();
  for (const source of [before, now]) {
    for (const [name, types] of source.table.signatures) {
      const known = signatures.get(name);
      const current = source === before ? types.filter((type) => !stale.has(type)) : types;
      const all = [...new Set([...(known ?? []), ...current.map((type) => source.copy(type))])];
      signatures.set(known ? name : source.take(name), all);
    }
  }
  if (union.inconsistent || [...stale].some((index) => before.wasCopied(index))) return undefined;
  return withSortedLists({
    unit: previous.unit,
    files,
    entries,
    routines,
    variables,
    retained: [...retained],
    unsure,
    signatures: [...signatures],
  });
}

/** The entries at file scope that have one of the names, and all that lead to one of those. */
function staleEntries({ entries }: DebugTable, names: ReadonlySet<string>): Set<number> {
  const stale = new Set<number>();
  if (names.size === 0) return stale;
  const users = entries.map((): number[] => []);
  const isAtFileScope = (index: number): boolean =>
    index === NONE || (entries[index].tag !== Tag.subprogram && isAtFileScope(entries[index].parent));
  entries.forEach(({ tag, name, parent, children, attributes }, index) => {
    if (names.has(name) && tag !== Tag.member && isAtFileScope(index)) stale.add(index);
    if (!isAtFileScope(index)) return;
    if (parent !== NONE) users[parent].push(index);
    for (const child of children) users[child].push(index);
    for (let at = 0; at < attributes.length; at += 3)
      if (attributes[at + 1] === Value.entry) users[attributes[at + 2] as number].push(index);
  });
  for (const index of stale) for (const user of users[index]) stale.add(user);
  return stale;
}

/** A constant that also has storage is described by its value or by its place, as its first use decides. */
function hasUnsettledConstant(before: Source, now: Source, edit: DebugEdit, renewed: ReadonlySet<string>): boolean {
  const constants = (source: Source): string[] =>
    source.table.retained
      .filter((index) => source.table.entries[index].tag === Tag.variable && source.owner(index) === NONE)
      .map((index) => source.table.entries[index].name);
  const isUsed = (name: string): boolean => renewed.has(name) || (edit.mentioned.has(name) && edit.defines(name));
  return constants(now).some((name) => edit.defines(name)) || constants(before).some(isUsed);
}

/** Everything that the compiler may have retained for the sake of a body or a variable that is gone. */
function touchedByOldBodies({ entries, routines, variables, signatures }: DebugTable, edit: DebugEdit): EntrySet {
  const touched = new EntrySet(entries);
  entries.forEach(({ tag, name }, index) => {
    const isLocal =
      tag === Tag.member || tag === Tag.formal_parameter || (tag === Tag.variable && entries[index].listed);
    if (!isLocal && edit.mentioned.has(name)) touched.add(index);
  });
  for (const routine of routines) {
    const isGone = edit.altered.has(routine.name) || !edit.defines(routine.name);
    if (isGone || edit.mentioned.has(routine.name)) typesOfRoutine(entries, routine, touched);
  }
  for (const index of variables)
    if (!edit.defines(attributeOf(entries[index], At.location) as string)) touched.add(index);
  for (const [name, types] of signatures) if (edit.mentioned.has(name)) for (const type of types) touched.add(type);
  return touched.addReachable();
}
