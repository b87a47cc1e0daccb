/** Serves the live page on the loopback address. It reads the history only when a browser asks. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError, type Environment } from '@defuse/sys';
import { followJournal, revisionOf } from './follow';
import type { History } from './history';
import { pageHtml } from './page';
import { Report } from './report';

export interface ServerOptions {
  /** 0 for any free one. */
  readonly port: number;
  /** The cache's folder. */
  readonly directory: string;
  readonly env: Environment;
  readHistory(): History;
}

const HEADERS = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'cross-origin-resource-policy': 'same-origin',
};

/** Another site can point a name of its own at this address, and would then be allowed to read the answers. */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

export async function serveReport({
  port,
  directory,
  env,
  readHistory,
}: ServerOptions): Promise<{ url: string; close(): void }> {
  const listeners = new Set<ServerResponse>();
  let current: { revision: string; report: Promise<Report> } | undefined;

  function report(): Promise<Report> {
    const revision = revisionOf(directory);
    if (current?.revision !== revision) current = { revision, report: Report.of(readHistory(), env) };
    return current.report;
  }

  async function answer({ method, url = '/', headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (status: number, type: string, body: string): void =>
      void response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
    if (!LOOPBACK_HOST.test(headers.host ?? ''))
      return send(403, 'text/plain', 'The report is served only as localhost.\n');
    if (method !== 'GET' && method !== 'HEAD') return send(405, 'text/plain', 'The report can only be read.\n');
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    if (pathname === '/') return send(200, 'text/html', pageHtml());
    if (pathname === '/events') {
      response.writeHead(200, { ...HEADERS, 'content-type': 'text/event-stream' }).write('retry: 1000\ndata: open\n\n');
      listeners.add(response.on('close', () => listeners.delete(response)));
      return;
    }
    if (pathname === '/overview')
      return send(200, 'application/json', JSON.stringify(await (await report()).overview()));
    if (pathname !== '/detail') return send(404, 'text/plain', 'There is no such page.\n');
    const present = await report();
    const row = present.rowOf(searchParams.get('file') ?? '', searchParams.get('name') ?? '');
    send(200, 'application/json', JSON.stringify((row === undefined ? undefined : await present.detail(row)) ?? null));
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: Error) => response.writeHead(500, HEADERS).end(`${error.message}\n`));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new UserError(
      `cannot serve the report on port ${port}: ${error.code === 'EADDRINUSE' ? 'it is in use; choose another with --port' : error.message}`,
    );
  });
  const stopFollowing = followJournal(directory, () =>
    listeners.forEach((listener) => listener.write('data: built\n\n')),
  );
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close() {
      stopFollowing();
      server.close().closeAllConnections();
    },
  };
}
