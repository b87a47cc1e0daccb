/** Compiles a file in one piece with the real compiler, through IR where passes were asked for. */
import { runCompiler, runOnSource, type Compilation } from './compilation';
import type { Built } from './function-level';

/** LLVM's loop transformations wait until our passes have seen the loops. */
const LOOPS_LEFT_ALONE = /^-(?:vectorize-(?:loops|slp)|funroll-loops)$/;

export async function compileWhole(compilation: Compilation, reason: string): Promise<Built> {
  const { invocation, pipeline } = compilation;
  const summary = { mode: 'whole-file', reason, functions: null } as const;
  if (pipeline.stages.length === 0) {
    const { output, diagnostics, inputs } = await runOnSource(compilation, invocation.action);
    return { object: output, diagnostics, inputs, summary };
  }
  // Instrumentation is part of LLVM's pipeline, which then must run only once.
  const runsOnce =
    invocation.action === '-emit-llvm' || invocation.options.some(({ meaning }) => /unknown|whole/.test(meaning.kind));
  const loopsWait =
    !runsOnce ||
    (invocation.action === '-emit-llvm' && pipeline.stages.some(({ name }) => name.startsWith('loop-vectorize')));
  const first = loopsWait ? invocation.without(({ name }) => LOOPS_LEFT_ALONE.test(name)) : invocation;
  // -fno-unroll-loops would mark every loop as one that must never be unrolled or interleaved.
  const extra = loopsWait ? ['-mllvm', '-unroll-runtime=false', '-mllvm', '-unroll-allow-partial=false'] : [];
  const { output, diagnostics, inputs } = await runOnSource({ ...compilation, invocation: first }, '-emit-llvm', extra);
  const { checkedStages } = await import('./checked-stages');
  let text = output.toString();
  for (const stage of checkedStages(compilation)) ({ text } = await stage.run(text));
  if (invocation.action === '-emit-llvm') return { object: Buffer.from(text), diagnostics, inputs, summary };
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
  const { stdout, stderr } = await runCompiler(compilation, args, text);
  return { object: stdout, diagnostics: Buffer.concat([diagnostics, stderr]), inputs, summary };
}
