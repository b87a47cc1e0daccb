/** What the outside can see of one run: its calls and volatile accesses, the memory at each, and how it ends. */
import type { CallInst, IrFunction } from '@defuse/ir';
import type { AddressSpace } from './address-space';
import type { Bytes, Origin } from './bytes';
import type { Choices } from './choices';
import { describeShaped } from './describe';
import { type Datum, type MemoryObject, mapLanes, nothing, Pointer, poison, someLane, Unsettled } from './lanes';
import { Machine, type OutsideCall, type Shaped, type Surroundings } from './machine';
import type { Program } from './program';
import { promisesOf } from './promises';
import { eraAfter, type Scenario } from './scenario';
import { buildDatum } from './shapes';
import { Stop } from './stops';

export interface Event {
  /** Such as `call of @f` or `return`. */
  readonly what: string;
  readonly operands: readonly Shaped[];
  /** What was written and can be seen at this point, by a name that is the same in both runs. */
  readonly memory: ReadonlyMap<string, { readonly object: MemoryObject; readonly bytes: Bytes }>;
}

type Reach = 'nothing' | 'hidden' | 'arguments' | 'everything';

/** The memory that a call may write, by the attributes of either dialect. */
function writesOf(call: CallInst): Reach {
  if (call.hasAttribute('readnone') || call.hasAttribute('readonly')) return 'nothing';
  const effects = (call.attributes.get('memory') ?? call.calledFunction?.attributes.get('memory'))?.value;
  if (effects !== undefined) {
    const written = effects.split(',').filter((effect) => effect.includes('write'));
    if (written.some((effect) => !/argmem|inaccessiblemem/.test(effect))) return 'everything';
    return written.length === 0
      ? 'nothing'
      : written.some((effect) => effect.includes('argmem'))
        ? 'arguments'
        : 'hidden';
  }
  if (call.hasAttribute('inaccessiblememonly')) return 'hidden';
  return call.hasAttribute('argmemonly') || call.hasAttribute('inaccessiblemem_or_argmemonly')
    ? 'arguments'
    : 'everything';
}

function objectsIn(datum: Datum): MemoryObject[] {
  return datum instanceof Pointer ? [datum.object] : Array.isArray(datum) ? datum.flatMap(objectsIn) : [];
}

export class Trace implements Surroundings {
  readonly events: Event[] = [];
  /** Undefined where the function returned. */
  readonly stop: Stop | undefined;
  readonly steps: number;
  readonly buffers: AddressSpace;
  readonly hasOverlap: boolean;
  private readonly machine: Machine;
  /** Local variables and `noalias` buffers that a call was given, and may have kept. */
  private readonly escaped = new Set<MemoryObject>();
  private readonly localNames = new Map<MemoryObject, string>();
  /** The last call that could write all shared memory. */
  private era = '';

  constructor(
    private readonly scenario: Scenario,
    private readonly program: Program,
    fn: IrFunction,
    readonly choices: Choices,
    maxSteps: number,
  ) {
    ({ buffers: this.buffers, hasOverlap: this.hasOverlap } = scenario);
    this.machine = new Machine(program, choices, this, maxSteps);
    try {
      const datum = program.compiled(fn).call(
        this.machine,
        scenario.args.map((argument) => argument.datum),
      );
      const operands = fn.returnType.kind === 'void' ? [] : [{ datum, shape: program.shapes.of(fn.returnType) }];
      this.record('return', operands, this.machine.contents.keys());
    } catch (stop) {
      if (!(stop instanceof Stop)) throw stop;
      this.stop = stop;
    }
    this.steps = maxSteps - this.machine.stepsLeft;
  }

  originOf(object: MemoryObject): Origin | undefined {
    const era = this.isShared(object) && this.mayChange(object) ? this.era : '';
    const isInitial = !object.writable || (era === '' && this.scenario.plan.usesInitialisers);
    return isInitial && this.program.hasInitialContents(object)
      ? undefined
      : this.scenario.contentsNamed(object.name + era);
  }

  noteVolatile(access: string, operands: readonly Shaped[]): void {
    this.record(access, operands, []);
  }

