/** Where a change stopped spreading. */
import { listed } from '@defuse/wording';
import type { CompiledFile } from './compiled-file';
import type { Labeller } from './demangle';
import { stageTitle } from './ir-archive';

export interface Cutoff {
  readonly function: string;
  /** The last stage that had to run. */
  readonly stage: string;
  readonly reason: string;
  /** The callers that were not rebuilt. */
  readonly spared: readonly string[];
}

export function cutoffOf(file: CompiledFile, subject: string, label: Labeller): Cutoff | undefined {
  const ran = file.stepsOf.get(subject)?.filter(({ run }) => run) ?? [];
  if (!ran.some(({ changes }) => changes?.length)) return undefined;
  const last = ran[ran.length - 1];
  const untouched = (callers: ReadonlyMap<string, string[]>): string[] =>
    (callers.get(subject) ?? [])
      .filter((caller) => !file.stepsOf.has(caller))
      .map((caller) => file.nameOf(caller))
      .sort();
  const stage = stageTitle(last.stage);
  const spared = [...untouched(file.inliners), ...untouched(file.callers)];
  const names = listed(spared.map(label));
  const named = { function: file.nameOf(subject), stage, spared };
  if (last.run?.cutoff) {
    const hasMore = file.functions.get(subject)?.stages.at(-1)?.stage !== last.stage;
    const saved = [
      ...(hasMore ? ['its later stages'] : []),
      ...(names ? [`its caller${spared.length === 1 ? '' : 's'} ${names}`] : []),
    ].join(' and ');
    const result = stage === 'simplify' ? 'its simplified IR' : `its IR after ${stage}`;
    return saved === '' ? undefined : { ...named, reason: `${result} is the same as before, which spared ${saved}` };
  }
  if (spared.length === 0) return undefined;
  return {
    ...named,
    stage: 'simplify',
    reason: `${names} ${spared.length === 1 ? 'sees' : 'see'} only its declaration, which is the same as before`,
  };
}
