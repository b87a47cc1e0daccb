/** Which constants a unit is given with their values, so that LLVM can fold loads from them. */
import type { Layout } from './layout';
import type { Global } from './model';
import { definitionView, type View } from './views';

/** In characters of IR. A larger constant is only declared. */
const LIMIT = 16_384;
/** What declaring one more global costs a unit, in the same measure. */
const DECLARATION_COST = 200;

export class Constants {
  private readonly views = new Map<string, View | null>();
  private readonly costs = new Map<string, number>();

  constructor(private readonly layout: Layout) {}

  /** Null where the value is unknown or too large. */
  valueOf(global: Global): View | null {
    let view = this.views.get(global.name);
    if (view === undefined) {
      const { layout } = this;
      const fixed = global.kind === 'variable' && (global.constant || layout.facts.readOnly.has(global.name));
      const known = fixed && !layout.isInterposable(global) && !global.qualifiers.includes('externally_initialized');
      const small = known && (global.definition?.text.length ?? Infinity) <= LIMIT && !global.labelsOf;
      view = small ? definitionView(global, 'available_externally', { constant: true }) : null;
      this.views.set(global.name, view);
    }
    return view;
  }

  /**
   * A table brings in all that it names. If each of its N handlers were given that, the units would grow as N squared,
   * so a costly one goes only to the functions that name it themselves, and only if they are few.
   */
  isWorthLending(global: Global, isNamedByRoot: boolean): boolean {
    return this.costOf(global) <= LIMIT || (isNamedByRoot && this.layout.isNamedByFew(global));
  }

  private costOf({ name, definition }: Global): number {
    let cost = this.costs.get(name);
    if (cost !== undefined) return cost;
    cost = definition?.text.length ?? 0;
    for (const reference of definition?.references ?? []) {
      const { fragment } = this.valueOf(this.layout.globals.get(reference) as Global) ?? {};
      cost += DECLARATION_COST + (fragment?.references.length === 0 ? fragment.text.length : 0);
    }
    this.costs.set(name, cost);
    return cost;
  }
}
