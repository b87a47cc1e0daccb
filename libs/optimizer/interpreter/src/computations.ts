/** The instructions and constant expressions that depend on their operands alone. */
import { Flag, type FloatPredicate, floatBinaryOpcodes, integerBinaryOpcodes, type Type, type Value } from '@defuse/ir';
import { elementAddress } from './addressing';
import { packLanes, unpackLanes } from './bits';
import type { Choices, LaneOperation } from './choices';
import {
  floatBinary,
  floatCompare,
  floatIdentity,
  floatNegation,
  floatResize,
  floatToInteger,
  integerToFloat,
} from './float-operations';
import { type HasFlag, integerBinary, integerCast, integerCompare } from './integer-operations';
import {
  type Datum,
  isLane,
  join,
  knownBits,
  type Lane,
  mapLanes,
  Pointer,
  poison,
  Unsettled,
  unknownBits,
} from './lanes';
import { mapShaped, memberShape, type Shape, type Shapes, tabulate, type VectorShape } from './shapes';
import { unsupported } from './stops';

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

export type Compute = (choices: Choices, operands: readonly Datum[]) => Datum;

export function flagTest(flags: number): HasFlag {
  return (name) => (flags & Flag[name as keyof typeof Flag]) !== 0;
}

/** Computes each lane of the result from that lane of each vector operand, and from the scalar operands. */
export function eachLane(result: Shape, compute: (choices: Choices, lanes: readonly Lane[]) => Lane): Compute {
  if (result.kind === 'lane') return compute as Compute;
  return (choices, operands) =>
    tabulate(result.count, (index) =>
      compute(
        choices,
        operands.map((operand) => (isLane(operand) ? operand : (operand[index] as Lane))),
      ),
    );
}

export function lanewise(result: Shape, operation: LaneOperation): Compute {
  return eachLane(result, (choices, lanes) => {
    const a = lanes[0];
    const b = lanes.length > 1 ? lanes[1] : 0n;
    const c = lanes.length > 2 ? lanes[2] : 0n;
    const arePlain = typeof a === 'bigint' && typeof b === 'bigint' && typeof c === 'bigint';
    return arePlain ? operation.exact(choices, a, b, c) : choices.apply(operation, lanes);
  });
}

/** What the fast-math flags of a `select`, a `phi` or a call do to the value that it passes on. */
export function fastMathFilter(
  shapes: Shapes,
  type: Type,
  flags: number,
): ((choices: Choices, datum: Datum) => Datum) | undefined {
  if ((flags & (Flag.nnan | Flag.ninf | Flag.nsz)) === 0 || type.scalar.kind !== 'float') return undefined;
  const operation = floatIdentity(shapes.format(type), flagTest(flags));
  return (choices, datum) => mapLanes(datum, (lane) => choices.apply(operation, [lane]));
}

/** The operation of an expression that works lane by lane on bit patterns. */
export function laneOperationOf(shapes: Shapes, expression: Expression): LaneOperation | undefined {
  const { opcode, type, operands, predicate = '' } = expression;
  const has = flagTest(expression.flags);
  const sourceType = operands[0]?.type;
  const width = (of: Type): number => shapes.lane(of).width;
  if ((integerBinaryOpcodes as readonly string[]).includes(opcode)) return integerBinary(opcode, width(type), has);
  if ((floatBinaryOpcodes as readonly string[]).includes(opcode)) return floatBinary(opcode, shapes.format(type), has);
  switch (opcode) {
    case 'fneg':
      return floatNegation(shapes.format(type), has);
    case 'icmp':
      return sourceType.scalar.kind === 'pointer'
        ? undefined
        : integerCompare(predicate, width(sourceType), has('samesign'));
    case 'fcmp':
      return floatCompare(predicate as FloatPredicate, shapes.format(sourceType), has);
    case 'trunc':
    case 'zext':
    case 'sext':
    case 'ptrtoint':
    case 'ptrtoaddr':
    case 'inttoptr':
      return integerCast(opcode, width(sourceType), width(type), has);
    case 'fptrunc':
    case 'fpext':
      return floatResize(shapes.format(sourceType), shapes.format(type), has);
    case 'fptoui':
    case 'fptosi':
      return floatToInteger(shapes.format(sourceType), width(type), opcode === 'fptosi', 'poison');
    case 'uitofp':
    case 'sitofp':
      return integerToFloat(width(sourceType), opcode === 'sitofp', shapes.format(type), has('nneg'));
    default:
      return undefined;
  }
}

function pointerCompare(shapes: Shapes, { operands, predicate = '', flags, type }: Expression): Compute {
  const operation = integerCompare(predicate, shapes.lane(operands[0].type).width, flagTest(flags)('samesign'));
  const isEquality = predicate === 'eq' || predicate === 'ne';
  return eachLane(shapes.of(type), (choices, [a, b]) => {
    const showsNoAddress = isEquality || (a instanceof Pointer && b instanceof Pointer && a.object === b.object);
    const seen = (lane: Lane): Lane => (showsNoAddress && lane instanceof Pointer ? lane.address : lane);
    return choices.applyToTwo(operation, seen(a), seen(b));
  });
}

