import { appendFileSync } from 'node:fs';
import { openStore, type BuildStore } from '@defuse/store';
import { keyOf } from '@defuse/graph';
import type { Environment } from '@defuse/sys';
import type { Standby } from '@defuse/driver';
import type { Pipeline } from '@defuse/plugins';
import { KnownFiles } from './known-files';
import { Recorder, type Origin } from './recorder';
import type { BuildResult } from './result';
import { readSettings, type Settings } from './settings';

export interface ContextOptions {
  readonly env: Environment;
  /** In place of the one that the environment names. */
  readonly store?: BuildStore;
  /** The context will serve many builds, as in the watcher. */
  readonly resident?: boolean;
  readonly standby?: Standby;
  /** Whether diagnostics will be shown on a terminal. */
  readonly terminal?: boolean;
  readonly warn?: (message: string) => void;
}

export interface PassRequest {
  readonly passes: string;
  readonly plugins: readonly string[];
  readonly cwd: string;
}

export const NO_PASSES: Pipeline = { stages: [], files: [] };

/** The passes and their libraries are loaded only where some were asked for. */
export async function loadPasses(request: PassRequest): Promise<Pipeline> {
  if (request.passes.trim() === '' && request.plugins.length === 0) return NO_PASSES;
  return (await import('@defuse/plugins')).loadPipeline(request);
}

/** What all the files of one process share: the store, the settings and the work that is put off. */
export class BuildContext {
  readonly env: Environment;
  readonly store: BuildStore;
  readonly settings: Settings;
  readonly terminal: boolean;
  readonly resident: boolean;
  readonly recorder: Recorder;
  /** Only the watcher has time to start compilers ahead. */
  readonly standby?: Standby;
  private readonly closers: (() => Promise<void>)[] = [];
  private readonly known = new Map<string, Promise<KnownFiles>>();
  private readonly warned = new Set<string>();
  private readonly closing = new AbortController();
  private readonly background = new Set<Promise<void>>();
  private readonly deferred: (() => Promise<void>)[] = [];

  constructor(private readonly options: ContextOptions) {
    this.env = options.env;
    this.settings = readSettings(options.env);
    this.store = options.store ?? openStore(options.env, (message) => this.warn(message));
    this.recorder = new Recorder(this.store);
    this.terminal = options.terminal ?? false;
    this.resident = options.resident ?? false;
    this.standby = options.standby;
  }

  /** For compiles that run in this folder. */
  knownFiles(cwd: string): Promise<KnownFiles> {
    if (!this.known.has(cwd)) this.known.set(cwd, KnownFiles.open(this.store.local, cwd));
    return this.known.get(cwd) as Promise<KnownFiles>;
  }

  warn(message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    if (this.options.warn) this.options.warn(message);
    else process.stderr.write(`defuse: warning: ${message}\n`);
  }

  /** Once for each cache, since a launcher is a new process for every file. */
  async warnOnce(message: string): Promise<void> {
    const key = keyOf('warned', message);
    if ((await this.store.local.get([key]))[0]) return;
    this.warn(message);
    await this.store.local.put([{ key, value: Buffer.from(message) }]);
  }

  /** Counts a result for `defuse cache stats`, and appends it to the report file. With `origin`, it joins the history. */
  record(result: BuildResult, origin?: Origin): void {
    const { store, settings } = this;
    if (origin) this.defer(this.recorder.prepare(result, origin));
    store.count(`mode:${result.mode}`);
    if (result.cached) store.count('hit');
    if (result.reason) store.count(`${result.mode}:${result.reason}`);
    if (result.ok && result.rebuilt && result.functions !== null) {
      store.count('functions:rebuilt', result.rebuilt.length);
      store.count('functions:reused', result.functions - result.rebuilt.length);
    }
    if (settings.report === undefined) return;
    try {
      appendFileSync(settings.report, `${JSON.stringify(result)}\n`);
    } catch (error) {
      this.warn(`cannot append to DEFUSE_REPORT: ${(error as Error).message}`);
    }
  }

  /** Puts off work that only later builds need, until this one's result is out. */
  defer(work: () => Promise<void>): void {
    this.deferred.push(work);
  }

  /** Starts work that no build waits for. Closing ends it in the watcher, and waits for it in a single build. */
  inBackground(work: (closing: AbortSignal) => Promise<void>): void {
    const running: Promise<void> = work(this.closing.signal)
      .catch((error: Error) => this.warn(`work for later builds failed: ${error.message}`))
      .finally(() => this.background.delete(running));
    this.background.add(running);
  }

  async settle(): Promise<void> {
    // Side by side, since compressing a large entry goes on in another thread.
    while (this.deferred.length > 0) await Promise.all(this.deferred.splice(0).map((work) => work()));
  }

  onClose(close: () => Promise<void>): void {
    this.closers.push(close);
  }

  async close(): Promise<void> {
    this.standby?.clear();
    for (const close of this.closers.splice(0)) await close();
    if (this.resident) this.closing.abort();
    await Promise.all([this.settle(), ...this.background]);
    for (const files of this.known.values()) await (await files).save();
    await this.store.close();
  }
}
