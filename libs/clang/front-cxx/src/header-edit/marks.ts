/**
 * A probe emits an edited function before its callees, and so cannot mark it `nounwind`. Where the whole file did, it
 * had marked those callees by then. It still has, so the new body is marked too if it calls no others.
 */
import { fingerprint, SHARED, type Fragment, type Global, type Module } from '@defuse/units';
import { SymbolGraph } from '../bodies/symbol-graph';
import { attributesOf, isNounwind, throwersIn } from '../bodies/unwinding';

/** Undefined if a call has the same attributes as the function. */
function withAttributes(fragment: Fragment, old: string, id: string): Fragment | undefined {
  const at = fragment.shared.indexOf(old);
  if (fragment.text.match(new RegExp(`#${SHARED}${at}(?!\\d)`, 'g'))?.length !== 1 || fragment.shared.includes(id))
    return undefined;
  const shared = fragment.shared.with(at, id);
  return { ...fragment, shared, hash: fingerprint(shared.join('') + fragment.text) };
}

/** The two probes' modules, with the marks that the whole file has or will have on the functions that `picks`. */
export function withMarks(whole: SymbolGraph, probes: readonly Module[], picks: (name: string) => boolean): Module[] {
  const before = SymbolGraph.of(probes[0]);
  return probes.map((module) => {
    const [graph, shared] = [SymbolGraph.of(module), { ...module.shared }];
    const mark = (global: Global): Global => {
      const [known, old] = [whole, before].map(({ globals }) => globals.get(global.name));
      if (!global.traits || !known?.traits || !old?.definition || !picks(global.name) || !isNounwind(whole, known))
        return global;
      const [own, id] = [attributesOf(global), attributesOf(known)] as string[];
      const marked = throwersIn(before, old.definition).filter(Boolean);
      const isSure = throwersIn(graph, global.definition as Fragment).every((name) => marked.includes(name));
      if (!isSure || whole.module.shared[id].text.replace(' nounwind ', ' ') !== shared[own]?.text) return global;
      const [declaration, definition] = [global.declaration, global.definition as Fragment].map((each) =>
        withAttributes(each, own, id),
      );
      shared[id] = whole.module.shared[id];
      return declaration && definition ? { ...global, declaration, definition } : global;
    };
    return { ...module, globals: module.globals.map(mark), shared };
  });
}
