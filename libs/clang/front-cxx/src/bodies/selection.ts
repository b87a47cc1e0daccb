/** Which bodies the partial compiles are given, and which functions they must emit. Both only grow. */
import { Doubt, wordsOf } from '@defuse/c-source';
import type { Module } from '@defuse/units';
import { blankText, canBlank, type Blanked, type Stub } from './blank';
import type { Edit, Pair, Version } from './edit';
import type { Coverage, Needs } from './merge';
import { Omissions } from './omissions';
import type { Body, Outline } from './outline';
import { isDeferred, type SymbolGraph } from './symbol-graph';
import { mayBeInstanceOf, mayBelongTo, mayStandFor, pathOfGlobal } from './symbols';
import { isNounwind } from './unwinding';

export type Side = 'before' | 'after';

const MOST_WITNESSES = 4;
/** Either is too much beyond both its count and its share of the file. */
const MOST = { bodies: { count: 8, share: 0.4 }, functions: { count: 300, share: 0.6 } };
const isTemplate = ({ before }: Pair): boolean => before?.template !== undefined;
const sizeOf = (body: Body | undefined): number => (body ? body.close - body.open : 0);

/** What earlier edits of a text have shown of its order of emission, which saves the next one a round. */
const knownAhead = new WeakMap<Outline, Map<string, readonly string[]>>();

export function leavesNoTrace({ name }: Body): Doubt {
  return new Doubt(`the edit leaves no trace in the code of ${/^\w/.test(name) ? name : 'an operator'}`);
}

export class Selection implements Coverage {
  private readonly shown: Set<Pair>;
  /** Those whose code may change. */
  private readonly open: Set<Pair>;
  private readonly ahead: Map<string, readonly string[]>;
  private readonly omissions: Omissions;
  /** The functions of the whole file that each body may stand for, and the other way round. */
  private readonly symbols = new Map<Pair, string[]>();
  private readonly bodies = new Map<string, Pair[]>();

  constructor(
    private readonly whole: SymbolGraph,
    private readonly versions: Readonly<Record<Side, Version>>,
    private readonly edit: Edit,
    private readonly hasExceptions: boolean,
    unlisted: readonly string[] = [],
  ) {
    this.shown = new Set(edit.pairs.filter(({ isEdited }) => isEdited));
    this.open = new Set(this.shown);
    const { outline } = versions.before;
    this.ahead = new Map([...(knownAhead.get(outline) ?? [])].filter(([name]) => this.owns(name)));
    knownAhead.set(outline, this.ahead);
    const templates = [...this.open].filter(isTemplate);
    const byName = new Map<string | undefined, Pair[]>();
    for (const pair of edit.pairs.filter((each) => !isTemplate(each)))
      byName.set(pair.before?.name, [...(byName.get(pair.before?.name) ?? []), pair]);
    for (const global of whole.globals.values()) {
      const { name, traits } = global;
      const path = traits && pathOfGlobal(global);
      const pairs = path
        ? (byName.get(path.name)?.filter(({ before }) => mayStandFor(before as Body, path)) ?? [])
        : templates.filter(({ before }) => traits && mayBeInstanceOf(before as Body, name));
      if (pairs.length > 0) this.bodies.set(name, pairs);
      for (const pair of pairs) this.symbols.set(pair, [...(this.symbols.get(pair) ?? []), name]);
    }
    // The stub of a constructor or a destructor still has those of its members called.
    const isStub = (name: string): boolean =>
      this.bodies
        .get(name)
        ?.every(({ before }) => before && before.name !== before.owner && canBlank(versions.before.text, before)) ??
      false;
    this.omissions = new Omissions(whole, [outline, versions.after.outline], edit.headerWords, isStub);
    for (const pair of templates.length > 0 ? edit.pairs : [])
      if (unlisted.includes(pair.before?.head ?? '')) this.shown.add(pair);
    for (const pair of this.witnessesOf(this.instances, Infinity)) this.shown.add(pair);
    this.keepShown();
  }

  /** The edited ones. */
  get templates(): Body[] {
    return [...this.open].filter(isTemplate).map(({ before }) => before as Body);
  }

  /** The whole file's functions that may come of those. */
  get instances(): string[] {
    return [...this.open].filter(isTemplate).flatMap((pair) => this.symbols.get(pair) ?? []);
  }

