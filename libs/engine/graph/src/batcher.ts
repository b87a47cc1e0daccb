/** Gathers the requests of one turn of the event loop's microtasks into one call. */
export class Batcher<Request, Response> {
  private waiting: { request: Request; settle: (response: Response | PromiseLike<Response>) => void }[] = [];

  constructor(private readonly send: (requests: Request[]) => Promise<Response>[]) {}

  add(request: Request): Promise<Response> {
    // `nextTick` from a microtask runs once the microtask queue has drained.
    if (this.waiting.length === 0) queueMicrotask(() => process.nextTick(() => this.flush()));
    return new Promise((settle) => this.waiting.push({ request, settle }));
  }

  private flush(): void {
    const batch = this.waiting;
    this.waiting = [];
    this.send(batch.map(({ request }) => request)).forEach((response, index) => batch[index].settle(response));
  }
}
