/** What the page is given. All of it is plain data, and every string in it is shown as text. */
import type { FunctionExplanation } from './explain-function';

export interface BuildRow {
  readonly endedAt: number;
  readonly ms: number;
  readonly savedMs: number;
  readonly files: number;
  readonly failed: number;
  /** In functions. A file that is compiled whole counts as one. */
  readonly hits: number;
  readonly misses: number;
}

export interface FileRow {
  readonly input: string;
  /** Of its last build. */
  readonly summary: string;
}

/** A function, a file's data, or with `isFile` a file whose functions are not known. */
export interface FunctionRow {
  readonly name: string;
  readonly demangled?: string;
  /** An index into `files`. */
  readonly file: number;
  readonly ms: number;
  /** By the last edit. */
  readonly rebuilt?: true;
  readonly isFile?: true;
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
  /** Tells one state of the history from the next. */
  readonly revision: string;
  readonly folder: string;
  readonly builds: readonly BuildRow[];
  readonly files: readonly FileRow[];
  /** The costliest first. */
  readonly functions: readonly FunctionRow[];
  /** How many of the cheapest are not in `functions`. */
  readonly omitted: number;
  /** The last build that compiled anything. */
  readonly lastEdit?: {
    readonly endedAt: number;
    readonly lines: readonly { readonly input: string; readonly summary: string; readonly because?: string }[];
    readonly ripple: Ripple;
    readonly timeline: Timeline;
  };
}

/** A written page holds its functions' details in gzipped blocks, each an object of these by row. */
export type FunctionDetail = FunctionExplanation;
