/** From IR text to a `Module`: every global with its fingerprints, with no full parse. */
import { parseCopy, type Entity } from './entity';
import type { IndexMemo } from './index-memo';
import { isLocal, LINKAGE, type Global, type Module } from './model';
import { Namer } from './naming';
import type { ScannedModule } from './scan';
import { findOutsideStrings, labelOwners, NAME, outsideStrings, skipNested, Unsplittable, unquote } from './syntax';
import { isPlacedByAttribute, traitsOf } from './traits';
import { SCALAR, usesOf, type StaticKind } from './uses';

const NEEDED_IN_EVERY_UNIT = new Set(['llvm.module.flags', 'llvm.errno.tbaa', 'llvm.dbg.cu']);
const CONVENTION = /^(?:\w+cc|cc \d+|aarch64_\w+_pcs\w*) /;
const NAMED_GLOBAL = outsideStrings(`@(${NAME})`);

/** An alias of a function, or an ifunc, is declared as a function that promises nothing and may share its address. */
function declarationOf(entity: Entity, entities: ReadonlyMap<string, Entity>): string {
  if (entity.kind === 'function' || entity.kind === 'variable' || !entity.type.endsWith(')')) return entity.declaration;
  let open = -1;
  for (let at = 0; at < entity.type.length; at = skipNested(entity.type, at, ' ') + 1) open = at;
  if (entity.type[open] !== '(') return entity.declaration;
  let target: Entity | undefined = entity;
  while (target?.kind === 'alias') target = entities.get(findOutsideStrings(target.value, NAMED_GLOBAL)[0] ?? '');
  const convention = target?.kind === 'function' ? (CONVENTION.exec(target.type)?.[0] ?? '') : '';
  return `declare ${LINKAGE}${convention}${entity.type.slice(0, open)}@${entity.name}${entity.type.slice(open)} unnamed_addr`;
}

function labelOwner(text: string, name: string): string | undefined {
  const owners = labelOwners(text);
  if (owners.length > 1) throw new Unsplittable(`${name} holds labels of several functions`);
  return owners[0];
}

/** `isStatic` is given for the front end's functions, of which the layout needs to know more. */
export function indexGlobal(
  entity: Entity,
  namer: Namer,
  scanned: ScannedModule,
  entities: ReadonlyMap<string, Entity>,
  isStatic?: StaticKind,
  met?: Set<string>,
): Global {
  const { fragments } = namer;
  const { kind, linkage, dsoLocal, visibility, qualifiers, constant } = entity;
  const name = namer.nameOf(entity.name);
  const declaration = fragments.make(declarationOf(entity, entities), entity.name, met);
  const definition = entity.definition === undefined ? undefined : fragments.make(entity.definition, undefined, met);
  if (entity.comdat !== undefined) met?.add(`$${entity.comdat}`);
  const isBody = kind === 'function' && definition !== undefined;
  const labelsOf = definition && labelOwner(definition.text, name);
  if (isBody && labelsOf && labelsOf !== name)
    throw new Unsplittable(`${name} takes the address of a label in ${labelsOf}`);
  return {
    name,
    inputName: name === entity.name ? undefined : entity.name,
    kind,
    linkage,
    dsoLocal,
    visibility,
    qualifiers,
    constant,
    comdat:
      entity.comdat === undefined
        ? undefined
        : { name: entity.comdat, selection: scanned.comdats.get(entity.comdat) ?? 'any' },
    placed: entity.placed || (isBody && isPlacedByAttribute(declaration, fragments.shared)),
    declaration,
    definition,
    labelsOf: isBody ? undefined : labelsOf,
    scalar:
      kind === 'variable' && SCALAR.test(entity.value) && !/[%*]/.test(entity.type)
        ? `${entity.type} ${entity.value}`
        : undefined,
    traits: isBody ? traitsOf(name, definition, declaration, fragments.shared, !!isStatic) : undefined,
    uses: isBody && isStatic ? usesOf(name, definition.text, definition.references, isStatic) : undefined,
  };
}

function hasSemanticInterposition(scanned: ScannedModule): boolean {
  const flags = scanned.namedMetadata.get('llvm.module.flags')?.match(/\d+/g) ?? [];
  return flags.some((number) => /!"SemanticInterposition", i32 [1-9]/.test(scanned.metadata[Number(number)]));
}

export function indexModule(scanned: ScannedModule, memo?: IndexMemo): Module {
  const parsed = memo?.parse(scanned.globals) ?? scanned.globals.map((text) => parseCopy(text).entity);
  const entities = new Map(parsed.map((entity) => [entity.name, entity]));
  const assembly = scanned.assembly.map((line) => unquote(line.slice('module asm '.length))).join('\n');
  // A comdat's name and a name in assembly are spelled where renaming does not reach.
  const namer = new Namer(
    scanned,
    parsed,
    (name) => scanned.comdats.has(name) || (assembly !== '' && assembly.includes(name)),
  );
  const statics = new Map<string, Global['kind']>();
  for (const entity of parsed) {
    if (isLocal(entity) && !entity.constant) statics.set(namer.nameOf(entity.name), entity.kind);
  }
  const meanings = new Map<string, string>();
  const meaningOf = (token: string): string => {
    let meaning = meanings.get(token);
    if (meaning !== undefined) return meaning;
    meaning = token[0] === '$' ? (scanned.comdats.get(token.slice(1)) ?? '') : namer.fragments.meaningOf(token);
    if (token[0] === '@') meaning += ` ${statics.get(meaning)}`;
    meanings.set(token, meaning);
    return meaning;
  };
  const globals = new Map<string, Global>();
  for (const entity of parsed) {
    // Constants with the same content have the same name, and are one global from here on.
    if (globals.has(namer.nameOf(entity.name))) continue;
    const index = (met?: Set<string>): Global =>
      indexGlobal(entity, namer, scanned, entities, (name) => statics.get(name), met);
    const global = memo && entity.kind === 'function' ? memo.globalFor(entity, meaningOf, index) : index();
    globals.set(global.name, global);
  }
  const named = (everywhere: boolean): string[] =>
    [...scanned.namedMetadata]
      .filter(([name]) => NEEDED_IN_EVERY_UNIT.has(name) === everywhere)
      .map(([name, value]) => `!${name} = ${value}`);
  return {
    sourceFileName: scanned.sourceFileName,
    header: namer.fragments.make([...scanned.target, ...named(true)].join('\n')),
    trailer: namer.fragments.make([...scanned.assembly, ...named(false)].join('\n')),
    assembly,
    semanticInterposition: hasSemanticInterposition(scanned),
    globals: [...globals.values()],
    shared: namer.fragments.shared,
  };
}
