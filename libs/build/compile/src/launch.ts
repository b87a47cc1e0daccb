/** `defuse clang -c a.c`: stands in for the compiler, with the same outputs, diagnostics and exit status. */
import { rmSync } from 'node:fs';
import { delimiter, extname, join } from 'node:path';
import type { Invocation } from '@defuse/driver';
import { NotCached } from '@defuse/graph';
import { absolute, elapsed, statOf, withScratch } from '@defuse/sys';
import { compileFile } from './compile-file';
import { loadPasses, passesSkipped } from './passes';
import { planCommand } from './plan-command';
import type { Request } from './request';
import type { BuildResult, Outcome } from './result';
import type { Services } from './services';
import { compileWholeCommand } from './whole-command/compile';

export interface Launch {
  /** An absolute path. */
  readonly compiler: string;
  readonly args: readonly string[];
  /** When the caller began, by `elapsed`. */
  readonly began: number;
  /** Only a hit is served. Anything else throws `NotCached` before it has had any effect. */
  readonly isLookUpOnly?: boolean;
}

/** What only the process that was called can do. */
export interface Caller {
  print(stream: 'stdout' | 'stderr', bytes: Uint8Array | string): void;
  readStandardInput(): Buffer;
  /** Runs the compiler on the caller's streams and descriptors. Without `args`, on its own, byte for byte. */
  runInPlace(args?: readonly string[]): Promise<number>;
  /** Is told of each file's outcome before anything of it is shown. It may throw to take the command over. */
  onOutcome?(outcome: Outcome): void;
}

/** The same command line, with each source replaced by its object. */
function linkArguments(args: readonly string[], objects: ReadonlyMap<string, string>): string[] {
  let language = 'none';
  const replaced = args.flatMap((arg, at) => {
    if (arg.startsWith('-x')) language = arg.slice(2) || args[at + 1];
    const object = objects.get(arg);
    if (object === undefined) return arg;
    return language === 'none' ? object : ['-x', 'none', object, ...(at + 1 < args.length ? ['-x', language] : [])];
  });
  return ['-Qunused-arguments', '-Wno-unused-command-line-argument', ...replaced];
}

function passthroughResult({ args, began }: Launch, reason: string, status: number, error?: string): BuildResult {
  const output = args.includes('-o') ? (args[args.lastIndexOf('-o') + 1] ?? '') : '';
  const input =
    args.find((arg, at) => /^[^-].*\.\w+$/.test(arg) && !/^-(?:o|M[FTQ]|include)$/.test(args[at - 1] ?? '')) ?? '';
  const failure = status === 0 ? {} : { error: error ?? `the compiler ended with status ${status}` };
  return {
    input,
    output,
    ok: status === 0,
    mode: 'passthrough',
    reason,
    functions: null,
    rebuilt: null,
    ...failure,
    ms: Math.round(elapsed() - began),
  };
}

/** Returns the exit status. */
export async function launch(command: Launch, request: Request, services: Services, caller: Caller): Promise<number> {
  const { compiler, args, isLookUpOnly } = command;
  const { cwd, env, isTerminal } = request;
  const scope = services.scopeFor(request).with({ isLookUpOnly });
  const plugins = (env['DEFUSE_PLUGINS'] ?? '').split(new RegExp(`[,${delimiter}]`)).filter(Boolean);
  const passes = env['DEFUSE_PASSES']?.trim() ?? '';
  const show = (outcome: Outcome, links = false): void => {
    if (outcome.printed?.length) caller.print('stdout', outcome.printed);
    if (outcome.diagnostics.length > 0) caller.print('stderr', outcome.diagnostics);
    services.recorder.record(outcome.result, { ...outcome, cwd, args, links });
  };
  if (request.notice && !isLookUpOnly) await services.warnOnce(request.notice);
  const plan = await planCommand(
    { compiler, args, isTerminal, hasPasses: passes !== '' },
    scope,
    services.hostFor(request),
  );
  if ('whole' in plan) {
    const outcome = await compileWholeCommand(plan.whole, command, scope, request, services);
    caller.onOutcome?.(outcome);
    show(outcome);
    return outcome.status;
  }
  if ('reason' in plan) {
    const refusal = passes !== '' && plan.compiles ? passesSkipped(plan.reason) : undefined;
    const status = refusal ? 1 : await caller.runInPlace();
    services.recorder.record(
      passthroughResult(command, plan.reason, status, refusal?.message),
      plan.compiles ? { cwd } : undefined,
    );
    if (refusal) throw refusal;
    return status;
  }
  const { invocations, links, version } = plan;
  if (isLookUpOnly && (links || invocations.length > 1)) throw new NotCached('several steps');
  const pipeline = await loadPasses({ passes, plugins, cwd }, scope.inputs);
  let [began, pending] = [command.began, plan.diagnostics];
  const compile = async (invocation: Invocation, output: string): Promise<number> => {
    const name = `${absolute(cwd, invocation.input)}\0${links ? '' : absolute(cwd, output)}`;
    const stdin = invocation.input === '-' ? caller.readStandardInput() : undefined;
    const job = { invocation, version, pipeline, output, name, stdin, began };
    const outcome = await compileFile(job, scope, request, services);
    const { status } = outcome;
    caller.onOutcome?.(outcome);
    if (pending) caller.print('stderr', pending);
    show(outcome, links);
    // As with clang, a failed compile leaves no object that a build tool could take for current.
    if (status !== 0 && statOf(absolute(cwd, output))?.isFile()) rmSync(absolute(cwd, output), { force: true });
    [began, pending] = [elapsed(), ''];
    return status;
  };
  const compileAll = async (outputOf: (invocation: Invocation) => string): Promise<number> => {
    let status = 0;
    for (const invocation of invocations) status = (await compile(invocation, outputOf(invocation))) || status;
    return status;
  };
  if (!links) return compileAll(({ output }) => output);
  return withScratch(env, async (folder) => {
    const objects = new Map(
      invocations.map(({ input, output }, index) => [input, join(folder, `${index}${extname(output)}`)]),
    );
    return (
      (await compileAll(({ input }) => objects.get(input) as string)) || caller.runInPlace(linkArguments(args, objects))
    );
  });
}
