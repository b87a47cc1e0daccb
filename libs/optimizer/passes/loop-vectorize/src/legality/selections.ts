/**
 * Recognises phis that keep what the last chosen iteration gave them. In `if (c) last = i` the condition is free. In
 * `if (x < least) { least = x; at = i; }` it compares with one of the phis, the key. Each lane makes its own choice and
 * notes the iteration, and the lanes compete after the loop.
 */
import { conjuncts, type Evolution, type LoopEvolution } from '@defuse/analysis';
import {
  type BasicBlock,
  CallInst,
  CompareInst,
  Flag,
  i1,
  type Instruction,
  inversePredicate,
  PhiInst,
  SelectInst,
  swappedPredicate,
  type Value,
} from '@defuse/ir';
import { because, type Refusal } from '../refusal';
import { dependentsOf, extremeOfCall, type ReductionKind } from './reductions';

export interface KeptValue {
  readonly phi: PhiInst;
  readonly result: Value;
  /** The selects and phis between the two, in the order of the body. */
  readonly links: readonly Instruction[];
  /** Where what it keeps is an induction. That follows from the chosen iteration, and needs no lanes. */
  readonly induction?: Evolution;
}

export interface Selection {
  /** The links of the first tell which iterations are chosen. The key comes last. */
  readonly kept: readonly KeptValue[];
  readonly key?: { readonly phi: PhiInst; readonly kind: ReductionKind };
  /** Among lanes with equal keys, whether the first iteration wins or the last. */
  readonly prefersFirst: boolean;
  /** The phis and all that the loop computes from them. */
  readonly members: ReadonlySet<Value>;
}

/** Undefined unless all that the loop does with the phi is to keep or replace it. */
export function findLastValue(phi: PhiInst, evolution: LoopEvolution): Selection | undefined {
  const members = dependentsOf([phi], evolution.loop);
  const links = evolution.inOrder([...members].slice(1) as Instruction[]);
  const isLink = (link: Instruction): boolean =>
    link instanceof SelectInst ? !members.has(link.condition) : link instanceof PhiInst && link.parent !== phi.parent;
  const result = phi.incomingFor(evolution.latch)!;
  if (!members.has(result) || !links.every(isLink)) return undefined;
  const replacements = new Set(links.flatMap(alternativesOf).filter((value) => !members.has(value)));
  const induction = replacements.size === 1 ? inductionIn([...replacements][0], evolution) : undefined;
  return { kept: [{ phi, result, links, induction }], prefersFirst: false, members };
}

function alternativesOf(link: Instruction): readonly Value[] {
  return link instanceof SelectInst ? [link.whenTrue, link.whenFalse] : link.operands;
}

function inductionIn(value: Value, evolution: LoopEvolution): Evolution | undefined {
  const change = evolution.describes(value.type) ? evolution.of(value) : undefined;
  return change?.isAffine && change.assumptions.length === 0 ? change : undefined;
}

/** The one way in which a phi gets a new value in an iteration. */
interface Update extends KeptValue {
  readonly replacement: Value;
  /** All of these must be so. A block stands for the edge from it to the phi that joins it. */
  readonly conditions: ReadonlyMap<Value, boolean | BasicBlock>;
  /** Where the innermost link is a minimum or a maximum of the phi and the replacement. */
  readonly extreme?: ReductionKind;
}

function readUpdate(phi: PhiInst, evolution: LoopEvolution): Update | undefined {
  const result = phi.incomingFor(evolution.latch)!;
  const links: Instruction[] = [];
  const conditions = new Map<Value, boolean | BasicBlock>();
  let [value, extreme]: [Value, ReductionKind | undefined] = [result, undefined];
  while (!extreme && evolution.loop.contains(value)) {
    const link = value as Instruction;
    const isChoice = link instanceof SelectInst || (link instanceof PhiInst && link.parent !== phi.parent);
    const kind = link instanceof CallInst ? extremeOfCall(link) : undefined;
    const alternatives = isChoice ? alternativesOf(link) : kind ? (link as CallInst).args : [];
    const others = alternatives.filter((alternative) => alternative !== phi);
    if (others.length !== 1 || alternatives.length === 1) break;
    [value] = others;
    links.push(link);
    if (link instanceof PhiInst) conditions.set(link.blocks[link.operands.indexOf(value)], link.parent!);
    else if (link instanceof SelectInst) {
      const holds = value === link.whenTrue;
      for (const part of conjuncts(link.condition, holds)) {
        if (conditions.get(part) === !holds) return undefined;
        conditions.set(part, holds);
      }
    } else extreme = kind;
  }
  if (links.length === 0) return undefined;
  return { phi, result, links: links.reverse(), replacement: value, conditions, extreme };
}

