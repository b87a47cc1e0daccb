/** Work that only later builds need. */
export class Background {
  private readonly closing = new AbortController();
  private readonly running = new Set<Promise<void>>();
  private readonly deferred: (() => Promise<void>)[] = [];

  constructor(private readonly warn: (message: string) => void) {}

  /** Puts it off until `settle`, which comes after the result is out. */
  defer(work: () => Promise<void>): void {
    this.deferred.push(work);
  }

  /** Starts it now. No build waits for it. */
  start(work: (closing: AbortSignal) => Promise<void>): void {
    const running: Promise<void> = work(this.closing.signal)
      .catch((error: Error) => this.warn(`work for later builds failed: ${error.message}`))
      .finally(() => this.running.delete(running));
    this.running.add(running);
  }

  async settle(): Promise<void> {
    // Side by side, since compressing a large entry goes on in another thread.
    while (this.deferred.length > 0) await Promise.all(this.deferred.splice(0).map((work) => work()));
  }

  /** Tells what was started to end early. */
  abandon(): void {
    this.closing.abort();
  }

  async finish(): Promise<void> {
    do await Promise.all([this.settle(), ...this.running]);
    while (this.running.size + this.deferred.length > 0);
  }
}
