/**
 * All that a module's debug information says about the source, and that its units leave out. It is plain data,
 * read-only once made. Strings hold one byte to a character. Indexes never reach the object.
 */
import { posix } from 'node:path';
import { At } from './dwarf';

/** Where an index names nothing. */
export const NONE = -1;

/** How an attribute's value is held. */
export const Value = {
  /** An index into the entries. */
  entry: 0,
  string: 1,
  number: 2,
  /** In decimal, of any width. */
  signed: 3,
  unsigned: 4,
  flag: 5,
  /** The bytes of a DWARF expression. */
  expression: 6,
  /** The IR name of the variable that is described. */
  storage: 7,
  /** The IR name of a global whose address is the value. */
  address: 8,
} as const;

/** One debugging information entry, without anything that depends on the generated code. */
export interface Entry {
  tag: number;
  /** The entry that it is nested in, or `NONE` at the top. */
  parent: number;
  /** Its parent or its routine lists it. Any other entry joins its parent only when something needs it. */
  listed: boolean;
  name: string;
  /** Tells it from entries that are written alike: the mangled name of a C++ type, or `this` for that pointer's. */
  identifier?: string;
  file: number;
  /** Zero where it has no position. */
  line: number;
  /** Triples of a DWARF attribute, a `Value` and the value. */
  attributes: (number | string)[];
  children: number[];
}

/** A function with a body. */
export interface Routine {
  /** Its name in the module. */
  readonly name: string;
  /** Units use this for its name and for the name of its file. */
  readonly key: string;
  readonly entry: number;
  /** Pairs of file and line. In units, the line of pair `n` is `firstLine(key) + n`. */
  readonly positions: readonly number[];
  /** Its parameters, variables and labels. In units, each is named by its place here. */
  readonly locals: readonly number[];
}

export interface SourceFile {
  readonly directory: string;
  readonly name: string;
  /** MD5, in hexadecimal. */
  readonly checksum?: string;
}

export interface CompileUnit {
  readonly version: 4 | 5;
  readonly language: number;
  readonly isC: boolean;
  readonly producer: string;
  readonly linesOnly: boolean;
  /** Its locations serve remarks, and the object holds none of it. */
  readonly isUnwritten?: boolean;
}

export interface DebugTable {
  readonly unit: CompileUnit;
  /** The first is the unit's own, and its directory the compiler's. */
  readonly files: readonly SourceFile[];
  readonly entries: readonly Entry[];
  readonly routines: readonly Routine[];
  /** The variables that have storage in the module. */
  readonly variables: readonly number[];
  /** What is described although no variable need lead to it: enumerations, casts' types, constants and imports. */
  readonly retained: readonly number[];
  /** After an update: what may still be retained. A function or a variable leads to each, so the object is the same. */
  readonly unsure: readonly number[];
  /** In C, each called function's name and the types in its signature, for updates. */
  readonly signatures: readonly (readonly [string, readonly number[]])[];
}

/**
 * LLVM starts a statement where the line number changes, whatever the file. So each routine's numbers begin at
 * a place of their own, which keeps an inlined line apart from its caller's.
 */
export function firstLine(key: string): number {
  return parseInt(key.slice(-7), 16) + 1;
}

/** Undoes what units have in place of a file and a line. */
export function placeInSource(
  { routines, files }: DebugTable,
  key: string,
  line: number,
): { directory: string; file: string; line: number } | undefined {
  const at = 2 * (line - firstLine(key));
  const positions = routines.find((routine) => routine.key === key)?.positions ?? [];
  if (!(at in positions)) return undefined;
  const { directory, name } = files[positions[at]];
  const decoded = (text: string): string => Buffer.from(text, 'latin1').toString();
  return { directory: decoded(directory), file: decoded(name), line: positions[at + 1] };
}

export function pathOf({ directory, name }: SourceFile): string {
  return posix.isAbsolute(name) ? posix.normalize(name) : posix.join(directory, name);
}

/** The functions whose lines in the main file begin by `last` and go on to `first`. */
export function functionsAround({ routines, files }: DebugTable, first: number, last: number): string[] {
  const isMain = files.map((file) => pathOf(file) === pathOf(files[0]));
  return routines.flatMap(({ name, positions }) => {
    const lines = positions.filter((_, at) => at % 2 === 1 && isMain[positions[at - 1]]);
    return lines.some((line) => line <= last) && lines.some((line) => line >= first) ? name : [];
  });
}

export function attributeOf({ attributes }: Entry, name: number): number | string | undefined {
  for (let at = 0; at < attributes.length; at += 3) if (attributes[at] === name) return attributes[at + 2];
  return undefined;
}

/** Indexes of entries in the order of their coming. A file has so many that a `Set` would take an edit's time. */
export class EntrySet {
  readonly order: number[] = [];
  private readonly marks: Uint8Array;
  private followed = 0;

  constructor(
    private readonly entries: readonly Entry[],
    first: Iterable<number> = [],
  ) {
    this.marks = new Uint8Array(entries.length);
    for (const index of first) this.add(index);
  }

  has(index: number): boolean {
    return this.marks[index] === 1;
  }

  add(index: number): void {
    if (this.marks[index] === 1) return;
    this.marks[index] = 1;
    this.order.push(index);
  }

  /** Adds all that its members lead to. The order is a function of the graph's shape alone. */
  addReachable(): this {
    while (this.followed < this.order.length) {
      const { parent, children, attributes } = this.entries[this.order[this.followed++]];
      if (parent !== NONE) this.add(parent);
      for (const child of children) this.add(child);
      for (let at = 0; at < attributes.length; at += 3) {
        if (attributes[at + 1] === Value.entry) this.add(attributes[at + 2] as number);
      }
    }
    return this;
  }
}

/** The types that a routine's signature and locals name. */
export function typesOfRoutine(entries: readonly Entry[], { entry, locals }: Routine, found: EntrySet): void {
  for (const index of [entry, ...locals]) {
    const { attributes } = entries[index];
    for (let at = 0; at < attributes.length; at += 3) {
      if (attributes[at + 1] === Value.entry) found.add(attributes[at + 2] as number);
    }
  }
}

const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);

/** Puts the table's lists in an order that owes nothing to the order in which the compiler met things. */
export function withSortedLists(table: DebugTable): DebugTable {
  const { entries, files } = table;
  const label = (index: number): string => {
    if (index === NONE) return '';
    const entry = entries[index];
    const first = entry.children.length > 0 ? entries[entry.children[0]].name : '';
    const own = `${entry.name} ${entry.tag} ${first} ${files[entry.file]?.name} ${label(entry.parent)}`;
    // A static member or a virtual table has no name or line of its own.
    const declaration = attributeOf(entry, At.specification) as number | undefined;
    return declaration === undefined ? own : `${own} ${label(declaration)}`;
  };
  const sorted = (list: readonly number[]): number[] =>
    [...new Set(list)].sort(
      (left, right) => entries[left].line - entries[right].line || compare(label(left), label(right)),
    );
  const routines = [...table.routines].sort((left, right) => compare(left.key, right.key));
  return { ...table, routines, variables: sorted(table.variables), retained: sorted(table.retained) };
}
