/** Real nginx, Redis and SeaweedFS on the loopback address, for suites and benchmarks. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sign } from 'aws4';
import { runOk, scratchFolder, workspaceRoot } from '@defuse/testing';

const running = new Set<() => Promise<void>>();

export async function stopServers(): Promise<void> {
  await Promise.all([...running].map((stop) => stop()));
  running.clear();
}

/** Serves on a free port until `stopServers`, and returns the port. */
export async function listen(server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  running.add(async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

export async function kill(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
}

/** Returns the way to stop it. */
async function startProcess(program: string, args: string[], port: number): Promise<() => Promise<void>> {
  const env = { ...process.env, PATH: `${process.env['PATH']}:/usr/sbin` };
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await once(child, 'spawn');
  const stop = () => kill(child);
  running.add(stop);
  while (child.exitCode === null) {
    const socket = connect(port, '127.0.0.1');
    const isUp = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (isUp) return stop;
    await sleep(10);
  }
  throw new Error(`${program} did not start:\n${output}`);
}

/** The configuration that the manual gives, so that the manual is what gets tested. */
function documented(language: string): string {
  return readFileSync(join(workspaceRoot, 'docs/ci.md'), 'utf8').split(`\`\`\`${language}\n`)[1].split('```')[0];
}

export interface TestServer {
  readonly port: number;
  readonly url: string;
  stop(): Promise<void>;
}

export interface Nginx extends TestServer {
  readonly root: string;
  /** Lines such as `GET /main/1f… 200`, since the last call. */
  takeRequests(): Promise<string[]>;
}

export async function startNginx(edit = (configuration: string) => configuration): Promise<Nginx> {
  const folder = scratchFolder();
  const port = await freePort();
  const root = join(folder, 'root');
  mkdirSync(root);
  const site = documented('nginx')
    .replace('listen 8080', `listen 127.0.0.1:${port}`)
    .replace('/var/cache/defuse', root);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { ${temporary.join(' ')} log_format short '$request_method $uri $status'; access_log access.log short;
     ${edit(site)} }`,
  );
  const stop = await startProcess('nginx', ['-p', folder, '-e', 'stderr', '-c', 'nginx.conf'], port);
  let taken = 0;
  const takeRequests = async () => {
    // nginx logs a request just after answering it.
    await sleep(30);
    const lines = readFileSync(join(folder, 'access.log'), 'utf8').split('\n').slice(taken, -1);
    taken += lines.length;
    return lines;
  };
  return { port, url: `http://127.0.0.1:${port}`, root, stop, takeRequests };
}

export interface RedisServer extends TestServer {
  /** Kills it, and starts an empty one on the same port. */
  restart(downForMs?: number): Promise<void>;
}

export function documentedRedisConfiguration(): string {
  return documented('redis').replace(/^bind .*/, '');
}

export async function startRedis(configuration = ''): Promise<RedisServer> {
  const folder = scratchFolder();
  const port = await freePort();
  const file = join(folder, 'redis.conf');
  writeFileSync(
    file,
    `port ${port}\nbind 127.0.0.1\nsave ""\ndir ${folder}\n${configuration.replace('PORT', `${port}`)}\n`,
  );
  let stop = await startProcess('redis-server', [file], port);
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    stop: () => stop(),
    async restart(downForMs = 0) {
      await stop();
      await sleep(downForMs);
      stop = await startProcess('redis-server', [file], port);
    },
  };
}

/** `tools/setup/system-packages.sh` installs it. */
const WEED = join(workspaceRoot, 'build/programs/bin/weed');
export const hasS3Server = existsSync(WEED);

/** An S3 server with the bucket `cache`. Each user's secret is its name and `-secret`; `reader` may not write. */
export async function startS3(): Promise<TestServer> {
  const folder = scratchFolder();
  const user = (name: string, actions: string[]) => ({
    name,
    actions,
    credentials: [{ accessKey: name, secretKey: `${name}-secret` }],
  });
  const identities = [user('writer', ['Admin', 'Read', 'List', 'Write']), user('reader', ['Read', 'List'])];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const port = await freePort();
  const args = ['server', `-dir=${folder}`, '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false'];
  args.push('-master.electionTimeout=200ms', '-master.heartbeatInterval=50ms', '-master.volumeSizeLimitMB=64');
  args.push('-volume.minFreeSpace=0', '-volume.max=100', '-master.peers=none', '-s3.port.iceberg=0');
  args.push('-s3', `-s3.port=${port}`, `-s3.config=${folder}/s3.json`);
  for (const name of ['s3', 'filer']) args.push(`-${name}.localSocket=${folder}/${name}.socket`);
  for (const name of ['master.port', 'volume.port', 'filer.port']) args.push(`-${name}=${await freePort()}`);
  for (const name of ['master', 'volume', 'filer', 's3']) args.push(`-${name}.port.grpc=${await freePort()}`);
  const stop = await startProcess(WEED, args, port);
  const url = `http://127.0.0.1:${port}`;
  // The first object makes the volumes, which takes longer than a build would wait.
  for (const [path, body] of [['/cache'], ['/cache/first', 'object']]) {
    const request = { service: 's3', method: 'PUT', host: `127.0.0.1:${port}`, path, body };
    const { headers } = sign(request, { accessKeyId: 'writer', secretAccessKey: 'writer-secret' });
    const answer = await fetch(url + path, { method: 'PUT', body, headers: headers as Record<string, string> });
    if (!answer.ok) throw new Error(`the S3 server refused ${path}: ${await answer.text()}`);
  }
  return { port, url, stop };
}

/** A self-signed certificate for 127.0.0.1. */
export function makeCertificate(): { certificate: string; key: string } {
  const folder = scratchFolder();
  const [certificate, key] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];
  const options =
    '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  runOk('openssl', ['req', ...options.split(' '), '-out', certificate, '-keyout', key]);
  return { certificate, key };
}

/** A port that leads to `target` as if over a network with this round-trip time, the TCP handshake included. */
export function startDelayingProxy(target: number, roundTripMs: number): Promise<number> {
  const forward = (from: Socket, to: Socket, notBefore: number) => {
    let sent = Promise.resolve();
    const later = (action: () => void) => {
      const due = sleep(Math.max(0, notBefore - performance.now()) + roundTripMs / 2);
      sent = sent.then(() => due).then(action);
    };
    from.on('data', (chunk) => later(() => to.write(chunk)));
    from.on('close', () => later(() => to.end()));
  };
  return listen(
    createServer({ noDelay: true }, (client) => {
      const server = connect({ port: target, host: '127.0.0.1', noDelay: true }).on('error', () => undefined);
      forward(client, server, performance.now() + roundTripMs);
      forward(server, client, 0);
    }),
  );
}
