/** A function turned into closures over a frame, which has one slot for each value. */
import {
  type BasicBlock,
  BranchInst,
  CallInst,
  Constant,
  type Instruction,
  type IrFunction,
  describeInstruction,
  ReturnInst,
  SwitchInst,
  type Type,
  type Value,
} from '@defuse/ir';
import { callStep } from './calls';
import { computationOf, fastMathFilter, laneOperationOf } from './computations';
import { type Datum, type Lane, nothing } from './lanes';
import type { Machine } from './machine';
import { memoryStep } from './memory-instructions';
import type { Program } from './program';
import { byValueType, type Enforce, enforcement, promisesOf } from './promises';
import { Stop, undecided, undefinedBehaviour, unsupported } from './stops';

export type Frame = Datum[];
export type Step = (frame: Frame, machine: Machine) => Datum;

/** What a step is made from. */
export interface StepContext {
  readonly program: Program;
  slotOf(value: Value): number;
}

interface Block {
  readonly instructions: Instruction[];
  readonly steps: Step[];
  readonly slots: number[];
  /** Undefined once the function has returned. */
  leave: (frame: Frame, machine: Machine) => Block | undefined;
}

const resultSlot = 0;
const deepestCall = 200;

/** What cannot be compiled stops only the runs that reach it. */
function deferringStops<T>(compile: () => T): T | (() => never) {
  try {
    return compile();
  } catch (stop) {
    if (!(stop instanceof Stop)) throw stop;
    return () => {
      throw new Stop(stop.kind, stop.reason);
    };
  }
}

export class CompiledFunction implements StepContext {
  /** Holds the constants, and is copied for each call. */
  private readonly blankFrame: Frame = [nothing];
  private readonly slots = new Map<Value, number>();
  private readonly blocks = new Map<BasicBlock, Block>();
  private readonly parameters: readonly { slot: number; receive: Enforce | undefined }[];

  constructor(
    readonly program: Program,
    private readonly fn: IrFunction,
  ) {
    this.parameters = fn.args.map((argument) => {
      const shape = program.shapes.of(argument.type);
      const promises = promisesOf([argument.attributes]);
      const copiedType = byValueType([argument.attributes], argument.type);
      const receive = copiedType
        ? this.copyOf(copiedType, promises.align)
        : enforcement(promises, shape, 'an argument');
      return { slot: this.slotOf(argument), receive };
    });
    for (const block of fn.blocks)
      this.blocks.set(block, { instructions: [], steps: [], slots: [], leave: () => undefined });
    for (const [block, compiled] of this.blocks) {
      for (let instruction = block.firstNonPhi; instruction; instruction = instruction.next)
        this.compile(instruction, block, compiled);
    }
  }

  slotOf(value: Value): number {
    let slot = this.slots.get(value);
    if (slot === undefined) {
      slot = this.blankFrame.push(value instanceof Constant ? this.program.constant(value) : nothing) - 1;
      this.slots.set(value, slot);
    }
    return slot;
  }

  call(machine: Machine, args: readonly Datum[]): Datum {
    if (++machine.callDepth > deepestCall) undecided(`it nests more than ${deepestCall} calls`);
    const stackMark = machine.stack.objects.length;
    const frame = this.blankFrame.slice();
    this.parameters.forEach(
      ({ slot, receive }, index) => (frame[slot] = receive ? receive(machine, args[index]) : args[index]),
    );
    let block = this.blocks.get(this.fn.entry);
    let position = 0;
    try {
      for (; block; block = block.leave(frame, machine)) {
        const { steps, slots } = block;
        for (position = 0; position < steps.length; position++)
          frame[slots[position]] = steps[position](frame, machine);
        machine.spend(steps.length + 1);
      }
    } catch (stop) {
      const instruction = block?.instructions[position];
      if (stop instanceof Stop && instruction) stop.where ??= () => describeInstruction(instruction).trim();
      throw stop;
    }
    machine.releaseStack(stackMark);
    machine.callDepth--;
    return frame[resultSlot];
  }

  private copyOf(type: Type, align: number): Enforce {
    const { shapes } = this.program;
    const size = shapes.of(type).allocSize;
    return (machine, original) => {
      // Invented memory takes its types from the first read.
      machine.load(original as Lane, shapes.of(type), 1);
      const copy = machine.allocate('a byval argument', size, Math.max(align, shapes.layout.abiAlign(type)));
      machine.move(copy, machine.locate(original as Lane, size, 1, 'read'), size);
      return copy;
    };
  }

