import { isIP } from 'node:net';
import type { Redis, RedisOptions } from 'ioredis';
import type { Endpoint } from './remote-settings';

/** How ioredis reaches `redis(s)://[USER:PASSWORD@]HOST[:PORT][/DATABASE]`. */
export function redisOptions({ url, username, password }: Endpoint): RedisOptions {
  const host = url.hostname.replace(/^\[(.*)\]$/, '$1');
  return {
    host,
    port: Number(url.port || 6379),
    db: Number(url.pathname.slice(1)),
    // As for redis-cli, a lone word before the `@` is the password.
    username: (password && username) || undefined,
    password: password || username || undefined,
    tls: url.protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
    protocol: 2,
  };
}

/** Left alone, ioredis reports a refused SELECT and goes on in database 0. This ends the connection before it does. */
export function insistOnDatabase(client: Redis): Redis {
  return client.on('error', ({ command }: Error & { command?: { name: string } }) => {
    if (command?.name === 'select') client.stream.destroy();
  });
}
