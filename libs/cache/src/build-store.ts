import type { Store } from '@defuse/graph';
import { LocalStore } from './local-store';
import { cacheDirectory, type Environment, maxSize } from './settings';

/** Serves the build of one file. */
export interface StoreSession extends Store {
  /** Marks entries that the build used from memory, without reading them. */
  keep(keys: readonly string[]): void;
  /** Uploads what is new, and the list of what this build used. Never rejects. */
  finish(): Promise<void>;
}

/** Serves a whole process. Its own `get` and `put` reach the shared cache with one request for each entry. */
export interface BuildStore extends Store {
  /** The local folder. */
  readonly directory: string;
  /** Never remote: for records that hold only on this machine. */
  readonly local: Store;
  /** Whether a shared cache is configured. */
  readonly remote: boolean;
  /** `hints` are names for one file and its flags that hold in any checkout, the most specific first. */
  session(hints: readonly string[]): Promise<StoreSession>;
  /** Adds to a figure that `defuse cache stats` shows. */
  count(counter: string, amount?: number): void;
  /** Finishes uploads, saves the counters and prunes if that is due. Never rejects. */
  close(): Promise<void>;
}

function printWarning(message: string): void {
  process.stderr.write(`defuse: warning: ${message}\n`);
}

/** The folder that the environment names. Throws a `SettingError` for a variable that it cannot understand. */
export function openLocalStore(env: Environment, warn = printWarning): LocalStore {
  return new LocalStore(cacheDirectory(env), maxSize(env), warn);
}

/** Touches neither disk nor network until it is used. Throws like `openLocalStore`. */
export function openStore(env: Environment, warn = printWarning): BuildStore {
  const local = openLocalStore(env, warn);
  const view: Store = { get: (keys) => local.get(keys), put: (entries) => local.put(entries) };
  return {
    ...view,
    directory: local.directory,
    local,
    remote: false,
    session: async () => ({ ...view, keep: (keys) => local.touch(keys), finish: async () => local.settle() }),
    count: (counter, amount) => local.count(counter, amount),
    close: async () => local.settle(),
  };
}

/** Starts empty and leaves nothing behind: for clean builds and tests. Its `directory` is the empty string. */
export function memoryStore(): BuildStore {
  const values = new Map<string, Buffer>();
  const local: Store = {
    get: async (keys) => keys.map((key) => values.get(key)),
    put: async (entries) => entries.forEach(({ key, value }) => values.set(key, Buffer.from(value))),
  };
  return {
    ...local,
    directory: '',
    local,
    remote: false,
    session: async () => ({ ...local, keep: () => undefined, finish: async () => undefined }),
    count: () => undefined,
    close: async () => undefined,
  };
}
