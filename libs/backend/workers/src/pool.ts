/** The local executor: worker processes that start as work arrives, and are replaced when they die. */
import type { Environment } from '@defuse/sys';
import { JobFailure, type Executor, type Job, type JobResult, type Target } from './job';
import { Slots, UNCOUNTED, type Slot } from './slots';
import type { Toolchain } from '@defuse/driver';
import { WorkerProcess, type Task } from './worker-process';

export interface PoolOptions {
  readonly jobs: number;
  /** Pools with the same name share the job limit, also across processes. */
  readonly name: string;
  readonly timeoutMs: number;
  /** Idle workers give their slots back. For a pool that outlives a build. */
  readonly resident: boolean;
  /** `signal` is that of the build which it concerns. */
  warn(message: string, signal?: AbortSignal): void;
  /** The worker's script. */
  readonly entry: string;
  readonly env: Environment;
  /** A worker that has had no job for this long ends. By default it stays. */
  readonly retireMs?: number;
}

type Library = Pick<Toolchain, 'identity' | 'library' | 'libraryPath'>;

/** The workers on this machine. */
export interface LocalWorkers extends Executor {
  /** Lets them take jobs for this toolchain. */
  register(toolchain: Library): void;
  /** Starts one ahead of its first job, if the limit allows. */
  warm(target: Target): Promise<void>;
  close(): void;
}

/** Small jobs are sent ahead, so that a worker never waits for us. Sizes are in characters of IR. */
const AHEAD = { jobs: 6, size: 80_000 };
/** Another worker costs a tenth of a second to start, which this much IR is worth. */
const WORTH_A_WORKER = 150_000;
const SLOT_POLL_MS = 20;
const IDLE_MS = 1000;
/** A cancelled job may run on for about as long as it takes to start another worker. */
const CANCEL_GRACE_MS = 150;
/** After this long without any slot, one worker runs regardless, since a holder may be stuck where we cannot see. */
const SLOT_PATIENCE_MS = 120_000;

function kindOf(target: Target): string {
  return [target.toolchain, ...target.llvmOptions].join('\0');
}

export class WorkerPool implements LocalWorkers {
  private readonly libraries = new Map<string, Library>();
  private readonly workers = new Set<WorkerProcess>();
  private readonly slots: Slots;
  /** Other jobs wait for these, so they go first, in order. */
  private readonly urgent: Task[] = [];
  /** The largest goes first, so that the build does not end on it. It stands last. */
  private readonly rest: Task[] = [];
  private readonly signals = new WeakSet<AbortSignal>();
  private queuedSize = 0;
  private seeking = false;
  private starvedSince?: number;
  private timer?: NodeJS.Timeout;
  private closed = false;

  constructor(private readonly options: PoolOptions) {
    this.slots = new Slots(options.name, options.jobs);
  }

  get pids(): number[] {
    return [...this.workers].flatMap(({ pid }) => pid ?? []);
  }

  register(toolchain: Library): void {
    if (toolchain.library) this.libraries.set(toolchain.identity, toolchain);
  }

  async warm(target: Target): Promise<void> {
    if (this.workers.size > 0 || this.seeking) return;
    this.seeking = true;
    const slot = await this.slots.tryTake();
    this.seeking = false;
    if (slot) this.employ(slot, target);
    this.dispatch();
  }

  run(jobs: readonly Job[], signal?: AbortSignal): Promise<JobResult>[] {
    if (signal && !this.signals.has(signal)) {
      this.signals.add(signal);
      signal.addEventListener('abort', () => setTimeout(() => this.stopCancelled(), CANCEL_GRACE_MS).unref(), {
        once: true,
      });
    }
    const results = jobs.map(
      (job) =>
        new Promise<JobResult>((resolve, reject) => {
          if (!this.libraries.has(job.target.toolchain))
            throw new JobFailure('unavailable', job.subject, 'no libLLVM for this toolchain');
          if (this.closed) throw new Error('the worker pool is closed');
          this.enqueue({
            job,
            size: job.stage === 'print' ? job.bitcode.length : job.unit.length,
            signal,
            crashes: 0,
            resolve,
            reject,
          });
        }),
    );
    this.dispatch();
    return results;
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    const unfinished = [
      ...this.urgent.splice(0),
      ...this.rest.splice(0),
      ...[...this.workers].flatMap(({ tasks }) => tasks),
    ];
    for (const worker of this.workers) worker.stop();
    this.workers.clear();
    for (const task of unfinished) task.reject(new Error('the worker pool is closed'));
  }

  private stopCancelled(): void {
    for (const worker of this.workers) {
      if (!worker.tasks.some(({ signal }) => signal?.aborted)) continue;
      worker.stop();
      this.workers.delete(worker);
      for (const task of worker.tasks) this.enqueue(task);
    }
    this.dispatch();
  }

  private enqueue(task: Task): void {
    this.queuedSize += task.size;
    if (task.job.stage !== 'generate') this.urgent.push(task);
    else this.rest.splice(this.rest.findLastIndex(({ size }) => size <= task.size) + 1, 0, task);
  }

  private peek(): Task | undefined {
    for (;;) {
      const task = this.urgent[0] ?? this.rest.at(-1);
      if (!task?.signal?.aborted) return task;
      this.take().reject(task.signal.reason);
    }
  }

