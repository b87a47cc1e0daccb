import { defineFold, isIdentityMask, isSelectMask, maskOf, refuse, splatElementOf } from '@defuse/analysis';
import {
  CastInst,
  Constant,
  constantVector,
  type InsertElementInst,
  isFixedVector,
  isUndefOrPoison,
  m,
  match,
  poison,
  PoisonValue,
  primitiveBits,
  type Value,
  vectorType,
} from '@defuse/ir';
import { continuesInsertChain, isInsertAtLane, isUnaryShuffle, laneInRange, lengthOf } from './lanes';

/** An insert into a fixed-length vector at a constant lane that is in range. */
export function atFixedLane(insert: InsertElementInst): boolean {
  return isFixedVector(insert.type) && laneInRange(insert) !== undefined;
}

/** Inserts of one scalar in several lanes are one insert and a splat, whose other lanes are poison. */
export const insertChainToSplat = defineFold({
  name: 'insert-chain-to-splat',
  pattern: m.where(
    m.insertElement(m.insertElement(m.any(), m.any('scalar'), m.int()), m.any('scalar'), m.int()),
    atFixedLane,
  ),
  guard({ root, scalar }) {
    if (scalar instanceof Constant || (continuesInsertChain(root) && root.users[0].operands[1] === scalar))
      return false;
    const written = new Set<number>();
    let base: Value = root;
    let first = root;
    for (; isInsertAtLane(base) && base.element === scalar && !written.has(base.lane); base = base.vector) {
      // An insert at lane 0 that starts the chain can stay as the splat's own.
      const canStay = base.lane === 0 && !(isInsertAtLane(base.vector) && base.vector.element === scalar);
      if (base !== root && !base.hasOneUse && !canStay) return refuse('an insert of the chain has another use');
      written.add(base.lane);
      first = base;
    }
    if (written.size < 2) return false;
    const isWhole = written.size === root.type.length;
    return isWhole || base instanceof PoisonValue
      ? { written, first }
      : refuse('the lanes that are not written would become poison');
  },
  rewrite({ root, scalar }, { builder }, { written, first }) {
    const source = first.lane === 0 ? first : builder.insertElement(poison(root.type), scalar, 0);
    return builder.shuffle(
      source,
      undefined,
      maskOf(root.type.length, (lane) => (written.has(lane) ? 0 : -1)),
    );
  },
});

/** `insert (splat s), s, i` is the splat with lane i in its mask. */
export const insertIntoSplat = defineFold({
  name: 'insert-into-splat',
  pattern: m.where(
    m.insertElement(
      m.shuffle(m.capture('source', m.insertElement(m.any(), m.any('scalar'), m.zero())), m.any(), 'mask'),
      m.any('scalar'),
      m.int(),
    ),
    atFixedLane,
  ),
  guard: ({ mask }) => mask.every((element) => element <= 0) || refuse('the shuffle is no splat of lane 0'),
  rewrite: ({ root, source, mask }, { builder }) =>
    builder.shuffle(source, undefined, mask.with(root.lane as number, 0)),
});

/** `insert (shuffle X, identity), (extract X, i), i` is the shuffle with lane i in its mask. */
export const insertIntoIdentityShuffle = defineFold({
  name: 'insert-into-identity-shuffle',
  pattern: m.where(
    m.insertElement(
      m.shuffle(m.any('source'), m.any(), 'mask'),
      m.extractElement(m.any('source'), m.int('from')),
      m.int(),
    ),
    atFixedLane,
  ),
  guard({ root, source, mask, from }) {
    if (!isIdentityMask(mask, lengthOf(source)) || from.value >= lengthOf(source)) return false;
    return Number(from.value) === root.lane || refuse('the lane is extracted from another position');
  },
  rewrite: ({ root, source, mask, from }, { builder }) =>
    builder.shuffle(source, undefined, mask.with(root.lane as number, Number(from.value))),
});

/** `insert (shuffle X, C, select), c, i` is `shuffle X, C'`, which takes lane i from `C' = insert C, c, i`. */
export const constantInsertIntoShuffle = defineFold({
  name: 'constant-insert-into-shuffle',
  pattern: m.where(
    m.insertElement(
      m.capture('shuffle', m.shuffle(m.any('source'), m.lanes('constants'), 'mask')),
      m.constant('element'),
      m.int(),
    ),
    atFixedLane,
  ),
  guard({ shuffle, mask }) {
    if (!isSelectMask(mask, shuffle.sourceLength)) return refuse('the shuffle moves lanes');
    return shuffle.hasOneUse || refuse('the shuffle has another use');
  },
  rewrite({ root, source, constants, mask, element }, { builder }) {
    const lane = root.lane as number;
    return builder.shuffle(source, constantVector(constants.with(lane, element)), mask.with(lane, mask.length + lane));
  },
});

/** `insert (shuffle X, poison), c, i` is a shuffle of `X` and a constant. A splat stays as it is, since it is cheapest whole. */
export const constantInsertIntoPermutation = defineFold({
  name: 'constant-insert-into-permutation',
  pattern: m.where(
    m.insertElement(m.capture('shuffle', m.shuffle(m.any('source'), m.any(), 'mask')), m.constant('element'), m.int()),
    atFixedLane,
  ),
  guard({ root, shuffle, source, mask }) {
    const isSplat = splatElementOf(mask) !== undefined && mask.filter((element) => element >= 0).length > 1;
    if (source.type !== root.type || !isUnaryShuffle(shuffle) || isSplat) return false;
    return shuffle.hasOneUse || refuse('the shuffle has another use');
  },
  rewrite({ root, source, mask, element }, { builder }) {
    const lane = root.lane as number;
    const constants = mask.map((_, at) => (at === lane ? element : poison(element.type)));
    return builder.shuffle(source, constantVector(constants), mask.with(lane, mask.length + lane));
  },
});

