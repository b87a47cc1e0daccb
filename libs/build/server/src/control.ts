/** Speaks to a server that runs. */
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { statOf } from '@defuse/sys';
import type { Address } from './address';
import { Decoder, encode } from './protocol';

export interface ServerStatus extends Address {
  readonly running: true;
  readonly pid: number;
  readonly version: string;
  /** In seconds. */
  readonly uptime: number;
  readonly requests: number;
  readonly hits: number;
  /** The requests under way. */
  readonly active: number;
  readonly lanes: number;
  readonly workers: number;
  /** In bytes, with its workers'. */
  readonly memory: number;
  readonly maxMemory: number;
}

/** `settle` is answered once the cache and the history hold all that the finished commands left. */
export type Question = 'status' | 'settle' | 'stop';

const PATIENCE_MS = 5000;
/** A user's servers, over all caches and versions. */
const MOST_SERVERS = 8;
const UNUSED_PROGRAM_MS = 30 * 86_400_000;

/** Undefined if no server listens there. */
export function askServer(socket: string, question: Question): Promise<ServerStatus | 'silent' | undefined> {
  if (!statOf(socket)) return Promise.resolve(undefined);
  return new Promise((settle) => {
    const decoder = new Decoder();
    const connection = process.getBuiltinModule('node:net').connect(socket);
    connection.setTimeout(PATIENCE_MS, () => (settle('silent'), connection.destroy()));
    connection.on('data', (chunk: Buffer) => {
      for (const [, status] of decoder.add(chunk)) settle(JSON.parse(status) as ServerStatus);
    });
    connection.on('error', () => undefined).on('close', () => settle(undefined));
    connection.write(encode([question]));
  });
}

/** Each server takes memory, so the least recently used make way. What dead ones and old versions left is removed. */
export async function retireOthers(own: string): Promise<void> {
  const folder = dirname(own);
  const entries = readdirSync(folder).map((name) => ({ path: join(folder, name), stats: statOf(join(folder, name)) }));
  entries.sort((left, right) => (right.stats?.mtimeMs ?? 0) - (left.stats?.mtimeMs ?? 0));
  for (const { path, stats } of entries)
    if (stats && !stats.isSocket() && Date.now() - stats.atimeMs > UNUSED_PROGRAM_MS)
      rmSync(path, { force: true, recursive: true });
  for (const { path } of entries.filter(({ stats }) => stats?.isSocket()).slice(MOST_SERVERS))
    if (path !== own && !(await askServer(path, 'stop'))) rmSync(path, { force: true });
}
