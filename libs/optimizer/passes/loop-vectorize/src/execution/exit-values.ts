/** What the scalar loop resumes from, and what the code after the loop sees, once the vector loop has run. */
import { Expression } from '@defuse/analysis';
import { type Builder, Flag, i32, type Instruction, type PhiInst, type Value } from '@defuse/ir';
import type { CarriedValue } from '../legality/header-phis';
import type { Reduction } from '../legality/reductions';
import type { Selection } from '../legality/selections';
import type { BodyCopy } from './body-copy';
import type { Frame } from './frame';
import type { Stop } from './search';
import { finishSelection } from './selections';
import { combineTotals } from './totals';

/** The frame's `builder` must be writing in the middle block. */
export class ExitValues {
  private readonly resumed = new Map<CarriedValue, Value>();
  private readonly finals = new Map<Value, Value>();
  private readonly selected = new Map<Selection, Map<Value, Value>>();
  /** The last iteration, as a position among the lanes of all copies. */
  private readonly lastPosition: Expression;

  constructor(
    private readonly frame: Frame,
    private readonly copies: readonly BodyCopy[],
    private readonly stop?: Stop,
  ) {
    const { tail, legal, width } = frame.plan;
    const step = BigInt(width * copies.length);
    const { backedges } = legal;
    const position =
      tail === 'folded' ? backedges.minus(backedges.dividedBy(step).times(step)) : Expression.constant(32, step - 1n);
    this.lastPosition = position.resize(32);
  }

  /** The value of a header phi in the iteration after the last one. */
  resume(carried: CarriedValue): Value {
    if (!this.resumed.has(carried)) this.resumed.set(carried, this.writeResume(carried));
    return this.resumed.get(carried)!;
  }

  /** The value in the last iteration. */
  final(value: Value): Value {
    if (!this.frame.plan.legal.loop.contains(value)) return value;
    if (!this.finals.has(value)) this.finals.set(value, this.writeFinal(value as Instruction));
    return this.finals.get(value)!;
  }

  /** How many iterations of the scalar loop the vector loop stands for. That may be too many for its own index. */
  private iterations(bits = this.frame.end.bits): Expression {
    const { plan, end } = this.frame;
    return plan.tail === 'folded' ? plan.legal.backedges.resize(bits).plus(1n) : end.resize(bits);
  }

  private writeResume(carried: CarriedValue): Value {
    const { before, expander, lanes } = this.frame;
    const { phi } = carried;
    if (carried.kind === 'selection') return this.select(carried.selection).get(phi)!;
    if (this.stop) return this.resumeSearch(carried, this.stop);
    if (carried.kind === 'induction') {
      return lanes.valueAfter(
        before,
        expander,
        carried.evolution,
        this.iterations(carried.evolution.step.bits),
        phi.type,
        'ind.end',
      );
    }
    if (carried.kind !== 'float-induction') return this.final(carried.next);
    return floatAfter(before, carried, expander.expand(this.iterations()));
  }

  /** A search may stop before its first trip is done. */
  private resumeSearch(carried: Exclude<CarriedValue, { kind: 'selection' }>, { iteration, atEnd }: Stop): Value {
    const { builder, expander, lanes } = this.frame;
    const { phi, start } = carried;
    switch (carried.kind) {
      case 'induction':
        return lanes.valueAt(builder, expander, carried.evolution, iteration, phi.type);
      case 'float-induction':
        return builder.select(builder.icmp('eq', iteration, 0), start, floatAfter(builder, carried, iteration));
      case 'recurrence':
        return lanes.extract(builder, atEnd(this.copies[0].shared.carrierOf(phi)), lanes.width - 1);
      case 'reduction': {
        const totals = this.copies.map((copy) => atEnd(copy.vectorOf(phi) as PhiInst));
        return combineTotals(builder, lanes, carried.reduction, start, totals);
      }
    }
  }

  private select(selection: Selection): Map<Value, Value> {
    const atEnd = this.stop?.atEnd ?? ((phi: PhiInst): Value => phi.incomingFor(this.frame.latch)!);
    if (!this.selected.has(selection))
      this.selected.set(selection, finishSelection(this.frame, this.copies, selection, atEnd));
    return this.selected.get(selection)!;
  }

  private writeFinal(value: Instruction): Value {
    const { builder, expander, lanes, plan } = this.frame;
    const induction = plan.legal.inductions.get(value);
    if (induction) {
      if (value !== induction.phi) return this.resume(induction);
      const { base, step } = induction.evolution;
      const iterations = this.iterations(step.bits);
      if (!base && iterations.unsigned === undefined)
        return builder.sub(this.resume(induction), expander.expand(step), 'ind.escape');
      return lanes.valueAfter(builder, expander, induction.evolution, iterations.minus(1n), value.type, 'ind.escape');
    }
    const selection = plan.legal.selections.get(value);
    if (selection) return this.select(selection).get(selection.kept.find(({ result }) => result === value)!.phi)!;
    const reduction = plan.legal.reductions.get(value);
    return reduction ? this.runningTotal(value, reduction) : this.lastLane(value);
  }

  /** Before the end of the last iteration, the total is that lane's running one and the other lanes' finished ones. */
  private runningTotal(value: Value, reduction: Reduction): Value {
    const { builder, expander, lanes, plan } = this.frame;
    if (plan.scalarSums.has(reduction.phi)) return this.copies.at(-1)!.totals.get(reduction.phi)!;
    const totals = this.copies.map((copy) => {
      const finished = copy.totals.get(reduction.phi)!;
      if (value === reduction.result) return finished;
      const last = copy.shared.splat(expander.expand(this.lastPosition));
      const isLast = builder.icmp('eq', lanes.ramp(i32, BigInt(copy.firstLane), 1n), last);
      return builder.select(isLast, copy.vectorOf(value), finished);
    });
    return combineTotals(builder, lanes, reduction, plan.legal.carried.get(reduction.phi)!.start, totals);
  }

  private lastLane(value: Value): Value {
    const { builder, expander, lanes } = this.frame;
    const width = BigInt(lanes.width);
    const copyNumber = this.lastPosition.dividedBy(width);
    if (copyNumber.unsigned !== undefined) {
      const vector = this.copies[Number(copyNumber.unsigned)].vectorOf(value);
      return lanes.extract(builder, vector, Number(this.lastPosition.offset % width), 'last');
    }
    const vectors = this.copies.map((copy) => copy.vectorOf(value));
    return lanes.extractAcross(builder, vectors, expander.expand(this.lastPosition, 'last.lane'), 'last');
  }
}

function floatAfter(
  builder: Builder,
  { phi, start, update, step }: CarriedValue & { kind: 'float-induction' },
  iterations: Value,
): Value {
  const flags = update.flags & ~(Flag.nnan | Flag.ninf);
  const count = builder.cast('uitofp', iterations, phi.type);
  return builder.binary(update.opcode, start, builder.binary('fmul', count, step, flags), flags, 'ind.end');
}
