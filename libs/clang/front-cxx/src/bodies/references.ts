/**
 * Clang says how large the target of a reference is only once its class is complete, and a template's instance is not
 * until some body needs it. Where a partial compile knows less of a call than the whole file did, a body that it lacks
 * had completed the class by then, and still does.
 */
import { fingerprint, NAME, type Fragment, type Global, type Module } from '@defuse/units';
import { SymbolGraph } from './symbol-graph';

/** A reference to a class that is not complete yet. */
export const INCOMPLETE_REFERENCE = /nonnull align 1(?! dereferenceable)\b/;
const REFERENCE = /nonnull align \d+(?: dereferenceable\(\d+\))?/g;
const CALL = new RegExp(`^(?:define|declare| {2}(?:%\\d+ = )?(?:call|invoke)) [^@\\n]*@(${NAME})\\(.*`, 'gm');

/** By callee, or for the function's own signature by the empty name: each of its references as the whole file has it. */
type Knowledge = ReadonlyMap<string, readonly string[]>;

const calleeIn = (line: string, name: string): string => (line[0] === ' ' ? name : '');

function knowledgeOf(partial: Fragment, whole: Fragment): Knowledge {
  const [own, known] = [partial, whole].map(({ text }) => [...text.matchAll(CALL)]);
  const lacking = own.flatMap(([line, name], at) =>
    INCOMPLETE_REFERENCE.test(line) && known[at]?.[1] === name
      ? [[calleeIn(line, name), known[at][0].match(REFERENCE) ?? []] as const]
      : [],
  );
  return new Map(lacking);
}

function completed(fragment: Fragment, knowledge: Knowledge): Fragment {
  const text = fragment.text.replace(CALL, (line, name: string) => {
    const known = [...(knowledge.get(calleeIn(line, name)) ?? [])];
    if (known.length !== line.match(REFERENCE)?.length) return line;
    return line.replace(
      REFERENCE,
      (own) => (INCOMPLETE_REFERENCE.test(own) ? known.shift() : (known.shift(), own)) as string,
    );
  });
  return text === fragment.text ? fragment : { ...fragment, text, hash: fingerprint(fragment.shared.join('') + text) };
}

/** The two partial compiles' modules, with what the whole file knows in the functions that `picks`. */
export function withCompleteReferences(
  whole: Module,
  [before, after]: readonly Module[],
  picks: (name: string) => boolean,
): Module[] {
  const learnt = new Map<string, Knowledge>();
  for (const { name, traits, definition } of before.globals) {
    const known = SymbolGraph.of(whole).globals.get(name)?.definition;
    if (!traits || !definition || !known || known.hash === definition.hash) continue;
    if (INCOMPLETE_REFERENCE.test(definition.text) && picks(name)) learnt.set(name, knowledgeOf(definition, known));
  }
  const complete = (global: Global): Global => {
    const [knowledge, { declaration, definition }] = [learnt.get(global.name), global];
    return knowledge && definition
      ? { ...global, declaration: completed(declaration, knowledge), definition: completed(definition, knowledge) }
      : global;
  };
  return [before, after].map((each) => (learnt.size === 0 ? each : { ...each, globals: each.globals.map(complete) }));
}
