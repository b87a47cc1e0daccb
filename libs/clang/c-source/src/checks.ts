/** What the checks of UndefinedBehaviorSanitizer hold of the file beyond their own function's text. */
import {
  fingerprint,
  isCheckTable,
  ownerOfCheckTable,
  unquote,
  type Fragment,
  type Global,
  type Module,
} from '@defuse/units';
import { plainTokens } from './declarators';
import { includedFiles, NAMES_ITS_TYPE, type Outline } from './outline';
import type { Relocation } from './relocate';

/** A check reports the place of the attribute that called for it. */
export const CHECKED_ATTRIBUTE = /nonnull|assume_aligned|align_value|alloc_align/i;
const CHECKS_AN_ATTRIBUTE = /^__ubsan_handle_(?:nonnull|nullability|alignment_assumption)/;
/** How a type's description spells one that has no name. */
const UNNAMED_TYPE = /(\((?:unnamed|anonymous)[a-z ]* at )(.*?):(\d+)(?=:\d+\))/g;
const DESCRIPTION = /^\{ i16, i16, \[\d+ x i8\] \} /;
const CONTENT_NAME = /\.c\.[0-9a-f]{32}/g;
const MAY_BE_UNNAMED = /\b(?:struct|union|enum) ?(?:[{:[]|__)/;
const TYPE_OF = /\b(?:__)?typeof(?:_unqual)?(?:__)?\b(?! ?\( ?(?:sizeof|nullptr)\b)/;

function withText(global: Global, text: string, references: readonly string[]): Global {
  const { shared } = global.definition as Fragment;
  return { ...global, definition: { hash: fingerprint(shared.join('') + text), text, shared, references } };
}

/** What becomes of the places that checks hold of other text than their functions'. Their own lines are set aside. */
export class MovedChecks {
  /** By their old names, the descriptions of types that moved. One is undefined where only the compiler can make it. */
  private readonly moved = new Map<string, Global | undefined>();
  /** Those that other macros may give other columns, and the handlers that are given the places of attributes. */
  private readonly placed = new Set<string>();
  private readonly globals: readonly Global[];

  constructor({ globals }: Module, outline: Outline, relocation: Relocation) {
    this.globals = outline.hasChecks ? globals : [];
    const { mainPath, stretches } = outline;
    const isRenumbered = !outline.hasChecks || (stretches.length > 0 && relocation.isEdited(mainPath));
    const files = new Set(isRenumbered ? [] : [mainPath, ...includedFiles(outline)]);
    const move = (_: string, head: string, spelled: string, line: string): string => {
      const path = unquote(`"${spelled}"`);
      const now = files.has(path) ? relocation.shift(path, Number(line)) : NaN;
      return `${head}${spelled}:${Number.isNaN(now) ? '' : now}`;
    };
    for (const global of this.globals) {
      const { name, kind, constant, definition } = global;
      if (kind === 'function' && CHECKS_AN_ATTRIBUTE.test(name)) this.placed.add(name);
      if (!constant || !definition || !DESCRIPTION.test(definition.text)) continue;
      if (definition.text.search(UNNAMED_TYPE) >= 0) this.placed.add(name);
      const text = definition.text.replace(UNNAMED_TYPE, move);
      if (text === definition.text) continue;
      const rewritten = withText(global, text, []);
      const keepsType = text.length === definition.text.length && !/:(?=:\d+\))/.test(text);
      this.moved.set(name, keepsType ? { ...rewritten, name: `.c.${rewritten.definition?.hash}` } : undefined);
    }
  }

  /** The functions that must be compiled again. */
  toCompile(hasOtherMacros: boolean): string[] {
    const { moved, placed } = this;
    const isStale = (name: string): boolean =>
      (hasOtherMacros && placed.has(name)) || (moved.has(name) && !moved.get(name));
    const users = this.globals.filter(({ definition }) => definition?.references.some(isStale));
    return users.map(({ name }) => ownerOfCheckTable(name));
  }

  /** The tables of the others as they are now, and the descriptions that those name. */
  rewritten(compiled: ReadonlySet<string>): [string, Global][] {
    const { moved } = this;
    const rename = (name: string): string => moved.get(name)?.name ?? name;
    const tables = this.globals.flatMap((table) => {
      const { name, definition } = table;
      if (!isCheckTable(name) || compiled.has(ownerOfCheckTable(name))) return [];
      if (!definition?.references.some((each) => moved.has(each))) return [];
      return withText(table, definition.text.replace(CONTENT_NAME, rename), definition.references.map(rename));
    });
    return [...tables, ...moved.values()].flatMap((global) => (global ? [[global.name, global]] : []));
  }
}

/** Whether a function's type may spell a type that this declaration defines and gives no name. */
function lendsUnnamedType(item: string, asksForTypes: boolean): boolean {
  // The operands of these would be left out.
  const tokens = plainTokens(item.replace(new RegExp(`${TYPE_OF.source}|\\b_Atomic\\b`, 'g'), 'of'));
  const open: string[] = [];
  let isUnnamed = false;
  for (const [at, token] of tokens.entries()) {
    isUnnamed ||= /^(?:struct|union|enum)$/.test(tokens[at - 1]) && (token === '{' || token === ':');
    if (token === '{' && isUnnamed && open.includes('(')) return true;
    if (token === '(' || token === '{') {
      open.push(isUnnamed ? 'unnamed' : token);
      isUnnamed = false;
    } else if ((token === ')' || token === '}') && open.pop() === 'unnamed') {
      if (open.length === 0 && tokens.includes('typedef')) return !NAMES_ITS_TYPE.test(tokens.join(' '));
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
    definitions.some(({ content }) => content.words.includes('typeof') && TYPE_OF.test(content.words));
  return declarations.some((item) => MAY_BE_UNNAMED.test(item) && lendsUnnamedType(item, asksForTypes));
}
