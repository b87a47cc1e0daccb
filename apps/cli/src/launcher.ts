/** `defuse clang -c a.c`, where the client has not taken it: there is no server yet, or there is to be none. */
import { readFileSync } from 'node:fs';
import { isDisabled, launch, type Caller } from '@defuse/compile';
import { hasLostBytes, INSTALLATION } from '@defuse/sys';
import { COMMAND_NAMES } from './command-names';
import { runInPlace } from './in-place';
import { ownRequest, untilSignalled, withServices } from './own-process';

/** The client of a server that is running, if there can be one. */
async function findServer(compiler: string): Promise<string | undefined> {
  const { askServer, findClient, prepareAddress, readServerSettings, startServer } = await import('./server-control');
  const { env } = process;
  const address = readServerSettings(env).isOn && prepareAddress(env);
  if (!address) return undefined;
  const setting = { installation: INSTALLATION, env, compiler };
  if (await askServer(address.socket, 'status')) return findClient(setting, COMMAND_NAMES);
  const started = await startServer(address, setting, COMMAND_NAMES);
  return started?.status && started.client;
}

/** Returns the exit status. */
export function runLauncher(compiler: string, args: readonly string[]): Promise<number> {
  return untilSignalled(async (signal) => {
    const request = ownRequest(signal, args);
    const { env } = request;
    if (isDisabled(env)) return runInPlace(compiler, args, signal);
    const isAlone =
      env['DEFUSE_SERVER'] === 'off' || env['DEFUSE_PLUGINS'] || env['LD_PRELOAD'] || args.some(hasLostBytes);
    const client = isAlone ? undefined : await findServer(compiler);
    if (client) return runInPlace(client, process.argv.slice(1), signal, { DEFUSE_NODE: process.execPath });
    const caller: Caller = {
      print: (stream, bytes) => void process[stream].write(bytes),
      readStandardInput: () => readFileSync(0),
      runInPlace: (given = args) => runInPlace(compiler, given, signal),
    };
    return withServices(request, {}, (services) => launch({ compiler, args, began: 0 }, request, services, caller));
  });
}
