/**
 * Takes line numbers out of function bodies, so that a moved `assert` changes no unit. Each becomes the address of an
 * absolute symbol, to which the merge gives the number as its value. That is right for any constant.
 *
 * IR does not say what came from `__LINE__`. A constant is taken if it is reported, as line numbers are, and if no
 * optimisation could make a decision by it: programs rely on such decisions for speed, and some in order to link.
 */
import { fingerprint } from './fragments';
import { isReplaceable, type Fragment, type Global, type Module, type Uses } from './model';
import { moveOf } from './moved-lines';
import { listItems, withoutStrings } from './syntax';
import { groupOf } from './traits';
import { ValueFlow, type CallArgument, type KnownInteger, type Reach } from './value-flow';

export interface LiftedModule {
  readonly module: Module;
  /** By the names of the symbols that stand for them. */
  readonly lineNumbers: ReadonlyMap<string, number>;
}

/**
 * What may become of a value, each outweighing those after it. One that is `passed` ends in code that the optimiser
 * cannot see into. One that is `stored` could be loaded again, so it is taken only where it was given to a report.
 */
const FATES = ['decides', 'stored', 'reported', 'passed'] as const;
type Fate = (typeof FATES)[number];

/** Here an absolute symbol is an immediate operand, and costs what the number does. */
const HAS_SYMBOLIC_IMMEDIATES = /^target triple = "x86_64-(?!.*x32")/m;
/** 0 and 1 are seldom lines, and have shorter instructions. */
const RANGE = { least: 2, end: 2 ** 31 };
const isInRange = (value: number): boolean => value >= RANGE.least && value < RANGE.end;
/** How many functions may hand a value on. */
const DEPTH = 6;
const FILE_NAME = /^\[\d+ x i8\] c"[^"]*\.(?:[ch](?:c|h|pp|xx|\+\+)?|inc|inl|def|[it]pp|tcc|[ly])\\00"/i;
const STRING = /@(\.c\.[0-9a-f]{32})/;
const POINTER = /^(?:ptr|\S+\*) /;
/** LLVM folds calls such as `strrchr(__FILE__, '/')`. */
const FOLDED = /^(?:__)?(?:(?:str|stp|mem)[a-z]+(?:_chk)?|r?index)$/;

const isCxx = (name = ''): boolean => name.startsWith('_Z');

const SYMBOL_TEXT = `[0 x i8], !absolute_symbol !{i64 0, i64 ${RANGE.end}}`;
const SYMBOL: Omit<Global, 'name'> = {
  kind: 'variable',
  linkage: 'external',
  dsoLocal: true,
  visibility: 'hidden',
  qualifiers: 'unnamed_addr ',
  constant: false,
  placed: false,
  declaration: { hash: fingerprint(SYMBOL_TEXT), text: SYMBOL_TEXT, shared: [], references: [] },
};

const originOf = (definition: Fragment): Fragment => moveOf(definition)?.origin ?? definition;

/** By a module's header, which the short front end hands on from build to build. */
const lastFates = new WeakMap<Fragment, Fates>();

class Fates {
  readonly numbers = new WeakMap<Fragment, readonly LineNumber[]>();
  private readonly parameters = new Map<string, Fate>();
  private readonly reports = new Map<string, boolean>();
  private readonly attributes = new Map<string | undefined, string>();
  /** All that the answers so far rest on: the globals that were looked at, and the bodies that were. */
  private readonly seen = new Map<string, Pick<Global, 'declaration' | 'linkage'>>();
  private readonly bodies = new Map<string, Fragment | undefined>();
  private globals: ReadonlyMap<string, Global> = new Map();
  private shared: Module['shared'] = {};

  static of(module: Module): Fates {
    const globals = new Map<string, Global>();
    for (const global of module.globals) globals.set(global.name, global);
    const last = lastFates.get(module.header);
    const fates = last?.holdFor(globals) ? last : new Fates();
    [fates.globals, fates.shared] = [globals, module.shared];
    lastFates.set(module.header, fates);
    return fates;
  }

