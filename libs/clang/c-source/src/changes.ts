/**
 * Which names an edit outside function bodies gives another meaning. A body can reach a declaration only by a chain of
 * identifiers, so a change passes to every declaration that spells a changed name, and from there to the bodies.
 */
import { DEFINED } from './cut';
import { declaratorsOf, namesDeclaredBy, plainTokens } from './declarators';
import { differences } from './differences';
import { Doubt } from './doubt';
import { mayRename, Mentions } from './outline';

export interface Changes {
  /** The places of the new items. */
  readonly added: ReadonlySet<number>;
  readonly removed: readonly string[];
  /** The functions, variables, types and enumerators. */
  readonly names: ReadonlySet<string>;
  /** Those of them that are no functions. */
  readonly described: ReadonlySet<string>;
  /** Those whose symbols may have other names. They are only declared. */
  readonly renamed: ReadonlySet<string>;
  /** With the macros that expand them. */
  readonly macros: ReadonlySet<string>;
  /** A macro or an included file changed, so any line may now be read differently. */
  readonly preprocessesDifferently: boolean;
  readonly changesTypes: boolean;
}

const MACRO = /^#(?:define|undef) ([^ (]+)/;
const NAMES_A_SYMBOL = /\b_*(?:alias|ifunc|weakref)_*\b/;
/** With these a declaration may take more from a function than its address. */
const BORROWS =
  /=|typeof|sizeof|alignof|_Generic|__builtin|__auto_type|\b_*(?:alias|ifunc|weakref|enable_if|diagnose_if)_*\b/i;
const DECLARES_NOTHING = /^(?:__extension__ )?(?:_Static_assert\b|static_assert\b|;$)/;

function macrosReachedBy(changed: readonly string[], items: readonly string[]): Set<string> {
  const macros = new Set(changed.flatMap((item) => MACRO.exec(item)?.[1] ?? []));
  if (macros.size === 0) return macros;
  const definitions = items.filter((item) => item.startsWith('#define'));
  const texts = new Mentions(definitions.map((item) => item.slice('#define'.length)));
  for (const name of macros)
    for (const at of texts.all(name)) macros.add((MACRO.exec(definitions[at]) as RegExpExecArray)[1]);
  return macros;
}

/** The tags that an item is the first to spell, and so declares. */
function firstTagsOf(declared: Mentions, index: number): string[] {
  const tokens = plainTokens(declared.items[index]);
  return tokens.filter(
    (token, at) =>
      /^(?:struct|union|enum)$/.test(tokens[at - 1]) && token !== '{' && declared.firstAsTag(token) >= index,
  );
}

export interface Suspicions {
  /** Whether an item that both lists hold, at these places, is not where the edit should have put it, and that shows. */
  readonly isDisplaced?: (old: number, now: number) => boolean;
  /** Types and constants that count as changed. */
  readonly names?: readonly string[];
}

export function changesBetween(old: readonly string[], declared: Mentions, suspicions: Suspicions = {}): Changes {
  const { items } = declared;
  const [gone, added, displaced]: number[][] = [[], [], []];
  let [left, right] = [0, 0];
  for (const next of [...differences(old, items), { from: old.length, removed: 0, added: 0 }]) {
    for (; left < next.from; left++, right++) if (suspicions.isDisplaced?.(left, right)) displaced.push(right);
    for (let count = next.removed; count > 0; count--) gone.push(left++);
    for (let count = next.added; count > 0; count--) added.push(right++);
  }
  const removed = gone.map((at) => old[at]);
  const changed = [...removed, ...added.map((at) => items[at])];
  const directives = changed.filter((item) => item[0] === '#');
  if (directives.some((item) => item.startsWith('#line')))
    throw new Doubt('a #line directive came, went or names another file');
  if (directives.some((item) => !MACRO.test(item) && !item.startsWith('#include'))) throw new Doubt('a pragma changed');

  const [names, described, renamed, met] = [0, 1, 2, 3].map(() => new Set<string>());
  let changesTypes = false;
  const pending: string[] = [];
  const reach = (item: string, tags: readonly string[] = []): void => {
    if (met.has(item) && tags.length === 0) return;
    met.add(item);
    const text = item.endsWith(DEFINED) ? item.slice(0, -DEFINED.length) : item;
    const { functions, variables, types } = namesDeclaredBy(text);
    const own = [...functions, ...variables, ...types, ...tags];
    const labelled = mayRename(item) ? declaratorsOf(text) : [];
    const definesVariable = labelled.some(({ parameters }) => !parameters) && !/^extern [^=]*$/.test(item);
    if (NAMES_A_SYMBOL.test(item) || definesVariable || (own.length === 0 && !DECLARES_NOTHING.test(item)))
      throw new Doubt('an alias, an assembler name or assembly changed');
    for (const { name } of labelled) renamed.add(name);
    changesTypes ||= types.length + tags.length > 0;
    for (const name of own) {
      const isFunction = functions.includes(name);
      if (!(isFunction ? names : described).has(name)) pending.push(name);
      names.add(name);
      if (!isFunction) described.add(name);
    }
  };
  const before = new Mentions(old);
  for (const at of gone) if (old[at][0] !== '#') reach(old[at], firstTagsOf(before, at));
  for (const at of added) if (items[at][0] !== '#') reach(items[at], firstTagsOf(declared, at));
  for (const at of displaced) reach(items[at]);
  for (const name of suspicions.names ?? []) for (const at of declared.all(name)) reach(items[at]);
  for (const name of pending)
    for (const at of declared.all(name)) if (described.has(name) || BORROWS.test(items[at])) reach(items[at]);
  return {
    added: new Set(added),
    removed,
    names,
    described,
    renamed,
    macros: macrosReachedBy(directives, items),
    preprocessesDifferently: directives.length > 0,
    changesTypes,
  };
}
