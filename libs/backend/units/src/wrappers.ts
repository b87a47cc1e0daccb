/**
 * Most functions of a C++ file only pass a value on, and every inliner takes them. A unit of its own would cost such
 * a wrapper several times what optimising it does, so its callers are given its body as the front end wrote it.
 */
import { isDiscardable, isLocal, type Bulk, type Defined, type Fragment, type Global, type SharedTable } from './model';
import { findOutsideStrings, NAME, outsideStrings, withoutStrings } from './syntax';

/** For a wrapper with those within it. The cost is about what LLVM inlines even at a call that it takes to be cold. */
const LIMIT = { cost: 11, instructions: 120 };
const CALL_COST = 5;
/** In elements. A larger array could overflow the stack of a caller that recurses. */
const LARGE_ARRAY = /\[(?:\d{3,}|[4-9]\d) x /;

const INSTRUCTION = /\n {2}(?:%\d+ = )?(?:\w*tail )?([a-z]+)(.*)/g;
const SLOT = /\n {2}%\d+ = alloca /g;
const FREE = new Set(
  'alloca store ret br getelementptr bitcast unreachable landingpad extractvalue insertvalue resume'.split(' '),
);
const CALLEE = outsideStrings(`@(${NAME})\\(`);
const FREE_CALL = /^(?:llvm\.(?:lifetime|dbg|expect|assume)|__clang_call_terminate$)/;
const UNINLINABLE = /^llvm\.(?:coro|stacksave|va_start|localescape)/;
/** These say nothing of whether one function may be inlined into another. */
const HARMLESS = outsideStrings(
  '( (?:mustprogress|nounwind|inlinehint|alwaysinline|noinline|norecurse|noreturn|nobuiltin|cold|hot|willreturn|"min-legal-vector-width"="\\d+"))(?= )',
);
const UNFIT = outsideStrings(
  ' (optnone|naked|optsize|minsize|returns_twice|presplitcoroutine|"instrument-function-\\S+) ',
);

/** Undefined for a function that cannot be a wrapper. */
export function bulkOf(
  name: string,
  text: string,
  references: readonly string[],
  instructions: number,
): Bulk | undefined {
  if (instructions > LIMIT.instructions || !/^"?_Z/.test(name) || references.some((each) => UNINLINABLE.test(each)))
    return undefined;
  const slots = new Set(text.match(SLOT)?.map((line) => line.slice(3, line.indexOf(' ', 3))));
  const calls: string[] = [];
  let work = 0;
  for (const [, opcode, operands] of text.matchAll(INSTRUCTION)) {
    if (opcode === 'call' || opcode === 'invoke') {
      const callee = findOutsideStrings(operands, CALLEE)[0] ?? '';
      if (!FREE_CALL.test(callee)) calls.push(callee);
    } else if (opcode === 'load' || opcode === 'store') {
      if (!slots.has(/ (%\d+), align /.exec(withoutStrings(operands))?.[1] ?? '')) work++;
    } else if (opcode === 'alloca' && /, i\d+ /.test(operands.slice(operands.lastIndexOf('}') + 1))) return undefined;
    else if (!FREE.has(opcode) || operands.startsWith(' i1 ')) work++;
  }
  return work <= LIMIT.cost ? { work, calls } : undefined;
}

type Size = typeof LIMIT;

/** An edit hands most definitions on. */
const largeSlots = new WeakMap<Fragment, boolean>();

export class Wrappers {
  /** Null for a function that is no wrapper. */
  private readonly sizes = new Map<Defined, Size | null>();
  private readonly terms = new Map<string, string | undefined>();
  private readonly largeTypes = new Map<string, boolean>();

  /** `calleesOf` leaves out the calls at which a cycle is cut. */
  constructor(
    private readonly globals: ReadonlyMap<string, Global>,
    private readonly shared: SharedTable,
    private readonly calleesOf: (caller: Defined) => readonly Defined[],
  ) {}

  /** Whether the caller's unit takes the callee as it is. */
  absorbs(caller: Defined, callee: Defined): boolean {
    return this.sizeWithin(caller, callee) !== null;
  }

  private sizeWithin(caller: Defined, callee: Defined): Size | null {
    if (!callee.traits.bulk || caller.traits.coroutine) return null;
    const terms = this.termsOf(caller);
    return terms !== undefined && terms === this.termsOf(callee) ? this.sizeOf(callee) : null;
  }

  /** Callees are measured first, and without recursion, since a chain of calls can be very long. */
  private sizeOf(global: Defined): Size | null {
    const { sizes } = this;
    for (const pending = sizes.has(global) ? [] : [global]; pending.length > 0;) {
      const last = pending[pending.length - 1];
      const next = this.calleesOf(last).find((callee) => callee.traits.bulk && !sizes.has(callee));
      if (next) pending.push(next);
      else sizes.set(last, this.measure(pending.pop() as Defined));
    }
    return sizes.get(global) as Size | null;
  }

  private measure(global: Defined): Size | null {
    const { bulk, inlining, assembly, instructions } = global.traits;
    if (!bulk || !isDiscardable(global) || inlining === 'never' || assembly.length > 0) return null;
    if (global.placed || bulk.calls.includes(global.name) || this.hasLargeSlot(global.definition)) return null;
    const callees = this.calleesOf(global);
    const size = { cost: bulk.work + bulk.calls.length * CALL_COST, instructions };
    for (const name of global.definition.references) {
      const named = this.globals.get(name) as Defined;
      if (!named.traits || named === global) continue;
      if (!callees.includes(named)) return null;
      const inner = this.sizeWithin(global, named);
      // A static is inlined for being called once, which must not come to hold in several units.
      if (!inner && isLocal(named)) return null;
      if (!inner) continue;
      const calls = bulk.calls.filter((callee) => callee === name).length;
      size.cost += (inner.cost - CALL_COST) * calls;
      size.instructions += inner.instructions * Math.max(1, calls);
    }
    return size.cost <= LIMIT.cost && size.instructions <= LIMIT.instructions ? size : null;
  }

  /** The attributes on which two functions must agree. Undefined where they rule wrappers out. */
  private termsOf({ declaration }: Defined): string | undefined {
    const id = declaration.shared.find((each) => each[0] === 'a') ?? '';
    if (!this.terms.has(id)) {
      const text = this.shared[id]?.text ?? '{ }';
      const terms = text.replace(HARMLESS, (token, harmless?: string) => (harmless ? '' : token));
      this.terms.set(id, findOutsideStrings(text, UNFIT).length > 0 ? undefined : terms);
    }
    return this.terms.get(id);
  }

  private hasLargeSlot(definition: Fragment): boolean {
    if (largeSlots.has(definition)) return largeSlots.get(definition) as boolean;
    const isLarge = (type: string): boolean =>
      LARGE_ARRAY.test(type) || (type.match(/(?<=%)t[0-9a-f]{32}(?!\*)/g) ?? []).some(isLargeNamed);
    const isLargeNamed = (id: string): boolean => {
      if (!this.largeTypes.has(id)) this.largeTypes.set(id, isLarge(this.shared[id].text));
      return this.largeTypes.get(id) as boolean;
    };
    const found = (definition.text.match(/\n {2}%\d+ = alloca [%[{<].*/g) ?? []).some(isLarge);
    largeSlots.set(definition, found);
    return found;
  }
}
