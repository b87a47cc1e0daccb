/**
 * One job limit for all Defuse processes that share a cache. A slot is a name in Linux's abstract socket
 * namespace, which the kernel frees when its holder dies in any way. Nothing is ever sent over it.
 */
import type { Server } from 'node:net';

export interface Slot {
  release(): void;
}

export const UNCOUNTED: Slot = { release: () => undefined };

export class Slots {
  constructor(
    private readonly name: string,
    private readonly count: number,
  ) {}

  /** Undefined if all are taken. */
  async tryTake(): Promise<Slot | undefined> {
    if (process.platform !== 'linux') return UNCOUNTED;
    const { createServer } = await import('node:net');
    for (let index = 0; index < this.count; index++) {
      const server: Server = createServer((socket) => socket.destroy()).unref();
      const error = await new Promise<NodeJS.ErrnoException | void>((settle) => {
        server.once('error', settle).listen({ path: `\0${this.name}-${index}`, exclusive: true }, settle);
      });
      if (!error) return { release: () => server.close() };
      // Where sockets are not allowed, each process keeps to the limit by itself.
      if (error.code !== 'EADDRINUSE') return UNCOUNTED;
    }
    return undefined;
  }
}
