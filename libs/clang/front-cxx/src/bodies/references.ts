/**
 * Clang says how large the target of a reference is only once its class is complete, and a template's instance is not
 * until some body needs it. Where a partial compile knows less of a call than the whole file did, a body that it lacks
 * had completed the class by then, and still does.
 */
import { fingerprint, type Fragment, type Global, type Module } from '@defuse/units';
import { callSitesIn, type CallSite } from './calls';
import { SymbolGraph } from './symbol-graph';

/** A reference to a class that is not complete yet. */
export const INCOMPLETE_REFERENCE = /nonnull align 1(?! dereferenceable)\b/;
const REFERENCE = /nonnull align \d+(?: dereferenceable\(\d+\))?/g;

/** By callee, and for the function's own signature: each reference as the whole file has it. */
type Knowledge = ReadonlyMap<string, readonly string[]>;

const SIGNATURE = '@';

function sitesIn({ text }: Fragment): Omit<CallSite, 'isInvoke'>[] {
  const signature = { callee: SIGNATURE, instruction: text.split('\n', 1)[0], start: 0 };
  return [signature, ...callSitesIn(text).filter(({ callee }) => callee !== '')];
}

function knowledgeOf(partial: Fragment, whole: Fragment): Knowledge {
  const known = sitesIn(whole);
  const lacking = sitesIn(partial).flatMap(({ callee, instruction }, at) =>
    INCOMPLETE_REFERENCE.test(instruction) && known[at]?.callee === callee
      ? [[callee, known[at].instruction.match(REFERENCE) ?? []] as const]
      : [],
  );
  return new Map(lacking);
}

function completed(fragment: Fragment, knowledge: Knowledge): Fragment {
  let [text, copied] = ['', 0];
  for (const { callee, instruction, start } of sitesIn(fragment)) {
    const known = knowledge.get(callee);
    if (!known || known.length !== instruction.match(REFERENCE)?.length) continue;
    let at = -1;
    const complete = (own: string): string => (at++, INCOMPLETE_REFERENCE.test(own) ? known[at] : own);
    text += fragment.text.slice(copied, start) + instruction.replace(REFERENCE, complete);
    copied = start + instruction.length;
  }
  text += fragment.text.slice(copied);
  return { ...fragment, text, hash: fingerprint(fragment.shared.join('') + text) };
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
