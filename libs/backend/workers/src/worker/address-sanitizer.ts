/** Prepares a unit for AddressSanitizer's pass, and takes back what the pass adds to every module. */
import { SLOT_NAME } from '@defuse/units';
import type { Handle, Library } from './c-api';

const NO_NAME = Buffer.from(`~${'0'.repeat(16)}`);

/** The pass describes a frame by the names of its slots. Those that LLVM made have only a tag. */
export function nameSlots({ api }: Library, context: Handle, module: Handle): void {
  api.ContextSetDiscardValueNames(context, 0);
  const kind = api.GetMDKindIDInContext(context, SLOT_NAME, SLOT_NAME.length);
  for (let fn = api.GetFirstFunction(module); fn; fn = api.GetNextFunction(fn)) {
    if (api.IsDeclaration(fn)) continue;
    for (let at = api.GetFirstInstruction(api.GetEntryBasicBlock(fn)); at; at = api.GetNextInstruction(at)) {
      if (!api.IsAAllocaInst(at)) continue;
      const node = api.GetMetadata(at, kind);
      const length: [number] = [NO_NAME.length];
      const name = node ? api.GetMDString(api.GetOperand(node, 0), length) : NO_NAME;
      api.SetValueName2(at, name, length[0]);
    }
  }
  api.ContextSetDiscardValueNames(context, 1);
}

/** Reports say that a variable is defined in the module of this name. */
export function nameModule({ api }: Library, module: Handle): void {
  const length: [number] = [0];
  api.SetModuleIdentifier(module, api.GetSourceFileName(module, length), length[0]);
}

/** The object needs one constructor, which is the data's. A function's unit has no such lists of its own. */
export function dropConstructor({ api }: Library, module: Handle): void {
  for (const name of ['llvm.global_ctors', 'llvm.used']) {
    const list = api.GetNamedGlobal(module, name);
    if (list) api.DeleteGlobal(list);
  }
}
