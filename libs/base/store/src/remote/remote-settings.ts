import { type Environment, SettingError } from '../settings';
import { sha256 } from './digest';

export interface Endpoint {
  /** Without credentials. */
  readonly url: URL;
  /** Safe to print. */
  readonly label: string;
  readonly username: string;
  readonly password: string;
}

export interface S3Settings {
  readonly region: string;
  readonly credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}

export interface RemoteSettings extends Endpoint {
  /** With it, `url` is where the bucket's prefix is served. */
  readonly s3?: S3Settings;
  readonly token: string;
  readonly layout: 'plain' | 'bazel';
  readonly readOnly: boolean;
  /** All are read, and only the first is written. */
  readonly namespaces: readonly string[];
  readonly timeoutMs: number;
}

/** No message repeats the text, which may hold a password. */
export function parseEndpoint(text: string, variable: string, schemes: readonly string[]): Endpoint {
  try {
    const url = new URL(text.trim());
    const [username, password] = [url.username, url.password].map(decodeURIComponent);
    url.username = url.password = '';
    // An unescaped `/`, `?` or `#` in a password moves the rest of it, and the `@`, out of the credentials.
    const isSound = schemes.includes(url.protocol.slice(0, -1)) && url.hostname && !url.href.includes('@');
    // Redis' path is the number of a database.
    if (isSound && (!url.protocol.startsWith('redis') || /^\/?\d*$/.test(url.pathname))) {
      return { url, label: `${url.protocol}//${url.host}`, username, password };
    }
  } catch {
    // Reported below.
  }
  const expected = schemes.map((scheme) => `${scheme}://`).join(', ');
  throw new SettingError(
    `${variable} is not a valid URL (expected ${expected}, with any password percent-encoded, and a number for a Redis database)`,
  );
}

/** A server's error message may quote what it was sent. */
export function withoutSecrets(message: string, secrets: readonly string[]): string {
  const hidden = secrets.filter(Boolean).reduce((text, secret) => text.replaceAll(secret, '***'), message);
  return hidden
    .replace(/, with args beginning.*/s, '')
    .replace(/[^ -~]+/g, ' ')
    .slice(0, 200);
}

/** Any branch name will do. One that is not a plain path segment gets a suffix that keeps it apart from all others. */
function namespaceOf(name: string): string {
  if (name === '') throw new SettingError('DEFUSE_REMOTE_NAMESPACES holds an empty name');
  if (/^\w[\w.-]{0,63}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, '_').slice(0, 48)}_${sha256(name).slice(0, 12)}`;
}

/** Only these variables give credentials: no profile is read, and no metadata service is asked. */
function bucketSettings({ url, username }: Endpoint, env: Environment): Pick<RemoteSettings, 'url' | 's3' | 'layout'> {
  const [accessKeyId, secretAccessKey, sessionToken] = ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN'].map(
    (name) => env[`AWS_${name}`]?.trim() || undefined,
  );
  if (username || url.port || url.search || !/^[\w.-]+$/.test(url.hostname))
    throw new SettingError('DEFUSE_REMOTE must be s3://BUCKET/PREFIX; AWS_* variables give credentials and endpoint');
  if (!accessKeyId !== !secretAccessKey)
    throw new SettingError('AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set, or neither');
  const region = (env['AWS_REGION'] || env['AWS_DEFAULT_REGION'] || 'us-east-1').trim();
  if (!/^[\w-]+$/.test(region)) throw new SettingError(`AWS_REGION is '${region}', which names no region`);
  const variable = ['AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL'].find((name) => env[name]);
  const amazon = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  // Amazon's certificate covers no bucket with a dot in its name.
  const isInPath = variable !== undefined || /[^a-z\d-]/.test(url.hostname);
  const served = variable
    ? parseEndpoint(env[variable] ?? '', variable, ['http', 'https']).url
    : new URL(`https://${isInPath ? '' : `${url.hostname}.`}${amazon}`);
  // The path is signed with all of these escaped, and servers differ on what a bare `+` means.
  const prefix = url.pathname.replace(/[^\w.~%/-]/g, (each) => `%${each.charCodeAt(0).toString(16).toUpperCase()}`);
  served.pathname = `${served.pathname}/${isInPath ? url.hostname : ''}/${prefix}`;
  const credentials = accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
  return { url: served, s3: { region, credentials }, layout: 'plain' };
}

export function remoteSettings(env: Environment): RemoteSettings {
  const schemes = ['http', 'https', 'redis', 'rediss', 's3'];
  const endpoint = parseEndpoint(env['DEFUSE_REMOTE'] ?? '', 'DEFUSE_REMOTE', schemes);
  const layout = env['DEFUSE_REMOTE_LAYOUT'] || 'plain';
  if (layout !== 'plain' && layout !== 'bazel') {
    throw new SettingError(`DEFUSE_REMOTE_LAYOUT is '${layout}', not plain or bazel`);
  }
  const timeout = Number(env['DEFUSE_REMOTE_TIMEOUT'] || 3);
  if (!(timeout > 0)) throw new SettingError('DEFUSE_REMOTE_TIMEOUT is not a positive number of seconds');
  const namespaces = env['DEFUSE_REMOTE_NAMESPACES']?.trim();
  return {
    ...endpoint,
    token: env['DEFUSE_REMOTE_TOKEN']?.trim() ?? '',
    layout,
    // A value that is not understood errs on the side of not writing.
    readOnly: !/^(|0|false|no|off)$/i.test(env['DEFUSE_REMOTE_READONLY'] ?? ''),
    namespaces: namespaces ? [...new Set(namespaces.split(',').map((name) => namespaceOf(name.trim())))] : [''],
    timeoutMs: timeout * 1000,
    ...(endpoint.url.protocol === 's3:' && bucketSettings(endpoint, env)),
  };
}
