import type { QueueWorker, WorkerOptions } from './worker';

export { passNamesIn } from './job-rules';
export { QueueExecutor } from './queue-executor';
export type { WorkerOptions } from './worker';

/** BullMQ loads only here, and when a `QueueExecutor` first has a batch to send. */
export async function startWorker(options: WorkerOptions): Promise<QueueWorker> {
  return (await import('./worker')).QueueWorker.start(options);
}
