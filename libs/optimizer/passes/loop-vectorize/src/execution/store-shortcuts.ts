/** Branches around a masked store when no lane or every lane is on, for targets where that store is slow. */
import {
  type BasicBlock,
  Builder,
  CallInst,
  type ConstantInt,
  constantInt,
  integerType,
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
    builder.switch(lanes, some).addCase(constantInt(type, 0), rest).addCase(constantInt(type, -1), all);
    builder.atEnd(some).br(rest);
    builder.atEnd(all).store(value, pointer, align).attachments = store.attachments;
    builder.br(rest);
  }
}
