/** A shuffle of whole lanes is also a shuffle of their parts, on targets of either byte order. */
import { defineFold, type Mask, maskOverNarrowerLanes, maskOverWiderLanes, refuse } from '@defuse/analysis';
import { isFixedVector, m, match, primitiveBits, type Value } from '@defuse/ir';
import { areNumeric } from './basics';
import { buildShuffle, isUnaryShuffle, lengthOf, scalarInLane } from './lanes';
import { fixedShuffle } from './shuffles';

const laneBits = (vector: Value): number => primitiveBits(vector.type.scalar);

/** The mask that moves the same bits over lanes of another width. */
function rescaled(mask: Mask, fromBits: number, toBits: number): Mask | undefined {
  if (fromBits % toBits === 0) return maskOverNarrowerLanes(mask, fromBits / toBits);
  return toBits % fromBits === 0 ? maskOverWiderLanes(mask, toBits / fromBits) : undefined;
}

/** `shuffle (bitcast (shuffle X))` needs one shuffle at most. */
export const shuffleOfBitcastShuffle = defineFold({
  name: 'shuffle-of-bitcast-shuffle',
  pattern: fixedShuffle(
    m.capture('bitcast', m.bitcast(m.capture('inner', m.shuffle(m.any('left'), m.any('right'))))),
    m.any(),
  ),
  guard({ root, bitcast, inner, mask }) {
    if (!isUnaryShuffle(root) || !areNumeric(root.type, inner.type)) return false;
    const finest = Math.min(laneBits(root), laneBits(inner));
    const [outerParts, innerParts] = [
      rescaled(mask, laneBits(root), finest),
      rescaled(inner.mask, laneBits(inner), finest),
    ];
    const parts = innerParts && outerParts?.map((part) => (part < 0 ? -1 : innerParts[part]));
    const merged = parts && rescaled(parts, finest, laneBits(inner));
    if (!merged) return refuse('the outer shuffle splits lanes of the inner one');
    const isSame =
      root.type === bitcast.type && merged.every((element, lane) => element < 0 || element === inner.mask[lane]);
    const isIdentity =
      merged.length === inner.sourceLength && merged.every((element, lane) => element < 0 || element === lane);
    return isSame || isIdentity || bitcast.hasOneUse ? { merged, isSame } : refuse('the bitcast has another use');
  },
  rewrite: ({ root, bitcast, left, right }, { builder }, { merged, isSame }) =>
    isSame ? bitcast : builder.bitcast(buildShuffle(builder, { left, right, mask: merged }), root.type),
});

/** `bitcast (shuffle (bitcast X), B)` back to the lanes of `X` is a shuffle of `X`, where `B` is such a bitcast too or is not read. */
export const shuffleBetweenBitcasts = defineFold({
  name: 'shuffle-between-bitcasts',
  pattern: m.bitcast(m.capture('shuffle', m.oneUse(fixedShuffle(m.bitcast(m.any('source')), m.any('right'))))),
  guard({ root, shuffle, source, right, mask }) {
    if (!isFixedVector(source.type) || !isFixedVector(root.type) || source.type.element !== root.type.element)
      return false;
    const other = match(right, m.bitcast(m.any('source')))?.source;
    const readsOther = !isUnaryShuffle(shuffle);
    if (!areNumeric(root.type, source.type) || (readsOther && other?.type !== source.type)) return false;
    const moved = rescaled(mask, laneBits(shuffle), laneBits(source));
    return moved ? { moved, other: readsOther ? other : undefined } : refuse('the shuffle splits lanes of the source');
  },
  rewrite: ({ source }, { builder }, { moved, other }) => builder.shuffle(source, other, moved),
});

/** A shuffle that takes just the parts of one inserted scalar, in order, is a bitcast of that scalar. */
export const shuffleOfScalarParts = defineFold({
  name: 'shuffle-of-scalar-parts',
  pattern: fixedShuffle(m.bitcast(m.any('source')), m.any()),
  guard({ root, source, mask }) {
    if (
      !isFixedVector(source.type) ||
      !areNumeric(root.type, source.type) ||
      primitiveBits(root.type) !== laneBits(source)
    )
      return false;
    const [lane = -1] = maskOverWiderLanes(mask, mask.length) ?? [];
    return lane >= 0 && lane < lengthOf(source) && scalarInLane(source, lane);
  },
  rewrite: ({ root }, { builder }, scalar) => builder.bitcast(scalar, root.type),
});

/** A shuffle that takes the lowest part of each lane of `X` is `trunc X`. That part is the last on big-endian targets. */
export const shuffleToTruncation = defineFold({
  name: 'shuffle-to-truncation',
  pattern: fixedShuffle(m.bitcast(m.any('source')), m.any()),
  guard({ root, source, mask }, { layout }) {
    if (!isFixedVector(source.type) || source.type.length !== mask.length) return false;
    const parts = root.sourceLength / mask.length;
    if (
      source.type.element.kind !== 'integer' ||
      root.type.element.kind !== 'integer' ||
      !Number.isInteger(parts) ||
      parts < 2
    )
      return false;
    const lowest = layout.isBigEndian ? parts - 1 : 0;
    return mask.every((element, lane) => element < 0 || element === lane * parts + lowest);
  },
  rewrite: ({ root, source }, { builder }) => builder.cast('trunc', source, root.type),
});
