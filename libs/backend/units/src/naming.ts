/** Gives globals names that an edit elsewhere in the file leaves alone, and makes fragments under those names. */
import type { Entity } from './entity';
import { fingerprint, FragmentMaker } from './fragments';
import { isLocal, isReplaceable } from './model';
import type { ScannedModule } from './scan';
import { findOutsideStrings, labelOwners, outsideStrings, withSuffix } from './syntax';

const UNNAMED = outsideStrings('@(\\d+)');

/** Nothing can tell it from a copy, so its content is its name. */
function isAnonymous(entity: Entity): boolean {
  const plain = entity.constant && entity.qualifiers === 'unnamed_addr ' && !entity.placed && !entity.comdat;
  return plain && isLocal(entity) && labelOwners(entity.value).length === 0;
}

export function hasContentName(name: string): boolean {
  return /^\.c\.[0-9a-f]{32}$/.test(name);
}

/**
 * For each unnamed global, a suffix for the first function that uses it. A sanitizer has such a variable for each of
 * its checks, and a new check must not renumber those of other functions.
 */
function usersOfUnnamed(entities: readonly Entity[]): Map<string, string> {
  const users = new Map<string, string>();
  for (const { kind, name, definition } of entities) {
    if (kind !== 'function' || definition === undefined) continue;
    const suffix = `.${fingerprint(name.replace(/(^|\.)\d+("?)$/, '$2')).slice(0, 16)}`;
    for (const used of findOutsideStrings(definition, UNNAMED)) if (!users.has(used)) users.set(used, suffix);
  }
  return users;
}

export class Namer {
  readonly fragments: FragmentMaker;
  private readonly entities = new Map<string, Entity>();
  private readonly names = new Map<string, string>();
  private readonly naming = new Set<string>();

  /** `keeps` says which globals already have their final names. */
  constructor(
    module: ScannedModule,
    entities: readonly Entity[],
    private readonly keeps: (name: string) => boolean,
  ) {
    for (const entity of entities) this.entities.set(entity.name, entity);
    this.fragments = new FragmentMaker(module, (name, declared) =>
      this.nameOf(declared ? name : this.resolveAlias(name)),
    );
    this.renumber(entities);
  }

  nameOf(name: string): string {
    const known = this.names.get(name);
    if (known !== undefined) return known;
    const entity = this.entities.get(name);
    let stable = name;
    if (entity && !this.keeps(name) && isAnonymous(entity)) {
      if (this.naming.has(name)) {
        // It reaches itself, so it has no content to be named after.
        stable = /^\d/.test(name) ? `.unnamed.${name}` : name;
      } else {
        this.naming.add(name);
        const { hash } = this.fragments.make(entity.definition as string);
        stable = this.names.get(name) ?? `.c.${hash}`;
      }
    }
    this.names.set(name, stable);
    return stable;
  }

  /** A use of an alias is a use of its target where no linker can part the two. That lets the target be inlined. */
  private resolveAlias(name: string): string {
    const alias = this.entities.get(name);
    if (alias?.kind !== 'alias' || !alias.dsoLocal || isReplaceable(alias)) return name;
    const prefix = alias.value.startsWith('ptr @') ? 'ptr @' : `${alias.type}* @`;
    const target = alias.value.startsWith(prefix) ? this.entities.get(alias.value.slice(prefix.length)) : undefined;
    // A local in a comdat cannot be named from outside it, and `llvm.used` keeps a local alias by naming it.
    if (!target?.dsoLocal || isReplaceable(target) || (target.comdat && isLocal(target)) || isLocal(alias)) return name;
    return this.resolveAlias(target.name);
  }

  /** LLVM tells same-named statics apart with one counter for the module. Here each name has its own. */
  private renumber(entities: readonly Entity[]): void {
    const numbered = entities.filter(
      (entity) =>
        /(^|\.)\d+"?$/.test(entity.name) && isLocal(entity) && !isAnonymous(entity) && !this.keeps(entity.name),
    );
    const moving = new Set(numbered.map(({ name }) => name));
    const counts = new Map<string, number>();
    const users = numbered.some(({ name }) => /^\d+$/.test(name)) ? usersOfUnnamed(entities) : undefined;
    for (const { name } of numbered) {
      const base = /^\d+$/.test(name) ? `.unnamed${users?.get(name) ?? ''}` : name.replace(/\.\d+("?)$/, '$1');
      let count = counts.get(base) ?? 0;
      let stable: string;
      do stable = withSuffix(base, `.${++count}`);
      while (this.entities.has(stable) && !moving.has(stable));
      counts.set(base, count);
      this.names.set(name, stable);
    }
  }
}
