/** The order of a class's members, where clang's depends on how the class was read. */
import type { MetadataNode } from './metadata';

const isStatic = (element: MetadataNode): boolean => element.has('StaticMember');
const isData = (element: MetadataNode): boolean => isStatic(element) || element.raw('tag') === 'DW_TAG_member';

/**
 * A class from a precompiled header lists its static members before its fields if its layout was needed first. So they
 * go among the fields by their lines, which is the source's order unless a static one precedes a field on its line.
 */
export function inSourceOrder(elements: readonly MetadataNode[]): readonly MetadataNode[] {
  const statics = elements.filter(isStatic);
  if (statics.length === 0) return elements;
  const merged: MetadataNode[] = [];
  for (const field of elements.filter((element) => isData(element) && !isStatic(element))) {
    const precedes = (member?: MetadataNode): boolean =>
      !!member && member.raw('file') === field.raw('file') && member.integer('line') < field.integer('line');
    while (precedes(statics[0])) merged.push(statics.shift() as MetadataNode);
    merged.push(field);
  }
  merged.push(...statics);
  let next = 0;
  return elements.map((element) => (isData(element) ? merged[next++] : element));
}
