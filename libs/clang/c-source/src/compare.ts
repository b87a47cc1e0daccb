/** Compares the preprocessed form of a file with the last build's outline, and makes the next outline. */
import { isStubText } from './blank';
import { changesBetween, type Changes, type Suspicions } from './changes';
import { CHECKED_ATTRIBUTE } from './checks';
import { DEFINED, type Anchor, type Cut } from './cut';
import { namesDeclaredBy } from './declarators';
import { Doubt } from './doubt';
import { wordsOfSource } from './lexer';
import {
  hashOfBody,
  includedFiles,
  LineCursor,
  listsOf,
  Mentions,
  mentionsAny,
  numberingOf,
  readDefinition,
} from './outline';
import type { Definition, Outline, OutlineOptions, Texts } from './outline';
import type { Relocation } from './relocate';

export interface Comparison {
  readonly outline: Outline;
  /** The functions that are new, or whose text or tokens changed, or that a changed macro or type reaches. */
  readonly edited: ReadonlySet<string>;
  readonly changes: Changes;
}

function checkAnchors(old: Outline, cut: Cut, relocation: Relocation): void {
  const places = (side: Outline | Cut): string => {
    const numbering = numberingOf(side);
    const spell = ({ path, firstLine, nextLine }: Anchor): unknown[] => [
      numbering.presumed({ path, line: firstLine }),
      numbering.directivesIn(path, firstLine, nextLine),
    ];
    return JSON.stringify(side.anchors.map(spell));
  };
  const isTouched = ({ path, firstLine, nextLine }: Anchor): boolean => relocation.touches(path, firstLine, nextLine);
  if (places(old) !== places(cut) || old.anchors.some(isTouched))
    throw new Doubt('a declaration that expands __LINE__ moved');
}

/** Equal lines can be taken for each other, and a conditional can put a declaration's twin in its place. */
function displacements(old: Outline, cut: Cut, relocation: Relocation): Suspicions['isDisplaced'] {
  const { places } = old;
  if (!places) return undefined;
  const [before, after] = [includedFiles(old), [...cut.files.keys()]];
  return (was, is) => {
    const [path, first, last] = [before[places[3 * was]], places[3 * was + 1], places[3 * was + 2]];
    if (path === undefined) return false;
    const isInPlace =
      path === after[cut.places[3 * is]] &&
      relocation.shift(path, first) === cut.places[3 * is + 1] &&
      relocation.shift(path, last) === cut.places[3 * is + 2] &&
      relocation.keeps(path, first, last);
    if (isInPlace) return false;
    const item = cut.items[is];
    if (old.hasChecks && CHECKED_ATTRIBUTE.test(item)) return true;
    const { variables, types } = item.endsWith(DEFINED) ? { variables: [], types: [] } : namesDeclaredBy(item);
    return variables.length + types.length > 0;
  };
}

/** Equal tokens can come from other macros, and then have other columns and other warnings. */
function mayExpand({ path, span, content }: Definition, macros: ReadonlySet<string>, texts: Texts): boolean {
  if (macros.size === 0 || !span) return false;
  const text = texts.get(path as string) as string;
  return content.runsOn ?? wordsOfSource(text.slice(span.start, span.end)).some((word) => macros.has(word));
}

/** The splice goes by names. A library's own renamed functions may come and go, since nothing edited leads to them. */
function checkRenamed(changes: Changes, outlines: readonly Outline[]): void {
  const listed = outlines.flatMap(({ renamed }) => renamed.filter((name) => changes.names.has(name)));
  for (const name of new Set([...changes.renamed, ...listed])) {
    const only = new Set([name]);
    const matters = (each: Definition): boolean =>
      each.span
        ? mentionsAny(each, only)
        : each.content.name === name && !/\bstatic\b|gnu_inline/.test(each.content.head);
    if (outlines.some(({ definitions }) => definitions.some(matters)))
      throw new Doubt(`${name} may have another name in the object`);
  }
}

/** Undefined if `cut` is of a blanked text, and the comparison needs the bodies. */
export function compareOutlines(
  old: Outline,
  cut: Cut,
  isBlanked: boolean,
  relocation: Relocation,
  texts: Texts,
  options: OutlineOptions,
  suspects: readonly string[],
): Comparison | undefined {
  const { items, anchors, stretches, claimed } = cut;
  const declared = new Mentions(items);
  const changes = changesBetween(old.items, declared, {
    isDisplaced: displacements(old, cut, relocation),
    names: suspects,
  });
  const isWide = changes.preprocessesDifferently || changes.changesTypes;
  if (isWide && isBlanked) return undefined;
  checkAnchors(old, cut, relocation);

  const byHead = new Map(old.definitions.map((definition) => [definition.content.head, definition]));
  const cursors = new Map([...texts].map(([path, text]) => [path, new LineCursor(text)]));
  const edited = new Set<string>();
  const definitions: Definition[] = [];
  for (const each of cut.functions) {
    const head = items[each.item];
    const before = byHead.get(head);
    const moved = before && !changes.added.has(each.item) ? relocation.found.get(before) : undefined;
    const isInPlace =
      moved?.path !== undefined &&
      moved.path === each.path &&
      moved.firstLine === each.firstLine &&
      moved.closeLine === each.closeLine;
    const isBlank = isBlanked && isStubText(each.body);
    if (
      isInPlace &&
      (isBlank || moved.content.hash === hashOfBody(each.body)) &&
      !(isWide && (mentionsAny(moved, changes.names) || mayExpand(moved, changes.macros, texts)))
    ) {
      definitions.push(moved);
      const text = texts.get(moved.path ?? '');
      if (moved.span && text !== undefined)
        cursors.set(moved.path as string, new LineCursor(text, moved.firstLine, moved.span.start));
    } else if (isBlank) return undefined;
    else {
      const definition = readDefinition(each, head, declared, options, cursors.get(each.path ?? ''));
      const { name, outer } = definition.content;
      if (outer !== (before?.content.outer ?? '')) throw new Doubt(`the external declarations within ${name} changed`);
      definitions.push(definition);
      edited.add(name);
    }
  }
  for (const gone of changes.removed.flatMap((item) => byHead.get(item) ?? [])) {
    if (gone.content.outer !== '') throw new Doubt(`the external declarations within ${gone.content.name} changed`);
  }
  const lists = isWide || changes.names.size > 0 ? listsOf(cut, definitions, declared) : undefined;
  const outline = {
    ...old,
    ...lists,
    items,
    places: old.places && cut.places,
    anchors,
    stretches,
    claimed,
    definitions,
  };
  checkRenamed(changes, [old, outline]);
  return { outline, edited, changes };
}
