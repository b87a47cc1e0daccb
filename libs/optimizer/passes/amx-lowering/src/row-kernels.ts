/** Tile arithmetic a row at a time, in the widest integer vectors that the function may use. */
import { constantInt, constantVector, i16, i32, type Value, type VectorType, vectorType, zero } from '@defuse/ir';
import { constantSize, type Emitter, size } from './emitter';
import {
  addFloatProduct,
  type DotOperands,
  dwords,
  floatFactors,
  type Kernels,
  rowAt,
  rowBytes,
  type Rows,
  type Shape,
  tileBytes,
  wholeRows,
} from './kernels';
import type { DotProduct } from './operations';

export class RowKernels implements Kernels {
  private readonly part: VectorType;
  private readonly words: VectorType;
  /** Two tiles of factors for each side of a dot product. */
  private scratch: Value | undefined;

  constructor(
    private readonly emit: Emitter,
    private readonly extension: 'sse2' | 'avx2',
  ) {
    this.part = vectorType(i32, extension === 'avx2' ? 8 : 4);
    this.words = vectorType(i16, 2 * this.part.length);
  }

  load(tile: Value, memory: Rows, shape: Shape, firstRow: Value): void {
    this.copyRows('tileload', wholeRows(tile), memory, shape, firstRow);
  }

  store(memory: Rows, tile: Rows, shape: Shape, firstRow: Value): void {
    this.copyRows('tilestore', memory, tile, shape, firstRow);
  }

  private copyRows(name: string, to: Rows, from: Rows, { rows, bytes }: Shape, firstRow: Value): void {
    const { emit } = this;
    emit.loop(`${name}.scalarize.rows`, firstRow, rows, [], (row) => {
      const [target, source] = [rowAt(emit, to, row), rowAt(emit, from, row)];
      const copy = (length: Value) => () => emit.copy(target, source, length);
      // A copy of constant length is a few moves, and any other is a call.
      if (constantSize(bytes) !== undefined) copy(bytes)();
      else emit.choose(`${name}.whole.row`, emit.icmp('eq', bytes, rowBytes), copy(size(rowBytes)), copy(bytes));
    });
  }

  /** The offsets of the vectors that cover a row of this length. */
  private offsets(bytes: Value): number[] {
    const partBytes = 4 * this.part.length;
    return Array.from(
      { length: Math.ceil((constantSize(bytes) ?? rowBytes) / partBytes) },
      (_, index) => index * partBytes,
    );
  }

  /** Bytes become words, the even ones and the odd ones apart, which is what `pmaddwd` multiplies and adds in pairs. */
  private factors(product: DotProduct, side: 'left' | 'right', packed: Value): Value[] {
    const { emit } = this;
    if (product.element !== 'byte') return floatFactors(emit, product, side, packed);
    const words = emit.bitcast(packed, this.words);
    const isSigned = product.isSigned[side === 'left' ? 0 : 1];
    return isSigned
      ? [emit.ashr(emit.shl(words, 8), 8), emit.ashr(words, 8)]
      : [emit.and(words, 0xff), emit.lshr(words, 8)];
  }

  /** Widens each element once, so that the inner loop only multiplies and adds. */
  private widen(product: DotProduct, side: 'left' | 'right', source: Rows, { rows, bytes }: Shape): Rows[] {
    const { emit } = this;
    const scratch = (this.scratch ??= emit.reserve(4 * tileBytes, 'tile.factors'));
    const targets = (side === 'left' ? [0, 1] : [2, 3]).map((index) => wholeRows(emit.at(scratch, index * tileBytes)));
    emit.loop(`tile${product.name}.widen.${side}`, size(0), rows, [], (row) => {
      const [from, ...to] = [source, ...targets].map((each) => rowAt(emit, each, row));
      for (const offset of this.offsets(bytes)) {
        this.factors(product, side, emit.read(this.part, from, offset)).forEach((factor, index) =>
          emit.write(factor, to[index], offset),
        );
      }
    });
    return targets;
  }

  private addProduct(product: DotProduct, sum: Value, left: Value, right: Value): Value {
    const { emit } = this;
    if (product.element !== 'byte') return addFloatProduct(emit, sum, left, right);
    const words = [right, left].map((factor) => emit.bitcast(factor, this.words));
    return emit.add(sum, emit.intrinsic(`llvm.x86.${this.extension}.pmadd.wd`, [], this.part, words));
  }

  /** Zeroes the lanes of the vector at `offset` that lie beyond `bytes`. */
  private within(bytes: Value, offset: number, lanes: Value): Value {
    const { emit, part } = this;
    if (offset + 4 * part.length <= (constantSize(bytes) ?? 0)) return lanes;
    const positions = constantVector(
      Array.from({ length: part.length }, (_, lane) => constantInt(i32, offset + 4 * lane)),
    );
    return emit.select(emit.icmp('slt', positions, emit.splat(part, emit.zextOrTrunc(bytes, i32))), lanes, zero(part));
  }

  dot(product: DotProduct, { result, accumulator, left, right, shape, depth }: DotOperands): void {
    const { emit, part } = this;
    const [steps, offsets] = [dwords(emit, depth), this.offsets(shape.bytes)];
    const lefts = this.widen(product, 'left', left, { rows: shape.rows, bytes: depth });
    const rights = this.widen(product, 'right', right, { rows: steps, bytes: shape.bytes });
    emit.loop(`tile${product.name}.scalarize.rows`, size(0), shape.rows, [], (row) => {
      const [start, target, ...leftRows] = [accumulator, wholeRows(result), ...lefts].map((each) =>
        rowAt(emit, each, row),
      );
      const initial = offsets.map((offset) => emit.read(part, start, offset));
      const sums = emit.loop(`tile${product.name}.scalarize.inner`, size(0), steps, initial, (step, carried) =>
        leftRows.reduce((running, leftRow, index) => {
          const factor = emit.splat(part, emit.read(i32, leftRow, emit.shl(step, 2)));
          const rightRow = rowAt(emit, rights[index], step);
          return running.map((sum, position) =>
            this.addProduct(
              product,
              sum,
              factor,
              emit.load(part, emit.at(rightRow, offsets[position]), 4 * part.length),
            ),
          );
        }, carried),
      );
      sums.forEach((sum, position) =>
        emit.write(this.within(shape.bytes, offsets[position], sum), target, offsets[position]),
      );
    });
  }
}
