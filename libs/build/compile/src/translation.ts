/** What every front end gives: the compiler's IR, indexed. */
import { indexWithDebugInfo, type IndexedModule } from '@defuse/debug-info';
import { keyOf } from '@defuse/graph';
import { scanModule, type IndexMemo } from '@defuse/units';
import type { Compilation } from './compilation';
import type { Inputs } from './inputs';
import type { BuildResult } from './result';
import { CODE_IDENTITY } from './version';

export const EMIT_IR = ['-disable-llvm-passes', '-discard-value-names'];

export function indexIr(text: string, memo?: IndexMemo): IndexedModule {
  return indexWithDebugInfo(scanModule(text), memo);
}

/** Builds with one identity may lean on each other's front ends. */
export function identityOf({ state, toolchain, invocation, cwd }: Compilation): string {
  const flags = invocation.flags(({ name }) => name !== '-dependency-file' && name !== '-MT');
  return keyOf(CODE_IDENTITY, state.name, toolchain.identity, cwd, invocation.input, ...flags);
}

export interface Translation extends IndexedModule {
  readonly diagnostics: Buffer;
  readonly inputs: Inputs;
  readonly path: Pick<BuildResult, 'frontEnd' | 'frontEndReason'>;
  /** Prepares the next build's front end. It is called after this build's object is out. */
  remember?(): Promise<void>;
}

/** A faster way for one language. `translateInFull` takes the reason why it does not apply. */
export type FrontEnd = (
  compilation: Compilation,
  translateInFull: (reason: string) => Promise<Translation | undefined>,
) => Promise<Translation | undefined>;