  private compile(instruction: Instruction, source: BasicBlock, block: Block): void {
    block.instructions.push(instruction);
    if (!instruction.isTerminator || instruction instanceof CallInst) {
      block.steps.push(deferringStops(() => this.stepOf(instruction)));
      block.slots.push(this.slotOf(instruction));
    }
    if (instruction.isTerminator) block.leave = deferringStops(() => this.exitOf(instruction, source));
  }

  private stepOf(instruction: Instruction): Step {
    if (instruction instanceof CallInst) return callStep(this, instruction);
    const accessing = memoryStep(this, instruction);
    if (accessing) return accessing;
    const { shapes } = this.program;
    const slots = instruction.operands.map((operand) => this.slotOf(operand));
    const operation = instruction.type.kind === 'vector' ? undefined : laneOperationOf(shapes, instruction);
    if (operation) {
      const [left, right = left] = slots;
      const { exact } = operation;
      return (frame, { choices }) => {
        const a = frame[left];
        const b = frame[right];
        if (typeof a === 'bigint' && typeof b === 'bigint') return exact(choices, a, b, 0n);
        return choices.apply(
          operation,
          slots.map((slot) => frame[slot] as Lane),
        );
      };
    }
    const compute = computationOf(shapes, instruction);
    return (frame, { choices }) =>
      compute(
        choices,
        slots.map((slot) => frame[slot]),
      );
  }

  /** Taking an edge sets the phis of its target, all at once. */
  private edge(from: BasicBlock, to: BasicBlock): Block['leave'] {
    return deferringStops((): Block['leave'] => {
      const { phis } = to;
      const target = this.blocks.get(to);
      const sources = phis.map((phi) => this.slotOf(phi.incomingFor(from) as Value));
      const destinations = phis.map((phi) => this.slotOf(phi));
      const filters = phis.map((phi) => fastMathFilter(this.program.shapes, phi.type, phi.flags));
      const moved = sources.map(() => nothing);
      return (frame, { choices }) => {
        for (let index = 0; index < moved.length; index++) moved[index] = frame[sources[index]];
        for (let index = 0; index < moved.length; index++)
          frame[destinations[index]] = filters[index]?.(choices, moved[index]) ?? moved[index];
        return target;
      };
    });
  }

  private exitOf(terminator: Instruction, block: BasicBlock): Block['leave'] {
    if (terminator instanceof ReturnInst) return this.returnOf(terminator.value);
    if (terminator instanceof SwitchInst) {
      const [condition, otherwise] = [this.slotOf(terminator.condition), this.edge(block, terminator.defaultBlock)];
      const cases = new Map(terminator.cases.map((entry) => [entry.value.value, this.edge(block, entry.block)]));
      return (frame, machine) =>
        (cases.get(machine.choices.definite(frame[condition] as Lane, 'the value of a switch') as bigint) ?? otherwise)(
          frame,
          machine,
        );
    }
    if (terminator instanceof BranchInst && terminator.condition) {
      const condition = this.slotOf(terminator.condition);
      const [whenTrue, whenFalse] = terminator.successors.map((successor) => this.edge(block, successor));
      return (frame, machine) =>
        (machine.choices.definite(frame[condition] as Lane, 'a branch condition') ? whenTrue : whenFalse)(
          frame,
          machine,
        );
    }
    if (terminator.opcode === 'br' || terminator.opcode === 'invoke') return this.edge(block, terminator.successors[0]);
    if (terminator.opcode === 'unreachable') return undefinedBehaviour('it reaches unreachable');
    return unsupported(`the instruction ${terminator.opcode}`);
  }

  private returnOf(value: Value | undefined): Block['leave'] {
    if (!value) return () => undefined;
    const slot = this.slotOf(value);
    const enforce = enforcement(
      promisesOf([this.fn.resultAttributes]),
      this.program.shapes.of(value.type),
      'the result',
    );
    return (frame, machine) => {
      frame[resultSlot] = enforce ? enforce(machine, frame[slot]) : frame[slot];
      return undefined;
    };
  }
}
