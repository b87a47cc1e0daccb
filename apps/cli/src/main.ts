/** The `defuse` command. The launcher runs once for every file of a build, so nothing else is loaded before it. */
import { findCompiler } from '@defuse/compile';
import { isUserFacing } from '@defuse/sys';
import { blockOnFullPipes } from './blocking-output';
import { ExitStatus } from './command';
import { COMMANDS } from './commands';
import { runLauncher } from './launcher';

/**
 * One build ends before most of V8's optimising has paid off, and its threads take cores from LLVM.
 * After a change of flags V8 refuses bytecode, so this waits until the build's code is loaded.
 */
function optimiseOnlyHotCode(): void {
  setTimeout(() => process.getBuiltinModule('node:v8').setFlagsFromString('--interrupt-budget=1000000'), 150).unref();
}

async function main([first, ...rest]: string[]): Promise<number> {
  const isCommand = first === undefined || first === 'help' || first.startsWith('-') || Object.hasOwn(COMMANDS, first);
  const compiler = isCommand ? undefined : findCompiler(first, process.env, process.cwd());
  // Later releases of V8 have no such flag, and would complain.
  if ((compiler || first === 'build') && parseInt(process.versions.v8) === 11) optimiseOnlyHotCode();
  if (compiler) return runLauncher(compiler, rest);
  return (await import('./run-command')).runCommand(process.argv.slice(2));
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
void main(process.argv.slice(2))
  .catch(fail)
  .then((status) => (process.exitCode = status));
