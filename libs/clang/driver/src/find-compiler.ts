import { basename } from 'node:path';
import { findExecutables, realPathOf, type Environment } from '@defuse/sys';

/** Whether Defuse, called by this name, stands for the compiler of that name. The client decides alike. */
export function isMasquerade(name: string): boolean {
  return /cc|\+\+|clang/.test(name) && !name.includes('defuse');
}

/**
 * The executable that a name stands for. Defuse itself is passed over, so that it never launches itself. Under a
 * masquerade so are other caches' links, which would in turn find ours.
 */
export function findCompiler(name: string, env: Environment, cwd: string, isMasked = false): string | undefined {
  const passedOver = isMasked ? ['defuse.js', 'ccache', 'sccache'] : ['defuse.js'];
  return findExecutables(name, env, cwd).find((path) => !passedOver.includes(basename(realPathOf(path) ?? path)));
}
