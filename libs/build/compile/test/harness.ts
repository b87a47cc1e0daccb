/** Compiles in this process, with the real clang and workers, and lists the queries that ran. */
import { dirname } from 'node:path';
import { createRequest, launch, Services } from '@defuse/compile';
import { Engine } from '@defuse/graph';
import { cleanEnvironment, defuseCommand, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { writeFiles } from '../../../../tools/harness/command';

export const CLANG = '/usr/bin/clang-19';
export const installation = dirname(defuseCommand);

const open = [];
afterEach(() => Promise.all(open.splice(0).map((services) => services.close())));
afterAll(removeScratchFolders);

export function inProcess() {
  const ran = [];
  const env = { ...cleanEnvironment(), DEFUSE_CACHE_DIR: scratchFolder(), DEFUSE_SPLIT: 'always' };
  const engine = new Engine({ onRun: (name, subject) => ran.push(`${name} ${subject ?? ''}`.trim()) });
  const services = new Services({ env, engine, installation, warn: (message) => ran.push(`warning: ${message}`) });
  open.push(services);
  const requestIn = (files, variables = {}, rest = {}) =>
    createRequest({ cwd: writeFiles(scratchFolder(), files), env: { ...env, ...variables }, ...rest });
  const takeRan = async () => (await services.background.settle(), ran.splice(0));
  const compile = (request, args, compiler = CLANG) =>
    launch({ compiler, args, began: 0 }, request, services, { print: (_, bytes) => ran.push(`printed: ${bytes}`) });
  return { services, requestIn, takeRan, compile };
}
