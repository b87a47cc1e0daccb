import type { Host, Invocation, Toolchain } from '@defuse/driver';
import type { Pipeline } from '@defuse/plugins';

/** What only a watcher knows of a file. */
export interface Watched {
  readonly wasBuilt: boolean;
  /** Whether the file is likely to be edited, with its headers as they are. */
  expectsEdits(): boolean;
  /** Tells which compiler the file's next build will want. */
  onCompiler(toolchain: Toolchain, host: Host): Promise<void>;
}

/** One source to compile, as the planner found it. */
export interface CompileJob {
  readonly invocation: Invocation;
  /** Clang's, as the driver gave it. */
  readonly version: string;
  readonly pipeline: Pipeline;
  readonly output: string;
  /** Tells the file, and its output, from all others on this machine. */
  readonly name: string;
  /** When the work began, by `elapsed`. */
  readonly began: number;
  /** The source, where it comes from standard input. */
  readonly stdin?: Buffer;
  /** An output that already holds the right bytes keeps its time, so that a build tool finds nothing to do. */
  readonly keepsUnchanged?: boolean;
  readonly watch?: Watched;
  readonly onProgress?: (done: number, total: number) => void;
}
