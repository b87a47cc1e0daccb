/**
 * The interface that names tile registers. The registers and their configuration are one thread-local variable, which
 * every object file defines and the linker merges. Bytes outside a register's shape are always zero: loading a
 * configuration clears them, and no operation writes anything else there.
 */
import { arrayType, constantInt, i16, i64, i8, type Value, vectorType, zero, integerType } from '@defuse/ir';
import { type Emitter, size } from './emitter';
import { type Kernels, mostRows, rowBytes, type Shape, tileBytes, wholeRows } from './kernels';
import type { RegisterOperation } from './operations';

/** Objects with different layouts must not share a name. */
const stateName = '__defuse_amx_state_v1';
const registerCount = 8;

/** Offsets in the 64 bytes that `ldtilecfg` reads. */
const config = { palette: 0, startRow: 1, bytes: 16, rows: 48, size: 64 };
const configStart = registerCount * tileBytes;
const stateBytes = configStart + config.size;

export class TileRegisters {
  private readonly state: Value;

  constructor(
    private readonly emit: Emitter,
    private readonly kernels: Kernels,
  ) {
    const type = arrayType(i8, stateBytes);
    this.state = emit.module.getOrAddGlobal(stateName, type, { initializer: zero(type), threadLocal: true, align: 64 });
  }

  lower({ action, tiles, address, stride }: RegisterOperation): void {
    const { emit, kernels } = this;
    const pointer = (
      address?.type.kind === 'integer' ? emit.cast('inttoptr', address, emit.module.pointerTo(i8)) : address
    ) as Value;
    if (action.kind === 'load-config') return this.loadConfig(pointer);
    if (action.kind === 'store-config') return emit.copy(pointer, emit.at(this.state, configStart), size(config.size));
    if (action.kind === 'release') return emit.clear(this.state, stateBytes);

    const registers = tiles.map((tile) => wholeRows(emit.at(this.state, tile * tileBytes)));
    const shapes = tiles.map((tile) => this.shapeOf(tile));
    const [[register, left, right], [shape, leftShape, rightShape]] = [registers, shapes];
    const faults = shapes.map(({ rows }) => emit.icmp('eq', rows, 0));
    if (action.kind !== 'zero') faults.push(...shapes.map(({ bytes }) => emit.icmp('ne', emit.and(bytes, 3), 0)));
    if (action.kind === 'dot') {
      faults.push(
        emit.icmp('ne', shape.rows, leftShape.rows),
        emit.icmp('ne', shape.bytes, rightShape.bytes),
        emit.icmp('ne', leftShape.bytes, emit.shl(rightShape.rows, 2)),
      );
    }
    emit.trapIf('tileshape', ...faults);

    if (action.kind === 'zero') emit.clear(register.base, tileBytes);
    else if (action.kind === 'dot') {
      kernels.dot(action.product, {
        result: register.base,
        accumulator: register,
        left,
        right,
        shape,
        depth: leftShape.bytes,
      });
    } else {
      const memory = { base: pointer, stride: emit.sextOrTrunc(stride as Value, i64) };
      const firstRow = this.field(config.startRow, 8);
      if (action.kind === 'load') kernels.load(register.base, memory, shape, firstRow);
      else kernels.store(memory, register, shape, firstRow);
    }
    emit.write(constantInt(i8, 0), this.state, configStart + config.startRow);
  }

  private field(offset: number, bits: number): Value {
    return this.emit.zextOrTrunc(this.emit.read(integerType(bits), this.state, configStart + offset), i64);
  }

  private shapeOf(tile: number): Shape {
    return { rows: this.field(config.rows + tile, 8), bytes: this.field(config.bytes + 2 * tile, 16) };
  }

  private loadConfig(source: Value): void {
    const { emit } = this;
    const palette = emit.read(i8, source, config.palette);
    emit.clear(this.state, stateBytes);
    const configure = (): void => {
      const rows = emit.read(vectorType(i8, registerCount), source, config.rows);
      const bytes = emit.read(vectorType(i16, registerCount), source, config.bytes);
      const isInvalid = [
        emit.icmp('ugt', rows, mostRows),
        emit.icmp('ugt', bytes, rowBytes),
        emit.xor(emit.icmp('eq', rows, 0), emit.icmp('eq', bytes, 0)),
      ].reduce((any, next) => emit.or(any, next));
      emit.trapIf(
        'tileconfig',
        emit.icmp('ne', palette, 1),
        emit.icmp('ne', emit.bitcast(isInvalid, integerType(registerCount)), 0),
      );
      emit.copy(emit.at(this.state, configStart), source, size(config.size));
    };
    emit.choose('tileconfig', emit.icmp('eq', palette, 0), () => undefined, configure);
  }
}