export function bitcast(shapes: Shapes, from: Type, to: Type): Compute {
  const [source, target, { isBigEndian }] = [shapes.of(from), shapes.of(to), shapes.layout];
  const [sourceWidth, targetWidth] = [shapes.lane(from).width, shapes.lane(to).width];
  const count = target.kind === 'lane' ? 1 : target.count;
  const keepsLanes = from.scalar === to.scalar || to.scalar.kind === 'pointer';
  return (_, [operand]) => {
    const given = (source.kind === 'lane' ? [operand] : operand) as Lane[];
    const lanes = keepsLanes
      ? given
      : unpackLanes(packLanes(given, sourceWidth, isBigEndian), count, targetWidth, isBigEndian);
    return target.kind === 'lane' ? lanes[0] : lanes;
  };
}

function selectDatum(choices: Choices, shape: Shape, condition: Lane, whenTrue: Datum, whenFalse: Datum): Datum {
  if (typeof condition === 'bigint') return condition === 0n ? whenFalse : whenTrue;
  if (shape.kind === 'lane') return choices.select(condition, whenTrue as Lane, whenFalse as Lane);
  return (whenTrue as Datum[]).map((member, index) =>
    selectDatum(choices, memberShape(shape, index), condition, member, (whenFalse as Datum[])[index]),
  );
}

function select(shapes: Shapes, { type, operands, flags }: Expression): Compute {
  const shape = shapes.of(type);
  const choose: Compute =
    operands[0].type.kind === 'vector'
      ? eachLane(shape, (choices, lanes) => choices.select(lanes[0], lanes[1], lanes[2]))
      : (choices, given) => selectDatum(choices, shape, choices.use(given[0] as Lane), given[1], given[2]);
  const filter = fastMathFilter(shapes, type, flags);
  return filter ? (choices, given) => filter(choices, choose(choices, given)) : choose;
}

/** The lanes that an index may name. Undefined where it may be out of range, which gives poison. */
function lanesNamed(index: Lane, count: number): number[] | undefined {
  if (index === poison || (knownBits(index) | unknownBits(index)) >= count) return undefined;
  if (typeof index === 'bigint') return [Number(index)];
  return tabulate(count, (lane) => lane).filter((lane) => (BigInt(lane) & ~unknownBits(index)) === knownBits(index));
}

const extractElement: Compute = (choices, operands) => {
  const [lanes, index] = [operands[0] as Lane[], choices.use(operands[1] as Lane)];
  const frozen = index instanceof Unsettled && index.frozen;
  return (
    lanesNamed(index, lanes.length)
      ?.map((lane) => lanes[lane])
      .reduce((a, b) => join(a, b, frozen)) ?? poison
  );
};

const insertElement: Compute = (choices, operands) => {
  const [lanes, element, index] = [[...(operands[0] as Lane[])], operands[1] as Lane, choices.use(operands[2] as Lane)];
  const named = lanesNamed(index, lanes.length);
  if (!named) return lanes.fill(poison);
  for (const lane of named)
    lanes[lane] = index instanceof Unsettled ? join(lanes[lane], element, index.frozen) : element;
  return lanes;
};

function shuffle(result: VectorShape, written: readonly number[]): Compute {
  const mask = tabulate(result.count, (index) => written[index % written.length]);
  return (_, operands) => {
    const [left, right] = operands as Lane[][];
    return mask.map((lane) => (lane < 0 ? poison : lane < left.length ? left[lane] : right[lane - left.length]));
  };
}

function withMember(aggregate: Datum, [index, ...rest]: readonly number[], member: Datum): Datum {
  const members = aggregate as Datum[];
  return members.with(index, rest.length > 0 ? withMember(members[index], rest, member) : member);
}

export function computationOf(shapes: Shapes, expression: Expression): Compute {
  const { opcode, type, operands } = expression;
  const result = shapes.of(type);
  const operation = laneOperationOf(shapes, expression);
  if (operation) return lanewise(result, operation);
  switch (opcode) {
    case 'icmp':
      return pointerCompare(shapes, expression);
    case 'addrspacecast':
      if (shapes.lane(type).width !== shapes.lane(operands[0].type).width)
        unsupported('a cast between pointers of two sizes');
      return bitcast(shapes, operands[0].type, type);
    case 'bitcast':
      return bitcast(shapes, operands[0].type, type);
    case 'dso_local_equivalent':
    case 'no_cfi':
      return (_, [operand]) => operand;
    case 'freeze':
      return (choices, [operand]) => mapShaped(result, operand, (lane, { width }) => choices.freeze(lane, width));
    case 'select':
      return select(shapes, expression);
    case 'getelementptr':
      return eachLane(result, elementAddress(shapes, expression.sourceType as Type, operands, expression.flags));
    case 'extractelement':
      return extractElement;
    case 'insertelement':
      return insertElement;
    case 'shufflevector':
      return shuffle(result as VectorShape, expression.mask ?? []);
    case 'extractvalue': {
      const indices = expression.indices as number[];
      return (_, [aggregate]) => indices.reduce((reached, index) => (reached as Datum[])[index], aggregate);
    }
    case 'insertvalue':
      return (_, [aggregate, member]) => withMember(aggregate, expression.indices as number[], member);
    default:
      return unsupported(`the instruction ${opcode}`);
  }
}