  ofAll(reach: Reach | undefined, depth = 0): Fate {
    if (!reach) return 'decides';
    const fates = reach.calls.map((argument) => this.ofArgument(argument, depth));
    if (reach.isStored) fates.push('stored');
    return FATES.find((fate) => fates.includes(fate)) ?? 'passed';
  }

  /** The depth ends a cycle of calls at a place that does not depend on which function was asked about first. */
  ofParameter(name: string, index: number, depth = 0): Fate {
    const key = `${name} ${index} ${depth}`;
    let fate = this.parameters.get(key);
    if (fate) return fate;
    const { definition, traits } = this.withBody(name);
    const isFollowed = definition && traits && !traits.forcesInlining && depth < DEPTH;
    fate = isFollowed ? this.ofAll(ValueFlow.of(originOf(definition)).reachOfParameter(index), depth + 1) : 'decides';
    this.parameters.set(key, fate);
    return fate;
  }

  namesAReport({ references }: Fragment): boolean {
    return references.some((name) => {
      let reports = this.reports.get(name);
      if (reports === undefined)
        this.reports.set(name, (reports = this.isFileName(name) || this.isCold(this.global(name))));
      return reports;
    });
  }

  /** What is gone is named by no function, so no answer about it is asked for. */
  private holdFor(globals: ReadonlyMap<string, Global>): boolean {
    for (const [name, { declaration, linkage }] of this.seen) {
      const now = globals.get(name);
      if (now && (now.declaration.hash !== declaration.hash || now.linkage !== linkage)) return false;
    }
    for (const [name, body] of this.bodies) {
      const now = globals.get(name);
      if (now && (now.definition && originOf(now.definition)) !== body) return false;
    }
    return true;
  }

  private global(name: string): Global | undefined {
    const global = this.globals.get(name);
    if (global && !this.seen.has(name))
      this.seen.set(name, { declaration: global.declaration, linkage: global.linkage });
    return global;
  }

  private withBody(name: string): Global {
    const global = this.global(name) as Global;
    this.bodies.set(name, global.definition && originOf(global.definition));
    return global;
  }

  private ofArgument(argument: CallArgument, depth: number): Fate {
    const { call, index } = argument;
    if (call.callee?.startsWith('llvm.')) return 'decides';
    // Only `va_start` leads to a variadic argument, and LLVM inlines no function that has one.
    if (index >= call.fixed) return depth === 0 && this.isPlainOutput(argument) ? 'passed' : 'reported';
    const callee = this.global(call.callee ?? '');
    if (callee?.kind !== 'function' || FOLDED.test(callee.name) || this.isAllocationSize(callee, index))
      return 'decides';
    const isReport = this.isCold(callee) || this.standsByFileName(argument);
    const { traits, definition } = this.withBody(callee.name);
    // LLVM knows the results of C's library, but of C++'s only the allocator's.
    const isOpaque = call.isVoid || isCxx(callee.name);
    if (!traits || isReplaceable(callee)) return isReport ? 'reported' : isOpaque ? 'passed' : 'decides';
    const { text } = callee.declaration;
    const parameter = listItems(text, text.indexOf(`@${callee.name}(`) + callee.name.length + 1)[index];
    if (parameter?.split(' ')[0] !== call.items[index].split(' ')[0]) return 'decides';
    const within = this.ofParameter(callee.name, index, depth);
    const staysACall =
      (traits.inlining === 'never' && (call.isVoid || traits.untouchable)) ||
      definition?.references.some((name) => name.startsWith('llvm.va_start'));
    if (within === 'decides' && !staysACall) return within;
    if (isReport || within === 'reported') return 'reported';
    return staysACall ? 'passed' : within;
  }

