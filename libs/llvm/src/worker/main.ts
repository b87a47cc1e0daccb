/** A worker process. Its arguments are the path of one libLLVM and the `-mllvm` options. */
import { JobFailure, type Job } from '@defuse/graph';
import { Engine } from './engine';
import type { Reply } from './protocol';

function start(): Engine | Error {
  const [library, ...options] = process.argv.slice(2);
  try {
    return new Engine(library, options);
  } catch (error) {
    return error as Error;
  }
}

function answer(engine: Engine | Error, job: Job): Reply {
  if (engine instanceof Error) return { failure: 'unavailable', message: engine.message };
  const began = performance.now();
  try {
    return { bytes: engine.run(job), ms: performance.now() - began };
  } catch (error) {
    return { failure: error instanceof JobFailure ? error.kind : 'rejected', message: (error as Error).message };
  }
}

const engine = start();
const waiting: Job[] = [];

/** A reply is on its way before the next job begins, so that a crash is laid at the right job. */
function work(): void {
  process.send?.(answer(engine, waiting[0]), (error: Error | null) => {
    if (error) process.exit();
    waiting.shift();
    if (waiting.length > 0) work();
  });
}

process.on('message', (job: Job) => {
  if (waiting.push(job) === 1) work();
});
// Ctrl-C reaches the whole process group. The parent decides when its workers end.
process.on('SIGINT', () => undefined);
process.on('disconnect', () => process.exit());
