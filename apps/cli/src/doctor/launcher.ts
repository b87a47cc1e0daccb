/** The two small programs that the launcher builds on first use, and its server. */
import { findClang, findCompiler } from '@defuse/driver';
import { findTracer } from '@defuse/inputs';
import { askServer, findClient, prepareAddress, readServerSettings } from '@defuse/server';
import { INSTALLATION, isUserFacing, type Environment, type NativeSetting } from '@defuse/sys';
import { formatBytes } from '@defuse/wording';
import { COMMAND_NAMES } from '../command-names';
import type { Finding } from './finding';

const TO_BUILD =
  "install the C library's headers (on Debian: apt install libc6-dev), and let XDG_RUNTIME_DIR name a private folder from which programs may run";

async function checkServer(setting: NativeSetting): Promise<Omit<Finding, 'check'>> {
  if (!readServerSettings(setting.env).isOn)
    return { status: 'skipped', detail: 'DEFUSE_SERVER is off, so each launcher compiles in its own process' };
  const address = prepareAddress(process.env);
  if (!address || !(await findClient(setting, COMMAND_NAMES)))
    return { status: 'warning', detail: 'no server can be reached from here, so each hit starts Node', fix: TO_BUILD };
  const status = await askServer(address.socket, 'status');
  if (status === 'silent')
    return { status: 'warning', detail: 'the server does not answer', fix: 'the next compile will replace it' };
  const running = status && `process ${status.pid} answers, and takes ${formatBytes(status.memory)}`;
  return { status: 'ok', detail: running ?? 'the client works, and the first compile will start a server' };
}

export async function checkLauncher(named: string | undefined, env: Environment): Promise<Finding[]> {
  const compiler = named ? findCompiler(named, env, process.cwd()) : findClang(env, process.cwd());
  if (!compiler) return [];
  const setting = { installation: INSTALLATION, env, compiler };
  const tracer: Finding = (await findTracer(setting))
    ? { check: 'tracer', status: 'ok', detail: 'what a compiler reads is recorded' }
    : {
        check: 'tracer',
        status: 'warning',
        detail: 'it cannot be built, so each hit runs the preprocessor',
        fix: TO_BUILD,
      };
  const server = await checkServer(setting).catch((error: unknown) => {
    if (!isUserFacing(error)) throw error;
    return { status: 'problem', detail: error.message, fix: 'correct or unset that variable' } as const;
  });
  return [tracer, { check: 'server', ...server }];
}
