import { TimedOut } from './deadline';

/** A `record` is stored under a key and may be replaced. A `blob` is stored under the SHA-256 of its bytes. */
export interface Address {
  readonly kind: 'record' | 'blob';
  /** Safe as one segment of a path. Empty where none is configured. */
  readonly namespace: string;
  readonly name: string;
}

/** One protocol. Its calls reject on any fault and may never settle: `SharedCache` bounds and reports them. */
export interface Server {
  /** Counts up while a download makes progress. */
  readonly bytesReceived: number;
  get(address: Address): Promise<Buffer | undefined>;
  /** A server that can forget by itself does so after `lifetimeSeconds`. */
  put(address: Address, bytes: Buffer, lifetimeSeconds?: number): Promise<void>;
  /** Ends all connections. A later call opens new ones. */
  disconnect(): void;
}

/** The server answered, but not with what was stored. */
export class DamagedDownload extends Error {
  constructor() {
    super('sent a damaged entry');
  }
}

/** Like a server that hangs, it would hold up every file of a build. */
export class EndlessAnswer extends TimedOut {
  constructor() {
    super('sent an answer without end');
  }
}

/** Bounds the memory that a server can make us use. */
export const largestDownload = 512 * 1024 * 1024;
