/** A pass's result in its unit's names, which is what is cached, and the way back to the module's names. */
import {
  BasicBlock,
  escapeText,
  type GlobalValue,
  IrFunction,
  localValues,
  Printer,
  spellComdat,
  spellLabel,
  spellLocalNames,
  spellName,
  unescapeText,
  type Value,
} from '@defuse/ir';
import { type FunctionUnit, placeholderPattern } from './fingerprint';

export interface AddedGlobal {
  readonly key: string;
  /** As `signatureOf` gives it. */
  readonly signature: string;
  readonly text: string;
  /** The line that defines its comdat, if it has one. */
  readonly comdat?: string;
}

/** A function's text, with the definitions that it needs and the module lacks. */
export interface RewrittenFunction {
  readonly text: string;
  readonly globals: readonly AddedGlobal[];
  /** Lines that define metadata nodes. */
  readonly nodes: readonly string[];
}

/** Here `%~N` is the Nth local, since final names and numbers depend on the names that are put back. */
export interface UnitResult extends RewrittenFunction {
  readonly localNames: readonly string[];
  readonly entry: number;
  /** The blocks that other code names, and that must keep their names. */
  readonly pinned: readonly number[];
}

/** What two declarations of one global must agree on. */
export function signatureOf(global: GlobalValue): string {
  const mode =
    global instanceof IrFunction
      ? global.callingConvention.replace(/^(?:ccc|cc ?0)$/, '')
      : global.isThreadLocal
        ? 'thread_local'
        : '';
  return `${mode} ${global.valueType}`.trimStart();
}

class PositionPrinter extends Printer {
  protected override spellLocals(fn: IrFunction): Map<Value, string> {
    return fn.isDeclaration
      ? super.spellLocals(fn)
      : new Map(localValues(fn).map((local, position) => [local, `%~${position}`]));
  }
}

export function captureResult(fn: IrFunction, addedGlobals: readonly GlobalValue[]): UnitResult {
  const printer = new PositionPrinter(fn.module);
  const locals = localValues(fn);
  const text = printer.function(fn);
  const globals = addedGlobals.map((global): AddedGlobal => ({
    key: global.reference,
    signature: signatureOf(global),
    text: printer.global(global),
    comdat:
      global.comdat === undefined
        ? undefined
        : spellComdat(global.comdat, fn.module.comdats.get(global.comdat) ?? 'any'),
  }));
  return {
    text,
    globals,
    nodes: printer.newNodeDefinitions(),
    localNames: locals.map((local) => local.name),
    entry: fn.args.length,
    pinned: locals.flatMap((local, position) => (local instanceof BasicBlock && local.isAddressTaken ? position : [])),
  };
}

function originalKey({ originals }: FunctionUnit, kind: string, number: string): string | undefined {
  return (kind === 'g' ? originals.globals : originals.locals)[Number(number)];
}

/** A number is no name: what is derived from `%7` keeps only its suffix. */
function nameOfKey(key: string): string {
  return key[1] === '"' ? unescapeText(key.slice(2, -1)) : /^.\d/.test(key) ? '' : key.slice(1);
}

function restoreName(unit: FunctionUnit, name: string): string {
  return name.replace(placeholderPattern, (found, kind: string, number: string) =>
    nameOfKey(originalKey(unit, kind, number) ?? `%${found}`),
  );
}

/** Puts the real names into a remark or an error. */
export function restoreMessage(unit: FunctionUnit, message: string): string {
  return message.replace(
    /([%@]?)\$\$(g?)(\d+)\$|!(\d+)/g,
    (found, sigil: string, kind: string, number: string, node?: string) =>
      node === undefined
        ? (originalKey(unit, kind, number)?.slice(sigil === '' ? 1 : 0) ?? found)
        : (unit.originals.nodes[Number(node)] ?? found),
  );
}

const references = /%~(\d+)|\n~(\d+):|([!#])(\d+)|[%@$](?:"[^"]*"|[-\w$.]+)|"[^"]*"/g;

/** New nodes are numbered from `firstFreeNode`. */
export function restoreResult(unit: FunctionUnit, result: UnitResult, firstFreeNode: number): RewrittenFunction {
  const { nodes, groups } = unit.originals;
  const locals = spellLocalNames(
    result.localNames.map((name) => restoreName(unit, name)),
    result.pinned,
  );
  let givenStrings: Set<string> | undefined;
  const restoreToken = (token: string): string => {
    if (!token.includes('$$')) return token;
    if (token[0] === '"') {
      // Inline asm, for one, may hold what only looks like a placeholder.
      givenStrings ??= new Set(unit.text.match(/"[^"]*"/g)?.map(unescapeText));
      return givenStrings.has(unescapeText(token))
        ? token
        : `"${escapeText(restoreName(unit, unescapeText(token.slice(1, -1))))}"`;
    }
    const whole = /^[%@]\$\$(g?)(\d+)\$$/.exec(token);
    return (
      (whole && originalKey(unit, whole[1], whole[2])) ?? token[0] + spellName(restoreName(unit, nameOfKey(token)))
    );
  };
  const restore = (text: string): string =>
    text.replace(references, (token, local?: string, label?: string, sigil?: string, digits?: string) => {
      if (local !== undefined) return `%${locals[Number(local)]}`;
      if (label !== undefined) {
        const line = spellLabel(locals[Number(label)], Number(label) === result.entry, unit.dialect.hasNumberedLabels);
        return line === undefined ? '' : `\n${line}`;
      }
      if (sigil === undefined) return restoreToken(token);
      const number = Number(digits);
      return sigil === '#' ? groups[number] : (nodes[number] ?? `!${firstFreeNode + number - nodes.length}`);
    });
  return {
    text: restore(result.text),
    globals: result.globals.map(({ key, signature, text, comdat }) => ({
      key: restore(key),
      signature: restore(signature),
      text: restore(text),
      comdat: comdat && restore(comdat),
    })),
    nodes: result.nodes.map(restore),
  };
}
