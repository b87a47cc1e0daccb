/** The ways in which a unit can hold a global. */
import { isLocal, isReplaceable, SHARED, type Comdat, type Fragment, type Global } from './model';

/** What one unit sees of one global. */
export interface View {
  readonly name: string;
  /** Everything that decides its text. */
  readonly identity: string;
  /** The linkage words for a function; for anything else, all that stands before the fragment. */
  readonly words: string;
  readonly fragment: Fragment;
  readonly comdat?: Comdat;
}

/** Symbols in this section exist only to shape a unit's code. The merge takes them for undefined. */
export const SHADOW_SECTION = '.defuse.shadow';

/** The attribute of a static function that code generation may know to be one, since its address is never taken. */
export const CALLED_ONLY = 'defuse-called-only';

export function calledOnly(view: View): View {
  const { text, hash } = view.fragment;
  // A function's own attributes are the first that its text names.
  const marked = text.replace(new RegExp(`^(.*?) #${SHARED}`), `$1 "${CALLED_ONLY}" #${SHARED}`);
  return { ...view, fragment: { ...view.fragment, text: marked, hash: `${hash} only called` } };
}

export function makeView(name: string, words: string, fragment: Fragment, comdat?: Comdat): View {
  const group = comdat ? ` ${comdat.selection} ${comdat.name}` : '';
  return {
    name,
    words,
    fragment,
    comdat,
    identity: `${fragment.hash}${words[0] === '@' ? words.slice(name.length + 4) : words}${group}`,
  };
}

/** Units are separate objects until the merge, so a static is promoted to a hidden symbol in all of them. */
function scope(global: Global, linkage: string): string {
  const stated = linkage === '' ? '' : `${linkage} `;
  if (linkage === 'internal' || linkage === 'private') return stated;
  if (isLocal(global)) return `${stated}hidden `;
  return `${stated}${global.dsoLocal ? 'dso_local ' : ''}${global.visibility && `${global.visibility} `}`;
}

function dataWords(global: Global, linkage: string, keyword: string, qualifiers = global.qualifiers): string {
  return `@${global.name} = ${scope(global, linkage)}${qualifiers}${keyword} `;
}

/** The linkage with which a unit keeps a definition that nothing in it names. */
export function keptLinkage(global: Global): string {
  if (isLocal(global) || global.linkage === 'external') return '';
  return global.linkage === 'available_externally' ? 'weak_odr' : global.linkage.replace('linkonce', 'weak');
}

export function definitionView(
  global: Global,
  linkage: string,
  options: { comdat?: Comdat; constant?: boolean } = {},
): View {
  const keyword =
    global.kind !== 'variable' ? global.kind : global.constant || options.constant ? 'constant' : 'global';
  const words = global.kind === 'function' ? scope(global, linkage) : dataWords(global, linkage, keyword);
  return makeView(global.name, words, global.definition as Fragment, options.comdat);
}

export function declarationView(global: Global, options: { fragment?: Fragment; constant?: boolean } = {}): View {
  const fragment = options.fragment ?? global.declaration;
  const weak = global.linkage === 'extern_weak';
  if (fragment.text.startsWith('declare '))
    return makeView(global.name, scope(global, weak ? 'extern_weak' : ''), fragment);
  if (global.kind === 'alias') return shadowView(global);
  // LLVM takes two declarations to have two addresses, which the linker need not give to replaceable definitions.
  const shared =
    global.definition && isReplaceable(global) && !/unnamed_addr|addrspace|externally/.test(global.qualifiers);
  const qualifiers = shared ? `${global.qualifiers}unnamed_addr ` : global.qualifiers;
  const keyword = global.constant || options.constant ? 'constant' : 'global';
  return makeView(global.name, dataWords(global, weak ? 'extern_weak' : 'external', keyword, qualifiers), fragment);
}

/**
 * Declared as a variable, an alias would count as an object apart from its target. As a weak alias of a stand-in,
 * it may be any object, and its uses still name it.
 */
function shadowView(alias: Global): View {
  const { text: type, ...rest } = alias.declaration;
  const standIn = `@".shadow.${alias.name.replaceAll('"', '')}"`;
  const threadLocal = /thread_local\S* /.exec(alias.qualifiers)?.[0] ?? '';
  const section = `${SHADOW_SECTION}${threadLocal && '.tls'}`;
  const text = `${type}, ${type}* ${standIn}\n${standIn} = private ${threadLocal}global ${type} zeroinitializer, section "${section}"`;
  // Every LLVM reads `T*` as a pointer, but for `ptr*`.
  return makeView(alias.name, dataWords(alias, 'weak', 'alias'), {
    ...rest,
    text: text.replace(/^ptr, ptr\*/, 'ptr, ptr'),
  });
}
