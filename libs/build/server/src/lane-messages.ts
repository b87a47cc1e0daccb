/** What the server's main thread and a lane say to each other. */
import type { Settings } from '@defuse/compile';
import type { Job, JobFailure, JobResult, LocalWorkers, Target } from '@defuse/workers';
import type { LaunchMessage } from './protocol';

/** Requests with the same limits share a pool. */
export type PoolLimits = Pick<Settings, 'jobs' | 'jobTimeoutMs'>;

export type ToLane =
  | { readonly kind: 'launch'; readonly client: number; readonly message: LaunchMessage }
  /** Without words, the client has gone. */
  | { readonly kind: 'from client'; readonly client: number; readonly words?: readonly string[] }
  | { readonly kind: 'job done'; readonly job: number; readonly result: JobResult }
  | {
      readonly kind: 'job failed';
      readonly job: number;
      readonly failure?: Pick<JobFailure, 'kind' | 'subject' | 'message'>;
    }
  | { readonly kind: 'warn'; readonly client: number; readonly text: string }
  | { readonly kind: 'collect garbage' | 'forget' | 'ping' };

export type FromLane =
  | { readonly kind: 'to client'; readonly client: number; readonly bytes: Uint8Array }
  /** `served`: the history and the cache hold all that the command left. `closed`: its background work has ended too. */
  | { readonly kind: 'served' | 'closed'; readonly client: number }
  | {
      readonly kind: 'register';
      readonly limits: PoolLimits;
      readonly toolchain: Parameters<LocalWorkers['register']>[0];
    }
  | { readonly kind: 'warm'; readonly limits: PoolLimits; readonly target: Target }
  /** The jobs are numbered from `first`. Those of one `group` are cancelled together. */
  | {
      readonly kind: 'jobs';
      readonly limits: PoolLimits;
      readonly client: number;
      readonly group: number;
      readonly first: number;
      readonly jobs: readonly Job[];
    }
  | { readonly kind: 'cancel'; readonly group: number }
  | { readonly kind: 'pong' };
