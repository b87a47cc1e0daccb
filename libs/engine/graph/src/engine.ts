import { Disk } from '@defuse/inputs';
import { InFlight } from './in-flight';
import { MemoryTier } from './memory-tier';

export interface EngineOptions {
  /** The bound on what is kept in memory. */
  readonly memoryBytes?: number;
  /** Is told of each query that runs. */
  readonly onRun?: (name: string, subject?: string) => void;
}

/** What all requests of one process share. Each asks it through a `Scope` of its own. */
export class Engine {
  readonly memory: MemoryTier;
  readonly flights = new InFlight();
  readonly disk = new Disk();
  readonly onRun: EngineOptions['onRun'];

  constructor({ memoryBytes = 512e6, onRun }: EngineOptions = {}) {
    this.memory = new MemoryTier(memoryBytes);
    this.onRun = onRun;
  }
}
