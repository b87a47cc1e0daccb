/** The Arm MVE intrinsics that predicated loops are made of. */
import type { LaneOperation } from './choices';
import { floatBinary } from './float-operations';
import { integerBinary, truth } from './integer-operations';
import type { Intrinsic, IntrinsicSite } from './intrinsics';
import type { Lane } from './lanes';
import { tabulate, type VectorShape } from './shapes';

export function armIntrinsic({ name, call, shapes }: IntrinsicSite): Intrinsic | undefined {
  const elementBits = /^arm\.mve\.vctp(8|16|32|64)$/.exec(name)?.[1];
  if (elementBits) {
    // Before LLVM 14, vctp64 gave two predicate lanes for each element.
    const { count } = shapes.of(call.type) as VectorShape;
    const lanesPerElement = count / (128 / Number(elementBits));
    const isActive = tabulate(count, (lane): LaneOperation => ({
      width: 1,
      exact: (_, remaining) => truth(Math.floor(lane / lanesPerElement) < remaining),
    }));
    return ({ choices }, [remaining]) => isActive.map((test) => choices.applyToTwo(test, remaining as Lane, 0n));
  }
  const predicated = /^arm\.mve\.(add|sub|mul|and|orr|eor)\.predicated$/.exec(name)?.[1];
  if (!predicated) return undefined;
  const { width, format } = shapes.lane(call.type);
  const opcode = predicated.replace('orr', 'or').replace('eor', 'xor');
  const operation = format ? floatBinary(`f${opcode}`, format, () => false) : integerBinary(opcode, width);
  return ({ choices }, args) => {
    const [left, right, mask, inactive] = args as Lane[][];
    return left.map((lane, index) =>
      choices.select(mask[index], choices.applyToTwo(operation, lane, right[index]), inactive[index]),
    );
  };
}
