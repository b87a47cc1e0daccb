/** The order of a whole command that the local cache could not answer. */
import { CompileError, type Host } from '@defuse/driver';
import type { Scope } from '@defuse/graph';
import { runTraced } from '@defuse/inputs';
import { absolute } from '@defuse/sys';
import type { Services } from '../services';
import { nameOfSideFile, pathOfSideFile, portableCommandOf, survivorsOf, type RunCommand } from './portable';
import type { WholeCommand } from './whole-command';

export interface CommandOutputs {
  /** By absolute path. */
  readonly files: ReadonlyMap<string, Buffer>;
  readonly diagnostics: Buffer;
  readonly printed: Buffer;
  /** The compiler ran, and the files are in place. */
  readonly wasRun?: boolean;
}

export interface CommandSetting {
  /** Options that give the colours which the compiler would have chosen on the caller's terminal. */
  readonly colour: readonly string[];
  readonly presentation: string;
  readonly assembler?: string;
}

/** Throws a `CompileError`. */
export async function runWholeCommand(
  command: WholeCommand,
  setting: CommandSetting,
  scope: Scope,
  host: Host,
  services: Services,
): Promise<CommandOutputs> {
  const { compiler, args, line, invocation, reason } = command;
  const [{ inputs, signal }, { cwd }] = [scope, host];
  const options = { ...host, tracer: await host.tracerFor(compiler), mindsTimes: invocation?.mindsTimes, signal };
  const run: RunCommand = (words) => runTraced(compiler, words, inputs, options);
  const output = absolute(cwd, line.output);

  const portable = await portableCommandOf(command, { ...setting, cwd, run }, inputs, services.store);
  const found = await portable?.record.find();
  if (portable && found) {
    const sideFiles = (found.sideFiles ?? []).map(
      ([name, bytes]) => [pathOfSideFile(name, command, cwd), bytes] as const,
    );
    return {
      files: new Map([...portable.written, ...sideFiles, [output, found.object]]),
      diagnostics: found.diagnostics,
      printed: Buffer.alloc(0),
    };
  }

  const { status, stdout, stderr, reads, writes } = await run([...setting.colour, ...args]);
  inputs.include(reads);
  if (status !== 0) throw new CompileError(stderr, status, undefined, stdout);
  const files = survivorsOf(writes);
  const object = files.get(output);
  // A program that is linked statically reads and writes unseen.
  const source = absolute(cwd, line.source);
  if (!object || !reads.observations.some(({ kind, name }) => kind === 'file' && name === source))
    inputs.markVolatile('unknown');
  else if (
    portable &&
    stdout.length === 0 &&
    [...portable.written].every(([path, bytes]) => files.get(path)?.equals(bytes))
  ) {
    const others = [...files].filter(([path]) => path !== output && !portable.written.has(path));
    const sideFiles = others.map(([path, bytes]) => [nameOfSideFile(path, command, cwd) ?? '', bytes] as const);
    const summary = { mode: 'whole-file', reason, functions: null } as const;
    if (sideFiles.every(([name]) => name !== ''))
      portable.record.offer({ object, summary, diagnostics: stderr, sideFiles }, inputs.reads(), services.background);
  }
  return { files, diagnostics: stderr, printed: stdout, wasRun: true };
}
