import type { JobFailure } from '@defuse/graph';

/** A worker answers its jobs in the order in which they came. */
export type Reply =
  | { readonly bytes: Uint8Array; readonly ms: number }
  | { readonly failure: JobFailure['kind']; readonly message: string };
