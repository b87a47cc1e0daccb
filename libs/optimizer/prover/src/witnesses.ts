/**
 * Guesses what the original chooses, which is mostly what the new function chose at the same place. A formula with a
 * guess in place of a quantifier is easier to make true, so if that is impossible the proof stands whatever was guessed.
 */
import { add, compute, constant, extract, joined, resize, substitute, subtract } from './logic/operators';
import { type Choice, choicesIn, newChoice, type Term } from './logic/terms';

const choiceOf = (term: Term): Choice => term.choice as Choice;
export const isOriginals = (choice: Term): boolean => choiceOf(choice).side === 'before';

/** Some of the new function's choices, from which the original's are given partners in order. */
export class Partners {
  private readonly groups = new Map<string, Term[]>();

  constructor(choices: readonly Term[]) {
    for (const choice of choices) {
      const { label, family } = choiceOf(choice);
      for (const key of [`label ${label}`, `family ${family}`]) {
        if (!this.groups.has(key)) this.groups.set(key, []);
        this.groups.get(key)?.push(choice);
      }
    }
  }

  /** A function that is asked about each of the original's choices in turn. It gives the candidates, and whose turn it is. */
  inTurn(): (choice: Term) => { candidates: readonly Term[]; turn: number } | undefined {
    const turns = new Map<Term[], number>();
    return (choice) => {
      const { label, family } = choiceOf(choice);
      const candidates = this.groups.get(`label ${label}`) ?? this.groups.get(`family ${family}`);
      if (!candidates) return undefined;
      const turn = turns.get(candidates) ?? 0;
      turns.set(candidates, turn + 1);
      return { candidates, turn: turn % candidates.length };
    };
  }
}

/** The new function's varying choices under names that all its obligations share, as the arms of an `or` may. */
export class SharedNames {
  private readonly byLabel = new Map<string, Term[]>();

  get all(): Term[] {
    return [...this.byLabel.values()].flat();
  }

  rename(terms: readonly Term[]): Term[] {
    const counts = new Map<string, number>();
    return substitute(terms, 'varies', (choice) => {
      if (isOriginals(choice)) return undefined;
      const { label } = choiceOf(choice);
      const [names, count] = [this.byLabel.get(label) ?? [], counts.get(label) ?? 0];
      this.byLabel.set(label, names);
      counts.set(label, count + 1);
      return (names[count] ??= newChoice(choiceOf(choice), choice.width));
    });
  }
}

/** An undef, or the sign of a result: it reaches the value directly, so it can be solved for. */
const isFree = (choice: Term): boolean =>
  isOriginals(choice) && /^(undef|(another )?free)/.test(choiceOf(choice).family);

function withField(whole: Term, low: number, field: Term): Term {
  const high = low + field.width;
  const [lower, upper] = [
    [0, low],
    [high, whole.width - high],
  ].map(([from, width]) => (width > 0 ? [extract(whole, from, width)] : []));
  return joined([...lower, field, ...upper]);
}

/** Values for the free choices of `value` that are likely to make it `wanted`: each operation on the way down is undone. */
export function choicesThatGive(value: Term, wanted: Term, varies: boolean): Map<Term, Term> {
  const found = new Map<Term, Term>();
  const isOpen = (choice: Term): boolean => isFree(choice) && choice.varies === varies && !found.has(choice);
  const soFar = (part: Term): Term =>
    substitute([part], 'chooses', (choice) => (isOpen(choice) ? constant(choice.width, 0) : found.get(choice)))[0];
  const goals = new Map([[value, wanted]]);
  for (const [part, goal] of goals) {
    const { op, args } = part;
    const aim = (index: number, at: () => Term): unknown =>
      args[index].chooses && !goals.has(args[index]) && goals.set(args[index], at());
    if (part.choice && isOpen(part)) found.set(part, goal);
    else if (op === 'ite') [1, 2].forEach((arm) => aim(arm, () => goal));
    else if (op === 'concat')
      [args[1].width, 0].forEach((low, half) => aim(half, () => extract(goal, low, args[half].width)));
    else if (op === 'sign_extend') aim(0, () => resize(goal, args[0].width));
    else if (op === 'extract') aim(0, () => withField(soFar(args[0]), Number(part.value), goal));
    // A sign may be chosen twice, once for a NaN and once for a zero.
    else if (op === 'bvxor' && part.width === 1 && args.every(({ choice }) => !choice))
      [0, 1].forEach((side) => aim(side, () => compute(op, goal, soFar(args[1 - side]))));
    else if (args.length === 2 && args.every(({ width }) => width === part.width)) {
      const side = args.findIndex((argument) => choicesIn([argument]).some(isOpen));
      if (side < 0) continue;
      const second = args[1 - side];
      if (second.choice && isOpen(second) && second !== args[side])
        found.set(second, constant(second.width, op === 'bvand' ? -1 : (part.operator?.neutral ?? 0)));
      const other = (): Term => soFar(second);
      if (op === 'bvsub') aim(side, () => (side === 0 ? add(goal, other()) : subtract(other(), goal)));
      else
        aim(side, () =>
          op === 'bvadd' ? subtract(goal, other()) : op === 'bvxor' ? compute(op, goal, other()) : goal,
        );
    }
  }
  return found;
}

const mostRepeatedPartners = 4;

/**
 * The formula with several guesses at the original's varying choices, the likeliest first. `subjects` give the order of
 * the choices, and the second is a value that an undef may have to match.
 */
export function* guesses(formula: Term, subjects: readonly Term[], partners: Partners): Generator<Term> {
  const own = choicesIn([...subjects, formula]).filter((choice) => isOriginals(choice) && choice.varies);
  const partnerOf = partners.inTurn();
  const pairings = own.map((choice) => ({ choice, ...partnerOf(choice) }));
  const guess = (
    pick: (candidates: readonly Term[], turn: number) => Term,
    forFree?: (choice: Term) => Term,
    of = formula,
  ): Term => {
    const picked = new Map(
      pairings.map(({ choice, candidates, turn = 0 }) => {
        if (forFree && isFree(choice)) return [choice, forFree(choice)];
        return [choice, candidates ? pick(candidates, turn) : constant(choice.width, 0)];
      }),
    );
    return substitute([of], 'varies', (choice) => picked.get(choice))[0];
  };
  const inOrder = (candidates: readonly Term[], turn: number): Term => candidates[turn];
  yield guess(inOrder);
  if (own.some(isFree)) {
    const [value, wanted] = subjects;
    const solved =
      wanted &&
      choicesThatGive(
        guess(inOrder, (choice) => choice, value),
        wanted,
        true,
      );
    if (solved) yield guess(inOrder, (choice) => solved.get(choice) ?? constant(choice.width, 0));
    for (const bits of [0, -1, 1]) yield guess(inOrder, ({ width }) => constant(width, bits));
  }
  const most = pairings.reduce((count, { candidates = [] }) => Math.max(count, candidates.length), 0);
  if (most < 2) return;
  yield guess((candidates, turn) => candidates[candidates.length - 1 - turn]);
  for (let index = 0; index < Math.min(most, mostRepeatedPartners); index++)
    yield guess((candidates) => candidates[index % candidates.length]);
}
