/**
 * What the file only declares is described by the first use that clang compiles. That matters where uses see
 * different declarations: `printf` and `__builtin_printf`, an attribute that comes late, or a type completed late.
 * Clang compiles exported functions first and in the order of the text, and statics in the order of their use.
 */
import { isDiscardable, type Global } from '@defuse/units';
import { Doubt } from './doubt';
import { mentions, type Definition, type Outline } from './outline';
import type { Reach } from './splice';

const PREFIX = '__builtin_';
const BUILTIN = / __builtin_(\w+)/g;

const isExported = (global: Global | undefined): boolean => global?.traits !== undefined && !isDiscardable(global);
const names = (global: Global | undefined, name: string): boolean =>
  global?.definition?.references.includes(name) ?? false;
const isOnlyDeclared = (reach: Reach, name: string): boolean =>
  reach.globals.has(name) && !reach.globals.get(name)?.definition;

/** The library functions that some body calls as builtins. */
export function builtinsOf(definitions: readonly Definition[]): Set<string> {
  const calling = definitions.filter(({ content }) => content.words.includes(PREFIX));
  return new Set(calling.flatMap(({ content }) => [...content.words.matchAll(BUILTIN)].map((match) => match[1])));
}

/** The functions that must be compiled for `name` to be declared as in a full compile. */
export function firstUsersOf(
  name: string,
  definitions: readonly Definition[],
  old: Reach,
  changed: ReadonlySet<string>,
): string[] {
  if (!isOnlyDeclared(old, name)) return [];
  const spelling = (word: string): string[] =>
    definitions.filter((each) => mentions(each, word)).map(({ content }) => content.name);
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
export function checkBuiltin(name: string, definitions: readonly Definition[], reach: Reach): void {
  if (!isOnlyDeclared(reach, name)) return;
  const users = [...reach.globals.values()].filter((global) => names(global, name));
  if (users.some(isExported)) return;
  const emitted = definitions.filter(({ content }) => reach.globals.has(content.name));
  const isPlain = users.some(({ traits }) => !traits) || emitted.some((each) => mentions(each, name));
  if (isPlain && emitted.some((each) => mentions(each, PREFIX + name)))
    throw new Doubt(`statics call ${name} both by that name and as a builtin`);
}

/** An array has no length then, and a struct no alignment. */
function mayHaveIncompleteType({ kind, declaration }: Global): boolean {
  return kind === 'variable' && /^\[0 x |, align 1\b/.test(declaration.text);
}

const unsettled = (name: string): Doubt =>
  new Doubt(`the first use of ${name} decides how it is declared, and may have changed`);

/** A test of the address of what becomes weak late may be folded, and then the IR does not show the use. */
export function checkLateWeak({ redeclared, items }: Outline, changed: readonly Definition[]): void {
  for (const name of redeclared) {
    if (
      changed.some((each) => mentions(each, name)) &&
      items.some((item) => item.includes('weak') && item.includes(name))
    )
      throw unsettled(name);
  }
}

export interface Versions {
  readonly old: Reach;
  readonly reach: Reach;
  /** The functions and variables that came, went or were compiled anew. */
  readonly touched: readonly string[];
}

/** `redeclared` have several declarations. For those among `recompiled`, every user has just been compiled. */
export function checkRedeclared(
  redeclared: readonly string[],
  recompiled: ReadonlySet<string>,
  { old, reach, touched }: Versions,
): void {
  const referencesOf = (side: Reach, user: string): readonly string[] =>
    side.globals.get(user)?.definition?.references ?? [];
  const rewired = touched.filter((user) => referencesOf(old, user).join() !== referencesOf(reach, user).join());
  const incomplete = rewired
    .flatMap((user) => referencesOf(old, user))
    .filter((name) => mayHaveIncompleteType(old.globals.get(name) as Global));
  for (const name of new Set([...redeclared, ...incomplete])) {
    if (!isOnlyDeclared(reach, name)) continue;
    const users = [...reach.globals.values()].filter((global) => names(global, name));
    const isOrderOpen =
      redeclared.includes(name) &&
      users.length > 1 &&
      !users.some(isExported) &&
      (rewired.length > 0 || recompiled.has(name));
    const hasOtherUsers = rewired.some(
      (user) => names(old.globals.get(user), name) !== names(reach.globals.get(user), name),
    );
    if (isOrderOpen || (hasOtherUsers && !recompiled.has(name))) throw unsettled(name);
  }
}
