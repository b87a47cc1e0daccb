/** `alloca`, `load`, `store` and the atomic instructions, which one thread runs like any other. */
import { AllocaInst, AtomicInst, type Instruction, LoadInst, type MemoryInst, StoreInst, type Value } from '@defuse/ir';
import type { LaneOperation } from './choices';
import type { Step, StepContext } from './compiled-function';
import { floatBinary, floatIntrinsic } from './float-operations';
import { integerBinary, integerIntrinsic, truth } from './integer-operations';
import { allOnes, type Datum, knownBits, type Lane, nothing } from './lanes';
import type { Machine } from './machine';
import { enforcement, promisesOf } from './promises';
import type { LaneShape } from './shapes';
import { unsupported } from './stops';

function allocaStep(context: StepContext, alloca: AllocaInst): Step {
  const { shapes } = context.program;
  const size = shapes.of(alloca.allocatedType).allocSize;
  // Without a stated alignment LLVM picks the preferred one, which is at least the natural one of a scalar.
  const align = alloca.align ?? Math.max(16, shapes.layout.abiAlign(alloca.allocatedType));
  const count = alloca.count && context.slotOf(alloca.count);
  return (frame, machine) => {
    const elements =
      count === undefined ? 1 : Number(machine.choices.definite(frame[count] as Lane, 'the size of an alloca'));
    return machine.allocate('a local variable', size * elements, align);
  };
}

/** One access of the type of `value` through `pointer`. */
function accessOf(context: StepContext, instruction: MemoryInst, pointer: Value, value: Value) {
  const { shapes } = context.program;
  const [shape, pointerShape, slot] = [shapes.of(value.type), shapes.of(pointer.type), context.slotOf(pointer)];
  const align = instruction.align ?? shapes.layout.abiAlign(value.type);
  const tag = instruction.getMetadata('tbaa');
  const note = (machine: Machine, address: Lane, access: string, stored?: Datum): void => {
    if (tag) machine.noteAccessType(address, shape.storeSize, tag);
    if (!instruction.volatile) return;
    const operands = [
      { datum: address, shape: pointerShape },
      ...(stored === undefined ? [] : [{ datum: stored, shape }]),
    ];
    machine.surroundings.noteVolatile(`volatile ${access} of ${shape.storeSize} bytes`, operands);
  };
  return {
    shape,
    load(frame: readonly Datum[], machine: Machine): Datum {
      note(machine, frame[slot] as Lane, 'load');
      return machine.load(frame[slot] as Lane, shape, align);
    },
    store(frame: readonly Datum[], machine: Machine, datum: Datum): Datum {
      note(machine, frame[slot] as Lane, 'store', datum);
      machine.store(frame[slot] as Lane, shape, align, datum);
      return nothing;
    },
  };
}

function updateOperation(name: string, { width, format }: LaneShape): LaneOperation {
  const noFlags = (): boolean => false;
  if (name === 'nand') return { width, exact: (_, a, b) => ~(a & b) & allOnes(width) };
  if (/^(add|sub|and|or|xor)$/.test(name)) return integerBinary(name, width);
  if (format && /^f(add|sub)$/.test(name)) return floatBinary(name, format, noFlags);
  const operation = format
    ? floatIntrinsic(`${name.slice(1)}num`, format, width, noFlags)
    : integerIntrinsic(name.length === 3 ? `s${name}` : name, width, width, false);
  return operation ?? unsupported(`atomicrmw ${name}`);
}

function atomicStep(context: StepContext, atomic: AtomicInst): Step {
  if (atomic.opcode === 'fence') return () => nothing;
  const [pointer, operand, replacement] = atomic.operands;
  const { shape, load, store } = accessOf(context, atomic, pointer, operand);
  if (shape.kind !== 'lane') return unsupported(`an atomic access of ${operand.type}`);
  const given = context.slotOf(operand);
  if (atomic.opcode === 'cmpxchg') {
    const stored = context.slotOf(replacement);
    return (frame, machine) => {
      const old = load(frame, machine);
      const [found, expected] = [old, frame[given]].map((lane) =>
        knownBits(machine.choices.definite(lane as Lane, 'an operand of cmpxchg')),
      );
      if (found === expected) store(frame, machine, frame[stored]);
      return [old, truth(found === expected)];
    };
  }
  const update = atomic.operation === 'xchg' ? undefined : updateOperation(atomic.operation ?? '', shape);
  return (frame, machine) => {
    const old = load(frame, machine);
    store(
      frame,
      machine,
      update ? machine.choices.applyToTwo(update, old as Lane, frame[given] as Lane) : frame[given],
    );
    return old;
  };
}

/** Undefined for an instruction that is none of these. */
export function memoryStep(context: StepContext, instruction: Instruction): Step | undefined {
  if (instruction instanceof AllocaInst) return allocaStep(context, instruction);
  if (instruction instanceof AtomicInst) return atomicStep(context, instruction);
  if (instruction instanceof LoadInst) {
    const { shape, load } = accessOf(context, instruction, instruction.pointer, instruction);
    const enforce =
      instruction.attachments.length > 0 && enforcement(promisesOf([], instruction), shape, 'a loaded value');
    return enforce ? (frame, machine) => enforce(machine, load(frame, machine)) : load;
  }
  if (instruction instanceof StoreInst) {
    const { store } = accessOf(context, instruction, instruction.pointer, instruction.value);
    const value = context.slotOf(instruction.value);
    return (frame, machine) => store(frame, machine, frame[value]);
  }
  return undefined;
}
