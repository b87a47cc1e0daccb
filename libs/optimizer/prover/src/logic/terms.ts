/** Formulas over bit-vectors. Terms are interned, so what both functions compute alike is one object. */
import { Unsupported } from '../unsupported';

/** Something that a function is free to choose. */
export interface Choice {
  readonly side: 'before' | 'after';
  /** Each use of the value may choose anew, as with undef. Otherwise it is chosen once, as by `freeze`. */
  readonly varies: boolean;
  /** Choices of one family can stand for each other. Those that also share a label are the likeliest partners. */
  readonly family: string;
  readonly label: string;
}

/** A function of the formula. Without its definition it is any function, so what is proved then holds with it too. */
export interface Operator {
  readonly name: string;
  readonly width: number;
  /** In SMT-LIB, over the parameters `a`, `b` and `c`. */
  readonly definition?: string;
  readonly isCommutative?: boolean;
  /** The second operand with which it gives its first. It only guides a guess. */
  readonly neutral?: bigint;
  /** Its definition is never left out. */
  readonly isCheap?: boolean;
}

export interface Term {
  readonly id: number;
  /** As SMT-LIB spells it, or `constant`, `choice` or `apply`. */
  readonly op: string;
  readonly args: readonly Term[];
  /** 0 for a truth value. */
  readonly width: number;
  /** A constant's value, or the lowest bit of an extract. */
  readonly value: bigint;
  readonly choice?: Choice;
  readonly operator?: Operator;
  /** A hash that is the same for terms which differ only in which choices of a family they hold. */
  readonly shape: number;
  readonly chooses: boolean;
  readonly varies: boolean;
}

const mostTerms = 400_000;
const table = new Map<string, Term>();
let nextId = 0;
let lastId = mostTerms;

function hashOf(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = mix(hash, text.charCodeAt(index));
  return hash;
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return (product ^ (product >>> 15)) + 1;
}

interface Details {
  readonly value?: bigint;
  readonly choice?: Choice;
  readonly operator?: Operator;
}

function create(op: string, width: number, args: readonly Term[], { value = 0n, choice, operator }: Details): Term {
  if (nextId >= lastId) throw new Unsupported(`the formula has more than ${mostTerms} terms`);
  let shape = mix(mix(hashOf(choice?.family ?? operator?.name ?? op), width), Number(value % 0x7fffffffn));
  let [chooses, varies] = [choice !== undefined, choice?.varies ?? false];
  for (const argument of args) {
    shape = mix(shape, argument.shape);
    chooses ||= argument.chooses;
    varies ||= argument.varies;
  }
  return { id: nextId++, op, args, width, value, choice, operator, shape, chooses, varies };
}

export const no = create('constant', 0, [], { value: 0n });
export const yes = create('constant', 0, [], { value: 1n });

/** The term as given. The functions of `operators.ts` simplify first. */
export function term(op: string, width: number, args: readonly Term[], details: Details = {}): Term {
  let key = `${details.operator?.name ?? op} ${width} ${details.value ?? ''}`;
  for (const argument of args) key += ` ${argument.id}`;
  let found = table.get(key);
  if (!found) table.set(key, (found = create(op, width, args, details)));
  return found;
}

export function newChoice(choice: Choice, width: number): Term {
  return create('choice', width, [], { choice });
}

/** No term made before may be used afterwards, but for `yes` and `no`. */
export function forgetTerms(): void {
  table.clear();
  nextId = 2;
  allowMoreTerms();
}

/** The limit on terms is for one formula. */
export function allowMoreTerms(): void {
  lastId = nextId + mostTerms;
}

/** The choices that the terms hold, each once, from left to right. */
export function choicesIn(terms: readonly Term[]): Term[] {
  const [seen, found] = [new Set<Term>(), [] as Term[]];
  const pending = terms.toReversed();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (!next.chooses || seen.has(next)) continue;
    seen.add(next);
    if (next.choice) found.push(next);
    for (let index = next.args.length - 1; index >= 0; index--) pending.push(next.args[index]);
  }
  return found;
}

/** The terms and all below them, each after its arguments. What `isLeaf` accepts is listed without what it holds. */
export function subterms(roots: readonly Term[], isLeaf: (term: Term) => boolean): Term[] {
  const [seen, ordered] = [new Set<Term>(), [] as Term[]];
  const pending = roots.map((root) => ({ term: root, isExpanded: false })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.isExpanded) ordered.push(next.term);
    else if (!seen.has(next.term)) {
      seen.add(next.term);
      pending.push({ term: next.term, isExpanded: true });
      if (!isLeaf(next.term)) for (const term of next.term.args.toReversed()) pending.push({ term, isExpanded: false });
    }
  }
  return ordered;
}
