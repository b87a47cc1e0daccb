import { setTimeout as delay } from 'node:timers/promises';
import { readSettingsFiles, variablesOf } from '@defuse/compile';
import { findClang } from '@defuse/driver';
import {
  addressOf,
  askServer,
  prepareAddress,
  readServerSettings,
  startServer,
  type ServerStatus,
} from '@defuse/server';
import { contentOf, INSTALLATION, UserError, type Environment } from '@defuse/sys';
import { counted, formatBytes, formatDuration, suggestion } from '@defuse/wording';
import { ExitStatus, UsageError, type Command } from '../command';
import { COMMAND_NAMES } from '../command-names';

/** What to print as JSON, and in words. */
type Said = readonly [object, string];

const NO_PLACE = "there is no private folder for the server's socket, or no cache folder; 'defuse doctor' says more";
const NOT_RUNNING: Said = [{ running: false }, 'No server is running for this cache.'];

function describe(status: ServerStatus): Said {
  const { pid, cache, uptime, requests, hits, active, memory, maxMemory, workers } = status;
  return [
    status,
    `The server for ${cache} is running as process ${pid}, for ${formatDuration(uptime * 1000)}.
It has had ${counted(requests, 'request')}, with ${counted(hits, 'hit')} and ${active} under way.
With ${counted(workers, 'worker')}, it takes ${formatBytes(memory)} of at most ${formatBytes(maxMemory)}.`,
  ];
}

async function ask(env: Environment, question: 'status' | 'stop'): Promise<ServerStatus | undefined> {
  const address = addressOf(env);
  const status = address && (await askServer(address.socket, question));
  if (status === 'silent') throw new UserError('the server does not answer; the next compile will replace it');
  return status;
}

/** A client finds its server by the variables alone, so these reach the server's limits and not its address. */
function withUserSettings(env: Environment): Environment {
  return { ...env, ...variablesOf(readSettingsFiles(env, [])) };
}

const ACTIONS: Readonly<Record<string, (env: Environment) => Promise<Said>>> = {
  async start(env) {
    readServerSettings(withUserSettings(env));
    const address = prepareAddress(env);
    if (!address) throw new UserError(NO_PLACE);
    const setting = { installation: INSTALLATION, env, compiler: findClang(env, process.cwd()) ?? 'cc' };
    const { client, status } = (await startServer(address, setting, COMMAND_NAMES)) ?? {};
    if (status) return describe(status);
    throw new UserError(
      client
        ? "the server did not start; 'defuse server run' shows why"
        : "the client cannot be built or run here; 'defuse doctor' says more",
    );
  },
  async stop(env) {
    const status = await ask(env, 'stop');
    if (!status) return NOT_RUNNING;
    while (contentOf(`/proc/${status.pid}/cmdline`)?.length) await delay(10);
    return [{ running: false }, `The server has stopped (process ${status.pid}).`];
  },
  async status(env) {
    const status = await ask(env, 'status');
    return status ? describe(status) : NOT_RUNNING;
  },
  async run(env) {
    const address = prepareAddress(env);
    if (!address) throw new UserError(NO_PLACE);
    const stop = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
    const { runServer } = await import('../run-server');
    if (!(await runServer(address, INSTALLATION, withUserSettings(env), stop.signal)))
      throw new UserError('a server for this cache is running already');
    // Its lanes may still be preparing for builds that will not come.
    process.exit(ExitStatus.ok);
  },
};

export const serverCommand: Command = {
  usage: 'start|stop|status|run [options]',
  options: { json: { help: 'Print the state as JSON' } },
  example: 'defuse server status --json',
  async run(args) {
    const [name = '', extra] = [...args.operands, ...args.rest];
    if (!Object.hasOwn(ACTIONS, name))
      throw new UsageError(
        `expected start, stop, status or run${name && `, not '${name}'${suggestion(name, Object.keys(ACTIONS))}`}`,
      );
    if (extra !== undefined) throw new UsageError(`unexpected argument '${extra}'`);
    const [value, text] = await ACTIONS[name](process.env);
    process.stdout.write(`${args.has('json') ? JSON.stringify(value) : text}\n`);
    return ExitStatus.ok;
  },
};