  /** Whether two partial compiles would cost more than one of all bodies. Lean ones gain however much they emit. */
  isTooWide(canBeLean: boolean): boolean {
    const total = (pairs: Iterable<Pair>): number => [...pairs].reduce((sum, { after }) => sum + sizeOf(after), 0);
    const functions = canBeLean
      ? 0
      : this.whole.countBehind([...this.shown].flatMap((pair) => this.symbols.get(pair) ?? []));
    return (
      (this.shown.size > MOST.bodies.count && total(this.shown) > MOST.bodies.share * total(this.edit.pairs)) ||
      (functions > MOST.functions.count && functions > MOST.functions.share * this.whole.functionCount)
    );
  }

  firstUserOf(name: string): 'earlier' | 'shown' | 'hidden' {
    const first = this.firstOtherUser(name);
    if (!first) return 'shown';
    const follows = (pair: Pair): boolean =>
      (pair.before !== undefined && !this.isEager(pair)) || (pair.after?.open ?? Infinity) > (first.after as Body).open;
    const callsIt = this.whole
      .usersOf(name)
      .some((user) => !isDeferred(user) && this.bodies.get(user.name)?.includes(first));
    if (callsIt && [...this.open].every((pair) => pair.after && follows(pair))) return 'earlier';
    return this.shown.has(first) ? 'shown' : 'hidden';
  }

  aheadOf(name: string): readonly string[] {
    return this.ahead.get(name) ?? [];
  }

  owns(name: string): boolean {
    return [...this.open].some(({ before, after }) => mayBelongTo((after ?? before) as Body, name));
  }

  /**
   * Throws unless each edited body shows in the new code. A symbol that is not recognised as the body's would be missing
   * from both partial compiles, and keep its old code. Without `renewed`, it need only have code.
   */
  checkCompiled(renewed?: ReadonlySet<string>): void {
    for (const pair of this.edit.pairs) {
      const { before, after, isEdited } = pair;
      if (!isEdited || !before || !after) continue;
      const shows = !renewed || [...renewed].some((name) => mayBelongTo(after, name));
      if (!this.symbols.has(pair) || (before.code !== after.code && !shows)) throw leavesNoTrace(after);
    }
  }

  code(side: Side): string {
    return [...this.shown].map((pair) => this.textOf(pair, side)).join('\n');
  }

  text(side: Side): Blanked {
    const { whole, hasExceptions } = this;
    const { text } = this.versions[side];
    const globalsOf = (pair: Pair) => (this.symbols.get(pair) ?? []).flatMap((name) => whole.globals.get(name) ?? []);
    const stubs = this.edit.pairs.flatMap((pair, number): Stub[] => {
      const body = pair[side];
      if (!body || this.shown.has(pair) || !canBlank(text, body)) return [];
      return [{ body, number, mayThrow: hasExceptions && !globalsOf(pair).every((each) => isNounwind(whole, each)) }];
    });
    return blankText(
      text,
      stubs,
      this.omissions.within(this.versions[side].outline),
      this.emittedFirst(side),
      this.deferredOf(this.shown, side),
    );
  }

  /** An edited function comes before all its callees but those that are known to precede it. */
  emittedFirst(side: Side): string[] {
    const edited = this.hasExceptions ? this.deferredOf(this.open, side) : [];
    return [
      ...new Set(
        [...edited, ...this.ahead.keys()].flatMap((name) => [
          ...this.aheadOf(name),
          ...edited.filter((each) => each === name),
        ]),
      ),
    ];
  }

  /** Whether there was anything to add. */
  widen({
    stubs = [],
    functions = [],
    words = [],
    ordered = [],
    declared = [],
    callers = [],
    isIncomplete = false,
  }: Needs): boolean {
    const measure = (): number => this.shown.size + [...this.ahead.values()].flat().length;
    const size = measure();
    for (const pair of callers.flatMap((name) => this.bodies.get(name) ?? this.userOf(name) ?? [])) {
      this.shown.add(pair);
      this.open.add(pair);
    }
    for (const pair of declared.flatMap((name) => this.firstOtherUser(name) ?? [])) this.shown.add(pair);
    for (const number of stubs) this.shown.add(this.edit.pairs[number]);
    for (const [name, callees] of ordered) this.ahead.set(name, [...new Set([...this.aheadOf(name), ...callees])]);
    const witnesses = this.witnessesOf(functions, MOST_WITNESSES);
    const wanted = new Set(words);
    for (const pair of wanted.size > 0 ? this.hidden(this.edit.pairs) : []) {
      const spelled = [...wordsOf(this.textOf(pair, 'before'))].filter((word) => wanted.delete(word));
      if (spelled.length > 0 && witnesses.size < MOST_WITNESSES) witnesses.add(pair);
    }
    for (const pair of witnesses) this.shown.add(pair);
    this.keepShown();
    if (measure() > size) return true;
    const helps = isIncomplete && this.omissions.count > 0;
    if (helps) this.omissions.keepAll();
    return helps;
  }

