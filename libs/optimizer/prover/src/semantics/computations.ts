/** The instructions and constant expressions that depend on their operands alone. */
import {
  Flag,
  floatBinaryOpcodes,
  integerBinaryOpcodes,
  integerOrSplat,
  isDivision,
  type Opcode,
  type Type,
  type Value,
} from '@defuse/ir';
import {
  add,
  and,
  asBit,
  below,
  compute,
  constant,
  differs,
  extract,
  is,
  isConstant,
  isNegative,
  joined,
  not,
  or,
  resize,
  some,
} from '../logic/operators';
import { no, type Term } from '../logic/terms';
import { unsupported } from '../unsupported';
import {
  floatArithmetic,
  floatCompare,
  floatIdentity,
  floatNegation,
  floatResize,
  floatToInteger,
  integerToFloat,
} from './floats';
import {
  comparison,
  divisionTraps,
  integerBinary,
  integerCast,
  type LaneOperation,
  overflows,
  signsDiffer,
} from './integers';
import {
  addressOf,
  defined,
  either,
  type Lane,
  laneCount,
  type Lanes,
  laneTypes,
  objectOf,
  pointerTo,
  poisonLane,
} from './lanes';
import { isInBounds, objectOfInteger } from './memory';
import type { Run } from './run';

/** What instructions and constant expressions have in common. */
export interface Expression {
  readonly opcode: string;
  readonly type: Type;
  readonly operands: readonly Value[];
  readonly flags: number;
  readonly predicate?: string;
  readonly sourceType?: Type;
  readonly indices?: readonly unknown[];
  readonly mask?: readonly number[];
}

/** Poison in an operand makes the result poison. */
export function applyToLanes(run: Run, operation: LaneOperation, lanes: Lanes): Lane {
  const seen = lanes.map((lane) => run.use(lane));
  const { bits, poison } = operation(...seen.map((lane) => lane.bits));
  return { bits, poison: or(poison, ...seen.map((lane) => lane.poison)) };
}

/** Lane `index` of each vector operand, and each scalar operand. */
export function column(operands: readonly Lanes[], index: number): Lanes {
  return operands.map((lanes) => lanes[lanes.length === 1 ? 0 : index]);
}

export function lanewise(run: Run, type: Type, operation: LaneOperation, operands: readonly Lanes[]): Lanes {
  return laneTypes(type).map((_, index) => applyToLanes(run, operation, column(operands, index)));
}

/** What the fast-math flags of a `select`, a `phi` or a call do to the value that it passes on. */
export function withFastMath(run: Run, type: Type, flags: number, lanes: Lanes): Lanes {
  if ((flags & (Flag.nnan | Flag.ninf | Flag.nsz)) === 0) return lanes;
  return laneTypes(type).map((laneType, index) =>
    applyToLanes(run, floatIdentity(run, laneType, flags), [lanes[index]]),
  );
}

export function selectLane(run: Run, condition: Lane, whenTrue: Lane, whenFalse: Lane): Lane {
  const { bits, poison } = run.use(condition);
  if (isConstant(bits) && poison === no) return bits.value === 1n ? whenTrue : whenFalse;
  const chosen = either(is(bits, 1), run.use(whenTrue), run.use(whenFalse));
  return { bits: chosen.bits, poison: or(poison, chosen.poison) };
}

