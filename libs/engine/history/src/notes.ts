/** What is kept of a compile. It lies in the local store, and is never shared. */
import { keyOf, type Change, type Store, type StoreEntry } from '@defuse/graph';
import type { Fragment } from '@defuse/units';
import type { Basis, FileChange } from './basis';
import type { JournalEntry } from './journal';
import type { BucketKeys } from './stored-map';

export interface RemarkNote {
  readonly kind: string;
  readonly message: string;
}

export interface StageNote {
  /** `inline`, `simplify`, `generate`, or `pass POSITION NAME`. */
  readonly stage: string;
  readonly ms: number;
  /** Where the store holds its result. */
  readonly key?: string;
}

/** An item of the `functions` map. The data unit is the one with the empty name. */
export interface FunctionNote {
  readonly stages: readonly StageNote[];
  /** Its name in the input, where that differs. */
  readonly inputName?: string;
  /** The callees whose bodies it is given. */
  readonly inlines?: readonly string[];
  /** The callees whose inferred attributes it is given. */
  readonly calls?: readonly string[];
  /** From IR to IR, no graph remembers a function's inputs. These are in the form of a node's. */
  readonly inputs?: string;
}

/** An item of the `texts` map: a global as the front end or the input gave it. */
export interface TextNote extends Pick<Fragment, 'text' | 'shared'> {
  readonly linkage?: string;
  /** From IR to IR, what each pass made of it. A pass that changed nothing has no text. */
  readonly passes?: readonly { readonly text?: string; readonly remarks: readonly RemarkNote[] }[];
}

export interface Maps {
  readonly functions: BucketKeys;
  readonly texts: BucketKeys;
  /** The types, attribute groups and metadata that the texts name. */
  readonly shared?: BucketKeys;
}

/** A stage whose inputs were not those of the compile before. */
export interface Step {
  readonly stage: string;
  readonly subject: string;
  /** Null if the compile before had no such stage. Empty if its result had left the cache. */
  readonly changes: readonly Change[] | null;
  /** Absent where the cache had the result. Times are in milliseconds since 1970. */
  readonly run?: { readonly endedAt: number; readonly ms: number; readonly worker: string; readonly cutoff: boolean };
}

export interface Notes {
  /** Version 0.1 named no compiles, and kept only each file's last notes, under the file's own name. */
  readonly compile?: string;
  /** The compile that `changes`, `mapsBefore` and the steps compare it with. */
  readonly follows?: string;
  /** The same as in the compile's journal entry. */
  readonly endedAt: number;
  readonly basis: Basis;
  /** Null for the first compile. */
  readonly changes: readonly FileChange[] | null;
  /** Absent for a file that was compiled whole. */
  readonly maps?: Maps;
  readonly mapsBefore?: Maps;
  /** When the front end had finished. */
  readonly stagesBeganAt?: number;
  /** What the front end took when it last read the whole file. */
  readonly frontEndMs?: number;
  /** From IR to IR: for each function, the hash of its text and the version of its items. */
  readonly versions?: readonly (readonly [name: string, text: string, version: string])[];
}

/** The steps lie apart from the notes, since the next compile reads only those. */
interface Steps {
  readonly endedAt: number;
  readonly steps: readonly Step[];
}

type Named = Pick<JournalEntry, 'file' | 'compile'>;

async function read<Value>(store: Store, kind: string, name: string): Promise<Value | undefined> {
  const [stored] = await store.get([keyOf(kind, name)]);
  return stored && (JSON.parse(stored.toString()) as Value);
}

function entryOf(kind: string, name: string, value: Notes | Steps | string): StoreEntry {
  return { key: keyOf(kind, name), value: Buffer.from(JSON.stringify(value)) };
}

export function readNotes(store: Store, { file, compile = file }: Named): Promise<Notes | undefined> {
  return read(store, 'notes 1', compile);
}

/** Of the file's last compile, which a hit does not replace. */
export async function readLastNotes(store: Store, file: string): Promise<Notes | undefined> {
  return readNotes(store, { file, compile: await read(store, 'last compile 1', file) });
}

export async function readSteps(
  store: Store,
  file: string,
  { compile = file, endedAt }: Notes,
): Promise<readonly Step[] | undefined> {
  const stored = await read<Steps>(store, 'steps 1', compile);
  return stored?.endedAt === endedAt ? stored.steps : undefined;
}

export function writeNotes(store: Store, file: string, notes: Notes, steps?: readonly Step[]): Promise<void> {
  const { compile = file, endedAt } = notes;
  // Only a compile's own name is never used again.
  const kind = notes.compile && 'notes';
  return store.put([
    ...(steps ? [{ ...entryOf('steps 1', compile, { endedAt, steps }), kind }] : []),
    { ...entryOf('notes 1', compile, notes), kind },
    entryOf('last compile 1', file, compile),
  ]);
}

/** All that a failed compile printed. Its entry holds only the first error. */
export function readDiagnostics(store: Store, { file, endedAt }: JournalEntry): Promise<string | undefined> {
  return read(store, 'diagnostics 1', `${file} ${endedAt}`);
}

export function writeDiagnostics(store: Store, { file, endedAt }: JournalEntry, text: string): Promise<void> {
  return store.put([entryOf('diagnostics 1', `${file} ${endedAt}`, text)]);
}
