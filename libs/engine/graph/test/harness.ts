import { Inputs } from '@defuse/inputs';
import { Engine, Scope } from '@defuse/graph';

/** A store in memory that counts its requests. */
export class MapStore {
  entries = new Map<string, Buffer>();
  requests = 0;

  async get(keys: readonly string[]) {
    this.requests++;
    return keys.map((key) => this.entries.get(key));
  }

  async put(entries) {
    for (const { key, value } of entries) this.entries.set(key, Buffer.from(value));
  }

  retain(keys) {
    return keys.filter((key) => !this.entries.has(key));
  }
}

/** Runs one request to its end, deferred work included. Without an engine, it is as in a new process. */
export async function inScope(store, work, { engine = new Engine(), env = {}, ...asker } = {}) {
  const deferred = [];
  const inputs = new Inputs(engine.disk, env);
  try {
    return await work(
      new Scope({ engine, inputs, local: store, results: store, defer: (each) => deferred.push(each), ...asker }),
    );
  } finally {
    for (const each of deferred) await each();
  }
}
