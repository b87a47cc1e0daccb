/** Compares the preprocessed form of a blanked file with the last build's outline, and makes the next outline. */
import { isStubText } from './blank';
import { DEFINED, type Anchor, type Cut } from './cut';
import { declaratorsOf, plainTokens } from './declarators';
import { Doubt } from './doubt';
import { wordsOf } from './lexer';
import { hashOfBody, LineCursor, macrosAmong, mayRename, Mentions, readDefinition, staticVariablesOf } from './outline';
import type { Definition, Outline, OutlineOptions, Texts } from './outline';
import type { Relocation } from './relocate';

export interface Comparison {
  readonly outline: Outline;
  /** The functions that are new, or whose text changed. */
  readonly edited: readonly string[];
  /** The functions and variables whose definitions or prototypes came, went, moved or changed. */
  readonly redeclared: ReadonlySet<string>;
}

/** Blanked functions whose heads turned out to be new. The comparison needs their bodies. */
export interface Unblank {
  readonly unblank: readonly string[];
}

/** The items that only one list holds, by their places. A function that moved counts as gone and as new. */
function differences(old: readonly string[], now: readonly string[]): [removed: number[], added: number[]] {
  let [oldEnd, newEnd] = [old.length, now.length];
  while (oldEnd > 0 && newEnd > 0 && old[oldEnd - 1] === now[newEnd - 1]) [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  const [removed, added]: number[][] = [[], []];
  for (let [left, right] = [0, 0]; left < oldEnd || right < newEnd;) {
    if (left < oldEnd && right < newEnd && old[left] === now[right]) [left, right] = [left + 1, right + 1];
    else if (left === oldEnd) added.push(right++);
    else if (right === newEnd) removed.push(left++);
    else {
      const distance = (list: readonly string[], from: number, item: string): number =>
        (list.indexOf(item, from) + 1 || Infinity) - from;
      if (distance(now, right, old[left]) < distance(old, left, now[right])) added.push(right++);
      else removed.push(left++);
    }
    if (removed.length + added.length > 200) throw new Doubt('many declarations changed');
  }
  return [removed, added];
}

/** The names that an item declares, where it can come or go and touch only the functions that spell those names. */
function namesOfLooseItem(items: readonly string[], index: number): string[] {
  const item = items[index];
  if (item.startsWith('#include')) throw new Doubt('the included files changed');
  if (item[0] === '#') throw new Doubt(/^#(?:define|undef)/.test(item) ? 'a macro changed' : 'a pragma changed');
  const text = item.endsWith(DEFINED) ? item.slice(0, -DEFINED.length) : item;
  const tokens = plainTokens(text);
  const names = declaratorsOf(text).map(({ name }) => name);
  const isTag = (token: string | undefined): boolean => token === 'struct' || token === 'union' || token === 'enum';
  const definesType = tokens.some(
    (token, at) => token === '{' && (isTag(tokens[at - 1]) || isTag(tokens[at - 2]) || tokens.includes('enum')),
  );
  const declared = new Mentions(items);
  const declaresTag = tokens.some((token, at) => isTag(tokens[at - 1]) && declared.first(token) >= index);
  if (tokens.includes('typedef') || definesType || declaresTag) throw new Doubt('a type changed');
  if (names.length === 0 || mayRename(item) || /\b_*(?:alias|ifunc|weakref)_*\b/.test(item))
    throw new Doubt('a declaration changed');
  for (const name of names) {
    // Another declaration may take its type or its value from this one, and pass that on under another name.
    const borrows = (other: string): boolean =>
      other !== item &&
      other[0] !== '#' &&
      other.includes(name) &&
      wordsOf(other).has(name) &&
      !passesNothingOn(other, name, item);
    if (items.some(borrows)) throw new Doubt(`a declaration depends on ${name}, which changed`);
  }
  return names;
}

function passesNothingOn(other: string, name: string, item: string): boolean {
  if (
    /typeof|sizeof|alignof|_Generic|__builtin|__auto_type|\b_*(?:alias|ifunc|weakref|asm|enable_if|diagnose_if)_*\b/i.test(
      other,
    )
  )
    return false;
  const isFunction = declaratorsOf(item.endsWith(DEFINED) ? item.slice(0, -DEFINED.length) : item).every(
    ({ parameters }) => parameters,
  );
  return isFunction || declaratorsOf(other).every((declarator) => declarator.name === name && !other.includes('='));
}

export function compareOutlines(
  old: Outline,
  cut: Cut,
  relocation: Relocation,
  texts: Texts,
  options: OutlineOptions,
): Comparison | Unblank {
  const { items, anchors } = cut;
  const { found } = relocation;
  const [removed, added] = differences(old.items, items);
  const redeclared = new Set([
    ...removed.flatMap((at) => namesOfLooseItem(old.items, at)),
    ...added.flatMap((at) => namesOfLooseItem(items, at)),
  ]);
  const isTouched = ({ path, firstLine, nextLine }: Anchor): boolean => relocation.touches(path, firstLine, nextLine);
  const places = (list: readonly Anchor[]): string => list.map(({ path, firstLine }) => `${path}:${firstLine}`).join();
  if (places(old.anchors) !== places(anchors) || old.anchors.some(isTouched))
    throw new Doubt('a declaration that expands __LINE__ moved');

  const byHead = new Map(old.definitions.map((definition) => [definition.content.head, definition]));
  const declared = new Mentions(items);
  const cursors = new Map([...texts].map(([path, text]) => [path, new LineCursor(text)]));
  const [edited, unblank]: string[][] = [[], []];
  const definitions: Definition[] = [];
  for (const each of cut.functions) {
    const head = items[each.item];
    const before = byHead.get(head);
    const moved = before && !added.includes(each.item) ? found.get(before) : undefined;
    const isInPlace =
      moved && moved.path === each.path && moved.firstLine === each.firstLine && moved.closeLine === each.closeLine;
    const isBlank = isStubText(each.body);
    if (
      isInPlace &&
      (each.path !== undefined || texts.size === 0) &&
      (isBlank || moved.content.hash === hashOfBody(each.body))
    ) {
      definitions.push(moved);
      const text = texts.get(moved.path ?? '');
      if (moved.span && text !== undefined)
        cursors.set(moved.path as string, new LineCursor(text, moved.firstLine, moved.span.start));
    } else if (isBlank) {
      const stubbed = [...found.values()].find(
        ({ path, closeLine }) => path === each.path && closeLine === each.closeLine,
      );
      if (!stubbed) throw new Doubt('a blanked body is out of place');
      unblank.push(stubbed.content.name);
    } else {
      const definition = readDefinition(each, head, declared, options, cursors.get(each.path ?? ''));
      const { name, outer } = definition.content;
      if (outer !== (before?.content.outer ?? '')) throw new Doubt(`the external declarations within ${name} changed`);
      definitions.push(definition);
      edited.push(name);
    }
  }
  if (unblank.length > 0) return { unblank };
  for (const gone of removed.flatMap((at) => byHead.get(old.items[at]) ?? [])) {
    if (gone.content.outer !== '') throw new Doubt(`the external declarations within ${gone.content.name} changed`);
  }
  if (redeclared.size === 0) return { outline: { ...old, items, anchors, definitions }, edited, redeclared };
  for (const name of redeclared) {
    const count = definitions.filter(({ content }) => content.name === name).length;
    if (count > 1 || /\W/.test(name) || old.renamed.includes(name))
      throw new Doubt(`${name} may have another name in the object`);
  }
  const spelled = items.filter((item) => item[0] !== '#' && [...redeclared].some((name) => item.includes(name)));
  const variables = [
    ...new Set([...old.variables.filter((name) => !redeclared.has(name)), ...spelled.flatMap(staticVariablesOf)]),
  ];
  const isRepeated = (name: string): boolean =>
    spelled.filter((item) => item.includes(name) && wordsOf(item).has(name)).length > 1;
  const isDefined = (name: string): boolean =>
    variables.includes(name) || definitions.some(({ content }) => content.name === name);
  const lists = {
    variables,
    redeclared: [
      ...new Set([...old.redeclared, ...[...redeclared].filter((name) => !isDefined(name) && isRepeated(name))]),
    ],
    macros: [...new Set([...old.macros, ...macrosAmong(items, [...redeclared])])],
  };
  return { outline: { ...old, items, anchors, definitions, ...structuredClone(lists) }, edited, redeclared };
}
