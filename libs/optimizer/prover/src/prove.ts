/** Decides whether one function refines another: cheap questions first, and each again with more effort until one settles it. */
import { checkRefinement, replayExample } from '@defuse/interpreter';
import type { IrFunction } from '@defuse/ir';
import { newPromise } from './contracts';
import { exampleOf, termsOfExample } from './example';
import { failureFormula, type Treatment, whereDefined } from './formulas';
import { and, not } from './logic/operators';
import { type Answer, ask, hasDefinitions, type Solver } from './logic/script';
import { forgetTerms, type Term } from './logic/terms';
import { compare, type Comparison, type ComparisonPlan } from './obligations';
import type { Inputs } from './semantics/world';
import { Unsupported } from './unsupported';

export type Verdict =
  /** With `iterations`, only for the runs in which no loop of the original goes round more often. */
  | { readonly verdict: 'proved'; readonly iterations?: number }
  /** What the interpreter saw: the difference, the input, and what each function does. */
  | { readonly verdict: 'counter-example'; readonly counterExample: string }
  | { readonly verdict: 'unknown'; readonly reason: string };

export interface ProofOptions extends ComparisonPlan {
  /** How often the open questions are asked, with eight times the effort each time. By default, until one is answered. */
  readonly rounds?: number;
  /** Whether the interpreter also tries inputs of its own, once the first round has settled nothing. By default it does. */
  readonly triesRandomInputs?: boolean;
  /** Why no proof may be given. A counter-example is still sought. */
  readonly obstacle?: string;
  /** Is told as soon as there is such a reason. */
  readonly onObstacle?: (reason: string) => void;
}

interface Attempt {
  readonly inputs: Inputs;
  readonly treatment: Treatment;
  readonly isExact: boolean;
}

const attempts: readonly Attempt[] = [
  { inputs: 'any', treatment: 'paired', isExact: false },
  { inputs: 'defined', treatment: 'paired', isExact: true },
  { inputs: 'any', treatment: 'paired', isExact: true },
  { inputs: 'any', treatment: 'solved', isExact: false },
  { inputs: 'any', treatment: 'solved', isExact: true },
  { inputs: 'poison', treatment: 'paired', isExact: true },
  { inputs: 'undef', treatment: 'paired', isExact: true },
  { inputs: 'any', treatment: 'mixed', isExact: false },
  { inputs: 'any', treatment: 'mixed', isExact: true },
  { inputs: 'defined', treatment: 'quantified', isExact: true },
  { inputs: 'undef', treatment: 'quantified', isExact: true },
  { inputs: 'any', treatment: 'quantified', isExact: true },
];

const firstEffort = 500_000;
const greatestEffort = 2 ** 32 - 1;

const unknown = (reason: string): Verdict => ({ verdict: 'unknown', reason });

class Search {
  private readonly comparisons = new Map<Inputs, Comparison | Unsupported>();
  private readonly formulas = new Map<string, Term>();
  /** The most effort that each question was given, which is infinite once it has an answer. */
  private readonly asked = new Map<string, number>();
  /** Why no proof can be had, once that is known. A counter-example is still sought. */
  private obstacle: string | undefined;

  constructor(
    private readonly before: IrFunction,
    private readonly after: IrFunction,
    private readonly solver: Solver,
    private readonly options: ProofOptions,
  ) {
    if (options.obstacle) this.giveUpProof(options.obstacle);
  }

  private giveUpProof(reason: string): void {
    this.obstacle = reason;
    this.options.onObstacle?.(reason);
  }

  async decide(): Promise<Verdict> {
    let open = attempts;
    for (let round = 0; open.length > 0 && round < (this.options.rounds ?? Infinity); round++) {
      const undecided: Attempt[] = [];
      const effort = Math.min(firstEffort * 8 ** round, greatestEffort);
      for (const attempt of open) {
        const outcome = await this.attempt(attempt, effort);
        if (typeof outcome === 'object') return outcome;
        if (outcome === 'undecided' && effort < greatestEffort) undecided.push(attempt);
      }
      const sampled =
        round === 0 && this.options.triesRandomInputs !== false && checkRefinement(this.before, this.after);
      if (sampled && sampled.verdict === 'counter-example') return sampled;
      open = round > 0 && this.obstacle ? [] : undecided;
    }
    if (this.obstacle) return unknown(this.obstacle);
    return unknown(open.length > 0 ? 'Z3 gave up' : 'no proof was found, and the interpreter confirms no difference');
  }

