/** Whether what a witness of the new function did is among the things that the original may do. */
import { type Bytes, cellRefines, laneOfCell } from './bytes';
import { describeLane, describeShaped } from './describe';
import {
  type Datum,
  isLane,
  knownBits,
  type Lane,
  type MemoryObject,
  Pointer,
  poison,
  unknownBits,
  Unsettled,
} from './lanes';
import type { Scenario } from './scenario';
import type { Event, Trace } from './trace';

export interface Difference {
  readonly summary: string;
  readonly before: string;
  readonly after: string;
}

function laneRefines(covering: Lane, witness: Lane): boolean {
  if (covering === witness || covering === poison) return true;
  if (witness === poison) return false;
  if (covering instanceof Pointer && witness instanceof Pointer) {
    // Each run lays out its own stack.
    const areLocal = covering.object.kind === 'stack' && witness.object.kind === 'stack';
    return (areLocal || covering.object === witness.object) && covering.offset === witness.offset;
  }
  const free = unknownBits(covering);
  if (((knownBits(covering) ^ knownBits(witness)) | unknownBits(witness)) & ~free) return false;
  if (!(covering instanceof Unsettled)) return true;
  if (witness instanceof Unsettled) return !covering.frozen;
  return covering.nanPayload === 0n || (knownBits(witness) & covering.nanPayload) !== 0n;
}

/** The indices that lead to the first lane that is no refinement. */
function faultyLane(covering: Datum, witness: Datum): number[] | undefined {
  if (isLane(covering) || isLane(witness))
    return isLane(covering) && isLane(witness) && laneRefines(covering, witness) ? undefined : [];
  if (covering.length !== witness.length) return [];
  for (let index = 0; index < covering.length; index++) {
    const path = faultyLane(covering[index], witness[index]);
    if (path) return [index, ...path];
  }
  return undefined;
}

function describeEvent(event: Event | undefined): string {
  if (!event) return 'nothing more';
  const operands = event.operands.map(describeShaped).join(', ');
  return event.what === 'return' ? `returns ${operands || 'void'}` : `${event.what} (${operands})`;
}

function describeByte(cell: number): string {
  return cell < 256
    ? `0x${cell.toString(16).padStart(2, '0')}`
    : describeLane(laneOfCell(cell), { width: 8, format: undefined, isPointer: false });
}

/** The first offset at which the two disagree. A missing side wrote nothing. */
function faultyByte(
  covering: Bytes | undefined,
  witness: Bytes | undefined,
  mayAddStores: boolean,
): number | undefined {
  const { origin } = (covering ?? witness) as Bytes;
  const [allowed, found] = [covering ?? origin, witness ?? origin];
  let first: number | undefined;
  const check = (_: number, offset: number): void => {
    if (first !== undefined && offset >= first) return;
    const areLocal = allowed.provenance(offset)?.kind === 'stack' && found.provenance(offset)?.kind === 'stack';
    const isNewStore = !mayAddStores && !covering?.cells.has(offset);
    if (isNewStore || !(cellRefines(allowed.cell(offset), found.cell(offset)) || areLocal)) first = offset;
  };
  covering?.cells.forEach(check);
  witness?.cells.forEach((cell, offset) => covering?.cells.has(offset) || check(cell, offset));
  return first;
}

function memoryDifference(scenario: Scenario, covering: Event, witness: Event): Difference | undefined {
  for (const name of new Set([...covering.memory.keys(), ...witness.memory.keys()])) {
    const [before, after] = [covering.memory.get(name), witness.memory.get(name)];
    const object = (before ?? after)?.object as MemoryObject;
    // Storing a byte's own value back is a fault too: another thread may be using it, or it may be read-only.
    const mayAddStores = object.kind === 'stack' || (scenario.owners.get(object)?.attributes.has('writable') ?? false);
    const offset = faultyByte(before?.bytes, after?.bytes, mayAddStores);
    if (offset === undefined) continue;
    const describe = (bytes: Bytes | undefined): string =>
      bytes?.cells.has(offset) ? `writes ${describeByte(bytes.cell(offset))}` : 'does not write it';
    return {
      summary: `byte ${offset} of ${name} differs at the ${covering.what}`,
      before: describe(before?.bytes),
      after: describe(after?.bytes),
    };
  }
  return undefined;
}

/** The original must have returned or exited. */
export function firstDifference(scenario: Scenario, original: Trace, changed: Trace): Difference | undefined {
  for (let index = 0; index < Math.max(original.events.length, changed.events.length); index++) {
    const [covering, witness] = [original.events.at(index), changed.events.at(index)];
    const difference = (summary: string): Difference => ({
      summary,
      before: describeEvent(covering),
      after: describeEvent(witness),
    });
    if (!witness && changed.stop?.kind === 'undefined-behaviour') {
      return { ...difference('the new function has undefined behaviour'), after: String(changed.stop) };
    }
    if (!covering || !witness || covering.what !== witness.what) return difference(`event ${index + 1} differs`);
    const path = faultyLane(
      covering.operands.map(({ datum }) => datum),
      witness.operands.map(({ datum }) => datum),
    );
    if (path) {
      const subject =
        covering.what === 'return' ? 'the result' : `operand ${(path[0] ?? 0) + 1} of the ${covering.what}`;
      return difference(`${subject} differs${path.length > 1 ? ` in element ${path.slice(1).join(', ')}` : ''}`);
    }
    const inMemory = memoryDifference(scenario, covering, witness);
    if (inMemory) return inMemory;
  }
  return undefined;
}
