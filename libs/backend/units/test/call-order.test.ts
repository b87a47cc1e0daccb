import { Random } from '@defuse/testing';
import { breakCycles } from '../src/call-order';

function randomCalls(random, count) {
  const callees = (caller) =>
    new Set(
      Array.from({ length: random.between(0, 3) }, () => random.between(0, count - 1)).filter(
        (callee) => callee !== caller,
      ),
    );
  return Array.from({ length: count }, (_, caller) => [...callees(caller)]);
}

function reaches(edges, from, to) {
  const reached = new Set(edges[from]);
  for (const node of reached) for (const next of edges[node]) reached.add(next);
  return reached.has(to);
}

test('a cycle is cut at the call into its heaviest function', () => {
  expect(breakCycles([[1], [2], [0], [2]])).toEqual([[1], [], [0], [2]]);
});

test('no cycle is left, only calls on cycles are cut, and a new call on no cycle moves nothing', () => {
  const random = new Random(1);
  for (let round = 0; round < 200; round++) {
    const edges = randomCalls(random, 12);
    const kept = breakCycles(edges);
    edges.forEach((callees, caller) => {
      expect(reaches(kept, caller, caller)).toBe(false);
      for (const callee of callees) expect(kept[caller].includes(callee) || reaches(edges, callee, caller)).toBe(true);
    });
    const [caller, callee] = [random.between(0, 11), random.between(0, 11)];
    if (caller === callee || reaches(edges, callee, caller)) continue;
    const withCall = (lists) => lists.map((callees, each) => (each === caller ? [...callees, callee] : callees));
    expect(breakCycles(withCall(edges))).toEqual(withCall(kept));
  }
});

test('a chain of 200,000 calls does not overflow the stack', () => {
  const edges = Array.from({ length: 200_000 }, (_, caller) => (caller < 199_999 ? [caller + 1] : []));
  expect(breakCycles(edges)).toEqual(edges);
});
