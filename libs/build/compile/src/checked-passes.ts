/** The passes of a compile, with what looks at their results. */
import type { Clang, Toolchain } from '@defuse/driver';
import type { PassStage, Pipeline } from '@defuse/plugins';
import type { PassStage as Stage } from '@defuse/stages';
import { UserError } from '@defuse/sys';
import { SUPPORTED_LLVM, targetOf, type LocalWorkers, type Violation } from '@defuse/workers';
import type { PassNotes } from './pass-notes';

export type CompileStage = Stage<PassNotes>;

/** LLVM's verifier knows rules that ours does not, such as the signatures of intrinsics. It sees what each plugin made. */
function verifiedPasses(
  pipeline: Pipeline,
  { invocation, scope }: Clang,
  toolchain: Toolchain,
  pool: LocalWorkers,
): PassStage[] {
  const { library, major } = toolchain;
  const canVerify = library !== undefined && major >= SUPPORTED_LLVM.oldest && major <= SUPPORTED_LLVM.newest;
  const violationIn = async (unit: string): Promise<Violation | null> => {
    pool.register(toolchain);
    const job = { stage: 'verify', subject: invocation.input, target: targetOf(invocation, toolchain), unit } as const;
    // Where the worker fails, the compile that follows has the last word.
    const result = await pool.run([job], scope.signal)[0].catch(() => undefined);
    return result ? (JSON.parse(result.bytes.toString()) as Violation | null) : null;
  };
  return pipeline.stages.map((stage) => {
    if (stage.plugin === undefined || !canVerify) return stage;
    const run: PassStage['run'] = async (text) => {
      const result = await stage.run(text);
      const violation = result.text === text ? null : await violationIn(result.text);
      if (!violation || (await violationIn(text))) return result;
      const subject = violation.functionName === undefined ? 'the module' : `@${violation.functionName}`;
      throw new UserError(
        `pass '${stage.name}' of the plugin ${stage.plugin} broke ${subject}, says LLVM: ${violation.message}`,
      );
    };
    return { ...stage, run };
  });
}

/** A counter-example is never cached. The other verdicts are, with the result. */
function withCheck(stage: PassStage): CompileStage {
  const run = async (text: string): Promise<PassNotes & { text: string }> => {
    const [result, { checkChange, spellChecks }] = [await stage.run(text), await import('@defuse/plugins')];
    const checks = result.text === text ? [] : await checkChange(stage.name, text, result.text);
    const failed = checks.filter(({ verdict }) => verdict === 'counter-example');
    if (failed.length > 0)
      throw new UserError(`pass '${stage.name}' changed what a function does\n${spellChecks(failed).trimEnd()}`);
    return { ...result, checks };
  };
  return { name: stage.name, identity: `${stage.identity} checked`, run };
}

export function checkedPasses(
  pipeline: Pipeline,
  clang: Clang,
  toolchain: Toolchain,
  pool: LocalWorkers,
): CompileStage[] {
  const verified = verifiedPasses(pipeline, clang, toolchain, pool);
  return pipeline.check ? verified.map(withCheck) : verified;
}
