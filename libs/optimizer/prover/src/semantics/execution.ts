/** Follows all the paths of a function at once, with its loops unrolled. */
import { promisesOf } from '@defuse/interpreter';
import {
  AllocaInst,
  BasicBlock,
  BranchInst,
  CallInst,
  Constant,
  type Instruction,
  type IrFunction,
  LoadInst,
  ReturnInst,
  StoreInst,
  SwitchInst,
  type Value,
} from '@defuse/ir';
import { and, is, ite, not, or, some } from '../logic/operators';
import { no, type Term, yes } from '../logic/terms';
import { Unsupported, unsupported } from '../unsupported';
import { allocate, load, setLife, store } from './accesses';
import { type Caller, callResult } from './calls';
import { computationOf, withFastMath } from './computations';
import { constantLanes } from './constants';
import { either, type Lanes, laneTypes, objectOf, poisonLane } from './lanes';
import { type Loop, loopNest } from './loops';
import { enforce, metadataTags } from './promises';
import type { Path, Run } from './run';

/** A loop whose exits are all known not to be taken runs on, up to this many times. */
const mostCertainVisits = 1024;

/** A path, and the values that it brings along. */
interface Arrival extends Path {
  readonly values: readonly Lanes[];
}

/** No two arrivals are reached together. */
function merged(arrivals: readonly Arrival[]): Arrival {
  const all = arrivals.reduceRight((later, { reached, memory, callCount, values }) => ({
    reached,
    memory:
      memory === later.memory
        ? memory
        : { kind: 'merge', condition: reached, whenTrue: memory, whenFalse: later.memory },
    callCount: ite(reached, callCount, later.callCount),
    values: values.map((lanes, index) =>
      lanes.map((lane, at) =>
        lane === later.values[index][at] ? lane : either(reached, lane, later.values[index][at]),
      ),
    ),
  }));
  return { ...all, reached: anyOf(arrivals.map(({ reached }) => reached)) };
}

/** What all the conditions share is kept apart, so that the two arms of a branch give its own condition back. */
function anyOf(conditions: readonly Term[]): Term {
  const parts = conditions.map((condition) => (condition.op === 'and' ? condition.args : [condition]));
  const shared = parts[0].filter((part) => parts.every((others) => others.includes(part)));
  return and(...shared, some(parts.map((own) => and(...own.filter((part) => !shared.includes(part))))));
}

/** The attributes that change what the instructions mean. */
function requirePlainFunction(fn: IrFunction): void {
  for (const { name, value = '' } of fn.attributes.all) {
    const flushes = /^denormal.fp/.test(name) && /preserve|positive|dynamic/.test(value);
    if (flushes || /^(strictfp|naked|null.pointer.is.valid|presplitcoroutine)$/.test(name))
      unsupported(`the attribute ${name}`);
  }
  if (fn.prologue) unsupported('a prologue');
  for (const { attributes } of fn.args)
    for (const name of ['byval', 'inalloca', 'preallocated', 'swifterror'])
      if (attributes.has(name)) unsupported(`a ${name} parameter`);
}

class Frame implements Caller {
  private readonly values = new Map<Value, Lanes>();
  /** By block, with the values of its phis. */
  private readonly arrivals = new Map<BasicBlock, Arrival[]>();
  private readonly returns: Arrival[] = [];
  /** The loops that are running, each with the paths that have left it and the loop's results at that time. */
  private readonly running: { loop: Loop; exits: Arrival[] }[] = [];
  private readonly locals: Term[] = [];

  constructor(
    readonly run: Run,
    private readonly fn: IrFunction,
    private readonly callers: readonly IrFunction[],
  ) {}

  readonly lanesOf = (value: Value): Lanes => {
    // A value that is missing belongs to a block that no path has reached, so nothing depends on it.
    const lanes = this.values.get(value) ?? (value instanceof Constant ? constantLanes(this.run, value) : undefined);
    return lanes ?? laneTypes(value.type).map((type) => poisonLane(this.run.widthOf(type)));
  };

  inline(callee: IrFunction, args: readonly Lanes[]): Lanes | undefined {
    const callers = [...this.callers, this.fn];
    if (callers.includes(callee)) return undefined;
    this.run.inlined.add(callee);
    return new Frame(this.run, callee, callers).call(args);
  }

  call(args: readonly Lanes[]): Lanes {
    const { run, fn } = this;
    requirePlainFunction(fn);
    fn.args.forEach((argument, index) =>
      this.values.set(argument, enforce(run, promisesOf([argument.attributes]), argument.type, args[index])),
    );
    this.arrivals.set(fn.entry, [{ ...run.path, values: [] }]);
    this.runAll(loopNest(fn));
    const nothing = laneTypes(fn.returnType).map((type) => poisonLane(run.widthOf(type)));
    const { values, ...path } =
      this.returns.length > 0 ? merged(this.returns) : { ...run.path, reached: no, values: [nothing] };
    run.path = path;
    if (this.callers.length > 0) for (const local of this.locals) setLife(run, local, false);
    return enforce(run, promisesOf([fn.resultAttributes]), fn.returnType, values[0]);
  }

