/** Runs proofs on threads. Z3 cannot be interrupted from outside, so a thread that runs out of time is ended. */
import { Worker } from 'node:worker_threads';
import type { ProofJob } from './jobs';
import type { Verdict } from './prove';

export type ThreadMessage =
  /** The clock stops while Z3 loads. */
  | { readonly kind: 'loading' | 'working' }
  /** No proof will come, and the rest of the time goes to the search for a counter-example. */
  | { readonly kind: 'obstacle'; readonly reason: string }
  | { readonly kind: 'done'; readonly verdict: Verdict };

/** Reads of memory recurse through its whole history. */
const stackSizeMb = 200;
const longestTimerMs = 2 ** 31 - 1;

export class ProofPool {
  private readonly idle: Worker[] = [];
  private readonly busy = new Set<Worker>();
  private readonly waiting: (() => void)[] = [];
  private running = 0;
  private isClosed = false;

  constructor(
    private readonly threads: number,
    private readonly entry: string,
  ) {}

  /** A proof that has begun runs on after `signal` aborts, since the next build is likely to want it. */
  async prove(job: ProofJob, signal?: AbortSignal): Promise<Verdict> {
    if (this.running >= this.threads) await new Promise<void>((turn) => this.waiting.push(turn));
    else this.running++;
    try {
      signal?.throwIfAborted();
      if (this.isClosed) throw new Error('the proof was cancelled');
      return await this.runOn(this.idle.pop() ?? new Worker(this.entry, { resourceLimits: { stackSizeMb } }), job);
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }

  /** Proofs that have not ended are rejected. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.idle.splice(0), ...this.busy].map((worker) => worker.terminate()));
  }

  private runOn(worker: Worker, job: ProofJob): Promise<Verdict> {
    this.busy.add(worker);
    worker.ref();
    return new Promise((resolve, reject) => {
      let [msLeft, since] = [Math.min(1000 * job.seconds, longestTimerMs), 0];
      let timer: NodeJS.Timeout | undefined;
      let reason = `out of time after ${job.seconds} s`;
      const finish = (isUsable: boolean): void => {
        clearTimeout(timer);
        this.busy.delete(worker);
        worker.off('message', onMessage).off('error', onError).off('exit', onExit).unref();
        if (isUsable) this.idle.push(worker);
        else void worker.on('error', () => {}).terminate();
      };
      const giveUp = (why: string): void => {
        finish(false);
        resolve({ verdict: 'unknown', reason: why });
      };
      const onMessage = (message: ThreadMessage): void => {
        if (message.kind === 'done') {
          finish(true);
          resolve(message.verdict);
        } else if (message.kind === 'obstacle') reason = message.reason;
        else if (message.kind === 'loading') {
          clearTimeout(timer);
          msLeft -= performance.now() - since;
        } else [since, timer] = [performance.now(), setTimeout(() => giveUp(reason), msLeft)];
      };
      const onError = (error: Error): void => {
        if (/out of memory|memory limit|\bOOM\b|enlarge memory|stack (size|overflow)/i.test(error.message))
          return giveUp('out of memory');
        if (error.name === 'RuntimeError') return giveUp(`Z3 failed: ${error.message}`);
        finish(false);
        reject(error);
      };
      const onExit = (): void => onError(new Error('the proof was cancelled'));
      worker.on('message', onMessage).on('error', onError).on('exit', onExit);
      worker.postMessage(job);
    });
  }
}
