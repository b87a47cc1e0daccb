/** Takes clang's own pipeline for the user's flags, and cuts it into the two halves that run on units. */
import { dirname, join } from 'node:path';
import type { Invocation, Toolchain } from '@defuse/driver';
import type { Scope } from '@defuse/graph';
import type { Inputs } from '@defuse/inputs';
import { runProgram } from '@defuse/sys';
import { Unsplittable } from '@defuse/units';

export interface LlvmPipeline {
  readonly simplify: string;
  readonly generate: string;
}

/** They change signatures or linkage, or take what a unit shows for the whole module. */
const WHOLE_MODULE =
  /^(?:ipsccp|globalopt|deadargelim|argpromotion|called-value-propagation|openmp-opt|openmp-opt-cgscc|rpo-function-attrs|constmerge|cg-profile|verify|print|require<globals-aa>|recompute-globalsaa|function\(invalidate<aa>\))(?:<.*>)?$/;

function splitPasses(pipeline: string): string[] {
  const passes = [''];
  let depth = 0;
  for (const character of pipeline) {
    depth += '(<'.includes(character) ? 1 : ')>'.includes(character) ? -1 : 0;
    if (character === ',' && depth === 0) passes.push('');
    else passes[passes.length - 1] += character;
  }
  return passes;
}

function forUnits(pipeline: string): string[] {
  return splitPasses(pipeline)
    .filter((pass) => !WHOLE_MODULE.test(pass))
    .map((pass) =>
      pass.replace(
        /^((?:cgscc|devirt<\d+>)\()(.*)\)$/,
        (_, head: string, inner: string) => `${head}${forUnits(inner).join()})`,
      ),
    );
}

export function cutPipeline(printed: string): LlvmPipeline {
  const passes = forUnits(printed);
  const cut = passes.indexOf('elim-avail-extern');
  // Before LLVM 15 the last step for coroutines comes in the second half. A unit takes it early.
  const cleanUp = passes.includes('coro-cleanup') || cut < 0 ? [] : ['function(coro-cleanup)'];
  const first = (cut < 0 ? passes : passes.slice(0, cut)).filter((pass) => pass !== 'globaldce');
  return {
    simplify: [...first, ...cleanUp, 'elim-avail-extern', 'globaldce'].join(),
    // Declarations reach the second half as the front end wrote them, so library functions are recognised again.
    generate: cut < 0 ? '' : ['inferattrs', ...passes.slice(cut + 1)].join(),
  };
}

async function printedByClang(invocation: Invocation, { env }: Inputs): Promise<string> {
  const args = [
    '-cc1',
    ...invocation.backEndFlags,
    '-emit-obj',
    '-mllvm',
    '-print-pipeline-passes',
    '-x',
    'ir',
    '-',
    '-o',
    '/dev/null',
  ];
  return (await runProgram(invocation.program, args, { env, input: '' })).stdout.toString();
}

/** Older versions of clang cannot print their pipeline, but their `opt` builds the same one. */
async function printedByOpt(invocation: Invocation, { program, major }: Toolchain, inputs: Inputs): Promise<string> {
  const opt = join(dirname(inputs.realPathOf(program) ?? program), 'opt');
  if (!inputs.stamp(opt))
    throw new Unsplittable(`clang ${major} needs its opt beside it (on Debian: apt install llvm-${major})`);
  const { level } = invocation;
  const unrolls =
    !invocation.has('-fno-unroll-loops') && (invocation.has('-funroll-loops') || !['0', '1'].includes(level));
  const args = [
    ...invocation.values('-mllvm'),
    '-print-pipeline-passes',
    `-passes=default<O${level}>`,
    '-disable-output',
  ];
  const printed = (await runProgram(opt, args, { env: inputs.env, input: '' })).stdout.toString();
  const forcedOnly = (on: boolean, what: string): string => `${on ? 'no-' : ''}${what}-forced-only;`;
  const tuned = printed
    .replace(
      /loop-vectorize<[^>]*>/,
      `loop-vectorize<${forcedOnly(unrolls, 'interleave')}${forcedOnly(invocation.has('-vectorize-loops'), 'vectorize')}>`,
    )
    .replace(
      /(?:slp-vectorizer,)?(vector-combine,instcombine,loop-unroll)/,
      `${invocation.has('-vectorize-slp') ? 'slp-vectorizer,' : ''}$1`,
    );
  return unrolls ? tuned : tuned.replace(/,loop-unroll(?:-full|<[^>]*>)/g, '');
}

export async function findLlvmPipeline(
  invocation: Invocation,
  toolchain: Toolchain,
  scope: Scope,
): Promise<LlvmPipeline> {
  const run = async ({ inputs }: Scope): Promise<LlvmPipeline> => {
    const byClang = toolchain.major > 16 ? await printedByClang(invocation, inputs) : '';
    const printed = (byClang || (await printedByOpt(invocation, toolchain, inputs))).trim();
    if (!printed.includes('inline')) throw new Unsplittable('the compiler did not print its pipeline');
    const { simplify, generate } = cutPipeline(printed);
    // From LLVM 19 on, code generation itself adds the calls to `mcount`.
    if (!invocation.has('-pg') || toolchain.major >= 19) return { simplify, generate };
    const profiling = 'function(ee-instrument<post-inline>)';
    return { simplify, generate: generate === '' ? profiling : `${generate},${profiling}` };
  };
  return (await scope.ask({ name: 'LLVM pipeline', given: [toolchain.identity, invocation.backEndFlags], run })).value;
}
