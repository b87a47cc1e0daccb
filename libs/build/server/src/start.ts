/** Builds the client and starts the server, once however many launchers ask at the same time. */
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { findTracer } from '@defuse/inputs';
import { cacheDirectory } from '@defuse/store';
import {
  buildNative,
  childProcesses,
  makeFolders,
  runProgram,
  takeName,
  type Environment,
  type NativeSetting,
} from '@defuse/sys';
import { addressOf, CLIENT, type Address } from './address';
import { askServer, type ServerStatus } from './control';

const POLL_MS = 5;
const START_PATIENCE_MS = 15_000;

/** `commands` are the words that do not name a compiler. Undefined where the client cannot be built or run. */
export function findClient(setting: NativeSetting, commands: readonly string[]): Promise<string | undefined> {
  const works = async (path: string): Promise<boolean> => (await runProgram(path, [])).status === 0;
  return buildNative({ name: CLIENT, flags: [`-DCOMMANDS="${commands.join('|')}"`], works }, setting);
}

/** The cache's folder is made, since the address rests on it. */
export function prepareAddress(env: Environment): Address | undefined {
  try {
    makeFolders(cacheDirectory(env));
  } catch {
    return undefined;
  }
  return addressOf(env);
}

/** Runs `work` in one process at a time. It gives up waiting for one that seems stuck. */
async function inTurn<Result>({ socket }: Address, work: () => Promise<Result>): Promise<Result | undefined> {
  for (const began = Date.now(); Date.now() - began < START_PATIENCE_MS; await delay(4 * POLL_MS)) {
    const turn = await takeName(`defuse-${process.getuid?.()}-${basename(socket)}-start`);
    if (turn) return work().finally(() => turn.release());
  }
  return undefined;
}

async function spawnServer(
  { socket }: Address,
  installation: string,
  env: Environment,
): Promise<ServerStatus | undefined> {
  const known = await askServer(socket, 'status');
  if (known) return known === 'silent' ? undefined : known;
  // A session of its own keeps a terminal's signals away, and it holds none of our streams or our folder.
  const options = { cwd: '/', env, detached: true, stdio: 'ignore' } as const;
  const child = childProcesses().spawn(process.execPath, [join(installation, 'defuse.js'), 'server', 'run'], options);
  let hasEnded = false;
  for (const event of ['error', 'exit']) child.on(event, () => (hasEnded = true));
  child.unref();
  for (const began = Date.now(); Date.now() - began < START_PATIENCE_MS; await delay(POLL_MS)) {
    const wasEnded = hasEnded;
    const status = await askServer(socket, 'status');
    if (status && status !== 'silent') return status;
    if (wasEnded) break;
  }
  return undefined;
}

/** Undefined where the server does not start. `client` is undefined where no launcher could reach it. */
export function startServer(
  address: Address,
  setting: NativeSetting,
  commands: readonly string[],
): Promise<{ client?: string; status?: ServerStatus } | undefined> {
  return inTurn(address, async () => {
    const [client] = await Promise.all([findClient(setting, commands), findTracer(setting)]);
    return {
      client,
      status: client === undefined ? undefined : await spawnServer(address, setting.installation, setting.env),
    };
  });
}
