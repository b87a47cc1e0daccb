/** IR to IR, with no LLVM: what `opt` does, and `build` from `.ll` to `.ll`. */
import { hash } from 'node:crypto';
import { basename, relative, resolve } from 'node:path';
import type { Services } from '@defuse/compile';
import type { Scope } from '@defuse/graph';
import type { Work } from '@defuse/history';
import type { OptimisedModule, OptimiseOptions, Pipeline } from '@defuse/plugins';
import { CODE_IDENTITY } from '@defuse/sys';
import type { FileTarget } from './project';

export async function transformIr(
  source: Buffer,
  { cwd, input, output }: Pick<FileTarget, 'cwd' | 'input' | 'output'>,
  pipeline: Pipeline,
  scope: Scope,
  { store, background, isResident }: Services,
  options: Omit<OptimiseOptions, 'scope' | 'version'> = {},
): Promise<OptimisedModule & { work: Work }> {
  const { optimiseModule } = await import('@defuse/plugins');
  const general = `ir ${CODE_IDENTITY} ${basename(input)}`;
  const session = await store.session([`${general} ${relative(cwd, resolve(cwd, output))}`, general], isResident);
  try {
    const result = await optimiseModule(source, input, pipeline, {
      ...options,
      version: CODE_IDENTITY,
      scope: scope.with({ results: session }),
    });
    const files = [{ path: resolve(cwd, input), hash: hash('sha256', source) }];
    return { ...result, work: { files, expanded: [], passes: pipeline.stages, ir: result.report } };
  } finally {
    background.defer(() => session.finish());
  }
}