function elementAddress(run: Run, { sourceType, operands, flags }: Expression): LaneOperation {
  const { layout, world } = run;
  const width = world.addressBits;
  const [isInbounds, nuw] = [(flags & Flag.inbounds) !== 0, (flags & Flag.nuw) !== 0];
  const nusw = isInbounds || (flags & Flag.nusw) !== 0;
  const unless = (isPromised: boolean, broken: () => Term): Term => (isPromised ? broken() : no);
  return (base, ...indices) => {
    const [object, zero] = [objectOf(base), constant(width, 0)];
    const isOutside = (address: Term): Term => not(isInBounds(run, { object, address }, zero));
    let [address, total, reached] = [addressOf(base), zero, sourceType as Type];
    const [broken, outside]: Term[][] = [[], [isOutside(address)]];
    indices.forEach((index, position) => {
      let offset: Term;
      if (position > 0 && reached.kind === 'struct') {
        const field = Number(integerOrSplat(operands[position + 1])?.value);
        [offset, reached] = [constant(width, layout.fieldOffset(reached, field)), reached.fields[field]];
      } else {
        if (position > 0) reached = 'element' in reached ? reached.element : unsupported(`an index into ${reached}`);
        if (String(reached).includes('vscale')) unsupported('a scalable vector');
        const [count, stride] = [resize(index, width, true), constant(width, layout.allocSize(reached))];
        offset = compute('bvmul', count, stride);
        broken.push(
          unless(nusw, () =>
            or(differs(resize(count, index.width, true), index), overflows('mul', true, count, stride)),
          ),
          unless(nuw, () => or(differs(resize(count, index.width), index), overflows('mul', false, count, stride))),
        );
      }
      if (isConstant(offset) && offset.value === 0n) return;
      const moved = add(address, offset);
      broken.push(
        // No object wraps or fills half the address space, so what stays in bounds has no signed wrap.
        unless(nusw && !isInbounds, () =>
          or(overflows('add', true, total, offset), differs(below(moved, address), isNegative(offset))),
        ),
        unless(nuw, () => below(moved, address)),
      );
      outside.push(isOutside(moved));
      [address, total] = [moved, add(total, offset)];
    });
    const moves = some(indices.map((index) => not(is(index, 0))));
    return {
      bits: pointerTo(object, address),
      poison: or(
        ...broken,
        unless(isInbounds, () => and(moves, some(outside))),
      ),
    };
  };
}

function laneOperationOf(run: Run, expression: Expression): LaneOperation | undefined {
  const { opcode, type, operands, flags, predicate = '' } = expression;
  const source = operands[0].type.scalar;
  const shown = (bits: Term): Term => {
    if (source.kind !== 'pointer') return bits;
    run.world.showsAddresses = true;
    return addressOf(bits);
  };
  if ((integerBinaryOpcodes as readonly string[]).includes(opcode)) return integerBinary(opcode, flags);
  if ((floatBinaryOpcodes as readonly string[]).includes(opcode)) return floatArithmetic(run, opcode, type, flags);
  switch (opcode) {
    case 'fneg':
      return floatNegation(run, type, flags);
    case 'icmp':
      return (a, b) => ({
        bits: asBit(comparison(predicate, shown(a), shown(b))),
        poison: flags & Flag.samesign ? signsDiffer(shown(a), shown(b)) : no,
      });
    case 'fcmp':
      return floatCompare(run, predicate, source, flags);
    case 'trunc':
    case 'zext':
    case 'sext':
      return integerCast(opcode, run.widthOf(type), flags);
    case 'ptrtoint':
    case 'ptrtoaddr':
      return (a) => defined(resize(shown(a), run.widthOf(type)));
    case 'inttoptr':
      return (a) => {
        const address = resize(a, run.world.addressBits);
        return defined(pointerTo(objectOfInteger(address), address));
      };
    case 'fptrunc':
    case 'fpext':
      return floatResize(run, source, type, flags);
    case 'fptoui':
    case 'fptosi':
      return floatToInteger(source, run.widthOf(type), opcode === 'fptosi', false);
    case 'uitofp':
    case 'sitofp':
      return integerToFloat(opcode === 'sitofp', type, flags);
    case 'getelementptr':
      return elementAddress(run, expression);
    default:
      return undefined;
  }
}

