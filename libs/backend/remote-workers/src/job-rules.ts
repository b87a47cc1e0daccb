/**
 * Which jobs a worker runs. LLVM can be told to read and write files and to start programs through its options, through
 * some passes and through assembly, so each of the three is held to what an ordinary compile needs.
 */
import { isMachineOption, type Job } from '@defuse/workers';
import type { RemoteJob } from './protocol';

/** Options that take a number or a truth value, and only tune or switch the generated code. */
const tuningOptions = new Set([
  'inline-threshold',
  'inlinedefault-threshold',
  'locally-hot-callsite-threshold',
  'inlinehint-threshold',
  'unroll-threshold',
  'unroll-count',
  'unroll-runtime',
  'force-vector-width',
  'force-vector-interleave',
  'vectorize-loops',
  'vectorize-slp',
  'interleave-loops',
  'treat-scalable-fixed-error-as-warning',
]);

function isTuningOption(option: string): boolean {
  return tuningOptions.has(/^--?([\w-]+)(?:=(?:\d+|true|false))?$/.exec(option)?.[1] ?? '');
}

export function passNamesIn(pipeline: string): string[] {
  return pipeline
    .replace(/<[\w;=-]*>/g, '')
    .split(/[(),]/)
    .filter(Boolean);
}

/** Why no worker would take the job, or undefined. A build keeps such jobs to itself. */
export function reasonToStayLocal(job: Job): string | undefined {
  if (job.stage !== 'simplify' && job.stage !== 'generate') return 'it is no compile stage';
  if (job.stage === 'generate' && job.sanitizer) return 'it has the pass of a sanitizer';
  const option = job.target.llvmOptions.find((each) => !isTuningOption(each) && !isMachineOption(each));
  if (option !== undefined) return `it has the LLVM option ${option}`;
  // Assembler macros can spell `.incbin` in endless ways. LLVM's lexer needs no space before the keyword.
  return /asm(?!\w)/.test(job.unit) ? 'it holds assembly' : undefined;
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);

function isWellFormed(job: Partial<RemoteJob> | null): job is RemoteJob {
  if (!job?.target) return false;
  const { triple, cpu, features, relocation, codeModel, codeGenLevel, llvmOptions } = job.target;
  return (
    [job.subject, job.unit, job.pipeline].every(isText) &&
    [triple, cpu, features, relocation, codeModel].every((word) => isText(word) && /^[\w.,+-]*$/.test(word)) &&
    [0, 1, 2, 3].includes(codeGenLevel) &&
    isTexts(llvmOptions) &&
    (job.stage !== 'simplify' || [job.roots, job.imports, job.wrappers, job.known].every(isTexts))
  );
}

export interface Abilities {
  readonly toolchain: string;
  /** The passes of this toolchain's own pipelines, at any optimisation level. */
  readonly passNames: ReadonlySet<string>;
}

/** Why this worker does not run what came off the queue, or undefined. */
export function reasonToRefuse(data: unknown, { toolchain, passNames }: Abilities): string | undefined {
  const job = data as Partial<RemoteJob> | null;
  if (!isWellFormed(job)) return 'it is malformed';
  if (job.target.toolchain !== toolchain) return 'it is for another toolchain';
  const pass = passNamesIn(job.pipeline).find((name) => !passNames.has(name));
  return pass === undefined ? reasonToStayLocal(job) : `the pass ${pass} is in none of this toolchain's pipelines`;
}
