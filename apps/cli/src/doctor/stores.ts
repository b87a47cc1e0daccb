/** Tries the local cache and the servers with a real entry. No finding holds a password or a token. */
import { randomBytes } from 'node:crypto';
import { statfsSync } from 'node:fs';
import { loadRemote, openLocalStore, SettingError } from '@defuse/store';
import { withScratch, type Environment } from '@defuse/sys';
import { keyOf } from '@defuse/graph';
import { counted, formatBytes } from '@defuse/wording';
import type { Finding } from './finding';

/** One key for every run, so that trials do not pile up. */
const TRIAL_KEY = keyOf('doctor');
const LOW_ON_SPACE = 200e6;

async function orBadSetting(check: Finding['check'], attempt: () => Promise<Finding>): Promise<Finding> {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    return { check, status: 'problem', detail: error.message, fix: 'correct or unset that variable' };
  }
}

export function checkCache(env: Environment): Promise<Finding> {
  return orBadSetting('cache', async () => {
    let fault: string | undefined;
    const store = openLocalStore(env, (message) => (fault = message));
    const value = randomBytes(16);
    await store.put([{ key: TRIAL_KEY, value }]);
    if (!(await store.get([TRIAL_KEY]))[0]?.equals(value)) {
      const detail = fault ?? `${store.directory} did not give back what was written`;
      return {
        check: 'cache',
        status: 'problem',
        detail,
        fix: 'make the folder writable and free some space, or name another in DEFUSE_CACHE_DIR',
      };
    }
    const { entries, bytes } = store.statistics();
    const { bavail, bsize } = statfsSync(store.directory);
    const cap = Number.isFinite(store.maxSize) ? ` of ${formatBytes(store.maxSize)}` : '';
    const detail = `${store.directory} holds ${formatBytes(bytes)}${cap} in ${counted(entries, 'file')}, and its disk has ${formatBytes(bavail * bsize)} free`;
    if (bavail * bsize >= LOW_ON_SPACE) return { check: 'cache', status: 'ok', detail };
    return {
      check: 'cache',
      status: 'warning',
      detail,
      fix: "free some space, as with 'defuse cache prune --max-size SIZE', and lower DEFUSE_MAX_SIZE",
    };
  });
}

function tryServer(check: 'remote' | 'queue', env: Environment, fix: string): Promise<Finding> {
  // A store of its own keeps an earlier build's fault from pausing this trial.
  return withScratch(process.env, async (folder) => {
    const { remoteSettings, SharedCache } = await loadRemote();
    const settings = remoteSettings(env);
    let fault: string | undefined;
    const server = await SharedCache.open(
      settings,
      openLocalStore({ DEFUSE_CACHE_DIR: folder }),
      (message) => (fault = message),
    );
    const [namespace] = settings.namespaces;
    const value = randomBytes(16);
    await server.getRecord(namespace, TRIAL_KEY);
    const isKept =
      settings.readOnly ||
      fault !== undefined ||
      ((await server.putRecord(TRIAL_KEY, value)) && (await server.getRecord(namespace, TRIAL_KEY))?.equals(value));
    server.disconnect();
    if (fault !== undefined)
      return { check, status: 'problem', detail: fault.replace(/^shared cache |; [^;]*$/g, ''), fix };
    if (!isKept)
      return {
        check,
        status: 'problem',
        detail: `${settings.label} took an upload, but did not give it back`,
        fix: 'have the server keep what is PUT, or set DEFUSE_REMOTE_READONLY=1',
      };
    return {
      check,
      status: 'ok',
      detail: `${settings.label} ${check === 'queue' ? 'answers' : settings.readOnly ? 'answers, and is only read' : 'can be read and written'}`,
    };
  });
}

export async function checkRemote(env: Environment): Promise<Finding> {
  if (!env['DEFUSE_REMOTE'])
    return { check: 'remote', status: 'skipped', detail: 'DEFUSE_REMOTE is not set, so the cache is not shared' };
  const fix =
    'check that the server runs, and DEFUSE_REMOTE and DEFUSE_REMOTE_TOKEN; set DEFUSE_REMOTE_READONLY=1 if you may only read';
  return orBadSetting('remote', () => tryServer('remote', env, fix));
}

export async function checkQueue(env: Environment): Promise<Finding> {
  const url = env['DEFUSE_QUEUE'];
  if (!url) return { check: 'queue', status: 'skipped', detail: 'DEFUSE_QUEUE is not set, so all work is done here' };
  return orBadSetting('queue', async () => {
    (await loadRemote()).parseEndpoint(url, 'DEFUSE_QUEUE', ['redis', 'rediss']);
    return tryServer(
      'queue',
      { DEFUSE_REMOTE: url, DEFUSE_REMOTE_READONLY: '1' },
      'check that Redis runs, and the address and password in DEFUSE_QUEUE',
    );
  });
}
