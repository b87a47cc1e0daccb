import type { Instruction } from './instruction';
import type { ValueMetadata } from './metadata';
import type { Type } from './types';

/** One operand of one instruction. It is a link in the used value's list, so that it leaves in constant time. */
export class Use {
  /** @internal */
  declare previous: Use | undefined;
  /** @internal */
  declare next: Use | undefined;
  declare readonly user: Instruction;
  /** The position in `user.operands`. */
  declare index: number;

  /** @internal */
  constructor(user: Instruction, index: number) {
    this.user = user;
    this.index = index;
    this.previous = undefined;
    this.next = undefined;
  }
}

/**
 * Instructions, arguments, blocks and globals list the instructions that use them. Other constants are shared between
 * modules and list none. Debug records are not uses, so `-g` never changes what a pass does.
 *
 * The fields of the classes with many subclasses are declared and then assigned: V8 runs field initialisers slowly
 * once they have seen many shapes.
 */
export abstract class Value {
  declare readonly type: Type;
  /** Empty for a numbered value. Local names need not be unique: the printer makes them so. */
  declare name: string;
  /** @internal */
  declare lastUse: Use | undefined;
  /** @internal */
  declare metadataUses: ValueMetadata[] | undefined;
  /** @internal */
  declare tracksUses: boolean;

  protected constructor(type: Type, name: string, tracksUses: boolean) {
    this.type = type;
    this.name = name;
    this.lastUse = undefined;
    this.metadataUses = undefined;
    this.tracksUses = tracksUses;
  }

  /** A snapshot, oldest first: the IR may be changed while it is walked. */
  get uses(): Use[] {
    const uses: Use[] = [];
    for (let use = this.lastUse; use; use = use.previous) uses.push(use);
    return uses.reverse();
  }

  /** A snapshot of the instructions that use this value, each once. */
  get users(): Instruction[] {
    const last = this.lastUse;
    if (!last?.previous) return last ? [last.user] : [];
    return [...new Set(this.uses.map((use) => use.user))];
  }

  /** The same, or undefined where there are more than `limit` uses, in time that depends on the limit alone. */
  usersUpTo(limit: number): Instruction[] | undefined {
    let count = 0;
    for (let use = this.lastUse; use; use = use.previous) if (++count > limit) return undefined;
    return this.users;
  }

  get isUsed(): boolean {
    return this.lastUse !== undefined;
  }

  get hasOneUse(): boolean {
    return this.lastUse !== undefined && this.lastUse.previous === undefined;
  }

  /** Debug records follow the value too. */
  replaceAllUsesWith(replacement: Value): void {
    if (replacement === this) return;
    if (replacement.type !== this.type) {
      throw new TypeError(`a value of type ${this.type} cannot be replaced by one of type ${replacement.type}`);
    }
    for (const use of this.uses) use.user.setOperand(use.index, replacement);
    this.redirectMetadataUses(replacement);
  }

  replaceUsesWhere(replacement: Value, shouldReplace: (use: Use) => boolean): void {
    for (const use of this.uses) if (shouldReplace(use)) use.user.setOperand(use.index, replacement);
  }

  /** @internal */
  redirectMetadataUses(replacement: Value): void {
    const wrappers = this.metadataUses;
    this.metadataUses = undefined;
    if (wrappers) for (const wrapper of wrappers) wrapper.track(replacement);
  }

  /** @internal */
  link(use: Use): void {
    const last = this.lastUse;
    use.previous = last;
    use.next = undefined;
    if (last) last.next = use;
    this.lastUse = use;
  }

  /** @internal */
  unlink(use: Use): void {
    if (use.previous) use.previous.next = use.next;
    if (use.next) use.next.previous = use.previous;
    else this.lastUse = use.previous;
  }
}
