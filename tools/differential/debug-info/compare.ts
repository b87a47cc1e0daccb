/** Holds an object's DWARF against clang's for the same source and flags. */
import { run } from '@defuse/testing';
import { factsOf } from './facts';

export interface Comparison {
  /** How many of clang's facts about the source were looked for. */
  readonly source: number;
  /** The same for its facts about code, in the functions that have the same instructions in both objects. */
  readonly code: number;
  readonly faults: readonly string[];
}

/** Optimisers that took different ways to the same instructions may keep different notes on some. */
const OPTIMISED_AGREEMENT = 0.95;

/** What `llvm-dwarfdump --verify` says beyond its progress, and beyond a warning that clang's objects get too. */
export function verify(object: string): string {
  return run('llvm-dwarfdump-22', ['--verify', object])
    .stdout.replace(/^(?:Verifying|warning: .* is a duplicate of file_names\[0\]).*\n/gm, '')
    .trim();
}

const subjectOf = (fact: string): string => fact.slice(0, fact.indexOf('\t'));

/**
 * Clang leaves some callees nameless, and so the owners of inlined functions' statics. It gives the members of
 * `va_list` the line of its first use. The merge does neither.
 */
const isQuirk = (fact: string): boolean => /\/subprogram [/\t ]|^\/structure "__va_list(?:_tag)?"/.test(fact);

export function compareWithClang(ourObject: string, theirObject: string, isOptimised: boolean): Comparison {
  const [ours, theirs] = [factsOf(ourObject), factsOf(theirObject)];
  const verdict = verify(ourObject);
  const faults = verdict === 'No errors.' ? [] : [verdict];

  // Which variables keep their storage, and which functions their signatures, is for the optimiser to decide.
  const settled = (fact: string): string =>
    isOptimised ? fact.replace(/ location=\S+| calling_convention=DW_CC_nocall/g, '') : fact;
  const known = new Set([...ours.source].map(settled));
  const subjects = new Set([...known].map(subjectOf));
  const expected = [...theirs.source]
    .map(settled)
    .filter((fact) => !isQuirk(fact) && (!isOptimised || subjects.has(subjectOf(fact))));
  // A callee in another file is known by its name alone.
  const isCallee = (fact: string): boolean => isOptimised && /^\/subprogram [^/]*\t.* declaration=true/.test(fact);
  for (const fact of expected) if (!known.has(fact) && !isCallee(fact)) faults.push(`missing: ${fact}`);

  const alike = [...theirs.instructions]
    .filter(([name, text]) => ours.instructions.get(name) === text)
    .map(([name]) => name);
  const placed = alike.flatMap((name) =>
    [...(theirs.code.get(name) ?? [])].filter((fact) => !isQuirk(fact)).map((fact) => ({ name, fact })),
  );
  const lost = placed.filter(({ name, fact }) => !ours.code.get(name)?.has(fact));
  if (lost.length > (isOptimised ? placed.length * (1 - OPTIMISED_AGREEMENT) : 0))
    faults.push(...lost.map(({ fact }) => `missing: ${fact}`));
  return { source: expected.length, code: placed.length, faults };
}
