/** A worker process. Its arguments are the path of one libLLVM and the options for it. */
import { readSync, writeFileSync } from 'node:fs';
import { optimiseOnlyHotCode } from '@defuse/sys';
import { JobFailure, type Job } from '../job';
import { Engine } from './engine';
import { decodeJob, encodeReply, MessageReader, SOCKET, type Reply } from './protocol';

function start(): Engine | Error {
  // eslint-disable-next-line no-restricted-properties -- this file is a program of its own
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
optimiseOnlyHotCode();
const reader = new MessageReader();
const chunk = Buffer.allocUnsafeSlow(256 * 1024);

// Ctrl-C reaches the whole process group. The parent decides when its workers end.
process.on('SIGINT', () => undefined);
for (let length; (length = readSync(SOCKET, chunk)) > 0;) {
  for (const message of reader.add(Buffer.from(chunk.subarray(0, length)))) {
    // A reply is out before the next job begins, so that a crash is laid at the right job.
    writeFileSync(SOCKET, encodeReply(answer(engine, decodeJob(message))));
  }
}
