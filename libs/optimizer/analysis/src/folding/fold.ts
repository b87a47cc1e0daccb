import {
  type BasicBlock,
  type Builder,
  type DataLayout,
  type Instruction,
  match,
  type Pattern,
  type Value,
} from '@defuse/ir';
import type { CostModel } from '../costs';
import type { ValueFacts } from '../value-facts';

/** Why a fold whose pattern matched does not fire. Users see it as a remark. */
export class Refusal {
  constructor(readonly reason: string) {}
}

export function refuse(reason: string): Refusal {
  return new Refusal(reason);
}

/** What a guard may ask. */
export interface FoldQueries {
  readonly layout: DataLayout;
  readonly costs: CostModel;
  readonly facts: ValueFacts;
}

/** A rewrite makes every change through these, so that the driver looks again at what it touched. */
export interface Rewriter extends FoldQueries {
  /** It stands before the root. */
  readonly builder: Builder;
  setOperand(instruction: Instruction, index: number, value: Value): void;
  /** Replaces and erases an instruction other than the root. */
  replace(instruction: Instruction, replacement: Value): void;
  /** Reports any other change in place, such as a new mask. */
  changed(instruction: Instruction): void;
  /** Reports that an edge into the block is gone. The driver erases what can no longer be reached, and phis with no choice left. */
  removedEdgeTo(block: BasicBlock): void;
}

type Match<Captures, Root> = Captures & { readonly root: Root };

export interface FoldDefinition<Captures, Root extends Value, Plan> {
  readonly name: string;
  readonly pattern: Pattern<Captures, Root>;
  /** Changes nothing. It gives what the rewrite needs, a refusal, or a silent `false` or `undefined` where it is no near miss. */
  readonly guard?: (found: Match<Captures, Root>, queries: FoldQueries) => Plan | Refusal | false | undefined;
  /** Gives the root's replacement, or the root itself after a change in place. */
  readonly rewrite: (found: Match<Captures, Root>, rewriter: Rewriter, plan: Plan) => Value;
}

export interface Fold {
  readonly name: string;
  /** The rewrite, ready to run, if the fold applies to this instruction. */
  consider(instruction: Instruction, queries: FoldQueries): ((rewriter: Rewriter) => Value) | Refusal | undefined;
}

export function defineFold<Captures, Root extends Value, Plan = true>(
  definition: FoldDefinition<Captures, Root, Plan>,
): Fold {
  const { name, pattern, guard, rewrite } = definition;
  return {
    name,
    consider(instruction, queries) {
      const captures = match(instruction, pattern);
      if (!captures) return undefined;
      const found = Object.assign(captures, { root: instruction as Value as Root });
      const plan = guard ? guard(found, queries) : (true as Plan);
      if (plan === false || plan === undefined) return undefined;
      return plan instanceof Refusal ? plan : (rewriter) => rewrite(found, rewriter, plan);
    },
  };
}
