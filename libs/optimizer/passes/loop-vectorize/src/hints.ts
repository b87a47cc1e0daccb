/** Reads and writes the `llvm.loop` properties that concern vectorization. */
import type { Loop } from '@defuse/analysis';
import { ConstantInt, constantInt, i32, type Instruction, MetadataNode } from '@defuse/ir';
import { Refusal } from './refusal';

/** What the pass's parameters and the loop's own hints ask for. What is undefined is chosen by cost. */
export interface Request {
  readonly width?: number;
  readonly interleave?: number;
  readonly foldTail: boolean;
  /** Vectorize even where the scalar loop is cheaper. */
  readonly isForced?: boolean;
  /** A limit on the width that is chosen by cost. */
  readonly widest?: number;
}

export const widestVector = 64;
export const highestInterleave = 16;

function properties(node: MetadataNode | undefined): MetadataNode[] {
  return (node?.operands.slice(1) ?? []).filter((operand) => operand instanceof MetadataNode);
}

function property(loop: Loop, name: string): MetadataNode | undefined {
  return properties(loop.metadata).find((node) => node.stringAt(0) === `llvm.loop.${name}`);
}

/** A loop's hints are more specific than the parameters, so they win. */
export function applyHints(loop: Loop, parameters: Request): Request | Refusal {
  const hint = (name: string): number | undefined => {
    const value = property(loop, name)?.valueAt(1);
    return value instanceof ConstantInt ? Number(value.value) : undefined;
  };
  const count = (name: string, most: number): number | undefined => Math.min(hint(name) ?? 0, most) || undefined;
  if (hint('isvectorized')) return new Refusal('it is vectorized already');
  const enabled = hint('vectorize.enable');
  const hintedWidth = count('vectorize.width', widestVector);
  const hintedInterleave = count('interleave.count', highestInterleave);
  const isDisabled = enabled === 0 || (hintedWidth === 1 && (hintedInterleave ?? 1) === 1);
  if (isDisabled || (!enabled && property(loop, 'disable_nonforced')))
    return new Refusal('its llvm.loop hints forbid it');
  const width = hintedWidth ?? parameters.width;
  const interleave = hintedInterleave ?? parameters.interleave ?? (property(loop, 'unroll.disable') ? 1 : undefined);
  if (width === 1 && interleave === 1) return new Refusal('width 1 without interleaving is the loop as it stands');
  const predicated = hint('vectorize.predicate.enable');
  const foldTail = predicated === undefined ? parameters.foldTail : predicated !== 0;
  return { width, interleave, foldTail, isForced: enabled === 1 || width !== undefined };
}

/** Whether the source promised that this access carries no dependence from one iteration to another. */
export function isParallelAccess(loop: Loop, access: Instruction): boolean {
  const node = access.getMetadata('llvm.access.group');
  const parallel = property(loop, 'parallel_accesses')?.operands ?? [];
  return node !== undefined && [node, ...node.operands].some((group) => parallel.includes(group));
}

/** A list holds properties, or before LLVM 21 a loop node that holds them. */
function followUpProperties(list: MetadataNode): MetadataNode[] {
  return properties(list).flatMap((node) => (node.operands[0] === node ? properties(node) : node));
}

/** The properties of a loop that this pass made or left behind: neither is to be vectorized again. */
export function finishedLoopMetadata(original: MetadataNode | undefined, gainsFromUnrolling: boolean): MetadataNode {
  const spent = /^llvm\.loop\.(vectorize\.|interleave\.|isvectorized|parallel_accesses)/;
  const isFollowUp = (node: MetadataNode): boolean => node.stringAt(0) === 'llvm.loop.vectorize.followup_all';
  const inherited = properties(original).flatMap((node) => (isFollowUp(node) ? followUpProperties(node) : node));
  const kept = [...new Set(inherited)].filter((node) => !spent.test(node.stringAt(0) ?? ''));
  const hasUnrollHint = kept.some((node) => node.stringAt(0)?.startsWith('llvm.loop.unroll.'));
  return MetadataNode.selfReferencing([
    ...kept,
    MetadataNode.of('llvm.loop.isvectorized', constantInt(i32, 1)),
    ...(gainsFromUnrolling || hasUnrollHint ? [] : [MetadataNode.of('llvm.loop.unroll.runtime.disable')]),
  ]);
}
