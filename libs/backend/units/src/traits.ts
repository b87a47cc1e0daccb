/** What the scheduler and the inliner's imports need to know of a function without reading it again. */
import type { Fragment, FunctionTraits, SharedTable } from './model';
import { listItems, skipType, unquote } from './syntax';
import { bulkOf } from './wrappers';

function count(text: string, part: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) found++;
  return found;
}

/** The types in a list of parameters or arguments, joined by commas. */
export function typesOf(items: readonly string[]): string {
  return items.map((item) => item.slice(0, skipType(item, 0))).join();
}

export function traitsOf(
  name: string,
  definition: Fragment,
  declaration: Fragment,
  shared: SharedTable,
  mayBeWrapper: boolean,
): FunctionTraits {
  const { text } = definition;
  const own = declaration.shared.find((id) => id[0] === 'a');
  const attributes = own === undefined ? '' : shared[own].text;
  const has = (word: string): boolean => attributes.includes(` ${word} `);
  const templates = text.includes(' asm ') ? [...text.matchAll(/ asm (?:\w+ )*("[^"]*"), "/g)] : [];
  // Debug information and switch cases must not change what is inlined.
  const notInstructions = count(text, '\n    ') + count(text, 'call void @llvm.dbg.');
  const instructions = count(text, '\n  ') - notInstructions;
  return {
    instructions,
    inlining: has('alwaysinline') ? 'always' : has('noinline') ? 'never' : has('inlinehint') ? 'hinted' : 'default',
    forcesInlining: definition.shared.some(
      (id) => id[0] === 'a' && id !== own && shared[id].text.includes(' alwaysinline '),
    ),
    untouchable: has('optnone') || has('naked'),
    coroutine: definition.references.some((name) => name.startsWith('llvm.coro.')),
    branches: text.includes('\n  br i1 ') || text.includes('\n  switch '),
    parameters: typesOf(listItems(declaration.text, declaration.text.indexOf(`@${name}(`) + name.length + 1)),
    assembly: templates.map((match) => unquote(match[1])).filter((template) => template !== ''),
    bulk: mayBeWrapper ? bulkOf(name, definition, instructions) : undefined,
  };
}