  /** What a program prints is seldom a line, unless a name stands beside it, such as the file's or the function's. */
  private isPlainOutput({ call: { callee, items, fixed } }: CallArgument): boolean {
    return (
      /^(?:__)?printf(?:_chk)?$/.test(callee ?? '') &&
      items.slice(fixed).every((item) => /^(?:i\d+|double) /.test(item))
    );
  }

  /** It is the first integer after a file's name, or stands just before a name that no integer follows. */
  private standsByFileName({ call: { items }, index }: CallArgument): boolean {
    const file = items.findIndex((item) => this.isFileName(STRING.exec(item)?.[1] ?? ''));
    const next = items.findIndex((item, at) => at > file && /^i\d+ /.test(item));
    return file >= 0 && index === (next < 0 ? file - 1 : next);
  }

  private isFileName(name: string): boolean {
    return name.startsWith('.c.') && FILE_NAME.test(this.globals.get(name)?.definition?.text ?? '');
  }

  private isCold(global: Global | undefined): boolean {
    return global?.kind === 'function' && / (?:noreturn|cold) /.test(this.attributesOf(global));
  }

  private isAllocationSize(callee: Global, index: number): boolean {
    const positions = / allocsize\((.*?)\)/.exec(this.attributesOf(callee))?.[1].split(',') ?? [];
    return positions.map(Number).includes(index);
  }

  private attributesOf({ declaration }: Global): string {
    const group = groupOf(declaration);
    let words = this.attributes.get(group);
    if (words === undefined) this.attributes.set(group, (words = withoutStrings(this.shared[group ?? '']?.text ?? '')));
    return words;
  }
}

interface LineNumber extends KnownInteger {
  /** Absent where it is stored. */
  readonly argument?: CallArgument;
  /** It counts only if the function also reports that value. */
  readonly needsTwin?: boolean;
}

function lineNumbersIn(definition: Fragment, fates: Fates): readonly LineNumber[] {
  const last = fates.numbers.get(definition);
  if (last) return last;
  const flow = ValueFlow.of(definition);
  const found = new Map<number, LineNumber>();
  const add = (known: KnownInteger | undefined, argument?: CallArgument): void => {
    if (known && isInRange(known.value)) found.set(known.start, { ...known, argument });
  };
  for (const literal of flow.passedLiterals()) {
    if (literal.value >= RANGE.least && fates.ofAll(literal.reach) === 'reported') add(literal, literal.reach.calls[0]);
  }
  // C++ also keeps a line beside a string object that holds the file's name, as GoogleTest's `CodeLocation` does.
  for (const { reach, ...known } of found.size > 0 ? flow.passedLiterals() : []) {
    const [argument] = reach.calls;
    const mayBeLine = isCxx(argument.call.callee) && POINTER.test(argument.call.items[argument.index - 1] ?? '');
    if (mayBeLine && fates.ofAll(reach) === 'stored') found.set(known.start, { ...known, argument, needsTwin: true });
  }
  for (const literal of fates.namesAReport(definition) ? flow.storedLiterals() : []) {
    if (literal.value < RANGE.least || fates.ofAll(literal.reach) !== 'reported') continue;
    add(literal);
    // A line that is packed with an error code stays one operand.
    for (const argument of literal.reach.calls) add(flow.knownInteger(argument), argument);
  }
  const numbers = [...found.values()].sort((left, right) => left.start - right.start);
  fates.numbers.set(definition, numbers);
  return numbers;
}

/** A static that is given one line number would be specialised for it, to no gain. */
function withoutConstants(uses: Uses, numbers: readonly LineNumber[], fates: Fates): Uses {
  const lifted = new Set(numbers.map(({ argument }) => `${argument?.call.callee} ${argument?.index}`));
  const calls = uses.calls.map((call) => ({
    ...call,
    values: call.values.map((value, index) =>
      lifted.has(`${call.callee} ${index}`) && fates.ofParameter(call.callee, index) !== 'decides' ? '' : value,
    ),
  }));
  return { ...uses, calls };
}

