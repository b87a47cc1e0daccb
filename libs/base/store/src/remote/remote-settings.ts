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

export interface RemoteSettings extends Endpoint {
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

export function remoteSettings(env: Environment): RemoteSettings {
  const endpoint = parseEndpoint(env['DEFUSE_REMOTE'] ?? '', 'DEFUSE_REMOTE', ['http', 'https', 'redis', 'rediss']);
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
  };
}
