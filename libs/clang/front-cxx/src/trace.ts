/** Clang's time trace names each template that it instantiates, also where no code comes of that. */
import { Doubt } from '@defuse/c-source';

export interface Instantiation {
  /** Qualified, with its arguments, and without the places of unnamed types. */
  readonly name: string;
  readonly isFunction: boolean;
  readonly began: number;
  /** At the end of the file. */
  readonly isLate: boolean;
}

interface TraceEvent {
  readonly name: string;
  readonly ts: number;
  readonly args?: { readonly detail?: string };
}

/** The options that have this version of clang write the trace beside its `output`, and where that is. */
export function tracing(major: number, output: string): [options: string[], path: string] {
  const path = `${output}.json`;
  return [[major < 16 ? '-ftime-trace' : `-ftime-trace=${path}`, '-ftime-trace-granularity=0'], path];
}

/** In the order in which they ended. */
export function instantiationsIn(trace: Buffer | undefined): Instantiation[] {
  if (!trace) throw new Doubt('the compiler does not say what it instantiates');
  const { traceEvents } = JSON.parse(trace.toString()) as { traceEvents: TraceEvent[] };
  const end = traceEvents.findLast(({ name }) => name === 'PerformPendingInstantiations')?.ts ?? Infinity;
  return traceEvents.flatMap(({ name: kind, ts, args }) =>
    kind.startsWith('Instantiate')
      ? {
          name: args?.detail?.replace(/:\d+:\d+\)/g, ')') ?? '',
          isFunction: kind === 'InstantiateFunction',
          began: ts,
          isLate: ts >= end,
        }
      : [],
  );
}
