/** Asks the user's compiler what it would run. Its answer settles response files, defaults and `-march=native`. */
import { basename, extname } from 'node:path';
import type { Scope } from '@defuse/graph';
import { filesIn, runTraced, withoutFiles } from '@defuse/inputs';
import { absolute, contentOf, type Environment } from '@defuse/sys';
import type { Host } from './host';

export interface DriverCommand {
  /** An absolute path, whose last part picks the driver's mode as `clang++` does. */
  readonly compiler: string;
  readonly args: readonly string[];
  /** Whether diagnostics go to a terminal, which the driver cannot see through our pipe. */
  readonly isTerminal: boolean;
}

export interface DriverPlan {
  /** Clang's version, such as `19.1.7`. Empty for another compiler. */
  readonly version: string;
  readonly commands: readonly (readonly string[])[];
  /** The driver's own warnings and errors. */
  readonly diagnostics: string;
  readonly failed: boolean;
  /** The response files and configuration files that it read. */
  readonly optionFiles: readonly string[];
  /** The options in those files and in variables, roughly: a word that only looks like one is here too. */
  readonly hiddenOptions: readonly string[];
  /** Whether the compiler takes the tracer. */
  readonly isTraced: boolean;
}

interface StoredPlan extends DriverPlan {
  /** The arguments that it was made for, where their names cannot be swapped for others. */
  readonly onlyFor?: string;
}

const BANNER =
  /^(?:.*clang version .*|Target: .*|Thread model: .*|InstalledDir: .*|Build config: .*|.*onfiguration file.*: .*| \(in-process\)|)$/;
const PLAIN_NAME = /^[\w./+][\w./+-]*$/;

/** The driver reads these to tell the distribution. */
const DESCRIBES_THE_SYSTEM = /^\/(?:etc|usr\/lib)\/(?:[^/]*[-_](?:release|version)|env\.d\/.*)$/;

/** It differs between machines, whose processors `-march=native` asks about without reading a file. */
export const bootId = contentOf('/proc/sys/kernel/random/boot_id')?.toString();

export function wantsColour(isTerminal: boolean, env: Environment): boolean {
  return (
    isTerminal &&
    !env['NO_COLOR'] &&
    /^(?:ansi|cygwin|linux)$|^(?:screen|xterm|vt100|rxvt|tmux|alacritty)|color$/.test(env['TERM'] ?? '')
  );
}

