/** Who runs the jobs of the stages. */
import { join } from 'node:path';
import type { Toolchain } from '@defuse/driver';
import { keyOf } from '@defuse/graph';
import type { QueueExecutor } from '@defuse/remote-workers';
import type { BuildStore } from '@defuse/store';
import { CODE_IDENTITY, type Environment } from '@defuse/sys';
import { WorkerPool, type Executor, type LocalWorkers, type PoolOptions } from '@defuse/workers';
import type { Settings } from './settings';

interface WorkersOptions {
  readonly env: Environment;
  readonly pool?: LocalWorkers;
  readonly settings: Settings;
  readonly store: BuildStore;
  readonly isResident: boolean;
  readonly installation: string;
  warn(message: string): void;
}

/** All pools of one cache share the job limit. */
export function poolOptionsOf(
  { jobs, jobTimeoutMs }: Pick<Settings, 'jobs' | 'jobTimeoutMs'>,
  cache: string,
  installation: string,
): Pick<PoolOptions, 'jobs' | 'name' | 'timeoutMs' | 'entry'> {
  const name = `defuse-${keyOf(cache || String(process.pid)).slice(0, 24)}`;
  return { jobs, name, timeoutMs: jobTimeoutMs, entry: join(installation, 'worker.js') };
}

export class Workers {
  readonly pool: LocalWorkers;
  private readonly queues = new Map<string, QueueExecutor>();

  constructor(private readonly options: WorkersOptions) {
    const { env, pool, settings, store, isResident, installation, warn } = options;
    this.pool =
      pool ??
      new WorkerPool({ ...poolOptionsOf(settings, store.directory, installation), env, resident: isResident, warn });
  }

  /** The pool, or with DEFUSE_QUEUE the pool and the remote workers that have this toolchain. */
  async executorFor({ identity }: Toolchain): Promise<Executor> {
    const { pool, queues } = this;
    const { env, settings, store, warn } = this.options;
    if (!env['DEFUSE_QUEUE']) return pool;
    const { QueueExecutor } = await import('@defuse/remote-workers');
    const count = (counter: string, amount?: number): void => store.count(counter, amount);
    const queue =
      queues.get(identity) ??
      new QueueExecutor({
        env,
        version: CODE_IDENTITY,
        toolchain: identity,
        local: pool,
        localSlots: settings.jobs,
        warn,
        count,
      });
    queues.set(identity, queue);
    return queue;
  }

  async close(): Promise<void> {
    await Promise.all([...this.queues.values()].map((queue) => queue.close()));
    this.pool.close();
  }
}
