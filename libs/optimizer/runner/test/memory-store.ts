import { optimiseModule, functionStage, type PassStage } from '@defuse/runner';
import type { Pass } from '@defuse/ir';
import { inScope, MapStore } from '../../../engine/graph/test/harness';

export function stageOf(pass: Pass, identity = pass.name): PassStage {
  return functionStage({ pass, parameters: {}, identity });
}

export class MemoryStore extends MapStore {
  optimise(text: string, stages: PassStage[]) {
    return inScope(this, (scope) => optimiseModule(text, 'a.ll', { stages }, { scope, version: '1' }));
  }

  /** Runs the stages with this store, and checks that a run with no store gives the same. */
  async run(text: string, ...stages: PassStage[]) {
    const result = await this.optimise(text, stages);
    const clean = await optimiseModule(text, 'a.ll', { stages }, { version: '1' });
    expect({ text: result.text, remarks: result.remarks }).toEqual({ text: clean.text, remarks: clean.remarks });
    return result;
  }
}
