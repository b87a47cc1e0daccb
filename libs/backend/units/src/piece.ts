/** What the simplify stage leaves of a unit: the function, and whatever LLVM made for it. */
import { parseEntity } from './entity';
import { fingerprint } from './fragments';
import { indexGlobal } from './index-module';
import type { Fragment, Global, SharedTable } from './model';
import { hasContentName, Namer } from './naming';
import { scanModule } from './scan';

export interface Piece {
  /** The function first; then the tables of its labels, and the parts that a coroutine was split into. */
  readonly definitions: readonly Global[];
  /** Declarations and string constants that the module need not have. Every unit that uses one holds it. */
  readonly additions: readonly Global[];
  readonly shared: SharedTable;
}

/** Enough of a piece to work out the keys that depend on it. */
export interface PieceSummary {
  readonly hash: string;
  /** The function's declaration, with the attributes that were inferred. */
  readonly declaration: Fragment;
  readonly declarationShared: SharedTable;
  readonly instructions: number;
  /** Only a function that stands alone can be copied into a caller. */
  readonly standsAlone: boolean;
  readonly hasAssembly: boolean;
  /** The module's globals that it names. */
  readonly references: readonly string[];
  /** The names among its additions that the module may define. */
  readonly added: readonly string[];
}

/** `roots` are the definitions that the unit was made for, and `known` the names that the module gave it. */
export function extractPiece(text: string, roots: readonly string[], known: readonly string[]): Piece {
  const scanned = scanModule(text);
  const parsed = scanned.globals.map(parseEntity);
  const entities = new Map(parsed.map((entity) => [entity.name, entity]));
  const given = new Set(known);
  const namer = new Namer(scanned, parsed, (name) => given.has(name) || roots.includes(name) || hasContentName(name));
  const inputNames = new Map<string, string>();
  for (const { name } of parsed) if (!given.has(name)) inputNames.set(namer.nameOf(name), name);
  const definitions: Global[] = [];
  const additions: Global[] = [];
  const reached = new Set(roots);
  for (const name of reached) {
    const entity = entities.get(roots.includes(name) ? name : (inputNames.get(name) ?? ''));
    if (!entity) continue;
    const global = indexGlobal(entity, namer, scanned, entities);
    const references = (global.definition ?? global.declaration).references;
    const isCopyable = !global.definition || (hasContentName(name) && references.length === 0);
    (isCopyable ? additions : definitions).push(global);
    for (const reference of references) reached.add(reference);
  }
  return { definitions, additions, shared: namer.fragments.shared };
}

export function summarisePiece({ definitions, additions, shared }: Piece): PieceSummary {
  const [root] = definitions;
  const all = [...definitions, ...additions];
  const own = new Set(all.map(({ name }) => name));
  const fragments = all.map((global) => global.definition ?? global.declaration);
  const words = all.map(({ name, linkage, dsoLocal, visibility, qualifiers, constant }) => [
    name,
    linkage,
    dsoLocal,
    visibility,
    qualifiers,
    constant,
  ]);
  return {
    hash: fingerprint(`${words.join()}${fragments.map(({ hash }) => hash).join()}`),
    declaration: root.declaration,
    declarationShared: Object.fromEntries(
      root.declaration.shared.filter((id) => id in shared).map((id) => [id, shared[id]]),
    ),
    instructions: root.traits?.instructions ?? 0,
    standsAlone: definitions.length === 1,
    hasAssembly: definitions.some((global) => (global.traits?.assembly.length ?? 0) > 0),
    references: [...new Set(fragments.flatMap(({ references }) => references))].filter((name) => !own.has(name)),
    added: additions.filter(({ name, definition }) => !definition && !name.startsWith('llvm.')).map(({ name }) => name),
  };
}
