/** Reads a JSON compilation database. */
import { basename, dirname, join, resolve } from 'node:path';
import { statOf } from '@defuse/llvm';
import { readJson } from './json-file';
import { UserError } from './result';

export interface CompileCommand {
  readonly cwd: string;
  readonly file: string;
  readonly compiler: string;
  readonly args: readonly string[];
}

const LAUNCHERS = new Set(['defuse', 'defuse.js', 'ccache', 'sccache', 'distcc']);
const PIECE = /\s+|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|([^\s'"\\]+)/y;

/** Splits as a POSIX shell would, without expansions. Undefined if a quote is left open. */
export function splitCommand(command: string): string[] | undefined {
  const words: string[] = [];
  let inWord = false;
  for (PIECE.lastIndex = 0; PIECE.lastIndex < command.length; ) {
    const match = PIECE.exec(command);
    if (!match) return undefined;
    const text = match[1] ?? match[2]?.replace(/\\(["\\$`])/g, '$1') ?? match[3] ?? match[4];
    if (text !== undefined) words.push((inWord ? words.pop() : '') + text);
    inWord = text !== undefined;
  }
  return words;
}

export function databasePath(path: string): string {
  return statOf(path)?.isDirectory() ? join(path, 'compile_commands.json') : path;
}

export async function readCompileCommands(path: string): Promise<CompileCommand[]> {
  const entries = await readJson(path);
  if (!Array.isArray(entries)) throw new UserError(`${path}: expected a list of compile commands`);
  return entries.map((entry: Record<string, unknown> | null, index) => {
    const fault = (cause: string): UserError => new UserError(`${path}: entry ${index + 1} ${cause}`);
    const { directory = '.', file, command, arguments: listed } = entry ?? {};
    if (typeof file !== 'string') throw fault("has no 'file'");
    if (typeof directory !== 'string') throw fault("has a 'directory' that is no string");
    if (listed === undefined && typeof command !== 'string') throw fault(`(${file}) has neither 'arguments' nor 'command'`);
    const words: unknown = listed ?? splitCommand(command as string);
    if (words === undefined) throw fault(`(${file}) has a 'command' with an open quote`);
    if (!Array.isArray(words) || !words.every((word): word is string => typeof word === 'string')) throw fault(`(${file}) has 'arguments' that are no list of strings`);
    const [compiler, ...args] = words.slice(words.findIndex((word) => !LAUNCHERS.has(basename(word))));
    if (compiler === undefined) throw fault(`(${file}) has an empty command`);
    const cwd = resolve(dirname(path), directory);
    if (!statOf(cwd)?.isDirectory()) throw fault(`(${file}) names the directory '${cwd}', which does not exist`);
    return { cwd, file, compiler, args };
  });
}
