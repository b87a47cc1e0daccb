export class TimedOut extends Error {}

const tickMs = 50;

/**
 * Rejects once `work` has taken longer than `allowedMs`, which is asked again as time passes.
 * Time counts only while the event loop turns:
 * when the build itself keeps this thread busy, the server is not to blame.
 */
export function withDeadline<T>(work: Promise<T>, allowedMs: (waitedMs: number) => number): Promise<T> {
  return new Promise((resolve, reject) => {
    let waitedMs = 0;
    const timer = setInterval(() => {
      waitedMs += tickMs;
      if (waitedMs <= allowedMs(waitedMs)) return;
      clearInterval(timer);
      reject(new TimedOut('did not answer in time'));
    }, tickMs);
    work.then(resolve, reject).finally(() => clearInterval(timer));
  });
}