/** Takes the commands out of what `-###` printed. Each is a line of quoted words, which may hold line breaks. */
function takeCommands(printed: string): { commands: string[][]; lines: string[] } {
  const [commands, lines]: [string[][], string[]] = [[], []];
  const closing = /["\\]/g;
  for (let at = 0; at < printed.length;) {
    const words: string[] = [];
    while (printed.startsWith(' "', at)) {
      closing.lastIndex = at + 2;
      while (closing.exec(printed)?.[0] === '\\') closing.lastIndex++;
      const end = closing.lastIndex || printed.length;
      words.push(printed.slice(at + 2, end - 1).replace(/\\([^])/g, '$1'));
      at = end;
    }
    const lineEnd = printed.indexOf('\n', at) + 1 || printed.length + 1;
    if (words.length > 0) commands.push(words);
    else lines.push(printed.slice(at, lineEnd - 1));
    at = lineEnd;
  }
  return { commands, lines };
}

async function askDriver(
  { compiler, args }: DriverCommand,
  colour: readonly string[],
  scope: Scope,
  host: Host,
): Promise<DriverPlan> {
  const { inputs, signal } = scope;
  const ask = (tracer?: string): ReturnType<typeof runTraced> =>
    runTraced(compiler, ['-###', ...colour, ...args], inputs, { ...host, tracer, signal });
  const tracer = await host.tracerFor(compiler);
  let ran = await ask(tracer);
  // A loader that cannot take the tracer says so among the diagnostics.
  const isTraced = ran.programs.length > 0;
  if (tracer && !isTraced) ran = await ask();
  const banner = ran.stderr.toString();
  const { commands, lines } = takeCommands(banner);
  for (const words of commands) {
    // A command line that is recorded in the object must be the user's.
    for (const [at, word] of words.entries())
      if (/^-(?:dwarf-debug-flags|record-command-line)$/.test(words[at - 1]))
        words[at] = word.replace([' -###', ...colour].join(' '), '');
  }
  // The driver only looks whether its inputs exist, and so does whoever takes its answer.
  inputs.include(withoutFiles(ran.reads, new Set(commands.map((words) => absolute(host.cwd, words.at(-1) as string)))));
  const [[program = compiler] = []] = commands;
  // A wrapper script may answer differently for reasons of its own.
  if (inputs.realPathOf(compiler) !== inputs.realPathOf(absolute(host.cwd, program))) inputs.markVolatile('unknown');

  const named = [
    ...args.flatMap((arg) => /^@(.*)/s.exec(arg)?.[1] ?? []),
    ...lines.flatMap((line) => /onfiguration file: (.*)/.exec(line)?.[1] ?? []),
  ];
  const read = isTraced ? [...filesIn(ran.reads).keys()] : named.map((path) => absolute(host.cwd, path));
  const optionFiles = read.filter((path) => !DESCRIBES_THE_SYSTEM.test(path));
  const texts = [
    ...optionFiles.map((path) => inputs.read(path)?.toString('latin1')),
    inputs.variable('CCC_OVERRIDE_OPTIONS'),
  ];
  const hiddenOptions = [
    ...new Set(
      texts
        .join(' ')
        .replace(/[\0"'\\]/g, '')
        .match(/(?<![\w.-])--?[\w#][\w#-]*/g),
    ),
  ];
  const diagnostics = lines.flatMap((line) => (BANNER.test(line) ? [] : `${line}\n`)).join('');
  const version = /clang version (\d+\.\d+\.\d+)/.exec(banner)?.[1] ?? '';
  const failed = ran.status !== 0 || diagnostics.includes('error: ');
  return { version, commands, diagnostics, failed, optionFiles, hiddenOptions, isTraced };
}

/** The file names of a plain compile, taken out so that one answer serves every file with the same flags. */
function takeNames(args: readonly string[]): { shape: string[]; names?: Record<string, string> } {
  const shape = [...args];
  const names: Record<string, string> = {};
  for (let at = 0; at < args.length; at++) {
    const isValue = ['-o', '-MF', '-MT'].includes(args[at]);
    const role = isValue ? args[at++] : /^[^-].*\.(?:c|cc|cpp|cxx)$/.test(args[at]) ? 'input' : undefined;
    if (role === undefined) continue;
    if (role in names || !PLAIN_NAME.test(args[at] ?? '')) return { shape: [...args] };
    names[role] = args[at];
    shape[at] = `\0${extname(args[at])}`;
  }
  const { input, '-o': output } = names;
  if (!input || !output?.endsWith('.o') || !args.includes('-c')) return { shape: [...args] };
  const dependencies = names['-MF'] ?? `${output.slice(0, -2)}.d`;
  const target = names['-MT'] ?? output;
  return {
    shape,
    names: { input, '-o': output, '-main-file-name': basename(input), '-dependency-file': dependencies, '-MT': target },
  };
}

function withNames(command: readonly string[], names: Record<string, string>): string[] {
  return command.map((word, at) =>
    at === command.length - 1 ? names['input'] : command[at - 1]?.[0] === '-' ? (names[command[at - 1]] ?? word) : word,
  );
}

function isSwappable(plan: DriverPlan, names: Record<string, string>): boolean {
  const [command] = plan.commands;
  const blanked = withNames(command, Object.fromEntries(Object.keys(names).map((role) => [role, ''])));
  const stems = Object.values(names).map((name) => `${basename(name).split('.')[0]}.`);
  const mentions = (word: string): boolean => stems.some((stem) => word.includes(stem));
  return (
    withNames(command, names).join('\0') === command.join('\0') && plan.diagnostics === '' && !blanked.some(mentions)
  );
}

/** Starting the driver costs as much as compiling a small file, so its answer to a plain compile serves all like it. */
export async function planCompile(command: DriverCommand, scope: Scope, host: Host): Promise<DriverPlan> {
  const { compiler, args, isTerminal } = command;
  const { shape, names } = takeNames(args);
  const colour = wantsColour(isTerminal, scope.inputs.env) ? ['-fdiagnostics-color=always'] : [];
  const { value } = await scope.ask<DriverPlan, StoredPlan>({
    name: 'driver',
    given: [compiler, host.cwd, shape, colour, bootId],
    run: (inner) => askDriver(command, colour, inner, host),
    async save(plan) {
      if (plan.failed || !/^-cc1(?:as)?$/.test(plan.commands[0]?.[1])) return undefined;
      // A link would go by temporary names, and by more of the machine than a compile.
      if (plan.commands.length > 1 && !args.includes('-c')) return undefined;
      return names && plan.commands.length === 1 && isSwappable(plan, names)
        ? plan
        : { ...plan, onlyFor: JSON.stringify(args) };
    },
    async load(plan) {
      if (plan.onlyFor !== undefined) return plan.onlyFor === JSON.stringify(args) ? plan : undefined;
      return names && { ...plan, commands: [withNames(plan.commands[0], names)] };
    },
  });
  return value;
}
