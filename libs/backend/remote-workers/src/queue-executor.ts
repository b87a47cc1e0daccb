import type { Environment } from '@defuse/store';
import type { Executor, Job, JobResult } from '@defuse/workers';
import type { QueueServer } from './connection';
import type { Fleet } from './fleet';
import { reasonToStayLocal } from './job-rules';
import { queueName, type RemoteJob } from './protocol';

export interface QueueOptions {
  readonly env: Environment;
  /** The identities of Defuse and of the toolchain, which a worker's must equal. */
  readonly version: string;
  readonly toolchain: string;
  readonly local: Executor;
  /** How many jobs `local` runs at once. */
  readonly localSlots: number;
  warn(message: string): void;
  count(counter: string, amount?: number): void;
}

/** A batch costs both ends about this much work, and this many round trips. */
const tripWorkMs = 10;
const roundTripsPerBatch = 7;

/** Results return only when their whole batch has run, so a longer batch would hold up its callers. */
const longestBatchMs = 250;

/** One at work and one on its way keep a slot busy. */
const requestsPerSlot = 2;

const overdueAfterMs = (estimatedMs: number): number => 1000 + 5 * estimatedMs;
const reconnectAfterMs = 2000;

/** A rough fit to LLVM's time at -O2. It shapes batches, and never a result. */
function estimatedMs(job: RemoteJob): number {
  return 1 + job.unit.length / 1500;
}

interface Task {
  readonly job: RemoteJob;
  readonly signal?: AbortSignal;
  resolve(result: JobResult | Promise<JobResult>): void;
}

const costOf = (tasks: readonly Task[]): number => tasks.reduce((sum, { job }) => sum + estimatedMs(job), 0);

/**
 * Shares jobs between remote workers and the local pool. A result depends only on its job, so one rule covers a killed
 * worker, a restarted Redis and a crowded queue alike: a batch that fails or is overdue runs here, and the first result
 * counts.
 */
export class QueueExecutor implements Executor {
  /** Simplifying goes first, because other jobs wait for it. */
  private readonly pending = { simplify: [] as Task[], generate: [] as Task[] };
  private pendingMs = 0;
  private localJobs = 0;
  private batchesOnTime = 0;
  private batchesOverdue = 0;
  private server?: QueueServer;
  private fleet?: Fleet;
  /** Jobs wait for the first attempt to connect, and for no later one. */
  private state: 'unused' | 'connecting' | 'reconnecting' | 'settled' | 'closed' = 'unused';
  private lostAt = 0;
  private losses = 0;
  private hasWarned = false;

  constructor(private readonly options: QueueOptions) {}

  run(jobs: readonly Job[], signal?: AbortSignal): Promise<JobResult>[] {
    const results = jobs.map((job) => {
      if (job.stage === 'print' || job.stage === 'verify' || reasonToStayLocal(job))
        return this.runLocally(job, signal);
      this.pendingMs += estimatedMs(job);
      return new Promise<JobResult>((resolve) => this.pending[job.stage].push({ job, signal, resolve }));
    });
    this.dispatch();
    return results;
  }

  /** Leaves the local pool open. */
  async close(): Promise<void> {
    this.state = 'closed';
    this.fleet?.close();
    await this.server?.disconnect();
  }

  private get worthTripMs(): number {
    return tripWorkMs + roundTripsPerBatch * (this.fleet?.roundTripMs ?? 0);
  }

  private dispatch(): void {
    if (this.pendingMs >= this.worthTripMs) this.connectIfDue();
    if (this.state === 'connecting') return;
    const { fleet } = this;
    while (fleet && this.pendingMs >= this.worthTripMs) {
      const places = fleet.slots * requestsPerSlot;
      if (this.batchesOnTime >= places || this.batchesOverdue >= 2 * places) break;
      const share = this.pendingMs / (fleet.slots + this.options.localSlots);
      const batch = this.take(Math.max(this.worthTripMs, Math.min(longestBatchMs, share)));
      if (batch.length > 0) void this.send(fleet, batch);
    }
    while (this.localJobs < this.options.localSlots * requestsPerSlot) {
      const [task] = this.take(0);
      if (!task) break;
      task.resolve(this.runLocally(task.job, task.signal));
    }
  }

