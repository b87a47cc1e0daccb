/** One client's command, from its message to its exit status. */
import { statSync } from 'node:fs';
import {
  createRequest,
  isDisabled,
  launch,
  Services,
  type Caller,
  type Request,
  type SpareTime,
} from '@defuse/compile';
import { NotCached, type Engine } from '@defuse/graph';
import { absolute, hasLostBytes, isSuspended, type Environment } from '@defuse/sys';
import type { LocalWorkers } from '@defuse/workers';
import type { LaunchMessage } from './protocol';
import type { RemoteClient } from './remote-client';

export interface Means {
  readonly engine: Engine;
  readonly spareTime?: SpareTime;
  /** The server's own variables. */
  readonly env: Environment;
  /** Without workers, only hits are served. */
  readonly poolFor?: (request: Request) => LocalWorkers;
  /** Is called once the history and the cache hold all that the command left. */
  onSettled?(): void;
  onHit?(): void;
}

/** With more functions than this, writing what the next build and `explain` need is not worth the client's wait, nor is it after an edit. */
const MANY_FUNCTIONS = 300;

/** Whether the command would mean something else in this process, or would run users' code in it. */
function needsOwnProcess(
  { cwd, compiler, args, folderIdentity }: LaunchMessage,
  env: Environment,
  own: Environment,
): boolean {
  const paths = [cwd, compiler, ...['DEFUSE_CACHE_DIR', 'DEFUSE_REPORT', 'TMPDIR'].map((name) => env[name] ?? '')];
  const { dev, ino } = statSync(cwd, { bigint: true });
  return (
    folderIdentity !== `${dev}:${ino}` ||
    args.includes('-') ||
    paths.some((path) => hasLostBytes(path) || /^\/(?:dev\/(?!shm\/)|proc\/)/.test(path)) ||
    // A preloaded library, such as fakechroot's, may give the client other files.
    ['DEFUSE_PLUGINS', 'LD_PRELOAD'].some((name) => env[name]) ||
    env['DEFUSE_SERVER'] === 'off' ||
    isDisabled(env) ||
    (!!(env['DEFUSE_REMOTE'] || env['DEFUSE_QUEUE']) && env['NODE_EXTRA_CA_CERTS'] !== own['NODE_EXTRA_CA_CERTS'])
  );
}

async function serveRequest(
  message: LaunchMessage,
  request: Request,
  client: RemoteClient,
  means: Means,
): Promise<void> {
  const { args, began, pid } = message;
  const compiler = absolute(request.cwd, message.compiler);
  const warn = (text: string): void => client.print('stderr', `defuse: warning: ${text}\n`);
  const services = new Services({
    env: request.env,
    warn,
    pid,
    engine: means.engine,
    spareTime: means.spareTime,
    pool: means.poolFor?.(request),
    isResident: true,
  });
  let isInHaste = false;
  const caller: Caller = {
    print: (stream, bytes) => client.print(stream, bytes),
    readStandardInput: () => Buffer.alloc(0),
    runInPlace: (given) => client.runInPlace(given && [compiler, ...given]),
    onOutcome({ result, work, isOwnError }) {
      // The client may have rights that this process lacks, and can tell the same fault itself.
      if (isOwnError) throw new Error(result.error);
      if (result.cached) means.onHit?.();
      isInHaste ||= !!work && (!!work.isShortened || (result.functions ?? 0) >= MANY_FUNCTIONS);
    },
  };
  const settle = (): Promise<void> => services.background.settle().then(() => services.store.close());
  try {
    const status = await launch({ compiler, args, began, isLookUpOnly: !means.poolFor }, request, services, caller);
    // A CI machine may be gone right after its last compile, so uploads always come first.
    if (!isInHaste || services.store.remote) await settle();
    client.exit(status);
    await settle();
  } finally {
    means.onSettled?.();
    await services.close();
  }
}

/** Returns false, having done nothing, where the command is no hit and `means` has no workers. Never rejects. */
export async function serve(message: LaunchMessage, client: RemoteClient, means: Means): Promise<boolean> {
  const { cwd, env, umask, isTerminal, pid } = message;
  try {
    const request = createRequest(
      {
        cwd,
        env,
        umask,
        isTerminal,
        signal: client.signal,
        run: client.run,
        isSuspended: () => isSuspended(pid),
      },
      message.args,
    );
    if (needsOwnProcess(message, request.env, means.env)) client.dismiss();
    else await serveRequest(message, request, client, means);
  } catch (error) {
    if (error instanceof NotCached) return false;
    client.dismiss();
  }
  return true;
}
