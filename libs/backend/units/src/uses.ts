/**
 * Reads from a function's text what it does with statics. It understands the few shapes that front ends emit,
 * and counts everything else as an escape or an unknown value.
 */
import type { Argument, Global, Uses } from './model';
import { listItems, NAME, skipType, withoutStrings } from './syntax';
import { typesOf } from './traits';

export const SCALAR = /^(?:-?\d+|true|false|null|-?\d\.\d+e[-+]\d+|0x[A-Z]?[0-9A-F]+)$/;
const GLOBAL_USE = new RegExp(`@(${NAME})(\\(?)|"[^"]*"`, 'g');
const OPERAND = new RegExp(`%\\d+|@${NAME}|"[^"]*"`, 'g');
/** A type or a value with no space in it, and so with no quoted name, which could hold one. */
const WORD = '[^\\s"]+';
const LOAD = new RegExp(`^load (${WORD}), ${WORD} (%\\d+|@${NAME})(?:,|$)`);
const STORE = new RegExp(`^store (${WORD}) (${WORD}), ${WORD} (%\\d+|@${NAME})(?:,|$)`);
const CONVERSION = /^(?:(?:zext|trunc)(?: n[a-z]+)* i\d+ (%\d+) to |icmp ne i\d+ (%\d+), 0(?:,|$))/;
const BYTE_POINTER = /^bitcast [^\s"]+ (%\d+) to i8\*(?:,|$)/;
const MARKER = /^(?:call void @llvm\.(?:lifetime|dbg)\.| {2}#dbg_)/;

export type StaticKind = (name: string) => Global['kind'] | undefined;

class Body {
  /** Each instruction as `[result, operation]`. The result is empty where there is none. */
  readonly instructions: [string, string][] = [];
  private readonly definitions = new Map<string, string>();
  private slots?: Map<string, string | null>;

  constructor(text: string) {
    for (let at = text.indexOf('\n  '), end; at >= 0; at = text.indexOf('\n  ', end)) {
      end = text.indexOf('\n', at + 3);
      const equals = text[at + 3] === '%' ? text.indexOf(' ', at + 3) : at;
      const result = equals === at ? '' : text.slice(at + 3, equals);
      const operation = text.slice(equals + 3, end);
      this.instructions.push([result, operation]);
      if (result) this.definitions.set(result, operation);
    }
  }

  argument(value: string, isStatic: StaticKind, depth = 0): Argument {
    if (SCALAR.test(value)) return `=${value}`;
    if (value[0] !== '%' || depth > 8) return '';
    const operation = this.definitions.get(value);
    // Parameters are the only values that no instruction defines, and they are numbered first.
    if (operation === undefined) return /^%\d+$/.test(value) ? value : '';
    const conversion = CONVERSION.exec(operation);
    if (conversion) {
      const inner = this.argument(conversion[1] ?? conversion[2], isStatic, depth + 1);
      return inner === '' || inner[0] === '?' ? inner : `?${inner}`;
    }
    const [, type, address] = LOAD.exec(operation) ?? [];
    if (address === undefined) return '';
    if (address[0] === '@') return isStatic(address.slice(1)) === 'variable' ? `${address} ${type}` : '';
    if (!this.definitions.get(address)?.startsWith('alloca ')) return '';
    const stored = (this.slots ??= this.findSlots()).get(address);
    return stored?.startsWith(`${type} `) ? this.argument(stored.slice(type.length + 1), isStatic, depth + 1) : '';
  }

  /** For each stack slot: the one value stored in it, or null if there may be another. */
  private findSlots(): Map<string, string | null> {
    const slots = new Map<string, string | null>();
    const spoil = (used: string): void => {
      // With typed pointers, a slot reaches its lifetime markers through a cast.
      const operand = BYTE_POINTER.exec(this.definitions.get(used) ?? '')?.[1] ?? used;
      if (slots.has(operand) || this.definitions.get(operand)?.startsWith('alloca ')) slots.set(operand, null);
    };
    for (const [, operation] of this.instructions) {
      if (operation.startsWith('load ') || operation.startsWith('br ') || MARKER.test(operation)) continue;
      const cast = BYTE_POINTER.exec(operation);
      if (cast && this.definitions.get(cast[1])?.startsWith('alloca ')) continue;
      const store = STORE.exec(operation);
      if (store) {
        spoil(store[2]);
        if (BYTE_POINTER.test(this.definitions.get(store[3]) ?? '')) spoil(store[3]);
        slots.set(store[3], slots.has(store[3]) ? null : `${store[1]} ${store[2]}`);
      } else {
        for (const operand of operation.match(OPERAND) ?? []) spoil(operand);
      }
    }
    return slots;
  }

  /** Follows the address of each variable through address arithmetic to its loads and stores. */
  traceVariables(variables: readonly string[], escaped: Set<string>, stores: [string, string][]): void {
    const origins = new Map(variables.map((name) => [`@${name}`, name]));
    const operands = this.instructions.map(([, operation]) => operation.match(OPERAND) ?? []);
    const derives = (operation: string, used: readonly string[], operand: string): boolean =>
      /^(?:getelementptr|bitcast|call [^"@]*@llvm\.threadlocal\.address)/.test(operation) &&
      !withoutStrings(operation).includes('ptrtoint ') &&
      used.filter((other) => origins.has(other)).every((other) => other === operand);
    for (let size = -1; size < origins.size;) {
      size = origins.size;
      this.instructions.forEach(([result, operation], index) => {
        const base = operands[index].find((operand) => origins.has(operand));
        if (base && result && derives(operation, operands[index], base))
          origins.set(result, origins.get(base) as string);
      });
    }
    this.instructions.forEach(([result, operation], index) => {
      for (const operand of operands[index]) {
        const variable = origins.get(operand);
        if (variable === undefined || /^(?:load (?!volatile|atomic volatile)|icmp )/.test(operation)) continue;
        if (origins.has(result) && derives(operation, operands[index], operand)) continue;
        if (isOnlyCopied(operation, operand)) continue;
        const store = STORE.exec(operation);
        if (store?.[3] === `@${variable}` && SCALAR.test(store[2])) stores.push([variable, `${store[1]} ${store[2]}`]);
        else escaped.add(variable);
      }
    });
  }
}

function isOnlyCopied(operation: string, operand: string): boolean {
  if (!operation.startsWith('call void @llvm.memcpy.')) return false;
  const [destination, , length, volatile] = listItems(operation, operation.indexOf('('));
  return volatile === 'i1 false' && !`${destination} ${length}`.match(OPERAND)?.includes(operand);
}

export function usesOf(
  name: string,
  text: string,
  references: readonly string[],
  isStatic: StaticKind,
): Uses | undefined {
  const statics = references.filter((reference) => isStatic(reference) !== undefined);
  if (statics.length === 0) return undefined;
  let body: Body | undefined;
  const calls: Uses['calls'][number][] = [];
  const escaped = new Set<string>();
  const stores: [string, string][] = [];
  const ownName = text.indexOf(`@${name}(`);
  const bodyEnd = text.lastIndexOf('\n}');
  for (const match of text.matchAll(GLOBAL_USE)) {
    const [, callee, parenthesis] = match;
    const kind = callee === undefined || match.index === ownName ? undefined : isStatic(callee);
    if (kind === 'function' && parenthesis) {
      const items = listItems(text, match.index + match[0].length - 1);
      const values = items.map((item) => {
        const value = item.slice(item.lastIndexOf(' ') + 1);
        // An argument passed by value is a copy, whose address is not the one given.
        if (withoutStrings(item).includes(' byval(') || skipType(item, 0) === item.length) return '';
        return value[0] === '%'
          ? (body ??= new Body(text)).argument(value, isStatic)
          : SCALAR.test(value)
            ? `=${value}`
            : '';
      });
      calls.push({ callee, types: typesOf(items), values });
    } else if (kind === 'function' || (kind && (match.index < text.indexOf('\n') || match.index > bodyEnd)))
      escaped.add(callee);
  }
  const variables = statics.filter((reference) => isStatic(reference) === 'variable');
  if (variables.length > 0) (body ??= new Body(text)).traceVariables(variables, escaped, stores);
  return { calls, escaped: [...escaped], stores };
}