  /** At least one task, if any is pending, and then more until their cost reaches `ms`. */
  private take(ms: number): Task[] {
    const { simplify, generate } = this.pending;
    const tasks: Task[] = [];
    for (let taken = 0; tasks.length === 0 || taken < ms;) {
      const task = simplify.shift() ?? generate.shift();
      if (!task) break;
      this.pendingMs = simplify.length + generate.length > 0 ? this.pendingMs - estimatedMs(task.job) : 0;
      if (task.signal?.aborted) {
        task.resolve(Promise.reject(task.signal.reason));
      } else {
        tasks.push(task);
        taken += estimatedMs(task.job);
      }
    }
    return tasks;
  }

  private runLocally(job: Job, signal?: AbortSignal): Promise<JobResult> {
    this.localJobs++;
    return this.options.local.run([job], signal)[0].finally(() => {
      this.localJobs--;
      this.dispatch();
    });
  }

  private async send(fleet: Fleet, tasks: readonly Task[]): Promise<void> {
    const { count } = this.options;
    const rerun = (task: Task) => {
      count('queue:jobs-rerun');
      const result = this.runLocally(task.job, task.signal);
      const settle = () => task.resolve(result);
      result.then(settle, settle);
    };
    let isOverdue = false;
    this.batchesOnTime++;
    count('queue:batches');
    const timer = setTimeout(
      () => {
        isOverdue = true;
        this.batchesOnTime--;
        this.batchesOverdue++;
        tasks.forEach(rerun);
        this.dispatch();
      },
      overdueAfterMs(costOf(tasks) + longestBatchMs),
    );

    const results = await fleet.run(tasks.map(({ job }) => job)).catch((error) => this.lose(fleet, error));
    clearTimeout(timer);
    if (isOverdue) this.batchesOverdue--;
    else this.batchesOnTime--;
    if (this.state === 'closed') return;
    tasks.forEach((task, index) => {
      const result = results?.length === tasks.length ? results[index] : undefined;
      if (result) {
        count('queue:jobs');
        task.resolve(result);
      } else if (!isOverdue) {
        rerun(task);
      }
    });
    this.dispatch();
  }

  private connectIfDue(): void {
    const pause = reconnectAfterMs * Math.min(this.losses, 15);
    const isDue = this.state === 'settled' && !this.fleet && performance.now() - this.lostAt >= pause;
    if (this.state !== 'unused' && !isDue) return;
    this.state = isDue ? 'reconnecting' : 'connecting';
    void this.connect().finally(() => {
      if (this.state !== 'closed') this.state = 'settled';
      this.dispatch();
    });
  }

  /** BullMQ is slow to load, so a build with little to do never loads it. */
  private async connect(): Promise<void> {
    const { env, version, toolchain } = this.options;
    try {
      const [{ QueueServer }, { Fleet }] = await Promise.all([import('./connection'), import('./fleet')]);
      // Whatever goes wrong with a blob also fails its batch, and is reported there.
      this.server ??= await QueueServer.of(env, () => undefined);
      if (this.state === 'closed') return;
      const fleet: Fleet = new Fleet(this.server, queueName(version, toolchain), (error) => this.lose(fleet, error));
      this.fleet = fleet;
      await fleet.start();
    } catch (error) {
      this.lose(this.fleet, error);
    }
  }

  private lose(fleet: Fleet | undefined, error: unknown): undefined {
    if (fleet !== this.fleet || this.state === 'closed') return;
    fleet?.close(error);
    this.fleet = undefined;
    this.lostAt = performance.now();
    this.losses++;
    const { server } = this;
    const cause = server ? `queue ${server.label}: ${server.describe(error)}` : (error as Error).message;
    if (!this.hasWarned) this.options.warn(`${cause}; building locally`);
    this.hasWarned = true;
  }
}
