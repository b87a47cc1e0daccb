/** What the two ways of doing tile arithmetic have in common. A tile lies in memory, as 16 rows of 64 bytes. */
import { constantFloat, constantInt, floatType, i32, type Value, vectorType, withScalar } from '@defuse/ir';
import { constantSize, type Emitter, size } from './emitter';
import type { DotProduct } from './operations';

export const mostRows = 16;
export const rowBytes = 64;
export const tileBytes = mostRows * rowBytes;
export const tileVector = vectorType(i32, tileBytes / 4);

export interface Rows {
  readonly base: Value;
  /** In bytes. It may be zero, odd or negative in the program's own memory. */
  readonly stride: Value;
}

export function wholeRows(base: Value): Rows {
  return { base, stride: size(rowBytes) };
}

export function rowAt(emit: Emitter, { base, stride }: Rows, row: Value): Value {
  return emit.at(base, emit.mul(row, stride));
}

/** At most 16 rows, and a multiple of 4 up to 64 bytes. */
export interface Shape {
  readonly rows: Value;
  readonly bytes: Value;
}

export function dwords(emit: Emitter, bytes: Value): Value {
  const known = constantSize(bytes);
  return known === undefined ? emit.lshr(bytes, 2) : size(known >> 2);
}

export interface DotOperands {
  /** May be the accumulator. What lies outside the shape must be zero beforehand, unless the shape is a whole tile. */
  readonly result: Value;
  readonly accumulator: Rows;
  readonly left: Rows;
  readonly right: Rows;
  readonly shape: Shape;
  /** The bytes of a row of `left`. */
  readonly depth: Value;
}

/** Each touches the rows from `firstRow` on, and nothing outside the shape. */
export interface Kernels {
  load(tile: Value, memory: Rows, shape: Shape, firstRow: Value): void;
  store(memory: Rows, tile: Rows, shape: Shape, firstRow: Value): void;
  dot(product: DotProduct, operands: DotOperands): void;
}

/** Integer arithmetic alone, because `fpext` from half needs F16C or a library call that not every runtime has. */
function halfToFloat(emit: Emitter, half: Value): Value {
  const floats = withScalar(half.type, floatType);
  const magnitude = emit.and(half, 0x7fff);
  const moved = emit.shl(magnitude, 13);
  const rebias = emit.select(
    emit.icmp('sgt', magnitude, 0x7bff),
    constantInt(half.type, 224 << 23),
    constantInt(half.type, 112 << 23),
  );
  const subnormal = emit.binary('fmul', emit.cast('sitofp', magnitude, floats), constantFloat(floats, 2 ** -24));
  const unsigned = emit.select(
    emit.icmp('slt', magnitude, 0x400),
    emit.bitcast(subnormal, half.type),
    emit.add(moved, rebias),
  );
  return emit.or(unsigned, emit.shl(emit.and(half, 0x8000), 16));
}

/** The bits of two floats for each dword of `packed`, such that first goes with first and second with second. */
export function floatFactors(
  emit: Emitter,
  { element, pairing }: Extract<DotProduct, { pairing: string }>,
  side: 'left' | 'right',
  packed: Value,
): Value[] {
  const [low, high] =
    element === 'bfloat'
      ? [emit.shl(packed, 16), emit.and(packed, 0xffff0000)]
      : [halfToFloat(emit, packed), halfToFloat(emit, emit.lshr(packed, 16))];
  if (pairing === 'real' && side === 'left') return [low, emit.xor(high, 0x80000000)];
  return pairing === 'imaginary' && side === 'right' ? [high, low] : [low, high];
}

/** `sum + left * right` on the bits of floats, rounding the product and then the sum. */
export function addFloatProduct(emit: Emitter, sum: Value, left: Value, right: Value): Value {
  const asFloat = (bits: Value): Value => emit.bitcast(bits, withScalar(bits.type, floatType));
  return emit.bitcast(emit.binary('fadd', asFloat(sum), emit.binary('fmul', asFloat(left), asFloat(right))), sum.type);
}
