import { findExecutables, INSTALLATION, realPathOf, type Environment } from '@defuse/sys';

/** The executable that a name stands for. Defuse itself is passed over, so that it never launches itself. */
export function findCompiler(name: string, env: Environment, cwd: string): string | undefined {
  return findExecutables(name, env, cwd).find((path) => realPathOf(path) !== `${INSTALLATION}/defuse.js`);
}
