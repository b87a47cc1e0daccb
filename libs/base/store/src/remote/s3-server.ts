import type * as http from 'node:http';
import { sign } from 'aws4';
import { sha256 } from './digest';
import { HttpServer } from './http-server';
import type { RemoteSettings, S3Settings } from './remote-settings';

const advice: Readonly<Record<number, string>> = {
  301: 'the bucket is in another region; set AWS_REGION',
  400: 'check AWS_REGION and AWS_SESSION_TOKEN',
  403: 'check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may get, put and list objects',
  404: 'there is no such bucket',
};

/** S3 is the plain layout with signed requests. Without credentials, they are anonymous. */
export class S3Server extends HttpServer {
  constructor(
    settings: RemoteSettings,
    private readonly s3: S3Settings,
    protocol: Pick<typeof http, 'Agent' | 'request'>,
  ) {
    super(settings, protocol);
  }

  protected override authorize(method: string, url: URL, body?: Buffer): http.OutgoingHttpHeaders {
    const { region, credentials } = this.s3;
    if (!credentials) return {};
    const headers = { 'X-Amz-Content-Sha256': sha256(body ?? '') };
    return (
      sign({ service: 's3', region, method, host: url.host, path: url.pathname, headers }, credentials).headers ?? {}
    );
  }

  protected override adviceOn(status: number): string | undefined {
    return advice[status];
  }
}
