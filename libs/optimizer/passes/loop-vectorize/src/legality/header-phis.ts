/** Sorts the values that a loop carries between iterations into inductions, reductions and recurrences. */
import type { Evolution, LoopEvolution } from '@defuse/analysis';
import { BinaryInst, Flag, type PhiInst, type Value } from '@defuse/ir';
import { because, Refusal } from '../refusal';
import { findReduction, type Reduction } from './reductions';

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
  /** Whatever `next` was in the iteration before. */
  | { readonly kind: 'recurrence' }
);

export type Induction = CarriedValue & { kind: 'induction' };

export function classifyHeaderPhi(phi: PhiInst, evolution: LoopEvolution): CarriedValue | Refusal {
  const { loop } = evolution;
  const next = phi.incomingFor(evolution.latch)!;
  const common = { phi, start: phi.incomingFor(evolution.entering)!, next };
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
  if (reduction instanceof Refusal) return reduction;
  return reduction ? { ...common, kind: 'reduction', reduction } : { ...common, kind: 'recurrence' };
}