/** `insert (insert X, c, i), d, j` is a select-like shuffle of `X` and a constant. */
export const constantInsertsToShuffle = defineFold({
  name: 'constant-inserts-to-shuffle',
  pattern: m.where(
    m.insertElement(
      m.capture('inner', m.where(m.insertElement(m.any('source'), m.constant(), m.int()), atFixedLane)),
      m.constant(),
      m.int(),
    ),
    atFixedLane,
  ),
  guard: ({ inner }) => inner.hasOneUse || refuse('the first insert has another use'),
  rewrite({ root, inner, source }, { builder }) {
    const { element, length } = root.type;
    const inserted = new Map([inner, root].map((insert) => [insert.lane, insert.element as Constant]));
    const constants = constantVector(Array.from({ length }, (_, lane) => inserted.get(lane) ?? poison(element)));
    return builder.shuffle(
      source,
      constants,
      maskOf(length, (lane) => (inserted.has(lane) ? length + lane : lane)),
    );
  },
});

/** `insert (insert X, s, i), c, j` is `insert (insert X, c, j), s, i`, where the constant can fold into `X`. */
export const hoistConstantInsert = defineFold({
  name: 'hoist-constant-insert',
  pattern: m.insertElement(
    m.capture('inner', m.insertElement(m.any('source'), m.any('scalar'), m.any())),
    m.constant('constant'),
    m.int(),
  ),
  guard({ root, inner, scalar }) {
    if (scalar instanceof Constant || !isInsertAtLane(root) || inner.lane === root.lane) return false;
    if (!isInsertAtLane(inner)) return refuse('the other insert may be at the same lane');
    return inner.hasOneUse || refuse('the other insert has another use');
  },
  rewrite: ({ root, inner, source, scalar, constant }, { builder }) =>
    builder.insertElement(builder.insertElement(source, constant, root.index), scalar, inner.index),
});

/** `insert (ext V), (ext s), i` is `ext (insert V, s, i)`. */
export const narrowInsert = defineFold({
  name: 'narrow-insert',
  pattern: m.insertElement(
    m.capture('wideVector', m.cast(m.any('vector'))),
    m.capture('wideScalar', m.cast(m.any('scalar'))),
    m.any('index'),
  ),
  guard({ wideVector, wideScalar, vector, scalar }) {
    if (![wideVector, wideScalar].every(({ opcode }) => /^(zext|sext|fpext)$/.test(opcode))) return false;
    if (wideVector.opcode !== wideScalar.opcode || vector.type.scalar !== scalar.type)
      return refuse('the two extensions differ');
    return wideVector.hasOneUse || refuse('the extended vector has another use');
  },
  rewrite({ root, wideVector, wideScalar, vector, scalar, index }, { builder }) {
    const narrow = builder.insertElement(vector, scalar, index);
    return builder.insert(new CastInst(wideVector.opcode, narrow, root.type, wideVector.flags & wideScalar.flags));
  },
});

const lowHalf = m.trunc(m.any('whole'));
const highHalf = m.trunc(m.either(m.lshr(m.any('whole'), m.int('shift')), m.ashr(m.any('whole'), m.int('shift'))));

/** The halves of one integer, in the two lanes that a bitcast would put them in, are one insert of the integer. */
export const truncatedHalves = defineFold({
  name: 'truncated-halves',
  pattern: m.insertElement(
    m.capture('inner', m.insertElement(m.any('base'), m.trunc(m.any()), m.int())),
    m.trunc(m.any()),
    m.int(),
  ),
  guard({ root, inner, base }, { layout }) {
    const [low, high] =
      match(root.element, highHalf)?.whole === match(inner.element, lowHalf)?.whole ? [inner, root] : [root, inner];
    const { whole, shift } = match(high.element, highHalf) ?? {};
    const bits = primitiveBits(root.type.element);
    if (!whole || match(low.element, lowHalf)?.whole !== whole || !atFixedLane(low) || !atFixedLane(high)) return false;
    if (shift?.value !== BigInt(bits) || primitiveBits(whole.type) !== 2 * bits)
      return refuse('the parts are not the halves of the integer');
    const [first, second] = (layout.isBigEndian ? [high.lane, low.lane] : [low.lane, high.lane]) as number[];
    if (first % 2 !== 0 || second !== first + 1)
      return refuse("the halves are not in one even-numbered pair of lanes, in the target's byte order");
    if (root.type.length % 2 !== 0) return refuse('the lane count is odd');
    return isUndefOrPoison(base)
      ? { whole, lane: first / 2 }
      : refuse('poison in one lane of the base would spread to its neighbour');
  },
  rewrite({ root, base }, { builder }, { whole, lane }) {
    const wideBase = builder.bitcast(base, vectorType(whole.type, root.type.length / 2));
    return builder.bitcast(builder.insertElement(wideBase, whole, lane), root.type);
  },
});
