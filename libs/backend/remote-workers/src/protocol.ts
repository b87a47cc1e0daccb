/** What a build and a worker say to each other. The queue carries only digests; batches and results travel as blobs. */
import { type GenerateJob, type JobResult, type SimplifyJob } from '@defuse/workers';
import { keyOf } from '@defuse/graph';

export type RemoteJob = SimplifyJob | GenerateJob;

/** Builds and workers meet in one queue only if their Defuse and their toolchain are identical. */
export function queueName(version: string, toolchain: string): string {
  return keyOf('queue', version, toolchain).slice(0, 32);
}

export const keyPrefix = 'defuse-queue';

/** Where blobs are kept: in the shared cache, or for want of one in the queue's own Redis. */
export type Carrier = 'shared-cache' | 'queue';

/** The data of one BullMQ job. */
export interface Ticket {
  readonly batch: string;
  readonly carrier: Carrier;
  /** Names the channel on which the build listens. */
  readonly client: string;
}

export type Reply = { readonly batch: string; readonly worker: string } & (
  { readonly results: string } | { readonly refusal: string }
);

export function replyChannel(client: string): string {
  return `${keyPrefix}:replies:${client}`;
}

export function isDigest(value: unknown): value is string {
  return typeof value === 'string' && /^[0-9a-f]{64}$/.test(value);
}

export function isTicket(data: Partial<Ticket> | null): data is Ticket {
  return (
    isDigest(data?.batch) && isDigest(data.client) && (data.carrier === 'shared-cache' || data.carrier === 'queue')
  );
}

/** A job that failed has no result. The build runs it again itself, and so reports the failure as it always would. */
export type Results = readonly (JobResult | undefined)[];

/** A line of JSON that gives each result's length and time, and then the bytes. It names the batch that it answers. */
export function encodeResults(batch: string, results: Results): Buffer {
  const sizes = results.map((result) => (result ? [result.bytes.length, result.ms] : null));
  return Buffer.concat([
    Buffer.from(`${JSON.stringify({ batch, sizes })}\n`),
    ...results.flatMap((each) => each?.bytes ?? []),
  ]);
}

export function decodeResults(batch: string, blob: Buffer, worker: string): Results {
  let offset = blob.indexOf('\n') + 1;
  const header = JSON.parse(blob.toString('utf8', 0, offset)) as { batch: string; sizes: ([number, number] | null)[] };
  const results = header.sizes.map((size) =>
    size ? { bytes: blob.subarray(offset, (offset += size[0])), ms: size[1], worker } : undefined,
  );
  if (header.batch !== batch || offset !== blob.length) throw new Error(`${worker} sent results that fit no batch`);
  return results;
}
