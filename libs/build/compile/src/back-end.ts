/** Gathers what the stages need of the compiler, the passes and the workers. */
import type { Clang, Toolchain } from '@defuse/driver';
import { keyOf } from '@defuse/graph';
import type { Pipeline } from '@defuse/plugins';
import { findLlvmPipeline, type BackEnd } from '@defuse/stages';
import { CODE_IDENTITY } from '@defuse/sys';
import { addressSanitizerOf, targetOf } from '@defuse/workers';
import { checkedPasses } from './checked-passes';
import type { Workers } from './workers';

export async function backEndFor(
  clang: Clang,
  toolchain: Toolchain,
  pipeline: Pipeline,
  workers: Workers,
): Promise<BackEnd> {
  const { invocation, scope } = clang;
  const llvmPipeline = await findLlvmPipeline(invocation, toolchain, scope);
  const target = targetOf(invocation, toolchain);
  const flags = keyOf(
    llvmPipeline.simplify,
    llvmPipeline.generate,
    ...invocation.backEndFlags,
    ...target.llvmOptions,
  ).slice(0, 32);
  return {
    settings: `tool\tdefuse\t${CODE_IDENTITY}\ntool\tcompiler\t${toolchain.identity}\ntool\tflags\t${flags}\n`,
    target,
    llvmPipeline,
    addressSanitizer: addressSanitizerOf(invocation, toolchain.major),
    passes: checkedPasses(pipeline, clang, toolchain, workers.pool),
    executor: await workers.executorFor(toolchain),
  };
}
