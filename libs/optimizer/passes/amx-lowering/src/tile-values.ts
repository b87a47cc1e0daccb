/**
 * The interface with tiles as values. Each value lives in a slot of the frame, which only its definition writes.
 *
 * A cast from a vector smaller than a tile leaves the bytes packed, since the shape is that of whichever operation uses
 * them. In a function with such casts each slot therefore carries a trailer, which travels with the tile through phis.
 */
import {
  AllocaInst,
  amxType,
  type BasicBlock,
  CallInst,
  Constant,
  i64,
  type Instruction,
  isUndefOrPoison,
  LoadInst,
  PhiInst,
  SelectInst,
  StoreInst,
  type Value,
} from '@defuse/ir';
import { constantSize, type Emitter, size } from './emitter';
import {
  type Kernels,
  mostRows,
  rowAt,
  rowBytes,
  type Rows,
  type Shape,
  tileBytes,
  tileVector,
  wholeRows,
} from './kernels';
import { type Action, operationOf } from './operations';
import { eraseTileInstruction, fillsTile, isTile, isTileCast } from './tile-casts';

const trailer = { rows: tileBytes, bytes: tileBytes + 8, isPacked: tileBytes + 16, end: tileBytes + 24 };
const wholeTile: Shape = { rows: size(mostRows), bytes: size(rowBytes) };

export function involvesTiles(instruction: Instruction): boolean {
  return isTile(instruction) || instruction.operands.some(isTile);
}

export class TileValues {
  private readonly slots = new Map<Value, Value>();
  private readonly freeSlots: Value[] = [];
  /** The slots through which tiles reach a phi. */
  private readonly edgeSlots = new Set<Value>();
  private readonly hasTrailers: boolean;
  private readonly slotBytes: number;

  constructor(
    private readonly emit: Emitter,
    private readonly kernels: Kernels,
  ) {
    this.hasTrailers = emit.fn.instructions.some(
      (one) => isTileCast(one) && !(fillsTile(one) && fillsTile(one.operands[0])),
    );
    this.slotBytes = this.hasTrailers ? trailer.end : tileBytes;
  }

  lowerAll(): void {
    const { fn } = this.emit;
    for (const instruction of fn.instructions) {
      if (instruction instanceof PhiInst && isTile(instruction)) this.demote(instruction);
      else if (instruction instanceof AllocaInst && instruction.allocatedType === amxType) this.retype(instruction);
    }
    const groups = fn.blocks.map((block) =>
      block.instructions.filter((one) => involvesTiles(one) || operationOf(one)?.style === 'value'),
    );
    const lastUses = new Map(groups.flatMap((group) => this.lastUsesWithin(group)));
    this.emit.cutLongBlocks(groups.flat());
    for (const instruction of groups.flat()) {
      this.emit.before(instruction);
      this.lower(instruction, lastUses.has(instruction));
      for (const tile of new Set([instruction, ...instruction.operands])) {
        if (lastUses.get(tile) === instruction) this.freeSlots.push(this.slotOf(tile));
      }
    }
    for (const instruction of groups.flat()) eraseTileInstruction(instruction);
  }

  /** The tiles that never leave their block, each with its last use. Their slots can serve others afterwards. */
  private lastUsesWithin(group: readonly Instruction[]): [Value, Instruction][] {
    return group.filter(isTile).flatMap((tile): [Value, Instruction][] => {
      const { users } = tile;
      if (!users.every((user) => user.parent === tile.parent && tile.comesBefore(user))) return [];
      return [[tile, users.reduce((last, user) => (last.comesBefore(user) ? user : last), tile)]];
    });
  }

  /** The copy out of the edge slot keeps a phi's old value intact while its next one is on the way. */
  private demote(phi: PhiInst): void {
    const { emit } = this;
    const slot = emit.reserve(this.slotBytes, 'tile.edge');
    this.edgeSlots.add(slot);
    for (const block of new Set(phi.blocks)) {
      emit.before(block.terminator as Instruction).insert(new StoreInst(phi.incomingFor(block) as Value, slot));
    }
    phi.replaceWith(
      emit.before((phi.parent as BasicBlock).firstInsertionPoint as Instruction).insert(new LoadInst(amxType, slot)),
    );
  }

  private retype(alloca: AllocaInst): void {
    const { emit } = this;
    alloca.replaceWith(emit.before(alloca).bitcast(emit.alloca(tileVector, 64), alloca.type));
  }

  private slotOf(tile: Value): Value {
    let slot = this.slots.get(tile);
    if (!slot) this.slots.set(tile, (slot = this.emit.reserve(this.slotBytes, 'tile')));
    return slot;
  }

  private describe(slot: Value, { rows, bytes }: Shape, isPacked = false): void {
    if (!this.hasTrailers) return;
    this.emit.write(rows, slot, trailer.rows);
    this.emit.write(bytes, slot, trailer.bytes);
    this.emit.write(size(Number(isPacked)), slot, trailer.isPacked);
  }

