/** `defuse clang -c a.c`, where the client has not taken it: there is no server yet, or there is to be none. */
import { readFileSync } from 'node:fs';
import { isDisabled, launch, type Caller, type Services } from '@defuse/compile';
import { hasLostBytes, INSTALLATION } from '@defuse/sys';
import { COMMAND_NAMES } from './command-names';
import { runInPlace } from './in-place';
import { ownRequest, untilSignalled, withServices } from './own-process';

interface ServerState {
  /** The path of the client, where the server is there to take this compile. */
  readonly client?: string;
  /** A server for the compiles after this one. */
  readonly starting?: Promise<unknown>;
}

/** With a shared cache the compile is likely a hit, which this process has sooner than a server has started. */
async function findServer(compiler: string, isShared: boolean): Promise<ServerState> {
  const { askServer, findClient, prepareAddress, readServerSettings, startServer } = await import('./server-control');
  const { env } = process;
  const address = readServerSettings(env).isOn && prepareAddress(env);
  if (!address) return {};
  const setting = { installation: INSTALLATION, env, compiler };
  if (await askServer(address.socket, 'status')) return { client: await findClient(setting, COMMAND_NAMES) };
  const starting = startServer(address, setting, COMMAND_NAMES);
  if (isShared) return { starting: starting.catch(() => undefined) };
  const started = await starting;
  return { client: started?.status && started.client };
}

/** Returns the exit status. */
export function runLauncher(compiler: string, args: readonly string[]): Promise<number> {
  return untilSignalled(async (signal) => {
    const request = ownRequest(signal, args);
    const { env } = request;
    if (isDisabled(env)) return runInPlace(compiler, args, signal);
    const isAlone =
      env['DEFUSE_SERVER'] === 'off' || env['DEFUSE_PLUGINS'] || env['LD_PRELOAD'] || args.some(hasLostBytes);
    const { client, starting }: ServerState = isAlone ? {} : await findServer(compiler, !!env['DEFUSE_REMOTE']);
    if (client) return runInPlace(client, process.argv.slice(1), signal, { DEFUSE_NODE: process.execPath });
    const caller: Caller = {
      print: (stream, bytes) => void process[stream].write(bytes),
      readStandardInput: () => readFileSync(0),
      runInPlace: (given = args) => runInPlace(compiler, given, signal),
    };
    const work = (services: Services): Promise<number> =>
      launch({ compiler, args, began: 0 }, request, services, caller);
    return withServices(request, {}, work).finally(() => starting);
  });
}
