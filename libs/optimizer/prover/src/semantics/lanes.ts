/** Values as formulas. A lane is one integer, float or pointer, and any value is the flat list of its lanes. */
import type { DataLayout, Type } from '@defuse/ir';
import { concat, constant, extract, ite, substitute } from '../logic/operators';
import { no, type Term, yes } from '../logic/terms';
import { unsupported } from '../unsupported';

/** A lane that holds varying choices stands for the set of all its instances, from which each use picks one. */
export interface Lane {
  readonly bits: Term;
  readonly poison: Term;
}

export type Lanes = readonly Lane[];

const mostLanes = 4096;
const widestLane = 4096;

/** It looks into both arms of a choice between pointers, which often share their object. */
function partOfPointer(cut: (pointer: Term) => Term): (pointer: Term) => Term {
  const known = new WeakMap<Term, Term>();
  return function partOf(pointer: Term): Term {
    const [condition, first, second] = pointer.args;
    const part =
      known.get(pointer) ?? (pointer.op === 'ite' ? ite(condition, partOf(first), partOf(second)) : cut(pointer));
    known.set(pointer, part);
    return part;
  };
}

/** A pointer's bits are the number of the object that it may reach, above its address. */
export const objectBits = 16;
export const objectOf = partOfPointer((pointer) => extract(pointer, pointer.width - objectBits, objectBits));
export const addressOf = partOfPointer((pointer) => extract(pointer, 0, pointer.width - objectBits));
export const pointerTo = (object: Term, address: Term): Term => concat(object, address);

export const defined = (bits: Term): Lane => ({ bits, poison: no });
export const poisonLane = (width: number): Lane => ({ bits: constant(width, 0), poison: yes });
const varies = ({ bits, poison }: Lane): boolean => bits.varies || poison.varies;

export function either(condition: Term, a: Lane, b: Lane): Lane {
  return { bits: ite(condition, a.bits, b.bits), poison: ite(condition, a.poison, b.poison) };
}

export function mapChoices(lane: Lane, replace: (choice: Term) => Term): Lane {
  if (!varies(lane)) return lane;
  const [bits, poison] = substitute([lane.bits, lane.poison], 'varies', replace);
  return { bits, poison };
}

/** One member of the lane's set, which is the same member in both functions. */
export function firstMember(lane: Lane): Lane {
  return mapChoices(lane, ({ width }) => constant(width, 0));
}

export function laneCount(type: Type): number {
  if (type.kind === 'struct') return type.fields.reduce((count, field) => count + laneCount(field), 0);
  if (type.kind === 'vector' || type.kind === 'array') return type.length * laneCount(type.element);
  return type.kind === 'void' ? 0 : 1;
}

/** The type of each lane. */
export function laneTypes(type: Type): Type[] {
  if (laneCount(type) > mostLanes) unsupported(`a value of more than ${mostLanes} lanes`);
  if (type.kind === 'struct') return type.fields.flatMap(laneTypes);
  if (type.kind === 'vector' && type.scalable) unsupported('a scalable vector');
  if (type.kind === 'vector' || type.kind === 'array') {
    const element = laneTypes(type.element);
    return element.length === 0 ? [] : Array.from({ length: type.length }, () => element).flat();
  }
  if (type.kind === 'void') return [];
  if (type.kind === 'pointer' && type.addressSpace !== 0) unsupported(`address space ${type.addressSpace}`);
  const isNumber = (type.kind === 'integer' || type.kind === 'float') && type.bits <= widestLane;
  return isNumber || type.kind === 'pointer' ? [type] : unsupported(`a value of type ${type}`);
}

/** Where each lane lies in memory. */
export function laneOffsets(type: Type, layout: DataLayout, start = 0): number[] {
  if (type.kind === 'struct')
    return type.fields.flatMap((field, index) => laneOffsets(field, layout, start + layout.fieldOffset(type, index)));
  if (type.kind !== 'vector' && type.kind !== 'array') return [start];
  const stride = type.kind === 'vector' ? layout.storeSize(type.element) : layout.allocSize(type.element);
  return Array.from({ length: type.length }, (_, index) =>
    laneOffsets(type.element, layout, start + index * stride),
  ).flat();
}

export function widthOf(type: Type, layout: DataLayout): number {
  return layout.sizeInBits(type.scalar) + (type.scalar.kind === 'pointer' ? objectBits : 0);
}
