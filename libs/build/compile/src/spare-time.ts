/** The pauses between a resident process's compiles, for costly work that only later ones need. */
import { setTimeout as sleep } from 'node:timers/promises';

/** A build tool starts its next compile sooner than this. */
const PAUSE_MS = 50;
/** A change of branch asks for such work on every file that it touches, of which few are then edited. */
const MOST_WAITING = 2;

export class SpareTime {
  private compiles = 0;
  private endedAt = 0;
  private isTaken = false;
  /** By their keys, the newest last. */
  private readonly waiting = new Map<string, object>();

  async during<Result>(compile: () => Promise<Result>): Promise<Result> {
    this.compiles++;
    try {
      return await compile();
    } finally {
      this.compiles--;
      this.endedAt = performance.now();
    }
  }

  /**
   * Does the work in a pause, alone and before any that is older. It is dropped if too much that is newer waits. Work
   * that is asked for again while it waits is wanted by somebody who leaves no pauses, and starts at once.
   */
  async spend(key: string, work: () => Promise<void>, signal: AbortSignal): Promise<void> {
    const { waiting } = this;
    if (waiting.delete(key)) return work();
    const ticket = {};
    waiting.set(key, ticket);
    for (const older of [...waiting.keys()].slice(0, -MOST_WAITING)) waiting.delete(older);
    do {
      await sleep(PAUSE_MS / 2);
      if (waiting.get(key) !== ticket) return;
    } while (!signal.aborted && !this.isTurnOf(key));
    waiting.delete(key);
    if (signal.aborted) return;
    this.isTaken = true;
    await work().finally(() => (this.isTaken = false));
  }

  private isTurnOf(key: string): boolean {
    const isPause = this.compiles === 0 && performance.now() - this.endedAt >= PAUSE_MS;
    return isPause && !this.isTaken && [...this.waiting.keys()].at(-1) === key;
  }
}
