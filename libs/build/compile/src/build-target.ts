/** Builds one file of a project: IR to IR on our own, anything else through its compiler. */
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { makeFolders } from '@defuse/store';
import { findClang, planCompile } from '@defuse/driver';
import { runProgram, statOf } from '@defuse/sys';
import type { Pipeline } from '@defuse/plugins';
import { elapsed } from './clock';
import { readCommandLine } from './command-line';
import { compileFile, type FileRequest } from './compile-file';
import { splitCommand } from './compile-commands';
import type { BuildContext } from './context';
import { FileState } from './file-state';
import { describeSystemError, withScratch, writeOutput } from './files';
import { absolute, InputTracker } from './inputs';
import { findCompiler, passesSkipped } from './launcher';
import type { FileTarget } from './project';
import { CompileError, isUserFacing, UserError, type BuildResult, type Outcome } from './result';
import { CODE_IDENTITY } from './version';

export type TargetRequest = Pick<FileRequest, 'state' | 'signal' | 'onProgress'> & { readonly pipeline: Pipeline };

type Unnamed = Omit<Outcome, 'result'> & { readonly fields: Omit<BuildResult, 'input' | 'output' | 'ms'> };

export function stateFor({ cwd, input, output }: FileTarget): FileState {
  return new FileState(`${absolute(cwd, input)}\0${absolute(cwd, output)}`);
}

export function compilerOf({ compiler, cwd }: Pick<FileTarget, 'compiler' | 'cwd'>, context: BuildContext): string {
  const path = compiler === undefined ? findClang(context.env, cwd) : findCompiler(compiler, context.env, cwd);
  if (path !== undefined) return path;
  if (compiler !== undefined) throw new UserError(`the compiler '${compiler}' was not found`);
  throw new UserError(
    'no clang was found; install one (on Debian: apt install clang-19 llvm-19), or name it with --cc',
  );
}

async function transformIr(
  target: FileTarget,
  context: BuildContext,
  request: TargetRequest,
  tracker: InputTracker,
): Promise<Unnamed> {
  const { optimiseModule } = await import('@defuse/plugins');
  const general = `ir ${CODE_IDENTITY} ${basename(target.input)}`;
  const hints = [`${general} ${relative(target.cwd, absolute(target.cwd, target.output))}`, general];
  const session = await context.store.session(hints, context.resident);
  try {
    const { text, functions, rebuilt, report } = await optimiseModule(
      tracker.mainContent as Buffer,
      target.input,
      request.pipeline,
      { store: session, localStore: context.store.local, version: CODE_IDENTITY },
    );
    request.signal?.throwIfAborted();
    writeOutput(absolute(target.cwd, target.output), text);
    const work = { files: [tracker.main], expanded: [], passes: request.pipeline.stages, ir: report };
    return {
      fields: { ok: true, mode: 'functions', functions, rebuilt },
      diagnostics: Buffer.alloc(0),
      status: 0,
      work,
      inputs: tracker.ofFiles([]),
    };
  } finally {
    context.defer(() => session.finish());
  }
}

/** IR is built for the target that it names, unless the flags name one. */
async function targetFlags({ input, args, cwd }: FileTarget, compiler: string, content: Buffer): Promise<string[]> {
  if (!/\.(?:ll|bc)$/.test(input) || args.some((arg) => /^--?target/.test(arg))) return [];
  const disassembler = join(dirname(realpathSync(compiler)), 'llvm-dis');
  const isBitcode = content.toString('latin1', 0, 2) === 'BC';
  const text =
    isBitcode && statOf(disassembler)
      ? (await runProgram(disassembler, ['-'], { cwd, input: content })).stdout
      : content;
  const triple = /^\s*target\s+triple\s*=\s*"([\w.-]+)"/m.exec(text.toString('latin1'))?.[1];
  return ['-Wno-override-module', ...(triple ? [`--target=${triple}`] : [])];
}

