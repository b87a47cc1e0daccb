import {
  type BinaryOpcode,
  CallInst,
  CastInst,
  type CastOpcode,
  CompareInst,
  Constant,
  DataLayout,
  defineAnalysis,
  ExtractElementInst,
  InsertElementInst,
  type Instruction,
  BinaryInst,
  integerOrSplat,
  isDivision,
  ShuffleVectorInst,
  type Type,
  type Value,
  type VectorType,
  vectorType,
} from '@defuse/ir';
import { type ByLaneWidth, chooseCostTable, type CostTable, type OperationClass, type TargetName } from './cost-tables';
import { isIdentityMask, isSelectMask, type Mask, splatElementOf } from './shuffle-masks';

const callCost = 10;

const classOfOpcode: Partial<Record<BinaryOpcode | 'fneg', OperationClass>> = {
  mul: 'multiply',
  udiv: 'divide',
  sdiv: 'divide',
  urem: 'divide',
  srem: 'divide',
  shl: 'shiftByLane',
  lshr: 'shiftByLane',
  ashr: 'shiftByLane',
  fadd: 'floatAdd',
  fsub: 'floatAdd',
  fneg: 'floatAdd',
  fmul: 'floatMultiply',
  fdiv: 'floatDivide',
};

/** Each intrinsic as so many operations of one class. */
const intrinsicCosts: readonly [RegExp, OperationClass, number][] = [
  [/^llvm\.([su]m(in|ax)|abs)$/, 'minMax', 1],
  [/^llvm\.(fabs|copysign|[su](add|sub)\.sat)$/, 'add', 2],
  [/^llvm\.(bswap|fsh[lr])$/, 'add', 3],
  [/^llvm\.(ctpop|ctlz|cttz|bitreverse)$/, 'add', 8],
  [/^llvm\.(m(in|ax)(num|imum)|floor|ceil|trunc|rint|nearbyint|round(even)?)$/, 'floatAdd', 3],
  [/^llvm\.(fma|fmuladd)$/, 'floatMultiply', 2],
  [/^llvm\.sqrt$/, 'floatDivide', 1],
];

/** Costs of operations on any type, from one target's table. A type wider than a register pays for each register. */
export class CostModel {
  readonly target: TargetName;
  /** 0 where the target has no vector unit. */
  readonly registerBits: number;
  readonly registerCount: number;
  readonly maximumInterleave: number;

  constructor(
    private readonly table: CostTable,
    private readonly layout = new DataLayout(),
  ) {
    this.target = table.name;
    this.registerBits = table.registerBits;
    this.registerCount = table.registerCount;
    this.maximumInterleave = table.maximumInterleave;
  }

  /** Lanes are held at a power of two of at least 8 bits. */
  private laneBits(type: Type): number {
    return 2 ** Math.ceil(Math.log2(Math.max(8, this.layout.sizeInBits(type.scalar))));
  }

  /** How many registers hold a value. */
  registersFor(type: Type): number {
    if (type.kind !== 'vector') return type.kind === 'integer' ? Math.ceil(type.bits / this.layout.pointerBits()) : 1;
    return this.registerBits === 0 ? type.length : Math.ceil((type.length * this.laneBits(type)) / this.registerBits);
  }

  /** `Infinity` where the target has no such instruction. */
  private lookUp(costs: ByLaneWidth, type: Type): number {
    if (this.registerBits === 0) return Infinity;
    return (costs[Math.log2(this.laneBits(type)) - 3] ?? Infinity) * this.registersFor(type);
  }

  /** Extracting every lane of `extracted` vectors of this type and building `inserted` ones. */
  scalarization(type: VectorType, extracted: number, inserted: number): number {
    return type.length * (extracted * this.extract(type, 1) + inserted * this.insert(type, 1));
  }

  private laneByLane(type: VectorType, scalarCost: number, operandCount: number): number {
    return type.length * scalarCost + this.scalarization(type, operandCount, 1);
  }

  private operation(name: OperationClass, type: Type): number {
    if (type.kind === 'vector') {
      const cost = this.lookUp(this.table.operations[name], type);
      return cost < Infinity ? cost : this.laneByLane(type, this.operation(name, type.element), 2);
    }
    const cost =
      name === 'divide' ? this.table.scalarDivide : name === 'floatDivide' ? this.table.scalarFloatDivide : 1;
    return cost * this.registersFor(type);
  }

