/** A lane: a thread that compiles what is no hit, so that indexing and merging never hold up the main thread. */
import { Session } from 'node:inspector';
import type { MessagePort } from 'node:worker_threads';
import { readSettings, SpareTime, type Request } from '@defuse/compile';
import { Engine } from '@defuse/graph';
import type { Environment } from '@defuse/sys';
import { JobFailure, type JobResult, type LocalWorkers } from '@defuse/workers';
import type { FromLane, ToLane } from './lane-messages';
import type { LaunchMessage } from './protocol';
import { RemoteClient } from './remote-client';
import { serve } from './serve';

export interface LaneData {
  readonly memoryBytes: number;
}

/** In bytes. */
const WORTH_COLLECTING = 1e6;

/** This compacts the heap and gives its pages back. It needs no flag, under which V8 would refuse our bytecode. */
function collectGarbage(): void {
  const session = new Session();
  session.connect();
  session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
}

class LaneThread {
  private readonly engine: Engine;
  private readonly spareTime = new SpareTime();
  private readonly clients = new Map<number, RemoteClient>();
  private readonly jobs = new Map<
    number,
    { resolve(result: JobResult): void; reject(error: unknown): void; signal?: AbortSignal }
  >();
  private readonly groups = new WeakMap<AbortSignal, number>();
  private lastNumber = 0;

  constructor(
    private readonly port: MessagePort,
    private readonly env: Environment,
    { memoryBytes }: LaneData,
  ) {
    this.engine = new Engine({ memoryBytes });
  }

  receive(message: ToLane): void {
    switch (message.kind) {
      case 'launch':
        return void this.launch(message.client, message.message);
      case 'from client':
        return message.words
          ? this.clients.get(message.client)?.receive(message.words)
          : this.clients.get(message.client)?.hangUp();
      case 'warn':
        return this.clients.get(message.client)?.print('stderr', `defuse: warning: ${message.text}\n`);
      case 'job done':
      case 'job failed':
        return this.settleJob(message);
      case 'forget':
        return void (this.engine.memory.shrink() > WORTH_COLLECTING && collectGarbage());
      case 'collect garbage':
        return collectGarbage();
      case 'ping':
        return this.send({ kind: 'pong' });
    }
  }

  private send(message: FromLane): void {
    this.port.postMessage(message);
  }

  private async launch(id: number, message: LaunchMessage): Promise<void> {
    const client = new RemoteClient((bytes) =>
      this.send({ kind: 'to client', client: id, bytes: new Uint8Array(bytes) }),
    );
    this.clients.set(id, client);
    const onSettled = (): void => this.send({ kind: 'served', client: id });
    await serve(message, client, {
      engine: this.engine,
      spareTime: this.spareTime,
      env: this.env,
      onSettled,
      poolFor: (request) => this.poolFor(id, request),
    });
    this.clients.delete(id);
    this.send({ kind: 'closed', client: id });
  }

  /** The workers belong to the main thread, where all lanes' jobs meet. */
  private poolFor(client: number, request: Request): LocalWorkers {
    const { jobs: count, jobTimeoutMs } = readSettings(request.env);
    const limits = { jobs: count, jobTimeoutMs };
    return {
      register: (toolchain) => this.send({ kind: 'register', limits, toolchain }),
      warm: async (target) => this.send({ kind: 'warm', limits, target }),
      close: () => undefined,
      run: (jobs, signal = request.signal) => {
        if (signal?.aborted) return jobs.map(() => Promise.reject(signal.reason as Error));
        const [group, first] = [this.groupOf(signal), this.lastNumber + 1];
        this.send({ kind: 'jobs', limits, client, group, first, jobs });
        return jobs.map(
          () => new Promise((resolve, reject) => this.jobs.set(++this.lastNumber, { resolve, reject, signal })),
        );
      },
    };
  }

  private groupOf(signal?: AbortSignal): number {
    const known = signal && this.groups.get(signal);
    if (known) return known;
    const group = ++this.lastNumber;
    if (signal) this.groups.set(signal, group);
    signal?.addEventListener('abort', () => this.send({ kind: 'cancel', group }), { once: true });
    return group;
  }

  private settleJob(message: Extract<ToLane, { job: number }>): void {
    const job = this.jobs.get(message.job);
    this.jobs.delete(message.job);
    if (message.kind === 'job done') {
      const { buffer, byteOffset, length } = message.result.bytes;
      return job?.resolve({ ...message.result, bytes: Buffer.from(buffer, byteOffset, length) });
    }
    const { failure } = message;
    job?.reject(
      failure
        ? new JobFailure(failure.kind, failure.subject, failure.message)
        : (job.signal?.reason ?? new Error('the job was dropped')),
    );
  }
}

export function runLane(port: MessagePort, env: Environment, data: LaneData): void {
  const lane = new LaneThread(port, env, data);
  port.on('message', (message: ToLane) => lane.receive(message));
}
