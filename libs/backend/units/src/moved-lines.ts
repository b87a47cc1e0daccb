/** A function that moved in its file, and whose only change is that the line numbers among its arguments did too. */
import { fingerprint } from './fragments';
import type { Fragment, Global } from './model';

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
function movedDefinition(definition: Fragment, ends: readonly number[], distance: number): Fragment {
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

/** `isLine` tells the same numbers among the arguments of statics. `call` counts the function's calls of that callee. */
export function movedFunction(
  global: Global,
  ends: readonly number[],
  distance: number,
  isLine: (callee: string, index: number, call: number) => boolean,
): Global {
  const counts = new Map<string, number>();
  const calls = global.uses?.calls.map((use) => {
    const call = counts.get(use.callee) ?? 0;
    counts.set(use.callee, call + 1);
    const values = use.values.map((value, index) =>
      isLine(use.callee, index, call) ? `=${Number(value.slice(1)) + distance}` : value,
    );
    return { ...use, values };
  });
  const definition = movedDefinition(global.definition as Fragment, ends, distance);
  return { ...global, definition, uses: global.uses && calls && { ...global.uses, calls } };
}
