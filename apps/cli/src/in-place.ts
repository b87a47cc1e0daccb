/** Runs a program as if it had been called in this process's place. */
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import {
  childProcesses,
  contentOf,
  hasLostBytes,
  stdioWith,
  UserError,
  withScratch,
  type Environment,
} from '@defuse/sys';
import { inheritedDescriptors } from './own-process';

function run(program: string, args: readonly string[], signal: AbortSignal, added: Environment): Promise<number> {
  signal.throwIfAborted();
  return new Promise((settle, reject) => {
    const child = childProcesses().spawn(program, args, {
      env: { ...process.env, ...added },
      stdio: stdioWith(['inherit', 'inherit', 'inherit'], inheritedDescriptors),
    });
    signal.addEventListener('abort', () => child.kill(signal.reason as NodeJS.Signals));
    child.on('error', (error) => reject(new UserError(`cannot run ${program}: ${error.message}`)));
    child.on('exit', (status, ending) => settle(status ?? 128 + constants.signals[ending as NodeJS.Signals]));
  });
}

/** The words of one of this process's files under `/proc`, with one byte to a character. */
function wordsOf(name: string): string[] | undefined {
  return contentOf(`/proc/self/${name}`)?.toString('latin1').split('\0').slice(0, -1);
}

/** Node passes on only UTF-8. A shell script carries any bytes, and the kernel still has those that we were given. */
export function runInPlace(
  program: string,
  args: readonly string[],
  signal: AbortSignal,
  added: Environment = {},
): Promise<number> {
  const lost = args.find(hasLostBytes);
  if (
    lost === undefined &&
    !Object.entries(process.env)
      .flat()
      .some((text) => hasLostBytes(text ?? ''))
  )
    return run(program, args, signal, added);
  const [given, variables] = [wordsOf('cmdline'), wordsOf('environ')];
  if (!given || !variables) {
    if (lost !== undefined) throw new UserError(`the argument '${lost}' is not UTF-8, and cannot be passed on`);
    return run(program, args, signal, added);
  }
  const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
  const words = [
    ...variables,
    ...Object.entries(added).map((pair) => asBytes(pair.join('='))),
    asBytes(program),
    ...(lost === undefined ? args.map(asBytes) : given.slice(-args.length)),
  ];
  return withScratch({}, (folder) => {
    const script = `exec /usr/bin/env -i ${words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')}\n`;
    writeFileSync(join(folder, 'run'), script, 'latin1');
    return run('/bin/sh', [join(folder, 'run')], signal, {});
  });
}
