/** Reads a JSON compilation database. */
import { basename, dirname, join, resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import { faultAt, readJson, splitCommand, UserError } from '@defuse/sys';

export interface CompileCommand {
  readonly cwd: string;
  readonly file: string;
  readonly compiler: string;
  readonly args: readonly string[];
  /** Absent where the compiler chooses it. */
  readonly output?: string;
}

const LAUNCHERS = new Set(['defuse', 'defuse.js', 'ccache', 'sccache', 'distcc']);

export function databasePath(path: string, inputs: Inputs): string {
  return inputs.kindOf(path) === 'folder' ? join(path, 'compile_commands.json') : path;
}

/** A string says what is wrong with the entry. */
function commandOf(entry: Record<string, unknown> | null, folder: string, inputs: Inputs): CompileCommand | string {
  const { directory = '.', file, command, arguments: listed, output } = entry ?? {};
  if (typeof file !== 'string' || file === '') return "has no 'file'";
  if (typeof directory !== 'string') return `(${file}) has a 'directory' that is no string`;
  if ((listed ?? undefined) === undefined && typeof command !== 'string')
    return `(${file}) has neither 'arguments' nor 'command'`;
  const words: unknown = listed ?? splitCommand(command as string);
  if (words === undefined) return `(${file}) has a 'command' with an open quote`;
  if (!Array.isArray(words) || !words.every((word): word is string => typeof word === 'string'))
    return `(${file}) has 'arguments' that are no list of strings`;
  const start = words.findIndex((word) => !LAUNCHERS.has(basename(word)));
  if (start < 0) return `(${file}) names no compiler`;
  const [compiler, ...args] = words.slice(start);
  const cwd = resolve(folder, directory);
  if (inputs.kindOf(cwd) !== 'folder') return `(${file}) names the directory '${cwd}', which does not exist`;
  const at = args.findLastIndex((arg) => /^-o(?!bj)|^--output(?:=|$)/.test(arg));
  if (at < 0)
    return typeof output === 'string' && output !== ''
      ? { cwd, file, compiler, args: [...args, '-o', output], output }
      : { cwd, file, compiler, args };
  const named = args[at].replace(/^(?:--output=?|-o)/, '') || args[at + 1];
  return named === undefined
    ? `(${file}) has no path after its ${args[at]}`
    : { cwd, file, compiler, args, output: named };
}

export async function readCompileCommands(path: string, inputs: Inputs): Promise<CompileCommand[]> {
  inputs.hashOf(path);
  const entries = readJson(path);
  if (!Array.isArray(entries)) throw new UserError(`${path}: expected a list of compile commands`);
  const commands = entries.map((entry) => commandOf(entry, dirname(path), inputs));
  const faulty = commands.findIndex((command) => typeof command === 'string');
  if (faulty >= 0) throw faultAt(path, [faulty], `entry ${faulty + 1} ${commands[faulty] as string}`);
  return commands as CompileCommand[];
}
