import { parseSize } from '@defuse/store';
import { UserError, type Environment } from '@defuse/sys';

export interface ServerSettings {
  readonly isOn: boolean;
  readonly idleMs: number;
  /** Of the server and its idle workers, in bytes. */
  readonly maxMemory: number;
}

const LEAST_MEMORY = 100e6;

export function readServerSettings(env: Environment): ServerSettings {
  const mode = env['DEFUSE_SERVER'] || 'on';
  if (mode !== 'on' && mode !== 'off') throw new UserError(`DEFUSE_SERVER is '${mode}', but must be on or off`);
  const idle = env['DEFUSE_SERVER_IDLE'] || '900';
  if (!(Number(idle) > 0))
    throw new UserError(`DEFUSE_SERVER_IDLE is '${idle}', but must be a number of seconds above 0`);
  const memory = env['DEFUSE_SERVER_MEMORY'] || '1G';
  const maxMemory = parseSize(memory, 'DEFUSE_SERVER_MEMORY');
  if (maxMemory < LEAST_MEMORY) throw new UserError(`DEFUSE_SERVER_MEMORY is '${memory}', but must be at least 100M`);
  return { isOn: mode === 'on', idleMs: Number(idle) * 1000, maxMemory };
}
