import type * as http from 'node:http';
import { actionResultFor, blobOfActionResult } from './action-result';
import { sha256 } from './digest';
import type { RemoteSettings } from './remote-settings';
import { type Address, EndlessAnswer, largestDownload, type Server } from './server';

const advice: Readonly<Record<number, string>> = {
  400: 'if this is a Bazel cache, set DEFUSE_REMOTE_LAYOUT=bazel',
  401: 'check DEFUSE_REMOTE_TOKEN, or the user and password in the URL',
  403: 'these credentials lack that right',
  405: 'allow PUT on the server, or set DEFUSE_REMOTE_READONLY=1',
  413: "raise the server's limit on uploads (client_max_body_size in nginx)",
  507: 'the server is full',
};

/** GET and PUT, in the plain layout or in Bazel's. Redirects are not followed: they could carry credentials away. */
export class HttpServer implements Server {
  bytesReceived = 0;
  private disconnections = 0;
  private readonly agent: http.Agent;

  constructor(
    private readonly settings: RemoteSettings,
    private readonly protocol: Pick<typeof http, 'Agent' | 'request'>,
  ) {
    this.agent = new protocol.Agent({ keepAlive: true, noDelay: true });
  }

  async get(address: Address): Promise<Buffer | undefined> {
    const body = await this.request('GET', address);
    if (!body || !this.isIndirect(address)) return body;
    return this.request('GET', { ...address, kind: 'blob', name: blobOfActionResult(body) });
  }

  async put(address: Address, bytes: Buffer): Promise<void> {
    if (this.isIndirect(address)) {
      const name = sha256(bytes);
      await this.request('PUT', { ...address, kind: 'blob', name }, bytes);
      bytes = actionResultFor(name, bytes.length);
    }
    await this.request('PUT', address, bytes);
  }

  disconnect(): void {
    this.disconnections++;
    this.agent.destroy();
  }

  protected authorize(_method: string, _url: URL, _body?: Buffer): http.OutgoingHttpHeaders {
    const { token, username, password } = this.settings;
    const basic = Buffer.from(`${username}:${password}`).toString('base64');
    return token || username || password ? { authorization: token ? `Bearer ${token}` : `Basic ${basic}` } : {};
  }

  protected adviceOn(status: number): string | undefined {
    return advice[status];
  }

  /** Bazel's `/ac` holds only action results, so a record there points at a blob. */
  private isIndirect(address: Address): boolean {
    return this.settings.layout === 'bazel' && address.kind === 'record';
  }

  private urlOf({ kind, namespace, name }: Address): URL {
    const url = new URL(this.settings.url);
    const table = this.settings.layout === 'bazel' ? { record: 'ac', blob: 'cas' }[kind] : '';
    url.pathname = [...url.pathname.split('/'), namespace, table, name].filter(Boolean).join('/');
    return url;
  }

  private request(method: 'GET' | 'PUT', address: Address, body?: Buffer): Promise<Buffer | undefined> {
    const url = this.urlOf(address);
    const headers = {
      'user-agent': 'defuse',
      ...(body && { 'content-length': body.length, 'content-type': 'application/octet-stream' }),
      ...this.authorize(method, url, body),
    };
    const { disconnections } = this;
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const request = this.protocol.request(url, { method, headers, agent: this.agent }, (response) => {
        isAnswered = true;
        this.readBody(method, response).then(resolve, reject);
      });
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as we use it again.
        const wasIdle = !isAnswered && request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
        if (wasIdle && this.disconnections === disconnections) resolve(this.request(method, address, body));
        else reject(error);
      });
      request.end(body);
    });
  }

  private async readBody(method: string, response: http.IncomingMessage): Promise<Buffer | undefined> {
    const status = response.statusCode ?? 0;
    const isMiss = method === 'GET' && (status === 404 || status === 204);
    if (!isMiss && (status < 200 || status > 299)) {
      response.destroy();
      throw new Error([`answered ${status} to ${method}`, this.adviceOn(status) ?? []].flat().join(': '));
    }
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      length += chunk.length;
      this.bytesReceived += chunk.length;
      if (length > largestDownload) throw new EndlessAnswer();
    }
    return isMiss ? undefined : Buffer.concat(chunks, length);
  }
}
