/** The one planner: sorts a compiler's command line into what Defuse can build and what only the compiler can. */
import { constants } from 'node:fs';
import { dirname } from 'node:path';
import { findGcc, Invocation, planCompile, withRelativePaths } from '@defuse/driver';
import type { DriverCommand, DriverPlan, Host } from '@defuse/driver';
import type { Scope } from '@defuse/graph';
import { absolute, hasLostBytes, mayAccess, statOf, type Environment } from '@defuse/sys';
import { readSettings } from './settings';
import { asWholeCommand, type WholeCommand } from './whole-command/whole-command';

export interface Compiles extends Pick<DriverPlan, 'version' | 'diagnostics' | 'optionFiles'> {
  readonly invocations: readonly Invocation[];
  /** The driver would go on to link the objects. */
  readonly links: boolean;
}

/** The command must run as it is. */
export interface Passthrough {
  readonly reason: string;
  /** Code would be generated from source, so that passes would be skipped. */
  readonly compiles: boolean;
}

/** Files that the driver itself writes or names after the output, and the compiler's own reports. */
const DRIVER_EFFECT = /^-(?:MJ|gen-cdb|-?save-temps|ftime-trace|fproc-stat|v$|-verbose|###|ccc-|fcrash|gen-reproducer)/;
const DRIVER_VARIABLE = /^(?:CC_(?:PRINT|LOG)_|FORCE_CLANG_DIAGNOSTICS_CRASH)/;
const SOURCE = /^[^-].*\.(?:c|cc|cp|cpp|cxx|c\+\+|C|i|ii|ll|bc)$|^-x|^@/;
const STOPS_EARLY = ['-E', '-M', '-MM', '-fsyntax-only', '-###'];
const DESCRIPTOR = /\/dev\/(?:fd\/|std(?:in|out|err))|\/proc\/(?:self|\d+)\//;
const REPORTS = /^-(?:v$|-verbose|ftime-|fproc-stat|fmodules$)/;
const NOTHING = 'nothing is compiled';
const NOT_CLANG = 'the compiler is not clang';
const UNWRITABLE = 'an output cannot be written';
const NOT_UTF8 = 'an argument or a path is not UTF-8';

/** What rules Defuse out before the driver is asked, which would use up a pipe. */
function obstacleIn(args: readonly string[], cwd: string, env: Environment): string | undefined {
  if ([cwd, ...args].some(hasLostBytes)) return NOT_UTF8;
  const isPipe = (arg: string): boolean =>
    arg.startsWith('@') && statOf(absolute(cwd, arg.slice(1)))?.isFile() === false;
  if (args.some((arg) => DESCRIPTOR.test(arg) || isPipe(arg))) return 'an input or output is no file';
  const variable = Object.keys(env).find((name) => DRIVER_VARIABLE.test(name) && env[name] !== undefined);
  return variable && `the driver handles ${variable}`;
}

/** The compiler has its own words for an output that cannot be written. */
function canWrite(path: string): boolean {
  const stats = statOf(path);
  if (stats)
    return (
      !stats.isDirectory() &&
      mayAccess(path, constants.W_OK) &&
      (!stats.isFile() || mayAccess(dirname(path), constants.W_OK))
    );
  return !!statOf(dirname(path))?.isDirectory() && mayAccess(dirname(path), constants.W_OK);
}

function outputsOf(invocations: readonly Invocation[]): string[] {
  return invocations.flatMap((each) => [each.output, ...each.values('-dependency-file')]);
}

function obstacleInFiles(invocations: readonly Invocation[], cwd: string): Passthrough | undefined {
  const inputs = invocations.flatMap(({ input }) => (input === '-' ? [] : [statOf(absolute(cwd, input))]));
  if (inputs.some((stats) => !stats?.isFile()))
    return { reason: 'an input is no regular file', compiles: inputs.every(Boolean) };
  const isDevice = (path: string): boolean =>
    path === '-' || DESCRIPTOR.test(path) || /^\/dev\/(?!null$|shm\/)/.test(path);
  return outputsOf(invocations).some(isDevice) ? { reason: 'an output is no file', compiles: true } : undefined;
}

export interface Command extends DriverCommand {
  /** Passes can only run where Defuse runs `clang -cc1` itself. */
  readonly hasPasses: boolean;
  /** The folders of the outputs need not exist yet. */
  readonly isDryRun?: boolean;
}

export type Plan = Compiles | Passthrough | { readonly whole: WholeCommand };

function sortDriverPlan(plan: DriverPlan, { args, isDryRun }: Command, cwd: string): Compiles | Passthrough {
  const invocations = plan.commands
    .flatMap((words) => (words[1] === '-cc1' ? new Invocation(words) : []))
    .filter(({ action }) => action !== '');
  if (invocations.length === 0 || args.includes('-###')) return { reason: NOTHING, compiles: false };
  const effect = [...args, ...plan.hiddenOptions].find((arg) => DRIVER_EFFECT.test(arg));
  if (effect) return { reason: `the driver handles ${effect.replace(/=.*/, '')}`, compiles: true };
  const unusual = obstacleInFiles(invocations, cwd);
  if (unusual) return unusual;
  if (!isDryRun && !outputsOf(invocations).every((path) => canWrite(absolute(cwd, path))))
    return { reason: UNWRITABLE, compiles: true };
  if (plan.commands.length === invocations.length) return { ...plan, invocations, links: false };
  const linker = plan.commands[plan.commands.length - 1];
  const isLinked = ({ output, input, action }: Invocation): boolean =>
    action !== '-S' && linker.includes(output) && args.filter((arg) => arg === input).length === 1;
  if (!args.includes('-c') && !args.includes('-S') && invocations.every(isLinked))
    return { ...plan, invocations, links: true };
  return { reason: 'the compile takes several programs', compiles: true };
}

export async function planCommand(given: Command, scope: Scope, host: Host): Promise<Plan> {
  const [{ cwd }, { env }, { compiler, hasPasses, isDryRun }] = [host, scope.inputs, given];
  const compiles = !given.args.some((arg) => STOPS_EARLY.includes(arg)) && given.args.some((arg) => SOURCE.test(arg));
  const obstacle = obstacleIn(given.args, cwd, env);
  if (obstacle) return { reason: obstacle, compiles };
  const { baseFolder } = readSettings(env);
  const args = baseFolder && given.args.includes('-c') ? withRelativePaths(given.args, baseFolder, cwd) : given.args;
  const whole = (rest: Pick<WholeCommand, 'reason' | 'gcc' | 'invocation'>): Plan | undefined => {
    const command = hasPasses || isDryRun ? undefined : asWholeCommand({ compiler, args, ...rest }, cwd);
    const { source = '', output = '' } = command?.line ?? {};
    return command && statOf(absolute(cwd, source))?.isFile() && canWrite(absolute(cwd, output))
      ? { whole: command }
      : undefined;
  };
  const notClang = { reason: compiles ? NOT_CLANG : NOTHING, compiles };
  const gcc = await findGcc(compiler, scope, host);
  if (gcc) return (gcc.isTraced && whole({ reason: NOT_CLANG, gcc })) || notClang;

  const plan = await planCompile({ ...given, args }, scope, host);
  if (plan.version === '') return notClang;
  if (plan.failed) return { reason: 'the compiler refused the command line', compiles: false };
  if (plan.commands.some((words) => words.some(hasLostBytes))) return { reason: NOT_UTF8, compiles };
  const sorted = sortDriverPlan(plan, { ...given, args }, cwd);
  const [first] = plan.commands;
  const invocation = first?.[1] === '-cc1' ? new Invocation(first) : undefined;
  // Options that write or read further files, headers to precompile and assembly: the tracer shows what they do.
  const reason =
    'reason' in sorted ? sorted.reason : !sorted.links && invocation?.hasUnknownOption && invocation.obstacle;
  if (!reason || reason === UNWRITABLE || !plan.isTraced || plan.hiddenOptions.some((option) => REPORTS.test(option)))
    return sorted;
  return whole({ reason: reason === NOTHING ? 'it is assembled or precompiled' : reason, invocation }) ?? sorted;
}
