/** What an edit can change that no partial compile shows. Each of these throws `Doubt`. */
import { posix } from 'node:path';
import { Doubt } from '@defuse/c-source';
import type { Global, Module } from '@defuse/units';
import { keepsFieldsUsed, type FieldUses } from '../private-fields';
import { UNUSED_FIELD } from '../warnings';
import type { Edit } from './edit';
import { isAnnotation, SymbolGraph } from './symbol-graph';

/** `path` is the edited file's. */
export function checkMovable(module: Module, { forward }: Edit, path: string): void {
  const isAnnotated = (global: Global): boolean =>
    isAnnotation(global) && !!global.definition?.text.includes(`${posix.basename(path)}\\00"`);
  // The lines in the list of annotated globals may go stale, since no object holds that list.
  const isInCode = ({ name }: Global): boolean => SymbolGraph.of(module).usersOf(name).length > 0;
  if (module.globals.filter(isAnnotated).some(isInCode))
    throw new Doubt('the file has annotations in its code, which hold line numbers');
  const spellsPlace = module.globals.some(
    ({ kind, definition }) =>
      kind === 'variable' && definition?.text.includes(' at ') && definition.text.includes(`${posix.basename(path)}:`),
  );
  if (spellsPlace && forward.hasMoved()) throw new Doubt('a string holds the line of an unnamed type');
}

/** The end of a partial compile's text is not the file's, so it would not draw a warning. */
export function checkEnd(old: string, now: string): void {
  if (old.slice(-2) !== now.slice(-2) && ![old, now].every((text) => /[^\\]\n$/.test(text.slice(-2))))
    throw new Doubt('the end of the file changed');
}

/** `diagnostics` are the old text's. */
export function checkFields(diagnostics: string, was: FieldUses, is: FieldUses): void {
  const mayEndWarning = UNUSED_FIELD.test(diagnostics) && JSON.stringify(was.open) !== JSON.stringify(is.open);
  if (!keepsFieldsUsed(was, is) || mayEndWarning)
    throw new Doubt('the edit may change which private fields are unused');
}

const UNEVALUATED = /\b(?:sizeof|_*alignof_*|decltype|typeid|noexcept)\s*(?:\*|\([^)]*(?:[*(.[]|->)).*/g;

/** Such an operand may need a class complete that it does not name, and leaves no code. The class is then described. */
export function checkOperands({ forward, backward }: Edit): void {
  const [was, is] = [forward, backward].map(({ changedText }) => changedText.match(UNEVALUATED)?.join());
  if (was !== is) throw new Doubt('it is unclear which classes an unevaluated operand needs complete');
}
