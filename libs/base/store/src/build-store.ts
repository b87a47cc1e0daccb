import type { LocalTier, Store } from '@defuse/graph';
import type { Environment } from '@defuse/sys';
import { LocalStore } from './local-store';
import type { SharedCache } from './remote';
import type { StoreSession } from './session';
import { cacheDirectory, maxSize, SettingError } from './settings';

/** Serves a whole process. Its own `get` and `put` are the local store's. */
export interface BuildStore extends LocalTier {
  /** The local folder. */
  readonly directory: string;
  /** Never remote: for records that hold only on this machine. */
  readonly local: Store;
  /** Whether a shared cache is configured. */
  readonly remote: boolean;
  /** The shared cache, for the few records that are worth a request each. Undefined where there is none. */
  shared(): Promise<SharedCache | undefined>;
  /**
   * `hints` are names for one file and its flags that hold in any checkout, the most specific first.
   * `willRepeat` says that this machine is sure to build the file again.
   */
  session(hints: readonly string[], willRepeat?: boolean): Promise<StoreSession>;
  /** Adds to a figure that `defuse cache stats` shows. */
  count(counter: string, amount?: number): void;
  /** Finishes uploads, saves the counters and prunes if that is due. Never rejects. */
  close(): Promise<void>;
}

/** The folder that the environment names. Throws a `SettingError` for a variable that it cannot understand. */
export function openLocalStore(env: Environment, warn: (message: string) => void = () => undefined): LocalStore {
  return new LocalStore(cacheDirectory(env), maxSize(env), warn);
}

/** Touches neither disk nor network until it is used. Throws like `openLocalStore`. */
export function openStore(env: Environment, warn: (message: string) => void = () => undefined): BuildStore {
  const local = openLocalStore(env, warn);
  const view: Store = { get: (keys) => local.get(keys), put: (entries) => local.put(entries) };
  const remote = Boolean(env['DEFUSE_REMOTE']);
  const finishing = new Set<Promise<void>>();
  let opening: Promise<SharedCache | undefined> | undefined;
  const shared = async () => (remote ? (opening ??= openSharedCache(env, local, warn)) : undefined);
  return {
    ...view,
    directory: local.directory,
    local,
    remote,
    shared,
    async session(hints, willRepeat = false) {
      const cache = await shared();
      if (!cache)
        return {
          ...view,
          isOneOff: async () => false,
          keep: () => undefined,
          finish: async () => local.settle(),
        };
      return new (await loadRemote()).PackSession(cache, local, hints, willRepeat, finishing);
    },
    retain: (keys) => local.retain(keys),
    count: (counter, amount) => local.count(counter, amount),
    async close() {
      await Promise.all(finishing);
      (await opening)?.disconnect();
      local.settle();
    },
  };
}

/** The code for servers, which a build without one never loads. */
export function loadRemote(): Promise<typeof import('./remote')> {
  return import('./remote');
}

async function openSharedCache(
  env: Environment,
  local: LocalStore,
  warn: (message: string) => void,
): Promise<SharedCache | undefined> {
  const { remoteSettings, SharedCache } = await loadRemote();
  try {
    return await SharedCache.open(remoteSettings(env), local, warn);
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    warn(`${error.message}; building without the shared cache`);
    return undefined;
  }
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
    shared: async () => undefined,
    session: async () => ({
      ...local,
      isOneOff: async () => false,
      keep: () => undefined,
      finish: async () => undefined,
    }),
    retain: (keys) => keys.filter((key) => !values.has(key)),
    count: () => undefined,
    close: async () => undefined,
  };
}
