/** How far a load of a loop can go on safely, whether or not the loop gets that far. */
import { AllocaInst, CallInst, type LoadInst, type Value } from '@defuse/ir';
import { assumptions } from '../assumptions';
import { alignmentAtOffset, extentOf, knownAlignment } from '../pointers';
import type { Comparison } from './entry-facts';
import type { Evolution, LoopEvolution } from './evolution';
import { Expression, magnitude } from './expression';

export interface ReadableSpan {
  /** The load's address, which is never poison. */
  readonly address: Evolution;
  /** What holds of it in every readable iteration. */
  readonly align: number;
  /** The last iteration in which it lies within its object. Undefined for an address that does not move. */
  readonly lastIteration?: Expression;
  /** What must hold on entry for all that to be true. */
  readonly requirements: readonly Comparison[];
}

/** The span, or why there is none. Nothing in the loop may free memory, or keep the header from running to its end. */
export function readableSpan(load: LoadInst, evolution: LoopEvolution): ReadableSpan | string {
  const { layout, loop, facts } = evolution;
  const described = evolution.describes(load.pointer.type) ? evolution.of(load.pointer) : undefined;
  const step = described?.step.signed;
  if (!described?.isAffine || step === undefined) return 'does not move by a constant step';
  // A load that is sure to run once has an aligned address in a live object.
  const isSure = load.parent === loop.header;
  const claimed = load.align ?? layout.abiAlign(load.type);
  const base = described.base!;
  const start = isSure ? described.start : described.start.frozen();
  const isAligned = isSure || (knownAlignment(base, layout) >= claimed && start.isMultipleOf(BigInt(claimed)));
  const common = { address: { ...described, start }, align: isAligned ? alignmentAtOffset(claimed, step) : 1 };
  if (step === 0n && isSure) return { ...common, requirements: [] };

  const size = objectSize(base, start.bits, isSure, evolution);
  if (!size) return 'is in an object of unknown size';
  const bytes = Expression.constant(start.bits, layout.storeSize(load.type));
  const highest = size.minus(bytes);
  const requirements: Comparison[] = [
    { predicate: 'uge', left: size, right: bytes },
    { predicate: 'ule', left: start, right: highest },
  ];
  return {
    ...common,
    lastIteration: step === 0n ? undefined : (step > 0n ? highest.minus(start) : start).dividedBy(magnitude(step)),
    requirements: requirements.filter((requirement) => !facts.proves(requirement)),
  };
}

/** How many bytes from `base` on can be read while the loop runs. */
function objectSize(base: Value, bits: number, isAlive: boolean, evolution: LoopEvolution): Expression | undefined {
  const { layout, loop, analyses } = evolution;
  const amount = (value: Value): Expression => evolution.read(value, { bits, signed: false }).start.frozen();
  const { attributes } = loop.header.parent!;
  const isStillThere = isAlive || (attributes.has('nofree') && attributes.has('nosync'));
  const promised = analyses
    .get(assumptions)
    .assumesValidAt(base, loop.header.first!)
    .flatMap(({ bundles }) => bundles)
    .find(({ tag, inputs }) => tag === 'dereferenceable' && inputs[0] === base);
  if (promised && isStillThere) return amount(promised.inputs[1]);
  if (base instanceof AllocaInst && base.count && base.allocatedType.kind !== 'vector')
    return amount(base.count).times(BigInt(layout.allocSize(base.allocatedType)));
  if (base instanceof CallInst) {
    // An allocation may fail, and may be freed.
    const factors = (base.attributes.get('allocsize') ?? base.calledFunction?.attributes.get('allocsize'))?.value;
    if (factors && isAlive)
      return factors
        .split(',')
        .map((index) => amount(base.args[Number(index)]))
        .reduce((first, second) => first.times(second));
    if (!isStillThere) return undefined;
  }
  const { size } = extentOf(base, layout);
  return size > 0 ? Expression.constant(bits, size) : undefined;
}