/** What another compiler reads, from the dependency list that all of them can write. */
export function dependenciesOf(compiler: string, { args, cwd }: FileTarget, context: BuildContext): Promise<string[]> {
  const isOutput = (arg = ''): boolean => ['-o', '-MF', '-MT', '-MQ'].includes(arg);
  const rest = args.filter((arg, at) => !isOutput(arg) && !isOutput(args[at - 1]) && !/^-(?:c$|o|M)/.test(arg));
  return withScratch(async (folder) => {
    const list = join(folder, 'list');
    await runProgram(compiler, [...rest, '-M', '-MG', '-MT', 'target', '-MF', list], { cwd, env: context.env });
    return statOf(list)
      ? (splitCommand(readFileSync(list, 'utf8').replace(/\\\n/g, ' ').replace(/['"]/g, '\\$&'))?.slice(1) ?? [])
      : [];
  });
}

async function passThrough(
  compiler: string,
  target: FileTarget,
  reason: string,
  context: BuildContext,
  tracker: InputTracker,
  signal?: AbortSignal,
): Promise<Unnamed> {
  const { status, stdout, stderr } = await runProgram(compiler, target.args, {
    cwd: target.cwd,
    env: context.env,
    signal,
  });
  const inputs = tracker.ofFiles(context.resident ? await dependenciesOf(compiler, target, context) : []);
  const failure = status === 0 ? {} : { error: new CompileError(stderr, status).message };
  const fields = { ok: status === 0, mode: 'passthrough', reason, functions: null, rebuilt: null, ...failure } as const;
  return { fields, diagnostics: Buffer.concat([stdout, stderr]), status: status ?? 1, inputs };
}

function prepare({ cwd, input, output }: FileTarget, tracker: InputTracker): void {
  try {
    if (!tracker.mainContent) readFileSync(absolute(cwd, input));
  } catch (error) {
    throw new UserError(`cannot read '${input}': ${describeSystemError(error)}`);
  }
  try {
    makeFolders(dirname(absolute(cwd, output)));
  } catch (error) {
    throw new UserError(`cannot write '${output}': ${describeSystemError(error)}`);
  }
}

/** A failure leaves the last good output in place. Rejects only on `signal`. */
export async function buildTarget(target: FileTarget, context: BuildContext, request: TargetRequest): Promise<Outcome> {
  const { cwd, input, output } = target;
  const began = elapsed();
  const tracker = new InputTracker(cwd, input, request.state.inputs);
  const finish = ({ fields, ...rest }: Unnamed): Outcome => ({
    ...rest,
    result: { input, output, ...fields, ms: Math.round(elapsed() - began) },
  });
  try {
    prepare(target, tracker);
    if (target.emit === 'll' && input.endsWith('.ll'))
      return finish(await transformIr(target, context, request, tracker));
    const compiler = compilerOf(target, context);
    const args = [...(await targetFlags(target, compiler, tracker.mainContent as Buffer)), ...target.args];
    const plan = await planCompile(
      { compiler, args, cwd, env: context.env, terminal: context.terminal },
      context.store.local,
    );
    const reading = readCommandLine(args, plan, cwd);
    if ('reason' in reading || reading.links || reading.invocations.length > 1) {
      const { reason, compiles } =
        'reason' in reading ? reading : { reason: 'the command does more than compile one file', compiles: true };
      if (compiles && request.pipeline.stages.length > 0) throw passesSkipped(reason);
      return finish(await passThrough(compiler, target, reason, context, tracker, request.signal));
    }
    const [invocation] = reading.invocations;
    const isSame = absolute(cwd, invocation.input) === tracker.main.path;
    const outcome = await compileFile(
      context,
      { ...request, invocation, version: plan.version, cwd, output: invocation.output, began },
      isSame ? tracker : undefined,
    );
    return {
      ...outcome,
      result: { ...outcome.result, input, output },
      diagnostics: Buffer.concat([Buffer.from(plan.diagnostics), outcome.diagnostics]),
    };
  } catch (error) {
    request.signal?.throwIfAborted();
    if (!isUserFacing(error)) throw error;
    const fields = { ok: false, mode: 'functions', functions: null, rebuilt: [], error: error.message } as const;
    const located = /^\S[^\n]*:\d+:\d+: error: /.test(error.message);
    return finish({
      fields,
      diagnostics: Buffer.from(`${located ? '' : 'defuse: error: '}${error.message}\n`),
      status: 1,
      inputs: tracker.ofFiles([]),
    });
  }
}
