import type { Remark } from '@defuse/ir';

export interface StepReport {
  readonly pass: string;
  readonly identity: string;
  /** Absent where the cache had the result. `endedAt` is in milliseconds since 1970. */
  readonly run?: { readonly endedAt: number; readonly ms: number };
  /** The function afterwards, if the pass changed it. */
  readonly text?: string;
  readonly remarks: readonly Remark[];
}

export interface FunctionReport {
  readonly name: string;
  /** The unit that the first pass was given. */
  readonly unit: string;
  readonly steps: StepReport[];
}

/** Filled in by a run, for the build's history. */
export interface ModuleReport {
  /** Every function of the input, by name. */
  readonly texts: Map<string, { readonly text: string; readonly digest: string }>;
  /** Those that the file's memo did not cover. */
  readonly functions: Map<string, FunctionReport>;
}

export function reportOf({ functions }: ModuleReport, name: string, unit: string): FunctionReport {
  if (!functions.has(name)) functions.set(name, { name, unit, steps: [] });
  return functions.get(name) as FunctionReport;
}
