/** What compiles are given beside their requests: the engine, the store, the workers and the history. */
import { join } from 'node:path';
import type { Host } from '@defuse/driver';
import { Engine, keyOf, Scope } from '@defuse/graph';
import { findTracer, Inputs } from '@defuse/inputs';
import type { Prover } from '@defuse/prover';
import { openStore, type BuildStore } from '@defuse/store';
import { INSTALLATION, type Environment } from '@defuse/sys';
import type { LocalWorkers } from '@defuse/workers';
import { Background } from './background';
import { Recorder } from './recorder';
import type { Request } from './request';
import { readSettings, type Settings } from './settings';
import { SpareTime } from './spare-time';
import type { Workers } from './workers';

export interface ServiceOptions {
  /** Names the store, the job limit and the report file. */
  readonly env: Environment;
  readonly warn: (message: string) => void;
  /** These stand in for those that would be made. A server shares the last three between its clients. */
  readonly store?: BuildStore;
  readonly engine?: Engine;
  readonly pool?: LocalWorkers;
  readonly spareTime?: SpareTime;
  /** Whether the process will serve later builds too. */
  readonly isResident?: boolean;
  /** Of the process that is served, where that is another. */
  readonly pid?: number;
  /** The folder of the bundle, where this code does not run from it. */
  readonly installation?: string;
}

export class Services {
  readonly engine: Engine;
  readonly store: BuildStore;
  readonly settings: Settings;
  readonly recorder: Recorder;
  readonly background = new Background((message) => this.warn(message));
  readonly spareTime: SpareTime;
  readonly isResident: boolean;
  readonly installation: string;
  private readonly warned = new Set<string>();
  private startedWorkers?: Promise<Workers>;
  private startedProver?: Promise<Prover>;
  private tracer?: Promise<string | undefined>;

  constructor(private readonly options: ServiceOptions) {
    const warn = (message: string): void => this.warn(message);
    this.settings = readSettings(options.env);
    this.engine = options.engine ?? new Engine();
    this.store = options.store ?? openStore(options.env, warn);
    this.recorder = new Recorder(this.store, this.background, this.settings.report, warn, options.pid);
    this.spareTime = options.spareTime ?? new SpareTime();
    this.isResident = options.isResident ?? false;
    this.installation = options.installation ?? INSTALLATION;
  }

  /** With an empty record of reads. */
  scopeFor({ env, signal, isSuspended }: Pick<Request, 'env' | 'signal' | 'isSuspended'>): Scope {
    const { engine, store, background } = this;
    const inputs = new Inputs(engine.disk, env);
    return new Scope({
      engine,
      inputs,
      local: store,
      results: store,
      signal,
      isSuspended,
      defer: (work) => background.defer(work),
    });
  }

  hostFor({ cwd, env, run }: Pick<Request, 'cwd' | 'env' | 'run'>): Host {
    const { installation } = this;
    // The tracer's file may be tidied away while a process lives for days, so only a search under way is shared.
    const tracerFor = (compiler: string): Promise<string | undefined> =>
      (this.tracer ??= findTracer({ installation, env, compiler }).finally(() => (this.tracer = undefined)));
    return { cwd, run, tracerFor };
  }

  /** Their code is loaded on demand, since a hit has no use for it. */
  workers(): Promise<Workers> {
    const { env, pool } = this.options;
    const { settings, store, isResident, installation } = this;
    const warn = (message: string): void => this.warn(message);
    return (this.startedWorkers ??= import('./workers').then(
      ({ Workers }) => new Workers({ env, pool, settings, store, isResident, installation, warn }),
    ));
  }

  prover(): Promise<Prover> {
    const entry = join(this.installation, 'proof-thread.js');
    return (this.startedProver ??= import('@defuse/prover').then(
      ({ Prover }) => new Prover(this.settings.jobs, entry),
    ));
  }

  warn(message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    this.options.warn(message);
  }

  /** Once for each cache, since a launcher is a new process for every file. */
  async warnOnce(message: string): Promise<void> {
    const key = keyOf('warned', message);
    if ((await this.store.get([key]))[0]) return;
    this.warn(message);
    await this.store.put([{ key, value: Buffer.from(message) }]);
  }

  async close(): Promise<void> {
    await (await this.startedWorkers)?.close();
    await (await this.startedProver)?.close();
    await this.background.finish();
    await this.store.close();
  }
}
