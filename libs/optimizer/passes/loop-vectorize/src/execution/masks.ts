import { type BasicBlock, constantBool, constantInt, i1, i32, SwitchInst, Value } from '@defuse/ir';
import { type Path, pathInputs } from '../legality/paths';
import type { Search } from '../legality/search';
import type { Guard } from '../plan/plan';
import type { Frame } from './frame';

/** The masks of one copy of the body. They are joined by `select`: a condition may be poison in a lane that is off. */
export class Masks {
  private readonly byPath = new Map<Path, Value>();
  private readonly byGuard = new Map<Path, Value>();
  /** Under tail folding, the lanes that are iterations of the scalar loop. */
  readonly active: Value | undefined;

  /** `index` is the iteration in the first lane. */
  constructor(
    private readonly frame: Frame,
    index: Value,
    private readonly vectorOf: (value: Value) => Value,
  ) {
    this.active = frame.plan.tail === 'folded' ? this.activeLanes(index) : undefined;
  }

  ofGuard({ path }: Guard): Value {
    if (!path || !this.active) return path ? this.ofPath(path) : this.active!;
    if (!this.byGuard.has(path)) this.byGuard.set(path, this.both(this.active, this.ofPath(path)));
    return this.byGuard.get(path)!;
  }

  ofPath(path: Path | undefined): Value {
    if (!path) return this.vectorOf(constantBool(true));
    // Without recursion, since paths nest as deeply as the source's conditions do.
    for (const pending = [path]; pending.length > 0;) {
      const last = pending.at(-1)!;
      const missing = pathInputs(last).filter((part) => !(part instanceof Value || this.byPath.has(part))) as Path[];
      if (missing.length === 0 && !this.byPath.has(last)) this.byPath.set(last, this.write(last));
      if (missing.length === 0) pending.pop();
      for (const part of missing.reverse()) pending.push(part);
    }
    return this.byPath.get(path)!;
  }

  /** The lanes that take an exit of a search. A lane past the first of those may be poison, so each exit is frozen. */
  leaving({ exits }: Search): Value {
    const { builder } = this.frame;
    const masks = exits.map(({ path, test }): Value => {
      if (!test) return builder.freeze(this.ofPath(path));
      const condition = this.vectorOf(test.condition);
      const fails = test.staysWhen ? builder.not(condition) : condition;
      return builder.freeze(path ? this.both(this.ofPath(path), fails) : fails);
    });
    return masks.reduce((first, second) => builder.or(first, second));
  }

  private activeLanes(index: Value): Value {
    const { builder, before, expander, lanes, plan, isBounded } = this.frame;
    const { backedges } = plan.legal;
    // The intrinsic takes the trip count, which has to fit. It is what a target with predication looks for.
    if (isBounded && lanes.width > 1 && index.type === i32) {
      const type = lanes.typeOf(i1);
      const count = expander.expand(backedges.plus(1n), 'trip.count');
      return builder.intrinsic(
        'llvm.get.active.lane.mask',
        [type, index.type],
        type,
        [index, count],
        'active.lane.mask',
      );
    }
    const iterations =
      lanes.width === 1 ? index : builder.add(lanes.splat(builder, index), lanes.ramp(index.type, 0n, 1n), 'vec.iv');
    return builder.icmp(
      'ule',
      iterations,
      lanes.splat(before, expander.expand(backedges, 'trip.count.minus.1')),
      'active.lanes',
    );
  }

  /** Found from the target's side, since a switch may have many other cases. */
  private casesTo(target: BasicBlock, branch: SwitchInst): { value: Value }[] {
    return target.uses
      .filter(({ user }) => user === branch)
      .map(({ index }) => ({ value: branch.operands[index - 1] }));
  }

  private both(first: Value, second: Value): Value {
    return this.frame.builder.select(first, second, constantInt(first.type, 0));
  }

  private write(path: Path): Value {
    const { builder } = this.frame;
    if (path.kind === 'either')
      return path.paths.map((one) => this.ofPath(one)).reduce((first, second) => builder.or(first, second));
    const { branch, target, within } = path;
    const tested = this.vectorOf(branch.operands[0]);
    let taken: Value;
    if (branch instanceof SwitchInst) {
      const isDefault = target === branch.defaultBlock;
      const cases = isDefault ? branch.cases.filter(({ block }) => block !== target) : this.casesTo(target, branch);
      const matches = cases
        .map(({ value }): Value => builder.icmp('eq', tested, this.vectorOf(value)))
        .reduce((first, second) => builder.or(first, second));
      taken = isDefault ? builder.not(matches) : matches;
    } else taken = target === branch.successors[0] ? tested : builder.not(tested);
    return within ? this.both(this.ofPath(within), taken) : taken;
  }
}
