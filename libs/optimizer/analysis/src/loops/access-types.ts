import { type Instruction, MetadataNode } from '@defuse/ir';

/** The names of the accessed `!tbaa` type and its ancestors, root first. Empty where the tag is of another format. */
function typeLineage(access: Instruction): string[] {
  const lineage: string[] = [];
  const seen = new Set<MetadataNode>();
  const tag = access.getMetadata('tbaa');
  let type = tag?.operands[0] instanceof MetadataNode ? tag.operands[1] : undefined;
  for (; type instanceof MetadataNode; type = type.operands[1]) {
    const name = type.stringAt(0);
    if (name === undefined || type.operands.length > 3 || seen.has(type)) return [];
    seen.add(type);
    lineage.unshift(name);
  }
  return lineage;
}

/** Whether the source language's rules forbid the two accesses to touch the same bytes. */
export function haveUnrelatedTypes(first: Instruction, second: Instruction): boolean {
  const [one, other] = [typeLineage(first), typeLineage(second)];
  return one[0] === other[0] && one.some((name, depth) => depth < other.length && name !== other[depth]);
}
