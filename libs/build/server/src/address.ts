/**
 * Where a process finds its server. There is one for each user, version, cache and view of the machine, so that a
 * client in another namespace, root or sandbox never meets one that sees other files. native/client.c does the same.
 */
import { statSync } from 'node:fs';
import { cacheDirectory } from '@defuse/store';
import { contentOf, nativePath, type Environment } from '@defuse/sys';

export const CLIENT = 'client';
/** What `sockaddr_un` holds. */
const LONGEST_PATH = 107;

export interface Address {
  readonly socket: string;
  /** The folder that the variables name. */
  readonly cache: string;
}

/** Undefined where there can be no server, or the cache's folder does not exist. */
export function addressOf(env: Environment): Address | undefined {
  const [client, cache] = [nativePath(CLIENT, env), cacheDirectory(env)];
  const status = contentOf('/proc/self/status')?.toString();
  if (client === undefined || status === undefined) return undefined;
  try {
    const [folder, root, ...spaces] = [cache, '/', ...['mnt', 'net', 'pid'].map((name) => `/proc/self/ns/${name}`)].map(
      (path) => statSync(path, { bigint: true }),
    );
    const restrictions = ['NoNewPrivs', 'Seccomp'].map((name) => new RegExp(`^${name}:\\s*[1-9]`, 'm').test(status));
    const view = [
      folder.dev,
      folder.ino,
      root.dev,
      root.ino,
      ...spaces.map(({ ino }) => ino),
      process.getgid?.() ?? 0,
      ...restrictions,
    ];
    const hash = view.reduce<bigint>(
      (sum, part) => BigInt.asUintN(64, (sum ^ BigInt(part)) * 0x100000001b3n),
      0xcbf29ce484222325n,
    );
    const socket = `${client}-${hash.toString(16)}.socket`;
    return Buffer.byteLength(socket) <= LONGEST_PATH ? { socket, cache } : undefined;
  } catch {
    return undefined;
  }
}
