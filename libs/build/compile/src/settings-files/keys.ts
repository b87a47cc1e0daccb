/** The keys of a settings file. Each stands for a variable. */
import { homedir } from 'node:os';
import { delimiter, dirname, resolve } from 'node:path';
import { maxSize } from '@defuse/store';
import { faultAt, readJson, UserError, type Environment } from '@defuse/sys';
import { suggestion } from '@defuse/wording';
import { readSettings } from '../settings';

interface Key {
  readonly kind: 'text' | 'number' | 'switch' | 'path' | 'paths' | 'list';
  /**
   * Whether a project's file may set it: `freely`, only with the user's `consent` (it runs code, writes or deletes
   * files, or decides where tokens and objects go), or `never`.
   */
  readonly inProject: 'freely' | 'consent' | 'never';
}

const KEYS: Readonly<Record<string, Key>> = {
  baseDir: { kind: 'path', inProject: 'freely' },
  cacheDir: { kind: 'path', inProject: 'consent' },
  check: { kind: 'switch', inProject: 'freely' },
  disable: { kind: 'switch', inProject: 'freely' },
  frontEnd: { kind: 'text', inProject: 'freely' },
  jobs: { kind: 'number', inProject: 'freely' },
  jobTimeout: { kind: 'number', inProject: 'freely' },
  libllvm: { kind: 'path', inProject: 'consent' },
  maxSize: { kind: 'text', inProject: 'consent' },
  passes: { kind: 'list', inProject: 'freely' },
  plugins: { kind: 'paths', inProject: 'consent' },
  queue: { kind: 'text', inProject: 'consent' },
  remarks: { kind: 'switch', inProject: 'freely' },
  remote: { kind: 'text', inProject: 'consent' },
  remoteLayout: { kind: 'text', inProject: 'freely' },
  remoteNamespaces: { kind: 'list', inProject: 'consent' },
  remoteReadonly: { kind: 'switch', inProject: 'consent' },
  remoteTimeout: { kind: 'number', inProject: 'freely' },
  remoteToken: { kind: 'text', inProject: 'consent' },
  report: { kind: 'path', inProject: 'consent' },
  server: { kind: 'switch', inProject: 'freely' },
  serverIdle: { kind: 'number', inProject: 'never' },
  serverMemory: { kind: 'text', inProject: 'never' },
  split: { kind: 'text', inProject: 'freely' },
  awsAccessKeyId: { kind: 'text', inProject: 'never' },
  awsSecretAccessKey: { kind: 'text', inProject: 'never' },
  awsRegion: { kind: 'text', inProject: 'consent' },
  awsEndpointUrl: { kind: 'text', inProject: 'consent' },
};

const EXPECTED: Readonly<Record<Key['kind'], string>> = {
  text: 'a string',
  number: 'a number',
  switch: 'true or false',
  path: 'a path',
  paths: 'a list of paths',
  list: 'a list of strings',
};

export interface FileSetting {
  readonly file: string;
  readonly key: string;
  readonly variable: string;
  readonly value: string;
  readonly needsConsent: boolean;
}

function variableOf(key: string): string {
  return (key.startsWith('aws') ? key : `defuse_${key}`).replace(/[A-Z]/g, '_$&').toUpperCase();
}

/** As the variable would hold it. Undefined for a value of another kind. */
function spell(key: string, value: unknown, pathOf: (path: string) => string): string | undefined {
  const { kind } = KEYS[key];
  if (key === 'server' && (value === 'on' || value === 'off')) return value;
  if (kind === 'switch')
    return typeof value === 'boolean' ? (key === 'server' ? ['off', 'on'] : ['0', '1'])[Number(value)] : undefined;
  if (typeof value === 'number') return kind === 'number' || kind === 'text' ? String(value) : undefined;
  const items: unknown[] = Array.isArray(value) && (kind === 'list' || kind === 'paths') ? value : [value];
  if (kind === 'number' || !items.every((item) => typeof item === 'string') || items.join().includes('\0'))
    return undefined;
  return kind.startsWith('path') ? items.filter(Boolean).map(pathOf).join(delimiter) : items.join(',');
}

/** Throws a `UserError` with the line and column of a fault. */
export function settingsIn(file: string, owner: 'user' | 'project', env: Environment): FileSetting[] {
  const content = readJson(file);
  if (typeof content !== 'object' || content === null || Array.isArray(content))
    throw faultAt(file, [], 'expected an object, such as {"split": "auto"}');
  const pathOf = (path: string): string =>
    resolve(
      dirname(file),
      path.replace(/^~(?=\/|$)/, () => env['HOME'] || homedir()),
    );
  return Object.entries(content).map(([key, given]) => {
    const fail = (cause: string): UserError => faultAt(file, [key], cause);
    if (!Object.hasOwn(KEYS, key)) throw fail(`'${key}' is no setting${suggestion(key, Object.keys(KEYS))}`);
    const { kind, inProject } = KEYS[key];
    if (owner === 'project' && inProject === 'never') throw fail(`'${key}' belongs in the user's own settings file`);
    const [variable, value] = [variableOf(key), spell(key, given, pathOf)];
    if (value === undefined) throw fail(`'${key}' must be ${EXPECTED[kind]}`);
    try {
      readSettings({ [variable]: value });
      maxSize({ [variable]: value });
    } catch (error) {
      throw error instanceof UserError ? fail(error.message.replace(variable, key)) : error;
    }
    const isHarmless = inProject === 'freely' || (key === 'remoteReadonly' && given === true);
    return { file, key, variable, value, needsConsent: owner === 'project' && !isHarmless };
  });
}
