/** The intrinsics that work across the lanes of a vector. */
import type { LaneOperation } from './choices';
import { flagTest } from './computations';
import { floatBinary, floatIntrinsic } from './float-operations';
import { integerBinary, integerIntrinsic, truth } from './integer-operations';
import { immediate, type Intrinsic, type IntrinsicSite } from './intrinsics';
import { allOnes, type Lane, poison } from './lanes';
import { tabulate, type VectorShape } from './shapes';

function reductionStep(kind: string, { call, shapes }: IntrinsicSite): LaneOperation | undefined {
  const { width, format } = shapes.lane(call.type);
  if (!format)
    return /^(add|mul|and|or|xor)$/.test(kind)
      ? integerBinary(kind, width)
      : integerIntrinsic(kind, width, width, false);
  const has = flagTest(call.flags);
  if (kind === 'fadd' || kind === 'fmul') return floatBinary(kind, format, has);
  return floatIntrinsic(kind.length === 4 ? `${kind.slice(1)}num` : kind.slice(1), format, width, has);
}

export function vectorIntrinsic(site: IntrinsicSite): Intrinsic | undefined {
  const { name, call, shapes } = site;
  if (name.startsWith('vector.reduce.')) {
    const step = reductionStep(name.slice('vector.reduce.'.length), site);
    return (
      step &&
      (({ choices }, args) => (args.flat() as Lane[]).reduce((total, lane) => choices.applyToTwo(step, total, lane)))
    );
  }
  const result = (): VectorShape => shapes.of(call.type) as VectorShape;
  switch (name) {
    case 'get.active.lane.mask': {
      const isActive = tabulate(result().count, (lane): LaneOperation => ({
        width: 1,
        exact: (_, base, limit) => truth(base + BigInt(lane) < limit),
      }));
      return ({ choices }, [base, limit]) =>
        isActive.map((test) => choices.applyToTwo(test, base as Lane, limit as Lane));
    }
    case 'stepvector': {
      const steps = tabulate(result().count, (lane) => BigInt(lane) & allOnes(result().element.width));
      return () => steps;
    }
    case 'vector.reverse':
      return (_, [vector]) => (vector as Lane[]).toReversed();
    case 'vector.splice': {
      const [{ count }, offset] = [result(), immediate(call, 2)];
      const start = offset < 0 ? count + offset : offset;
      return (_, [first, second]) => [...(first as Lane[]), ...(second as Lane[])].slice(start, start + count);
    }
    case 'vector.extract':
    case 'vector.insert': {
      const partType = name === 'vector.extract' ? call.type : call.args[1].type;
      const start =
        immediate(call, call.argumentCount - 1) * (partType.kind === 'vector' && partType.scalable ? shapes.vscale : 1);
      const { count } = shapes.of(partType) as VectorShape;
      return (_, args) => {
        const [whole, part] = args as Lane[][];
        if (start + count > whole.length) return tabulate(result().count, () => poison);
        return name === 'vector.extract' ? whole.slice(start, start + count) : whole.toSpliced(start, count, ...part);
      };
    }
    case 'vector.interleave2':
      return (_, [even, odd]) => (even as Lane[]).flatMap((lane, index) => [lane, (odd as Lane[])[index]]);
    case 'vector.deinterleave2':
      return (_, [vector]) => [0, 1].map((parity) => (vector as Lane[]).filter((_lane, index) => index % 2 === parity));
    default:
      return undefined;
  }
}
