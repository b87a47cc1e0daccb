/** Runs one function on given arguments and memory. */
import type { IrFunction, Type } from '@defuse/ir';
import { AddressSpace } from './address-space';
import type { Origin } from './bytes';
import { Choices } from './choices';
import {
  type Datum,
  knownBits,
  type Lane,
  type MemoryObject,
  nothing,
  Pointer,
  poison,
  undef,
  Unsettled,
} from './lanes';
import { Machine, type OutsideCall, type Surroundings } from './machine';
import { Globals, Program } from './program';
import { memberShape, type Shape, tabulate } from './shapes';
import { Stop, unsupported } from './stops';

/**
 * A float is a number, or a bigint that holds its bits. A pointer is a typed array, which the run reads and writes in
 * place; views of one ArrayBuffer lead into one object. A scalar given for a vector fills every lane.
 */
export type Input = bigint | number | boolean | 'poison' | 'undef' | ArrayBufferView | readonly Input[];

/** Integers and addresses are unsigned bigints, floats are numbers. `undef` is any value that is not fully determined. */
export type Output = bigint | number | 'poison' | 'undef' | readonly Output[];

export interface RunOptions {
  /** The default is 1. */
  readonly vscale?: number;
  /** Roughly, instructions. The default is ten million. */
  readonly maxSteps?: number;
  /** What declared functions do, by name. A call of any other ends the run. */
  readonly externals?: Readonly<Record<string, (...args: Output[]) => Input | void>>;
}

export type RunResult =
  | {
      readonly outcome: 'returned';
      /** Undefined for `void`. */
      readonly value: Output | undefined;
      /** Reads the final memory of an argument or of the global of this name, with its poison and undef. */
      read(place: ArrayBufferView | string, type: Type, byteOffset?: number): Output;
    }
  | { readonly outcome: 'undefined-behaviour' | 'exited' | 'could-not-run'; readonly reason: string };

function outputOf(datum: Datum, shape: Shape): Output {
  if (shape.kind !== 'lane')
    return (datum as Datum[]).map((member, index) => outputOf(member, memberShape(shape, index)));
  const lane = datum as Lane;
  if (lane === poison) return poison;
  if (lane instanceof Unsettled) return lane.nanPayload === 0n ? 'undef' : NaN;
  return shape.format ? shape.format.toNumber(knownBits(lane)) : knownBits(lane);
}

class Caller implements Surroundings {
  readonly buffers = new AddressSpace('buffers');
  readonly hasOverlap = false;
  private readonly objects = new Map<ArrayBufferLike, MemoryObject>();
  readonly storage = new Map<MemoryObject, Uint8Array>();

  constructor(private readonly externals: RunOptions['externals']) {}

  pointerTo({ buffer, byteOffset }: ArrayBufferView): Pointer {
    let object = this.objects.get(buffer);
    if (!object) {
      const name = `buffer ${this.objects.size + 1}`;
      object = this.buffers.allocate({ name, kind: 'buffer', low: 0, high: buffer.byteLength, writable: true }, 64);
      this.objects.set(buffer, object);
      this.storage.set(object, new Uint8Array(buffer));
    }
    return new Pointer(object, object.base + BigInt(byteOffset));
  }

  datumOf(input: Input, shape: Shape): Datum {
    const mismatch = (): never => {
      throw new TypeError(`${String(input)} is no value of type ${shape.type}`);
    };
    if (shape.kind !== 'lane') {
      if (Array.isArray(input) && input.length !== shape.count) mismatch();
      return tabulate(shape.count, (index) =>
        this.datumOf(Array.isArray(input) ? input[index] : input, memberShape(shape, index)),
      );
    }
    if (typeof input === 'string') return input === poison ? poison : undef(shape.width);
    if (typeof input === 'object')
      return shape.isPointer && ArrayBuffer.isView(input) ? this.pointerTo(input) : mismatch();
    if (typeof input === 'number' && shape.format) return shape.format.fromNumber(input);
    return BigInt.asUintN(shape.width, BigInt(input));
  }

  originOf(object: MemoryObject): Origin | undefined {
    const bytes = this.storage.get(object);
    return bytes && { cell: (offset) => bytes[offset], provenance: () => undefined };
  }

  call({ callee, args, result, instruction }: OutsideCall): Datum {
    const name = callee.slice(1);
    if (!this.externals || !Object.hasOwn(this.externals, name)) {
      return instruction.hasAttribute('noreturn') || name === 'llvm.trap'
        ? nothing
        : unsupported(`a call of ${callee}`);
    }
    const answer = this.externals[name](...args.map(({ datum, shape }) => outputOf(datum, shape)));
    return result ? this.datumOf(answer ?? 'undef', result) : nothing;
  }

  noteVolatile(): void {}
}

export function runFunction(fn: IrFunction, args: readonly Input[] = [], options: RunOptions = {}): RunResult {
  if (fn.isDeclaration) throw new TypeError(`@${fn.name} has no body`);
  if (args.length !== fn.args.length)
    throw new TypeError(`@${fn.name} takes ${fn.args.length} arguments, not ${args.length}`);
  const program = new Program(fn.module, new Globals([fn.module]), options.vscale ?? 1);
  const { shapes } = program;
  const caller = new Caller(options.externals);
  const machine = new Machine(program, new Choices(), caller, options.maxSteps ?? 10_000_000);
  const read = (place: ArrayBufferView | string, type: Type, byteOffset = 0): Output => {
    const global = typeof place === 'string' ? fn.module.getGlobal(place) : undefined;
    if (typeof place === 'string' && !global) throw new TypeError(`the module has no @${place}`);
    const { object, offset } = global
      ? (program.constant(global) as Pointer)
      : caller.pointerTo(place as ArrayBufferView);
    return outputOf(machine.bytesOf(object).read(offset + byteOffset, shapes.of(type)), shapes.of(type));
  };
  try {
    const result = program.compiled(fn).call(
      machine,
      args.map((input, index) => caller.datumOf(input, shapes.of(fn.args[index].type))),
    );
    for (const [object, bytes] of caller.storage)
      machine.bytesOf(object).cells.forEach((cell, offset) => (bytes[offset] = cell));
    return {
      outcome: 'returned',
      value: fn.returnType.kind === 'void' ? undefined : outputOf(result, shapes.of(fn.returnType)),
      read,
    };
  } catch (stop) {
    if (!(stop instanceof Stop)) throw stop;
    return {
      outcome: stop.kind === 'undefined-behaviour' || stop.kind === 'exited' ? stop.kind : 'could-not-run',
      reason: String(stop),
    };
  }
}
