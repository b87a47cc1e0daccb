/** What the checks of UndefinedBehaviorSanitizer hold of the file beyond their own function's text. */
import { isCheckTable, ownerOfCheckTable, unquote, type Module } from '@defuse/units';
import { plainTokens } from './declarators';
import { includedFiles, NAMES_ITS_TYPE, type Outline } from './outline';
import type { Relocation } from './relocate';

/** A check reports the place of the attribute that called for it. */
export const CHECKED_ATTRIBUTE = /nonnull|assume_aligned|align_value|alloc_align/i;
const CHECKS_AN_ATTRIBUTE = /^__ubsan_handle_(?:nonnull|nullability|alignment_assumption)/;
/** How a type's description spells one that has no name. */
const UNNAMED_TYPE = /\((?:unnamed|anonymous)[a-z ]* at (.*?):(\d+):\d+\)/g;
const MAY_BE_UNNAMED = /\b(?:struct|union|enum) ?(?:[{:[]|__)/;
const TYPE_OF = /\b_*typeof\w* ?\((?! ?(?:sizeof|nullptr)\b)/;

/** The functions whose checks may spell other places now. Other macros may give the same tokens other columns. */
export function checksToRenew(
  { globals }: Module,
  outline: Outline,
  relocation: Relocation,
  hasOtherMacros: boolean,
): string[] {
  if (!outline.hasChecks) return [];
  const { mainPath, stretches } = outline;
  const files = new Set(
    stretches.length > 0 && relocation.isEdited(mainPath) ? [] : [mainPath, ...includedFiles(outline)],
  );
  const mayMove = ([, spelled, line]: RegExpMatchArray): boolean => {
    const path = unquote(`"${spelled}"`);
    return hasOtherMacros || !files.has(path) || relocation.shift(path, Number(line)) !== Number(line);
  };
  const stale = new Set<string>();
  for (const { name, kind, constant, definition } of globals) {
    if (kind === 'function' && hasOtherMacros && CHECKS_AN_ATTRIBUTE.test(name)) stale.add(name);
    if (constant && definition?.text.includes(' at ') && [...definition.text.matchAll(UNNAMED_TYPE)].some(mayMove))
      stale.add(name);
  }
  const users = globals.filter(
    ({ name, traits, definition }) =>
      stale.size > 0 && (traits || isCheckTable(name)) && definition?.references.some((each) => stale.has(each)),
  );
  return users.map(({ name }) => ownerOfCheckTable(name));
}

/** Whether a function's type may spell a type that this declaration defines and gives no name. */
function lendsUnnamedType(item: string, asksForTypes: boolean): boolean {
  const tokens = plainTokens(item.replace(/\b_*(?:typeof\w*|Atomic)\b/g, 'of'));
  const open: string[] = [];
  let isUnnamed = false;
  for (const [at, token] of tokens.entries()) {
    isUnnamed ||= /^(?:struct|union|enum)$/.test(tokens[at - 1]) && (token === '{' || token === ':');
    if (token === '{' && isUnnamed && open.includes('(')) return true;
    if (token === '(' || token === '{') {
      open.push(isUnnamed ? 'unnamed' : token);
      isUnnamed = false;
    } else if ((token === ')' || token === '}') && open.pop() === 'unnamed') {
      if (open.length === 0 && tokens.includes('typedef')) return !NAMES_ITS_TYPE.test(item);
      const declarators = /^[^;=]*/.exec(tokens.slice(at + 1).join(' '))?.[0] ?? '';
      if (asksForTypes ? declarators !== '' : /\((?![^[]*\])/.test(declarators)) return true;
    }
  }
  return false;
}

/**
 * `-fsanitize=function` hashes the mangled names of function types. Clang numbers the unnamed types in those as it meets
 * them in the whole file, which a compile of some bodies would do differently.
 */
export function mayHashUnnamedTypes({ items, definitions }: Outline): boolean {
  const declarations = items.filter((item) => item[0] !== '#');
  const asksForTypes =
    declarations.some((item) => TYPE_OF.test(item)) ||
    definitions.some(({ content }) => content.words.includes('typeof'));
  return declarations.some((item) => MAY_BE_UNNAMED.test(item) && lendsUnnamedType(item, asksForTypes));
}
