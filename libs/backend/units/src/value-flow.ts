/**
 * Follows an integer through one function as the front end wrote it, to the calls and stores that take it.
 * It knows stack slots and a little arithmetic. Any other use may let the value decide something.
 */
import type { Fragment } from './model';
import { listItems, NAME, skipNested } from './syntax';

export interface Call {
  /** Absent for a call through a pointer. */
  readonly callee?: string;
  readonly isVoid: boolean;
  readonly items: readonly string[];
  /** How many of the items are no variadic arguments. */
  readonly fixed: number;
  /** Where the first item begins in the function's text. */
  readonly start: number;
}

export interface CallArgument {
  readonly call: Call;
  readonly index: number;
}

/** An `i32` whose value the text gives. Its operand lies from `start` to `end`. */
export interface KnownInteger {
  readonly value: number;
  readonly start: number;
  readonly end: number;
}

/** Where a value ends. */
export interface Reach {
  readonly calls: readonly CallArgument[];
  /** In memory that is no plain local variable. */
  readonly isStored: boolean;
}

export interface Literal extends KnownInteger {
  readonly reach: Reach;
}

const CALL = /^ {2}(%\d+ = )?(?:\w*tail )?(?:call|invoke) /;
const CALLEE = new RegExp(`^(?:@(${NAME})|%\\d+)\\(`);
const CALL_WITH_LITERAL = /\n {2}(?:%\d+ = )?(?:call|invoke) (?!void @llvm\.).*[( ]i32 (?:noundef )?\d+[,)]/g;
const STORED_LITERAL = /\n {2}store i32 (\d+), \S+ (%\d+),/g;
const INTEGER_ITEM = /^i32 (?:noundef )?(%?\d+)$/;
const VALUE = /%\d+|"[^"]*"|\n/g;
const STORE = /^ {2}store (?:i\d+|double) ([-+.%\w]+), \S+ (%\d+),/;
const LOAD = /^ {2}(%\d+) = load (?:i\d+|double), \S+ (%\d+),/;
const COMPUTATION = /^ {2}(%\d+) = (?:add|and|or|shl|lshr|ashr|zext|sext|trunc|[su]itofp) /;
const PACKING = /^ {2}%\d+ = (add|or|shl)(?: [a-z]+)* i32 (%?\d+), (%?\d+)(?:,|$)/;
const BYTE_POINTER = /^ {2}(%\d+) = bitcast \S+ %\d+ to i8\*/;
const MARKER = /^ {2}(?:call void @llvm\.(?:lifetime|dbg)\.| {2}#dbg_)/;

interface Slot {
  readonly stored: readonly string[];
  readonly loaded: readonly string[];
}

const flows = new WeakMap<Fragment, ValueFlow>();

export class ValueFlow {
  private passed?: Literal[];
  private stored?: Literal[];
  /** For each value, the starts of the lines that name it. */
  private lines?: Map<string, number[]>;
  private readonly slots = new Map<string, Slot | undefined>();
  private readonly reached = new Map<string, Reach | undefined>();

  private constructor(private readonly text: string) {}

  /** A definition that outlives a build is read once. */
  static of(definition: Fragment): ValueFlow {
    let flow = flows.get(definition);
    if (!flow) flows.set(definition, (flow = new ValueFlow(definition.text)));
    return flow;
  }

  /** The literals that stand in calls. */
  passedLiterals(): readonly Literal[] {
    return (this.passed ??= [...this.text.matchAll(CALL_WITH_LITERAL)].flatMap((match) => {
      const call = this.callAt(match.index + 1);
      if (!call) return [];
      return call.items.flatMap((item, index) => {
        const known = !item.includes('%') && this.knownInteger({ call, index });
        return known ? { ...known, reach: { calls: [{ call, index }], isStored: false } } : [];
      });
    }));
  }

  /** The literals that are the only value of a local variable, and whose reach is known. */
  storedLiterals(): readonly Literal[] {
    return (this.stored ??= [...this.text.matchAll(STORED_LITERAL)].flatMap(({ 1: digits, 2: address, index }) => {
      const slot = this.slotAt(address);
      const reach = slot?.stored.length === 1 && this.follow(slot.loaded);
      const start = index + '\n  store i32 '.length;
      return reach ? { value: Number(digits), start, end: start + digits.length, reach } : [];
    }));
  }

  /** Undefined if the parameter has any other use. */
  reachOfParameter(index: number): Reach | undefined {
    const value = `%${index}`;
    if (!this.reached.has(value)) this.reached.set(value, this.follow([value]));
    return this.reached.get(value);
  }

  knownInteger({ call, index }: CallArgument): KnownInteger | undefined {
    const operand = INTEGER_ITEM.exec(call.items[index])?.[1];
    const value = operand && this.evaluate(operand, 0);
    if (typeof value !== 'number' || !operand) return undefined;
    const end = call.start + call.items.slice(0, index + 1).join(', ').length;
    return { value, start: end - operand.length, end };
  }

  private evaluate(operand: string, depth: number): number | undefined {
    if (operand[0] !== '%') return /^-?\d+$/.test(operand) ? Number(operand) : undefined;
    const line = depth < 8 ? this.definitionOf(operand) : '';
    const address = line.includes(' = load i32,') && LOAD.exec(line)?.[2];
    const stored = address ? this.slotAt(address)?.stored : undefined;
    if (stored?.length === 1) return this.evaluate(stored[0], depth + 1);
    const [, operation, ...operands] = PACKING.exec(line) ?? [];
    const [left, right] = operands.map((each) => this.evaluate(each, depth + 1));
    if (left === undefined || right === undefined) return undefined;
    if (operation === 'shl') return right >= 0 && right < 32 ? left << right : undefined;
    return operation === 'or' ? left | right : (left + right) | 0;
  }

  private follow(first: readonly string[]): Reach | undefined {
    const calls: CallArgument[] = [];
    let isStored = false;
    const [values, addresses] = [new Set(first), new Set<string>()];
    for (const value of values) {
      for (const [line, start] of this.usesOf(value)) {
        const computed = COMPUTATION.exec(line)?.[1];
        const address = STORE.exec(line)?.[2];
        if (computed) values.add(computed);
        else if (address) {
          if (addresses.has(address)) continue;
          addresses.add(address);
          const slot = this.slotAt(address);
          isStored ||= !slot;
          for (const loaded of slot?.loaded ?? []) values.add(loaded);
        } else if (line.startsWith('  store ')) isStored = true;
        else {
          const call = this.callAt(start);
          const given = call?.items.flatMap((item, index) => (item.endsWith(` ${value}`) ? { call, index } : []));
          if (!given?.length) return undefined;
          calls.push(...given);
        }
      }
    }
    return { calls, isStored };
  }

  private slotAt(address: string): Slot | undefined {
    if (!this.slots.has(address)) this.slots.set(address, this.readSlot(address));
    return this.slots.get(address);
  }

  /** A number's stack slot that is only loaded and stored, and always whole. */
  private readSlot(address: string): Slot | undefined {
    const type = / = alloca (i\d+|double), align /.exec(this.definitionOf(address))?.[1];
    if (!type) return undefined;
    const [stored, loaded]: string[][] = [[], []];
    for (const [line] of this.usesOf(address)) {
      const [store, load, cast] = [STORE.exec(line), LOAD.exec(line), BYTE_POINTER.exec(line)];
      if (store && line.startsWith(`  store ${type} `)) stored.push(store[1]);
      else if (load && line.includes(` = load ${type},`)) loaded.push(load[1]);
      // With typed pointers, a slot reaches its lifetime markers through a cast.
      else if (!cast || this.usesOf(cast[1]).length > 0) return undefined;
    }
    return { stored, loaded };
  }

  /** Undefined for assembly, a callee that is cast, and a call with operand bundles. */
  private callAt(lineStart: number): Call | undefined {
    const line = this.lineAt(lineStart);
    const head = CALL.exec(line);
    if (!head || line.includes(' [ "')) return undefined;
    for (let at = head[0].length, before = at; at < line.length; before = at, at = skipNested(line, at, ' ') + 1) {
      const callee = CALLEE.exec(line.slice(at));
      if (!callee) continue;
      const open = at + callee[0].length - 1;
      const items = listItems(line, open);
      const fixed = line.startsWith('...) ', at - 5) ? listItems(line, before).length - 1 : items.length;
      return { callee: callee[1], isVoid: !head[1], items, fixed, start: lineStart + open + 1 };
    }
    return undefined;
  }

  private definitionOf(value: string): string {
    const start = this.linesNaming(value).find((each) => this.text.startsWith(`  ${value} = `, each));
    return start === undefined ? '' : this.lineAt(start);
  }

  private usesOf(value: string): [line: string, start: number][] {
    return this.linesNaming(value)
      .map((start): [string, number] => [this.lineAt(start), start])
      .filter(([line]) => !line.startsWith(`  ${value} = `) && !MARKER.test(line));
  }

  private linesNaming(value: string): readonly number[] {
    if (!this.lines) {
      this.lines = new Map();
      let start = 0;
      for (const { 0: token, index } of this.text.matchAll(VALUE)) {
        if (token === '\n') start = index + 1;
        else if (token[0] === '%' && start > 0) {
          const starts = this.lines.get(token);
          if (!starts) this.lines.set(token, [start]);
          else if (starts.at(-1) !== start) starts.push(start);
        }
      }
    }
    return this.lines.get(value) ?? [];
  }

  private lineAt(start: number): string {
    const end = this.text.indexOf('\n', start);
    return this.text.slice(start, end < 0 ? undefined : end);
  }
}
