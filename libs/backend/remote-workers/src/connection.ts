/** The Redis behind DEFUSE_QUEUE, the roster of live workers that it keeps, and the way that blobs travel. */
import { type Environment, loadRemote, openLocalStore, type SharedCache } from '@defuse/store';
import { Redis, type RedisOptions } from 'ioredis';
import { type Carrier, keyPrefix } from './protocol';

export const heartbeatMs = 1000;
const rosterLifetimeMs = 4 * heartbeatMs;
const blobLifetimeSeconds = 600;

/** The roster uses Redis' clock, since those of the machines may disagree. */
const now = "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)";

export class Roster {
  private readonly key: string;

  constructor(
    private readonly redis: Redis,
    queue: string,
  ) {
    this.key = `${keyPrefix}:${queue}:roster`;
  }

  async announce(worker: string, slots: number): Promise<void> {
    const script = `${now} redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
      redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now) redis.call('PEXPIRE', KEYS[1], ARGV[2])`;
    await this.redis.eval(script, 1, this.key, `${slots} ${worker}`, rosterLifetimeMs);
  }

  async leave(worker: string, slots: number): Promise<void> {
    await this.redis.zrem(this.key, `${slots} ${worker}`);
  }

  /** How many jobs the live workers can run at once. */
  async slots(): Promise<number> {
    const members = await this.redis.eval(
      `${now} return redis.call('ZRANGEBYSCORE', KEYS[1], now, '+inf')`,
      1,
      this.key,
    );
    return (members as string[]).reduce((sum, member) => sum + (parseInt(member, 10) || 0), 0);
  }
}

export class QueueServer {
  private readonly carriers = new Map<Carrier, Promise<SharedCache>>();

  private constructor(
    private readonly env: Environment,
    private readonly warn: (message: string) => void,
    /** Safe to print. */
    readonly label: string,
    private readonly options: RedisOptions,
    private readonly guard: (client: Redis) => Redis,
    /** The text of an error, without secrets. */
    readonly describe: (error: unknown) => string,
  ) {}

  /** Throws a `SettingError` for a bad URL. Connects to nothing yet. */
  static async of(env: Environment, warn: (message: string) => void): Promise<QueueServer> {
    const { insistOnDatabase, parseEndpoint, redisOptions, withoutSecrets } = await loadRemote();
    const endpoint = parseEndpoint(env['DEFUSE_QUEUE'] ?? '', 'DEFUSE_QUEUE', ['redis', 'rediss']);
    const describe = (error: unknown) => {
      const { message, code } = error as NodeJS.ErrnoException;
      return withoutSecrets(message || code || 'failed', [endpoint.password || endpoint.username]);
    };
    return new QueueServer(env, warn, endpoint.label, redisOptions(endpoint), insistOnDatabase, describe);
  }

  connect(options: RedisOptions, onError: (error: Error) => void): Redis {
    const client = this.guard(new Redis({ ...this.options, disableClientInfo: true, ...options })).on('error', onError);
    // BullMQ opens a second connection this way, which needs the same guard.
    return Object.assign(client, {
      duplicate: (more?: RedisOptions) => this.connect({ ...options, ...more }, onError),
    });
  }

  async preferredCarrier(): Promise<Carrier> {
    return this.env['DEFUSE_REMOTE'] && !(await this.open('shared-cache')).settings.readOnly ? 'shared-cache' : 'queue';
  }

  /** Returns the digest. */
  async putBlob(carrier: Carrier, bytes: Buffer): Promise<string> {
    const cache = await this.open(carrier);
    const digest = await cache.putBlob(bytes, blobLifetimeSeconds);
    if (!digest) throw new Error(`cannot upload to ${cache.settings.label}`);
    return digest;
  }

  async getBlob(carrier: Carrier, digest: string): Promise<Buffer> {
    const cache = await this.open(carrier);
    const bytes = await cache.getBlob(cache.settings.namespaces[0], digest);
    if (!bytes)
      throw new Error(`cannot download from ${cache.settings.label}; builds and workers need one DEFUSE_REMOTE`);
    return bytes;
  }

  async disconnect(): Promise<void> {
    for (const opened of await Promise.allSettled(this.carriers.values())) {
      if (opened.status === 'fulfilled') opened.value.disconnect();
    }
  }

  private async open(carrier: Carrier): Promise<SharedCache> {
    const { remoteSettings, SharedCache } = await loadRemote();
    let opening = this.carriers.get(carrier);
    if (!opening) {
      const { env } = this;
      if (carrier === 'shared-cache' && !env['DEFUSE_REMOTE'])
        throw new Error('the build has DEFUSE_REMOTE, but not the worker');
      const server = carrier === 'queue' ? { DEFUSE_REMOTE: env['DEFUSE_QUEUE'] } : env;
      // A namespace of their own keeps blobs in transit apart from the cache, and lets no job choose one.
      const settings = remoteSettings({ ...server, DEFUSE_REMOTE_NAMESPACES: 'queue' });
      opening = SharedCache.open(settings, openLocalStore(env, this.warn), this.warn);
      this.carriers.set(carrier, opening);
    }
    const cache = await opening;
    // The build decides when to try the queue again, and a worker must be ready whenever it does.
    cache.resume();
    return cache;
  }
}
