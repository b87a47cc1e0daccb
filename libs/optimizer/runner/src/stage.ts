import { createHash } from 'node:crypto';
import type { GivenParameters, Pass } from '@defuse/ir';
import type { PlacedRemark } from './remarks';

export interface PassStage {
  readonly name: string;
  /** Covers the parameters, and a plugin's code and files. It does not cover Defuse's own version. */
  readonly identity: string;
  /** The file of the plugin that defines it. */
  readonly plugin?: string;
  /** Takes a whole module, and returns that very text where nothing changed. */
  run(moduleText: string): Promise<{ text: string; remarks: PlacedRemark[]; ms?: number }>;
  /** Of a stage that works function by function. One without it is given the whole module. */
  readonly step?: Step;
}

export interface Step {
  readonly pass: Pass;
  readonly parameters: GivenParameters;
  readonly identity: string;
  /** A plugin's word about what it changed is checked. */
  readonly plugin?: { readonly file: string; describeError(error: unknown): string };
}

/** How errors name the step. */
export function titleOf({ pass, plugin }: Step): string {
  return `pass '${pass.name}'${plugin ? ` of the plugin ${plugin.file}` : ''}`;
}

/** Each part's length is hashed too, so no two lists share a digest. */
export function digestOf(...parts: (string | Uint8Array)[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest('hex');
}
