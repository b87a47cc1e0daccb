/** The integers and floats that a check tries. */
import { Constant, ConstantFloat, ConstantInt, constantLanes, type IrFunction } from '@defuse/ir';
import type { Entropy } from './entropy';
import { allOnes, type Lane, poison, signBit, undef } from './lanes';
import type { LaneShape } from './shapes';
import type { FloatFormat } from './soft-float';

/** Small values make good counts and indices, and keep float arithmetic exact. The others find overflow and rounding. */
export type Style = 'tiny' | 'small' | 'signed' | 'nearby' | 'edge' | 'random' | 'mixed';

const plainStyles: readonly Style[] = ['tiny', 'small', 'signed', 'nearby', 'edge', 'random'];

/** The constants of the functions, near which their branches and flags change. */
export interface Landmarks {
  readonly integers: readonly bigint[];
  readonly floats: readonly number[];
}

export function landmarksOf(functions: readonly IrFunction[]): Landmarks {
  const [integers, floats] = [new Set([0n]), new Set([1])];
  for (const instruction of functions.flatMap((fn) => fn.instructions)) {
    for (const operand of instruction.operands) {
      if (!(operand instanceof Constant)) continue;
      for (const constant of constantLanes(operand) ?? [operand.splatValue ?? operand]) {
        if (constant instanceof ConstantInt) integers.add(constant.signedValue);
        else if (constant instanceof ConstantFloat && constant.type.bits <= 64) floats.add(constant.value);
      }
    }
  }
  return { integers: [...integers], floats: [...floats] };
}

export class Sampler {
  constructor(
    private readonly style: Style,
    private readonly landmarks: Landmarks,
    /** Whether some lanes are poison or undef. */
    private readonly isHostile: boolean,
  ) {}

  lane(entropy: Entropy, { width, format }: LaneShape, mustBeDefined: boolean): Lane {
    if (this.isHostile && !mustBeDefined && entropy.oneIn(4)) return entropy.oneIn(2) ? undef(width) : poison;
    const style = this.style === 'mixed' ? entropy.among(plainStyles) : this.style;
    return format ? this.float(entropy, style, format) : BigInt.asUintN(width, this.integer(entropy, style, width));
  }

  private integer(entropy: Entropy, style: Style, width: number): bigint {
    const nudge = (): bigint => entropy.among([0n, 0n, 1n, -1n]);
    switch (style) {
      case 'tiny':
        return BigInt(entropy.below(5));
      case 'small':
        return BigInt(entropy.below(entropy.oneIn(4) ? 72 : 20));
      case 'signed':
        return BigInt(entropy.below(41) - 20);
      case 'nearby': {
        const landmark = entropy.among(this.landmarks.integers);
        // Adding the landmark to one of the others wraps, with or without a sign.
        return entropy.among([landmark, landmark, landmark, -landmark, signBit(width) - landmark]) + nudge();
      }
      case 'edge':
        return (
          entropy.among([
            0n,
            0n,
            signBit(width),
            signBit(width),
            allOnes(width - 1),
            1n << BigInt(entropy.below(width)),
          ]) + nudge()
        );
      default:
        return entropy.bits(width);
    }
  }

  private float(entropy: Entropy, style: Style, format: FloatFormat): bigint {
    const sign = entropy.oneIn(2) ? format.sign : 0n;
    switch (style) {
      case 'tiny':
        return format.fromNumber(entropy.among([1, 2, 0.5, 4, -1, -2]));
      case 'small':
      case 'signed':
        return format.fromNumber(entropy.below(17) / 2) | (style === 'signed' ? sign : 0n);
      case 'nearby':
        return (
          format.fromNumber(entropy.among(this.landmarks.floats) + entropy.among([0, 0, 1, -1, 0.1])) ^
          (entropy.oneIn(2) ? sign : 0n)
        );
      case 'edge': {
        const greatest =
          format.infinity - (1n << BigInt(format.width === 80 ? 64 : 0)) + (format.width === 80 ? format.payload : 0n);
        return (
          sign |
          entropy.among([
            0n,
            0n,
            1n,
            format.payload,
            format.fromNumber(1),
            greatest,
            format.infinity,
            format.quietNan,
            format.infinity | 1n,
          ])
        );
      }
      default:
        return (
          sign |
          format.fromNumber((entropy.word() / 2 ** 32 + entropy.word() / 2 ** 64) * 2 ** (entropy.below(40) - 14))
        );
    }
  }
}