  private comparison(inputs: Inputs): Comparison {
    let found = this.comparisons.get(inputs);
    try {
      found ??= compare(this.before, this.after, inputs, this.options);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      found = error;
    }
    this.comparisons.set(inputs, found);
    if (found instanceof Unsupported) throw found;
    return found;
  }

  private async attempt(
    { inputs, treatment, isExact }: Attempt,
    effort: number,
  ): Promise<Verdict | 'undecided' | 'failed'> {
    const isProof = inputs === 'any';
    if (isProof && this.obstacle) return 'failed';
    try {
      const comparison = this.comparison(inputs);
      const formula = this.formulas.get(`${inputs} ${treatment}`) ?? failureFormula(comparison, treatment);
      this.formulas.set(`${inputs} ${treatment}`, formula);
      const question = `${isProof} ${formula.id} ${isExact && hasDefinitions(formula)}`;
      if ((this.asked.get(question) ?? 0) >= effort) return 'failed';
      const observed = isProof ? [] : termsOfExample(comparison);
      const answer = await ask(this.solver, { formula, isExact, effort, observed });
      this.asked.set(question, answer.kind === 'undecided' ? effort : Infinity);
      if (answer.kind === 'undecided') return 'undecided';
      return (
        (await (isProof ? this.judgeProof(comparison, answer, isExact, effort) : this.replay(comparison, answer))) ??
        'failed'
      );
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      if (isProof) this.giveUpProof(error.message);
      return 'failed';
    }
  }

  private replay(comparison: Comparison, answer: Answer): Verdict | undefined {
    if (answer.kind !== 'possible') return undefined;
    const example = exampleOf(comparison, (term) => answer.values.get(term) as bigint);
    const counterExample = replayExample(this.before, this.after, example);
    return counterExample === undefined ? undefined : { verdict: 'counter-example', counterExample };
  }

  private async judgeProof(
    comparison: Comparison,
    answer: Answer,
    isExact: boolean,
    effort: number,
  ): Promise<Verdict | undefined> {
    const { before, after, obligations } = comparison;
    const kindOf = async (formula: Term): Promise<Answer['kind']> =>
      (await ask(this.solver, { formula, isExact: true, effort })).kind;
    if (answer.kind === 'possible') {
      for (const doubt of new Set(obligations.map((obligation) => obligation.doubt))) {
        if (doubt === undefined) continue;
        const formula = failureFormula(
          comparison,
          'paired',
          obligations.filter((obligation) => obligation.doubt === doubt),
        );
        if ((isExact || !hasDefinitions(formula)) && (await kindOf(formula)) === 'possible')
          throw new Unsupported(doubt);
      }
      return undefined;
    }
    for (const changed of [this.after, ...after.inlined]) {
      const original = changed === this.after ? this.before : this.before.module.getFunction(changed.name);
      const promise = newPromise(original, changed, after.events.length === 1);
      if (promise) throw new Unsupported(promise);
    }
    if ((await kindOf(whereDefined(comparison, before.overrun))) === 'impossible') return { verdict: 'proved' };
    const { iterations } = this.options;
    const ends = and(not(before.overrun), before.events[before.events.length - 1].reached);
    if ((await kindOf(whereDefined(comparison, ends))) !== 'impossible') return { verdict: 'proved', iterations };
    throw new Unsupported(`no run of the original ends within ${iterations} iterations`);
  }
}

/** It blocks the thread, and only one may run in a thread at a time. The functions' globals are matched by name. */
export async function proveRefinement(
  before: IrFunction,
  after: IrFunction,
  solver: Solver,
  options: ProofOptions,
): Promise<Verdict> {
  forgetTerms();
  try {
    return await new Search(before, after, solver, options).decide();
  } finally {
    forgetTerms();
  }
}