/** Lane 0 lies at the lowest address, so it holds the most significant bits on a big-endian target. */
function bitcast(run: Run, given: Lanes, type: Type): Lanes {
  const [from, to] = [given[0].bits.width, run.widthOf(type)];
  if (from === to) return given;
  const lowestFirst = (lanes: Lanes): Lanes => (run.layout.isBigEndian ? lanes.toReversed() : lanes);
  const row = lowestFirst(given);
  const result = laneTypes(type).map((_, index): Lane => {
    const first = Math.floor((index * to) / from);
    const parts = row.slice(first, Math.ceil(((index + 1) * to) / from)).map((lane) => run.use(lane));
    const bits = extract(joined(parts.map((part) => part.bits)), index * to - first * from, to);
    return { bits, poison: some(parts.map(({ poison }) => poison)) };
  });
  return lowestFirst(result);
}

/** The index as one use sees it: which lane it names, and whether it names none. */
function laneIndex(run: Run, index: Lane, count: number): { names: (lane: number) => Term; isBad: Term } {
  const { bits, poison } = run.use(index);
  const wide = resize(bits, Math.max(bits.width, 16));
  return { names: (lane) => is(wide, lane), isBad: or(poison, not(below(wide, constant(wide.width, count)))) };
}

const orPoison = (lane: Lane, isBad: Term): Lane =>
  isBad === no ? lane : { bits: lane.bits, poison: or(lane.poison, isBad) };

function extractElement(run: Run, vector: Lanes, index: Lane): Lane {
  const { names, isBad } = laneIndex(run, index, vector.length);
  if (isConstant(index.bits)) return orPoison(vector[Number(index.bits.value)] ?? vector[0], isBad);
  return orPoison(
    vector.map((lane) => run.use(lane)).reduce((earlier, lane, at) => either(names(at), lane, earlier)),
    isBad,
  );
}

function insertElement(run: Run, vector: Lanes, element: Lane, index: Lane): Lanes {
  const { names, isBad } = laneIndex(run, index, vector.length);
  return vector.map((lane, at) => orPoison(selectLane(run, defined(asBit(names(at))), element, lane), isBad));
}

/** The position of a member among the lanes of an aggregate. */
function firstLaneOf(aggregate: Type, indices: readonly number[]): number {
  if (indices.length === 0) return 0;
  const [index, ...rest] = indices;
  if (aggregate.kind === 'array') return index * laneCount(aggregate.element) + firstLaneOf(aggregate.element, rest);
  const fields = aggregate.kind === 'struct' ? aggregate.fields : [];
  return fields.slice(0, index).reduce((count, field) => count + laneCount(field), firstLaneOf(fields[index], rest));
}

export function computationOf(run: Run, expression: Expression, operands: readonly Lanes[]): Lanes {
  const { opcode, type, flags } = expression;
  const [first, second, third] = operands;
  const types = laneTypes(type);
  if (isDivision(opcode as Opcode))
    first.forEach((lane, index) => run.undefinedIf(divisionTraps(opcode, run.use(lane), run.use(second[index]))));
  const operation = operands.length > 0 && laneOperationOf(run, expression);
  if (operation) return lanewise(run, type, operation, operands);
  const memberStart = (): number => firstLaneOf(expression.operands[0].type, expression.indices as number[]);
  switch (opcode) {
    case 'bitcast':
      return bitcast(run, first, type);
    case 'freeze':
      return first.map((lane, index) => run.freeze(lane, types[index]));
    case 'select': {
      const lanes = second.map((lane, index) => selectLane(run, column([first], index)[0], lane, third[index]));
      return withFastMath(run, type, flags, lanes);
    }
    case 'extractelement':
      return [extractElement(run, first, second[0])];
    case 'insertelement':
      return insertElement(run, first, second[0], third[0]);
    case 'shufflevector': {
      const both = [...first, ...second];
      return (
        expression.mask?.map((element) => both[element] ?? poisonLane(run.widthOf(type))) ??
        unsupported('a constant shuffle')
      );
    }
    case 'extractvalue':
      return first.slice(memberStart(), memberStart() + types.length);
    case 'insertvalue':
      return first.toSpliced(memberStart(), second.length, ...second);
    default:
      return unsupported(`the instruction ${opcode}`);
  }
}
