/** The server's main thread. It answers hits itself, and hands all else to a lane. */
import { closeSync, fstatSync, openSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { basename, join } from 'node:path';
import { Engine } from '@defuse/graph';
import { contentOf, elapsed, signatureOf, statOf, takeName, VERSION, type Environment } from '@defuse/sys';
import type { Address } from './address';
import { retireOthers, type ServerStatus } from './control';
import type { Lane } from './lane';
import { Lanes } from './lanes';
import { peerOf } from './peer';
import { Decoder, encode, parseLaunch, type LaunchMessage } from './protocol';
import { RemoteClient } from './remote-client';
import { serve } from './serve';
import { readServerSettings, type ServerSettings } from './settings';
import { SharedWorkers } from './shared-workers';

const TICK_MS = 500;
/** No step of a lane takes this long without a turn of its event loop. */
const LANE_PATIENCE_MS = 120_000;
const O_CLOEXEC = 0o2000000;

/** A pipe of the process that started us would never reach its end, and `make | tee` would hang. */
function closeInheritedDescriptors(): void {
  for (const name of readdirSync('/proc/self/fd')) {
    const flags = /^flags:\s*(\d+)/m.exec(contentOf(`/proc/self/fdinfo/${name}`)?.toString() ?? '')?.[1];
    if (Number(name) > 2 && flags !== undefined && (parseInt(flags, 8) & O_CLOEXEC) === 0) closeSync(Number(name));
  }
}

class Server {
  private readonly listener = createServer({ allowHalfOpen: true }, (socket) => this.accept(socket));
  private readonly engine: Engine;
  private readonly workers: SharedWorkers;
  private readonly lanes: Lanes;
  private readonly settings: ServerSettings;
  /** The clients whose commands are under way, each with the promise of its end. */
  private readonly commands = new Map<Socket, Promise<void>>();
  private readonly counts = { requests: 0, hits: 0 };
  private usedAt = Date.now();
  private isLeaving = false;

  constructor(
    private readonly address: Address,
    private readonly installation: string,
    private readonly env: Environment,
    private readonly name: { release(): void },
  ) {
    this.settings = readServerSettings(env);
    this.engine = new Engine({ memoryBytes: Math.ceil(this.settings.maxMemory / 10) });
    this.workers = new SharedWorkers(address.cache, installation, env);
    this.lanes = new Lanes(installation, this.workers, this.settings.maxMemory);
  }

  /** Resolves when it has left. */
  async run(signal: AbortSignal): Promise<void> {
    const { socket, cache } = this.address;
    // While it is open, no new folder can get the cache's inode, by which clients know their server.
    const folder = openSync(cache, 'r');
    rmSync(socket, { force: true });
    await new Promise<void>((listening, failed) =>
      this.listener.once('error', failed).listen({ path: socket, backlog: 1024 }, listening),
    );
    this.lanes.open();
    void retireOthers(socket);
    const state = (): string =>
      `${statOf(socket)?.ino} ${fstatSync(folder).nlink > 0} ${signatureOf(statOf(join(this.installation, 'defuse.js')))}`;
    const atStart = state();
    for (let touchedAt = 0; !this.isLeaving || this.commands.size > 0;) {
      await new Promise((turn) => setTimeout(turn, this.isLeaving ? 20 : TICK_MS));
      for (const client of this.commands.keys())
        if (client.writable && client.writableLength === 0) client.write(encode(['alive']));
      for (const lane of this.lanes.all) lane.checkPulse(LANE_PATIENCE_MS);
      this.lanes.limitMemory();
      if (this.commands.size > 0) this.usedAt = Date.now();
      // The cache was deleted, Defuse was upgraded, or the socket was tidied away.
      if (signal.aborted || state() !== atStart || Date.now() - this.usedAt > this.settings.idleMs) this.leave();
      else if (!this.isLeaving && touchedAt < this.usedAt)
        utimesSync(socket, new Date(), new Date((touchedAt = this.usedAt)));
    }
    this.workers.close();
  }

  /** The commands under way are finished first. A new server can start meanwhile. */
  private leave(): void {
    if (this.isLeaving) return;
    this.isLeaving = true;
    this.listener.close();
    this.name.release();
  }

  private status(): ServerStatus {
    const { address, lanes, workers, settings, counts, commands } = this;
    const figures = {
      active: commands.size,
      lanes: lanes.all.size,
      workers: workers.pids.length,
      memory: lanes.memory,
    };
    return {
      running: true,
      pid: process.pid,
      version: VERSION,
      ...address,
      uptime: Math.round(process.uptime()),
      ...counts,
      ...figures,
      maxMemory: settings.maxMemory,
    };
  }

  private accept(socket: Socket): void {
    const peer = peerOf(socket.on('error', () => undefined));
    if (!peer || peer.uid !== process.getuid?.()) return void socket.destroy();
    const decoder = new Decoder();
    let listener: ((words?: readonly string[]) => void) | undefined;
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const words of decoder.add(chunk)) {
          if (listener) listener(words);
          else if (words[0] === 'launch') listener = this.launch(socket, parseLaunch(words, peer.pid, elapsed()));
          else void this.control(socket, words[0]);
        }
      } catch {
        socket.destroy();
      }
    });
    for (const event of ['end', 'close']) socket.on(event, () => (listener ? listener() : undefined));
  }

  private async control(socket: Socket, kind: string): Promise<void> {
    // Only those whose clients have left: the others have no result yet that anybody could ask about.
    if (kind === 'settle')
      await Promise.all([...this.commands].flatMap(([client, ended]) => (client.readable ? [] : ended)));
    if (kind === 'stop') this.leave();
    socket.end(encode(['stdout'], Buffer.from(JSON.stringify(this.status()))));
  }

  /** Returns what takes the client's further messages, and nothing when it has gone. */
  private launch(socket: Socket, message: LaunchMessage): (words?: readonly string[]) => void {
    const id = ++this.counts.requests;
    const write = (bytes: Uint8Array): void => void (socket.writable && socket.write(bytes));
    const client = new RemoteClient(write);
    let lane: Lane | undefined;
    const work = async (): Promise<void> => {
      const onHit = (): void => void this.counts.hits++;
      if ((await serve(message, client, { engine: this.engine, env: this.env, onHit })) || client.signal.aborted)
        return;
      await new Promise<void>((finish) => (lane = this.lanes.choose(message)).launch(id, message, { write, finish }));
    };
    const ended = work()
      .catch(() => client.dismiss())
      .finally(() => {
        this.commands.delete(socket);
        this.usedAt = Date.now();
        socket.end();
      });
    this.commands.set(socket, ended);
    return (words) => {
      if (lane) lane.send({ kind: 'from client', client: id, words });
      else if (words) client.receive(words);
      else client.hangUp();
    };
  }
}

/** Resolves when the server has left, or at once with false where another has this address. */
export async function runServer(
  address: Address,
  installation: string,
  env: Environment,
  signal: AbortSignal,
): Promise<boolean> {
  closeInheritedDescriptors();
  const name = await takeName(`defuse-${process.getuid?.()}-${basename(address.socket)}`);
  if (name) await new Server(address, installation, env, name).run(signal);
  return name !== undefined;
}
