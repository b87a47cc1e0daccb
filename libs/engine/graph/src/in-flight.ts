/** Lets all who ask for one key at once share one computation. */

/** Who computes, or waits. */
export interface Asker {
  readonly signal?: AbortSignal;
  /** Whether it has been stopped, as by Ctrl-Z, so that nobody should wait for it. */
  isSuspended?(): boolean;
}

interface Flight {
  readonly owner: Asker;
  /** Each is told the value, or nothing if there will be none. */
  readonly waiters: Set<(landed?: { value: unknown }) => void>;
}

const LOOK_EVERY_MS = 250;

export class InFlight {
  private readonly flights = new Map<string, Flight>();

  has(key: string): boolean {
    return this.flights.has(key);
  }

  /** Announces a computation. Call what it returns when that has ended, with its value if it has one. */
  begin(key: string, owner: Asker): (landed?: { value: unknown }) => void {
    const flight: Flight = { owner, waiters: new Set() };
    this.flights.set(key, flight);
    return (landed) => {
      if (this.flights.get(key) === flight) this.flights.delete(key);
      for (const tell of flight.waiters) tell(landed);
    };
  }

  /** Waits for the computation under way. Undefined if there is none, or it failed, was cancelled or is suspended. */
  async join<Value>(key: string, { signal }: Asker): Promise<{ value: Value } | undefined> {
    const flight = this.flights.get(key);
    if (!flight) return undefined;
    let timer: NodeJS.Timeout | undefined;
    const landed = await new Promise<{ value: unknown } | undefined>((tell) => {
      flight.waiters.add(tell);
      timer = setInterval(() => (signal?.aborted || flight.owner.isSuspended?.()) && tell(undefined), LOOK_EVERY_MS);
    });
    clearInterval(timer);
    signal?.throwIfAborted();
    return landed as { value: Value } | undefined;
  }

  /** Work runs with its owner's means and ends with its owner's request. One who waited then takes it over. */
  async share<Value>(key: string, asker: Asker, work: () => Promise<Value>): Promise<{ value: Value; isOwn: boolean }> {
    while (this.has(key) && !this.flights.get(key)?.owner.isSuspended?.()) {
      const landed = await this.join<Value>(key, asker);
      if (landed) return { value: landed.value, isOwn: false };
    }
    const end = this.begin(key, asker);
    let landed: { value: Value } | undefined;
    try {
      landed = { value: await work() };
      return { ...landed, isOwn: true };
    } finally {
      end(landed);
    }
  }
}
