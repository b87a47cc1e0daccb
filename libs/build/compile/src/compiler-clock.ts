import { elapsed, type RunProgram } from '@defuse/sys';

/** Times the compilers that one compile starts. The longest run is its front end, or the whole of plain clang's work. */
export class CompilerClock {
  longestMs = 0;

  constructor(private readonly start: RunProgram) {}

  readonly run: RunProgram = async (...command) => {
    const began = elapsed();
    const finished = await this.start(...command);
    this.longestMs = Math.max(this.longestMs, elapsed() - began);
    return finished;
  };
}
