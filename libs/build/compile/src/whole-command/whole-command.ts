/** A command that runs as it is, under the tracer, and is cached with every file that it writes. */
import { argumentsIn, readCommandLine, type CommandLine, type Gcc, type Invocation } from '@defuse/driver';
import { absolute, contentOf, hasLostBytes, splitCommand } from '@defuse/sys';

export interface WholeCommand {
  readonly compiler: string;
  readonly args: readonly string[];
  /** With its response files expanded. */
  readonly line: CommandLine;
  readonly responseFiles: readonly string[];
  /** Why it is not built function by function. */
  readonly reason: string;
  /** For gcc. */
  readonly gcc?: Gcc;
  /** For clang: the first `-cc1` that its driver runs, if it runs one. */
  readonly invocation?: Invocation;
}

/** They report on the run itself, use a cache of their own, or start what the tracer does not follow. */
const NEVER_CACHED =
  /^(?:-(?:E|M|MM|MG|###|v|-verbose|-version|-help.*|fsyntax-only|time.*|Q|fmodules|fimplicit-modules|fmodules-ts|fmodule-mapper=.*|wrapper|gen-reproducer.*|gen-cdb.*|ccc-.*|fcrash.*|f(?:time|proc-stat|mem)-.*|fcompare-debug.*|.*print-stats|.*time-passes|-?save-stats.*|working-directory.*))$/;
const DEEPEST_RESPONSE_FILE = 8;

/** Undefined where a file is missing, or its quoting is one on which compilers and the shell differ. */
function expand(args: readonly string[], cwd: string, read: string[], depth = 0): string[] | undefined {
  const expanded: string[] = [];
  for (const arg of args) {
    if (!arg.startsWith('@')) expanded.push(arg);
    else {
      const path = absolute(cwd, arg.slice(1));
      const text = depth < DEEPEST_RESPONSE_FILE ? contentOf(path)?.toString() : undefined;
      const isPlain = text !== undefined && !hasLostBytes(text) && !/\\[^"\\ ]|'.*\\|\0|^\ufeff/.test(text);
      const words = isPlain ? splitCommand(text) : undefined;
      const inner = words && expand(words, cwd, read, depth + 1);
      if (!inner) return undefined;
      read.push(path);
      for (const word of inner) expanded.push(word);
    }
  }
  return expanded;
}

/** Undefined for a command that cannot be cached. */
export function asWholeCommand(
  given: Omit<WholeCommand, 'line' | 'responseFiles'>,
  cwd: string,
): WholeCommand | undefined {
  const responseFiles: string[] = [];
  const words = expand(given.args, cwd, responseFiles);
  if (
    !words ||
    argumentsIn(words).some(({ name, value = '' }) =>
      NEVER_CACHED.test(/^-(?:Xclang|mllvm)$/.test(name) ? value : name),
    )
  )
    return undefined;
  const line = readCommandLine(words);
  return line && line.output !== '-' && !line.output.startsWith('/dev/')
    ? { ...given, line, responseFiles }
    : undefined;
}
