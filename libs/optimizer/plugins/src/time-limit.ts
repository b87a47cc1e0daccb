import { createContext, Script } from 'node:vm';

export class OutOfTime extends Error {}

const call = new Script('work()');
const context = createContext({});

/** Only V8 itself can stop code that never returns to the event loop. */
export function withinTime<Result>(limitMs: number | undefined, work: () => Result): Result {
  if (limitMs === undefined) return work();
  context['work'] = work;
  try {
    return call.runInContext(context, {
      timeout: Math.ceil(limitMs),
      breakOnSigint: true,
      displayErrors: false,
    }) as Result;
  } catch (error) {
    const code = (error as NodeJS.ErrnoException | undefined)?.code;
    if (code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
      throw new OutOfTime(`it did not end within ${limitMs / 1000} s, which DEFUSE_JOB_TIMEOUT allows`);
    // V8 took the signal from the command's own handlers.
    if (code === 'ERR_SCRIPT_EXECUTION_INTERRUPTED' && !process.emit('SIGINT', 'SIGINT'))
      process.kill(process.pid, 'SIGINT');
    throw error;
  } finally {
    context['work'] = undefined;
  }
}
