import { Redis } from 'ioredis';
import { insistOnDatabase, redisOptions } from './redis-options';
import type { RemoteSettings } from './remote-settings';
import { type Address, EndlessAnswer, largestDownload, type Server } from './server';

/** `GET` and `SET` of keys named `defuse:NAMESPACE:NAME`, so that Redis' own access rules can guard a namespace. */
export class RedisServer implements Server {
  private client?: Redis;
  private connectionError?: Error;
  /** `bytesReceived` when the last answer was complete. */
  private answeredAt = 0;

  constructor(private readonly settings: RemoteSettings) {}

  get bytesReceived(): number {
    return this.client?.stream?.bytesRead ?? 0;
  }

  async get(address: Address): Promise<Buffer | undefined> {
    return (await this.send((client) => client.getBuffer(keyOf(address)))) ?? undefined;
  }

  async put(address: Address, bytes: Buffer, lifetimeSeconds?: number): Promise<void> {
    const key = keyOf(address);
    await this.send((client) =>
      lifetimeSeconds ? client.set(key, bytes, 'EX', lifetimeSeconds) : client.set(key, bytes),
    );
  }

  disconnect(): void {
    this.client?.stream?.destroy();
    this.client = undefined;
  }

  private async send<T>(command: (client: Redis) => Promise<T>): Promise<T> {
    if (!this.client || this.client.status === 'end') this.client = this.connect();
    try {
      const answer = await command(this.client);
      this.answeredAt = this.bytesReceived;
      return answer;
    } catch (error) {
      // A command only learns that the connection closed, not why.
      throw this.connectionError ?? error;
    }
  }

  private connect(): Redis {
    this.connectionError = undefined;
    this.answeredAt = 0;
    const client = new Redis({
      ...redisOptions({ ...this.settings, password: this.settings.token || this.settings.password }),
      // Each of these would cost a round trip, or a right beyond GET and SET.
      enableReadyCheck: false,
      disableClientInfo: true,
      retryStrategy: () => null,
    });
    insistOnDatabase(client).on('error', (error) => (this.connectionError ??= error));
    client.on('connect', () => {
      // The timer that bounds each request keeps the process alive. An idle connection must not.
      client.stream.unref().on('data', () => {
        if (client.stream.bytesRead - this.answeredAt > largestDownload) client.stream.destroy(new EndlessAnswer());
      });
    });
    return client;
  }
}

function keyOf({ namespace, name }: Address): string {
  return `defuse:${namespace}:${name}`;
}