  call(call: OutsideCall): Datum {
    const { instruction, callee, args, result } = call;
    const writes = writesOf(instruction);
    const promises = promisesOf(
      [instruction.resultAttributes, instruction.calledFunction?.resultAttributes],
      instruction,
    );
    if (writes === 'nothing' && !instruction.hasAttribute('noreturn')) {
      // Such a call may be removed, repeated or moved, so it is no event, and its result depends on its arguments alone.
      if (!result) return nothing;
      const seen = args.map(({ datum, shape }) => ({
        shape,
        datum: mapLanes(datum, (lane) => this.choices.use(lane)),
      }));
      if (seen.some(({ datum }) => someLane(datum, (lane) => lane === poison || lane instanceof Unsettled)))
        return buildDatum(result, () => poison);
      return this.scenario.answer(`${callee}(${seen.map(describeShaped).join(', ')})`, result, promises);
    }
    const visible = this.visibleTo(call, writes);
    this.record(`call of ${callee}`, args, visible);
    const era = eraAfter(this.events.length);
    const onlyRead = new Set(
      args.flatMap(({ datum }, index) =>
        ['readonly', 'readnone'].some((name) => instruction.argumentHasAttribute(index, name)) ? objectsIn(datum) : [],
      ),
    );
    for (const object of visible) {
      const isSpared = onlyRead.has(object) && !(writes === 'everything' && this.isShared(object));
      if (this.mayChange(object) && !isSpared)
        this.machine.reset(object, this.scenario.contentsNamed(this.nameOf(object) + era));
    }
    if (writes === 'everything') this.era = era;
    const returned = args.find((_, index) => instruction.argumentHasAttribute(index, 'returned'));
    return (
      returned?.datum ??
      (result
        ? this.scenario.answer(
            `event ${this.events.length}, the call of ${callee},`,
            result,
            promises,
            this.events.length,
          )
        : nothing)
    );
  }

  private isShared(object: MemoryObject): boolean {
    return object.kind !== 'stack' && !this.scenario.owners.get(object)?.attributes.has('noalias');
  }

  private mayChange(object: MemoryObject): boolean {
    return object.writable && !this.scenario.owners.get(object)?.attributes.has('readonly');
  }

  private nameOf(object: MemoryObject): string {
    if (object.kind !== 'stack') return object.name;
    if (!this.localNames.has(object)) this.localNames.set(object, `local${this.localNames.size + 1}`);
    return this.localNames.get(object) as string;
  }

  private visibleTo({ instruction, args }: OutsideCall, writes: Reach): Set<MemoryObject> {
    const visible = new Set<MemoryObject>();
    if (writes === 'hidden') return visible;
    args.forEach(({ datum }, index) => {
      const isKept = !['nocapture', 'captures'].some((name) => instruction.argumentHasAttribute(index, name));
      for (const object of objectsIn(datum)) {
        if (!instruction.argumentHasAttribute(index, 'readnone')) visible.add(object);
        if (isKept) this.escaped.add(object);
      }
    });
    if (writes !== 'everything') return visible;
    for (const object of this.escaped) if (object.high >= 0) visible.add(object);
    for (const object of this.machine.contents.keys()) if (this.isShared(object)) visible.add(object);
    for (const object of visible) {
      const stored = [...(this.machine.contents.get(object)?.pointers ?? [])].sort(
        ([first], [second]) => first - second,
      );
      for (const [, reached] of stored.filter(([, { high }]) => high >= 0)) {
        this.escaped.add(reached);
        visible.add(reached);
      }
    }
    return visible;
  }

  private record(what: string, operands: readonly Shaped[], objects: Iterable<MemoryObject>): void {
    const memory = new Map<string, { object: MemoryObject; bytes: Bytes }>();
    for (const object of objects) {
      const [name, bytes] = [this.nameOf(object), this.machine.contents.get(object)];
      this.machine.spend(4 + ((bytes?.cells.size ?? 0) >> 2));
      if (bytes?.cells.size) memory.set(name, { object, bytes: what === 'return' ? bytes : bytes.copy() });
    }
    this.events.push({ what, operands, memory });
  }
}
