/**
 * A body can need a class complete and leave no function or description to show it. That reaches other code in two
 * ways: the class is described in full, and references to a template's instance are known to be dereferenceable.
 */
import { Doubt, wordsOf } from '@defuse/c-source';
import type { Module } from '@defuse/units';
import type { Instantiation } from '../trace';
import { INCOMPLETE_REFERENCE } from './references';
import { mangled, pathOfGlobal } from './symbols';

/** The unqualified name of each class that the IR lays out. A template comes once for each instance. */
export function classesIn(types: ReadonlyMap<string, string>): string[] {
  const names = [...types].flatMap(([name, layout]) =>
    layout === 'opaque' ? [] : (/(\w+)(?:<.*>)?(?:\.\d+)?"?$/.exec(name.replace(/\.base\b/, ''))?.[1] ?? []),
  );
  return structuredClone(names);
}

/** The names of all classes that may have been needed, among other words. `code` is the text that was compiled. */
export function mayNeed(classes: readonly string[], { globals }: Module, code = ''): Set<string> {
  return new Set([...classes, ...globals.flatMap((global) => pathOfGlobal(global)?.owner ?? []), ...wordsOf(code)]);
}

/** The classes that one partial compile instantiates and the other does not, or only at the end of the file. */
export interface Completions {
  readonly gained: readonly ClassName[];
  readonly lost: readonly ClassName[];
}

interface ClassName {
  /** Its own, and that of the innermost template among it and the classes around it. */
  readonly name: string;
  readonly template: string;
  /** The identifiers in that template's arguments. */
  readonly words: readonly string[];
}

/** The standard library's type traits. No code has an object of one. */
const TRAIT =
  /^std::(?:\w+::)*_*(?:(?:is|has|and|or|not|enable_if|conditional|remove|add|decay|make|common|invoke_result)(?:_\w*)?|\w+_traits)</;

function parseName(qualified: string): ClassName {
  let [depth, bare, template, inner] = [0, '', '', ''];
  for (const character of qualified) {
    if (character === '<' && depth++ === 0) [template, inner] = [/\w*$/.exec(bare)?.[0] ?? '', ''];
    if (depth > 0) inner += character;
    else bare += character;
    if (character === '>') depth--;
  }
  return { name: /\w*$/.exec(bare)?.[0] ?? '', template, words: inner.match(/\b[A-Za-z_]\w*/g) ?? [] };
}

export function completionsOf(before: readonly Instantiation[], after: readonly Instantiation[]): Completions {
  const alone = (made: readonly Instantiation[], others: readonly Instantiation[]): ClassName[] => {
    const known = new Map(others.map(({ name, isLate }) => [name, isLate]));
    const isAlone = ({ name, isLate, isFunction }: Instantiation): boolean =>
      !isFunction && (!known.has(name) || (!isLate && known.get(name) === true)) && !TRAIT.test(name);
    return made.filter(isAlone).map(({ name }) => parseName(name));
  };
  return { gained: alone(after, before), lost: alone(before, after) };
}

/** Whether the debug information may have this name for one of the classes. It spells default arguments too. */
export function mayDescribe(classes: readonly ClassName[], described: string): boolean {
  return classes.some(({ name, template, words }) =>
    name === template
      ? described.startsWith(`${name}<`) && words.every((word) => described.includes(word))
      : described === name,
  );
}

/**
 * Throws if the edit may be the first or the last to instantiate a class that other code takes by reference. `before`
 * and `after` are the classes that the partial compiles lay out.
 */
export function checkInstances(
  before: readonly string[],
  after: readonly string[],
  { gained, lost }: Completions,
  { globals }: Module,
): void {
  const laidOut = new Map<string, number>();
  for (const name of before) laidOut.set(name, (laidOut.get(name) ?? 0) - 1);
  for (const name of after) laidOut.set(name, (laidOut.get(name) ?? 0) + 1);
  const counted = (classes: readonly ClassName[], count: number): [string, number][] =>
    [...new Set(classes.map(({ template }) => template))].map((name) => [name, count]);
  const counts = [...laidOut, ...counted(gained, 1), ...counted(lost, -1)];
  for (const [name, count] of counts) {
    if (count === 0) continue;
    const instance = `${mangled(name)}I`;
    const isAffected = globals.some(({ name: symbol, declaration: { text } }) => {
      if (count < 0) return symbol.includes(instance) && text.includes(' dereferenceable(');
      const at = text.search(INCOMPLETE_REFERENCE);
      // A symbol does not spell the type that is returned.
      return at >= 0 && (symbol.includes(instance) || at < text.indexOf('@'));
    });
    if (isAffected) throw new Doubt(`the edit may change which instances of ${name} are complete`);
  }
}
