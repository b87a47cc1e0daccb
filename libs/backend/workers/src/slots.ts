/**
 * One job limit for all Defuse processes that share a cache. A slot is a name that one process holds, and a
 * second name beside it tells which.
 */
import { contentOf, isSuspended, takeName } from '@defuse/sys';

export interface Slot {
  release(): void;
}

export const UNCOUNTED: Slot = { release: () => undefined };

export class Slots {
  constructor(
    private readonly name: string,
    private readonly count: number,
  ) {}

  /** Whether a holder has been stopped, as by Ctrl-Z. */
  hasSuspendedHolder(): boolean {
    const names = contentOf('/proc/net/unix')?.toString() ?? '';
    return [...names.matchAll(new RegExp(`@${this.name}-\\d+-held-by-(\\d+)`, 'g'))].some(([, pid]) =>
      isSuspended(Number(pid)),
    );
  }

  /** Undefined if all are taken. */
  async tryTake(): Promise<Slot | undefined> {
    for (let index = 0; index < this.count; index++) {
      const slot = await takeName(`${this.name}-${index}`);
      if (!slot) continue;
      const mark = await takeName(`${this.name}-${index}-held-by-${process.pid}`);
      return { release: () => (mark?.release(), slot.release()) };
    }
    return undefined;
  }
}