  private take(): Task {
    const task = (this.urgent.shift() ?? this.rest.pop()) as Task;
    this.queuedSize -= task.size;
    return task;
  }

  private dispatch(): void {
    if (this.closed) return;
    for (let task = this.peek(); task; task = this.peek()) {
      const kind = kindOf(task.job.target);
      const [worker] = [...this.workers]
        .filter((each) => each.slot && each.kind === kind)
        .sort((left, right) => left.load - right.load);
      const hasIdleHand = [...this.workers].some((each) => !each.slot && each.kind === kind);
      const fits = worker && worker.tasks.length < AHEAD.jobs && worker.load + task.size < AHEAD.size;
      if (worker && (worker.tasks.length === 0 || (fits && !hasIdleHand))) worker.send(this.take());
      else {
        if (!worker || hasIdleHand || this.queuedSize + worker.load > WORTH_A_WORKER)
          void this.seekWorker(task.job.target);
        if (!worker || !fits || this.seeking) return;
        worker.send(this.take());
      }
    }
    if (this.options.resident) this.lookAgain(IDLE_MS);
  }

  /** Puts one more worker to work on this target, if the limit allows. */
  private async seekWorker(target: Target): Promise<void> {
    if (this.seeking) return;
    const kind = kindOf(target);
    const workers = [...this.workers];
    if (workers.length >= this.options.jobs && !workers.some((worker) => !worker.slot && worker.kind === kind)) {
      const spare = workers.find((worker) => worker.kind !== kind && worker.tasks.length === 0);
      if (!spare) return;
      const { slot } = spare;
      spare.slot = undefined;
      spare.stop();
      this.workers.delete(spare);
      if (slot) {
        this.employ(slot, target);
        return queueMicrotask(() => this.dispatch());
      }
    }
    if (this.timer && this.starvedSince !== undefined) return;
    this.seeking = true;
    let slot = await this.slots.tryTake();
    this.seeking = false;
    const isWorking = [...this.workers].some((worker) => worker.slot && worker.kind === kind);
    this.starvedSince = slot ? undefined : isWorking ? Date.now() : (this.starvedSince ?? Date.now());
    if (!slot && !isWorking) {
      const idle = [...this.workers].find((worker) => worker.slot && worker.tasks.length === 0);
      if (idle) [slot, idle.slot] = [idle.slot, undefined];
      else if (Date.now() - (this.starvedSince as number) > SLOT_PATIENCE_MS || this.slots.hasSuspendedHolder())
        slot = UNCOUNTED;
    }
    if (slot) this.employ(slot, target);
    else this.lookAgain(SLOT_POLL_MS);
    this.dispatch();
  }

  private lookAgain(ms: number): void {
    clearTimeout(this.timer);
    if (this.closed) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (this.peek()) this.dispatch();
      else if (this.options.resident) this.idle();
    }, ms);
  }

  /** Ends the workers that have had no job for this long. */
  retireIdle(idleMs = 0): void {
    for (const worker of this.workers) {
      if (worker.tasks.length > 0 || Date.now() - worker.usedAt < idleMs) continue;
      worker.stop();
      this.workers.delete(worker);
    }
  }

  private idle(): void {
    const { retireMs } = this.options;
    for (const worker of this.workers) if (worker.tasks.length === 0) worker.releaseSlot();
    if (retireMs === undefined) return;
    this.retireIdle(retireMs);
    if (this.workers.size > 0) this.lookAgain(IDLE_MS);
  }

  private employ(slot: Slot, target: Target): void {
    if (this.closed) return slot.release();
    this.starvedSince = undefined;
    const kind = kindOf(target);
    const worker = [...this.workers].find((each) => !each.slot && each.kind === kind) ?? this.start(target);
    worker.slot = slot;
  }

  private start(target: Target): WorkerProcess {
    const { entry, timeoutMs } = this.options;
    const names = new Set([...this.workers].map(({ name }) => name));
    let number = 1;
    while (names.has(`worker ${number}`)) number++;
    const { library, libraryPath } = this.libraries.get(target.toolchain) as Library;
    const command = {
      args: [entry, library as string, ...target.llvmOptions],
      env: { ...this.options.env, LD_LIBRARY_PATH: libraryPath },
    };
    const worker: WorkerProcess = new WorkerProcess(kindOf(target), `worker ${number}`, command, timeoutMs, {
      replied: (task, reply) => {
        this.dispatch();
        if ('failure' in reply) return task.reject(new JobFailure(reply.failure, task.job.subject, reply.message));
        task.resolve({ ...reply, worker: worker.name });
      },
      died: (tasks, hung, cause) => {
        this.workers.delete(worker);
        this.recover(tasks, hung, cause);
        this.dispatch();
      },
    });
    this.workers.add(worker);
    return worker;
  }

  /** A crash may have come from outside, such as from a lack of memory, so the job gets one more try. */
  private recover([running, ...waiting]: readonly Task[], hung: boolean, cause: string): void {
    for (const task of waiting) this.enqueue(task);
    if (!running) return;
    const { subject } = running.job;
    if (hung || running.crashes++ > 0) return running.reject(new JobFailure(hung ? 'hang' : 'crash', subject, cause));
    this.options.warn(`a worker died while compiling ${subject} (${cause}); trying again in a new one`, running.signal);
    this.enqueue(running);
  }
}
