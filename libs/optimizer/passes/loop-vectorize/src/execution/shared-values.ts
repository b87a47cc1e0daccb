import { Expression } from '@defuse/analysis';
import { integerType, PhiInst, type Value } from '@defuse/ir';
import type { Frame } from './frame';

/** What all copies of the body have in common: splats, addresses, and vectors that pass from each copy to the next. */
export class SharedValues {
  private readonly splats = new Map<Value, Value>();
  private readonly named = new Map<string | object, Value>();
  private readonly carried = new Map<Value, { phi: PhiInst; latest: Value }>();

  constructor(private readonly frame: Frame) {}

  splat(invariant: Value): Value {
    if (!this.splats.has(invariant)) this.splats.set(invariant, this.frame.lanes.splat(this.frame.before, invariant));
    return this.splats.get(invariant)!;
  }

  once(key: string | object, write: () => Value): Value {
    if (!this.named.has(key)) this.named.set(key, write());
    return this.named.get(key)!;
  }

  /** `start`, `start + step`, … in the lanes. */
  multiplesOf(step: Expression, start = Expression.constant(step.bits, 0)): Value {
    const { lanes, before, expander } = this.frame;
    const type = integerType(step.bits);
    if (step.signed !== undefined && start.signed !== undefined) return lanes.ramp(type, start.signed, step.signed);
    if (!start.isZero) return before.add(this.splat(expander.expand(start)), this.multiplesOf(step), 'induction');
    return before.mul(lanes.ramp(type, 0n, 1n), this.splat(expander.expand(step)));
  }

  /** A phi of the vector loop. The caller adds the value from the backedge. */
  phi(initial: Value, name: string): PhiInst {
    const { block, preheader } = this.frame;
    return block
      .insert(Object.assign(new PhiInst(initial.type), { name }), block.firstNonPhi)
      .addIncoming(initial, preheader);
  }

  /** Gives what the copy before left for `owner`, and leaves what `advance` makes of that for the copy after. */
  carry(owner: Value, name: string, initial: () => Value, advance: (received: Value) => Value): Value {
    let entry = this.carried.get(owner);
    if (!entry) {
      const phi = this.phi(initial(), name);
      this.carried.set(owner, (entry = { phi, latest: phi }));
    }
    const received = entry.latest;
    entry.latest = advance(received);
    return received;
  }

  /** The phi by which `carry` passes a value from one trip to the next. */
  carrierOf(owner: Value): PhiInst {
    return this.carried.get(owner)!.phi;
  }

  /** Passes what the last copy left to the first. */
  closeLoop(): void {
    for (const { phi, latest } of this.carried.values()) phi.addIncoming(latest, this.frame.latch);
  }
}
