/** One input of a check: arguments, and memory and answers to outside calls that are invented when first needed. */
import { type Argument, type IrFunction, i8 } from '@defuse/ir';
import { AddressSpace, claim } from './address-space';
import { Bytes, type Origin, uniformOrigin } from './bytes';
import { Entropy } from './entropy';
import { type Example, ExampleValues } from './example';
import { allOnes, type Datum, type Lane, type MemoryObject, Pointer } from './lanes';
import type { Shaped } from './machine';
import type { Program } from './program';
import { type Promises, promisesOf } from './promises';
import type { Sampler } from './samples';
import { buildDatum, laneCountOf, type LaneShape, type Shape, type Shapes } from './shapes';

/** How far a buffer reaches on each side of its base, until the original has shown what it needs. */
const reach = 1 << 20;
const zeros = uniformOrigin(0);

/** What the names of memory's contents end with, once a call has overwritten them. */
export const eraAfter = (event: number): string => ` after event ${event}`;

export interface ScenarioPlan {
  readonly seed: number;
  readonly shapes: Shapes;
  readonly argumentSampler: Sampler;
  readonly memorySampler: Sampler;
  /** Buffers are aligned to this and no more. */
  readonly align: number;
  /** Where set, pointer arguments may lead into one buffer, a multiple of this apart. */
  readonly overlapStep: number | undefined;
  readonly allowsNull: boolean;
  /** Whether variables hold their initialisers, as at the start of a program, or anything. */
  readonly usesInitialisers: boolean;
}

/** Contents that take their type from the first read, so that floats look like floats and pointers lead somewhere. */
export class InventedContents implements Origin {
  readonly invented: (Shaped & { readonly offset: number })[] = [];
  private readonly bytes: Bytes;
  private readonly entropy: Entropy;

  constructor(
    private readonly scenario: Scenario,
    readonly name: string,
  ) {
    this.bytes = new Bytes(zeros, scenario.plan.shapes.layout.isBigEndian);
    this.entropy = Entropy.named(scenario.plan.seed, name);
  }

  prepare(offset: number, shape: LaneShape): void {
    if (this.holdsPartOf(offset, shape)) return;
    const { scenario, entropy } = this;
    const datum = shape.isPointer
      ? scenario.pointer(entropy, true)
      : scenario.plan.memorySampler.lane(entropy, shape, false);
    this.put(offset, shape, datum);
  }

  put(offset: number, shape: LaneShape, datum: Lane): void {
    this.bytes.write(offset, shape, datum);
    this.invented.push({ offset, shape, datum });
  }

  holdsAllOf(offset: number, { storeSize }: LaneShape): boolean {
    for (let byte = 0; byte < storeSize; byte++) if (!this.bytes.cells.has(offset + byte)) return false;
    return true;
  }

  private holdsPartOf(offset: number, shape: LaneShape): boolean {
    for (let byte = 0; byte < shape.storeSize; byte++) if (this.bytes.cells.has(offset + byte)) return true;
    return false;
  }

  cell(offset: number): number {
    if (!this.bytes.cells.has(offset)) this.prepare(offset, this.scenario.plan.shapes.lane(i8));
    return this.bytes.cell(offset);
  }

  provenance(offset: number): MemoryObject | undefined {
    return this.bytes.provenance(offset);
  }
}

export class Scenario {
  readonly buffers = new AddressSpace('buffers');
  readonly args: readonly Shaped[];
  readonly contents = new Map<string, InventedContents>();
  readonly answers = new Map<string, Shaped>();
  /** The argument that each of the arguments' buffers was made for. */
  readonly owners = new Map<MemoryObject, Argument>();
  hasOverlap = false;
  private readonly values: ExampleValues | undefined;

  constructor(
    readonly plan: ScenarioPlan,
    fn: IrFunction,
    given?: { readonly example: Example; readonly programs: readonly Program[] },
  ) {
    const values = (this.values = given && new ExampleValues(given.example, given.programs, this.buffers));
    const entropy = new Entropy(plan.seed);
    const shared: Pointer[] = [];
    this.args = fn.args.map((argument) => {
      const [shape, promises] = [plan.shapes.of(argument.type), promisesOf([argument.attributes])];
      if (values) return { shape, datum: values.datum(shape, values.example.args[argument.index]) };
      const isPointer = shape.kind === 'lane' && shape.isPointer;
      return {
        shape,
        datum: isPointer
          ? this.pointerArgument(entropy, argument, promises, shared)
          : this.invent(entropy, shape, promises, plan.argumentSampler),
      };
    });
    if (values) this.adopt(values, fn);
  }

