/** Finds the entries of a partial compile's table in the table of the whole file. */
import { At, Tag } from '../dwarf';
import { attributeOf, NONE, pathOf, Value, type DebugTable, type Entry, type Routine } from '../table';

/** The whole file has several entries that it could be. */
export const AMBIGUOUS = -2;
const UNKNOWN = -3;

const CLASSES = new Set<number>([Tag.class_type, Tag.structure_type, Tag.union_type]);
const TEMPLATE_PARAMETERS = new Set<number>([
  Tag.template_type_parameter,
  Tag.template_value_parameter,
  Tag.GNU_template_template_param,
  Tag.GNU_template_parameter_pack,
]);
/** How clang names an unnamed type among a template's arguments. */
const PLACE_IN_NAME = /(\((?:lambda|unnamed|anonymous)[a-z ]* at )(.*?):(\d+)(?=:\d+\))/g;

export const isClass = ({ tag }: Entry): boolean => CLASSES.has(tag);
export const isDeclaration = (entry: Entry): boolean => attributeOf(entry, At.declaration) !== undefined;
export const isDefinedClass = (entry: Entry): boolean => isClass(entry) && !isDeclaration(entry);
/** In a template, its declaration moves to its definition once that is instantiated. So its place does not identify it. */
export const isMemberFunction = (entry: Entry): boolean => entry.tag === Tag.subprogram && isDeclaration(entry);
export const isComposite = (entry: Entry): boolean => isClass(entry) || entry.tag === Tag.enumeration_type;

export function definesClass({ entries }: DebugTable, name: string): boolean {
  return entries.some((entry) => entry.name === name && isDefinedClass(entry));
}

/** The instance of a template, or a class within one. */
export function isInstance(entries: readonly Entry[], index: number): boolean {
  return (
    index !== NONE &&
    isClass(entries[index]) &&
    (entries[index].name.includes('<') || isInstance(entries, entries[index].parent))
  );
}

/** Takes the lines of the edited file from one text to another. */
export interface LineMap {
  /** Without its folder, which an option may spell in another way. */
  readonly fileName: string;
  /** It is not the main file, and no other has its name. */
  readonly isHeader?: boolean;
  /** NaN for a line that the other text lacks. */
  lineOf(line: number): number;
  /** Whether the line is part of an edited body. */
  isEdited(line: number): boolean;
}

/** Undefined if it names a type of an edited body. */
export function movedName(name: string, lines: LineMap): string | undefined {
  if (!name.includes(' at ')) return name;
  let isLost = false;
  const moved = name.replace(PLACE_IN_NAME, (whole, opening: string, path: string, digits: string) => {
    if (!`/${path}`.endsWith(`/${lines.fileName}`)) return whole;
    const line = lines.lineOf(Number(digits));
    isLost ||= Number.isNaN(line) || lines.isEdited(Number(digits));
    return `${opening}${path}:${line}`;
  });
  return isLost ? undefined : moved;
}

/** For each of the table's files, whether it is the edited one. */
export function editedFilesOf({ files }: DebugTable, { fileName, isHeader }: LineMap): boolean[] {
  const main = pathOf(files[0]);
  return files.map((file) => (isHeader ? `/${file.name}`.endsWith(`/${fileName}`) : pathOf(file) === main));
}

function firstReference({ attributes }: Entry): number {
  for (let at = 0; at < attributes.length; at += 3)
    if (attributes[at + 1] === Value.entry) return attributes[at + 2] as number;
  return NONE;
}

type Key = string | number;

/** The whole file's table, ready for look-ups. */
export class Catalogue {
  readonly routines: ReadonlyMap<string, Routine>;
  private readonly nested = new Map<number, number[]>();
  private readonly keyed = new Map<number, Map<Key, number[]>>();

  constructor(readonly table: DebugTable) {
    this.routines = new Map(table.routines.map((routine) => [routine.name, routine]));
    const routines = new Set(table.routines.map(({ entry }) => entry));
    table.entries.forEach(({ parent }, index) => {
      const siblings = this.nested.get(parent) ?? this.nested.set(parent, []).get(parent);
      if (!routines.has(index)) siblings?.push(index);
    });
  }

  /** Those that it lists, and its guests. */
  within(parent: number): readonly number[] {
    return this.nested.get(parent) ?? [];
  }

  find(parent: number, key: Key): readonly number[] {
    let keyed = this.keyed.get(parent);
    if (!keyed) {
      this.keyed.set(parent, (keyed = new Map<Key, number[]>()));
      for (const index of this.within(parent)) {
        const entry = this.table.entries[index];
        const own = isComposite(entry) ? (entry.identifier ?? entry.name) : entry.name || firstReference(entry);
        (keyed.get(own) ?? keyed.set(own, []).get(own))?.push(index);
      }
    }
    return keyed.get(key) ?? [];
  }
}

