/** What the page is given. All of it is plain data, and every string in it is shown as text. */
import type { AgainstClang } from './against-clang';
import type { FileExplanation } from './explain-build';
import type { FunctionExplanation } from './explain-function';
import type { Failure } from './history';
import type { WholeFiles } from './whole-files';

export type { AgainstClang, Failure, WholeFiles };

export interface BuildRow {
  readonly endedAt: number;
  readonly ms: number;
  readonly againstClang: AgainstClang | null;
  readonly files: number;
  readonly failed: number;
  /** In functions. A file that is compiled whole counts as one. */
  readonly hits: number;
  readonly misses: number;
}

export interface FileRow {
  /** Is the same in every build. With a function's name, it finds that function again. */
  readonly id: string;
  readonly input: string;
  /** Of its last build. */
  readonly summary: string;
  readonly isWhole?: true;
  /** Why its output is not kept, where it is not. */
  readonly uncached?: string;
}

/**
 * - `failed`: its file fails now. What is known of it comes from the last good build.
 * - `rebuilt`: by the last edit.
 * - `compiled`: by its file's last build, which came before the last edit.
 * - `hit`: its file's last build took it from the cache.
 */
export type RowState = 'failed' | 'rebuilt' | 'compiled' | 'hit';

/** A function, a file's data, or with `isFile` a file whose functions are not known. */
export interface FunctionRow {
  readonly name: string;
  readonly demangled?: string;
  /** An index into `files`. */
  readonly file: number;
  readonly ms: number;
  readonly state: RowState;
  readonly isFile?: true;
  /** Its time is part of its callers'. */
  readonly isWithinCallers?: true;
}

export interface RippleNode {
  /** `recalled`: its inputs changed, but to a state that the cache knew. */
  readonly kind: 'cause' | 'rebuilt' | 'recalled' | 'spared';
  readonly label: string;
  readonly note: string;
  /** An index into `functions`. */
  readonly row?: number;
}

export interface Ripple {
  readonly nodes: readonly RippleNode[];
  /** From cause to effect. */
  readonly edges: readonly (readonly [from: number, to: number, label: string])[];
}

/** `what` is an index into `functions`, or a name. */
export type SpanRow = readonly [start: number, ms: number, stage: number, what: number | string];

export interface Timeline {
  readonly ms: number;
  readonly stages: readonly string[];
  readonly lanes: readonly { readonly name: string; readonly spans: readonly SpanRow[] }[];
}

export interface Overview {
  readonly folder: string;
  readonly builds: readonly BuildRow[];
  readonly failures: readonly Failure[];
  readonly wholeFiles: readonly WholeFiles[];
  readonly files: readonly FileRow[];
  /** The costliest first. */
  readonly functions: readonly FunctionRow[];
  /** How many of the cheapest are not in `functions`. */
  readonly omitted: number;
  /** The last build that did more than find its files as they were. Absent where no build is on record. */
  readonly lastEdit?: {
    readonly endedAt: number;
    /** Failures first. */
    readonly lines: readonly Pick<FileExplanation, 'input' | 'ok' | 'summary' | 'because'>[];
    readonly linesLeftOut: number;
    readonly ripple: Ripple;
    readonly timeline: Timeline;
  };
}

/** A written page holds its functions' details in gzipped blocks, each an object of these by row. */
export type FunctionDetail = FunctionExplanation;
