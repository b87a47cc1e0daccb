/** Sorts the values that a loop carries between iterations into inductions, reductions, selections and recurrences. */
import type { Evolution, LoopEvolution } from '@defuse/analysis';
import { BinaryInst, Flag, type PhiInst, type Value } from '@defuse/ir';
import { because, Refusal } from '../refusal';
import { findReduction, type Reduction } from './reductions';
import { findKeyedSelection, findLastValue, type Selection } from './selections';

export interface FloatInduction {
  readonly kind: 'float-induction';
  /** The `fadd` or `fsub` of the step. */
  readonly update: BinaryInst;
  readonly step: Value;
}

export type CarriedValue = { readonly phi: PhiInst; readonly start: Value; readonly next: Value } & (
  | { readonly kind: 'induction'; readonly evolution: Evolution }
  | FloatInduction
  | { readonly kind: 'reduction'; readonly reduction: Reduction }
  | { readonly kind: 'selection'; readonly selection: Selection }
  /** Whatever `next` was in the iteration before. */
  | { readonly kind: 'recurrence' }
);

export type Induction = CarriedValue & { kind: 'induction' };

/** By phi, in the order of the header. */
export function classifyHeaderPhis(evolution: LoopEvolution): Map<Value, CarriedValue> | Refusal {
  const { phis } = evolution.loop.header;
  const outcomes = new Map(phis.map((phi) => [phi, classify(phi, evolution)]));
  // A key decides for the phis that are replaced with it, whatever they look like alone.
  for (const phi of phis) {
    const selection = outcomes.get(phi) instanceof Refusal ? findKeyedSelection(phi, evolution) : undefined;
    if (selection instanceof Refusal) return selection;
    for (const kept of selection?.kept ?? [])
      outcomes.set(kept.phi, { ...endsOf(kept.phi, evolution), kind: 'selection', selection: selection! });
  }
  return [...outcomes.values()].find((outcome) => outcome instanceof Refusal) ?? (outcomes as Map<Value, CarriedValue>);
}

function endsOf(phi: PhiInst, { entering, latch }: LoopEvolution): { phi: PhiInst; start: Value; next: Value } {
  return { phi, start: phi.incomingFor(entering)!, next: phi.incomingFor(latch)! };
}

function classify(phi: PhiInst, evolution: LoopEvolution): CarriedValue | Refusal {
  const { loop } = evolution;
  const common = endsOf(phi, evolution);
  const { next } = common;
  const change = evolution.describes(phi.type) ? evolution.of(phi) : undefined;
  if (change?.isAffine && change.assumptions.length === 0) return { ...common, kind: 'induction', evolution: change };

  if (next instanceof BinaryInst && (next.opcode === 'fadd' || next.opcode === 'fsub')) {
    const step = next.left === phi ? next.right : next.right === phi && next.opcode === 'fadd' ? next.left : undefined;
    if (step && !loop.contains(step)) {
      if (next.hasFlags(Flag.reassoc)) return { ...common, kind: 'float-induction', update: next, step };
      return because`the floating-point induction ${phi} needs the reassoc flag`;
    }
  }

  const reduction = findReduction(phi, evolution);
  if (reduction instanceof Refusal) {
    const selection = findLastValue(phi, evolution);
    return selection ? { ...common, kind: 'selection', selection } : reduction;
  }
  return reduction ? { ...common, kind: 'reduction', reduction } : { ...common, kind: 'recurrence' };
}
