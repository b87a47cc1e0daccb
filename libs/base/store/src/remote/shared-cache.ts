import { decodeEntry, encodeEntry, formatVersion } from '../entry-format';
import type { LocalStore } from '../local-store';
import { TimedOut, withDeadline } from './deadline';
import { sha256 } from './digest';
import { type RemoteSettings, withoutSecrets } from './remote-settings';
import { type Address, DamagedDownload, type Server } from './server';

/** A transfer earns this much time beyond the timeout, so a large one may finish and a trickle may not. */
const slowestBytesPerMs = 250;

/** The server chooses how much it sends, so that earns it no more than this many further timeouts. */
const mostTimeoutsEarned = 4;

/** How long a server is left alone after a fault. */
const pauseMs = 60_000;

/** The last fault, kept in the local store so that the many processes of one `make` warn and wait only once. */
interface Fault {
  readonly message: string;
  readonly at: number;
  readonly paused: readonly Direction[];
}

type Direction = 'download' | 'upload';

async function connect(settings: RemoteSettings): Promise<Server> {
  if (settings.url.protocol.startsWith('redis')) return new (await import('./redis-server')).RedisServer(settings);
  const protocol = settings.url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  if (settings.s3) return new (await import('./s3-server')).S3Server(settings, settings.s3, protocol);
  return new (await import('./http-server')).HttpServer(settings, protocol);
}

/** A server as the build sees it: every download is checked, every wait is bounded, and no call rejects. */
export class SharedCache {
  private readonly pausedUntil = { download: 0, upload: 0 };
  private readonly faultKey: string;
  private earlierFault?: Fault;
  private hasWarned = false;
  /** Whether the latest answer took more than half of the time that it was allowed. */
  private wasLate = false;

  private constructor(
    readonly settings: RemoteSettings,
    private readonly server: Server,
    private readonly local: LocalStore,
    private readonly warn: (message: string) => void,
  ) {
    this.faultKey = sha256(`fault ${settings.label}`);
  }

  static async open(
    settings: RemoteSettings,
    local: LocalStore,
    warn: (message: string) => void,
  ): Promise<SharedCache> {
    const cache = new SharedCache(settings, await connect(settings), local, warn);
    const [record] = await local.get([cache.faultKey]);
    const fault = record && (JSON.parse(record.toString()) as Fault);
    if (fault && Math.abs(Date.now() - fault.at) < pauseMs) {
      cache.earlierFault = fault;
      for (const direction of fault.paused) cache.pausedUntil[direction] = fault.at + pauseMs;
    }
    return cache;
  }

  get canDownload(): boolean {
    return Date.now() >= this.pausedUntil.download;
  }

  get canUpload(): boolean {
    return !this.settings.readOnly && Date.now() >= this.pausedUntil.upload;
  }

  getRecord(namespace: string, key: string): Promise<Buffer | undefined> {
    const address = recordAddress(namespace, key);
    return this.download(address, (bytes) => decodeEntry(address.name, bytes));
  }

  /** Writes to the first namespace. Returns whether the server took it. */
  async putRecord(key: string, value: Uint8Array): Promise<boolean> {
    const address = recordAddress(this.settings.namespaces[0], key);
    return this.canUpload && this.upload(address, await encodeEntry(address.name, value));
  }

  getBlob(namespace: string, digest: string): Promise<Buffer | undefined> {
    const address: Address = { kind: 'blob', namespace, name: digest };
    return this.download(address, (bytes) => (sha256(bytes) === digest ? decodeEntry('', bytes) : undefined));
  }

  /** Writes to the first namespace. Returns the blob's digest if the server took it. */
  async putBlob(value: Uint8Array, lifetimeSeconds?: number): Promise<string | undefined> {
    if (!this.canUpload) return undefined;
    const bytes = await encodeEntry('', value);
    const address: Address = { kind: 'blob', namespace: this.settings.namespaces[0], name: sha256(bytes) };
    return (await this.upload(address, bytes, lifetimeSeconds)) ? address.name : undefined;
  }

