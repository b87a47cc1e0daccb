/** Reads a JSON compilation database. */
import { basename, dirname, join, resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import { UserError } from '@defuse/sys';
import { faultAt, readJson } from './json-file';

export interface CompileCommand {
  readonly cwd: string;
  readonly file: string;
  readonly compiler: string;
  readonly args: readonly string[];
  /** Absent where the compiler chooses it. */
  readonly output?: string;
}

const LAUNCHERS = new Set(['defuse', 'defuse.js', 'ccache', 'sccache', 'distcc']);
const PIECE = /\s+|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\(\r\n|[^])|([^\s'"\\]+)/y;

/** Splits as a POSIX shell would, without expansions. Undefined if a quote is left open. */
export function splitCommand(command: string): string[] | undefined {
  const words: string[] = [];
  let inWord = false;
  for (PIECE.lastIndex = 0; PIECE.lastIndex < command.length;) {
    const match = PIECE.exec(command);
    if (!match) return undefined;
    if (match[3] === '\n' || match[3] === '\r\n') continue;
    const text = match[1] ?? match[2]?.replace(/\\(?:\n|(["\\$`]))/g, '$1') ?? match[3] ?? match[4];
    if (text !== undefined) words.push((inWord ? words.pop() : '') + text);
    inWord = text !== undefined;
  }
  return words;
}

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
  const entries = await readJson(path, inputs);
  if (!Array.isArray(entries)) throw new UserError(`${path}: expected a list of compile commands`);
  const commands = entries.map((entry) => commandOf(entry, dirname(path), inputs));
  const faulty = commands.findIndex((command) => typeof command === 'string');
  if (faulty >= 0) throw await faultAt(path, [faulty], `entry ${faulty + 1} ${commands[faulty] as string}`);
  return commands as CompileCommand[];
}
