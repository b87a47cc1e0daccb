/**
 * A compile compares itself with the file's last compile. After an undo the user saw another state than that, so
 * its notes are set beside that state here, and what only the undone edit had changed is left out.
 */
import type { Change, Store } from '@defuse/graph';
import { compareBases, StoredMap } from '@defuse/history';
import type { FunctionNote, Notes, Step, TextNote } from '@defuse/history';
import { CALLEE_ROLES } from './causes';

export interface Rebased {
  readonly notes: Notes;
  readonly steps: readonly Step[] | undefined;
  /** The functions whose results differ between the two states. */
  readonly differing: readonly string[];
}

const TEXT_ROLES = new Set(['body', 'linkage', 'reads', 'names', 'defines', 'table']);
const TOOL_KINDS = new Set(['defuse', 'compiler', 'flag']);

export async function rebase(
  store: Store,
  notes: Notes,
  steps: readonly Step[] | undefined,
  before: Notes,
): Promise<Rebased> {
  const [oldFunctions, functions] = await Promise.all(
    [before, notes].map(({ maps }) => new StoredMap<FunctionNote>(store, maps?.functions).all()),
  );
  const texts = [before, notes].map(({ maps }) => new StoredMap<TextNote>(store, maps?.texts));
  const changes = compareBases(before.basis, notes.basis);
  const keysOf = (note?: FunctionNote): string | undefined => note?.stages.map(({ key }) => key).join();
  const differs = (subject: string): boolean => keysOf(oldFunctions.get(subject)) !== keysOf(functions.get(subject));
  const isReal = async ({ role, name }: Change): Promise<boolean> => {
    if (role === 'tool') return changes.some(({ kind }) => TOOL_KINDS.has(kind));
    if (CALLEE_ROLES.has(role)) return differs(name);
    if (!TEXT_ROLES.has(role)) return true;
    const [old, current] = await Promise.all(texts.map((map) => map.get(name)));
    return JSON.stringify(old) !== JSON.stringify(current);
  };
  const narrowed = async (step: Step): Promise<Step> => {
    const verdicts = await Promise.all(step.changes?.map(isReal) ?? []);
    return step.changes ? { ...step, changes: step.changes.filter((_, at) => verdicts[at]) } : step;
  };
  const relevant = steps?.filter(({ run, subject }) => run || differs(subject));
  const narrow = relevant && (await Promise.all(relevant.map(narrowed)));
  const explained = new Set(narrow?.filter((step) => step.changes?.length).map(({ subject }) => subject));
  return {
    notes: { ...notes, changes, mapsBefore: before.maps },
    // Where nothing would be left, the comparison with the undone state is the only one that there is.
    steps: narrow?.map((step, at) => (explained.has(step.subject) ? step : (relevant as Step[])[at])),
    differing: [...functions.keys()].filter(differs),
  };
}
