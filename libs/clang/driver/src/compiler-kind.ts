/** Tells gcc from clang, whatever they are called. */
import { basename } from 'node:path';
import type { Scope } from '@defuse/graph';
import { runTraced } from '@defuse/inputs';
import { realPathOf } from '@defuse/sys';
import type { Host } from './host';

/** What is known of a gcc. */
export interface Gcc {
  /** Whether it takes the tracer. */
  readonly isTraced: boolean;
  /** A script that starts the real one, and may read any variable on the way. */
  readonly isWrapper: boolean;
  /** Its assembler: a path, or a name that it looks for on `PATH`. */
  readonly assembler: string;
}

/** Undefined for any other compiler. */
export async function findGcc(compiler: string, scope: Scope, host: Host): Promise<Gcc | undefined> {
  if (/^clang/.test(basename(realPathOf(compiler) ?? ''))) return undefined;
  const run = async ({ inputs, signal }: Scope): Promise<Gcc | null> => {
    const real = inputs.realPathOf(compiler) ?? compiler;
    inputs.stamp(real);
    const options = { ...host, tracer: await host.tracerFor(compiler), signal };
    const { stdout, stderr, programs } = await runTraced(
      compiler,
      ['-print-prog-name=as', '--version', '-v'],
      inputs,
      options,
    );
    if (!options.tracer) inputs.markVolatile('untraced');
    // A wrapper may start another compiler tomorrow.
    for (const program of programs) inputs.stamp(program);
    if (!/^COLLECT_GCC=/m.test(stderr.toString())) return null;
    return {
      isTraced: programs.length > 0,
      isWrapper: programs[0] !== real,
      assembler: stdout.toString().split('\n')[0],
    };
  };
  return (await scope.ask({ name: 'kind of compiler', given: compiler, run })).value ?? undefined;
}