  private adopt(values: ExampleValues, fn: IrFunction): void {
    this.args.forEach(({ datum }, index) => datum instanceof Pointer && this.owners.set(datum.object, fn.args[index]));
    const { args, memory } = values.example;
    const loaded = new Map(memory.filter(({ lane }) => lane.object).map(({ address, lane }) => [address, lane]));
    const reached = [...args.flat(), ...loaded.values()].flatMap(({ object }) => object ?? []);
    this.hasOverlap = new Set(reached).size < reached.length || reached.some(({ global }) => global !== undefined);
    const reads = memory.map((read) => ({ ...read, shape: this.plan.shapes.lane(read.type) }));
    const isPointer = ({ shape }: (typeof reads)[number]): number => Number(shape.isPointer);
    for (const read of reads.sort((a, b) => isPointer(b) - isPointer(a) || b.shape.width - a.shape.width)) {
      const { object, offset } = values.pointer(read.object, read.address);
      const contents = this.contentsNamed(object.name + (read.afterCall > 0 ? eraAfter(read.afterCall) : ''));
      if (!contents.holdsAllOf(offset, read.shape)) contents.put(offset, read.shape, values.lane(read.lane));
    }
  }

  private pointerArgument(entropy: Entropy, argument: Argument, promises: Promises, shared: Pointer[]): Lane {
    const { overlapStep, allowsNull } = this.plan;
    const mayOverlap = !['noalias', 'byval', 'sret'].some((name) => argument.attributes.has(name));
    if (allowsNull && !promises.nonnull && promises.dereferenceable === 0 && entropy.oneIn(3)) return 0n;
    if (overlapStep && mayOverlap && shared.length > 0 && !entropy.oneIn(4)) {
      const { object, address } = entropy.among(shared);
      const distance =
        (entropy.oneIn(2) ? entropy.below(7) - 3 : entropy.below(41) - 20) * Math.max(overlapStep, promises.align);
      const pointer = new Pointer(object, address + BigInt(distance));
      claim(object, pointer.offset, 0);
      this.hasOverlap = true;
      return pointer;
    }
    const pointer = this.newBuffer(promises.align);
    this.owners.set(pointer.object, argument);
    if (mayOverlap) shared.push(pointer);
    return pointer;
  }

  private newBuffer(align: number): Pointer {
    const name = `buffer${this.buffers.objects.length + 1}`;
    const object = this.buffers.allocate(
      { name, kind: 'buffer', low: -reach, high: reach, writable: true },
      Math.max(align, this.plan.align),
    );
    return new Pointer(object, object.base);
  }

  /** Null is frequent enough to end the lists that a function walks. */
  pointer(entropy: Entropy, mayBeNull: boolean, align = 1): Lane {
    return mayBeNull && entropy.oneIn(this.plan.allowsNull ? 2 : 8) ? 0n : this.newBuffer(align);
  }

  private invent(entropy: Entropy, shape: Shape, promises: Promises, sampler: Sampler): Datum {
    return buildDatum(shape, (lane) => {
      if (lane.isPointer)
        return this.pointer(
          entropy,
          shape.kind === 'lane' && !promises.nonnull && promises.dereferenceable === 0,
          promises.align,
        );
      const sample = sampler.lane(entropy, lane, promises.noundef);
      if (promises.ranges.length === 0 || typeof sample !== 'bigint') return sample;
      const [low, high] = entropy.among(promises.ranges);
      return (low + (sample % ((high - low) & allOnes(lane.width) || 1n))) & allOnes(lane.width);
    });
  }

  /** The same name gives the same contents in both runs. */
  contentsNamed(name: string): InventedContents {
    let contents = this.contents.get(name);
    if (!contents) this.contents.set(name, (contents = new InventedContents(this, name)));
    return contents;
  }

  /** The same question gets the same answer in both runs. */
  answer(question: string, shape: Shape, promises: Promises, event = 0): Datum {
    let answer = this.answers.get(question);
    if (!answer) {
      const given = this.values?.example.answers.get(event);
      const datum =
        given?.length === laneCountOf(shape)
          ? (this.values as ExampleValues).datum(shape, given)
          : this.invent(
              Entropy.named(this.plan.seed, question),
              shape,
              { ...promises, noundef: true },
              this.plan.memorySampler,
            );
      this.answers.set(question, (answer = { shape, datum }));
    }
    return answer.datum;
  }

  /** Cuts each buffer down to what the runs so far needed. They would have gone the same way with no more than that. */
  tightenBuffers(): void {
    for (const buffer of this.buffers.objects) [buffer.low, buffer.high] = [buffer.neededLow, buffer.neededHigh];
  }
}
