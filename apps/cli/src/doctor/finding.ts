export interface Finding {
  readonly check:
    | 'settings'
    | 'origin'
    | 'server'
    | 'tracer'
    | 'compiler'
    | 'libLLVM'
    | 'linker'
    | 'cache'
    | 'remote'
    | 'queue'
    | 'project';
  /** A `warning` costs nothing yet. A `problem` makes builds fail, or loses what Defuse is for. */
  readonly status: 'ok' | 'skipped' | 'warning' | 'problem';
  readonly detail: string;
  /** How to mend it. */
  readonly fix?: string;
}
