import type { ChildProcess } from 'node:child_process';
import type { Duplex } from 'node:stream';
import type { Job, JobResult } from './job';
import { childProcesses, type Environment } from '@defuse/sys';
import type { Slot } from './slots';
import { decodeReply, encodeJob, MessageReader, SOCKET, type Reply } from './worker/protocol';

export interface Task {
  readonly job: Job;
  /** The size of its IR, which stands in for its cost. */
  readonly size: number;
  readonly signal?: AbortSignal;
  crashes: number;
  resolve(result: JobResult): void;
  reject(error: unknown): void;
}

export interface WorkerEvents {
  replied(task: Task, reply: Reply): void;
  /** `tasks` were unanswered, and the first of them was running. */
  died(tasks: readonly Task[], hung: boolean, cause: string): void;
}

/** The parent's side of one worker. */
export class WorkerProcess {
  readonly tasks: Task[] = [];
  slot?: Slot;
  usedAt = Date.now();
  private readonly child: ChildProcess;
  private readonly socket?: Duplex;
  private deadline?: NodeJS.Timeout;
  private ended = false;

  constructor(
    /** The toolchain and the options that it serves. */
    readonly kind: string,
    readonly name: string,
    { args, env }: { readonly args: readonly string[]; readonly env: Environment },
    private readonly timeoutMs: number,
    private readonly events: WorkerEvents,
  ) {
    this.child = childProcesses().spawn(process.execPath, args, {
      // Node reads these certificates at its start, which can double it, and a worker opens no connection.
      env: { ...env, NODE_EXTRA_CA_CERTS: undefined },
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    // A worker that has gone, or never started, is noticed by its exit.
    this.socket = (this.child.stdio?.[SOCKET] as Duplex | undefined)?.on('error', () => undefined);
    let lastWords = '';
    this.child.stderr?.on('data', (chunk: Buffer) => (lastWords = (lastWords + chunk.toString()).slice(-4000)));
    const reader = new MessageReader();
    this.socket?.on('data', (chunk: Buffer) => {
      for (const message of reader.add(chunk)) {
        const task = this.tasks.shift();
        this.usedAt = Date.now();
        this.watchDeadline();
        if (task && !this.ended) events.replied(task, decodeReply(message));
      }
    });
    this.child.on('error', (error) => this.child.pid === undefined && this.die(false, error.message));
    this.child.on('close', (status, signal) => {
      this.die(false, /^.*(?:LLVM ERROR|Error:).*/m.exec(lastWords)?.[0] ?? signal ?? `exit status ${status}`);
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  get load(): number {
    return this.tasks.reduce((sum, { size }) => sum + size, 0);
  }

  send(task: Task): void {
    if (this.tasks.push(task) === 1) this.watchDeadline();
    this.socket?.write(encodeJob(task.job));
  }

  releaseSlot(): void {
    this.slot?.release();
    this.slot = undefined;
  }

  /** Ends it without a word to `events`. */
  stop(): void {
    this.ended = true;
    clearTimeout(this.deadline);
    this.releaseSlot();
    this.child.kill('SIGKILL');
  }

  private watchDeadline(): void {
    clearTimeout(this.deadline);
    if (this.tasks.length === 0 || this.ended) return;
    this.deadline = setTimeout(() => this.die(true, `no answer in ${this.timeoutMs / 1000} s`), this.timeoutMs);
  }

  private die(hung: boolean, cause: string): void {
    if (this.ended) return;
    this.stop();
    this.events.died(this.tasks, hung, cause);
  }
}
