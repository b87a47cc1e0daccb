/** Asks the user's compiler what it would run. Its answer settles response files, defaults and `-march=native`. */
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { keyOf, type Store } from '@defuse/graph';
import { runProgram, type Environment, stamp, stampsHold, type Stamps } from '@defuse/sys';

export interface DriverRequest {
  /** An absolute path, whose last part picks the driver's mode as `clang++` does. */
  readonly compiler: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** Whether diagnostics go to a terminal, which the driver cannot see through our pipe. */
  readonly terminal: boolean;
}

export interface DriverPlan {
  /** Clang's version, such as `19.1.7`. Empty for another compiler. */
  readonly version: string;
  readonly commands: readonly (readonly string[])[];
  /** The driver's own warnings and errors. */
  readonly diagnostics: string;
  readonly failed: boolean;
}

interface Remembered extends DriverPlan {
  readonly stamps: Stamps;
  /** The names that it was made for, where they cannot be swapped for others. */
  readonly onlyFor?: string;
}

const DRIVER_VARIABLES =
  /^(?:C\w*PATH|OBJC\w*PATH|PATH|PWD|SDKROOT|SOURCE_DATE_EPOCH|COLUMNS|CCC?_\w+|CLANG_\w+|RC_\w+|\w+_DEPLOYMENT_TARGET)$/;
const BANNER =
  /^(?:.*clang version .*|Target: .*|Thread model: .*|InstalledDir: .*|Build config: .*|.*onfiguration file.*: .*| \(in-process\)|)$/;
const PLAIN_NAME = /^[\w./+][\w./+-]*$/;

function wantsColour({ terminal, env }: DriverRequest): boolean {
  return (
    terminal &&
    !env['NO_COLOR'] &&
    /^(?:ansi|cygwin|linux)$|^(?:screen|xterm|vt100|rxvt|tmux|alacritty)|color$/.test(env['TERM'] ?? '')
  );
}

async function askDriver(request: DriverRequest): Promise<DriverPlan & { banner: string }> {
  const { compiler, args, cwd, env } = request;
  const colour = wantsColour(request) ? ['-fdiagnostics-color=always'] : [];
  const { status, stderr } = await runProgram(compiler, ['-###', ...colour, ...args], { cwd, env });
  const banner = stderr.toString();
  const commands: string[][] = [];
  const rest = banner.replace(/^(?: "(?:[^"\\]|\\[^])*")+$/gm, (line) => {
    const words = [...line.matchAll(/"((?:[^"\\]|\\[^])*)"/g)].map((match) => match[1].replace(/\\([^])/g, '$1'));
    // A command line that is recorded in the object must be the user's.
    const isRecorded = (at: number): boolean =>
      words[at - 1] === '-dwarf-debug-flags' || words[at - 1] === '-record-command-line';
    commands.push(words.map((word, at) => (isRecorded(at) ? word.replace([' -###', ...colour].join(' '), '') : word)));
    return '';
  });
  const diagnostics = rest
    .split('\n')
    .filter((line) => !BANNER.test(line))
    .map((line) => `${line}\n`)
    .join('');
  const version = /clang version (\d+\.\d+\.\d+)/.exec(banner)?.[1] ?? '';
  return { version, commands, diagnostics, failed: status !== 0 || diagnostics.includes('error: '), banner };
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

/** The files and folders that the driver's answer rests on, or undefined where they cannot be known. */
function groundsOf(
  { compiler, args, cwd }: DriverRequest,
  command: readonly string[],
  banner: string,
): string[] | undefined {
  // A wrapper script may answer differently for reasons of its own.
  if (realpathSync(compiler) !== realpathSync(resolve(cwd, command[0]))) return undefined;
  const lists = args.filter((arg) => arg.startsWith('@')).map((arg) => arg.slice(1));
  const configurations = [...banner.matchAll(/onfiguration file.*: (.*)/g)].map((match) => match[1]);
  const read = [...lists, ...configurations].map((path) => resolve(cwd, path));
  if (read.some((path) => /(?:^|\s)["']?@|=native/.test(readFileSync(path, 'latin1')))) return undefined;
  const sysroot = command.includes('-isysroot') ? command[command.indexOf('-isysroot') + 1] : '/';
  const installations = command.flatMap((word) => /^.*\/gcc(?:-cross)?\/[^/]+/.exec(word) ?? []);
  const forced = command
    .filter((_, at) => /^-include(?:-pch)?$/.test(command[at - 1]))
    .map((path) => path.replace(/\.[gp]ch$/, ''));
  const paths = [
    ...[compiler, dirname(compiler), dirname(realpathSync(compiler)), ...read, ...installations],
    ...['include', 'usr/include', 'usr/include/c++', 'usr/lib/gcc', 'usr/lib/gcc-cross'].map((folder) =>
      join(sysroot, folder),
    ),
    ...forced.flatMap((path) => [`${path}.pch`, `${path}.gch`]),
  ];
  return paths.map((path) => resolve(cwd, path));
}

function processorIdentity(args: readonly string[]): string {
  if (!args.some((arg) => arg.endsWith('=native'))) return '';
  try {
    return [
      ...new Set(
        readFileSync('/proc/cpuinfo', 'latin1').match(/^(?:model|flags|Features|CPU (?:part|implementer)).*/gm),
      ),
    ].join();
  } catch {
    return String(Math.random());
  }
}

/** Starting the driver costs as much as compiling a small file, so its answer to a plain compile is remembered. */
export async function planCompile(request: DriverRequest, store: Store): Promise<DriverPlan> {
  const { compiler, args, cwd, env } = request;
  const { shape, names } = takeNames(args);
  const variables = Object.keys(env)
    .filter((name) => DRIVER_VARIABLES.test(name))
    .sort()
    .map((name) => `${name}=${env[name]}`);
  const key = keyOf(
    'driver 1',
    JSON.stringify([compiler, cwd, shape, variables, wantsColour(request), processorIdentity(args)]),
  );
  const [stored] = await store.get([key]);
  const remembered = stored && (JSON.parse(stored.toString()) as Remembered);
  if (remembered && stampsHold(remembered.stamps)) {
    if (remembered.onlyFor === JSON.stringify(args)) return remembered;
    if (names && remembered.onlyFor === undefined)
      return { ...remembered, commands: [withNames(remembered.commands[0], names)] };
  }
  const { banner, ...plan } = await askDriver(request);
  const [command] = plan.commands;
  if (plan.failed || plan.commands.length !== 1 || command[1] !== '-cc1') return plan;
  let grounds: string[] | undefined;
  try {
    grounds = groundsOf(request, command, banner);
  } catch {
    // A response file that is a pipe, or gone, cannot be looked at again.
  }
  if (grounds) {
    const onlyFor = names && isSwappable(plan, names) ? undefined : JSON.stringify(args);
    const value: Remembered = { ...plan, stamps: stamp(grounds), onlyFor };
    await store.put([{ key, value: Buffer.from(JSON.stringify(value)) }]);
  }
  return plan;
}
