/** A function that moved in its file, and whose only change is that the line numbers among its arguments did too. */
import { fingerprint } from './fragments';
import type { Fragment } from './model';

export interface Move {
  /** The definition as the compiler wrote it. */
  readonly origin: Fragment;
  /** Where the numbers end in its text, in order. */
  readonly ends: readonly number[];
  readonly distance: number;
}

const moves = new WeakMap<Fragment, Move>();

export function moveOf(definition: Fragment): Move | undefined {
  return moves.get(definition);
}

function textAfter({ origin: { text }, ends, distance }: Move): string {
  const pieces: string[] = [];
  let copied = 0;
  for (const end of ends) {
    const start = text.lastIndexOf(' ', end - 1) + 1;
    pieces.push(text.slice(copied, start), String(Number(text.slice(start, end)) + distance));
    copied = end;
  }
  return [...pieces, text.slice(copied)].join('');
}

/** Its text is made only on demand. A build that takes the numbers out again works on the origin. */
export function movedDefinition(definition: Fragment, ends: readonly number[], distance: number): Fragment {
  const earlier = moves.get(definition);
  const move = earlier ? { ...earlier, distance: earlier.distance + distance } : { origin: definition, ends, distance };
  const { shared, references } = definition;
  let text: string | undefined;
  let hash: string | undefined;
  const moved: Fragment = {
    get hash() {
      return (hash ??= fingerprint(shared.join('') + moved.text));
    },
    get text() {
      return (text ??= textAfter(move));
    },
    shared,
    references,
  };
  moves.set(moved, move);
  return moved;
}
