/**
 * What a build in the watcher leaves of its plans. A unit is planned from a few globals and its callees' results,
 * so where none of those changed, the next build takes its key without planning it again.
 */
import { identityOfGlobal, type Defined, type Global, type Layout } from '@defuse/units';

export interface PlanNote {
  readonly key: string;
  /** The globals that the unit holds. */
  readonly known: readonly string[];
  /** For the simplify stage, the functions whose results it saw. For code generation, the hash of its function. */
  readonly given: readonly string[];
}

function areSame(left: readonly unknown[] = [], right: readonly unknown[] = []): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

function haveSameNames(left: readonly Global[], right: readonly Global[]): boolean {
  return left.length === right.length && left.every(({ name }, index) => name === right[index].name);
}

/** The globals of which a planner would learn something new. */
function changedNames(before: Layout, after: Layout): Set<string> {
  const [old, now] = [before.facts, after.facts];
  const isSame = (global: Global): boolean => {
    const { name } = global;
    const earlier = before.globals.get(name);
    return (
      (earlier === global || (earlier !== undefined && identityOfGlobal(earlier) === identityOfGlobal(global))) &&
      before.needsNoLandingPad(global) === after.needsNoLandingPad(global) &&
      (global.kind !== 'variable' || before.isNamedByFew(global) === after.isNamedByFew(global)) &&
      old.readOnly.has(name) === now.readOnly.has(name) &&
      old.soleCalls.get(name) === now.soleCalls.get(name) &&
      areSame(old.constantArguments.get(name), now.constantArguments.get(name)) &&
      haveSameNames(before.labelTablesOf(global), after.labelTablesOf(global)) &&
      haveSameNames(before.aliasesOf(global), after.aliasesOf(global))
    );
  };
  const callsAlike = (earlier: Defined, caller: Defined): boolean =>
    haveSameNames(before.calleesOf(earlier), after.calleesOf(caller)) &&
    haveSameNames(before.wrappersIn(earlier), after.wrappersIn(caller));
  const changed = new Set(after.module.globals.filter((global) => !isSame(global)).map(({ name }) => name));
  for (const name of before.globals.keys()) if (!after.globals.has(name)) changed.add(name);
  for (const caller of after.functions)
    if (!changed.has(caller.name) && !callsAlike(before.globals.get(caller.name) as Defined, caller))
      changed.add(caller.name);
  return changed;
}

export class Plans {
  readonly simplify = new Map<string, PlanNote>();
  readonly generate = new Map<string, PlanNote>();

  constructor(
    readonly layout: Layout,
    readonly settings: string,
  ) {}
}

/** The last build's plans, set against this build's layout. */
export class EarlierPlans {
  private readonly changed: ReadonlySet<string>;

  private constructor(
    readonly plans: Plans,
    layout: Layout,
  ) {
    this.changed = changedNames(plans.layout, layout);
  }

  static of(earlier: Plans | undefined, { layout, settings }: Plans): EarlierPlans | undefined {
    const fits = earlier?.settings === settings && earlier.layout.module.header.hash === layout.module.header.hash;
    return fits ? new EarlierPlans(earlier, layout) : undefined;
  }

  /** The note, if all the globals in it are as they were. */
  intact(stage: 'simplify' | 'generate', name: string): PlanNote | undefined {
    const note = this.plans[stage].get(name);
    return note?.known.some((known) => this.changed.has(known)) ? undefined : note;
  }
}
