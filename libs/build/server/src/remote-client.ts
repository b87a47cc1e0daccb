/** A client as a compile sees it: it runs programs and prints. */
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { contentOf, withScratchFiles, type RunProgram } from '@defuse/sys';
import { encode } from './protocol';

const SIGNAL_NAMES = new Map(Object.entries(constants.signals).map(([name, number]) => [number, name]));

export class RemoteClient {
  private readonly cancellation = new AbortController();
  readonly signal = this.cancellation.signal;
  private readonly running = new Map<number, (status: number) => void>();
  private readonly unprinted: Buffer[] = [];
  private lastId = 0;
  private isGone = false;

  constructor(private readonly send: (message: Buffer) => void) {}

  receive([kind, id, status]: readonly string[]): void {
    if (kind === 'cancel') this.cancellation.abort();
    if (kind === 'ended') this.running.get(Number(id))?.(Number(status));
  }

  /** Its programs have died with it. */
  hangUp(): void {
    this.isGone = true;
    this.cancellation.abort();
    for (const end of this.running.values()) end(-constants.signals.SIGKILL);
  }

  /** It is held back, so that nothing shows twice if the client has to start over alone. */
  print(stream: 'stdout' | 'stderr', bytes: Uint8Array | string): void {
    this.unprinted.push(encode([stream], Buffer.from(bytes)));
  }

  exit(status: number): void {
    this.flush(encode(['exit', status]));
  }

  /** Tells it to compile in its own process. */
  dismiss(): void {
    this.send(encode(['alone']));
  }

  /** It always runs in the client's folder, and with its variables. */
  readonly run: RunProgram = (program, args, { env = {}, variables = {}, input, signal } = {}) =>
    withScratchFiles(env, input === undefined ? 2 : 3, async ([stdout, stderr, stdin]) => {
      if (input !== undefined) writeFileSync(stdin, input, { flag: 'r+' });
      const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
      const streams = [input === undefined ? '/dev/null' : stdin, stdout, stderr];
      const status = await this.start([...streams, settings.length, ...settings, program, ...args], signal);
      const [printed, said] = [contentOf(stdout), contentOf(stderr)];
      // The folder may be full, or the client may not see it.
      if (!printed || !said || (status > 0 && said.length === 0)) throw new Error('a program failed in silence');
      return { status: status < 0 ? null : status, signal: SIGNAL_NAMES.get(-status), stdout: printed, stderr: said };
    });

  /** Without a command, it runs the client's own. Returns the status as a shell gives it. */
  async runInPlace(command: readonly string[] = []): Promise<number> {
    this.flush();
    const status = await this.start(['', '', '', 0, ...command]);
    return status < 0 ? 128 - status : status;
  }

  private flush(...last: Buffer[]): void {
    this.send(Buffer.concat([...this.unprinted.splice(0), ...last]));
  }

  private async start(words: readonly (string | number)[], signal?: AbortSignal): Promise<number> {
    for (const each of [signal, this.signal]) each?.throwIfAborted();
    const id = ++this.lastId;
    const kill = (): void => void (this.isGone || this.send(encode(['kill', id])));
    signal?.addEventListener('abort', kill);
    const status = await new Promise<number>((end) => {
      this.running.set(id, end);
      this.send(encode(['run', id, ...words]));
    });
    this.running.delete(id);
    signal?.removeEventListener('abort', kill);
    for (const each of [signal, this.signal]) each?.throwIfAborted();
    return status;
  }
}
