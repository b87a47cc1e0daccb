/** Gives globals names that an edit elsewhere in the file leaves alone, and makes fragments under those names. */
import type { Entity } from './entity';
import { FragmentMaker } from './fragments';
import { isLocal, isReplaceable } from './model';
import type { ScannedModule } from './scan';
import { labelOwners, withSuffix } from './syntax';

/** Nothing can tell it from a copy, so its content is its name. */
function isAnonymous(entity: Entity): boolean {
  const plain = entity.constant && entity.qualifiers === 'unnamed_addr ' && !entity.placed && !entity.comdat;
  return plain && isLocal(entity) && labelOwners(entity.value).length === 0;
}

export function hasContentName(name: string): boolean {
  return /^\.c\.[0-9a-f]{32}$/.test(name);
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
    for (const { name } of numbered) {
      const base = /^\d+$/.test(name) ? '.unnamed' : name.replace(/\.\d+("?)$/, '$1');
      let count = counts.get(base) ?? 0;
      let stable: string;
      do stable = withSuffix(base, `.${++count}`);
      while (this.entities.has(stable) && !moving.has(stable));
      counts.set(base, count);
      this.names.set(name, stable);
    }
  }
}
