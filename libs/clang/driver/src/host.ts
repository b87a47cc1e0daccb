import type { RunProgram } from '@defuse/sys';

/** Where and how the compilers of one request run. Their variables are those of the scope's inputs. */
export interface Host {
  readonly cwd: string;
  readonly run: RunProgram;
  /** The library that records what a program reads. `compiler` may be needed to build it. */
  tracerFor(compiler: string): Promise<string | undefined>;
}
