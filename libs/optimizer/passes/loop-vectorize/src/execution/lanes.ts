/** Builds values of one width. At width 1 a "vector" is the scalar itself. */
import type { Evolution, Expander, Expression } from '@defuse/analysis';
import {
  type Builder,
  Constant,
  constantInt,
  constantVector,
  integerType,
  i8,
  poison,
  type Type,
  type Value,
  vectorType,
} from '@defuse/ir';

export class Lanes {
  constructor(readonly width: number) {}

  /** 0, 1, 2, … */
  get numbers(): number[] {
    return Array.from({ length: this.width }, (_, lane) => lane);
  }

  typeOf(scalar: Type): Type {
    return this.width === 1 ? scalar : vectorType(scalar, this.width);
  }

  constant(laneAt: (lane: number) => Constant): Constant {
    return this.width === 1 ? laneAt(0) : constantVector(this.numbers.map(laneAt));
  }

  /** `first`, `first + step`, … */
  ramp(type: Type, first: bigint, step: bigint): Constant {
    return this.constant((lane) => constantInt(type, first + BigInt(lane) * step));
  }

  splat(builder: Builder, value: Value): Value {
    return this.width === 1 ? value : builder.splat(this.width, value, 'broadcast');
  }

  extract(builder: Builder, vector: Value, lane: number | Value, name = ''): Value {
    if (this.width === 1) return vector;
    const known = vector instanceof Constant && typeof lane === 'number' ? vector.elementAt(lane) : undefined;
    return known ?? builder.extractElement(vector, lane, name);
  }

  insert(builder: Builder, vector: Value, scalar: Value, lane: number, name = ''): Value {
    return this.width === 1 ? scalar : builder.insertElement(vector, scalar, lane, name);
  }

  pack(builder: Builder, scalars: readonly Value[]): Value {
    const empty: Value = poison(this.typeOf(scalars[0].type));
    return scalars.reduce((vector, scalar, lane) => this.insert(builder, vector, scalar, lane), empty);
  }

  reverse(builder: Builder, vector: Value): Value {
    return this.width === 1 ? vector : builder.shuffle(vector, undefined, this.numbers.reverse(), 'reverse');
  }

  /** `name` ends the name of the intrinsic: `or`, `umin`, … */
  reduce(builder: Builder, name: string, vector: Value): Value {
    if (this.width === 1) return vector;
    return builder.intrinsic(`llvm.vector.reduce.${name}`, [vector.type], vector.type.scalar, [vector]);
  }

  /** A mask as an integer. The first lane is its lowest bit, or on a big-endian target its highest. */
  bitsOf(builder: Builder, mask: Value): Value {
    return builder.bitcast(mask, integerType(this.width));
  }

  /** The lane at a position that is counted through all the vectors. */
  extractAcross(builder: Builder, vectors: readonly Value[], position: Value, name = ''): Value {
    const number = builder.udiv(position, this.width);
    const vector = vectors.reduce((earlier, later, at) =>
      builder.select(builder.icmp('eq', number, at), later, earlier),
    );
    return this.extract(builder, vector, builder.urem(position, this.width), name);
  }

  /** `base` plus one offset in bytes or a vector of them, as the given type. It may point anywhere. */
  offsetPointer(builder: Builder, base: Value, offset: Value, type: Type, name = ''): Value {
    const isSame = offset instanceof Constant && offset.isZero && offset.type.kind !== 'vector';
    const moved = isSame ? base : builder.gep(i8, base, [offset], 0, name);
    return builder.bitcast(moved, type);
  }

  /** The same as `valueAfter`, for a number of iterations that is not known where `expander` writes. */
  valueAt(builder: Builder, expander: Expander, { base, start, step }: Evolution, iteration: Value, type: Type): Value {
    const stride = expander.expand(step);
    const reached = builder.add(
      expander.expand(start),
      builder.mul(builder.zextOrTrunc(iteration, stride.type), stride),
    );
    return base ? this.offsetPointer(builder, base, reached, type) : reached;
  }

  /** The integer or pointer that an evolution has reached after so many iterations. */
  valueAfter(
    builder: Builder,
    expander: Expander,
    evolution: Evolution,
    iterations: Expression,
    type: Type,
    name = '',
  ): Value {
    const { base, start, step } = evolution;
    const reached = start.plus(step.times(iterations));
    return base
      ? this.offsetPointer(builder, base, expander.expand(reached), type, name)
      : expander.expand(reached, name);
  }
}
