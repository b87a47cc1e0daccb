/** The proofs that two modules need. */
import {
  GlobalAlias,
  type GlobalValue,
  GlobalVariable,
  indexModule,
  type IrModule,
  parseIndexedModule,
  Printer,
  type Source,
} from '@defuse/ir';
import { type Excerpt, longestWithBodies, ModuleExcerpts } from './excerpts';
import type { Verdict } from './prove';

export interface ProofLimits {
  /** How often each loop is unrolled. The default is 8. */
  readonly iterations?: number;
  /** For each proof. The default is 10. */
  readonly seconds?: number;
}

/** All that a verdict depends on. It is plain data, so that it can be hashed and sent to a thread. */
export interface ProofJob extends Required<ProofLimits> {
  readonly before: Excerpt;
  readonly after: Excerpt;
  readonly obstacle?: string;
}

export type FunctionProof = Verdict & {
  /** Without the `@`. */
  readonly functionName: string;
};

export interface ModuleProofOptions extends ProofLimits {
  /** The keys of the functions to prove, such as `@f`. By default, all that the original defines. */
  readonly functions?: readonly string[];
  /** Whether the change may rest on what a callee's body does, as inlining does. A function pass never sees one. */
  readonly mayUseCallees: boolean;
}

/** What a function can find out about a variable or an alias. */
function definitionOf(global: GlobalValue, printer: Printer): string {
  if (global instanceof GlobalAlias) return `${global.keyword} ${global.target && printer.typed(global.target)}`;
  if (!(global instanceof GlobalVariable)) return 'function';
  const { valueType, initializer, isThreadLocal, isInterposable, module } = global;
  return [
    module.dataLayout.allocSize(valueType),
    initializer && printer.typed(initializer),
    isThreadLocal,
    isInterposable,
  ].join();
}

/** The keys of the globals that the new module defines otherwise, and of those that lead to one. */
function changedGlobals(before: ModuleExcerpts, after: ModuleExcerpts): Set<string> {
  const [old, fresh] = [before, after].map(({ index }): IrModule => parseIndexedModule(index));
  const [oldPrinter, freshPrinter] = [new Printer(old), new Printer(fresh)];
  const originals = new Map(old.globals.map((global) => [global.reference, global]));
  const changed = new Set<string>();
  for (const global of fresh.globals) {
    const original = originals.get(global.reference);
    if (!original) continue;
    const isWeaker =
      global instanceof GlobalVariable &&
      ((global.align ?? Infinity) < (original.align ?? 1) ||
        global.isConstant !== (original as GlobalVariable).isConstant);
    if (isWeaker || definitionOf(original, oldPrinter) !== definitionOf(global, freshPrinter))
      changed.add(global.reference);
  }
  if (changed.size === 0) return changed;
  const holders = new Map<string, string[]>();
  for (const variable of after.index.entities.filter(({ kind }) => kind === 'global'))
    for (const named of after.namedBy(variable))
      (holders.get(named) ?? holders.set(named, []).get(named))?.push(variable.key);
  for (const key of changed) for (const holder of holders.get(key) ?? []) changed.add(holder);
  return changed;
}

/** Both modules must be valid. `prove` is called for all functions at once, and may answer from a cache. */
export function proveModules(
  beforeSource: Source,
  afterSource: Source,
  { functions, mayUseCallees, iterations = 8, seconds = 10 }: ModuleProofOptions,
  prove: (job: ProofJob, functionName: string) => Promise<Verdict>,
): Promise<FunctionProof>[] {
  const [before, after] = [beforeSource, afterSource].map((source) => new ModuleExcerpts(indexModule(source)));
  const changed = changedGlobals(before, after);
  const defined = ({ index }: ModuleExcerpts): Map<string, string> =>
    new Map(index.entities.filter(({ kind }) => kind === 'define').map(({ key, name }) => [key, name]));
  const [originals, results] = [defined(before), defined(after)];

  async function verdictOn(key: string, name: string): Promise<Verdict> {
    if (!results.has(key)) return { verdict: 'unknown', reason: 'the new module does not define it' };
    const attempt = async (roomForBodies: number): Promise<{ verdict: Verdict; omitsBodies: boolean }> => {
      const cuts = [before, after].map((module) => module.cut(key, roomForBodies));
      const [old, fresh] = cuts.map(({ text, dialect }): Excerpt => ({ text, dialect }));
      const differing = cuts.flatMap(({ globals }) => globals).find((global) => changed.has(global));
      const obstacle = differing && `the modules define ${differing} differently`;
      const isSame = old.text === fresh.text && !obstacle;
      return {
        verdict: isSame
          ? { verdict: 'proved' }
          : await prove({ before: old, after: fresh, obstacle, iterations, seconds }, name),
        omitsBodies: mayUseCallees && cuts.some(({ omitsBodies }) => omitsBodies),
      };
    };
    const alone = await attempt(0);
    if (!alone.omitsBodies || alone.verdict.verdict === 'proved') return alone.verdict;
    const { verdict, omitsBodies } = await attempt(longestWithBodies);
    if (omitsBodies && verdict.verdict === 'counter-example')
      return {
        verdict: 'unknown',
        reason: 'the two differ, but that may depend on callees that are too large to include',
      };
    return verdict;
  }

  return (functions ?? [...originals.keys()]).flatMap((key) => {
    const functionName = originals.get(key);
    return functionName === undefined
      ? []
      : verdictOn(key, functionName).then((verdict) => ({ ...verdict, functionName }));
  });
}
