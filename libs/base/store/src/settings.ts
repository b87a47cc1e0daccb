import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { UserError, type Environment } from '@defuse/sys';

export type { Environment };

/** A variable holds something unusable. The message holds no secret. */
export class SettingError extends UserError {}

const defaultMaxSize = 5e9;

export function cacheDirectory(env: Environment): string {
  if (env['DEFUSE_CACHE_DIR']) return resolve(env['DEFUSE_CACHE_DIR']);
  const cacheHome = env['XDG_CACHE_HOME'];
  return join(cacheHome && isAbsolute(cacheHome) ? cacheHome : join(env['HOME'] || homedir(), '.cache'), 'defuse');
}

/** Bytes in a text such as `500M`, `1.5GB` or `2GiB`. `source` names where the text came from. */
export function parseSize(text: string, source: string): number {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?$/i.exec(text.trim());
  if (!match) throw new SettingError(`${source}: '${text}' is not a size; write one like 500M, 5G or 2GiB`);
  const power = match[2] ? 'kmgt'.indexOf(match[2].toLowerCase()) + 1 : 0;
  return Math.round(Number(match[1]) * (match[3] ? 1024 : 1000) ** power);
}

/** The cap in bytes. As in ccache, 0 stands for none. */
export function maxSize(env: Environment): number {
  const text = env['DEFUSE_MAX_SIZE'];
  return text ? parseSize(text, 'DEFUSE_MAX_SIZE') || Infinity : defaultMaxSize;
}
