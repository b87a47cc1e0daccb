/** What the scheduler and the inliner's imports need to know of a function without reading it again. */
import type { Fragment, FunctionTraits, SharedTable } from './model';
import { findOutsideStrings, listItems, outsideStrings, skipType, unquote, withoutStrings } from './syntax';
import { bulkOf } from './wrappers';

const TEMPLATE = outsideStrings(' asm (?:\\w+ )*("[^"]*")');

function count(text: string, part: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) found++;
  return found;
}

/** The types in a list of parameters or arguments, joined by commas. */
export function typesOf(items: readonly string[]): string {
  return items.map((item) => item.slice(0, skipType(item, 0))).join();
}

/** The id of a function's attribute group. */
export function groupOf(declaration: Fragment): string | undefined {
  return declaration.shared.find((id) => id[0] === 'a');
}

/** `#pragma clang section` names its section in an attribute, and a naked function may run on into the next. */
export function isPlacedByAttribute(declaration: Fragment, shared: SharedTable): boolean {
  const { text = '' } = shared[groupOf(declaration) ?? ''] ?? {};
  return (
    text.includes(' "implicit-section-name"="') ||
    (text.includes(' naked ') && withoutStrings(text).includes(' naked '))
  );
}

export function traitsOf(
  name: string,
  definition: Fragment,
  declaration: Fragment,
  shared: SharedTable,
  mayBeWrapper: boolean,
): FunctionTraits {
  const text = definition.text.slice(0, definition.text.indexOf('\n}'));
  const own = groupOf(declaration);
  const holds = (id: string, word: string): boolean =>
    shared[id].text.includes(word) && withoutStrings(shared[id].text).includes(` ${word} `);
  const has = (word: string): boolean => own !== undefined && holds(own, word);
  const templates = text.includes(' asm ') ? findOutsideStrings(text, TEMPLATE) : [];
  // Debug information and switch cases must not change what is inlined.
  const notInstructions =
    count(text, '\n    ') + count(text, '\n  call void @llvm.dbg.') + count(text, '\n  tail call void @llvm.dbg.');
  const instructions = count(text, '\n  ') - notInstructions;
  return {
    instructions,
    inlining: has('alwaysinline') ? 'always' : has('noinline') ? 'never' : has('inlinehint') ? 'hinted' : 'default',
    forcesInlining: definition.shared.some((id) => id[0] === 'a' && id !== own && holds(id, 'alwaysinline')),
    untouchable: has('optnone') || has('naked'),
    coroutine: definition.references.some((name) => name.startsWith('llvm.coro.')),
    branches: text.includes('\n  br i1 ') || text.includes('\n  switch '),
    parameters: typesOf(listItems(declaration.text, declaration.text.indexOf(`@${name}(`) + name.length + 1)),
    assembly: templates.map(unquote).filter((template) => template !== ''),
    bulk: mayBeWrapper ? bulkOf(name, text, definition.references, instructions) : undefined,
  };
}
