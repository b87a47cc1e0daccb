/**
 * On Arm the object's build attributes sum up its functions, and they are taken from the data's part. So that unit gets
 * a stand-in for each kind of function in the module.
 */
import type { Layout } from './layout';
import { isDiscardable, type Fragment, type Global } from './model';
import { findOutsideStrings, outsideStrings } from './syntax';
import { groupOf } from './traits';
import { SHADOW_SECTION } from './views';

const SUMMED_UP = outsideStrings(' (optnone|optsize|minsize|"[\\w-]+-math"="[^"]*")(?= )');

export function shadowFunctions({ functions, module }: Layout, data: readonly Global[]): Fragment[] {
  const kinds = new Set<string>();
  // LLVM crashes on a list of constructors unless it has compiled a function first.
  const hasConstructors = data.some(({ name }) => /^llvm\.global_[cd]tors$/.test(name));
  const emitted = functions.filter((global) => !isDiscardable(global));
  for (const group of new Set(
    (emitted.length > 0 ? emitted : functions).map(({ declaration }) => groupOf(declaration)),
  ))
    kinds.add(group === undefined ? '' : findOutsideStrings(module.shared[group].text, SUMMED_UP).join(' '));
  if (hasConstructors && kinds.size === 0) kinds.add('');
  return [...kinds].sort().map((attributes, index) => ({
    hash: `shadow function ${attributes}`,
    text: `define private void @.shadow.function.${index}() nounwind noinline ${attributes} section "${SHADOW_SECTION}.text" {\n  unreachable\n}`,
    shared: [],
    references: [],
  }));
}
