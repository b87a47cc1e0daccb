/** Undoes unrolling, so that neighbouring elements become neighbouring lanes and need no shuffles. */
import { closeLoop, ensurePreheader, eraseDeadCode, Expander, type Loop } from '@defuse/analysis';
import { Builder, constantInt, integerType, MemoryInst, type PhiInst, type Value } from '@defuse/ir';
import { type Copies, inductionOf } from './copies';
import { Lanes } from './execution/lanes';

/** The rolled loop is in place and the unrolled one cannot be reached, until one of them is chosen. */
export interface Rerolled {
  readonly loop: Loop;
  keep(): void;
  undo(): void;
}

export function reroll({
  factor,
  backedges,
  blocks,
  first,
  carried,
  alignments,
  leaving,
  evolution,
}: Copies): Rerolled {
  const { loop } = evolution;
  const unrolled = loop.header;
  const fn = unrolled.parent!;
  const inductions = new Map(
    loop.instructions.map((instruction) => [instruction as Value, inductionOf(instruction, evolution)]),
  );
  const preheader = ensurePreheader(loop);
  closeLoop(loop);
  const [exit] = loop.exitBlocks;
  const entry = fn.addBlock('rolled.ph', { before: unrolled });
  const rolledBlocks = new Map(blocks.map((block) => [block, fn.addBlock('rolled', { before: unrolled })]));
  const [header, latch] = [blocks[0], blocks.at(-1)!].map((block) => rolledBlocks.get(block)!);
  const [before, builder] = [entry, header].map((block) => Builder.before(loop.latch!.terminator!).atEnd(block));
  const expander = new Expander(before);
  const lanes = new Lanes(1);

  const counter = (start: Value, step: bigint): PhiInst => {
    const phi = builder.phi(start.type, 'rolled.index');
    return phi.addIncoming(start, entry).addIncoming(builder.add(phi, step), latch);
  };
  const rolled = new Map<Value, Value>(rolledBlocks);
  const valueOf = (value: Value): Value => {
    const induction = inductions.get(value);
    if (induction && !rolled.has(value)) {
      const offset = counter(expander.expand(induction.start), induction.step.signed! / BigInt(factor));
      rolled.set(value, induction.base ? lanes.offsetPointer(builder, induction.base, offset, value.type) : offset);
    }
    return rolled.get(value) ?? value;
  };
  for (const phi of carried.keys())
    rolled.set(phi, builder.phi(phi.type, phi.name).addIncoming(phi.incomingFor(preheader)!, entry));
  const branches = blocks.slice(0, -1).map(({ terminator }) => terminator!);
  // The inductions come first, since they belong in the header.
  for (const value of [...[...first, ...branches].flatMap(({ operands }) => operands), ...carried.values()])
    valueOf(value);
  const trips = counter(constantInt(integerType(backedges.bits), 0), 1n);
  for (const instruction of [...first, ...branches]) {
    const copy = rolledBlocks.get(instruction.parent!)!.append(instruction.clone(valueOf));
    copy.attachments = copy.attachments.filter(({ kind }) => kind === 'dbg' || kind === 'tbaa');
    if (copy instanceof MemoryInst) copy.align = alignments.get(instruction);
    rolled.set(instruction, copy);
  }
  for (const [phi, next] of carried) (rolled.get(phi) as PhiInst).addIncoming(valueOf(next), latch);
  const last = expander.expand(backedges.plus(1n).times(BigInt(factor)).minus(1n));
  const isLast = builder.atEnd(latch).icmp('eq', trips, last);
  builder.condBr(isLast, exit, header).setMetadata('llvm.loop', loop.metadata);

  for (const phi of exit.phis) {
    const value = phi.incomingFor(loop.latch!)!;
    const induction = inductions.get(value);
    const final =
      induction && lanes.valueAfter(before, expander, induction, backedges.resize(induction.step.bits), value.type);
    phi.addIncoming(final ?? valueOf(leaving.get(value) ?? value), latch);
  }
  before.br(header);
  eraseDeadCode(entry.instructions);
  preheader.terminator!.replaceOperand(unrolled, entry);
  return {
    loop: loop.rewrittenAs([...rolledBlocks.values()]),
    keep: () => fn.eraseBlocks(loop.blocks),
    undo() {
      preheader.terminator!.replaceOperand(entry, unrolled);
      fn.eraseBlocks([...rolledBlocks.values(), entry]);
    },
  };
}
