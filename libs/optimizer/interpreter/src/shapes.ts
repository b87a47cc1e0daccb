/** Types as a run sees them: with sizes from the data layout, and with `vscale` applied. */
import { type DataLayout, i32, type Type, vectorType } from '@defuse/ir';
import type { Datum, Lane } from './lanes';
import { type FloatFormat, floatFormats } from './soft-float';
import { unsupported } from './stops';

interface Sized {
  readonly type: Type;
  readonly storeSize: number;
  readonly allocSize: number;
}

export interface LaneShape extends Sized {
  readonly kind: 'lane';
  readonly width: number;
  readonly format: FloatFormat | undefined;
  readonly isPointer: boolean;
}

export interface VectorShape extends Sized {
  readonly kind: 'vector';
  readonly element: LaneShape;
  readonly count: number;
}

export interface AggregateShape extends Sized {
  readonly kind: 'aggregate';
  readonly count: number;
  member(index: number): Shape;
  offsetOf(index: number): number;
}

export type Shape = LaneShape | VectorShape | AggregateShape;

const mostMembers = 1 << 16;

export class Shapes {
  private readonly known = new Map<Type, Shape>();

  constructor(
    readonly layout: DataLayout,
    readonly vscale: number,
  ) {}

  of(type: Type): Shape {
    let shape = this.known.get(type);
    if (!shape) this.known.set(type, (shape = this.describe(type)));
    return shape;
  }

  /** Of a scalar, or of a vector's elements. */
  lane(type: Type): LaneShape {
    const shape = this.of(type.scalar);
    if (shape.kind === 'aggregate') return unsupported(`arithmetic on ${type}`);
    return shape.kind === 'lane' ? shape : shape.element;
  }

  format(type: Type): FloatFormat {
    return this.lane(type).format ?? unsupported(`arithmetic on ${type}`);
  }

  private describe(type: Type): Shape {
    const { layout } = this;
    const sized = { type, storeSize: layout.storeSize(type), allocSize: layout.allocSize(type) };
    switch (type.kind) {
      case 'integer':
      case 'float':
      case 'pointer':
      case 'x86_mmx': {
        const [width, isPointer] = [layout.sizeInBits(type), type.kind === 'pointer'];
        if (isPointer && (width < 32 || width > 64)) unsupported(`a pointer of ${width} bits`);
        return {
          kind: 'lane',
          ...sized,
          width,
          isPointer,
          format: type.kind === 'float' ? floatFormats[type.format] : undefined,
        };
      }
      case 'vector': {
        const [element, scale] = [this.lane(type), type.scalable ? this.vscale : 1];
        const count = type.length * scale;
        const storeSize = Math.ceil((count * element.width) / 8);
        return { kind: 'vector', type, storeSize, allocSize: sized.allocSize * scale, element, count };
      }
      case 'x86_amx':
        return this.of(vectorType(i32, 256));
      case 'array': {
        const element = this.of(type.element);
        const size = type.length * element.allocSize;
        const offsetOf = (index: number): number => index * element.allocSize;
        return {
          kind: 'aggregate',
          type,
          storeSize: size,
          allocSize: size,
          count: type.length,
          member: () => element,
          offsetOf,
        };
      }
      case 'struct': {
        const scale = type.fields.some((field) => field.kind === 'vector' && field.scalable) ? this.vscale : 1;
        return {
          kind: 'aggregate',
          type,
          storeSize: sized.storeSize * scale,
          allocSize: sized.allocSize * scale,
          count: type.fields.length,
          member: (index) => this.of(type.fields[index]),
          offsetOf: (index) => layout.fieldOffset(type, index) * scale,
        };
      }
      default:
        return unsupported(`a value of type ${type}`);
    }
  }
}

export function memberShape(shape: VectorShape | AggregateShape, index: number): Shape {
  return shape.kind === 'vector' ? shape.element : shape.member(index);
}

export function laneCountOf(shape: Shape): number {
  if (shape.kind === 'lane') return 1;
  return tabulate(shape.count, (index) => laneCountOf(memberShape(shape, index))).reduce(
    (sum, count) => sum + count,
    0,
  );
}

export function tabulate<T>(count: number, make: (index: number) => T): T[] {
  if (count > mostMembers) unsupported(`a value of ${count} elements`);
  const made: T[] = [];
  for (let index = 0; index < count; index++) made.push(make(index));
  return made;
}

export function buildDatum(shape: Shape, makeLane: (shape: LaneShape) => Lane): Datum {
  if (shape.kind === 'lane') return makeLane(shape);
  return tabulate(shape.count, (index) => buildDatum(memberShape(shape, index), makeLane));
}

export function mapShaped(shape: Shape, datum: Datum, change: (lane: Lane, shape: LaneShape) => Lane): Datum {
  if (shape.kind === 'lane') return change(datum as Lane, shape);
  return (datum as Datum[]).map((member, index) => mapShaped(memberShape(shape, index), member, change));
}
