import {
  AllocaInst,
  amxType,
  CallInst,
  ConstantExpression,
  definePass,
  type Instruction,
  type IrFunction,
  LoadInst,
  PhiInst,
  primitiveBits,
  StoreInst,
} from '@defuse/ir';
import { Emitter } from './emitter';
import { type Kernels, tileBytes } from './kernels';
import { operationOf } from './operations';
import { RowKernels } from './row-kernels';
import { ScalarKernels } from './scalar-kernels';
import { isTile, isTileCast, simplifyTileCasts } from './tile-casts';
import { TileRegisters } from './tile-registers';
import { involvesTiles, TileValues } from './tile-values';

/** Why an instruction that is no tile operation cannot pass a tile on. */
function obstacleIn(instruction: Instruction): string | undefined {
  const constant = instruction.operands.find((operand) => operand instanceof ConstantExpression && isTile(operand));
  if (constant instanceof ConstantExpression && constant.opcode !== 'bitcast')
    return `a constant ${constant.opcode} of tiles has no lowering`;
  if (isTileCast(instruction)) {
    const { type } = isTile(instruction) ? instruction.operands[0] : instruction;
    const bits = type.kind === 'vector' && type.scalable ? 0 : primitiveBits(type);
    return bits > 0 && bits <= 8 * tileBytes ? undefined : `a cast between a tile and ${type} has no lowering`;
  }
  if (instruction instanceof LoadInst || instruction instanceof StoreInst) {
    return instruction.isSimple ? undefined : `a volatile or atomic ${instruction.opcode} of a tile has no lowering`;
  }
  if (instruction instanceof PhiInst) {
    const isAtDispatch = [instruction.parent, ...instruction.blocks].some(
      (block) => block?.terminator?.opcode === 'catchswitch',
    );
    return isAtDispatch ? 'a phi of tiles at a catchswitch has no lowering' : undefined;
  }
  if (instruction instanceof AllocaInst)
    return instruction.count ? 'an alloca of several tiles has no lowering' : undefined;
  if (instruction.opcode === 'select' || instruction.opcode === 'freeze') return undefined;
  const what =
    instruction instanceof CallInst ? `a call of ${instruction.callee.name || 'inline assembly'}` : instruction.opcode;
  return `${what} takes or gives a tile, and has no lowering`;
}

function kernelsFor(emit: Emitter, isScalar: boolean): Kernels {
  const features = (emit.fn.attributeValue('target-features') ?? '').split(',');
  if (isScalar || features.includes('-sse2') || features.includes('-sse')) return new ScalarKernels(emit);
  return new RowKernels(emit, features.includes('+avx2') ? 'avx2' : 'sse2');
}

/** The function's tile instructions and operations, found before anything changes, so that a refusal leaves no half. */
function survey(fn: IrFunction, fail: (reason: string) => never): { operations: Instruction[]; hasTiles: boolean } {
  if (fn.args.some(isTile) || fn.returnType === amxType) fail('a tile as a parameter or a result has no lowering');
  const operations: Instruction[] = [];
  let hasTiles = false;
  for (const instruction of fn.instructions) {
    const operation = operationOf(instruction);
    if (operation?.style === 'refused') fail(operation.reason);
    if (operation) operations.push(instruction);
    else if (
      involvesTiles(instruction) ||
      (instruction instanceof AllocaInst && instruction.allocatedType === amxType)
    ) {
      const obstacle = obstacleIn(instruction);
      if (obstacle) fail(obstacle);
      hasTiles = true;
    }
  }
  return { operations, hasTiles };
}

export const amxLower = definePass({
  name: 'amx-lower',
  description: 'Rewrites AMX tile operations into code that any x86-64 processor runs',
  lowering: true,
  parameters: { scalar: { type: 'flag', default: false, description: 'Emit scalar loop nests over <256 x i32>' } },
  run(fn, context) {
    const { operations, hasTiles } = survey(fn, (reason) => context.fail(reason));
    if (operations.length === 0 && !hasTiles) return 'nothing';
    simplifyTileCasts(fn);
    const emit = new Emitter(fn);
    const kernels = kernelsFor(emit, context.parameters.scalar);
    new TileValues(emit, kernels).lowerAll();
    let registers: TileRegisters | undefined;
    emit.cutLongBlocks(operations.filter((instruction) => instruction.parent));
    for (const instruction of operations) {
      const operation = operationOf(instruction);
      if (operation?.style !== 'register') continue;
      emit.before(instruction);
      (registers ??= new TileRegisters(emit, kernels)).lower(operation);
      instruction.erase();
    }
    const message = `lowered ${operations.length} tile operation${operations.length === 1 ? '' : 's'}`;
    context.remark('applied', message, operations[0]?.debugLocation);
    return 'control-flow';
  },
});
