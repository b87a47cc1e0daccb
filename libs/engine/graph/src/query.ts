/** The three things that the engine keeps. docs/architecture.md says which steps are which. */
import type { Reads } from '@defuse/inputs';
import { keyOf, type LocalTier, type Store } from './store';

/** A step that reads the world, through its scope's inputs alone. It is reused while all that it read holds. */
export interface Query<Value, Scope, Stored = Value> {
  readonly name: string;
  /** All that it is given beside the world. It must survive JSON. */
  readonly given: unknown;
  run(scope: Scope): Promise<Value>;
  /** For a value that is not plain JSON, or not always worth keeping. Undefined keeps nothing. */
  save?(value: Value, store: LocalTier): Promise<Stored | undefined>;
  /** Undefined where the stored value does not serve this asker, or the store has lost a part of it. */
  load?(stored: Stored, store: Store): Promise<Value | undefined>;
}

export interface Answer<Value> {
  readonly value: Value;
  readonly reads: Reads;
  readonly isReused: boolean;
}

export interface Timed {
  readonly bytes: Buffer;
  /** What it took to compute, here or elsewhere. */
  readonly ms: number;
  /** Another request computed it, on the same workers. */
  readonly isShared?: boolean;
}

/** A step that reads nothing: its key is the hash of all that it is given, so its result holds on any machine. */
export interface PureQuery<Result extends Timed = Timed> {
  readonly name: string;
  readonly key: string;
  /** What it works on, such as a function. */
  readonly subject?: string;
  run(): Promise<Result>;
}

export interface PureAnswer<Result> extends Timed {
  /** The store had it. */
  readonly isStored: boolean;
  /** Is there only if this asker computed it, and not another that asked at the same time. */
  readonly ran?: Result;
}

/** What one build of a file leaves for the next. It only saves work: whoever recalls it must check what it rests on. */
export interface Hint<Value> {
  readonly key: string;
  /** Is called once while the hint stays in memory, so a format can remember what it has written. */
  format(): HintFormat<Value>;
}

export interface HintFormat<Value, Head = unknown> {
  /** Stores the bulk of it, and returns the rest, which must survive JSON. */
  write(value: Value, store: LocalTier): Promise<Head>;
  read(head: Head, store: LocalTier): Promise<Value | undefined>;
  /** About how many bytes it takes in memory. */
  sizeOf(value: Value): number;
}

/** A hint that is small, and plain JSON. */
export function plainHint<Value>(key: string, sizeOf: (value: Value) => number = () => 500): Hint<Value> {
  return { key, format: () => ({ write: async (value) => value, read: async (head) => head as Value, sizeOf }) };
}

export function bytesHint(key: string): Hint<Buffer> {
  const bulk = keyOf(key, 'bytes');
  const format: HintFormat<Buffer, string> = {
    write: async (value, store) => (await store.put([{ key: bulk, value }]), bulk),
    read: async (head, store) => (await store.get([head]))[0],
    sizeOf: ({ length }) => length,
  };
  return { key, format: () => format };
}

/** Thrown where a scope may only look up, and a query would have to run. */
export class NotCached extends Error {}
