/** `defuse clang -c a.c`: stands in for the compiler, with the same outputs, diagnostics and exit status. */
import { readFileSync, realpathSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, extname, join } from 'node:path';
import { childProcesses, findExecutables, statOf, type Environment } from '@defuse/sys';
import { planCompile, type Invocation } from '@defuse/driver';
import { elapsed } from './clock';
import { readCommandLine } from './command-line';
import { compileFile } from './compile-file';
import { BuildContext, loadPasses } from './context';
import { FileState } from './file-state';
import { withScratch } from './files';
import { absolute } from './inputs';
import { UserError, type BuildResult } from './result';

/** The executable that a name stands for. Defuse itself is passed over, so that it never launches itself. */
export function findCompiler(name: string, env: Environment, cwd: string): string | undefined {
  const self = statOf(process.argv[1] ?? '') && realpathSync(process.argv[1]);
  return findExecutables(name, env, cwd).find((path) => realpathSync(path) !== self);
}

function runDirectly(compiler: string, args: readonly string[], env: Environment): Promise<number> {
  return new Promise((settle, reject) => {
    childProcesses()
      .spawn(compiler, args, { env, stdio: 'inherit' })
      .on('error', (error) => reject(new UserError(`cannot run ${compiler}: ${error.message}`)))
      .on('exit', (status, signal) => settle(status ?? 128 + constants.signals[signal as NodeJS.Signals]));
  });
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

function passthroughResult(args: readonly string[], reason: string, status: number, error?: string): BuildResult {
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
    ms: Math.round(elapsed()),
  };
}

export function passesSkipped(reason: string): UserError {
  return new UserError(`passes were asked for, but cannot run because ${reason}`);
}

/** Asking the stream loads Node's code for terminals, which a pipe or the null device can be spared. */
function writesToTerminal(): boolean {
  const stats = statOf('/dev/stderr');
  return !!stats?.isCharacterDevice() && stats.rdev !== statOf('/dev/null')?.rdev && process.stderr.isTTY;
}

/** Returns the exit status. */
export async function launch(compiler: string, args: readonly string[], env: Environment): Promise<number> {
  if (env['DEFUSE_DISABLE'] && env['DEFUSE_DISABLE'] !== '0') return runDirectly(compiler, args, env);
  const cwd = process.cwd();
  const context = new BuildContext({
    env,
    terminal: writesToTerminal(),
  });
  try {
    const plugins = (env['DEFUSE_PLUGINS'] ?? '').split(new RegExp(`[,${delimiter}]`)).filter(Boolean);
    const passes = env['DEFUSE_PASSES']?.trim() ?? '';
    const plan = await planCompile({ compiler, args, cwd, env, terminal: context.terminal }, context.store.local);
    const reading = readCommandLine(args, plan, cwd);
    if ('reason' in reading) {
      const refusal = passes !== '' && reading.compiles ? passesSkipped(reading.reason) : undefined;
      const status = refusal ? 1 : await runDirectly(compiler, args, env);
      context.record(
        passthroughResult(args, reading.reason, status, refusal?.message),
        reading.compiles ? { cwd } : undefined,
      );
      if (refusal) throw refusal;
      return status;
    }
    const pipeline = await loadPasses({ passes, plugins, cwd });
    if (plan.diagnostics) process.stderr.write(plan.diagnostics);
    let began = 0;
    const compile = async (invocation: Invocation, output: string): Promise<number> => {
      const state = new FileState(`${absolute(cwd, invocation.input)}\0${reading.links ? '' : absolute(cwd, output)}`);
      const stdin = invocation.input === '-' ? readFileSync(0) : undefined;
      const { result, diagnostics, status, work } = await compileFile(context, {
        invocation,
        version: plan.version,
        pipeline,
        cwd,
        output,
        state,
        stdin,
        began,
      });
      if (diagnostics.length > 0) process.stderr.write(diagnostics);
      // As with clang, a failed compile leaves no object that a build tool could take for current.
      if (status !== 0 && statOf(absolute(cwd, output))?.isFile()) rmSync(absolute(cwd, output), { force: true });
      context.record(result, { cwd, args, links: reading.links, work });
      began = elapsed();
      return status;
    };
    const compileAll = async (outputOf: (invocation: Invocation, index: number) => string): Promise<number> => {
      let status = 0;
      for (const [index, invocation] of reading.invocations.entries())
        status = (await compile(invocation, outputOf(invocation, index))) || status;
      return status;
    };
    if (!reading.links) return await compileAll(({ output }) => output);
    return await withScratch(async (folder) => {
      const objects = new Map(
        reading.invocations.map(({ input, output }, index) => [input, join(folder, `${index}${extname(output)}`)]),
      );
      return (
        (await compileAll(({ input }) => objects.get(input) as string)) ||
        runDirectly(compiler, linkArguments(args, objects), env)
      );
    });
  } finally {
    await context.close();
  }
}
