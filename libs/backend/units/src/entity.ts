/** Takes one global's text apart: its linkage words, and its text as a definition and as a declaration. */
import { COMDAT, isLocal, isReplaceable, LINKAGE, type Global } from './model';
import { NAME, skipNested, skipType, Unsplittable, withoutStrings } from './syntax';

export interface Entity extends Pick<
  Global,
  'name' | 'kind' | 'linkage' | 'dsoLocal' | 'visibility' | 'qualifiers' | 'constant'
> {
  readonly comdat?: string;
  readonly placed: boolean;
  readonly declaration: string;
  readonly definition?: string;
  /** A variable's, alias's or ifunc's value type; a function's calling convention, return attributes and type. */
  readonly type: string;
  /** A variable's initialiser, what an alias or ifunc points to, or a function's parameter list. */
  readonly value: string;
  readonly attributeGroup?: number;
}

const WORDS =
  '(?:(private|internal|available_externally|linkonce_odr|linkonce|weak_odr|weak|common|appending|extern_weak|external) )?' +
  '(dso_local )?(?:(hidden|protected) )?';
const FUNCTION = new RegExp(`^(define|declare(?: ![-\\w.]+ !\\d+)*) ${WORDS}((?:[^@"]|"[^"]*")*)@(${NAME})\\(`);
const FUNCTION_TAIL = new RegExp(
  '( (?:local_)?unnamed_addr)?( addrspace\\(\\d+\\))?(?: #(\\d+))?( section "[^"]*")?( partition "[^"]*")?' +
    `( comdat(?:\\(\\$(${NAME})\\))?)?( align \\d+)?`,
  'y',
);
const VARIABLE = new RegExp(`^@(${NAME}) = ${WORDS}((?:[\\w()]+ )*?)(global|constant|alias|ifunc) `);
const VARIABLE_TAIL = new RegExp(
  `^((?:, (?:(?:section|partition|code_model) "[^"]*"|(?:no_)?sanitize_\\w+))*)(, comdat(?:\\(\\$(${NAME})\\))?)?(, align \\d+)?(.*)$`,
);

export function parseEntity(text: string): Entity {
  const entity = text.startsWith('@') ? parseVariable(text) : parseFunction(text);
  if (!entity) throw new Unsplittable(`the IR has a global of an unknown form: ${text.slice(0, 60)}`);
  return entity;
}

/** For an entity whose names outlive its module. A slice would keep the module's whole text in memory. */
export function parseCopy(slice: string): { text: string; entity: Entity } {
  const text = ` ${slice}`.slice(1);
  return { text, entity: parseEntity(text) };
}

function linkageOf(stated: string | undefined, dsoLocal: string | undefined, visibility: string | undefined) {
  const linkage = stated ?? 'external';
  return {
    linkage,
    visibility: (visibility ?? '') as Global['visibility'],
    dsoLocal: !!dsoLocal || isLocal({ linkage }) || (!!visibility && linkage !== 'extern_weak'),
  };
}

function parseFunction(text: string): Entity | undefined {
  const head = FUNCTION.exec(text);
  if (!head) return undefined;
  const [whole, keyword, linkage, dsoLocal, visibility, type, name] = head;
  const close = skipNested(text, whole.length, '') + 1;
  const value = text.slice(whole.length - 1, close);
  FUNCTION_TAIL.lastIndex = close;
  const [tail, unnamed = '', space = '', group, section = '', partition = '', comdat, comdatName, align = ''] =
    FUNCTION_TAIL.exec(text) as RegExpExecArray;
  const words = linkageOf(linkage, dsoLocal, visibility);
  const signature = `${LINKAGE}${type}@${name}${value}`;
  const attributes = group === undefined ? '' : ` #${group}`;
  const common = {
    ...words,
    name,
    kind: 'function',
    qualifiers: '',
    constant: false,
    type,
    value,
    placed: section !== '',
    attributeGroup: group === undefined ? undefined : Number(group),
  } as const;
  if (keyword !== 'define') return { ...common, declaration: `${keyword} ${signature}${text.slice(close)}` };
  // LLVM takes two declarations to have two addresses, which the linker need not give to replaceable definitions.
  const address = isReplaceable(words) ? ' unnamed_addr' : unnamed;
  // A static that shares its name with a C library function is not that function.
  const builtin = isLocal(words) ? ' nobuiltin' : '';
  const rest = text.slice(close + tail.length);
  // LLVM describes a call only if the callee has a subprogram. A numbered name is not yet the one that units use.
  const isDescribed =
    withoutStrings(rest.slice(0, rest.indexOf('\n'))).includes(' !dbg !') && !/(?:^|\.)\d+"?$/.test(name);
  const subprogram = isDescribed ? `!dbg !DISubprogram(name: "${name.replaceAll('"', '')}", spFlags: 0) ` : '';
  return {
    ...common,
    comdat: comdat && (comdatName ?? name),
    declaration: `declare ${subprogram}${signature}${address}${space}${attributes}${builtin}${align}`,
    definition: `define ${signature}${unnamed}${space}${attributes}${section}${partition}${COMDAT}${align}${rest}`,
  };
}

function parseVariable(text: string): Entity | undefined {
  const head = VARIABLE.exec(text);
  if (!head) return undefined;
  const [whole, name, linkage, dsoLocal, visibility, qualifiers, keyword] = head;
  const typeEnd = skipType(text, whole.length);
  const type = text.slice(whole.length, typeEnd);
  const common = {
    ...linkageOf(linkage, dsoLocal, visibility),
    name,
    qualifiers,
    type,
    constant: keyword === 'constant',
  };
  const rest = text.slice(whole.length);
  if (keyword === 'alias' || keyword === 'ifunc') {
    return {
      ...common,
      kind: keyword,
      placed: false,
      value: text.slice(typeEnd + 2),
      declaration: type,
      definition: rest,
    };
  }
  if (linkage === 'external' || linkage === 'extern_weak') {
    return { ...common, kind: 'variable', placed: false, value: '', declaration: rest };
  }
  const valueEnd = skipNested(text, typeEnd, ',#');
  const tail = VARIABLE_TAIL.exec(text.slice(valueEnd));
  if (!tail) return undefined;
  const [, placement, comdat, comdatName, align = '', attachments] = tail;
  const value = text.slice(typeEnd + 1, valueEnd).trimEnd();
  return {
    ...common,
    kind: 'variable',
    value,
    comdat: comdat && (comdatName ?? name),
    // `#pragma clang section` names its sections in attributes.
    placed: /, section |#/.test(withoutStrings(placement + attachments)),
    declaration: `${type}${placement}${align}`,
    definition: `${type} ${value}${placement}${COMDAT}${align}${attachments.startsWith('#') ? ' ' : ''}${attachments}`,
  };
}
