/** Finds accesses to the fields of consecutive records, which one wide access and some shuffles can replace. */
import { forbidsExtraLoads, magnitude, type MemoryAccess } from '@defuse/analysis';
import type { DataLayout, Instruction, Type } from '@defuse/ir';
import type { LegalLoop } from '../legality/legality';
import { type Conflict, isOrdered } from '../legality/memory';

export interface AccessGroup {
  /** The elements in one record. */
  readonly factor: number;
  /** Each access with its element's position in the record. */
  readonly members: readonly { readonly access: MemoryAccess; readonly field: number }[];
  /** Where in the schedule they all happen: at the first load, or at the last store. */
  readonly anchor: MemoryAccess;
  /** The wide load reaches into the next iteration's record, so there has to be a next iteration. */
  readonly readsAhead: boolean;
}

const mostFields = 8;

/** Whether an array of this type is laid out as a vector of it is. */
export function packsTightly(type: Type, layout: DataLayout): boolean {
  return layout.allocSize(type) * 8 === layout.sizeInBits(type);
}

export function findAccessGroups(legal: LegalLoop): AccessGroup[] {
  const accesses = legal.schedule.flatMap((instruction) => legal.memory.accesses.get(instruction) ?? []);
  const ordered = new Map(accesses.map((access): [MemoryAccess, Conflict[]] => [access, []]));
  for (const conflict of legal.memory.conflicts.filter(isOrdered))
    for (const access of [conflict.first, conflict.second]) ordered.get(access)!.push(conflict);
  const positions = new Map<Instruction, number>(accesses.map(({ instruction }, index) => [instruction, index]));
  const positionOf = ({ instruction }: MemoryAccess): number => positions.get(instruction)!;
  const canMove = (access: MemoryAccess, to: number): boolean =>
    ordered
      .get(access)!
      .every(
        ({ first, second }) =>
          (first !== access || to < positionOf(second)) && (second !== access || to > positionOf(first)),
      );

  const isAhead = ({ instruction }: MemoryAccess): boolean | undefined => legal.search?.ahead.has(instruction);

  const groups: AccessGroup[] = [];
  const pending = new Set(accesses.filter((access) => factorOf(access, legal) !== undefined));
  for (const leader of pending) {
    const members = [leader];
    for (const candidate of pending) {
      if (candidate === leader || isAhead(candidate) !== isAhead(leader) || !fitsRecord(candidate, members)) continue;
      const movable = leader.isWrite
        ? members.every((member) => canMove(member, positionOf(candidate)))
        : canMove(candidate, positionOf(leader));
      if (movable) members.push(candidate);
    }
    pending.delete(leader);
    const group = completeGroup(members, legal);
    if (!group) continue;
    groups.push(group);
    for (const member of members) {
      pending.delete(member);
      positions.set(member.instruction, positionOf(group.anchor));
    }
  }
  return groups;
}

function factorOf({ address, size, type, runsAlways }: MemoryAccess, { evolution }: LegalLoop): number | undefined {
  const stride = magnitude(address.step.signed ?? 0n);
  if (!address.isAffine || !runsAlways || stride % size !== 0n || !packsTightly(type, evolution.layout))
    return undefined;
  const factor = Number(stride / size);
  return factor >= 2 && factor <= mostFields ? factor : undefined;
}

function bytesFrom(origin: MemoryAccess, access: MemoryAccess): bigint | undefined {
  return access.address.base === origin.address.base
    ? access.address.start.minus(origin.address.start).signed
    : undefined;
}

function fitsRecord(candidate: MemoryAccess, members: readonly MemoryAccess[]): boolean {
  const { isWrite, type, address, size } = candidate;
  return members.every((member) => {
    const gap = bytesFrom(member, candidate);
    if (
      gap === undefined ||
      member.isWrite !== isWrite ||
      member.type !== type ||
      !member.address.step.equals(address.step)
    )
      return false;
    return gap % size === 0n && magnitude(gap) < magnitude(address.step.signed!) && !(isWrite && gap === 0n);
  });
}

function completeGroup(accesses: readonly MemoryAccess[], legal: LegalLoop): AccessGroup | undefined {
  const [leader] = accesses;
  const factor = factorOf(leader, legal)!;
  const offsets = accesses.map((access) => Number(bytesFrom(leader, access)! / leader.size));
  const [lowest, highest] = [Math.min(...offsets), Math.max(...offsets)];
  const hasGaps = new Set(offsets).size < factor;
  const readsAhead = highest - lowest + 1 < factor;
  if ((hasGaps && (leader.isWrite || forbidsExtraLoads(leader.instruction))) || (readsAhead && legal.leavesEarly))
    return undefined;
  // The unused end of the record is put on the side that the loop moves towards.
  const origin = leader.address.step.signed! > 0n ? lowest : highest - factor + 1;
  const members = accesses.map((access, index) => ({ access, field: offsets[index] - origin }));
  return { factor, members, anchor: leader.isWrite ? accesses.at(-1)! : leader, readsAhead };
}

/** The lanes of the wide vector that hold one field, in the order of the iterations. */
export function fieldLanes({ factor, anchor }: AccessGroup, field: number, width: number): number[] {
  const lanes = Array.from({ length: width }, (_, record) => record * factor + field);
  return anchor.address.step.signed! > 0n ? lanes : lanes.reverse();
}

/** The shuffle that turns the fields' vectors, laid end to end, into records. */
export function interleavingMask(group: AccessGroup, width: number): number[] {
  const mask = new Array<number>(group.factor * width);
  for (let field = 0; field < group.factor; field++) {
    fieldLanes(group, field, width).forEach((position, lane) => (mask[position] = field * width + lane));
  }
  return mask;
}