  private call(type: Type, operandCount: number): number {
    return type.kind === 'vector' ? this.laneByLane(type, callCost, operandCount) : callCost;
  }

  /** With the right operand, shifts by one amount and divisions by a constant are recognised as cheaper. */
  arithmetic(opcode: BinaryOpcode | 'fneg', type: Type, right?: Value): number {
    if (opcode === 'frem') return this.call(type, 2);
    const name = classOfOpcode[opcode] ?? 'add';
    const constant = right && integerOrSplat(right)?.value;
    if (constant === undefined) return this.operation(name, type);
    const shift = this.operation('shiftByOneAmount', type);
    const isPowerOfTwo = (constant & (constant - 1n)) === 0n;
    if (name === 'shiftByLane' || (isPowerOfTwo && /^(mul|udiv|urem)$/.test(opcode))) return shift;
    if (!isDivision(opcode)) return this.operation(name, type);
    return Math.min(this.operation(name, type), 3 * shift + (isPowerOfTwo ? 0 : 2 * this.operation('multiply', type)));
  }

  /** `type` is that of the operands. */
  compare(type: Type): number {
    return this.operation(type.scalar.kind === 'float' ? 'floatAdd' : 'compare', type);
  }

  select(type: Type): number {
    return this.operation('select', type);
  }

  cast(opcode: CastOpcode, from: Type, to: Type): number {
    if (opcode === 'bitcast' || opcode === 'addrspacecast') return 0;
    const converts = /^(fpto[us]i|[us]itofp)$/.test(opcode);
    if (from.kind !== 'vector' || to.kind !== 'vector') return /^(trunc|ptrto|inttoptr)/.test(opcode) ? 0 : 1;
    // A mask is held at the width of the lanes that were compared.
    if (!converts && (this.layout.sizeInBits(from.element) === 1 || this.layout.sizeInBits(to.element) === 1)) {
      return this.table.resize * Math.max(this.registersFor(from), this.registersFor(to));
    }
    const steps = Math.abs(Math.log2(this.laneBits(from) / this.laneBits(to)));
    const resizing = steps * this.table.resize * Math.max(this.registersFor(from), this.registersFor(to));
    const converting = converts
      ? this.lookUp(this.table.operations.floatConvert, from.element.kind === 'float' ? from : to)
      : 0;
    return converting < Infinity ? resizing + converting : this.laneByLane(to, 1, 1);
  }

  /** A call of an intrinsic, named without its type suffixes, whose operands and result have this type. */
  intrinsic(name: string, type: Type): number {
    if (/^llvm\.(assume|lifetime\.|invariant\.|experimental\.noalias|sideeffect|expect)/.test(name)) return 0;
    const entry = intrinsicCosts.find(([pattern]) => pattern.test(name));
    return entry ? entry[2] * this.operation(entry[1], type) : this.call(type, 1);
  }

  /** Combining all the lanes into one scalar, in any order. */
  reduction(opcode: BinaryOpcode, type: VectorType): number {
    const registers = this.registersFor(type);
    const one = vectorType(type.element, Math.ceil(type.length / registers));
    const halvings = Math.ceil(Math.log2(one.length));
    return (registers - 1 + halvings) * this.arithmetic(opcode, one) + halvings + this.extract(one, 0);
  }

  /** `source` is the type of each operand. */
  shuffle(source: VectorType, mask: Mask): number {
    if (this.registerBits === 0 || isIdentityMask(mask, source.length)) return 0;
    const result = vectorType(source.element, mask.length);
    const { splat, select, oneSource, twoSources } = this.table.shuffles;
    const perRegister = Math.max(1, this.registerBits / this.laneBits(source));
    const registerOf = (element: number): number =>
      Math.floor(element / source.length) * source.length + Math.floor((element % source.length) / perRegister);
    const single = vectorType(source.element, 1);
    let cost = 0;
    if (splatElementOf(mask) !== undefined) cost = this.lookUp(splat, single);
    else if (isSelectMask(mask, source.length)) cost = this.lookUp(select, result);
    else {
      for (let start = 0; start < mask.length; start += perRegister) {
        const sources = new Set(
          mask
            .slice(start, start + perRegister)
            .filter((element) => element >= 0)
            .map(registerOf),
        ).size;
        if (sources > 0)
          cost += sources === 1 ? this.lookUp(oneSource, single) : (sources - 1) * this.lookUp(twoSources, single);
      }
    }
    return cost < Infinity ? cost : this.scalarization(result, 1, 1);
  }

