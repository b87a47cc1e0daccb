/**
 * What only the whole file shows, and programs rely on to link: a static that is never written, and an argument
 * that is the same constant at every call. A fact reaches a key only through the text of the units that use it.
 */
import { isLocal, type Argument, type Global, type Module } from './model';
import { symbolName } from './syntax';

export interface Facts {
  readonly readOnly: ReadonlySet<string>;
  /** For a static function, each parameter's constant, or undefined. */
  readonly constantArguments: ReadonlyMap<string, readonly (string | undefined)[]>;
  /** For a static function that one function alone calls and nothing else names: how often. */
  readonly soleCalls: ReadonlyMap<string, number>;
}

export const NO_FACTS: Facts = { readOnly: new Set(), constantArguments: new Map(), soleCalls: new Map() };

/** The inliner's bonus for the last call of a static covers about 3,000 instructions, after simplification. */
export const LAST_CALL_LIMIT = 4000;

/** Every word in the module's assembly, inline or not. */
export function assemblyWords(module: Module): Set<string> {
  const text = [module.assembly, ...module.globals.flatMap((global) => global.traits?.assembly ?? [])].join('\n');
  // `$` begins an immediate or an operand as often as it is part of a name, so both readings are kept.
  return new Set([...(text.match(/[\w.$\x80-\xff]+/g) ?? []), ...(text.match(/[\w.\x80-\xff]+/g) ?? [])]);
}

/** Among the statics, the functions whose address is taken and the variables that may change. */
export function findEscapes(
  module: Module,
  globals: ReadonlyMap<string, Global>,
  inAssembly: ReadonlySet<string>,
): Set<string> {
  const escaped = new Set<string>(module.trailer.references);
  for (const global of module.globals) {
    if (global.kind !== 'function') {
      for (const name of global.definition?.references ?? []) escaped.add(name);
    }
    if (inAssembly.size > 0 && inAssembly.has(symbolName(global.name))) escaped.add(global.name);
    if (!global.uses) continue;
    for (const name of global.uses.escaped) escaped.add(name);
    for (const [name, value] of global.uses.stores) if (globals.get(name)?.scalar !== value) escaped.add(name);
  }
  return escaped;
}

export function findFacts(module: Module, globals: ReadonlyMap<string, Global>, escaped: ReadonlySet<string>): Facts {
  const callers = new Map<string, Global[]>();
  for (const global of module.globals) {
    for (const { callee } of global.uses?.calls ?? []) {
      const list = callers.get(callee);
      if (list) list.push(global);
      else callers.set(callee, [global]);
    }
  }
  const readOnly = new Set<string>();
  for (const { kind, name, constant, placed, qualifiers, linkage } of module.globals) {
    const plain = kind === 'variable' && !constant && !placed && !qualifiers.includes('externally_initialized');
    if (plain && isLocal({ linkage }) && !escaped.has(name)) readOnly.add(name);
  }
  const soleCalls = new Map<string, number>();
  for (const [name, list] of callers) {
    if (escaped.has(name)) callers.delete(name);
    else if (list.every((caller) => caller === list[0]) && list[0].name !== name) soleCalls.set(name, list.length);
  }
  const constantArguments = propagateArguments(module, globals, new Set(callers.keys()), readOnly);
  for (const [name, values] of constantArguments) {
    const { traits } = globals.get(name) as Required<Global>;
    // Where the inliner gives the function its constants anyway, the fact would only widen what an edit rebuilds.
    const inlined =
      traits.inlining !== 'never' && soleCalls.get(name) === 1 && traits.instructions < LAST_CALL_LIMIT / 2;
    const useful = traits.branches || traits.instructions > 100;
    if (inlined || !useful || values.every((value) => value === undefined)) constantArguments.delete(name);
  }
  return { readOnly, constantArguments, soleCalls };
}

const UNSEEN = '';

/** Optimistic propagation: a parameter is `UNSEEN`, then one constant, then undefined. */
function propagateArguments(
  module: Module,
  globals: ReadonlyMap<string, Global>,
  calledDirectly: ReadonlySet<string>,
  readOnly: ReadonlySet<string>,
): Map<string, (string | undefined)[]> {
  const known = new Map<string, (string | undefined)[]>();
  for (const name of calledDirectly) {
    const traits = globals.get(name)?.traits;
    if (traits?.parameters && !traits.untouchable && !traits.parameters.endsWith('...')) known.set(name, []);
  }
  const valueOf = (argument: Argument, caller: string, callee: Global, index: number): string | undefined => {
    if (argument[0] === '=') return argument.slice(1);
    if (argument[0] === '%') {
      const own = known.get(caller);
      const position = Number(argument.slice(1));
      return own && (position < own.length ? own[position] : UNSEEN);
    }
    if (argument[0] === '@') {
      const space = argument.lastIndexOf(' ');
      const name = argument.slice(1, space);
      const [type, value] = (readOnly.has(name) && globals.get(name)?.scalar?.split(' ')) || [];
      return type === argument.slice(space + 1) ? value : undefined;
    }
    if (argument[0] !== '?') return undefined;
    const inner = valueOf(argument.slice(1), caller, callee, index);
    const bit = inner === '1' || inner === 'true' ? 1 : inner === '0' || inner === 'false' ? 0 : undefined;
    if (bit === undefined) return inner === UNSEEN ? UNSEEN : undefined;
    // A comma inside an aggregate type would shift the positions.
    const parameters = callee.traits?.parameters ?? '';
    if (/[({<]/.test(parameters)) return undefined;
    return parameters.split(',')[index] === 'i1' ? String(bit === 1) : String(bit);
  };
  const pending = new Set(module.globals.filter((global) => global.uses));
  for (const caller of pending) {
    pending.delete(caller);
    for (const call of caller.uses?.calls ?? []) {
      const values = known.get(call.callee);
      if (!values) continue;
      const callee = globals.get(call.callee) as Global;
      if (call.types !== callee.traits?.parameters) {
        known.delete(call.callee);
        pending.add(callee);
        continue;
      }
      for (let index = 0; index < call.values.length; index++) {
        if (index === values.length) values.push(UNSEEN);
        const before = values[index];
        if (before === undefined) continue;
        const passed = valueOf(call.values[index], caller.name, callee, index);
        if (passed === UNSEEN || passed === before) continue;
        values[index] = before === UNSEEN ? passed : undefined;
        pending.add(callee);
      }
    }
  }
  for (const [name, values] of known)
    known.set(
      name,
      values.map((value) => value || undefined),
    );
  return known;
}
