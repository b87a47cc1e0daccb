import { optimiseModule, functionStage, type PassStage } from '@defuse/runner';
import type { Pass } from '@defuse/ir';

export function stageOf(pass: Pass, identity = pass.name): PassStage {
  return functionStage({ pass, parameters: {}, identity });
}

export class MemoryStore {
  entries = new Map<string, Buffer>();

  async get(keys: readonly string[]) {
    return keys.map((key) => this.entries.get(key));
  }

  async put(entries) {
    for (const { key, value } of entries) this.entries.set(key, Buffer.from(value));
  }

  /** Runs the stages with this store, and checks that a run with no store gives the same. */
  async run(text: string, ...stages: PassStage[]) {
    const result = await optimiseModule(text, 'a.ll', { stages }, { store: this, version: '1' });
    const clean = await optimiseModule(text, 'a.ll', { stages }, { version: '1' });
    expect({ text: result.text, remarks: result.remarks }).toEqual({ text: clean.text, remarks: clean.remarks });
    return result;
  }
}
