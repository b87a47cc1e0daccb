/** AMX tiles as values, and `pmaddwd`. A tile is 256 dwords, 16 to a row. */
import { i32, vectorType } from '@defuse/ir';
import type { Choices, LaneOperation } from './choices';
import { bitcast } from './computations';
import { floatBinary } from './float-operations';
import type { Intrinsic, IntrinsicSite } from './intrinsics';
import { advance, type Datum, type Lane, nothing } from './lanes';
import type { Machine } from './machine';
import { tabulate } from './shapes';
import { type FloatFormat, floatFormats } from './soft-float';
import { undefinedBehaviour, unsupported } from './stops';

/** The sum of the products of the parts of two dwords, added to a third. */
function integerDot(partWidth: number, isLeftSigned: boolean, isRightSigned: boolean): LaneOperation {
  const part = (dword: bigint, shift: number, isSigned: boolean): bigint =>
    (isSigned ? BigInt.asIntN : BigInt.asUintN)(partWidth, dword >> BigInt(shift));
  const exact: LaneOperation['exact'] = (_, left, right, sum) => {
    for (let shift = 0; shift < 32; shift += partWidth)
      sum += part(left, shift, isLeftSigned) * part(right, shift, isRightSigned);
    return BigInt.asUintN(32, sum);
  };
  return { width: 32, exact };
}

/** Rounds after each product and each sum, as LLVM's scalar lowering does. */
function floatDot(part: FloatFormat): LaneOperation {
  const single = floatFormats['float'] as FloatFormat;
  const [add, multiply] = ['fadd', 'fmul'].map((opcode) => floatBinary(opcode, single, () => false));
  const widen = (dword: bigint, shift: bigint): bigint => single.encode(part.decode((dword >> shift) & 0xffffn));
  const exact: LaneOperation['exact'] = (choices, left, right, sum) =>
    [0n, 16n].reduce<Lane>(
      (total, shift) =>
        choices.applyToTwo(add, total, choices.applyToTwo(multiply, widen(left, shift), widen(right, shift))),
      sum,
    );
  return { width: 32, exact };
}

/** Bytes count in whole dwords, as in LLVM's scalar lowering. */
function extent(choices: Choices, datum: Datum, unit: number): number {
  const count = Number(choices.definite(datum as Lane, 'the shape of a tile')) / unit;
  return count <= 16 ? Math.floor(count) : undefinedBehaviour('a tile has an invalid shape');
}

/** Visits the lanes of the shape that the first two arguments give, and makes a tile that is zero elsewhere. */
function overShape(machine: Machine, args: readonly Datum[], visit: (row: number, column: number) => Lane): Lane[] {
  const [rows, columns] = [extent(machine.choices, args[0], 1), extent(machine.choices, args[1], 4)];
  return tabulate(256, (lane) => (lane >> 4 < rows && (lane & 15) < columns ? visit(lane >> 4, lane & 15) : 0n));
}

function dwordAddress({ choices }: Machine, [, , base, stride]: readonly Datum[], row: number, column: number): Lane {
  const step = BigInt.asIntN(64, choices.definite(stride as Lane, 'a stride') as bigint);
  return advance(choices.definite(base as Lane, 'an address'), step * BigInt(row) + BigInt(4 * column));
}

function dotProduct(operation: LaneOperation): Intrinsic {
  return (machine, args) => {
    const [start, left, right] = args.slice(3) as Lane[][];
    const steps = extent(machine.choices, args[2], 4);
    return overShape(machine, args, (row, column) => {
      machine.spend(steps);
      let sum = start[16 * row + column];
      for (let step = 0; step < steps; step++)
        sum = machine.choices.apply(operation, [left[16 * row + step], right[16 * step + column], sum]);
      return sum;
    });
  };
}

export function x86Intrinsic({ name, call, shapes }: IntrinsicSite): Intrinsic | undefined {
  const signs = /^x86\.tdpb([su])([su])d\.internal$/.exec(name);
  if (signs) return dotProduct(integerDot(8, signs[1] === 's', signs[2] === 's'));
  const dword = shapes.of(i32);
  switch (name) {
    case 'x86.sse2.pmadd.wd':
    case 'x86.avx2.pmadd.wd': {
      const [asDwords, operation] = [bitcast(shapes, call.args[0].type, call.type), integerDot(16, true, true)];
      return ({ choices }, args) => {
        const [left, right] = args.map((words) => asDwords(choices, [words]) as Lane[]);
        return left.map((lane, index) => choices.applyToTwo(operation, lane, right[index]));
      };
    }
    case 'x86.cast.vector.to.tile':
    case 'x86.cast.tile.to.vector': {
      const [from, to] = [call.args[0].type, call.type].map((type) =>
        type.kind === 'x86_amx' ? vectorType(i32, 256) : type,
      );
      if (shapes.of(from).storeSize !== shapes.of(to).storeSize)
        unsupported('a cast between a tile and a smaller vector');
      const cast = bitcast(shapes, from, to);
      return ({ choices }, args) => cast(choices, args);
    }
    case 'x86.tilezero.internal':
      return (machine, args) => overShape(machine, args, () => 0n);
    case 'x86.tileloadd64.internal':
    case 'x86.tileloaddt164.internal':
      return (machine, args) =>
        overShape(
          machine,
          args,
          (row, column) => machine.load(dwordAddress(machine, args, row, column), dword, 1) as Lane,
        );
    case 'x86.tilestored64.internal':
      return (machine, args) => {
        overShape(machine, args, (row, column) => {
          machine.store(dwordAddress(machine, args, row, column), dword, 1, (args[4] as Lane[])[16 * row + column]);
          return 0n;
        });
        return nothing;
      };
    case 'x86.tdpbf16ps.internal':
      return dotProduct(floatDot(floatFormats['bfloat'] as FloatFormat));
    case 'x86.tdpfp16ps.internal':
      return dotProduct(floatDot(floatFormats['half'] as FloatFormat));
    default:
      return undefined;
  }
}
