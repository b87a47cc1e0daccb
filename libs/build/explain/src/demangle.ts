import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findExecutables, runProgram, statOf, type Environment } from '@defuse/sys';

/** Gives a name as the source spells it. */
export type Labeller = (name: string) => string;

const MANGLED = /^_[ZR][\w$.\u0080-\u{10ffff}]{1,30000}$/u;

/** Names go as arguments, since on standard input a demangler ends one at its first letter beyond ASCII. */
const CHARACTERS_IN_A_COMMAND = 200_000;

function inBatches(names: readonly string[]): string[][] {
  const batches: string[][] = [];
  let size = 0;
  for (const name of names) (batches[Math.floor((size += name.length) / CHARACTERS_IN_A_COMMAND)] ??= []).push(name);
  return batches;
}

/** Asks the demangler beside the compiler, or one on the path. Without one, names stay as the IR has them. */
export async function demangle(
  names: Iterable<string>,
  compiler: string | undefined,
  env: Environment,
): Promise<Labeller> {
  const mangled = [...new Set(names)].filter((name) => MANGLED.test(name));
  const beside = compiler && statOf(compiler) ? [join(dirname(realpathSync(compiler)), 'llvm-cxxfilt')] : [];
  const [program] =
    mangled.length === 0
      ? []
      : [...beside, 'llvm-cxxfilt', 'c++filt'].flatMap((name) => findExecutables(name, env, '/'));
  const labels = new Map<string, string>();
  for (const batch of program === undefined ? [] : inBatches(mangled)) {
    const ran = await runProgram(program, batch, { env }).catch(() => undefined);
    const lines = ran?.status === 0 ? ran.stdout.toString().split('\n') : [];
    if (lines.length === batch.length + 1) batch.forEach((name, at) => labels.set(name, lines[at]));
  }
  return (name) => labels.get(name) ?? name;
}
