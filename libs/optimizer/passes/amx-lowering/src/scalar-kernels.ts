/** Tile arithmetic a dword at a time, as loop nests over `<256 x i32>`, whose lane is row × 16 + column. */
import { i32, type Value } from '@defuse/ir';
import { type Emitter, size } from './emitter';
import {
  addFloatProduct,
  type DotOperands,
  dwords,
  floatFactors,
  type Kernels,
  rowAt,
  type Rows,
  type Shape,
  tileVector,
  wholeRows,
} from './kernels';
import type { DotProduct } from './operations';

export class ScalarKernels implements Kernels {
  constructor(private readonly emit: Emitter) {}

  private eachDword(
    name: string,
    { rows, bytes }: Shape,
    firstRow: Value,
    initial: readonly Value[],
    body: (row: Value, column: Value, carried: readonly Value[]) => readonly Value[] | void,
  ): readonly Value[] {
    const { emit } = this;
    const columns = dwords(emit, bytes);
    return emit.loop(`${name}.scalarize.rows`, firstRow, rows, initial, (row, outer) =>
      emit.loop(`${name}.scalarize.cols`, size(0), columns, outer, (column, inner) => body(row, column, inner)),
    );
  }

  private lane({ stride }: Rows, row: Value, column: Value): Value {
    return this.emit.add(this.emit.mul(row, dwords(this.emit, stride)), column);
  }

  private reader(tile: Rows): (row: Value, column: Value) => Value {
    const vector = this.emit.read(tileVector, tile.base);
    return (row, column) => this.emit.extractElement(vector, this.lane(tile, row, column));
  }

  private fill(
    name: string,
    tile: Value,
    shape: Shape,
    firstRow: Value,
    dword: (row: Value, column: Value) => Value,
  ): void {
    const { emit } = this;
    const [filled] = this.eachDword(name, shape, firstRow, [emit.read(tileVector, tile)], (row, column, [vector]) => [
      emit.insertElement(vector, dword(row, column), this.lane(wholeRows(tile), row, column)),
    ]);
    emit.write(filled, tile);
  }

  load(tile: Value, memory: Rows, shape: Shape, firstRow: Value): void {
    const { emit } = this;
    this.fill('tileload', tile, shape, firstRow, (row, column) =>
      emit.read(i32, rowAt(emit, memory, row), emit.shl(column, 2)),
    );
  }

  store(memory: Rows, tile: Rows, shape: Shape, firstRow: Value): void {
    const { emit } = this;
    const read = this.reader(tile);
    this.eachDword('tilestore', shape, firstRow, [], (row, column) =>
      emit.write(read(row, column), rowAt(emit, memory, row), emit.shl(column, 2)),
    );
  }

  private factors(product: DotProduct, side: 'left' | 'right', dword: Value): Value[] {
    const { emit } = this;
    if (product.element !== 'byte') return floatFactors(emit, product, side, dword);
    const extend = product.isSigned[side === 'left' ? 0 : 1] ? 'ashr' : 'lshr';
    return [24, 16, 8, 0].map((shift) => emit.binary(extend, shift === 0 ? dword : emit.shl(dword, shift), 24));
  }

  dot(product: DotProduct, { result, accumulator, left, right, shape, depth }: DotOperands): void {
    const { emit } = this;
    const [name, steps] = [`tile${product.name}`, dwords(emit, depth)];
    const [readStart, readLeft, readRight] = [accumulator, left, right].map((tile) => this.reader(tile));
    this.fill(name, result, shape, size(0), (row, column) => {
      const [total] = emit.loop(
        `${name}.scalarize.inner`,
        size(0),
        steps,
        [readStart(row, column)],
        (step, [start]) => {
          const [lefts, rights] = [
            this.factors(product, 'left', readLeft(row, step)),
            this.factors(product, 'right', readRight(step, column)),
          ];
          const add = (sum: Value, factor: Value, index: number): Value =>
            product.element === 'byte'
              ? emit.add(sum, emit.mul(factor, rights[index]))
              : addFloatProduct(emit, sum, factor, rights[index]);
          return [lefts.reduce(add, start)];
        },
      );
      return total;
    });
  }
}