  /** The rows of a tile for an operation that takes it to be `bytes` wide. */
  private rowsOf(tile: Value, bytes: Value): Rows {
    const { emit } = this;
    const base = this.slotOf(tile);
    if (!this.hasTrailers) return wholeRows(base);
    return {
      base,
      stride: emit.select(emit.icmp('ne', emit.read(i64, base, trailer.isPacked), 0), bytes, size(rowBytes)),
    };
  }

  /** An operation's row count or, with the limit of 64, its width in whole dwords. */
  private extent(given: Value, limit: number): Value {
    const { emit } = this;
    const [known, granule] = [constantSize(given), limit === rowBytes ? 4 : 1];
    if (known !== undefined && known <= limit) return size(known & -granule);
    emit.trapIf('tileshape', emit.icmp('ugt', given, limit));
    const wide = emit.zextOrTrunc(given, i64);
    return granule === 1 ? wide : emit.and(wide, -granule);
  }

  private lower(instruction: Instruction, isLocal: boolean): void {
    const { emit } = this;
    const reused = isLocal ? this.freeSlots.pop() : undefined;
    if (reused) this.slots.set(instruction, reused);
    const [first] = instruction.operands;
    const operation = operationOf(instruction);
    if (operation?.style === 'value') this.operate(instruction as CallInst, operation.action);
    else if (instruction instanceof StoreInst)
      emit.copy(instruction.pointer, this.slotOf(first), this.bytesAt(instruction.pointer));
    else if (instruction instanceof LoadInst) {
      this.describe(this.slotOf(instruction), wholeTile);
      emit.copy(this.slotOf(instruction), first, this.bytesAt(first));
    } else if (instruction instanceof SelectInst) {
      const chosen = emit.select(
        emit.module.dialect.hasFreeze ? emit.freeze(first) : first,
        this.slotOf(instruction.whenTrue),
        this.slotOf(instruction.whenFalse),
      );
      emit.copy(this.slotOf(instruction), chosen, size(this.slotBytes));
    } else if (!isTile(first)) this.fromVector(this.slotOf(instruction), first);
    else if (!isTile(instruction)) instruction.replaceAllUsesWith(this.toVector(this.slotOf(first), instruction));
    else emit.copy(this.slotOf(instruction), this.slotOf(first), size(this.slotBytes));
  }

  private bytesAt(pointer: Value): Value {
    return size(this.edgeSlots.has(pointer) ? this.slotBytes : tileBytes);
  }

  private fromVector(slot: Value, vector: Value): void {
    const isBlank = isUndefOrPoison(vector) || (vector instanceof Constant && vector.isZero);
    if (isBlank || !fillsTile(vector)) this.emit.clear(slot, tileBytes);
    if (!isBlank) this.emit.write(vector, slot);
    this.describe(slot, wholeTile, !fillsTile(vector));
  }

  private toVector(slot: Value, cast: Value): Value {
    const { emit } = this;
    if (fillsTile(cast)) return emit.read(cast.type, slot);
    const packed = this.freeSlots.pop() ?? emit.reserve(this.slotBytes, 'tile.packed');
    const [rows, bytes] = [emit.read(i64, slot, trailer.rows), emit.read(i64, slot, trailer.bytes)];
    emit.clear(packed, tileBytes);
    emit.loop('tilepack.scalarize.rows', size(0), rows, [], (row) =>
      emit.copy(rowAt(emit, { base: packed, stride: bytes }, row), rowAt(emit, wholeRows(slot), row), bytes),
    );
    this.freeSlots.push(packed);
    return emit.read(cast.type, packed);
  }

  private operate(call: CallInst, action: Action): void {
    // A compiler's own configuration restates the shapes that the operations carry.
    if (action.kind === 'load-config' || action.kind === 'store-config' || action.kind === 'release') return;
    const { emit, kernels } = this;
    const [rows, bytes, ...rest] = call.args;
    const shape = { rows: this.extent(rows, mostRows), bytes: this.extent(bytes, rowBytes) };
    const memory = { base: rest[0], stride: rest[1] };
    if (action.kind === 'store') return kernels.store(memory, this.rowsOf(rest[2], shape.bytes), shape, size(0));

    const result = this.slotOf(call);
    if (action.kind === 'zero' || shape.rows !== wholeTile.rows || shape.bytes !== wholeTile.bytes)
      emit.clear(result, tileBytes);
    this.describe(result, shape);
    if (action.kind === 'load') kernels.load(result, memory, shape, size(0));
    else if (action.kind === 'dot') {
      const depth = this.extent(rest[0], rowBytes);
      const [accumulator, left, right] = [
        this.rowsOf(rest[1], shape.bytes),
        this.rowsOf(rest[2], depth),
        this.rowsOf(rest[3], shape.bytes),
      ];
      kernels.dot(action.product, { result, accumulator, left, right, shape, depth });
    }
  }
}
