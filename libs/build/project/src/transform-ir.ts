/** IR to IR, with no LLVM: what `opt` does, and `build` from `.ll` to `.ll`. */
import { hash } from 'node:crypto';
import { basename, relative, resolve } from 'node:path';
import type { Services } from '@defuse/compile';
import type { Scope } from '@defuse/graph';
import type { Work } from '@defuse/history';
import type { OptimisedModule, OptimiseOptions, Pipeline, StageChange } from '@defuse/plugins';
import type { ProofLimits } from '@defuse/prover';
import { CODE_IDENTITY } from '@defuse/sys';
import type { FileTarget } from './project';
import { type ProofReport, provePasses } from './prove-passes';

/** What `--remarks`, `--check` and `--prove` print, and whether the result must be thrown away. */
export async function reportOn(
  { remarks, checks, proofs }: OptimisedModule & { proofs?: ProofReport },
  pipeline: Pipeline,
  cwd: string,
): Promise<ProofReport> {
  const { spellChecks, spellRemark } = await import('@defuse/plugins');
  const parts = [
    ...(pipeline.remarks ? remarks.map((remark) => spellRemark(remark, cwd)) : []),
    pipeline.check ? spellChecks(checks) : '',
    proofs?.text ?? '',
  ];
  const isRefuted = !!proofs?.isRefuted || checks.some(({ verdict }) => verdict === 'counter-example');
  return { text: parts.join(''), isRefuted };
}

export async function transformIr(
  source: Buffer,
  { cwd, input, output }: Pick<FileTarget, 'cwd' | 'input' | 'output'>,
  pipeline: Pipeline,
  scope: Scope,
  services: Services,
  { prove, ...options }: Pick<OptimiseOptions, 'printAfter' | 'placesRemarks'> & { readonly prove?: ProofLimits } = {},
): Promise<OptimisedModule & { work: Work; proofs?: ProofReport }> {
  const { store, background, isResident } = services;
  const { optimiseModule } = await import('@defuse/plugins');
  const general = `ir ${CODE_IDENTITY} ${basename(input)}`;
  const session = await store.session([`${general} ${relative(cwd, resolve(cwd, output))}`, general], isResident);
  try {
    const [inSession, changes] = [scope.with({ results: session }), [] as StageChange[]];
    const result = await optimiseModule(source, input, pipeline, {
      ...options,
      check: pipeline.check,
      version: CODE_IDENTITY,
      scope: inSession,
      onChange: prove && ((change) => changes.push(change)),
    });
    const proofs = prove && (await provePasses(changes, prove, inSession, services));
    const files = [{ path: resolve(cwd, input), hash: hash('sha256', source) }];
    return { ...result, proofs, work: { files, expanded: [], passes: pipeline.stages, ir: result.report } };
  } finally {
    background.defer(() => session.finish());
  }
}
