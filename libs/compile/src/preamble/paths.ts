/** A precompiled header makes the paths of its files absolute and plain, and they show in code and diagnostics. */
import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import type { Invocation } from '@defuse/llvm';
import type { Compilation } from '../compilation';

const DESCRIBED_FILE = /!DIFile\(filename: "([^"]*)", directory: "([^"]*)"/g;
// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;

export function isRespelled(path: string): boolean {
  return !path.startsWith('/') || /\/\.?\//.test(path);
}

/** Whether some diagnostic or note lies outside the main file, or speaks of a place in another. */
export function quotesHeaders(diagnostics: Buffer, { input }: Invocation): boolean {
  const lines = diagnostics.toString().replace(COLOUR, '').split('\n');
  const isForeign = (line: string): boolean => /\b(?:warning|note|remark): /.test(line) && !line.startsWith(`${input}:`);
  const speaksOfOther = (line: string): boolean => line.split(/\((?:lambda|unnamed|anonymous)[\w ]* at /).slice(1).some((rest) => !rest.startsWith(`${input}:`));
  return lines.some((line) => line.startsWith('In file included from') || isForeign(line) || speaksOfOther(line));
}

/** Gives the files of the debug information their own spellings back. Undefined if a path shows anywhere else. */
export function restorePaths(ir: string, respelled: readonly string[], { invocation, cwd, context }: Compilation): string | undefined {
  if (respelled.length === 0) return ir;
  const folders = [...new Set([cwd, realpathSync(cwd), context.env['PWD'] ?? cwd])];
  const isMapped = invocation.options.some(({ name }) => /^-f(?:debug|macro)-prefix-map/.test(name));
  const isMendable = (path: string): boolean => !isMapped && !path.startsWith('/') && !/[^ -~]|["\\]/.test(path + folders.join());
  const namesOf = (paths: readonly string[]): string[] => paths.map((path) => posix.basename(path).replace(/.*(?:[^ -~]|["\\])/, ''));
  if (namesOf(respelled.filter((path) => !isMendable(path))).some((name) => ir.includes(name))) return undefined;

  const spellings = new Map(respelled.flatMap((path) => folders.map((folder) => [posix.join(folder, path), path])));
  const directory = invocation.value('-fdebug-compilation-dir') ?? cwd;
  const restore = (whole: string, name: string, folder: string): string => {
    const spelled = spellings.get(posix.resolve('/', folder, name));
    return spelled === undefined ? whole : `!DIFile(filename: "${spelled}", directory: "${directory}"`;
  };
  const restored = invocation.hasDebugInfo ? ir.replace(DESCRIBED_FILE, restore) : ir;
  const tails = respelled.map((path) => path.replace(/(?<=^|\/)\.?\//g, ''));
  const shows = (folder: string): boolean => restored.includes(`${folder}/`) && tails.some((tail) => restored.includes(`${folder}/${tail}`));
  return folders.some(shows) ? undefined : restored;
}
