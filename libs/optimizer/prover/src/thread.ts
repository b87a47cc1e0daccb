/** A thread that does one proof at a time. */
import { type MessagePort, parentPort } from 'node:worker_threads';
import { parseExcerpt } from './excerpts';
import type { ProofJob } from './jobs';
import type { Solver } from './logic/script';
import { z3 } from './logic/z3';
import type { ThreadMessage } from './pool';
import { proveRefinement } from './prove';

const port = parentPort as MessagePort;
const post = (message: ThreadMessage): void => port.postMessage(message);
let isLoaded = false;

const solver: Solver = {
  async session(work) {
    if (!isLoaded) {
      post({ kind: 'loading' });
      await z3.session((send) => send('(declare-const a (_ BitVec 8)) (assert (bvult a (bvmul a a))) (check-sat)'));
      isLoaded = true;
      post({ kind: 'working' });
    }
    return z3.session(work);
  },
};

port.on('message', async ({ before, after, iterations, obstacle }: ProofJob) => {
  post({ kind: 'working' });
  const options = { iterations, obstacle, inlines: true };
  const onObstacle = (reason: string): void => post({ kind: 'obstacle', reason });
  post({
    kind: 'done',
    verdict: await proveRefinement(parseExcerpt(before), parseExcerpt(after), solver, { ...options, onObstacle }),
  });
});
