/** A module as it is run: its constants, the initial contents of its globals, and its compiled functions. */
import {
  Constant,
  ConstantAggregate,
  ConstantExpression,
  ConstantFloat,
  ConstantInt,
  ConstantString,
  GlobalAlias,
  GlobalValue,
  GlobalVariable,
  IrFunction,
  type IrModule,
  isUndefOrPoison,
  PoisonValue,
} from '@defuse/ir';
import { AddressSpace } from './address-space';
import { Bytes, type Origin, uniformOrigin } from './bytes';
import { Choices } from './choices';
import { CompiledFunction } from './compiled-function';
import { computationOf } from './computations';
import { type Datum, type Lane, type MemoryObject, Pointer, poison, undef } from './lanes';
import { type AggregateShape, buildDatum, Shapes, tabulate } from './shapes';
import { unsupported } from './stops';

/** Assumed for a declared array whose length is not given. */
const openArraySize = 1 << 16;

/** Gives globals of one name the same address in each of the modules that are compared. */
export class Globals {
  readonly space = new AddressSpace('globals');
  private readonly byName = new Map<string, MemoryObject>();

  constructor(private readonly modules: readonly IrModule[]) {}

  objectOf(global: GlobalValue): MemoryObject {
    let object = this.byName.get(global.name);
    if (!object) {
      const layout = global.module.dataLayout;
      const isVariable = global instanceof GlobalVariable;
      const size = isVariable ? layout.allocSize(global.valueType) || (global.isDeclaration ? openArraySize : 0) : 0;
      const unstated = isVariable ? Math.max(16, layout.abiAlign(global.valueType)) : 16;
      const align = Math.max(
        global.align ?? unstated,
        ...this.modules.map((module) => module.getGlobal(global.name)?.align ?? 1),
      );
      const kind = isVariable ? 'global' : 'function';
      object = this.space.allocate(
        { name: `@${global.name}`, kind, low: 0, high: size, writable: isVariable && !global.isConstant },
        align,
      );
      this.byName.set(global.name, object);
    }
    return object;
  }
}

const zeros = uniformOrigin(0);

export class Program {
  readonly shapes: Shapes;
  private readonly functions = new Map<IrFunction, CompiledFunction>();
  private readonly initialBytes = new Map<MemoryObject, Origin>();
  private readonly globalsByObject = new Map<MemoryObject, GlobalValue>();

  constructor(
    readonly module: IrModule,
    readonly globals: Globals,
    vscale: number,
  ) {
    this.shapes = new Shapes(module.dataLayout, vscale);
  }

  compiled(fn: IrFunction): CompiledFunction {
    let compiled = this.functions.get(fn);
    if (!compiled) this.functions.set(fn, (compiled = new CompiledFunction(this, fn)));
    return compiled;
  }

  globalAt(object: MemoryObject): GlobalValue | undefined {
    if (object.kind === 'buffer' || object.kind === 'stack') return undefined;
    return this.globalsByObject.get(object) ?? this.module.getGlobal(object.name.slice(1));
  }

  constant(constant: Constant): Datum {
    const shape = this.shapes.of(constant.type);
    if (constant instanceof ConstantInt) return constant.value;
    if (constant instanceof ConstantFloat) return constant.bits;
    if (constant instanceof PoisonValue) return buildDatum(shape, () => poison);
    if (isUndefOrPoison(constant)) return buildDatum(shape, ({ width }) => undef(width));
    if (constant.isZero) return buildDatum(shape, () => 0n);
    if (constant instanceof GlobalAlias && constant.keyword === 'alias' && constant.target)
      return this.constant(constant.target);
    if (constant instanceof GlobalValue) {
      const object = this.globals.objectOf(constant);
      this.globalsByObject.set(object, constant);
      return new Pointer(object, object.base);
    }
    if (constant instanceof ConstantExpression) return this.evaluate(constant);
    if (shape.kind === 'lane') return unsupported('the address of a block');
    return tabulate(shape.count, (index) => this.constant(constant.elementAt(index) as Constant));
  }

  private evaluate({ opcode, type, operands, flags, details }: ConstantExpression): Datum {
    const values = operands.map((operand) => this.constant(operand));
    const mask =
      opcode === 'shufflevector'
        ? (values[2] as Lane[]).map((lane) => (typeof lane === 'bigint' ? Number(lane) : -1))
        : undefined;
    return computationOf(this.shapes, { ...details, opcode, type, operands, flags, mask })(new Choices(), values);
  }

  hasInitialContents(object: MemoryObject): boolean {
    const global = this.globalAt(object);
    return global instanceof GlobalVariable && global.initializer !== undefined;
  }

  initialContents(object: MemoryObject): Origin {
    let origin = this.initialBytes.get(object);
    if (!origin) {
      const initializer = (this.globalAt(object) as GlobalVariable | undefined)?.initializer;
      if (!initializer) return unsupported(`an access to ${object.name}, which is defined elsewhere,`);
      const bytes = new Bytes(zeros, this.shapes.layout.isBigEndian);
      this.initialise(bytes, 0, initializer);
      this.initialBytes.set(object, (origin = bytes));
    }
    return origin;
  }

  private initialise(bytes: Bytes, offset: number, constant: Constant): void {
    const shape = this.shapes.of(constant.type);
    if (constant instanceof ConstantString) constant.bytes.forEach((byte, index) => bytes.set(offset + index, byte));
    else if (constant instanceof ConstantAggregate) {
      constant.elements.forEach((element, index) =>
        this.initialise(bytes, offset + (shape as AggregateShape).offsetOf(index), element),
      );
    } else if (!constant.isZero) bytes.write(offset, shape, this.constant(constant));
  }
}
