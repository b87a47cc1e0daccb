/** A fresh CI machine: an empty local cache, no server, a checkout at a new path, and nginx 20 ms away. */
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@defuse/testing';
import { start } from '../../harness/command';
import { startDelayingProxy, startNginx, stopServers } from '../../harness/servers';
import { Contestant } from '../support/contestants';
import { besideRow } from '../support/table';
import { median, untilMachineIdle } from '../support/timing';

const ROUND_TRIP_MS = 20;

/** `warm` have compiled the unedited file in `folder`, and fill the server. `missSeconds` is what an edit costs ccache. */
export async function freshMachineRows(
  warm: readonly Contestant[],
  command: readonly string[],
  folder: string,
  source: string,
  versions: readonly Buffer[],
  missSeconds: number,
): Promise<string[][]> {
  // ccache asks with HEAD before it uploads.
  const nginx = await startNginx((configuration) => configuration.replace(' GET /', ' (GET|HEAD) /'));
  const url = `http://127.0.0.1:${await startDelayingProxy(nginx.port, ROUND_TRIP_MS)}`;
  const remote = {
    DEFUSE_REMOTE: url,
    DEFUSE_REMOTE_TOKEN: 'MAIN_TOKEN',
    CCACHE_REMOTE_STORAGE: `${url}/ccache|bearer-token=MAIN_TOKEN|connect-timeout=3000`,
    CCACHE_RESHARE: '1',
  };
  const compile = async ({ launcher, env }: Contestant, text?: Buffer): Promise<number> => {
    const cwd = scratchFolder();
    cpSync(folder, cwd, {
      recursive: true,
      preserveTimestamps: true,
      filter: (path) => path === folder || /\.[ch]$/.test(path),
    });
    if (text) writeFileSync(join(cwd, source), text);
    untilMachineIdle();
    const { status, stderr, ms } = await start([launcher, ...command], cwd, { ...env, ...remote }).ended;
    if (status !== 0 || stderr !== '') throw new Error(`${launcher} ended with ${status}:\n${stderr}`);
    return ms / 1000;
  };
  const onFreshMachines = async (name: Contestant['name'], texts: readonly (Buffer | undefined)[]): Promise<number> => {
    const walls: number[] = [];
    for (const text of texts) {
      const fresh = new Contestant(name);
      walls.push(await compile(fresh, text).finally(() => fresh.stop()));
    }
    return median(walls);
  };
  try {
    for (const each of warm) await compile(each);
    const unchanged = versions.map(() => undefined);
    const hits = [await onFreshMachines('ccache', unchanged), await onFreshMachines('Defuse', unchanged)];
    return [
      besideRow('A fresh machine, unchanged', hits),
      besideRow('A fresh machine, edited', [missSeconds, await onFreshMachines('Defuse', versions)]),
    ];
  } finally {
    await stopServers();
  }
}
