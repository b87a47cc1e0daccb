/**
 * `printf` and `__builtin_printf` are one function with two sets of attributes, and the module gets those of the
 * first use that clang compiles. It compiles exported functions first and in the order of the text.
 */
import { isDiscardable, type Global } from '@defuse/units';
import { Doubt } from './doubt';
import { mentions, type Definition } from './outline';
import type { Reach } from './splice';

const PREFIX = '__builtin_';
const BUILTIN = / __builtin_(\w+)/g;

const isExported = (global: Global | undefined): boolean => global?.traits !== undefined && !isDiscardable(global);
const names = (global: Global | undefined, name: string): boolean => global?.definition?.references.includes(name) ?? false;
const isOnlyDeclared = (reach: Reach, name: string): boolean => reach.globals.has(name) && !reach.globals.get(name)?.definition;

/** The library functions that some body calls as builtins. */
export function builtinsOf(definitions: readonly Definition[]): Set<string> {
  const calling = definitions.filter(({ content }) => content.words.includes(PREFIX));
  return new Set(calling.flatMap(({ content }) => [...content.words.matchAll(BUILTIN)].map((match) => match[1])));
}

/** The functions that must be compiled for `name` to be declared as in a full compile. */
export function firstUsersOf(name: string, definitions: readonly Definition[], old: Reach, changed: ReadonlySet<string>): string[] {
  if (!isOnlyDeclared(old, name)) return [];
  const spelling = (word: string): string[] => definitions.filter((each) => mentions(each, word)).map(({ content }) => content.name);
  const [plain, builtin] = [new Set(spelling(name)), new Set(spelling(PREFIX + name))];
  const users = definitions.map(({ content }) => content.name).filter((user) => plain.has(user) || builtin.has(user));
  const isSure = (user: string): boolean => !changed.has(user) && names(old.globals.get(user), name);
  const exported = users.filter((user) => isExported(old.globals.get(user)));
  const first = exported.findIndex(isSure);
  if (first >= 0) return exported.slice(0, first + 1);
  // Under one spelling, any use gives the declaration.
  const any = plain.size === 0 || builtin.size === 0 ? users.find(isSure) : undefined;
  return any === undefined ? users : [any];
}

/** Throws where only statics use the function, under both names. Their order is not that of a full compile. */
export function checkFirstUse(name: string, definitions: readonly Definition[], reach: Reach): void {
  if (!isOnlyDeclared(reach, name)) return;
  const users = [...reach.globals.values()].filter((global) => names(global, name));
  if (users.some(isExported)) return;
  const emitted = definitions.filter(({ content }) => reach.globals.has(content.name));
  const isPlain = users.some(({ traits }) => !traits) || emitted.some((each) => mentions(each, name));
  if (isPlain && emitted.some((each) => mentions(each, PREFIX + name))) throw new Doubt(`statics call ${name} both by that name and as a builtin`);
}
