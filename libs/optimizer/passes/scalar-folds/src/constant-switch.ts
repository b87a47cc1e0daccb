import { defineFold, emptyBlock, refuse, type Rewriter } from '@defuse/analysis';
import { type BasicBlock, Constant, ConstantInt, m, SwitchInst } from '@defuse/ir';

/**
 * Mends the blocks that have lost an edge. Doing it now, and not when the round ends, lets a constant that a phi passes
 * on decide the next switch in the same round, so that a chain of switches takes linear time. Other
 * values must wait: in a loop that has just become unreachable, a phi's last operand may be computed from the phi.
 */
function mendBlocks(blocks: BasicBlock[], rewriter: Rewriter): void {
  for (let block = blocks.pop(); block; block = blocks.pop()) {
    rewriter.removedEdgeTo(block);
    if (!block.isUsed) {
      for (const successor of block.successors) blocks.push(successor);
      emptyBlock(block);
      continue;
    }
    for (const phi of block.phis) {
      const [first] = phi.operands;
      if (first instanceof Constant && phi.operands.every((value) => value === first)) rewriter.replace(phi, first);
    }
  }
}

/** A phi of one constant is that constant, which may decide a switch. */
export const constantPhi = defineFold({
  name: 'constant-phi',
  pattern: m.phi(),
  guard: ({ root: { operands } }) =>
    operands[0] instanceof Constant && operands.every((value) => value === operands[0]),
  rewrite: ({ root }) => root.operands[0],
});

/** `switch C` is a branch to the case for `C`, or to the default. */
export const constantSwitch = defineFold({
  name: 'constant-switch',
  pattern: m.instruction(),
  guard({ root }) {
    if (!(root instanceof SwitchInst) || !(root.condition instanceof Constant)) return false;
    if (!(root.condition instanceof ConstantInt)) return refuse('the condition is a constant whose value is not known');
    return root.cases.find(({ value }) => value === root.condition)?.block ?? root.defaultBlock;
  },
  rewrite({ root }, rewriter, taken) {
    const block = root.parent as BasicBlock;
    const dropped = root.successors;
    dropped.splice(dropped.indexOf(taken), 1);
    for (const successor of dropped) successor.removePredecessor(block);
    const branch = rewriter.builder.br(taken);
    branch.setMetadata('llvm.loop', root.getMetadata('llvm.loop'));
    rewriter.replace(root, branch);
    mendBlocks([...new Set(dropped)], rewriter);
    return root;
  },
});
