/** Compiles a file in one piece with the real compiler, through IR where passes were asked for. */
import { CompileError, type Clang, type SourceRun, type Toolchain } from '@defuse/driver';
import type { Pipeline } from '@defuse/plugins';
import type { CompileStage } from './checked-passes';
import type { Fallback } from './fallback';
import type { PassNotes } from './pass-notes';
import type { Product } from './product';
import type { Services } from './services';

/** LLVM's loop transformations wait until our passes have seen the loops. */
const LOOPS_LEFT_ALONE = /^-(?:vectorize-(?:loops|slp)|funroll-loops)$/;

async function compileThroughPasses(
  clang: Clang,
  pipeline: Pipeline,
  passes: readonly CompileStage[],
): Promise<SourceRun> {
  const { invocation } = clang;
  // Instrumentation is part of LLVM's pipeline, which then must run only once.
  const runsOnce =
    invocation.action === '-emit-llvm' ||
    invocation.options.some(({ meaning }) => /unknown|whole|sanitizer/.test(meaning.kind));
  const loopsWait =
    !runsOnce || (invocation.action === '-emit-llvm' && passes.some(({ name }) => name.startsWith('loop-vectorize')));
  const first = loopsWait ? invocation.without(({ name }) => LOOPS_LEFT_ALONE.test(name)) : invocation;
  // -fno-unroll-loops would mark every loop as one that must never be unrolled or interleaved.
  const extra = loopsWait ? ['-mllvm', '-unroll-runtime=false', '-mllvm', '-unroll-allow-partial=false'] : [];
  const front = await clang.with({ invocation: first }).runOnSource('-emit-llvm', extra);
  let text = front.output.toString();
  const notes: PassNotes[] = [];
  for (const pass of passes) {
    const { text: made, ...said } = await pass.run(text);
    text = made;
    notes.push(said);
  }
  const told = await (await import('./pass-notes')).spellNotes(notes, pipeline, clang.cwd);
  const run = { ...front, diagnostics: Buffer.concat([front.diagnostics, told]) };
  if (invocation.action === '-emit-llvm') return { ...run, output: Buffer.from(text) };
  const flags = invocation.flags(({ meaning }) => meaning.kind !== 'front-end');
  const args = [
    '-cc1',
    ...flags,
    invocation.action,
    ...(runsOnce ? ['-disable-llvm-passes'] : []),
    '-o',
    '-',
    '-x',
    'ir',
    '-',
  ];
  // The assembler may read files too.
  const { status, stdout, stderr, reads } = await clang.runTraced(args, text);
  clang.scope.inputs.include(reads);
  if (status !== 0) throw new CompileError(stderr, status);
  return { ...run, output: stdout, diagnostics: Buffer.concat([run.diagnostics, stderr]) };
}

export async function compileWhole(
  clang: Clang,
  toolchain: Toolchain,
  pipeline: Pipeline,
  fallback: Fallback,
  services: Services,
): Promise<Product> {
  const { invocation, scope } = clang;
  if (fallback.advice) await services.warnOnce(fallback.advice);
  if (fallback.warning) services.warn(fallback.warning);
  if (fallback.isTransient || invocation.hasUnknownOption) scope.inputs.markVolatile('unknown');
  const { output, diagnostics, printed, dependencies, sources } =
    pipeline.stages.length === 0
      ? await clang.runOnSource(invocation.action)
      : await compileThroughPasses(
          clang,
          pipeline,
          (await import('./checked-passes')).checkedPasses(pipeline, clang, toolchain, (await services.workers()).pool),
        );
  const summary = { mode: 'whole-file', reason: fallback.reason, functions: null } as const;
  return { object: output, diagnostics, printed, dependencies, summary, making: { sources } };
}
