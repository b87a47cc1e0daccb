/** Which compiler builds a target, with which arguments, and what one that Defuse does not know reads. */
import { dirname, join } from 'node:path';
import type { Request } from '@defuse/compile';
import { findCompiler, dependenciesIn, findClang } from '@defuse/driver';
import { absolute, contentOf, realPathOf, statOf, UserError, withScratch, type Environment } from '@defuse/sys';
import type { FileTarget } from './project';

export function compilerOf({ compiler, cwd }: Pick<FileTarget, 'compiler' | 'cwd'>, env: Environment): string {
  const path = compiler === undefined ? findClang(env, cwd) : findCompiler(compiler, env, cwd);
  if (path !== undefined) return path;
  if (compiler !== undefined) throw new UserError(`the compiler '${compiler}' was not found`);
  throw new UserError(
    'no clang was found; install one (on Debian: apt install clang-19 llvm-19), or name it with --cc',
  );
}

/** IR is built for the target that it names, unless the flags name one. */
export async function argumentsOf(
  { input, args }: FileTarget,
  compiler: string,
  { cwd, env, run }: Request,
): Promise<readonly string[]> {
  const content = /\.(?:ll|bc)$/.test(input) && contentOf(absolute(cwd, input));
  if (!content || args.some((arg) => /^--?target/.test(arg))) return args;
  const disassembler = join(dirname(realPathOf(compiler) ?? compiler), 'llvm-dis');
  const isBitcode = content.toString('latin1', 0, 2) === 'BC';
  const text =
    isBitcode && statOf(disassembler) ? (await run(disassembler, ['-'], { cwd, env, input: content })).stdout : content;
  const triple = /^\s*target\s+triple\s*=\s*"([\w.-]+)"/m.exec(text.toString('latin1'))?.[1];
  return ['-Wno-override-module', ...(triple ? [`--target=${triple}`] : []), ...args];
}

/** From the dependency list that all compilers can write. A header that is missing is spelled as it was included. */
export function dependenciesOf(
  compiler: string,
  args: readonly string[],
  { cwd, env, run, signal }: Request,
): Promise<string[]> {
  const isOutput = (arg = ''): boolean => ['-o', '-MF', '-MT', '-MQ'].includes(arg);
  const rest = args.filter((arg, at) => !isOutput(arg) && !isOutput(args[at - 1]) && !/^-(?:c$|o|M)/.test(arg));
  return withScratch(env, async (folder) => {
    const list = join(folder, 'list');
    await run(compiler, [...rest, '-M', '-MG', '-MT', 'target', '-MF', list], { cwd, env, signal });
    const written = contentOf(list);
    return written ? dependenciesIn(written) : [];
  });
}
