import type { Plans } from '@defuse/stages';
import type { Inputs } from './inputs';
import type { LastGraph } from './last-graph';
import type { PreambleMemory } from './preamble/memory';
import type { Memory } from './short-path/memory';

/** What the last build of one file leaves for the next. The watcher keeps it in memory, the launcher in the store. */
export class FileState {
  inputs?: Inputs;
  graph?: LastGraph;
  plans?: Plans;
  /** For C, what the short path starts from. */
  lastBuild?: Memory;
  /** For C++. */
  preamble?: PreambleMemory;

  /** `name` tells the file, and its output, from all others on this machine. */
  constructor(readonly name: string) {}
}
