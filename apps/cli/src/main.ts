/** The `defuse` command. The launcher runs once for every file of a build, so nothing else is loaded before it. */
import { basename } from 'node:path';
import { findCompiler, isMasquerade } from '@defuse/driver';
import { isUserFacing, optimiseOnlyHotCode, UserError } from '@defuse/sys';
import { blockOnFullPipes } from './blocking-output';
import { ExitStatus } from './command';
import { COMMAND_NAMES } from './command-names';
import { runLauncher } from './launcher';

/** By then a build's code is loaded. */
const LOADED_MS = 150;

async function main(calledAs: string, words: readonly string[]): Promise<number> {
  const isMasked = isMasquerade(calledAs);
  const [first, ...rest] = isMasked ? [calledAs, ...words] : words;
  const isCommand = first === undefined || first.startsWith('-') || ['help', ...COMMAND_NAMES].includes(first);
  const compiler = isCommand ? undefined : findCompiler(first, process.env, process.cwd(), isMasked);
  if (isMasked && !compiler)
    throw new UserError(`this '${calledAs}' is a link to Defuse, and there is no compiler of that name on the path`);
  if (compiler || first === 'build') setTimeout(optimiseOnlyHotCode, LOADED_MS).unref();
  if (compiler) return runLauncher(compiler, rest);
  return (await import('./run-command')).runCommand(words);
}

function fail(error: unknown): number {
  const message = error instanceof Error ? error.message : String(error);
  if (isUserFacing(error) || (error instanceof Error && 'syscall' in error)) {
    process.stderr.write(/^\S[^\n]*:\d+:\d+: error: /.test(message) ? `${message}\n` : `defuse: error: ${message}\n`);
    return ExitStatus.failed;
  }
  const detail =
    process.env['DEFUSE_DEBUG'] && error instanceof Error ? error.stack : `${message} (DEFUSE_DEBUG=1 shows where)`;
  process.stderr.write(`defuse: internal error: ${detail}\n`);
  return ExitStatus.internal;
}

blockOnFullPipes();
process.on('uncaughtException', (error) => process.exit(fail(error)));
// With nothing left to do or to write, freeing the heap piece by piece would only keep the caller waiting.
process.on('beforeExit', () => process.exit());
void main(basename(process.argv[1]), process.argv.slice(2))
  .catch(fail)
  .then((status) => (process.exitCode = status));
