/** LLVM's verifier knows rules that ours does not, such as the signatures of intrinsics. It sees what each plugin made. */
import { type Violation, SUPPORTED_LLVM, targetOf } from '@defuse/workers';
import type { PassStage } from '@defuse/plugins';
import type { Compilation } from './compilation';
import { Workers } from './workers';
import { UserError } from './result';

async function violationIn(
  unit: string,
  { context, invocation, toolchain, signal }: Compilation,
): Promise<Violation | null> {
  const { pool } = Workers.of(context);
  pool.register(toolchain);
  const job = { stage: 'verify', subject: invocation.input, target: targetOf(invocation, toolchain), unit } as const;
  // Where the worker fails, the compile that follows has the last word.
  const result = await pool.run([job], signal)[0].catch(() => undefined);
  return result ? (JSON.parse(result.bytes.toString()) as Violation | null) : null;
}

export function checkedStages(compilation: Compilation): PassStage[] {
  const {
    pipeline,
    toolchain: { library, major },
  } = compilation;
  const canVerify = library !== undefined && major >= SUPPORTED_LLVM.oldest && major <= SUPPORTED_LLVM.newest;
  return pipeline.stages.map((stage) => {
    if (stage.plugin === undefined || !canVerify) return stage;
    const run: PassStage['run'] = async (text) => {
      const result = await stage.run(text);
      const violation = result.text === text ? null : await violationIn(result.text, compilation);
      if (!violation || (await violationIn(text, compilation))) return result;
      const subject = violation.functionName === undefined ? 'the module' : `@${violation.functionName}`;
      throw new UserError(
        `pass '${stage.name}' of the plugin ${stage.plugin} broke ${subject}, says LLVM: ${violation.message}`,
      );
    };
    return { ...stage, run };
  });
}