/** How the module spells the type of a symbol's address, if it spells any pointer. */
function pointerTypeOf({ globals }: Module): string | undefined {
  for (const { definition, declaration } of globals) {
    const spelled = /\*|\bptr\b/.exec(withoutStrings((definition ?? declaration).text).replace(/@[-\w$.]+/g, ''));
    if (spelled) return spelled[0] === '*' ? '[0 x i8]*' : 'ptr';
  }
  return undefined;
}

function withoutStrays(numbers: readonly LineNumber[]): readonly LineNumber[] {
  if (!numbers.some(({ needsTwin }) => needsTwin)) return numbers;
  const reported = new Set(numbers.flatMap(({ value, needsTwin }) => (needsTwin ? [] : value)));
  return numbers.filter(({ value }) => reported.has(value));
}

/** The numbers to take out, and the text that they were found in. Without them, a moved function is its origin. */
function findNumbers(definition: Fragment, fates: Fates): { source: Fragment; numbers: readonly LineNumber[] } {
  const move = moveOf(definition);
  if (move) {
    const numbers = withoutStrays(
      lineNumbersIn(move.origin, fates).map((number) =>
        move.ends.includes(number.end) ? { ...number, value: number.value + move.distance } : number,
      ),
    );
    const moved = numbers.filter(({ end, value }) => move.ends.includes(end) && isInRange(value));
    if (moved.length === move.ends.length) return { source: move.origin, numbers };
  }
  return { source: definition, numbers: withoutStrays(lineNumbersIn(definition, fates)) };
}

/** The last result for each definition, and what it was made with. */
const liftings = new WeakMap<Fragment, { readonly given: string; readonly lifted: Fragment }>();

function withSymbols(
  source: Fragment,
  numbers: readonly LineNumber[],
  symbols: readonly string[],
  pointer: string,
): Fragment {
  const given = `${pointer} ${symbols.join()} ${numbers.map(({ start }) => start).join()}`;
  const last = liftings.get(source);
  if (last?.given === given) return last.lifted;
  let [text, copied] = ['', 0];
  numbers.forEach(({ start, end }, index) => {
    text += `${source.text.slice(copied, start)}ptrtoint (${pointer} @${symbols[index]} to i32)`;
    copied = end;
  });
  text += source.text.slice(copied);
  const { shared, references } = source;
  const lifted = {
    hash: fingerprint(shared.join('') + text),
    text,
    shared,
    references: [...references, ...new Set(symbols)],
  };
  liftings.set(source, { given, lifted });
  return lifted;
}

export function liftLineNumbers(module: Module): LiftedModule {
  const lineNumbers = new Map<string, number>();
  const pointer = HAS_SYMBOLIC_IMMEDIATES.test(module.header.text) && pointerTypeOf(module);
  if (!pointer) return { module, lineNumbers };
  const fates = Fates.of(module);
  const globals = module.globals.map((global): Global => {
    if (!global.traits || global.traits.forcesInlining) return global;
    const { source, numbers } = findNumbers(global.definition as Fragment, fates);
    if (numbers.length === 0) return global;
    const prefix = `.line.${fingerprint(global.name)}`;
    const byKey = new Map<string, string>();
    const symbols = numbers.map(({ value, start, argument }) => {
      // Calls that were the same stay so, and can still be merged.
      const key = argument ? `${argument.call.callee} ${argument.index} ${value}` : String(start);
      const symbol = byKey.get(key) ?? `${prefix}.${byKey.size}`;
      byKey.set(key, symbol);
      lineNumbers.set(symbol, value);
      return symbol;
    });
    const definition = withSymbols(source, numbers, symbols, pointer);
    return { ...global, definition, uses: global.uses && withoutConstants(global.uses, numbers, fates) };
  });
  for (const name of lineNumbers.keys()) globals.push({ ...SYMBOL, name });
  return { module: { ...module, globals }, lineNumbers };
}
