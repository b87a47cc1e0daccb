/**
 * Types and constants are interned, so `===` compares them. One that is built from something which belongs to a
 * module (a named struct, a global) is kept in that thing's table, and is collected together with the module.
 */
export interface Anchor {
  interned?: Map<string, unknown>;
}

export interface Internable {
  readonly id: number;
  readonly anchor: Anchor | undefined;
}

const process: Anchor = {};
let lastId = 0;

export function nextId(): number {
  return ++lastId;
}

/** The one object for `label` and `parts`, made on first use. */
export function intern<T>(label: string, parts: readonly Internable[], make: (anchor: Anchor | undefined) => T): T {
  let key = label;
  let anchor: Anchor | undefined;
  for (const part of parts) {
    key += `,${part.id}`;
    anchor ??= part.anchor;
  }
  const table = ((anchor ?? process).interned ??= new Map());
  let found = table.get(key) as T | undefined;
  if (found === undefined) table.set(key, (found = make(anchor)));
  return found;
}
