/** Sorts a compiler's command line into what Defuse can build and what only the compiler can. */
import { Invocation, type DriverPlan } from '@defuse/driver';
import { statOf } from '@defuse/sys';
import { absolute } from './inputs';

export type Reading =
  /** `links` says that the driver would go on to link the objects. */
  | { readonly invocations: readonly Invocation[]; readonly links: boolean }
  /** `compiles` says that code would be generated from source, so that passes would be skipped. */
  | { readonly reason: string; readonly compiles: boolean };

/** Files that the driver itself writes or names after the output, and the compiler's own reports. */
const DRIVER_EFFECTS =
  /^-(?:MJ|gen-cdb|-?save-temps|ftime-trace|fproc-stat|v$|-verbose|###|ccc-|fcrash|gen-reproducer)/;
const SOURCE = /^[^-].*\.(?:c|cc|cp|cpp|cxx|c\+\+|C|i|ii|ll|bc)$|^-x|^@/;

export function readCommandLine(args: readonly string[], plan: DriverPlan, cwd: string): Reading {
  const stopsEarly = args.some((arg) => ['-E', '-M', '-MM', '-fsyntax-only', '-###'].includes(arg));
  const compiles = !stopsEarly && args.some((arg) => SOURCE.test(arg));
  if (plan.version === '')
    return compiles ? { reason: 'the compiler is not clang', compiles } : { reason: 'nothing is compiled', compiles };
  if (plan.failed) return { reason: 'the compiler refused the command line', compiles: false };
  const invocations = plan.commands
    .filter((command) => command[1] === '-cc1')
    .map((command) => new Invocation(command));
  const generating = invocations.filter(({ action }) => action !== '');
  if (generating.length === 0 || args.includes('-###')) return { reason: 'nothing is compiled', compiles: false };
  const effect = args.find((arg) => DRIVER_EFFECTS.test(arg));
  if (effect) return { reason: `the driver handles ${effect.replace(/=.*/, '')}`, compiles: true };
  if (generating.some(({ input }) => input !== '-' && !statOf(absolute(cwd, input))?.isFile())) {
    return {
      reason: 'an input is no regular file',
      compiles: generating.every(({ input }) => statOf(absolute(cwd, input))),
    };
  }
  const isDevice = (path = ''): boolean => path === '-' || path.startsWith('/dev/') || path.startsWith('/proc/');
  if (
    generating.some(
      (each) => (each.output !== '/dev/null' && isDevice(each.output)) || isDevice(each.value('-dependency-file')),
    )
  ) {
    return { reason: 'an output is no file', compiles: true };
  }
  const others = plan.commands.length - generating.length;
  const last = plan.commands[plan.commands.length - 1];
  if (others === 0) return { invocations: generating, links: false };
  const isLinked = ({ output, input, action }: Invocation): boolean =>
    action !== '-S' && last.includes(output) && args.filter((arg) => arg === input).length === 1;
  const links = !args.includes('-c') && !args.includes('-S') && generating.every(isLinked);
  if (links) return { invocations: generating, links };
  return { reason: 'the compile takes several programs', compiles: true };
}
