/** From the source to an indexed module. */
import { indexWithDebugInfo, type DebugTable } from '@defuse/debug-info';
import { targetOf } from '@defuse/llvm';
import { scanModule, type Module } from '@defuse/units';
import { runOnSource, type Compilation } from './compilation';
import type { Inputs } from './inputs';

export interface FrontEndResult {
  readonly module: Module;
  readonly debug?: DebugTable;
  readonly diagnostics: Buffer;
  readonly inputs: Inputs;
}

/** `accepts` sees what the compiler read, and may end the work here by returning false. */
export async function runFrontEnd(compilation: Compilation, accepts: (inputs: Inputs) => boolean): Promise<FrontEndResult | undefined> {
  const { invocation, toolchain, context, signal } = compilation;
  const isIr = invocation.language === 'ir';
  const extra = ['-disable-llvm-passes', ...(isIr ? [] : ['-discard-value-names'])];
  const { output, diagnostics, inputs } = await runOnSource(compilation, isIr ? '-emit-llvm-bc' : '-emit-llvm', extra);
  if (!accepts(inputs)) return undefined;
  let text = output;
  if (isIr) {
    // The index needs LLVM's own layout and no value names, and clang keeps the names of IR that it is given.
    const job = { stage: 'print', subject: invocation.input, target: targetOf(invocation, toolchain), bitcode: output } as const;
    text = (await context.pool.run([job], signal)[0]).bytes;
  }
  return { ...indexWithDebugInfo(scanModule(text.toString('latin1'))), diagnostics, inputs };
}
