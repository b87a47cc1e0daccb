import { type Environment, openLocalStore, openStore } from '@defuse/store';
import { scratchFolder } from '@defuse/testing';
import { keyOf } from './entries';

/** Asks for one entry after another, as a chain of callers must, and makes those that are missing. */
export async function build(env: Environment, names: string[], hints = ['a.c -O2', 'a.c'], padding = Buffer.alloc(0)) {
  const directory = env['DEFUSE_CACHE_DIR'] ?? scratchFolder();
  const warnings: string[] = [];
  const local = openLocalStore({ DEFUSE_CACHE_DIR: directory });
  local.resetCounters();
  const store = openStore({ ...env, DEFUSE_CACHE_DIR: directory }, (message) => warnings.push(message));
  const session = await store.session(hints);
  const rebuilt: string[] = [];
  for (const name of names) {
    const value = Buffer.concat([Buffer.from(`code of ${name}`), padding]);
    const [found] = await session.get([keyOf(name)]);
    if (found && !found.equals(value)) throw new Error(`wrong value for ${name}`);
    if (found) continue;
    rebuilt.push(name);
    await session.put([{ key: keyOf(name), value }]);
  }
  void session.finish();
  await store.close();
  const { counters } = local.statistics();
  const [requests, uploaded] = ['requests', 'entries-uploaded'].map((name) => counters.get(`remote:${name}`) ?? 0);
  return { rebuilt, warnings, requests, uploaded, directory };
}
