/** An input that a solver found, in the interpreter's own values. */
import type { GlobalValue, Type } from '@defuse/ir';
import type { AddressSpace } from './address-space';
import { Entropy } from './entropy';
import { type Datum, type Lane, type MemoryObject, partlyKnown, Pointer, poison } from './lanes';
import type { Program } from './program';
import { buildDatum, type Shape } from './shapes';

export interface ExampleObject {
  readonly start: bigint;
  readonly end: bigint;
  /** The name of the global that it is. Any other object is a buffer. */
  readonly global?: string;
}

export interface ExampleLane {
  /** A pointer's address. */
  readonly bits: bigint;
  readonly isPoison: boolean;
  readonly undefBits: bigint;
  readonly object?: ExampleObject;
}

/** What it leaves open is invented, as in any check. */
export interface Example {
  /** Each argument's lanes. */
  readonly args: readonly (readonly ExampleLane[])[];
  readonly memory: readonly {
    readonly object: ExampleObject;
    readonly address: bigint;
    /** The number of the outside call that left it there, or 0. */
    readonly afterCall: number;
    readonly type: Type;
    readonly lane: ExampleLane;
  }[];
  /** The lanes that each outside call returns, by its number. */
  readonly answers: ReadonlyMap<number, readonly ExampleLane[]>;
  /** Values that the new function should try for what it is free to choose. */
  readonly choices: readonly bigint[];
}

export class ExampleEntropy extends Entropy {
  constructor(
    seed: number,
    private readonly choices: readonly bigint[],
  ) {
    super(seed);
  }

  override bits(width: number): bigint {
    return this.choices.length === 0 || this.oneIn(4)
      ? super.bits(width)
      : BigInt.asUintN(width, this.among(this.choices));
  }
}

/** Places the example's objects as they are first needed. */
export class ExampleValues {
  private readonly objects = new Map<ExampleObject, { placed: MemoryObject; shift: bigint }>();

  constructor(
    readonly example: Example,
    private readonly programs: readonly Program[],
    private readonly buffers: AddressSpace,
  ) {}

  /** A buffer's offsets count from the first address that is asked for. */
  pointer(object: ExampleObject, address: bigint): Pointer {
    let found = this.objects.get(object);
    if (!found) {
      const { start, end, global } = object;
      const program = this.programs.find(({ module }) => global !== undefined && module.getGlobal(global));
      if (program && global !== undefined) {
        const placed = program.globals.objectOf(program.module.getGlobal(global) as GlobalValue);
        found = { placed, shift: placed.base - start };
      } else {
        const name = `buffer${this.buffers.objects.length + 1}`;
        const extent = { low: Number(start - address), high: Number(end - address) };
        found = {
          placed: this.buffers.placeAt(address, { name, kind: 'buffer', ...extent, writable: true }),
          shift: 0n,
        };
      }
      this.objects.set(object, found);
    }
    return new Pointer(found.placed, address + found.shift);
  }

  lane({ bits, isPoison, undefBits, object }: ExampleLane): Lane {
    if (isPoison) return poison;
    return object ? this.pointer(object, bits) : partlyKnown(bits, undefBits, false);
  }

  datum(shape: Shape, lanes: readonly ExampleLane[]): Datum {
    let next = 0;
    return buildDatum(shape, () => this.lane(lanes[next++]));
  }
}
