import type { BasicBlock, Instruction } from '@defuse/ir';
import { Random } from '@defuse/testing';
import { assumptions, dominatorTree, valueFacts } from '../src';
import { subjectOf } from './subject';

function reachedWithout(entry: BasicBlock, removed?: BasicBlock): Set<BasicBlock> {
  const reached = new Set(entry === removed ? [] : [entry]);
  for (const block of reached) for (const next of block.successors) if (next !== removed) reached.add(next);
  return reached;
}

test('a block dominates what its removal cuts off, in random graphs', () => {
  const random = new Random(1);
  for (let round = 0; round < 200; round++) {
    const count = random.between(2, 14);
    const label = (): string => `label %b${random.between(1, count - 1)}`;
    const blocks = Array.from(
      { length: count },
      (_, index) => `b${index}: ${random.chance(0.1) ? 'ret void' : `br i1 %c, ${label()}, ${label()}`}`,
    );
    const { fn, analyses } = subjectOf(`define void @f(i1 %c) {\n${blocks.join('\n')}\n}`);
    const tree = analyses.get(dominatorTree);
    const reachable = [...reachedWithout(fn.entry)];
    expect(fn.blocks.filter((block) => tree.isReachable(block)).length).toBe(reachable.length);
    for (const block of reachable) {
      const spared = reachedWithout(fn.entry, block);
      const names = (accepts: (other: BasicBlock) => boolean): string[] =>
        reachable.filter(accepts).map(({ name }) => name);
      expect(names((other) => tree.blockDominates(block, other))).toEqual(names((other) => !spared.has(other)));
      const parent = tree.immediateDominator(block);
      const above = names((other) => other !== block && tree.blockDominates(other, block));
      expect(names((other) => parent !== undefined && tree.blockDominates(other, parent))).toEqual(above);
      const partner = random.pick(reachable);
      const common = tree.nearestCommonDominator(block, partner) as BasicBlock;
      const aboveBoth = names((other) => tree.blockDominates(other, block) && tree.blockDominates(other, partner));
      expect(names((other) => tree.blockDominates(other, common))).toEqual(aboveBoth);
      expect(
        tree
          .children(block)
          .map(({ name }) => name)
          .sort(),
      ).toEqual(names((other) => tree.immediateDominator(other) === block).sort());
    }
  }
});

test('a long chain of blocks does not exhaust the stack', () => {
  const blocks = Array.from(
    { length: 20_000 },
    (_, index) => `b${index + 1}: br i1 %c, label %b${index + 2}, label %b1`,
  );
  const { fn, analyses } = subjectOf(
    `define void @f(i1 %c) {\nbr label %b1\n${blocks.join('\n')}\nb20001: ret void\n}`,
  );
  expect(analyses.get(dominatorTree).immediateDominator(fn.blocks[20_001])?.name).toBe('b20000');
});

test("an invoke's result exists on its normal edge alone", () => {
  const { analyses, value } = subjectOf(`
    define i32 @f() personality ptr @g {
      %called = invoke i32 @g() to label %normal unwind label %pad
    normal:
      %first = add i32 %called, 1
      %second = add i32 %first, 1
      ret i32 %second
    pad:
      %caught = landingpad i32 cleanup
      ret i32 %caught
    }
    declare i32 @g()`);
  const dominates = (from: string, to: string): boolean =>
    analyses.get(dominatorTree).dominates(value(from), value<Instruction>(to));
  expect([dominates('called', 'first'), dominates('first', 'second')]).toEqual([true, true]);
  expect([dominates('called', 'caught'), dominates('second', 'first'), dominates('first', 'first')]).toEqual([
    false,
    false,
    false,
  ]);
});

test("a phi's operand is used at the end of the block that it comes from", () => {
  const { analyses, value } = subjectOf(`define void @f() {
    entry: br label %loop
    loop: %count = phi i32 [ 0, %entry ], [ %next, %loop ]  %next = add i32 %count, 1  br label %loop
  }`);
  const [tree, next] = [analyses.get(dominatorTree), value('next')];
  expect([tree.dominates(next, value('count')), tree.dominatesUse(next, next.uses[0])]).toEqual([false, true]);
});

test.each([
  ['nothing', [true, true, true]],
  ['instructions', [true, false, false]],
  ['control-flow', [false, false, false]],
] as const)('a change of %s keeps just the analyses that it cannot affect', (change, kept) => {
  const { analyses } = subjectOf('define void @f() { ret void }');
  const results = (): unknown[] => [analyses.get(dominatorTree), analyses.get(assumptions), analyses.get(valueFacts)];
  const before = results();
  analyses.invalidate(change);
  expect(results().map((result, index) => result === before[index])).toEqual(kept);
});