  /** Whether the partial compiles used a definition that they lacked. The next ones have it. */
  lackedAny(modules: readonly Module[]): boolean {
    return this.omissions.keepUsedBy(modules);
  }

  /** Bodies that lead to the functions. */
  private witnessesOf(functions: readonly string[], most: number): Set<Pair> {
    const witnesses = new Set<Pair>();
    let covered = new Set<string>();
    for (const name of functions) {
      const witness = witnesses.size < most && !covered.has(name) && this.userOf(name);
      if (!witness) continue;
      witnesses.add(witness);
      covered = this.whole.closureOf(
        [...witnesses].flatMap((pair) => this.symbols.get(pair) ?? []),
        (each) => this.bodies.get(each)?.some((pair) => witnesses.has(pair) || isTemplate(pair)) ?? true,
      );
    }
    return witnesses;
  }

  /** Empty on a side that lacks the body. */
  private textOf(pair: Pair, side: Side): string {
    return this.versions[side].text.slice(pair[side]?.open ?? 0, pair[side]?.close ?? 0);
  }

  private keepShown(): void {
    for (const pair of this.shown) {
      const old = wordsOf(this.textOf(pair, 'before'));
      const added = [...wordsOf(this.textOf(pair, 'after'))].filter((word) => !old.has(word));
      this.omissions.keepBody((pair.before ?? pair.after) as Body, this.symbols.get(pair) ?? [], added);
    }
  }

  private deferredOf(pairs: Iterable<Pair>, side: Side): string[] {
    // An instance is emitted once it is made, whatever names it.
    const names = [...pairs].flatMap((pair) => (pair[side] && !isTemplate(pair) ? (this.symbols.get(pair) ?? []) : []));
    return [...new Set(names)].filter((name) => isDeferred(this.whole.globals.get(name)));
  }

  private isEager(pair: Pair): boolean {
    return this.symbols.get(pair)?.some((name) => !isDeferred(this.whole.globals.get(name))) ?? false;
  }

  /** Code that is not deferred is emitted first, in the order of the text. */
  private firstOtherUser(name: string): Pair | undefined {
    const users = this.whole.usersOf(name);
    const isOther = (pair: Pair): boolean => !this.open.has(pair);
    const eager = users.flatMap((user) => (isDeferred(user) ? [] : (this.bodies.get(user.name) ?? []))).filter(isOther);
    const deferred = (): Pair | undefined =>
      users.flatMap((user) => this.bodies.get(user.name) ?? this.userOf(user.name, isOther) ?? []).find(isOther);
    return this.edit.pairs.find((pair) => eager.includes(pair)) ?? deferred();
  }

  /** Those that are not shown and have code, the shortest first. */
  private hidden(pairs: readonly Pair[], picks = (pair: Pair): boolean => !this.shown.has(pair)): Pair[] {
    const found = pairs.filter((pair) => picks(pair) && this.symbols.has(pair));
    return found.sort((left, right) => sizeOf(left.before) - sizeOf(right.before));
  }

  /** A body that is the function, or the nearest that leads to it. */
  private userOf(name: string, picks?: (pair: Pair) => boolean): Pair | undefined {
    const seen = new Set([name]);
    for (let level = [name]; level.length > 0;) {
      const [found] = this.hidden(
        level.flatMap((each) => this.bodies.get(each) ?? []),
        picks,
      );
      if (found) return found;
      const users = level.flatMap((each) =>
        this.bodies.get(each)?.some((pair) => !isTemplate(pair)) ? [] : this.whole.usersOf(each),
      );
      level = users.flatMap((user) => (seen.has(user.name) ? [] : (seen.add(user.name), user.name)));
    }
    return undefined;
  }
}
