/** Chains of inserts whose scalars are extracted from other vectors. */
import { defineFold, refuse, type Rewriter } from '@defuse/analysis';
import {
  type BasicBlock,
  Constant,
  ExtractElementInst,
  type InsertElementInst,
  type Instruction,
  isFixedVector,
  m,
  PoisonValue,
  type Value,
} from '@defuse/ir';
import { atFixedLane } from './inserts';
import {
  buildShuffle,
  continuesInsertChain,
  isInsertAtLane,
  laneInRange,
  type LaneSource,
  lengthOf,
  planShuffle,
  type ShufflePlan,
  sourceOfLane,
  suppliersOf,
  wideningMask,
} from './lanes';

const chainLimit = 256;
const userLimit = 256;

function extractedLane(scalar: Value): { vector: Value; lane: number } | undefined {
  if (
    !(scalar instanceof ExtractElementInst) ||
    !isFixedVector(scalar.vector.type) ||
    scalar.vector instanceof Constant
  )
    return undefined;
  const lane = laneInRange(scalar);
  return lane === undefined ? undefined : { vector: scalar.vector, lane };
}

/**
 * The lanes of `last` as seen through the longest part of its chain that two vectors supply, and then through shorter parts.
 * Of the parts that end at one of the chain's own inserts, a longer one differs only in its suppliers.
 */
function* viewsOfChain(last: InsertElementInst): Generator<LaneSource[]> {
  const links: { insert: InsertElementInst & { lane: number }; source: LaneSource }[] = [];
  const suppliers = new Set<Value | 'constants'>();
  const depths: number[] = [];
  let insert: Value = last;
  for (
    ;
    isInsertAtLane(insert) && (insert === last || insert.hasOneUse) && links.length < chainLimit;
    insert = insert.vector
  ) {
    const source = insert.element instanceof Constant ? insert.element : extractedLane(insert.element);
    if (!source) break;
    const supplier = source instanceof Constant ? 'constants' : source.vector;
    if (!suppliers.has(supplier) && !(source instanceof PoisonValue)) {
      if (suppliers.add(supplier).size > 2) break;
      depths.push(links.length);
    }
    links.push({ insert, source });
  }
  for (const depth of new Set([links.length, links.length - 1, ...depths.reverse()])) {
    if (depth <= 0) continue;
    const base = links[depth - 1].insert.vector;
    const lanes = Array.from({ length: last.type.length }, (_, lane) => sourceOfLane(base, lane));
    for (const { insert, source } of links.slice(0, depth).reverse()) lanes[insert.lane] = source;
    yield lanes;
  }
}

/** The one supplier that is narrower than the result, if a shuffle can gather the lanes once it is as wide. */
function supplierToWiden(lanes: readonly LaneSource[]): Value | undefined {
  const { vectors, hasConstants } = suppliersOf(lanes);
  const others = vectors.filter((supplier) => lengthOf(supplier) !== lanes.length);
  const fits = vectors.length + Number(hasConstants) === 2 && others.length === 1 && lengthOf(others[0]) < lanes.length;
  return fits ? others[0] : undefined;
}

/** Widens it before its first extract in the root's block, and makes the extracts there read the wide vector. */
function widen(narrow: Value, root: InsertElementInst, rewriter: Rewriter): Value {
  const block = root.parent as BasicBlock;
  const extracts = (narrow.usersUpTo(userLimit) ?? []).filter(
    (user) => user.parent === block && user instanceof ExtractElementInst && laneInRange(user) !== undefined,
  );
  const first = extracts.reduce<Instruction>(
    (earliest, extract) => (extract.comesBefore(earliest) ? extract : earliest),
    root,
  );
  const wide = rewriter.builder
    .shuffle(narrow, undefined, wideningMask(lengthOf(narrow), root.type.length))
    .insertBefore(first);
  for (const extract of extracts) rewriter.setOperand(extract, 0, wide);
  return wide;
}

/** Inserts of lanes extracted from up to two vectors, the chain's base included, are a shuffle of those vectors. */
export const extractsAndInsertsToShuffle = defineFold({
  name: 'extracts-and-inserts-to-shuffle',
  pattern: m.where(m.insertElement(m.any(), m.extractElement(m.any(), m.int()), m.int()), atFixedLane),
  guard({ root }) {
    if (!extractedLane(root.element) || (continuesInsertChain(root) && extractedLane(root.users[0].operands[1])))
      return false;
    for (const lanes of viewsOfChain(root)) {
      if (planShuffle(lanes)) return { lanes, narrow: undefined };
      const narrow = supplierToWiden(lanes);
      if (narrow) return { lanes, narrow };
    }
    return refuse('the source is wider than the result, which keeps lanes of its base');
  },
  rewrite({ root }, rewriter, { lanes, narrow }) {
    const wide = narrow && widen(narrow, root, rewriter);
    const sources = lanes.map((source) =>
      wide && !(source instanceof Constant) && source.vector === narrow ? { ...source, vector: wide } : source,
    );
    return buildShuffle(rewriter.builder, planShuffle(sources) as ShufflePlan);
  },
});
