import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findExecutables, runProgram, statOf, type Environment } from '@defuse/sys';

/** Gives a name as the source spells it. */
export type Labeller = (name: string) => string;

/** Asks the demangler beside the compiler, or one on the path. Without one, names stay as the IR has them. */
export async function demangle(
  names: Iterable<string>,
  compiler: string | undefined,
  env: Environment,
): Promise<Labeller> {
  const mangled = [...new Set(names)].filter((name) => /^_[ZR][\w$.]+$/.test(name));
  const beside = compiler && statOf(compiler) ? [join(dirname(realpathSync(compiler)), 'llvm-cxxfilt')] : [];
  const [program] =
    mangled.length === 0
      ? []
      : [...beside, 'llvm-cxxfilt', 'c++filt'].flatMap((name) => findExecutables(name, env, '/'));
  const ran =
    program === undefined
      ? undefined
      : await runProgram(program, [], { input: `${mangled.join('\n')}\n`, env }).catch(() => undefined);
  const lines = ran?.status === 0 ? ran.stdout.toString().split('\n') : [];
  const labels = new Map(lines.length === mangled.length + 1 ? mangled.map((name, at) => [name, lines[at]]) : []);
  return (name) => labels.get(name) ?? name;
}
