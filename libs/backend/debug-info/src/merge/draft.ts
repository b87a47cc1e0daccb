/** The whole file's table while an edit is applied to it. Its entries keep their indexes, and new ones follow. */

import { NONE, Value, type DebugTable, type Entry, type Routine, type SourceFile } from '../table';
import {
  AMBIGUOUS,
  editedFilesOf,
  isClass,
  isComposite,
  isDeclaration,
  isInstance,
  isMemberFunction,
  movedName,
  type LineMap,
  type Matcher,
} from './matcher';

/** A full compile might describe something in another way. */
export class Conflict extends Error {
  /** Compiling other bodies that spell these `words` may settle it. */
  constructor(
    message: string,
    readonly words: readonly string[] = [],
  ) {
    super(message);
  }
}

/** Takes the place of an entry that no longer exists. Nothing may lead to it. */
export const GONE: Entry = {
  tag: 0,
  parent: NONE,
  listed: false,
  name: '',
  file: NONE,
  line: 0,
  attributes: [],
  children: [],
};

export class Draft {
  readonly entries: Entry[];
  readonly files: SourceFile[];
  /** The classes that are new to the table, and only declared. */
  readonly declared: Entry[] = [];
  /** What was copied or changed, and would be described in another way if more had been instantiated. */
  readonly instantiated: Entry[] = [];
  private readonly isEditedFile: readonly boolean[];
  private readonly copies = new Map<number, number>();
  private readonly unfilled: number[] = [];

  /** `fresh` matches the table that entries are copied from. */
  constructor(
    private readonly whole: DebugTable,
    private readonly fresh: Matcher,
    private readonly lines: LineMap,
    checksum: string,
  ) {
    this.isEditedFile = editedFilesOf(whole, lines);
    this.files = whole.files.map((file, at) => (this.isEditedFile[at] && file.checksum ? { ...file, checksum } : file));
    this.entries = whole.entries.map((entry) => {
      const line = entry.line !== 0 && this.isEditedFile[entry.file] ? lines.lineOf(entry.line) : entry.line;
      const name = movedName(entry.name, lines);
      if (name === undefined || Number.isNaN(line)) return GONE;
      return line === entry.line && name === entry.name ? entry : { ...entry, line, name };
    });
  }

  /** A routine of the whole file, on its new lines. */
  moved(routine: Routine): Routine {
    const { positions } = routine;
    if (!positions.some((value, at) => at % 2 === 0 && this.isEditedFile[value])) return routine;
    const moved = positions.map((value, at) =>
      at % 2 === 1 && this.isEditedFile[positions[at - 1]] ? this.lines.lineOf(value) : value,
    );
    if (moved.some(Number.isNaN)) throw new Conflict('a function that was not compiled has code on an edited line');
    return { ...routine, positions: moved };
  }

  /** Has a fresh entry take the place of one that is there. */
  replace(index: number, place: number): void {
    this.copies.set(index, place);
    this.unfilled.push(index);
  }

  /** Puts a fresh definition in the place of a declaration. The members that were its guests are now listed. */
  define(index: number, place: number): void {
    this.replace(index, place);
    for (const child of this.fresh.table.entries[index].children) {
      if (this.fresh.match(child) !== NONE) this.replace(child, this.reserve(child));
    }
  }

  /**
   * Moves a member function to its definition. That is right where its class was described after all instantiations,
   * which another member shows by lying out of turn.
   */
  instantiate(index: number, place: number): void {
    const { entries } = this.whole;
    const [{ name, parent, listed }, { file, line }] = [entries[place], this.fresh.table.entries[index]];
    const members = listed ? entries[parent].children.map((child) => entries[child]).filter(isMemberFunction) : [];
    const isLate = members.some(
      (each, at) => at > 0 && (each.file !== members[at - 1].file || each.line < members[at - 1].line),
    );
    if (!isLate || this.isEditedFile[entries[place].file])
      throw new Conflict(`the line of ${name} depends on when it is instantiated`);
    this.entries[place] = { ...entries[place], file: this.file(file), line };
    this.instantiated.push(entries[place]);
  }

  routine({ name, key, entry, positions, locals }: Routine): Routine {
    return {
      ...structuredClone({ name, key }),
      entry: this.reserve(entry),
      positions: positions.map((value, at) => (at % 2 === 0 ? this.file(value) : value)),
      locals: locals.map((local) => this.reserve(local)),
    };
  }

  /** The index of a fresh entry, which is complete after `fill`. */
  reserve(index: number): number {
    const copy = index === NONE ? NONE : this.copies.get(index);
    if (copy !== undefined) return copy;
    const entry = this.fresh.table.entries[index];
    const match = this.fresh.match(index);
    if (match === AMBIGUOUS) throw new Conflict('two of its types look alike');
    if (match === NONE) return this.add(index);
    if (isMemberFunction(entry) && !this.fresh.isAtSamePlace(entry, this.whole.entries[match]))
      this.instantiate(index, match);
    return match;
  }

  fill(): void {
    for (let next = this.unfilled.pop(); next !== undefined; next = this.unfilled.pop()) {
      // The copy lets go of the IR text that its strings were cut from.
      const entry = structuredClone(this.fresh.table.entries[next]);
      const { attributes, parent, file, children } = entry;

      for (let at = 0; at < attributes.length; at += 3) {
        if (attributes[at + 1] === Value.entry) attributes[at + 2] = this.reserve(attributes[at + 2] as number);
      }
      entry.parent = this.reserve(parent);
      if (entry.listed && !this.copies.has(parent)) throw new Conflict(`a type has gained ${entry.name || 'a part'}`);
      entry.file = file === NONE ? NONE : this.file(file);
      entry.children = children.map((child) => this.copies.get(child) ?? this.add(child));
      this.entries[this.copies.get(next) as number] = entry;
      if (isClass(entry) && isDeclaration(entry)) this.declared.push(entry);
      const mayVary = isComposite(entry) && (isDeclaration(entry) || isInstance(this.fresh.table.entries, next));
      if (mayVary && !this.fresh.isOfEdit(next)) this.instantiated.push(entry);
    }
  }

  private add(index: number): number {
    const place = this.entries.push(GONE) - 1;
    this.replace(index, place);
    return place;
  }

  private file(index: number): number {
    const { files } = this.fresh.table;
    const file = files[index];
    const known = this.files.findIndex(
      ({ name, directory, checksum }) =>
        name === file.name && directory === file.directory && !checksum === !file.checksum,
    );
    if (known >= 0) return known;
    // The checksum of a text with blanked bodies is not the file's.
    const checksum = file.checksum && file.checksum === files[0].checksum ? this.files[0].checksum : file.checksum;
    return this.files.push(structuredClone({ ...file, checksum })) - 1;
  }
}
