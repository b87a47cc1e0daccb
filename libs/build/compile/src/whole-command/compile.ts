/** One whole command: the engine's answer, then the files that it would have written, and the result. */
import { bootId, CompileError, wantsColour } from '@defuse/driver';
import { putBlob, type LocalTier, type Scope, type Store } from '@defuse/graph';
import { filesIn } from '@defuse/inputs';
import {
  absolute,
  contentOf,
  elapsed,
  findExecutables,
  isUserFacing,
  realPathOf,
  writeOutput,
  type Environment,
} from '@defuse/sys';
import { CompilerClock } from '../compiler-clock';
import type { CompileJob } from '../job';
import { uniqueName } from '../recorder';
import type { Request } from '../request';
import type { BuildResult, Outcome } from '../result';
import type { Services } from '../services';
import type { CommandOutputs, CommandSetting } from './run';
import type { WholeCommand } from './whole-command';

type Named = CommandOutputs & { readonly compile: string };

interface Stored {
  readonly files: readonly (readonly [path: string, blob: string])[];
  /** Texts hold one byte to a character. */
  readonly diagnostics: string;
  readonly printed: string;
  readonly presentation: string;
  readonly compile: string;
}

/** The C library reads these for gcc, where the tracer does not see it. */
const LOCALE = ['LANG', 'LANGUAGE', 'LC_ALL', 'LC_CTYPE', 'LC_MESSAGES'];
/** They change from one call to the next, and no wrapper goes by them. */
const FLEETING = /^(?:_|SHLVL|OLDPWD|MAKEFLAGS|MAKELEVEL|MFLAGS|MAKE_TERM\w+|DEFUSE_\w+)$/;

function colourFor({ line, gcc }: WholeCommand, { isTerminal, env }: Request): string[] {
  // The option would show in a command line that the object records.
  if (line.all.some(({ name }) => /record-(?:command-line|gcc-switches)|^-MJ/.test(name)) && !gcc) return [];
  const isWanted = gcc
    ? isTerminal && (env['TERM'] ?? 'dumb') !== 'dumb' && env['GCC_COLORS'] !== ''
    : wantsColour(isTerminal, env);
  return isWanted ? ['-fdiagnostics-color=always'] : [];
}

function settingOf(command: WholeCommand, request: Request): CommandSetting {
  const { env, cwd } = request;
  const colour = colourFor(command, request);
  const asked = command.line.all.flatMap(({ name }) => (/color|message-length/.test(name) ? name : []));
  const [assembler] = command.gcc ? findExecutables(command.gcc.assembler, env, cwd) : [];
  const presentation = JSON.stringify([
    colour,
    asked,
    env['GCC_COLORS'],
    command.gcc && LOCALE.map((name) => env[name]),
  ]);
  return { colour, presentation, assembler: assembler && realPathOf(assembler) };
}

function variablesOfWrapper({ gcc }: WholeCommand, env: Environment): unknown {
  return (
    gcc?.isWrapper &&
    Object.entries(env)
      .filter(([name]) => !FLEETING.test(name))
      .sort()
  );
}

async function save(
  { files, diagnostics, printed, compile }: Named,
  presentation: string,
  store: LocalTier,
): Promise<Stored> {
  const blobs = await Promise.all(
    [...files].map(async ([path, bytes]) => [path, await putBlob(store, bytes)] as const),
  );
  return {
    files: blobs,
    diagnostics: diagnostics.toString('latin1'),
    printed: printed.toString('latin1'),
    presentation,
    compile,
  };
}

async function load(stored: Stored, presentation: string, store: Store): Promise<Named | undefined> {
  if (stored.diagnostics !== '' && stored.presentation !== presentation) return undefined;
  const blobs = await store.get(stored.files.map(([, blob]) => blob));
  if (blobs.includes(undefined)) return undefined;
  const files = new Map(stored.files.map(([path], at) => [path, blobs[at] as Buffer]));
  return {
    files,
    diagnostics: Buffer.from(stored.diagnostics, 'latin1'),
    printed: Buffer.from(stored.printed, 'latin1'),
    compile: stored.compile,
  };
}

/** Never rejects for a fault of the input or the machine: that is a failed result. Rejects when it is cancelled. */
export async function compileWholeCommand(
  command: WholeCommand,
  { began, keepsUnchanged }: Pick<CompileJob, 'began' | 'keepsUnchanged'>,
  scope: Scope,
  request: Request,
  services: Services,
): Promise<Outcome> {
  const { compiler, args, line, reason, responseFiles } = command;
  const { cwd, env, umask } = request;
  const [source, output, setting] = [
    absolute(cwd, line.source),
    absolute(cwd, line.output),
    settingOf(command, request),
  ];
  const resultOf = (ok: boolean, rest: Partial<BuildResult>): BuildResult => ({
    input: line.source,
    output: line.output,
    ok,
    mode: 'whole-file',
    reason,
    functions: null,
    rebuilt: null,
    ...rest,
    ms: Math.round(elapsed() - began),
  });
  const hashes = [source, ...responseFiles].map((path) => scope.inputs.hashOf(path));
  const machine = line.all.some(({ name }) => name.endsWith('=native')) && bootId;
  const clock = new CompilerClock(request.run);
  try {
    const { value, reads } = await scope.ask<Named, Stored>({
      name: 'whole command',
      given: [
        compiler,
        realPathOf(compiler),
        args,
        cwd,
        hashes,
        setting.assembler,
        machine,
        variablesOfWrapper(command, env),
      ],
      async run(inner) {
        if (inner.inputs.hashOf(source) !== hashes[0]) inner.inputs.markVolatile('changed');
        const { runWholeCommand } = await import('./run');
        return {
          ...(await runWholeCommand(
            command,
            setting,
            inner,
            services.hostFor({ ...request, run: clock.run }),
            services,
          )),
          compile: uniqueName(),
        };
      },
      save: (outputs, store) => save(outputs, setting.presentation, store),
      load: (stored, store) => load(stored, setting.presentation, store),
    });
    const { files, diagnostics, printed, wasRun, compile } = value;
    scope.signal?.throwIfAborted();
    for (const [path, bytes] of wasRun ? [] : files)
      if (!keepsUnchanged || !contentOf(path)?.equals(bytes))
        writeOutput(path, bytes, { umask, followsLinks: path !== output && !path.endsWith('.pcm') });
    const read = [...new Map([[source, hashes[0]], ...filesIn(reads)])].map(([path, hash]) => ({ path, hash }));
    const work = wasRun
      ? { files: read, expanded: [], passes: [], compilerMs: clock.longestMs, uncached: reads.volatile[0] }
      : undefined;
    return { result: resultOf(true, wasRun ? {} : { cached: true }), diagnostics, printed, status: 0, compile, work };
  } catch (error) {
    scope.signal?.throwIfAborted();
    if (!(error instanceof CompileError) && !isUserFacing(error)) throw error;
    const result = resultOf(false, { error: error.message });
    if (error instanceof CompileError)
      return { result, diagnostics: error.diagnostics, printed: error.printed, status: error.status ?? 1 };
    return {
      result,
      diagnostics: Buffer.from(`defuse: error: ${line.source}: ${error.message}\n`),
      status: 1,
      isOwnError: true,
    };
  }
}
