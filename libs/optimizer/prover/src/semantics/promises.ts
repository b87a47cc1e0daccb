/** What attributes and metadata promise. A promise either has a formula here, or is a tag that the original must make too. */
import type { Promises } from '@defuse/interpreter';
import {
  type AttributeSet,
  ConstantFloat,
  ConstantInt,
  describeValue,
  type Instruction,
  type Metadata,
  MetadataNode,
  MetadataString,
  type Type,
} from '@defuse/ir';
import { below, constant, is, not, or, plus, some } from '../logic/operators';
import { no, type Term, yes } from '../logic/terms';
import { FloatFormat } from './float-format';
import { addressOf, defined, type Lanes, laneTypes } from './lanes';
import { isAligned, placeOf, requireAccess } from './memory';
import type { Run } from './run';

/** Those that `enforce` knows as attributes, and all but `nofpclass` as metadata. */
const modelled = /^(noundef|nonnull|align|range|nofpclass|dereferenceable(_or_null)?)$/;

/** How a value is passed. Both functions must agree on these. */
const conventions =
  /^(zeroext|signext|noext|inreg|byval|byref|sret|inalloca|preallocated|nest|swift\w+|alignstack|elementtype)$/;

/** These steer the optimiser or the back end, and promise nothing. */
const harmlessAttributes =
  /^(noinline|alwaysinline|inlinehint|opt(none|size|debug)|minsize|uwtable|cold|hot|ssp\w*|(no)?builtin|noredzone|noimplicitfloat|nomerge|noduplicate|convergent|nonlazybind|nocf_check|sanitize_\w+|nosanitize_\w+|immarg|vscale_range)$/;
const harmlessMetadata =
  /^(dbg|prof|llvm\.loop|nontemporal|annotation|srcloc|unpredictable|DIAssignID|nosanitize|irr_loop|heapallocsite|callsite|memprof)$/;

function spelled(set: AttributeSet | undefined, accepts: (name: string, isQuoted: boolean) => boolean): string[] {
  return (set?.all ?? [])
    .filter(({ name, quoted = false }) => accepts(name, quoted))
    .map(({ name, value, type }) => ((value ?? type) === undefined ? name : `${name}(${value ?? type})`));
}

export function conventionOf(set: AttributeSet | undefined): string {
  return spelled(set, (name, isQuoted) => !isQuoted && conventions.test(name))
    .sort()
    .join(' ');
}

export function attributeTags(set: AttributeSet | undefined): string[] {
  return spelled(set, (name, isQuoted) =>
    isQuoted
      ? name.includes('-fp-math')
      : ![modelled, conventions, harmlessAttributes].some((known) => known.test(name)),
  );
}

/** A node by its contents. One that is distinct or holds itself is known by the order in which the function meets it. */
export function spellMetadata(run: Run, metadata: Metadata, depth = 0): string {
  if (metadata === null || metadata instanceof MetadataString) return JSON.stringify(metadata?.text ?? null);
  if (!(metadata instanceof MetadataNode)) {
    const { value } = metadata;
    return value instanceof ConstantInt || value instanceof ConstantFloat
      ? describeValue(value)
      : `${value.type} ${value.name}`;
  }
  const { nodeNumbers } = run;
  if (metadata.distinct || metadata.kind || metadata.operands.includes(metadata) || depth > 8) {
    if (!nodeNumbers.has(metadata)) nodeNumbers.set(metadata, nodeNumbers.size);
    const others = depth > 8 ? [] : metadata.operands.filter((operand) => operand !== metadata);
    return `!${nodeNumbers.get(metadata)}{${others.map((operand) => spellMetadata(run, operand, depth + 1)).join()}}`;
  }
  return `{${metadata.operands.map((operand) => spellMetadata(run, operand, depth + 1)).join()}}`;
}

export function metadataTags(run: Run, { attachments }: Instruction): string[] {
  return attachments
    .filter(({ kind }) => (kind === 'nofpclass' || !modelled.test(kind)) && !harmlessMetadata.test(kind))
    .map(({ kind, node }) => `!${kind} ${spellMetadata(run, node)}`);
}

function breaks({ nonnull, align, ranges, forbiddenClasses }: Promises, bits: Term, type: Type): Term {
  if (type.kind === 'pointer') return or(nonnull ? is(addressOf(bits), 0) : no, not(isAligned(addressOf(bits), align)));
  if (type.kind === 'float')
    return forbiddenClasses === 0 ? no : new FloatFormat(type).isInClasses(bits, forbiddenClasses);
  if (ranges.length === 0) return no;
  return not(some(ranges.map(([low, high]) => below(plus(bits, -low), constant(bits.width, high - low)))));
}

export function requiresDefined({ noundef, dereferenceable, dereferenceableOrNull }: Promises): boolean {
  return noundef || dereferenceable > 0 || dereferenceableOrNull > 0;
}

/** The value once the promises are applied: poison where it breaks one, with undefined behaviour where that follows. */
export function enforce(run: Run, promises: Promises, type: Type, lanes: Lanes): Lanes {
  return laneTypes(type).map((laneType, index) => {
    const isBroken = breaks(promises, lanes[index].bits, laneType);
    const lane =
      isBroken === no ? lanes[index] : { bits: lanes[index].bits, poison: or(lanes[index].poison, isBroken) };
    if (!requiresDefined(promises)) return lane;
    const bits = run.definite(lane);
    for (const [size, mayBeNull] of [
      [promises.dereferenceable, false],
      [promises.dereferenceableOrNull, true],
    ] as const) {
      if (size === 0 || laneType.kind !== 'pointer') continue;
      const place = placeOf(bits);
      requireAccess(
        run,
        place,
        constant(place.address.width, size),
        1,
        'read',
        mayBeNull ? not(is(place.address, 0)) : yes,
      );
    }
    return defined(bits);
  });
}
