import { type Anchor, intern, nextId } from './interning';
import { quote, spellName } from './names';

/** Types are interned: two are the same type exactly when they are `===`. Narrow with `kind` or `instanceof`. */
export type Type =
  SimpleType | IntegerType | FloatType | PointerType | VectorType | ArrayType | StructType | FunctionType | TargetType;

abstract class TypeBase {
  /** @internal */
  readonly id = nextId();
  /** @internal */
  interned?: Map<string, unknown>;

  protected constructor(
    private readonly spelling: string,
    /** @internal */
    public anchor: Anchor | undefined,
  ) {}

  /** A vector's element type, and any other type itself. */
  get scalar(): Type {
    return this as unknown as Type;
  }

  /** The type as the IR spells it. */
  toString(): string {
    return this.spelling;
  }
}

export class SimpleType extends TypeBase {
  /** @internal */
  constructor(readonly kind: 'void' | 'label' | 'metadata' | 'token' | 'x86_amx' | 'x86_mmx') {
    super(kind, undefined);
  }
}

export class IntegerType extends TypeBase {
  readonly kind = 'integer';
  /** @internal By value. The parser also files them under the number that it read. */
  readonly constants = new Map<bigint | number, unknown>();

  /** @internal */
  constructor(readonly bits: number) {
    super(`i${bits}`, undefined);
  }
}

export type FloatFormat = 'half' | 'bfloat' | 'float' | 'double' | 'x86_fp80' | 'fp128' | 'ppc_fp128';

export class FloatType extends TypeBase {
  readonly kind = 'float';

  /** @internal */
  constructor(
    readonly format: FloatFormat,
    readonly bits: number,
    readonly exponentBits: number,
    /** The stored bits below the exponent. */
    readonly fractionBits: number,
  ) {
    super(format, undefined);
  }
}

export class PointerType extends TypeBase {
  readonly kind = 'pointer';

  /** @internal */
  constructor(
    /** Undefined for an opaque pointer. */
    readonly pointee: Type | undefined,
    readonly addressSpace: number,
  ) {
    const space = addressSpace === 0 ? '' : ` addrspace(${addressSpace})`;
    super(pointee ? `${pointee}${space}*` : `ptr${space}`, pointee?.anchor);
  }
}

export class VectorType extends TypeBase {
  readonly kind = 'vector';

  /** @internal */
  constructor(
    readonly element: Type,
    /** The lane count, which `vscale` multiplies in a scalable vector. */
    readonly length: number,
    readonly scalable: boolean,
  ) {
    super(`<${scalable ? 'vscale x ' : ''}${length} x ${element}>`, element.anchor);
  }

  override get scalar(): Type {
    return this.element;
  }
}

export class ArrayType extends TypeBase {
  readonly kind = 'array';
  /** Rounded above 2^53; the spelling stays exact. */
  readonly length: number;

  /** @internal */
  constructor(
    readonly element: Type,
    length: number | bigint,
  ) {
    super(`[${length} x ${element}]`, element.anchor);
    this.length = Number(length);
  }
}

export function spellStructBody(fields: readonly Type[], packed: boolean): string {
  const body = fields.length === 0 ? '{}' : `{ ${fields.join(', ')} }`;
  return packed ? `<${body}>` : body;
}

export class StructType extends TypeBase {
  readonly kind = 'struct';

  /** @internal */
  constructor(
    /** Undefined for a literal struct. */
    readonly name: string | undefined,
    public fields: readonly Type[],
    public packed: boolean,
    /** A named struct that has no body. */
    public opaque: boolean,
    spelling: string,
    anchor: Anchor | undefined,
  ) {
    super(spelling, anchor);
    if (name !== undefined) this.anchor = this;
  }
}

export class FunctionType extends TypeBase {
  readonly kind = 'function';

  /** @internal */
  constructor(
    readonly result: Type,
    readonly parameters: readonly Type[],
    readonly variadic: boolean,
    anchor: Anchor | undefined,
  ) {
    super(`${result} (${[...parameters, ...(variadic ? ['...'] : [])].join(', ')})`, anchor);
  }
}

/** `target("name", types…, integers…)`. */
export class TargetType extends TypeBase {
  readonly kind = 'target';

