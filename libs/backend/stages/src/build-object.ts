/** From an indexed module to an object: the stages, and then the merge. */
import type { IndexedModule } from '@defuse/debug-info';
import type { Invocation } from '@defuse/driver';
import { readElf } from '@defuse/elf';
import { Graph, type Scope } from '@defuse/graph';
import { displayName, Layout, liftLineNumbers, Unsplittable } from '@defuse/units';
import { assembleObject } from './merge-object';
import type { KeptPart, PreviousBuild } from './previous-build';
import { revisionOf, Stages, type BackEnd, type Notes, type Part, type StageOptions } from './stages';

export interface ObjectOptions extends Pick<StageOptions, 'onProgress'> {
  readonly previous?: PreviousBuild;
  /** Whether the next build may run in this process, and skip the planning of what did not change. */
  readonly keepsPlans: boolean;
}

export interface BuiltObject {
  readonly object: Buffer;
  /** How many the module defines. */
  readonly functions: number;
  /** The sorted names of those for which a stage ran. */
  readonly rebuilt: readonly string[];
  readonly graph: Graph;
  readonly passNotes: () => Promise<Notes[]>;
  /** For the next build. */
  readonly state: PreviousBuild;
}

/** A part that the last build had is neither read nor parsed again. */
async function readParts(parts: readonly Part[], previous?: PreviousBuild): Promise<Map<string, KeptPart>> {
  const kept = new Map<string, KeptPart>();
  const fresh = parts.filter(({ node: { key } }) => {
    const part = previous?.parts.get(key);
    return !(part && kept.set(key, part));
  });
  const bytes = await Promise.all(fresh.map(({ node }) => node.bytes()));
  fresh.forEach(({ node: { key } }, at) => kept.set(key, { key, bytes: bytes[at], object: readElf(bytes[at]) }));
  return kept;
}

function rebuiltNames({ rebuilds }: Graph, layout: Layout, stages: Stages): string[] {
  const names = rebuilds.flatMap(({ subject }) =>
    subject === '' ? stages.functionsInData().map(({ global }) => global.name) : subject,
  );
  return [...new Set(names)].map((name) => displayName(layout.globals.get(name)?.inputName ?? name)).sort();
}

/** Throws `Unsplittable`, `JobFailure` or `MergeError` on a doubt. */
export async function buildObject(
  { module, debug }: IndexedModule,
  invocation: Invocation,
  backEnd: BackEnd,
  scope: Scope,
  { previous, keepsPlans, onProgress }: ObjectOptions,
): Promise<BuiltObject> {
  // A listed pass is shown the constants as they are.
  const lifted = backEnd.passes.length === 0 ? liftLineNumbers(module) : undefined;
  const layout = new Layout(lifted?.module ?? module, invocation.level !== '0', !!backEnd.addressSanitizer);
  if (invocation.isSanitized && module.globals.some(({ name }) => name.startsWith('llvm.allow.')))
    throw new Unsplittable('it asks at compile time which checks are on');
  const graph = new Graph(scope, previous, keepsPlans ? revisionOf(layout, backEnd) : undefined);
  const stages = new Stages(layout, backEnd, graph, { signal: scope.signal, onProgress });
  const ordered = await stages.build();
  const parts = await readParts(ordered, previous);
  scope.signal?.throwIfAborted();
  const objects = ordered.map(({ owner, node }) => ({ owner, object: (parts.get(node.key) as KeptPart).object }));
  const { records, revision, derivations } = graph;
  return {
    object: assembleObject(
      layout,
      objects,
      invocation,
      debug?.unit.isUnwritten ? undefined : debug,
      lifted?.lineNumbers,
    ),
    functions: layout.functions.length,
    rebuilt: rebuiltNames(graph, layout, stages),
    graph,
    passNotes: () => stages.passNotes(),
    state: { records, revision, derivations, parts },
  };
}
