/** What a build of one file would read and write, found without building it, for tools that plan builds. */
import { dirname } from 'node:path';
import { keyOf } from '@defuse/graph';
import { findToolchain, planCompile, type Invocation } from '@defuse/driver';
import { statOf } from '@defuse/sys';
import { compilerOf, dependenciesOf } from './build-target';
import { readCommandLine } from './command-line';
import { runOnSource, type CompilerRun } from './compilation';
import { isRepeatable } from './compile-file';
import type { BuildContext } from './context';
import { absolute, inputsHold, InputTracker, type Inputs } from './inputs';
import type { FileTarget } from './project';
import { CompileError } from './result';
import { CODE_IDENTITY } from './version';

/** All paths are absolute. */
export interface Trace {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** Where headers that do not exist yet may turn up. Empty if all were found. */
  readonly awaits: readonly string[];
  /** Covers the compiler, the flags and the bytes of `reads`. Undefined where those do not determine the outputs. */
  readonly identity?: string;
}

/** The preprocessor runs only if something that it read last time has changed. */
async function preprocess(run: CompilerRun, toolchain: string): Promise<{ inputs: Inputs; repeatable: boolean }> {
  const { context, invocation, cwd, tracker } = run;
  const key = keyOf('trace', CODE_IDENTITY, toolchain, cwd, tracker.main.hash, ...invocation.command);
  const [stored] = await context.store.local.get([key]);
  const remembered = stored && (JSON.parse(stored.toString()) as Inputs);
  if (remembered && inputsHold(remembered)) return { inputs: remembered, repeatable: true };
  const { inputs } = invocation.language === 'ir' ? { inputs: tracker.ofFiles([]) } : await runOnSource(run, '-Eonly');
  const repeatable = await isRepeatable(run, inputs);
  if (repeatable) await context.store.local.put([{ key, value: Buffer.from(JSON.stringify(inputs)) }]);
  return { inputs, repeatable };
}

/** The driver always names the working folder, but only debug information and instrumentation record it. */
function flagsThatMatter(invocation: Invocation): string[] {
  const recordsFolder =
    invocation.hasDebugInfo || invocation.options.some(({ meaning }) => meaning.kind === 'whole-module');
  return invocation.flags(({ name }) => recordsFolder || !/^-f(?:debug|coverage)-compilation-dir=/.test(name));
}

/** For a command that only the compiler understands, or that cannot be preprocessed to its end. */
async function traceByDriver(compiler: string, target: FileTarget, context: BuildContext): Promise<Trace> {
  const { cwd, args } = target;
  const listed = [target.input, ...(await dependenciesOf(compiler, target, context))];
  const reads = [...new Set(listed.map((path) => absolute(cwd, path)))].filter((path) => statOf(path)?.isFile());
  const folders = args.flatMap((arg, at) => {
    const joined = /^-(?:I|iquote|isystem|idirafter)(.*)/.exec(arg)?.[1];
    return joined === undefined ? [] : absolute(cwd, joined || args[at + 1]);
  });
  // A header that was not found is listed as its #include spells it, which may start from any of these folders.
  const missing = listed.filter((path) => !statOf(absolute(cwd, path)));
  const places = [...new Set([...folders, ...reads.map(dirname)])].flatMap((folder) =>
    missing.map((path) => absolute(folder, path)),
  );
  const isComplete = listed.length > 1 && missing.length === 0;
  return { reads, writes: [absolute(cwd, target.output)], awaits: isComplete ? [] : [...folders, ...places] };
}

/** Throws a `UserError` if there is no such compiler. */
export async function traceTarget(target: FileTarget, context: BuildContext): Promise<Trace> {
  const { cwd, input, args } = target;
  const tracker = new InputTracker(cwd, input);
  const writes = [absolute(cwd, target.output)];
  if (target.emit === 'll' && input.endsWith('.ll'))
    return { reads: [tracker.main.path], writes, awaits: [], identity: tracker.main.hash };
  const compiler = compilerOf(target, context);
  const plan = await planCompile({ compiler, args, cwd, env: context.env, terminal: false }, context.store.local);
  const reading = readCommandLine(args, plan, cwd);
  if ('reason' in reading || reading.invocations.length !== 1) return traceByDriver(compiler, target, context);

  const [full] = reading.invocations;
  writes.push(...full.values('-dependency-file').map((path) => absolute(cwd, path)));
  const invocation = full.without(({ name }) => name === '-dependency-file');
  const toolchain = await findToolchain(
    absolute(cwd, invocation.program),
    plan.version,
    context.env,
    context.store.local,
  );
  try {
    const { inputs, repeatable } = await preprocess({ context, invocation, cwd, tracker }, toolchain.identity);
    const identity = keyOf(
      toolchain.identity,
      full.action,
      full.input,
      ...flagsThatMatter(full),
      ...inputs.files.map(({ hash }) => hash),
    );
    return {
      reads: inputs.files.map(({ path }) => path),
      writes,
      awaits: [],
      identity: repeatable ? identity : undefined,
    };
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    return { ...(await traceByDriver(compiler, target, context)), writes };
  }
}