  /** Tries a paused server again at once. */
  resume(): void {
    this.pausedUntil.download = this.pausedUntil.upload = 0;
  }

  disconnect(): void {
    this.server.disconnect();
  }

  private download(address: Address, check: (bytes: Buffer) => Buffer | undefined): Promise<Buffer | undefined> {
    return this.request('download', 0, async () => {
      const bytes = await this.server.get(address);
      if (!bytes) return undefined;
      this.local.count('remote:bytes-downloaded', bytes.length);
      const value = check(bytes);
      if (!value) throw new DamagedDownload();
      return value;
    });
  }

  private async upload(address: Address, bytes: Buffer, lifetimeSeconds?: number): Promise<boolean> {
    const isTaken = await this.request('upload', bytes.length, async () => {
      await this.server.put(address, bytes, lifetimeSeconds);
      this.local.count('remote:bytes-uploaded', bytes.length);
      return true;
    });
    return isTaken ?? false;
  }

  private async request<T>(direction: Direction, bytesSent: number, send: () => Promise<T>): Promise<T | undefined> {
    if (Date.now() < this.pausedUntil[direction]) return undefined;
    this.local.count('remote:requests');
    const receivedBefore = this.server.bytesReceived;
    const { timeoutMs } = this.settings;
    const earnedMs = () => Math.max(0, this.server.bytesReceived - receivedBefore) / slowestBytesPerMs;
    const followsLate = this.wasLate;
    let isLate = false;
    try {
      const answer = await withDeadline(send(), (waitedMs) => {
        const allowedMs =
          timeoutMs + bytesSent / slowestBytesPerMs + Math.min(earnedMs(), mostTimeoutsEarned * timeoutMs);
        isLate = waitedMs > allowedMs / 2;
        return allowedMs;
      });
      this.wasLate = isLate;
      // A server that is always just in time would otherwise hold up every file of a build.
      if (isLate && followsLate) await this.fail('download', new TimedOut('is too slow'));
      return answer;
    } catch (error) {
      await this.fail(direction, error as NodeJS.ErrnoException);
      return undefined;
    }
  }

  private async fail(direction: Direction, error: NodeJS.ErrnoException): Promise<void> {
    this.local.count('remote:errors');
    // A damaged entry pauses nothing, since this build's upload repairs it. A refused upload leaves downloads on.
    const isDamage = error instanceof DamagedDownload;
    const paused: Direction[] = isDamage ? [] : direction === 'upload' ? ['upload'] : ['download', 'upload'];
    const at = Date.now();
    for (const each of paused) this.pausedUntil[each] = at + pauseMs;
    if (paused.includes('download') || error instanceof TimedOut) this.server.disconnect();

    const { label, token, password, username } = this.settings;
    const cause = withoutSecrets(error.message || error.code || 'failed', [token, password || username]);
    const consequence = isDamage ? 'ignoring it' : direction === 'upload' ? 'not uploading' : 'building without it';
    const message = `shared cache ${label}: ${cause}; ${consequence}`;
    if (this.hasWarned && !(error instanceof TimedOut)) return;
    const isNews = message !== this.earlierFault?.message;
    if (isNews && !this.hasWarned) this.warn(message);
    this.hasWarned = true;
    // Other processes pause only for a slow server: one that fails at once costs them nothing to try.
    const fault: Fault = { message, at, paused: error instanceof TimedOut ? paused : [] };
    if (isNews) await this.local.put([{ key: this.faultKey, value: Buffer.from(JSON.stringify(fault)) }]);
  }
}

/** The name covers the namespace because some servers, bazel-remote among them, ignore a path's prefix. */
function recordAddress(namespace: string, key: string): Address {
  return { kind: 'record', namespace, name: sha256(`defuse ${formatVersion} ${namespace} ${key}`) };
}
