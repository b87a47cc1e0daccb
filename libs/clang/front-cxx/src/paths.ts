/** A precompiled header makes the paths of its files absolute and plain, and they show in code and diagnostics. */
import { posix } from 'node:path';
import type { Clang } from '@defuse/driver';
import { realPathOf } from '@defuse/sys';
import { COLOUR } from './warnings';

const DESCRIBED_FILE = /!DIFile\(filename: "([^"]*)", directory: "([^"]*)"/g;

export function isRespelled(path: string): boolean {
  return !path.startsWith('/') || /\/\.?\//.test(path);
}

/** The names that the compiler may have for its working folder. */
function workingFolders({ cwd, scope }: Clang): string[] {
  return [...new Set([cwd, realPathOf(cwd) ?? cwd, scope.inputs.env['PWD'] ?? cwd])];
}

function withoutDots(path: string): string {
  return path.replace(/(?<=\/)\.?\/|^(?:\.\/+)+/g, '');
}

/** Gives files their own spellings back, and takes the preamble's own link out of each chain of includes. */
export function restoreDiagnostics(diagnostics: Buffer, respelled: readonly string[], clang: Clang): Buffer {
  const { input } = clang.invocation;
  const bytes = (text: string): string => Buffer.from(text).toString('latin1');
  const folders = workingFolders(clang);
  let text = diagnostics.toString('latin1');
  for (const path of text === '' ? [] : [input, ...respelled]) {
    const plain = withoutDots(path);
    for (const stored of path.startsWith('/') ? [plain] : folders.map((folder) => `${folder}/${plain}`)) {
      text = text.replaceAll(bytes(`${stored}:`), () => bytes(`${path}:`));
    }
  }
  const link = bytes(`In file included from ${input}:1:`);
  const lines = text.split('\n');
  const isExtra = (line: string, at: number): boolean =>
    line.replace(COLOUR, '') === link && !lines[at - 1]?.includes('In file included from');
  // The line may begin with the code that ends the colour of the one before it.
  const kept = lines.map((line, at) =>
    isExtra(line, at) ? line.slice(0, -link.length) : at + 1 < lines.length ? `${line}\n` : line,
  );
  return Buffer.from(kept.join(''), 'latin1');
}

/** Gives the files of the debug information their own spellings back. Undefined if a path shows anywhere else. */
export function restorePaths(ir: string, respelled: readonly string[], clang: Clang): string | undefined {
  if (respelled.length === 0) return ir;
  const { invocation, cwd } = clang;
  const folders = workingFolders(clang);
  const isMapped = invocation.options.some(({ name }) => /^-f(?:debug|macro)-prefix-map/.test(name));
  const isMendable = (path: string): boolean =>
    !isMapped && !path.startsWith('/') && !/[^ -~]|["\\]/.test(path + folders.join());
  const namesOf = (paths: readonly string[]): string[] =>
    paths.map((path) => posix.basename(path).replace(/.*(?:[^ -~]|["\\])/, ''));
  if (namesOf(respelled.filter((path) => !isMendable(path))).some((name) => ir.includes(name))) return undefined;

  const spellings = new Map(respelled.flatMap((path) => folders.map((folder) => [posix.join(folder, path), path])));
  const directory = invocation.value('-fdebug-compilation-dir') ?? cwd;
  const described = new Set(invocation.hasDebugInfo ? ir.match(DESCRIBED_FILE) : []);
  let hasTwin = false;
  const restore = (whole: string, name: string, folder: string): string => {
    const spelled = spellings.get(posix.resolve('/', folder, name));
    const own = spelled === undefined ? whole : `!DIFile(filename: "${spelled}", directory: "${directory}"`;
    // A header that is read again after the preamble would be two files.
    hasTwin ||= own !== whole && described.has(own);
    return own;
  };
  const restored = invocation.hasDebugInfo ? ir.replace(DESCRIBED_FILE, restore) : ir;
  const tails = respelled.map(withoutDots);
  const shows = (folder: string): boolean =>
    restored.includes(`${folder}/`) && tails.some((tail) => restored.includes(`${folder}/${tail}`));
  return hasTwin || folders.some(shows) ? undefined : restored;
}
