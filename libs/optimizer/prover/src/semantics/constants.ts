/** Constants, and the objects that globals stand for. */
import {
  type Constant,
  ConstantExpression,
  ConstantFloat,
  ConstantInt,
  GlobalValue,
  GlobalVariable,
  IrFunction,
  PoisonValue,
  type Type,
  UndefValue,
} from '@defuse/ir';
import { constant } from '../logic/operators';
import { unsupported } from '../unsupported';
import { computationOf } from './computations';
import { defined, laneCount, laneOffsets, type Lanes, laneTypes, objectBits, pointerTo, poisonLane } from './lanes';
import { bytesOfLane, undefByte } from './memory';
import type { Byte } from './memory-state';
import type { Run } from './run';

/** In bytes. A larger constant's contents count as unknown. */
const largestSeenConstant = 4096;

/** The bytes of a value in memory. Padding is undef. */
export function bytesOfValue(run: Run, lanes: Lanes, type: Type): Byte[] {
  const [types, offsets] = [laneTypes(type), laneOffsets(type, run.layout)];
  const bytes = new Array<Byte | undefined>(run.layout.storeSize(type)).fill(undefined);
  lanes.forEach((lane, index) =>
    bytesOfLane(run, run.use(lane), types[index]).forEach(
      (byte, position) => (bytes[offsets[index] + position] = byte),
    ),
  );
  return bytes.map((byte) => byte ?? undefByte(run));
}

function addressOfGlobal(run: Run, global: GlobalValue): Lanes {
  const isVariable = global instanceof GlobalVariable;
  if (!isVariable && !(global instanceof IrFunction)) unsupported(`the alias ${global.reference}`);
  if (global.linkage === 'extern_weak') unsupported(`the address of ${global.reference}, which is weak,`);
  const isDefinitive = isVariable && !global.isDeclaration && !global.isInterposable && !global.isExternallyInitialized;
  const declaredSize = isVariable ? run.layout.allocSize(global.valueType) : 0;
  const { number, start } = run.world.object(global.reference, {
    kind: 'outside',
    size: isDefinitive || !isVariable ? declaredSize : undefined,
    leastSize: declaredSize,
    align: global.align ?? (isVariable ? run.layout.abiAlign(global.valueType) : 1),
    mayOverlap: global.isDeclaration || global.qualifiers.some((qualifier) => qualifier.endsWith('unnamed_addr')),
    global,
  });
  if (isVariable && global.isConstant && !run.constants.has(BigInt(number))) {
    const { initializer, valueType } = global;
    const isSeen = isDefinitive && initializer && declaredSize <= largestSeenConstant;
    let bytes: Byte[] | undefined;
    run.constants.set(BigInt(number), () =>
      isSeen ? (bytes ??= bytesOfValue(run, constantLanes(run, initializer), valueType)) : undefined,
    );
  }
  return [defined(pointerTo(constant(objectBits, number), start))];
}

export function constantLanes(run: Run, value: Constant): Lanes {
  const { type } = value;
  const types = laneTypes(type);
  if (value instanceof ConstantInt) return [defined(constant(value.type.bits, value.value))];
  if (value instanceof ConstantFloat) return [defined(constant(value.type.bits, value.bits))];
  if (value instanceof PoisonValue) return types.map((lane) => poisonLane(run.widthOf(lane)));
  if (value instanceof UndefValue) return types.map((lane) => defined(run.arbitrary(lane, true)));
  if (value.isZero) return types.map((lane) => defined(constant(run.widthOf(lane), 0)));
  if (value instanceof GlobalValue) return addressOfGlobal(run, value);
  if (value instanceof ConstantExpression) {
    const { opcode, operands, flags, details } = value;
    if (details.inRange !== undefined) unsupported('inrange');
    return computationOf(
      run,
      { ...details, opcode, type, operands, flags },
      operands.map((operand) => constantLanes(run, operand)),
    );
  }
  if (laneCount(type) === 0) return [];
  const count =
    type.kind === 'struct'
      ? type.fields.length
      : 'length' in type
        ? type.length
        : unsupported('the address of a block');
  return Array.from({ length: count }, (_, index) => constantLanes(run, value.elementAt(index) as Constant)).flat();
}