  /** @internal */
  constructor(
    readonly name: string,
    readonly types: readonly Type[],
    readonly integers: readonly number[],
    anchor: Anchor | undefined,
  ) {
    super(`target(${[quote(name), ...types, ...integers].join(', ')})`, anchor);
  }
}

export const voidType = new SimpleType('void');
export const labelType = new SimpleType('label');
export const metadataType = new SimpleType('metadata');
export const tokenType = new SimpleType('token');
export const amxType = new SimpleType('x86_amx');
export const mmxType = new SimpleType('x86_mmx');

export const halfType = new FloatType('half', 16, 5, 10);
export const bfloatType = new FloatType('bfloat', 16, 8, 7);
export const floatType = new FloatType('float', 32, 8, 23);
export const doubleType = new FloatType('double', 64, 11, 52);
export const fp80Type = new FloatType('x86_fp80', 80, 15, 64);
export const fp128Type = new FloatType('fp128', 128, 15, 112);
export const ppcFp128Type = new FloatType('ppc_fp128', 128, 11, 52);

const integerTypes = new Map<number, IntegerType>();

export function integerType(bits: number): IntegerType {
  let type = integerTypes.get(bits);
  if (!type) integerTypes.set(bits, (type = new IntegerType(bits)));
  return type;
}

export const i1 = integerType(1);
export const i8 = integerType(8);
export const i16 = integerType(16);
export const i32 = integerType(32);
export const i64 = integerType(64);

const opaquePointer = new PointerType(undefined, 0);

/** `ptr`, or `T*` where a pointee is given. A pass calls `module.pointerTo`, which knows the dialect. */
export function pointerType(pointee?: Type, addressSpace = 0): PointerType {
  if (!pointee && addressSpace === 0) return opaquePointer;
  return intern(`*${addressSpace}`, pointee ? [pointee] : [], () => new PointerType(pointee, addressSpace));
}

export function vectorType(element: Type, length: number, scalable = false): VectorType {
  return intern(`${scalable ? 'nx' : 'v'}${length}`, [element], () => new VectorType(element, length, scalable));
}

export function arrayType(element: Type, length: number | bigint): ArrayType {
  return intern(`a${length}`, [element], () => new ArrayType(element, length));
}

export function structType(fields: readonly Type[], packed = false): StructType {
  return intern(
    packed ? '<{' : '{',
    fields,
    (anchor) => new StructType(undefined, [...fields], packed, false, spellStructBody(fields, packed), anchor),
  );
}

/** A new named struct, opaque until its fields are set. */
export function namedStructType(name: string, spelling = `%${spellName(name)}`): StructType {
  return new StructType(name, [], false, true, spelling, undefined);
}

export function functionType(result: Type, parameters: readonly Type[], variadic = false): FunctionType {
  return intern(
    variadic ? '(...' : '(',
    [result, ...parameters],
    (anchor) => new FunctionType(result, [...parameters], variadic, anchor),
  );
}

export function targetType(name: string, types: readonly Type[], integers: readonly number[]): TargetType {
  return intern(
    `t${quote(name)}${integers.join(' ')}`,
    types,
    (anchor) => new TargetType(name, types, integers, anchor),
  );
}

/** `scalar` in the shape of `shape`: a vector of as many lanes, or the scalar itself. */
export function withScalar(shape: Type, scalar: Type): Type {
  return shape.kind === 'vector' ? vectorType(scalar, shape.length, shape.scalable) : scalar;
}

export function isFixedVector(type: Type): type is VectorType & { scalable: false } {
  return type.kind === 'vector' && !type.scalable;
}

/** The width of an integer, a float, a tile or a vector of those (per `vscale`). It is 0 for every other type. */
export function primitiveBits(type: Type): number {
  if (type.kind === 'integer' || type.kind === 'float') return type.bits;
  if (type.kind === 'vector') return type.length * primitiveBits(type.element);
  return type.kind === 'x86_amx' ? 8192 : type.kind === 'x86_mmx' ? 64 : 0;
}

/** The type of member `index` of a struct, an array or a vector. */
export function memberType(type: Type, index: number): Type | undefined {
  if (type.kind === 'struct') return type.fields[index];
  return type.kind === 'array' || type.kind === 'vector' ? type.element : undefined;
}
