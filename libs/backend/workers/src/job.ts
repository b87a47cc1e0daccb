/** Everything about the machine and the toolchain that shapes a stage's result. It holds no path. */
export interface Target {
  /** The identity of the libLLVM that must run the job. */
  readonly toolchain: string;
  /** `-mllvm` options and those of the target machine, which are global to a process. */
  readonly llvmOptions: readonly string[];
  readonly triple: string;
  readonly cpu: string;
  readonly features: string;
  readonly codeGenLevel: 0 | 1 | 2 | 3;
  readonly relocation: string;
  readonly codeModel: string;
}

interface JobBase {
  /** The function, for messages. */
  readonly subject: string;
  /** Jobs with one key give one result. */
  readonly key?: string;
  readonly target: Target;
}

/** Gives a `Piece` and its summary, as `encodeSimplified` writes them. */
export interface SimplifyJob extends JobBase {
  readonly stage: 'simplify';
  readonly unit: string;
  readonly pipeline: string;
  /** The definitions that the unit is for. */
  readonly roots: readonly string[];
  /** The functions that are there only to be inlined. */
  readonly imports: readonly string[];
  /** Those that are not simplified, and are inlined before anything else. */
  readonly wrappers: readonly string[];
  /** All globals that the unit took from its module. */
  readonly known: readonly string[];
}

/** Gives an ELF object. */
export interface GenerateJob extends JobBase {
  readonly stage: 'generate';
  readonly unit: string;
  readonly pipeline: string;
  /** AddressSanitizer's pass, which runs after the pipeline. */
  readonly sanitizer?: { readonly pass: string; readonly isData: boolean };
}

/** Gives the module as text, without value names. */
export interface PrintJob extends JobBase {
  readonly stage: 'print';
  readonly bitcode: Uint8Array;
}

/** Gives the JSON of a `Violation`, or of null. */
export interface VerifyJob extends JobBase {
  readonly stage: 'verify';
  readonly unit: string;
}

export interface Violation {
  readonly functionName?: string;
  readonly message: string;
}

/** Plain data, so that it can cross a process or a network. */
export type Job = SimplifyJob | GenerateJob | PrintJob | VerifyJob;

export interface JobResult {
  readonly bytes: Buffer;
  readonly ms: number;
  /** Who ran it, for the timeline. */
  readonly worker: string;
  /** It was run for another request, which asked first. */
  readonly isShared?: boolean;
}

export interface Executor {
  /** One promise for each job. Jobs that have not begun when `signal` fires are rejected with its reason. */
  run(jobs: readonly Job[], signal?: AbortSignal): Promise<JobResult>[];
}

/** A stage gave no result that can be trusted. The file is then compiled whole. */
export class JobFailure extends Error {
  constructor(
    /** `diagnostic`: LLVM had a warning or an error for the user. `rejected`: it could not read the job. */
    readonly kind: 'diagnostic' | 'rejected' | 'crash' | 'hang' | 'unavailable',
    readonly subject: string,
    message: string,
  ) {
    super(message);
  }
}
