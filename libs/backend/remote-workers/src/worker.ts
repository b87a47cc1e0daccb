import { hostname } from 'node:os';
import { type Environment, loadRemote } from '@defuse/store';
import type { Executor } from '@defuse/workers';
import { Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { heartbeatMs, QueueServer, Roster } from './connection';
import { type Abilities, reasonToRefuse } from './job-rules';
import {
  encodeResults,
  isTicket,
  keyPrefix,
  queueName,
  type RemoteJob,
  type Reply,
  replyChannel,
  type Ticket,
} from './protocol';

export interface WorkerOptions extends Abilities {
  readonly env: Environment;
  readonly version: string;
  /** Runs jobs in other processes: this thread must stay free to renew BullMQ's locks. */
  readonly executor: Executor;
  readonly slots: number;
  log(message: string): void;
}

const retryAfterMs = 500;
const stopWithinMs = 5000;

/** Serves one toolchain's queue until it is stopped, and outlasts any outage of Redis. */
export class QueueWorker {
  private readonly name = `${hostname()}:${process.pid}`;
  private readonly commands: Redis;
  private readonly jobs: Redis;
  private readonly roster: Roster;
  private readonly worker: Worker<Ticket>;
  private readonly heartbeat: NodeJS.Timeout;
  private lastProblem = '';

  private constructor(
    private readonly options: WorkerOptions,
    private readonly server: QueueServer,
  ) {
    const queue = queueName(options.version, options.toolchain);
    const report = (error: unknown) => this.report(`queue ${server.label}: ${server.describe(error)}`);
    const retryStrategy = () => retryAfterMs;
    this.commands = server.connect({ retryStrategy, maxRetriesPerRequest: 0 }, report);
    this.jobs = server.connect({ retryStrategy, maxRetriesPerRequest: null }, report);
    this.roster = new Roster(this.commands, queue);
    this.worker = new Worker<Ticket>(queue, ({ data }) => this.serve(data), {
      connection: this.jobs,
      prefix: keyPrefix,
      // One batch travels while another runs.
      concurrency: options.slots + 1,
      lockDuration: 10_000,
      stalledInterval: 5000,
      runRetryDelay: retryAfterMs,
    });
    this.worker.on('error', report);

    const announce = () => this.roster.announce(this.name, options.slots);
    this.heartbeat = setInterval(() => this.commands.status === 'ready' && announce().catch(report), heartbeatMs);
    this.commands.on('ready', () =>
      announce().then(() => {
        this.lastProblem = '';
        options.log(`ready: ${options.slots} at a time from ${server.label}`);
      }, report),
    );
  }

  /** Throws a `SettingError` for a variable that it cannot understand. */
  static async start(options: WorkerOptions): Promise<QueueWorker> {
    const server = await QueueServer.of(options.env, options.log);
    await server.preferredCarrier();
    return new QueueWorker(options, server);
  }

  /** Finishes the batches that it has begun, if that is soon. */
  async stop(): Promise<void> {
    const { withDeadline } = await loadRemote();
    clearInterval(this.heartbeat);
    const isConnected = this.commands.status === 'ready';
    const leaving = isConnected && this.roster.leave(this.name, this.options.slots);
    const closing = Promise.allSettled([leaving, this.worker.close(!isConnected)]);
    await withDeadline(closing, () => stopWithinMs).catch(() => undefined);
    this.commands.disconnect();
    this.jobs.disconnect();
    await this.server.disconnect();
  }

  private report(problem: string): void {
    if (problem !== this.lastProblem) this.options.log(problem);
    this.lastProblem = problem;
  }

  private async serve(ticket: Ticket): Promise<void> {
    if (!isTicket(ticket)) return this.report('dropped a malformed job');
    const channel = replyChannel(ticket.client);
    const [, listeners] = (await this.commands.pubsub('NUMSUB', channel)) as [string, number];
    if (listeners === 0) return;
    const outcome = await this.runBatch(ticket).then(
      (results) => ({ results }),
      (error) => ({ refusal: this.server.describe(error) }),
    );
    if ('refusal' in outcome) this.report(`refused a batch: ${outcome.refusal}`);
    const reply: Reply = { batch: ticket.batch, worker: this.name, ...outcome };
    await this.commands.publish(channel, JSON.stringify(reply));
  }

  /** Returns the digest of the results. */
  private async runBatch({ batch, carrier }: Ticket): Promise<string> {
    const { options, server } = this;
    const { jobs } = JSON.parse((await server.getBlob(carrier, batch)).toString()) as { jobs: RemoteJob[] };
    const reason = Array.isArray(jobs)
      ? jobs.map((job) => reasonToRefuse(job, options)).find(Boolean)
      : 'it is malformed';
    if (reason) throw new Error(reason);
    const began = performance.now();
    const results = await Promise.all(options.executor.run(jobs).map((result) => result.catch(() => undefined)));
    options.log(
      `ran ${jobs.length} ${jobs.length === 1 ? 'job' : 'jobs'} in ${Math.round(performance.now() - began)} ms`,
    );
    return server.putBlob(carrier, encodeResults(batch, results));
  }
}