  private laneMove(type: VectorType, lane: number | undefined, first: number, other: number): number {
    const { upperPart, variable } = this.table.lanes;
    if (lane === undefined) return variable + this.registersFor(type) - 1;
    if (this.registerBits === 0) return 0;
    const offset = (lane * this.laneBits(type)) % this.registerBits;
    return (offset % 128 === 0 ? first : other) + (offset >= 128 ? upperPart : 0);
  }

  /** `lane` is undefined where it is not constant. */
  extract(type: VectorType, lane?: number): number {
    const { extractFirstFloat, extractFloat, extractFirstInteger, extractInteger } = this.table.lanes;
    return type.element.kind === 'float'
      ? this.laneMove(type, lane, extractFirstFloat, extractFloat)
      : this.laneMove(type, lane, extractFirstInteger, extractInteger);
  }

  insert(type: VectorType, lane?: number): number {
    const cost = type.element.kind === 'float' ? this.table.lanes.insertFloat : this.table.lanes.insertInteger;
    return this.laneMove(type, lane, cost, cost);
  }

  /** A plain load or store. */
  memory(type: Type): number {
    const cost = type.kind === 'vector' ? this.lookUp(this.table.memory.plain, type) : Infinity;
    return cost < Infinity ? cost : this.registersFor(type);
  }

  /** Whether the target has an instruction for it. Without one, the code generator branches around each lane. */
  supports(access: Exclude<keyof CostTable['memory'], 'plain'>, type: VectorType): boolean {
    return this.lookUp(this.table.memory[access], type) < Infinity;
  }

  maskedMemory(access: Exclude<keyof CostTable['memory'], 'plain'>, type: VectorType): number {
    if (this.supports(access, type)) return this.lookUp(this.table.memory[access], type);
    const addresses = access === 'gather' || access === 'scatter' ? 1 : 0;
    return 3 * type.length + this.scalarization(type, 1 + addresses, 1);
  }

  /** The cost of an instruction as it stands. */
  instruction(instruction: Instruction): number {
    const { type, operands } = instruction;
    if (instruction instanceof BinaryInst) return this.arithmetic(instruction.opcode, type, instruction.right);
    if (instruction instanceof CompareInst) return this.compare(instruction.left.type);
    if (instruction instanceof CastInst) return this.cast(instruction.opcode, instruction.source.type, type);
    if (instruction instanceof ExtractElementInst)
      return this.extract(operands[0].type as VectorType, instruction.lane);
    if (instruction instanceof InsertElementInst) return this.insert(instruction.type, instruction.lane);
    if (instruction instanceof ShuffleVectorInst) return this.shuffle(operands[0].type as VectorType, instruction.mask);
    if (instruction instanceof CallInst) {
      return instruction.intrinsicName ? this.intrinsic(instruction.intrinsicName, type) : callCost;
    }
    switch (instruction.opcode) {
      case 'fneg':
        return this.arithmetic('fneg', type);
      case 'select':
        return this.select(type);
      case 'load':
        return this.memory(type);
      case 'store':
        return this.memory(operands[0].type);
      case 'getelementptr':
        // An addressing mode takes one variable index of a scalar address.
        if (type.kind === 'vector') return 2 * this.operation('add', type);
        return Math.max(0, operands.slice(1).filter((index) => !(index instanceof Constant)).length - 1);
      case 'phi':
      case 'freeze':
      case 'alloca':
      case 'extractvalue':
      case 'insertvalue':
        return 0;
      default:
        return 1;
    }
  }
}

/** Chosen by the module's triple and the function's `target-cpu` and `target-features`. */
export const targetCosts = defineAnalysis({
  name: 'costs',
  dependsOn: 'control-flow',
  compute(fn) {
    const table = chooseCostTable(
      fn.module.triple,
      fn.attributeValue('target-cpu'),
      fn.attributeValue('target-features'),
    );
    return new CostModel(table, fn.module.dataLayout);
  },
});
