/**
 * Compilers keep a tile in a `<256 x i32>` between operations, and a vector that wide costs 64 registers to move.
 * This turns the phis, selects, loads and stores around the casts into ones of tiles, so that most casts cancel.
 */
import {
  amxType,
  Builder,
  CallInst,
  CastInst,
  Constant,
  ConstantExpression,
  Instruction,
  type IrFunction,
  isUndefOrPoison,
  LoadInst,
  PhiInst,
  primitiveBits,
  SelectInst,
  StoreInst,
  type Value,
  zero,
  poison,
} from '@defuse/ir';
import { tileBytes, tileVector } from './kernels';

export function isTile(value: Value): boolean {
  return value.type === amxType;
}

/** Either spelling of a cast to or from a tile. The source is the first operand. */
export function isTileCast(value: Value): boolean {
  if (value instanceof CallInst)
    return /^llvm\.x86\.cast\.(vector\.to\.tile|tile\.to\.vector)$/.test(value.intrinsicName ?? '');
  return value instanceof CastInst && value.opcode === 'bitcast' && (isTile(value) || isTile(value.source));
}

export function fillsTile(value: Value): boolean {
  return primitiveBits(value.type) === 8 * tileBytes;
}

/** No constant may have the type of a tile, so the debug records of one are left with a vector. */
export function eraseTileInstruction(instruction: Instruction): void {
  if (isTile(instruction)) instruction.redirectMetadataUses(poison(tileVector));
  instruction.erase();
}

function castBefore(position: Instruction, source: Value, type: Value['type']): Instruction {
  return Builder.before(position).insert(new CastInst('bitcast', source, type));
}

/** Where an operand is read: for a phi, at the end of the block that it comes from. */
function placeOfUse(user: Instruction, index: number): Instruction {
  return user instanceof PhiInst ? (user.blocks[index].terminator as Instruction) : user;
}

function materialiseTileConstants(fn: IrFunction): void {
  for (const user of fn.instructions) {
    user.operands.forEach((operand, index) => {
      if (!(operand instanceof Constant) || !isTile(operand)) return;
      const source = operand instanceof ConstantExpression ? operand.operands[0] : zero(tileVector);
      user.setOperand(
        index,
        castBefore(placeOfUse(user, index), isUndefOrPoison(source) ? zero(tileVector) : source, amxType),
      );
    });
  }
}

/** A tile that holds what the vector does, made where the vector is, or nothing where that gains nothing. */
function tileTwin(vector: Value, castToTile: (position: Instruction, source: Value) => Value): Instruction | undefined {
  if (vector instanceof LoadInst && vector.isSimple)
    return Builder.before(vector).insert(new LoadInst(amxType, vector.pointer, 1));
  if (vector instanceof SelectInst && vector.condition.type.kind !== 'vector') {
    const [whenTrue, whenFalse] = [castToTile(vector, vector.whenTrue), castToTile(vector, vector.whenFalse)];
    return Builder.before(vector).select(vector.condition, whenTrue, whenFalse);
  }
  if (
    !(vector instanceof PhiInst) ||
    vector.blocks.some((block) => !/^(br|switch)$/.test(block.terminator?.opcode ?? ''))
  )
    return undefined;
  if (!vector.parent?.firstInsertionPoint) return undefined;
  const twin = Builder.before(vector).phi(amxType);
  vector.incoming.forEach(({ value, block }, index) =>
    twin.addIncoming(castToTile(placeOfUse(vector, index), value), block),
  );
  return twin;
}

export function simplifyTileCasts(fn: IrFunction): void {
  materialiseTileConstants(fn);
  const pending = fn.instructions.filter((one) => isTileCast(one) && isTile(one));
  const castToTile = (position: Instruction, source: Value): Value =>
    pending[pending.push(castBefore(position, source, amxType)) - 1];
  for (const cast of pending) {
    let [source] = cast.operands;
    if (!fillsTile(source)) continue;
    const twin = isTile(source) ? undefined : tileTwin(source, castToTile);
    if (twin) {
      const vector = source as Instruction;
      source = Builder.after(twin).insert(new CastInst('bitcast', twin, vector.type));
      vector.replaceWith(source);
    }
    const tile = isTile(source) ? source : isTileCast(source) ? (source as Instruction).operands[0] : undefined;
    if (tile) cast.replaceWith(tile);
  }
  for (const cast of fn.instructions) {
    if (!isTileCast(cast) || isTile(cast) || !fillsTile(cast)) continue;
    for (const user of cast.users) if (user instanceof StoreInst && user.isSimple) user.setOperand(0, cast.operands[0]);
  }
  for (const cast of fn.instructions.reverse()) if (isTileCast(cast) && !cast.isUsed) eraseTileInstruction(cast);
}
