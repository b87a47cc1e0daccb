/** Builds one file of a project: IR to IR on our own, anything else through its compiler. */
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { compileFile, compileWholeCommand, inFolder, passesSkipped, planCommand } from '@defuse/compile';
import type { BuildResult, CompileJob, Outcome, Request, Services } from '@defuse/compile';
import { CompileError } from '@defuse/driver';
import type { Scope } from '@defuse/graph';
import { runTraced, type Reads } from '@defuse/inputs';
import {
  absolute,
  describeSystemError,
  elapsed,
  hasLostBytes,
  isUserFacing,
  makeFolders,
  statOf,
  UserError,
  writeOutput,
} from '@defuse/sys';
import { argumentsOf, compilerOf, dependenciesOf } from './compiler';
import { keepTimeIfCurrent } from './ninja-time';
import type { FileTarget } from './project';
import { REFUTED } from './prove-passes';
import { reportOn, transformIr } from './transform-ir';

export type TargetOptions = Pick<CompileJob, 'pipeline' | 'watch' | 'onProgress'>;

type Unnamed = Omit<Outcome, 'result'> & { readonly result: Omit<BuildResult, 'input' | 'output' | 'ms'> };

async function passThrough(
  compiler: string,
  args: readonly string[],
  reason: string,
  scope: Scope,
  request: Request,
  services: Services,
): Promise<Unnamed> {
  const host = services.hostFor(request);
  // Nothing is cached, so only a watcher has a use for the reads.
  const tracer = services.isResident ? await host.tracerFor(compiler) : undefined;
  const { status, stdout, stderr, reads } = await runTraced(compiler, args, scope.inputs, {
    ...host,
    tracer,
    signal: scope.signal,
  });
  scope.inputs.include(reads);
  if (services.isResident && reads.volatile.includes('untraced'))
    for (const path of await dependenciesOf(compiler, args, request)) scope.inputs.hashOf(absolute(request.cwd, path));
  const failure = status === 0 ? {} : { error: new CompileError(stderr, status).message };
  const result = { ok: status === 0, mode: 'passthrough', reason, functions: null, rebuilt: null, ...failure } as const;
  return { result, diagnostics: Buffer.concat([stdout, stderr]), status: status ?? 1 };
}

function prepare({ cwd, input, output, args }: FileTarget, scope: Scope): void {
  const lost = [cwd, ...args].find(hasLostBytes);
  if (lost !== undefined)
    throw new UserError(
      `${input}: '${lost}' is not UTF-8; the launcher hands such a command to the compiler untouched`,
    );
  try {
    if (scope.inputs.hashOf(absolute(cwd, input)) === '') readFileSync(absolute(cwd, input));
  } catch (error) {
    throw new UserError(`cannot read '${input}': ${describeSystemError(error)}`);
  }
  try {
    makeFolders(dirname(absolute(cwd, output)));
  } catch (error) {
    throw new UserError(`cannot write '${output}': ${describeSystemError(error)}`);
  }
}

async function build(
  target: FileTarget,
  options: TargetOptions,
  scope: Scope,
  request: Request,
  services: Services,
): Promise<Unnamed> {
  const { cwd, input, output, prove } = target;
  const { pipeline } = options;
  prepare(target, scope);
  if (target.emit === 'll' && input.endsWith('.ll')) {
    const source = scope.inputs.read(absolute(cwd, input)) ?? Buffer.alloc(0);
    const made = await transformIr(source, target, pipeline, scope, services, {
      prove,
      placesRemarks: pipeline.remarks,
    });
    const [{ text, functions, rebuilt, work }, report] = [made, await reportOn(made, pipeline, cwd)];
    scope.signal?.throwIfAborted();
    if (report.isRefuted) {
      const diagnostics = Buffer.from(`${report.text}defuse: error: ${REFUTED}\n`);
      return { result: { ok: false, mode: 'functions', functions, rebuilt, error: REFUTED }, diagnostics, status: 1 };
    }
    writeOutput(absolute(cwd, output), text);
    return {
      result: { ok: true, mode: 'functions', functions, rebuilt },
      diagnostics: Buffer.from(report.text),
      status: 0,
      work,
    };
  }
  if (prove) throw new UserError(`${input}: --prove needs a .ll file as the input and as the output`);
  const compiler = compilerOf(target, request.env);
  const args = await argumentsOf(target, compiler, request);
  const command = { compiler, args, isTerminal: request.isTerminal, hasPasses: pipeline.stages.length > 0 };
  const plan = await planCommand(command, scope, services.hostFor(request));
  if ('whole' in plan) {
    const { printed = Buffer.alloc(0), ...outcome } = await compileWholeCommand(
      plan.whole,
      { began: elapsed(), keepsUnchanged: true },
      scope,
      request,
      services,
    );
    return { ...outcome, diagnostics: Buffer.concat([printed, outcome.diagnostics]) };
  }
  if ('reason' in plan || plan.links || plan.invocations.length > 1) {
    const { reason, compiles } =
      'reason' in plan ? plan : { reason: 'the command does more than compile one file', compiles: true };
    if (compiles && pipeline.stages.length > 0) throw passesSkipped(reason);
    return passThrough(compiler, target.args, reason, scope, request, services);
  }
  const [invocation] = plan.invocations;
  const name = `${absolute(cwd, input)}\0${absolute(cwd, output)}`;
  const job = {
    ...options,
    invocation,
    version: plan.version,
    output: invocation.output,
    name,
    began: 0,
    keepsUnchanged: true,
  };
  const {
    result,
    diagnostics,
    printed = Buffer.alloc(0),
    ...outcome
  } = await compileFile(job, scope, request, services);
  return { ...outcome, result, diagnostics: Buffer.concat([Buffer.from(plan.diagnostics), printed, diagnostics]) };
}

/** A failure leaves the last good output in place. Rejects only when it is cancelled. */
export async function buildTarget(
  target: FileTarget,
  options: TargetOptions,
  given: Request,
  services: Services,
): Promise<Outcome & { reads: Reads }> {
  const began = elapsed();
  const request = inFolder(given, target.cwd);
  const scope = services.scopeFor(request);
  const object = absolute(target.cwd, target.output);
  const before = target.isSharedWithNinja && options.pipeline.stages.length === 0 ? statOf(object) : undefined;
  const outcome = await build(target, options, scope, request, services).catch((error): Unnamed => {
    request.signal?.throwIfAborted();
    if (!isUserFacing(error)) throw error;
    const isLocated = /^\S[^\n]*:\d+:\d+: error: /.test(error.message);
    return {
      result: { ok: false, mode: 'functions', functions: null, rebuilt: [], error: error.message },
      diagnostics: Buffer.from(`${isLocated ? '' : 'defuse: error: '}${error.message}\n`),
      status: 1,
    };
  });
  const reads = scope.inputs.reads();
  if (outcome.result.ok) keepTimeIfCurrent(object, before, reads);
  const names = { input: target.input, output: target.output };
  const result = { ...names, ...outcome.result, ...names, ms: Math.round(elapsed() - began) };
  return { ...outcome, result, reads };
}
