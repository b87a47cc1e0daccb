import { randomBytes } from 'node:crypto';
import { loadRemote } from '@defuse/store';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { heartbeatMs, type QueueServer, Roster } from './connection';
import {
  decodeResults,
  isDigest,
  keyPrefix,
  type RemoteJob,
  type Reply,
  replyChannel,
  type Results,
  type Ticket,
} from './protocol';

const connectWithinMs = 3000;

/** By now the build has long since run the batch itself, and only wants its place back. */
const forgetBatchAfterMs = 60_000;

/** The workers of one queue as a build sees them, over one connection. Once that fails, the fleet is spent. */
export class Fleet {
  /** How many jobs the live workers can run at once. */
  slots = 0;
  /** The shortest seen, since a busy build lengthens any one. Zero until there is one. */
  roundTripMs = 0;
  private readonly client = randomBytes(32).toString('hex');
  private readonly commands: Redis;
  private readonly replies: Redis;
  private readonly roster: Roster;
  private readonly waiting = new Map<string, { resolve(reply: Reply): void; reject(error: unknown): void }>();
  private queue?: Queue<Ticket>;
  private rosterTimer?: NodeJS.Timeout;
  private failure?: unknown;
  private batches = 0;

  constructor(
    private readonly server: QueueServer,
    private readonly name: string,
    /** Called once, when the connection fails or the last worker leaves. */
    private readonly onLost: (error: unknown) => void,
  ) {
    const connect = () =>
      server
        .connect({ retryStrategy: () => null, enableReadyCheck: false }, (error) => this.fail(error))
        .on('end', () => this.fail(new Error('the connection closed')));
    this.commands = connect();
    this.replies = connect().on('message', (_channel, text) => this.receive(text));
    this.roster = new Roster(this.commands, name);
  }

  /** Resolves, within a bounded time, once there are workers or the fleet is lost. */
  async start(): Promise<void> {
    await this.guarded(async () => {
      await Promise.all([this.replies.subscribe(replyChannel(this.client)), this.commands.ping()]);
      await this.countWorkers();
      this.queue = new Queue<Ticket>(this.name, {
        connection: this.commands,
        prefix: keyPrefix,
        skipVersionCheck: true,
      });
      this.queue.on('error', (error) => this.fail(error));
      this.rosterTimer = setInterval(() => this.guarded(() => this.countWorkers()), heartbeatMs).unref();
    });
  }

  async run(jobs: readonly RemoteJob[]): Promise<Results> {
    const { server, client } = this;
    const carrier = await server.preferredCarrier();
    // The serial number gives each batch its own digest, even if two hold the same jobs.
    const batch = await server.putBlob(carrier, Buffer.from(JSON.stringify({ client, serial: this.batches++, jobs })));
    if (this.failure) throw this.failure;
    let timer: NodeJS.Timeout | undefined;
    const reply = await new Promise<Reply | undefined>((resolve, reject) => {
      this.waiting.set(batch, { resolve, reject });
      timer = setTimeout(() => resolve(undefined), forgetBatchAfterMs).unref();
      const options = { jobId: batch, removeOnComplete: true, removeOnFail: true };
      this.queue?.add('batch', { batch, carrier, client }, options).catch(reject);
    }).finally(() => {
      clearTimeout(timer);
      this.waiting.delete(batch);
    });
    if (!reply) return [];
    if ('refusal' in reply) throw new Error(`${reply.worker} refused a batch: ${reply.refusal}`);
    return decodeResults(batch, await server.getBlob(carrier, reply.results), reply.worker);
  }

  /** A worker drops the batches of a build that no longer listens. */
  close(error: unknown = new Error('the build has ended')): void {
    this.failure ??= error;
    this.slots = 0;
    clearInterval(this.rosterTimer);
    for (const { reject } of this.waiting.values()) reject(this.failure);
    for (const redis of [this.commands, this.replies]) {
      if (redis.status !== 'end') redis.disconnect();
      redis.stream?.destroy();
    }
  }

  private async countWorkers(): Promise<void> {
    const began = performance.now();
    const slots = await this.roster.slots();
    this.roundTripMs = Math.min(this.roundTripMs || Infinity, performance.now() - began);
    if (slots === 0) throw new Error('no live worker has this Defuse and this toolchain');
    if (!this.failure) this.slots = slots;
  }

  private async guarded(action: () => Promise<void>): Promise<void> {
    const { withDeadline } = await loadRemote();
    await withDeadline(action(), () => connectWithinMs).catch((error) => this.fail(error));
  }

  private receive(text: string): void {
    try {
      const reply = JSON.parse(text) as Reply;
      if (!('refusal' in reply) && !isDigest(reply.results)) throw new Error('a worker sent a malformed reply');
      this.waiting.get(reply.batch)?.resolve({ ...reply, worker: String(reply.worker) });
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    if (this.failure) return;
    this.close(error);
    this.onLost(error);
  }
}
