/** Memory as the history of what was done to it. A read walks back through that history. */
import type { Term } from '../logic/terms';
import type { Lane } from './lanes';

export interface Place {
  readonly object: Term;
  readonly address: Term;
}

export interface Byte extends Lane {
  /** Of the pointer that the byte is a part of. */
  readonly object: Term;
}

/** `size` bytes from a place on, which are a copy of others or all alike. */
export interface RangeWrite {
  readonly kind: 'range';
  readonly previous: MemoryState;
  readonly place: Place;
  readonly size: Term;
  readonly source: Place | Byte;
}

export type MemoryState =
  | { readonly kind: 'start' }
  | {
      readonly kind: 'write';
      readonly previous: MemoryState;
      readonly place: Place;
      readonly byte: Byte;
      readonly when: Term;
    }
  | RangeWrite
  /** A local's lifetime starts or ends, and its contents are lost. */
  | { readonly kind: 'life'; readonly previous: MemoryState; readonly object: Term; readonly isAlive: boolean }
  /** An outside call may have written or freed anything but the private locals. `era` counts the calls so far. */
  | { readonly kind: 'call'; readonly previous: MemoryState; readonly era: Term }
  | {
      readonly kind: 'merge';
      readonly condition: Term;
      readonly whenTrue: MemoryState;
      readonly whenFalse: MemoryState;
    };

/** What has changed the contents of memory since the last call. */
export function writesSinceCall(state: MemoryState): Extract<MemoryState, { kind: 'write' | 'range' | 'life' }>[] {
  const states = new Set([state]);
  for (const one of states) {
    if (one.kind === 'merge') states.add(one.whenTrue).add(one.whenFalse);
    else if (one.kind !== 'start' && one.kind !== 'call') states.add(one.previous);
  }
  return [...states].filter((one) => one.kind === 'write' || one.kind === 'range' || one.kind === 'life');
}
