import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram, type Finished } from '@defuse/sys';
import { type Invocation, type Toolchain } from '@defuse/driver';
import type { Pipeline } from '@defuse/plugins';
import type { BuildContext } from './context';
import type { FileState } from './file-state';
import { withScratch } from './files';
import type { Inputs, InputTracker } from './inputs';
import { CompileError } from './result';

/** One file on its way through one build. */
export interface Compilation {
  readonly context: BuildContext;
  readonly invocation: Invocation;
  readonly toolchain: Toolchain;
  readonly pipeline: Pipeline;
  readonly cwd: string;
  readonly state: FileState;
  readonly tracker: InputTracker;
  /** The source, where it came from standard input. */
  readonly stdin?: Buffer;
  /** Whether this machine is unlikely to build the file again. */
  readonly isOneOff?: Promise<boolean>;
  readonly signal?: AbortSignal;
  readonly onProgress?: (done: number, total: number) => void;
}

/** As much of a compilation as it takes to run the compiler. */
export type CompilerRun = Pick<Compilation, 'context' | 'invocation' | 'cwd' | 'tracker' | 'stdin' | 'signal'>;

export function runClang(
  { invocation, cwd, context, signal }: Omit<CompilerRun, 'tracker'>,
  args: readonly string[],
  input?: Uint8Array | string,
): Promise<Finished> {
  return runProgram(invocation.program, args, { cwd, env: context.env, input, signal, standby: context.standby });
}

/** Runs `clang -cc1` with these arguments, and throws its diagnostics if it fails. */
export async function runCompiler(
  compilation: CompilerRun,
  args: readonly string[],
  input?: Uint8Array | string,
): Promise<Finished> {
  const finished = await runClang(compilation, args, input);
  if (finished.status !== 0) throw new CompileError(finished.stderr, finished.status);
  return finished;
}

export interface SourceRun {
  readonly output: Buffer;
  readonly diagnostics: Buffer;
  readonly inputs: Inputs;
}

function readIfWritten(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch {
    return Buffer.alloc(0);
  }
}

/** Runs the compiler on the source with the user's options and another action, and notes what it read. */
export function runOnSource(
  compilation: CompilerRun,
  action: string,
  extra: readonly string[] = [],
): Promise<SourceRun> {
  const { invocation, tracker } = compilation;
  return withScratch(async (folder) => {
    const [output, graph] = [join(folder, 'output'), join(folder, 'includes')];
    const note = (missing?: string[]): Inputs =>
      tracker.ofCompile(invocation, readIfWritten(graph).toString(), missing);
    try {
      const args = invocation.arguments(action, output, [...extra, '-dependency-dot', graph]);
      const running = runCompiler(compilation, args, compilation.stdin);
      // The scan is needed afterwards, and this process has time for it now.
      const [{ stdout, stderr }] = await Promise.all([running, Promise.resolve().then(() => tracker.scanMain())]);
      if (stdout.length > 0) process.stdout.write(stdout);
      return { output: readIfWritten(output), diagnostics: stderr, inputs: note() };
    } catch (error) {
      if (error instanceof CompileError)
        note([...error.diagnostics.toString().matchAll(/'(.*?)' file not found/g)].map((match) => match[1]));
      throw error;
    }
  });
}
