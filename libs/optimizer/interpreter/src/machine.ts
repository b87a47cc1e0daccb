import type { CallInst, MetadataNode } from '@defuse/ir';
import { AddressSpace, claim } from './address-space';
import { Bytes, type Origin, undefCell, uniformOrigin } from './bytes';
import type { Choices } from './choices';
import { type Datum, type Lane, type MemoryObject, Pointer } from './lanes';
import type { Program } from './program';
import type { Shape } from './shapes';
import { Stop, undefinedBehaviour } from './stops';

export interface Shaped {
  readonly datum: Datum;
  readonly shape: Shape;
}

/** A call to something that has no body here. */
export interface OutsideCall {
  readonly instruction: CallInst;
  /** `@name`, the text of inline assembly, or a description of a function pointer. */
  readonly callee: string;
  readonly args: readonly Shaped[];
  /** Undefined for `void`. */
  readonly result: Shape | undefined;
}

/** All that lies outside the module. */
export interface Surroundings {
  readonly buffers: AddressSpace;
  /** Whether some pointer arguments lead into one buffer. */
  readonly hasOverlap: boolean;
  /** Undefined for a global that holds its initialiser. */
  originOf(object: MemoryObject): Origin | undefined;
  call(call: OutsideCall, machine: Machine): Datum;
  noteVolatile(access: string, operands: readonly Shaped[]): void;
}

const uninitialised = uniformOrigin(undefCell);

/** The state of one run. */
export class Machine {
  readonly stack = new AddressSpace('stack');
  readonly contents = new Map<MemoryObject, Bytes>();
  callDepth = 0;
  /** The counter behind `llvm.set.loop.iterations` and `llvm.loop.decrement`. */
  hardwareLoopCount = 0n;
  private readonly accessTypes = new Map<bigint, MetadataNode>();

  constructor(
    readonly program: Program,
    readonly choices: Choices,
    readonly surroundings: Surroundings,
    public stepsLeft: number,
  ) {}

  spend(steps: number): void {
    if ((this.stepsLeft -= steps) < 0) throw new Stop('out-of-steps', 'it runs for too long');
  }

  bytesOf(object: MemoryObject): Bytes {
    let bytes = this.contents.get(object);
    if (!bytes) {
      const origin =
        object.kind === 'stack'
          ? uninitialised
          : (this.surroundings.originOf(object) ?? this.program.initialContents(object));
      bytes = this.reset(object, origin);
    }
    return bytes;
  }

  /** Forgets all that was written to the object. */
  reset(object: MemoryObject, origin: Origin = uninitialised): Bytes {
    const bytes = new Bytes(origin, this.program.shapes.layout.isBigEndian);
    this.contents.set(object, bytes);
    return bytes;
  }

  allocate(name: string, size: number, align: number): Pointer {
    const object = this.stack.allocate({ name, kind: 'stack', low: 0, high: size, writable: true }, align);
    return new Pointer(object, object.base);
  }

  releaseStack(count: number): void {
    if (this.stack.objects.length > count) for (const object of this.stack.release(count)) this.contents.delete(object);
  }

  /** A pointer made from an integer may reach whatever object lies at its address. */
  withProvenance(pointer: bigint | Pointer): Pointer | undefined {
    if (typeof pointer !== 'bigint') return pointer;
    const object =
      this.stack.find(pointer) ?? this.surroundings.buffers.find(pointer) ?? this.program.globals.space.find(pointer);
    return object && new Pointer(object, pointer);
  }

  /** The pointer, once it is known that `size` bytes may be accessed there. */
  locate(lane: Lane, size: number, align: number, access: 'read' | 'write'): Pointer {
    const pointer = lane instanceof Pointer ? lane : this.withProvenance(this.choices.definite(lane, 'an address'));
    if (!pointer)
      return undefinedBehaviour(`a ${access} at ${lane === 0n ? 'null' : 'an address that holds no object'}`);
    const { object, offset } = pointer;
    if (!claim(object, offset, size)) {
      const extent =
        object.high < 0 ? 'whose function has returned' : `which holds the bytes ${object.low} up to ${object.high}`;
      undefinedBehaviour(`a ${access} of ${size} bytes at offset ${offset} of ${object.name}, ${extent}`);
    }
    if (Number(pointer.address) % align !== 0) {
      undefinedBehaviour(`a ${access} at offset ${offset} of ${object.name}, which is not aligned to ${align} bytes`);
    }
    if (access === 'write' && !object.writable) undefinedBehaviour(`a write to the constant ${object.name}`);
    return pointer;
  }

  load(lane: Lane, shape: Shape, align: number): Datum {
    const { object, offset } = this.locate(lane, shape.storeSize, align, 'read');
    this.spend(shape.storeSize >> 3);
    return this.bytesOf(object).read(offset, shape);
  }

  store(lane: Lane, shape: Shape, align: number, datum: Datum): void {
    const { object, offset } = this.locate(lane, shape.storeSize, align, 'write');
    this.spend(shape.storeSize >> 3);
    this.bytesOf(object).write(offset, shape, datum);
  }

  /** Copies as if through a temporary buffer. */
  move(to: Pointer, from: Pointer, size: number): void {
    this.spend(size >> 2);
    const [source, target, start] = [this.bytesOf(from.object), this.bytesOf(to.object), from.offset];
    const moved = Array.from(
      { length: size },
      (_, index) => [source.cell(start + index), source.provenance(start + index)] as const,
    );
    const { offset } = to;
    moved.forEach(([cell, provenance], index) => target.set(offset + index, cell, provenance));
  }

  /** Overlapping buffers may break the promise of `!tbaa`, and then a difference proves nothing. */
  noteAccessType(lane: Lane, size: number, tag: MetadataNode): void {
    if (
      !this.surroundings.hasOverlap ||
      this.choices.isWitness ||
      !(lane instanceof Pointer) ||
      lane.object.kind === 'stack'
    )
      return;
    for (let address = lane.address; address < lane.address + BigInt(size); address++) {
      if ((this.accessTypes.get(address) ?? tag) !== tag) this.choices.breaksAccessTypes = true;
      this.accessTypes.set(address, tag);
    }
  }
}
