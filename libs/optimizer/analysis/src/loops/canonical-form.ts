/** Gives a loop a preheader, one latch, exits of its own, loop-closed SSA form and an exit test at the bottom. */
import { type BasicBlock, BranchInst, PhiInst, type Value } from '@defuse/ir';
import { guardAlong, type Loop } from './loop';

/** Whether every edge into and out of the loop can be split. */
export function canCanonicalize(loop: Loop): boolean {
  const branchesPlainly = ({ terminator }: BasicBlock): boolean =>
    terminator?.opcode === 'br' || terminator?.opcode === 'switch';
  const entersPlainly = (block: BasicBlock): boolean => branchesPlainly(block) || block.terminator?.opcode === 'invoke';
  const { header } = loop;
  if (header.isAddressTaken || header.firstInsertionPoint !== header.firstNonPhi) return false;
  return header.predecessors.every(entersPlainly) && [...loop.blocks].every(branchesPlainly);
}

/** Leads the edges from `sources` to `target` through a new block. */
function funnel(target: BasicBlock, sources: readonly BasicBlock[], name: string): BasicBlock {
  const block = target.parent!.addBlock(name, { before: target });
  for (const phi of target.phis) {
    const values = sources.map((source) => phi.incomingFor(source)!);
    let merged = values[0];
    if (values.some((value) => value !== merged)) {
      const inner = block.append(new PhiInst(phi.type));
      sources.forEach((source, index) => inner.addIncoming(values[index], source));
      merged = inner;
    }
    for (const source of sources) phi.removeIncoming(source);
    phi.addIncoming(merged, block);
  }
  for (const source of sources) source.terminator!.replaceOperand(target, block);
  block.append(new BranchInst(target)).debugLocation = sources[0].terminator!.debugLocation;
  return block;
}

export function ensurePreheader(loop: Loop): BasicBlock {
  const { header } = loop;
  return (
    loop.preheader ??
    funnel(
      header,
      header.predecessors.filter((block) => !loop.contains(block)),
      'preheader',
    )
  );
}

export function ensureSingleLatch(loop: Loop): BasicBlock {
  if (loop.latch) return loop.latch;
  const { header, metadata, latches } = loop;
  const latch = funnel(
    header,
    header.predecessors.filter((block) => loop.contains(block)),
    'backedge',
  );
  header.parent!.placeBlock(latch, { after: latches.at(-1) });
  for (const block of latches) block.terminator!.setMetadata('llvm.loop', undefined);
  latch.terminator!.setMetadata('llvm.loop', metadata);
  loop.blocks.add(latch);
  return latch;
}

/** The loop must have one exit block. Afterwards only the loop branches to it, and only its phis use the loop's values. */
export function closeLoop(loop: Loop): void {
  let [exit] = loop.exitBlocks;
  const inside = exit.predecessors.filter((block) => loop.contains(block));
  if (inside.length < exit.predecessors.length) exit = funnel(exit, inside, 'loopexit');
  for (const definition of loop.instructions) {
    const outside = definition.uses.filter(
      ({ user, index }) => !loop.contains(user instanceof PhiInst ? user.blocks[index] : user),
    );
    if (outside.length === 0) continue;
    const phi = exit.insert(new PhiInst(definition.type), exit.first);
    phi.name = definition.name ? `${definition.name}.lcssa` : 'lcssa';
    for (const { user, index } of outside) user.setOperand(index, phi);
    for (const source of exit.predecessors) phi.addIncoming(definition, source);
  }
}

/**
 * Moves the only exit test from the top of the loop to its bottom, and guards the loop with a copy. Gives the new
 * loop, or undefined for a loop of another shape. The header's instructions must be safe to duplicate.
 */
export function rotate(loop: Loop): Loop | undefined {
  const { header, latch, exitingBlocks, metadata } = loop;
  const branch = header.terminator!;
  const body = header.successors.find((block) => loop.contains(block))!;
  const leavesOnlyAtTop = exitingBlocks.length === 1 && exitingBlocks[0] === header && header !== latch;
  if (!latch || !leavesOnlyAtTop || branch.opcode !== 'br' || body.predecessors.length > 1) return undefined;
  const preheader = ensurePreheader(loop);
  closeLoop(loop);
  preheader.terminator!.erase();
  const { phis, instructions } = header;
  const copies = new Map<Value, Value>(phis.map((phi) => [phi, phi.incomingFor(preheader)!]));
  const onEntry = (value: Value): Value => copies.get(value) ?? value;
  for (const instruction of instructions.slice(phis.length))
    copies.set(instruction, preheader.append(instruction.clone(onEntry)));
  for (const phi of header.successors.flatMap((block) => block.phis))
    phi.addIncoming(onEntry(phi.incomingFor(header)!), preheader);
  header.removePredecessor(preheader);
  for (const instruction of instructions) {
    const later = instruction.uses.filter(
      ({ user, index }) => (user instanceof PhiInst ? user.blocks[index] : user.parent) !== header,
    );
    if (later.length === 0) continue;
    const merged = body.insert(new PhiInst(instruction.type), body.firstNonPhi);
    for (const { user, index } of later) user.setOperand(index, merged);
    merged.addIncoming(onEntry(instruction), preheader).addIncoming(instruction, header);
  }
  for (const phi of phis) phi.replaceWith(phi.operands[0]);
  latch.terminator!.setMetadata('llvm.loop', undefined);
  branch.setMetadata('llvm.loop', metadata);
  header.parent!.placeBlock(header, { after: latch });
  return loop.rewrittenAs([...loop.blocks].slice(1).concat(header), guardAlong(preheader, body, loop.guard));
}
