/** A module in a form that is free of position and numbering. All of it is plain data, and read-only once made. */

/** In a fragment's text: `SHARED` and an index into `shared`, where LLVM has a group's or a node's number. */
export const SHARED = '§';
/** `LOCAL` and an index, for metadata with identity. Its nodes follow the entity in the text. */
export const LOCAL = '¶';
/** Where the linkage words go. They differ from unit to unit. */
export const LINKAGE = '«';
/** Where the comdat goes. */
export const COMDAT = '»';

/** The text of one definition or declaration. */
export interface Fragment {
  /** The fingerprint: covers the text and, by content, the types, attributes and metadata that it uses. */
  readonly hash: string;
  readonly text: string;
  /** Ids of the shared entries that the text uses. */
  readonly shared: readonly string[];
  /** The globals that the text names, in order of first use. */
  readonly references: readonly string[];
}

/** A type (id `t…`), attribute group (`a…`) or metadata node without identity (`m…`). The id is its content's hash. */
export interface SharedEntry {
  readonly text: string;
  readonly shared: readonly string[];
}

export type SharedTable = Readonly<Record<string, SharedEntry>>;

export interface Comdat {
  readonly name: string;
  readonly selection: string;
}

/**
 * What a call passes, as far as the text alone says: `=5` a constant, `%2` the caller's own parameter,
 * `@name i32` the value of a variable, and the empty string anything else. A leading `?` marks a value that went
 * through conversions which keep only 0 and 1 as they are.
 */
export type Argument = string;

/** What one function does with the module's statics. Whole-file facts are drawn from these. */
export interface Uses {
  readonly calls: readonly { readonly callee: string; readonly types: string; readonly values: readonly Argument[] }[];
  /** Static functions whose address is taken, and static variables that may be written with anything. */
  readonly escaped: readonly string[];
  /** Direct stores of a constant, as `[variable, 'i32 0']`. */
  readonly stores: readonly (readonly [string, string])[];
}

/** What a short C++ function would add to a caller. */
export interface Bulk {
  /** Its instructions that are no calls, less those that go with its stack slots and its landing pads. */
  readonly work: number;
  /** A name for each call. It is empty for a call through a pointer. */
  readonly calls: readonly string[];
}

export interface FunctionTraits {
  readonly instructions: number;
  readonly inlining: 'always' | 'never' | 'hinted' | 'default';
  /** Some call in it must be inlined whatever its size, as under `flatten`. */
  readonly forcesInlining: boolean;
  /** `optnone` or `naked`. */
  readonly untouchable: boolean;
  readonly coroutine: boolean;
  readonly branches: boolean;
  /** The types of its parameters, joined by commas. */
  readonly parameters: string;
  /** Its inline assembly templates, decoded. */
  readonly assembly: readonly string[];
  /** Present where it is short enough to be a wrapper. */
  readonly bulk?: Bulk;
}

export interface Global {
  /** Stable under edits elsewhere in the file. */
  readonly name: string;
  /** Its name in the input, where that differs. */
  readonly inputName?: string;
  readonly kind: 'function' | 'variable' | 'alias' | 'ifunc';
  readonly linkage: string;
  /** Stated, or implied by the linkage or the visibility. */
  readonly dsoLocal: boolean;
  readonly visibility: '' | 'hidden' | 'protected';
  /** For all but functions, the words between the visibility and `global`, each with a space after it. */
  readonly qualifiers: string;
  readonly constant: boolean;
  readonly comdat?: Comdat;
  /** It lies in a section that the source named, where the order of definitions shows. */
  readonly placed: boolean;
  readonly declaration: Fragment;
  readonly definition?: Fragment;
  /** The function whose labels the definition takes the address of. */
  readonly labelsOf?: string;
  /** A variable's type and initial value, where that is one integer, float or null: `i32 0`. */
  readonly scalar?: string;
  readonly traits?: FunctionTraits;
  readonly uses?: Uses;
}

/** A function with a body. */
export type Defined = Global & Required<Pick<Global, 'definition'>> & { readonly traits: FunctionTraits };

export interface LinesInFile {
  readonly file: string;
  readonly lines: readonly number[];
}

/** With the function's name in the input. */
export type OfFunction<Value> = readonly [name: string, Value];

/** What sanitizers' reports say of the source, and units leave out. */
export interface ReportNotes {
  /** The line of each stack slot, or zero. */
  readonly slots: readonly OfFunction<readonly number[]>[];
  /** In the order of the marks in the function's table of checks. */
  readonly checks: readonly OfFunction<readonly LinesInFile[]>[];
  /** For clang 14, by their names in the input: the rest of each global's entries in the list, one to a line. */
  readonly globals: readonly (readonly [name: string, entries: string])[];
}

export interface Module {
  readonly sourceFileName: string;
  /** The data layout, the triple, and the named metadata that every unit needs. */
  readonly header: Fragment;
  /** The assembly and the named metadata that the object needs once. */
  readonly trailer: Fragment;
  /** The module-level assembly, decoded. */
  readonly assembly: string;
  readonly semanticInterposition: boolean;
  /** In the input's order. Only the order of `placed` globals reaches the output. */
  readonly globals: readonly Global[];
  readonly shared: SharedTable;
  readonly notes?: ReportNotes;
}

/** Two globals of one name with the same identity give the same units. */
export function identityOfGlobal({
  linkage,
  dsoLocal,
  visibility,
  qualifiers,
  constant,
  comdat,
  declaration,
  definition,
}: Global): string {
  return [
    linkage,
    dsoLocal,
    visibility,
    qualifiers,
    constant,
    comdat?.name,
    comdat?.selection,
    declaration.hash,
    definition?.hash,
  ].join();
}

export function isLocal(global: Pick<Global, 'linkage'>): boolean {
  return global.linkage === 'internal' || global.linkage === 'private';
}

/** Nothing is lost if it is left out once nothing names it. */
export function isDiscardable(global: Global): boolean {
  return isLocal(global) || global.linkage.startsWith('linkonce') || global.linkage === 'available_externally';
}

/** The linker may choose a definition that does something else. */
export function isReplaceable(global: Pick<Global, 'linkage'>): boolean {
  const { linkage } = global;
  return linkage === 'weak' || linkage === 'linkonce' || linkage === 'common' || linkage === 'extern_weak';
}