/** Undefined where no update of the phi compares it with its replacement. */
export function findKeyedSelection(phi: PhiInst, evolution: LoopEvolution): Selection | Refusal | undefined {
  const { loop } = evolution;
  const key = readUpdate(phi, evolution);
  if (!key || phi.type.kind === 'pointer') return undefined;
  const tests = phi.users.filter(
    (user) => user instanceof CompareInst && loop.contains(user) && user.operands.includes(key.replacement),
  ) as CompareInst[];
  if (tests.length === 0) return undefined;
  const refuse = (cause: string | Refusal): Refusal => because`${phi} keeps a minimum or a maximum, and ${cause}`;

  const phis = [...dependentsOf([phi], loop)].filter(
    (value) => value instanceof PhiInst && value.parent === phi.parent,
  );
  const updates: Update[] = [];
  for (const other of phis.slice(1) as PhiInst[]) {
    const update = readUpdate(other, evolution);
    if (!update || update.extreme) return refuse(because`${other} depends on it without being replaced along with it`);
    updates.push(update);
  }
  updates.push(key);
  const members = dependentsOf(phis as PhiInst[], loop);
  const known = new Set<Value>(updates.flatMap((update) => [update.phi, ...update.links]));
  for (const member of members as Set<Instruction>) {
    if (member.isTerminator) return refuse('a branch depends on it');
    const isLogic = member.type === i1 && /^([if]cmp|and|or|select)$/.test(member.opcode);
    if (!known.has(member) && !isLogic) return refuse(`the loop's ${member.opcode} uses a value that is not final yet`);
  }

  const orders = updates.map((update) => orderOf(update, tests, phi));
  const freeConditions = ({ conditions }: Update): [Value, boolean | BasicBlock][] => {
    const test = tests.find((candidate) => conditions.has(candidate));
    return [...conditions].filter(([condition]) => condition !== test);
  };
  const shared = freeConditions(key);
  const hasSharedConditions = (update: Update): boolean =>
    freeConditions(update).length === shared.length &&
    shared.every(([part, way]) => update.conditions.get(part) === way);
  const isIndependent = [...updates.map(({ replacement }) => replacement), ...shared.map(([part]) => part)].every(
    (value) => !members.has(value),
  );
  if (orders.some((one) => one?.takesNaN))
    return refuse('reordering a comparison that lets a NaN replace it needs the nnan flag');
  const [order] = orders;
  if (
    !order ||
    !isIndependent ||
    !updates.every((update, index) => hasSharedConditions(update) && agrees(order, orders[index], update, phi))
  )
    return refuse('what is kept with it is replaced under another condition');
  return {
    kept: updates.map((update) => ({
      ...update,
      induction: update === key ? undefined : inductionIn(update.replacement, evolution),
    })),
    key: { phi, kind: order.kind },
    prefersFirst: order.isStrict,
    members,
  };
}

interface Order {
  readonly kind: ReductionKind;
  readonly isStrict: boolean;
  readonly takesNaN: boolean;
  /** The signed and the unsigned order are the same wherever the source compares. */
  readonly isEitherSign: boolean;
}

/** How a replacement must compare with the key for this update to happen. */
function orderOf({ conditions }: Update, tests: readonly CompareInst[], key: PhiInst): Order | undefined {
  const test = tests.find((candidate) => conditions.has(candidate));
  if (!test) return undefined;
  const asked = conditions.get(test) ? test.predicate : inversePredicate(test.opcode, test.predicate);
  const [, domain, direction, strictness] =
    /^([osu])([lg])([te])$/.exec(test.left === key ? swappedPredicate(asked) : asked) ?? [];
  if (!domain) return undefined;
  const isFloat = test.opcode === 'fcmp';
  const takesNaN = isFloat && domain === 'u' && !test.hasFlags(Flag.nnan);
  const kind = `${isFloat ? 'f' : domain}${direction === 'l' ? 'min' : 'max'}` as ReductionKind;
  return { kind, isStrict: strictness === 't', takesNaN, isEitherSign: test.hasFlags(Flag.samesign) };
}

/** On a tie it makes no difference whether an integer key is replaced. A float may change the sign of its zero. */
function agrees(order: Order, other: Order | undefined, { phi, extreme, links }: Update, key: PhiInst): boolean {
  if (!extreme) {
    const ignoresTies = phi === key && key.type.kind === 'integer';
    return other?.kind === order.kind && (ignoresTies || other.isStrict === order.isStrict);
  }
  const isExact = key.type.kind === 'integer' || links[0].hasFlags(Flag.nnan | Flag.nsz);
  const isSameKind = extreme === order.kind || (order.isEitherSign && extreme.slice(1) === order.kind.slice(1));
  return isExact && isSameKind && (!other || other.kind === order.kind);
}
