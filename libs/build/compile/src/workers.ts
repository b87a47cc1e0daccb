/** Who runs a context's jobs. It lies apart from the context, so that a hit does not load it. */
import { keyOf } from '@defuse/graph';
import { type Executor, WorkerPool } from '@defuse/workers';
import { type Toolchain } from '@defuse/driver';
import type { QueueExecutor } from '@defuse/remote-workers';
import type { BuildContext } from './context';
import { CODE_IDENTITY } from './version';

const all = new WeakMap<BuildContext, Workers>();

export class Workers {
  readonly pool: WorkerPool;
  private readonly queues = new Map<string, QueueExecutor>();

  private constructor(private readonly context: BuildContext) {
    const { settings, store, resident } = context;
    this.pool = new WorkerPool({
      jobs: settings.jobs,
      name: `defuse-${keyOf(store.directory || String(process.pid)).slice(0, 24)}`,
      timeoutMs: settings.jobTimeoutMs,
      resident,
      warn: (message) => context.warn(message),
    });
    context.onClose(async () => {
      await Promise.all([...this.queues.values()].map((queue) => queue.close()));
      this.pool.close();
    });
  }

  static of(context: BuildContext): Workers {
    if (!all.has(context)) all.set(context, new Workers(context));
    return all.get(context) as Workers;
  }

  /** The pool, or with DEFUSE_QUEUE the pool and the remote workers that have this toolchain. */
  async executorFor({ identity }: Toolchain): Promise<Executor> {
    const { context, pool, queues } = this;
    if (!context.env['DEFUSE_QUEUE']) return pool;
    const { QueueExecutor } = await import('@defuse/remote-workers');
    const queue =
      queues.get(identity) ??
      new QueueExecutor({
        env: context.env,
        version: CODE_IDENTITY,
        toolchain: identity,
        local: pool,
        localSlots: context.settings.jobs,
        warn: (message) => context.warn(message),
        count: (counter, amount) => context.store.count(counter, amount),
      });
    queues.set(identity, queue);
    return queue;
  }
}