  private runAll(body: readonly (BasicBlock | Loop)[]): void {
    for (const part of body) {
      if (part instanceof BasicBlock) this.runBlock(part);
      else this.runLoop(part);
    }
  }

  private runLoop(loop: Loop): void {
    const { run } = this;
    const exits: Arrival[] = [];
    this.running.push({ loop, exits });
    let [visitsLeft, certainVisitsLeft] = [run.plan.headerVisits, mostCertainVisits];
    while (this.arrivals.has(loop.header) && visitsLeft > 0) {
      const exitCount = exits.length;
      this.runAll(loop.body);
      if (exits.length > exitCount || certainVisitsLeft-- <= 0) visitsLeft--;
    }
    this.running.pop();
    run.overrun = or(run.overrun, ...(this.arrivals.get(loop.header) ?? []).map(({ reached }) => reached));
    this.arrivals.delete(loop.header);
    if (exits.length > 0) merged(exits).values.forEach((lanes, index) => this.values.set(loop.results[index], lanes));
  }

  private runBlock(block: BasicBlock): void {
    const { run } = this;
    const arrivals = this.arrivals.get(block);
    if (!arrivals) return;
    this.arrivals.delete(block);
    const { values, ...path } = merged(arrivals);
    run.path = path;
    block.phis.forEach((phi, index) => this.values.set(phi, withFastMath(run, phi.type, phi.flags, values[index])));
    for (let next = block.firstNonPhi; next && run.path.reached !== no; next = next.next) {
      if (run.stepsLeft-- === 0) throw new Unsupported('it has too many instructions once its loops are unrolled');
      if (next.isTerminator) this.leave(next, block);
      else this.values.set(next, this.resultOf(next));
    }
  }

  private resultOf(instruction: Instruction): Lanes {
    const { run, lanesOf } = this;
    if (instruction instanceof CallInst) return callResult(this, instruction);
    if (instruction instanceof LoadInst) return load(run, instruction, lanesOf(instruction.pointer)[0]);
    if (instruction instanceof StoreInst)
      return store(run, instruction, lanesOf(instruction.value), lanesOf(instruction.pointer)[0]);
    if (instruction instanceof AllocaInst) {
      const lanes = allocate(run, instruction, this.callers.length > 0);
      this.locals.push(objectOf(lanes[0].bits));
      return lanes;
    }
    if (run.side === 'after' && metadataTags(run, instruction).some((tag) => tag.startsWith('!fpmath')))
      unsupported('!fpmath');
    return computationOf(run, instruction, instruction.operands.map(lanesOf));
  }

  private leave(terminator: Instruction, block: BasicBlock): void {
    const { run, lanesOf } = this;
    if (terminator instanceof ReturnInst) {
      this.returns.push({ ...run.path, values: [terminator.value ? lanesOf(terminator.value) : []] });
    } else if (terminator instanceof BranchInst) {
      const { condition, successors } = terminator;
      const isTaken = condition ? is(run.definite(lanesOf(condition)[0]), 1) : yes;
      successors.forEach((successor, index) => this.follow(block, successor, index === 0 ? isTaken : not(isTaken)));
    } else if (terminator instanceof SwitchInst) {
      const selector = run.definite(lanesOf(terminator.condition)[0]);
      const cases = terminator.cases.map((one) => ({ target: one.block, isTaken: is(selector, one.value.value) }));
      for (const { target, isTaken } of cases) this.follow(block, target, isTaken);
      this.follow(block, terminator.defaultBlock, not(some(cases.map(({ isTaken }) => isTaken))));
    } else if (terminator.opcode === 'unreachable') run.undefinedIf(yes);
    else unsupported(`the instruction ${terminator.opcode}`);
  }

  private follow(from: BasicBlock, to: BasicBlock, condition: Term): void {
    const path = { ...this.run.path, reached: and(this.run.path.reached, condition) };
    if (path.reached === no) return;
    const values = to.phis.map((phi) => this.lanesOf(phi.incomingFor(from) as Value));
    this.arrivals.set(to, [...(this.arrivals.get(to) ?? []), { ...path, values }]);
    for (const { loop, exits } of this.running)
      if (!loop.blocks.has(to)) exits.push({ ...path, values: loop.results.map(this.lanesOf) });
  }
}

/** Leaves in `run` all that the function does, with its return as the last event. */
export function execute(run: Run, fn: IrFunction, args: readonly Lanes[]): void {
  const lanes = new Frame(run, fn, []).call(args);
  run.events.push({ ...run.path, what: 'the return', tags: [], lanes, types: laneTypes(fn.returnType) });
}
