/** The workers of all clients. A function that two files ask for at once is compiled once. */
import { poolOptionsOf } from '@defuse/compile';
import { InFlight } from '@defuse/graph';
import { optimiseOnlyHotCode, type Environment } from '@defuse/sys';
import { WorkerPool, type Job, type JobResult } from '@defuse/workers';
import type { PoolLimits } from './lane-messages';

/** A worker takes longer to start than a short front end runs, so it stays from one edit to the next. */
const RETIRE_MS = 300_000;

export class SharedWorkers {
  private readonly pools = new Map<string, WorkerPool>();
  private readonly flights = new InFlight();
  private readonly listeners = new WeakMap<AbortSignal, (message: string) => void>();

  constructor(
    private readonly cache: string,
    private readonly installation: string,
    private readonly env: Environment,
  ) {}

  get pids(): number[] {
    return [...this.pools.values()].flatMap(({ pids }) => pids);
  }

  poolFor(limits: PoolLimits): WorkerPool {
    const key = `${limits.jobs} ${limits.jobTimeoutMs}`;
    const warn = (message: string, signal?: AbortSignal): void => signal && this.listeners.get(signal)?.(message);
    // A lane asks for workers once it has loaded all that builds by function.
    if (this.pools.size === 0) optimiseOnlyHotCode();
    const pool =
      this.pools.get(key) ??
      new WorkerPool({
        ...poolOptionsOf(limits, this.cache, this.installation),
        env: this.env,
        resident: true,
        retireMs: RETIRE_MS,
        warn,
      });
    this.pools.set(key, pool);
    return pool;
  }

  async run(job: Job, limits: PoolLimits, signal: AbortSignal, warn: (message: string) => void): Promise<JobResult> {
    this.listeners.set(signal, warn);
    const work = (): Promise<JobResult> => this.poolFor(limits).run([job], signal)[0];
    if (job.key === undefined) return work();
    const { value, isOwn } = await this.flights.share(job.key, { signal }, work);
    return { ...value, isShared: !isOwn };
  }

  /** Returns whether there were any. */
  retireIdle(): boolean {
    const before = this.pids.length;
    for (const pool of this.pools.values()) pool.retireIdle();
    return this.pids.length < before;
  }

  close(): void {
    for (const pool of this.pools.values()) pool.close();
  }
}
