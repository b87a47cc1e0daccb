import type { IrFunction } from '../globals';
import { spellName } from '../names';
import { voidType } from '../types';
import type { Value } from '../values';

/** The arguments, blocks and instructions with a result, in the order in which the text defines them. */
export function localValues(fn: IrFunction): Value[] {
  const locals: Value[] = [...fn.args];
  for (const block of fn.unparsedBody ? [] : fn.blocks) {
    locals.push(block);
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      if (instruction.type !== voidType) locals.push(instruction);
    }
  }
  return locals;
}

/**
 * What follows the `%` of each local: a rising number for an empty name, and a suffix for a name that is taken.
 * The locals at the `pinned` positions keep their names even against earlier ones.
 */
export function spellLocalNames(names: readonly string[], pinned: readonly number[] = []): string[] {
  const owners = new Map<string, number>(pinned.map((position) => [names[position], position]));
  names.forEach((name, position) => name === '' || owners.has(name) || owners.set(name, position));
  const suffixes = new Map<string, number>();
  let number = 0;
  return names.map((name, position) => {
    if (name === '') return String(number++);
    if (owners.get(name) === position) return spellName(name);
    let suffix = suffixes.get(name) ?? 0;
    while (owners.has(name + ++suffix));
    suffixes.set(name, suffix);
    owners.set(name + suffix, position);
    return spellName(name + suffix);
  });
}

export function localSpellings(fn: IrFunction): Map<Value, string> {
  const locals = localValues(fn);
  const spellings = spellLocalNames(locals.map((local) => local.name));
  const byValue = new Map<Value, string>();
  for (let position = 0; position < locals.length; position++) byValue.set(locals[position], `%${spellings[position]}`);
  return byValue;
}
