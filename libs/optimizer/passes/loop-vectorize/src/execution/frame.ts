import type { Expander, Expression } from '@defuse/analysis';
import type { BasicBlock, Builder, PhiInst, Value } from '@defuse/ir';
import type { Plan } from '../plan/plan';
import type { Lanes } from './lanes';

/** The empty vector loop that the body is written into. */
export interface Frame {
  readonly plan: Plan;
  readonly interleave: number;
  readonly lanes: Lanes;
  readonly preheader: BasicBlock;
  readonly block: BasicBlock;
  /** The same block, except in a search, where it follows the test of the exits. */
  readonly latch: BasicBlock;
  /** Writes at the end of the vector preheader, and so does `expander`. */
  readonly before: Builder;
  readonly expander: Expander;
  /** Writes at the end of the body. */
  readonly builder: Builder;
  /** How many iterations of the scalar loop are done. */
  readonly index: PhiInst;
  /** The index at which the vector loop ends. */
  readonly end: Expression;
  /** The trip count and the index are known not to wrap. */
  readonly isBounded: boolean;
  /** By their phis, the starts of minima and maxima that were tested not to be NaN. */
  readonly numericStarts: ReadonlyMap<PhiInst, Value>;
}
