/**
 * The formula that is true where the new function fails to refine the original:
 *
 *   for some input and some choices that the new function makes once,
 *     for all the choices that the original makes once,
 *       the original is defined whatever its undefs are, and
 *       for some uses of the new function's undefs, one obligation fails for all uses of the original's.
 *
 * The order matters: a value that the original fixed with `freeze` cannot follow the uses of an undef in the new function.
 */
import { and, constant, every, not, quantified, some, substitute } from './logic/operators';
import { allowMoreTerms, type Choice, choicesIn, newChoice, no, type Term } from './logic/terms';
import type { Comparison, Obligation } from './obligations';
import { guesses, isOriginals, Partners, SharedNames, choicesThatGive } from './witnesses';

/**
 * What becomes of the original's choices. `paired` and `solved` leave no quantifier: a choice made once is its partner in the
 * new function, or first what gives the new function's result. `mixed` quantifies all but the partnered choices made once.
 */
export type Treatment = 'paired' | 'solved' | 'mixed' | 'quantified';

const termsOf = ({ subjects, failure }: Obligation): Term[] => [...subjects, failure];

function mapObligation(obligation: Obligation, change: (terms: Term[]) => Term[]): Obligation {
  const terms = change(termsOf(obligation));
  return { ...obligation, subjects: terms.slice(0, -1), failure: terms[terms.length - 1] };
}

/** The guess for each choice that the original makes once. It depends on no use of an undef. */
function guessesMadeOnce(
  obligations: readonly Obligation[],
  excuses: readonly Term[],
  treatment: Treatment,
): Map<Term, Term> {
  const guessed = new Map<Term, Term>();
  if (treatment === 'quantified') return guessed;
  const groups = [...obligations.map(termsOf), excuses];
  const madeOnce = (terms: readonly Term[]): Term[] => choicesIn(terms).filter((choice) => !choice.varies);
  const everywhere = madeOnce(groups.flat());
  if (!everywhere.some(isOriginals)) return guessed;
  for (const choices of [...groups.map(madeOnce), everywhere]) {
    const partnerOf = new Partners(choices.filter((choice) => !isOriginals(choice))).inTurn();
    for (const choice of choices.filter(isOriginals)) {
      const partner = partnerOf(choice);
      if (partner && !guessed.has(choice)) guessed.set(choice, partner.candidates[partner.turn]);
    }
  }
  if (treatment === 'mixed') return guessed;
  for (const choice of everywhere.filter(isOriginals))
    if (!guessed.has(choice)) guessed.set(choice, constant(choice.width, 0));
  if (treatment === 'paired') return guessed;
  const settle = (choice: Term): Term | undefined => (choice.varies ? constant(choice.width, 0) : guessed.get(choice));
  const solved = obligations.flatMap(({ subjects: [value, wanted] }) =>
    wanted ? [...choicesThatGive(value, wanted, false)] : [],
  );
  return new Map([
    ...guessed,
    ...solved.reverse().map(([choice, guess]) => [choice, substitute([guess], 'chooses', settle)[0]] as const),
  ]);
}

/** The formula for all the uses of the original's undefs. */
function forAllUses(
  formula: Term,
  subjects: readonly Term[],
  partners: Partners,
  treatment: Treatment,
  isExcused?: (instance: Term) => boolean,
): Term {
  const instances: Term[] = [];
  for (const instance of guesses(formula, subjects, partners)) {
    if (instance === no || isExcused?.(instance)) return no;
    instances.push(instance);
  }
  if (treatment === 'paired' || treatment === 'solved') return every(instances);
  const own = choicesIn([formula]).filter((choice) => isOriginals(choice) && choice.varies);
  return and(every(instances), quantified('forall', own, formula));
}

/** A second use of each result, which shows an undef where the original has an arbitrary but fixed value. */
function usedAgain(obligation: Obligation): Obligation {
  return mapObligation(obligation, (terms) =>
    substitute(terms, 'varies', (choice) =>
      isOriginals(choice) ? undefined : newChoice(choice.choice as Choice, choice.width),
    ),
  );
}

export function failureFormula(
  { world, before, gaps, obligations: all }: Comparison,
  treatment: Treatment,
  given = all,
): Term {
  allowMoreTerms();
  const { isForExample } = world;
  // An example must stay within what the formulas cover.
  const chosen = isForExample ? given.filter(({ doubt }) => !doubt) : given;
  const excuses = [...before.faults, before.overrun, ...(isForExample ? gaps : [])].filter((excuse) => excuse !== no);
  const once = guessesMadeOnce(chosen, excuses, treatment);
  const withGuesses = (terms: Term[]): Term[] =>
    once.size === 0 ? terms : substitute(terms, 'chooses', (choice) => once.get(choice));
  const names = new SharedNames();
  let obligations = chosen.map((obligation) =>
    mapObligation(obligation, (terms) => withGuesses(isForExample ? terms : names.rename(terms))),
  );
  if (isForExample && treatment === 'quantified') obligations = [...obligations, ...obligations.map(usedAgain)];

  const newChoices = (terms: Term[]): Term[] => choicesIn(terms).filter((choice) => !isOriginals(choice));
  const everywhere = new Partners(newChoices(obligations.flatMap(termsOf)));
  const isDefined = withGuesses(excuses).map((excuse) => forAllUses(not(excuse), [], everywhere, treatment));
  const ruledOut = new Set(isDefined.flatMap((one) => (one.op === 'and' ? [one, ...one.args] : one)));
  const failures = obligations.map((obligation) =>
    forAllUses(
      obligation.failure,
      obligation.subjects,
      new Partners(newChoices(termsOf(obligation))),
      treatment,
      (instance) => ruledOut.has(not(instance)),
    ),
  );
  const fails = and(every(isDefined), some(failures));
  const open = choicesIn([fails]).filter((choice) => isOriginals(choice) && !choice.varies);
  const withUses = open.length > 0 && !isForExample ? quantified('exists', names.all, fails) : fails;
  return fails === no ? no : and(every(world.allFacts()), quantified('forall', open, withUses));
}

/** True where the original is defined on some choices, and `condition` holds. */
export function whereDefined({ world, before }: Comparison, condition: Term): Term {
  return condition === no ? no : and(every(world.allFacts()), not(some([...before.faults])), condition);
}
