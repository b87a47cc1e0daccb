/** One input to one output: the shortcut for unchanged inputs, else a compile, then the outputs and the result. */
import { readFileSync } from 'node:fs';
import { keyOf } from '@defuse/graph';
import type { Work } from '@defuse/history';
import { findToolchain, type Invocation } from '@defuse/driver';
import { runProgram } from '@defuse/sys';
import type { Pipeline } from '@defuse/plugins';
import { elapsed } from './clock';
import type { Compilation, CompilerRun } from './compilation';
import type { BuildContext } from './context';
import type { FileState } from './file-state';
import { writeOutput } from './files';
import { absolute, InputTracker, type Inputs } from './inputs';
import { findProduct, saveProduct, type Product } from './manifest';
import { CompileError, isUserFacing, type BuildResult, type Outcome } from './result';
import { CODE_IDENTITY } from './version';

export interface FileRequest extends Pick<Compilation, 'cwd' | 'stdin' | 'signal' | 'onProgress'> {
  readonly invocation: Invocation;
  /** Clang's version, as the driver gave it. */
  readonly version: string;
  readonly pipeline: Pipeline;
  readonly output: string;
  readonly state: FileState;
  /** When the work began, by `elapsed`. */
  readonly began: number;
}

function manifestKey({ invocation, toolchain, pipeline, context, cwd, tracker }: Compilation): string {
  const passes = pipeline.stages.map(({ name, identity }) => `${name} ${identity}`);
  const parts = [
    CODE_IDENTITY,
    toolchain.identity,
    context.settings.split,
    context.settings.frontEnd,
    cwd,
    tracker.main.hash,
    invocation.arguments(invocation.action, ''),
    passes,
  ];
  return keyOf('manifest', JSON.stringify(parts));
}

function workOf(
  { invocation, toolchain, pipeline, context }: Compilation,
  { files }: Inputs,
  graph: Work['graph'],
): Work {
  const compiler = { name: `clang ${toolchain.version}`, identity: toolchain.identity, program: toolchain.program };
  return {
    compiler,
    files,
    expanded: invocation.flags(),
    passes: pipeline.stages,
    split: context.settings.split,
    graph,
  };
}

/** Whether the same inputs are sure to give the same outputs. */
export async function isRepeatable({ invocation, cwd, context, stdin }: CompilerRun, inputs: Inputs): Promise<boolean> {
  if (stdin || !inputs.settled || inputs.files.some(({ readsUnknown }) => readsUnknown)) return false;
  if (
    invocation.options.some(({ meaning }) => meaning.kind === 'unknown') ||
    invocation.language.startsWith('assembler')
  )
    return false;
  const flags = invocation.flags().join(' ');
  if (/has_include|incbin/i.test(flags)) return false;
  if (
    !inputs.files.some(({ mentionsClock }) => mentionsClock) &&
    !/__(?:DATE|TIME)/.test(flags) &&
    !invocation.has('-include-pch')
  )
    return true;
  // Most mentions of the clock are in comments or unused macros, and the preprocessor can tell.
  const quiet = invocation.without(({ name }) => /^-(?:W.*|w|dependency-file)$/.test(name));
  const args = quiet.arguments('-Eonly', '-', ['-Wsystem-headers', '-Wno-everything', '-Werror=date-time']);
  return (await runProgram(invocation.program, args, { cwd, env: context.env })).status === 0;
}

/** Never rejects for a fault of the input or the machine: that is a failed result. Rejects on `signal`. */
export async function compileFile(context: BuildContext, request: FileRequest, begun?: InputTracker): Promise<Outcome> {
  const { invocation, cwd, output, state, signal } = request;
  const { local } = context.store;
  const toolchain = await findToolchain(absolute(cwd, invocation.program), request.version, context.env, local);
  context.standby?.expect(toolchain, cwd);
  const tracker = begun ?? new InputTracker(cwd, invocation.input, state.inputs);
  const compilation: Compilation = { ...request, context, toolchain, tracker };
  const dependencyFile = invocation.value('-dependency-file');
  const resultOf = (fields: Omit<BuildResult, 'input' | 'output' | 'ms'>): BuildResult => {
    const { ok, mode, ...rest } = fields;
    return { input: invocation.input, output, ok, mode, ...rest, ms: Math.round(elapsed() - request.began) };
  };
  try {
    const key = manifestKey(compilation);
    const found = request.stdin ? undefined : await findProduct(local, key);
    if (found) {
      const { object, dependencies, diagnostics, summary } = found.product;
      signal?.throwIfAborted();
      if (dependencyFile && dependencies) writeOutput(absolute(cwd, dependencyFile), dependencies);
      writeOutput(absolute(cwd, output), object);
      state.inputs = context.resident ? tracker.ofUnchanged(found.inputs) : found.inputs;
      const result = resultOf({
        ok: true,
        ...summary,
        rebuilt: summary.mode === 'functions' ? [] : null,
        cached: true,
      });
      return { result, diagnostics, status: 0, inputs: state.inputs };
    }
    tracker.shared = await context.knownFiles(cwd);
    // After a save in the watcher, nobody else is likely to have the file.
    const shares = context.store.remote && !(context.resident && state.inputs);
    const shared = shares ? await (await import('./shared-product')).SharedProduct.of(compilation) : undefined;
    const fetched = await shared?.find();
    const {
      inputs,
      rebuilt = null,
      graph,
      path,
      ...built
    } = fetched ?? (await (await import('./strategy')).compileByStrategy(compilation));
    signal?.throwIfAborted();
    writeOutput(absolute(cwd, output), built.object);
    state.inputs = inputs;
    const product: Product = {
      ...built,
      dependencies: dependencyFile ? readFileSync(absolute(cwd, dependencyFile)) : undefined,
    };
    context.defer(async () => {
      if (isTransient(built.summary.reason) || !(await isRepeatable(compilation, inputs))) return;
      await Promise.all([
        saveProduct(local, key, inputs, product),
        fetched ? undefined : shared?.save(product, inputs),
      ]);
    });
    return {
      result: resultOf({ ok: true, ...built.summary, rebuilt, ...path, ...(fetched && { cached: true }) }),
      diagnostics: built.diagnostics,
      status: 0,
      inputs,
      work: fetched ? undefined : workOf(compilation, inputs, graph),
    };
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof CompileError) && !isUserFacing(error)) throw error;
    const result = resultOf({ ok: false, mode: 'functions', functions: null, rebuilt: [], error: error.message });
    const inputs = tracker.last ?? tracker.ofFiles([]);
    if (error instanceof CompileError && error.status !== null)
      return { result, diagnostics: error.diagnostics, status: error.status, inputs };
    const before = error instanceof CompileError ? error.diagnostics : Buffer.alloc(0);
    return {
      result,
      diagnostics: Buffer.concat([before, Buffer.from(`defuse: error: ${invocation.input}: ${error.message}\n`)]),
      status: 1,
      inputs,
    };
  }
}

/** The next build may go better, or reads a file that nobody tracks, so this one's object is not kept. */
function isTransient(reason: string | undefined): boolean {
  return reason !== undefined && /^a worker|^libLLVM|\.incbin/.test(reason);
}
