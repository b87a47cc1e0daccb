/** The main thread's side of one lane. */
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { JobFailure } from '@defuse/workers';
import type { FromLane, ToLane } from './lane-messages';
import type { LaneData } from './lane-thread';
import { encode, type LaunchMessage } from './protocol';
import type { SharedWorkers } from './shared-workers';

/** The argument with which the executable runs a lane. apps/cli/src/boot.ts looks for it. */
const LANE_ARGUMENT = '--lane';

/** A client's socket. */
export interface Line {
  write(bytes: Uint8Array): void;
  /** All that its command left is written. */
  finish(): void;
}

export class Lane {
  /** By client: those whose commands or background work go on. */
  readonly lines = new Map<number, Line>();
  /** How many commands are under way. */
  load = 0;
  usedAt = Date.now();
  /** It takes no more commands, and ends after its last. */
  isRetired = false;
  private askedAt?: number;
  private readonly thread: Worker;
  private readonly unserved = new Set<number>();
  private readonly groups = new Map<number, AbortController>();

  constructor(
    installation: string,
    workerData: LaneData,
    private readonly workers: SharedWorkers,
    onEnd: () => void,
  ) {
    // Indexing makes much short-lived garbage, and a larger nursery lets it die there.
    const resourceLimits = { maxYoungGenerationSizeMb: 48, stackSizeMb: 8 };
    this.thread = new Worker(join(installation, 'defuse.js'), { argv: [LANE_ARGUMENT], workerData, resourceLimits });
    this.thread.on('message', (message: FromLane) => this.receive(message));
    this.thread.on('error', () => undefined);
    this.thread.on('exit', () => {
      this.isRetired = true;
      for (const group of this.groups.values()) group.abort();
      for (const client of this.unserved) this.lines.get(client)?.write(encode(['alone']));
      for (const client of this.unserved) this.served(client);
      this.lines.clear();
      onEnd();
    });
  }

  launch(client: number, message: LaunchMessage, line: Line): void {
    this.lines.set(client, line);
    this.unserved.add(client);
    [this.load, this.usedAt] = [this.unserved.size, Date.now()];
    this.send({ kind: 'launch', client, message });
  }

  send(message: ToLane): void {
    this.thread.postMessage(message);
  }

  retire(): void {
    this.isRetired = true;
    if (this.lines.size === 0) void this.thread.terminate();
  }

  /** Ends it if it has not answered for this long. Its clients then compile alone. */
  checkPulse(patienceMs: number): void {
    if (Date.now() - (this.askedAt ?? Infinity) > patienceMs) void this.thread.terminate();
    if (this.askedAt !== undefined || this.load === 0) return;
    this.askedAt = Date.now();
    this.send({ kind: 'ping' });
  }

  private served(client: number): void {
    if (this.unserved.delete(client)) this.lines.get(client)?.finish();
    [this.load, this.usedAt] = [this.unserved.size, Date.now()];
  }

  private receive(message: FromLane): void {
    switch (message.kind) {
      case 'to client':
        return this.lines.get(message.client)?.write(message.bytes);
      case 'served':
        return this.served(message.client);
      case 'closed':
        this.served(message.client);
        this.lines.delete(message.client);
        return void (this.isRetired && this.retire());
      case 'register':
        return this.workers.poolFor(message.limits).register(message.toolchain);
      case 'warm':
        return void this.workers.poolFor(message.limits).warm(message.target);
      case 'jobs':
        return this.runJobs(message);
      case 'cancel':
        this.groups.get(message.group)?.abort();
        return void this.groups.delete(message.group);
      case 'pong':
        this.askedAt = undefined;
    }
  }

  private runJobs({ jobs, first, limits, client, group }: Extract<FromLane, { kind: 'jobs' }>): void {
    if (!this.groups.has(group)) this.groups.set(group, new AbortController());
    const { signal } = this.groups.get(group) as AbortController;
    const warn = (text: string): void => this.send({ kind: 'warn', client, text });
    jobs.forEach((each, index) => {
      const job = first + index;
      this.workers.run(each, limits, signal, warn).then(
        // A result is a view of a larger buffer, all of which would be copied.
        (result) =>
          this.send({ kind: 'job done', job, result: { ...result, bytes: new Uint8Array(result.bytes) as Buffer } }),
        (error) => {
          const failure =
            error instanceof JobFailure
              ? { kind: error.kind, subject: error.subject, message: error.message }
              : undefined;
          this.send({ kind: 'job failed', job, failure });
        },
      );
    });
  }
}
