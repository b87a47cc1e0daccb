/** Questions for the solver, in SMT-LIB. */
import { Unsupported } from '../unsupported';
import { asBit, isConstant } from './operators';
import { subterms, type Term, yes } from './terms';

/** Runs commands in a solver that knows nothing of earlier sessions, and gives what they print. */
export interface Solver {
  session<T>(work: (send: (commands: string) => string) => T): Promise<T>;
}

export interface Question {
  readonly formula: Term;
  /** Whether operators have their definitions. */
  readonly isExact: boolean;
  /** In the solver's own units of work, so that the answer does not depend on the machine. */
  readonly effort: number;
  /** The terms whose values are wanted. */
  readonly observed?: readonly Term[];
}

export type Answer =
  | { readonly kind: 'impossible' | 'undecided' }
  | { readonly kind: 'possible'; readonly values: ReadonlyMap<Term, bigint> };

const longestScript = 16 << 20;

const sortOf = ({ width }: { width: number }): string => (width === 0 ? 'Bool' : `(_ BitVec ${width})`);
const isQuantified = ({ op }: Term): boolean => op === 'forall' || op === 'exists';

class Writer {
  hasQuantifiers = false;
  readonly declarations: string[] = [];
  private readonly names = new Map<string | Term, string>();
  private length = 0;

  constructor(private readonly isExact: boolean) {}

  /** Names come from the user's program, so the solver is given numbers. */
  private declared(one: Term): string {
    const key = one.operator?.name ?? one;
    let name = this.names.get(key);
    if (name) return name;
    this.names.set(key, (name = `f${this.names.size}`));
    const definition = one.operator?.definition;
    const parameters = one.args.map((argument, index) => `(${'abc'[index]} ${sortOf(argument)})`);
    this.declarations.push(
      definition && (this.isExact || one.operator?.isCheap)
        ? `(define-fun ${name} (${parameters.join(' ')}) ${sortOf(one)} ${definition})`
        : `(declare-fun ${name} (${one.args.map(sortOf).join(' ')}) ${sortOf(one)})`,
    );
    return name;
  }

  private reference(one: Term): string {
    if (isConstant(one)) return one.width === 0 ? String(one === yes) : `(_ bv${one.value} ${one.width})`;
    return one.args.length === 0 ? this.declared(one) : `t${one.id}`;
  }

  private definitionOf(one: Term): string {
    const { op, args, width, value } = one;
    if (isQuantified(one)) {
      this.hasQuantifiers = true;
      const bound = args.slice(1).map((choice) => `(${this.declared(choice)} ${sortOf(choice)})`);
      return `(${op} (${bound.join(' ')}) ${this.spell(args[0])})`;
    }
    let head = one.operator ? this.declared(one) : op;
    if (op === 'extract') head = `(_ extract ${Number(value) + width - 1} ${value})`;
    else if (op === 'sign_extend') head = `(_ sign_extend ${width - args[0].width})`;
    return `(${head} ${args.map((argument) => this.reference(argument)).join(' ')})`;
  }

  /** A quantifier's body names all its parts anew, since a choice may be bound there and free elsewhere. */
  spell(root: Term): string {
    const parts = subterms([root], isQuantified).filter(({ args }) => args.length > 0);
    const text = parts.map((part) => `(let ((t${part.id} ${this.definitionOf(part)}))`).join('\n');
    if ((this.length += text.length) > longestScript) throw new Unsupported('the formula is too large');
    return `${text} ${this.reference(root)}${')'.repeat(parts.length)}`;
  }
}

/** Whether leaving the operators undefined makes another question of the formula. */
export function hasDefinitions(formula: Term): boolean {
  return subterms([formula], () => false).some(
    ({ operator }) => operator?.definition !== undefined && !operator.isCheap,
  );
}

function valueIn(reply: string): bigint {
  const [, base, digits] = /#([xb])([0-9a-f]+)\s*$/.exec(reply.trim()) ?? [];
  if (!digits) throw new Unsupported(`Z3 gave no value: ${reply.trim().slice(0, 200)}`);
  return BigInt(`0${base}${digits}`);
}

const withoutQuantifiers = `(check-sat-using (then simplify propagate-values solve-eqs elim-uncnstr fpa2bv simplify
  (using-params ackermannize_bv :div0_ackermann_limit 20000) simplify
  (cond is-qfbv (then solve-eqs max-bv-sharing bit-blast aig sat) smt)))`;

/** A unit of the search for instances takes far longer than one of the SAT solver. */
function withQuantifiers(effort: number): string {
  const search = `(using-params smt :mbqi.max_iterations ${Math.ceil(effort / 50_000)})`;
  return `(set-option :rlimit ${Math.ceil(effort / 10)}) (check-sat-using (then simplify qe-light simplify ${search}))`;
}

export async function ask(solver: Solver, { formula, isExact, effort, observed = [] }: Question): Promise<Answer> {
  if (isConstant(formula) && formula !== yes) return { kind: 'impossible' };
  if (formula === yes && observed.length === 0) return { kind: 'possible', values: new Map() };
  const writer = new Writer(isExact);
  const assertion = `(assert ${writer.spell(formula)})`;
  const wanted = [...new Set(observed)];
  const evaluations = wanted.map((one) => `(eval ${writer.spell(one.width ? one : asBit(one))} :completion true)`);
  const check = writer.hasQuantifiers
    ? withQuantifiers(effort)
    : `(set-option :rlimit ${effort}) ${withoutQuantifiers}`;
  return solver.session((send): Answer => {
    const complaint = send([...writer.declarations, assertion].join('\n')).trim();
    if (complaint !== '') throw new Unsupported(`Z3 refused the formula: ${complaint.slice(0, 200)}`);
    const reply = send(check).trim();
    if (reply !== 'sat') return { kind: reply === 'unsat' ? 'impossible' : 'undecided' };
    send('(set-option :rlimit 0)');
    return { kind: 'possible', values: new Map(wanted.map((one, index) => [one, valueIn(send(evaluations[index]))])) };
  });
}