export class Matcher {
  private readonly matches: Int32Array;
  private readonly routines: ReadonlyMap<number, Routine>;
  readonly isEditedFile: readonly boolean[];
  private readonly whole: DebugTable;

  /** The `edited` functions match nothing, and so does all that is made from their local types. */
  constructor(
    private readonly catalogue: Catalogue,
    readonly table: DebugTable,
    private readonly lines: LineMap,
    private readonly edited: ReadonlySet<string>,
  ) {
    this.matches = new Int32Array(table.entries.length).fill(UNKNOWN);
    this.routines = new Map(table.routines.map((routine) => [routine.entry, routine]));
    this.isEditedFile = editedFilesOf(table, lines);
    this.whole = catalogue.table;
  }

  /** The entry's index in the whole file's table, `NONE` or `AMBIGUOUS`. */
  match(index: number): number {
    if (this.matches[index] === UNKNOWN) {
      const routine = this.routines.get(index);
      const known = routine && this.catalogue.routines.get(routine.name);
      // A function may return a type of its own, which leads back to it.
      this.matches[index] = known && !this.edited.has(known.name) ? known.entry : NONE;
      if (!routine) this.matches[index] = this.search(this.table.entries[index]);
      else if (known && !this.isAlike(this.table.entries[index], this.whole.entries[known.entry]))
        this.matches[index] = NONE;
    }
    return this.matches[index];
  }

  isAtSamePlace(entry: Entry, other: Entry): boolean {
    if (entry.line === 0 || other.line === 0) return entry.line === other.line;
    const [file, otherFile] = [this.table.files[entry.file], this.whole.files[other.file]];
    const line = this.isEditedFile[entry.file] ? this.lines.lineOf(entry.line) : entry.line;
    return line === other.line && file.name === otherFile.name && file.directory === otherFile.directory;
  }

  /** Whether it is a type of an edited body, an instance for one, or lies within such. */
  isOfEdit(index: number): boolean {
    if (index === NONE) return false;
    const { name, parent } = this.table.entries[index];
    const isEdited = this.edited.has(this.routines.get(index)?.name ?? '');
    return isEdited || movedName(name, this.lines) === undefined || this.isOfEdit(parent);
  }

  private search(entry: Entry): number {
    const parent = entry.parent === NONE ? NONE : this.match(entry.parent);
    if (entry.parent !== NONE && parent < 0) return parent;
    let key: Key | undefined = (isComposite(entry) && entry.identifier) || movedName(entry.name, this.lines);
    if (key === undefined) return NONE;
    if (key === '' && !isComposite(entry)) {
      const first = firstReference(entry);
      key = first === NONE ? NONE : this.match(first);
      if (first !== NONE && key < 0) return key;
    }

    const found = this.catalogue.find(parent, key).filter((index) => this.isAlike(entry, this.whole.entries[index]));
    return found.length > 1 ? AMBIGUOUS : (found[0] ?? NONE);
  }

  private isAlike(entry: Entry, other: Entry): boolean {
    if (entry.identifier !== other.identifier || movedName(entry.name, this.lines) !== other.name) return false;
    // A declaration may use another keyword than the definition.
    if (isClass(entry) ? !isClass(other) : entry.tag !== other.tag) return false;
    if (isClass(entry) && (isDeclaration(entry) || isDeclaration(other))) return true;
    if (!isMemberFunction(entry) && !this.isAtSamePlace(entry, other)) return false;
    const telling = ({ entries }: DebugTable, owner: Entry): Entry[] => {
      const children = owner.children.map((child) => entries[child]);
      if (isClass(owner)) return children.filter(({ tag }) => TEMPLATE_PARAMETERS.has(tag));
      // What a body declares is not part of the function's identity.
      return owner.tag === Tag.subprogram ? children.filter(isOfSignature) : children;
    };
    const [own, others] = [telling(this.table, entry), telling(this.whole, other)];
    return (
      (isClass(entry) || this.hasSameAttributes(entry, other)) &&
      own.length === others.length &&
      own.every((child, at) => this.isAlike(child, others[at]))
    );
  }

  private hasSameAttributes({ attributes }: Entry, { attributes: others }: Entry): boolean {
    if (attributes.length !== others.length) return false;
    for (let at = 0; at < attributes.length; at += 3) {
      if (attributes[at] !== others[at] || attributes[at + 1] !== others[at + 1]) return false;
      const value = attributes[at + 1] === Value.entry ? this.match(attributes[at + 2] as number) : attributes[at + 2];
      if (value !== others[at + 2]) return false;
    }
    return true;
  }
}

function isOfSignature({ tag }: Entry): boolean {
  return tag === Tag.formal_parameter || tag === Tag.unspecified_parameters || TEMPLATE_PARAMETERS.has(tag);
}
