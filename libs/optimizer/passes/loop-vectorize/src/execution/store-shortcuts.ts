/** Branches around a masked store when no lane or every lane is on, for targets where that store is slow. */
import {
  type BasicBlock,
  Builder,
  CallInst,
  type ConstantInt,
  constantInt,
  i32,
  integerType,
  MetadataNode,
  type VectorType,
} from '@defuse/ir';

export function addStoreShortcuts(body: BasicBlock): void {
  const stores = body.instructions.filter(
    (store) => store instanceof CallInst && store.isIntrinsic('llvm.masked.store'),
  ) as CallInst[];
  // From the last, so that each split moves only the instructions up to the store after it.
  for (const store of stores.reverse()) {
    const { args } = store;
    const [value, pointer, mask] = [args[0], args[1], args.at(-1)!];
    const align = Number(
      args.length === 4 ? (args[2] as ConstantInt).value : store.argumentAttributes[1].get('align')!.value,
    );
    const builder = Builder.before(store);
    const head = store.parent!;
    const some = head.splitBefore(store, 'store.some');
    const rest = some.splitBefore(store.next!, 'store.continue');
    const all = head.parent!.addBlock('store.all', { after: some });
    const type = integerType((mask.type as VectorType).length);
    const lanes = builder.atEnd(head).bitcast(mask, type, 'lanes');
    const alike = head.parent!.addBlock('store.alike', { after: some });
    // The masked store gains nothing from the test, so it pays for one branch only, and that is not taken.
    builder
      .condBr(builder.icmp('ugt', builder.add(lanes, 1), 1), some, alike)
      .setMetadata('prof', MetadataNode.of('branch_weights', constantInt(i32, 7), constantInt(i32, 1)));
    builder.atEnd(alike).condBr(builder.icmp('eq', lanes, 0), rest, all);
    builder.atEnd(some).br(rest);
    builder.atEnd(all).store(value, pointer, align).attachments = store.attachments;
    builder.br(rest);
  }
}
