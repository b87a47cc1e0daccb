/** The program that makes a link's output, and its arguments. */
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findExecutables, realPathOf, UserError, type Environment } from '@defuse/sys';
import { compilerOf } from './compiler';
import type { LinkTarget } from './link-target';

export interface LinkCommand {
  readonly program: string;
  /** They end where the path of the output goes, and `after` follows it. */
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** The C++ driver also links the C++ library. */
function cxxDriverOf(compiler: string, { cwd }: LinkTarget, env: Environment): string[] {
  if (basename(compiler).includes('++')) return [compiler];
  const name = basename(compiler).replace(/clang|gcc|^cc$/, (word) => `${word === 'clang' ? word : word[0]}++`);
  const [sibling] = name.includes('++') ? findExecutables(join(dirname(compiler), name), env, cwd) : [];
  return sibling ? [sibling] : [compiler, '--driver-mode=g++'];
}

/** The compiler's own comes first, since it can index that release's bitcode. */
function archiverOf(compiler: string, { cwd }: LinkTarget, env: Environment): string {
  const real = realPathOf(compiler) ?? compiler;
  const own = basename(real).includes('clang') ? [join(dirname(real), 'llvm-ar')] : [];
  const [archiver] = [...own, 'ar', 'llvm-ar'].flatMap((name) => findExecutables(name, env, cwd));
  if (!archiver) throw new UserError('a static library needs llvm-ar or ar (on Debian: apt install binutils)');
  return archiver;
}

/** The loader finds each shared library from the folder of its user, so the tree can be moved as a whole. */
function runPathsOf({ cwd, output, libraries }: LinkTarget): string[] {
  const folderOf = (path: string): string => {
    const folder = dirname(resolve(realPathOf(cwd) ?? cwd, path));
    return realPathOf(folder) ?? folder;
  };
  const paths = libraries.flatMap((each) =>
    each.type === 'shared' ? relative(folderOf(output), folderOf(each.output)) : [],
  );
  return [...new Set(paths)].flatMap((path) => toLinker('-rpath', path === '' ? '$ORIGIN' : `$ORIGIN/${path}`));
}

/** `-Wl,` would cut a path at its commas. */
function toLinker(...args: string[]): string[] {
  return args.flatMap((arg) => ['-Xlinker', arg]);
}

export function linkCommandOf(target: LinkTarget, env: Environment): LinkCommand {
  const { type, output, isCxx, compileFlags, objects, libraries, flags } = target;
  const compiler = compilerOf(target, env);
  const asFile = (path: string): string => (/^[-@]/.test(path) ? `./${path}` : path);
  if (type === 'static')
    return { program: archiverOf(compiler, target, env), before: ['qcsD'], after: objects.map(asFile) };
  const [program, ...mode] = isCxx ? cxxDriverOf(compiler, target, env) : [compiler];
  return {
    program,
    before: [...mode, ...compileFlags, '-Wno-unused-command-line-argument', '-o'],
    after: [
      ...(type === 'shared' ? ['-shared', ...toLinker('-soname', basename(output))] : []),
      ...(compileFlags.some((flag) => flag.startsWith('-x')) ? ['-x', 'none'] : []),
      ...[...objects, ...libraries.map((each) => each.output)].map(asFile),
      ...runPathsOf(target),
      ...flags,
    ],
  };
}
