/** The one place that decides whether something that was computed earlier is still right. */
import { hash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { realPathOf, signatureOf, statOf, type Environment } from '@defuse/sys';
import { kindOf, targetOfLink, type Disk } from './disk';
import type { Observation, Reads } from './reads';

export function observeVariable(name: string, env: Environment): Observation {
  return { kind: 'variable', name, value: env[name] === undefined ? '' : hash('sha256', env[name]).slice(0, 32) };
}

/** For each file, the first of them that is the same file, which `#pragma once` can tell from a copy. */
function aliasesIn(observations: readonly Observation[]): string {
  const first = new Map<string | undefined, number>();
  const files = observations.filter(({ kind }) => kind === 'file');
  return files.map(({ signature }, at) => first.get(signature) ?? (first.set(signature, at), at)).join();
}

/** The world at one moment. It looks at each path once, so it must not be kept. */
export class Snapshot {
  private readonly stats = new Map<string, Stats | undefined>();

  constructor(
    private readonly disk: Disk,
    private readonly env: Environment,
  ) {}

  /** The same reads with today's signatures if they all hold, or else the first observation that does not. */
  verify(reads: Reads): { reads: Reads; change?: undefined } | { change: Observation } {
    const observations: Observation[] = [];
    let renewedFile: Observation | undefined;
    for (const observation of reads.observations) {
      const now = this.repeat(observation);
      if (now.value !== observation.value) return { change: observation };
      if (now.kind === 'file' && now.signature !== observation.signature) renewedFile = observation;
      observations.push(now);
    }
    if (renewedFile && aliasesIn(observations) !== aliasesIn(reads.observations)) return { change: renewedFile };
    return { reads: { ...reads, observations } };
  }

  /** Whether anything changed or a file was saved, with new content or not. */
  isTouched({ observations }: Reads): boolean {
    return observations.some((observation) => {
      if (observation.kind === 'file' && observation.signature !== signatureOf(this.stat(observation.name)))
        return true;
      return this.repeat(observation).value !== observation.value;
    });
  }

  private stat(path: string): Stats | undefined {
    if (!this.stats.has(path)) this.stats.set(path, statOf(path));
    return this.stats.get(path);
  }

  private repeat(observation: Observation): Observation {
    const { kind, name, value, signature, isFresh } = observation;
    if (signature !== undefined && !isFresh && signature === signatureOf(this.stat(name))) return observation;
    const found = (now: string): Observation => (now === value ? observation : { kind, name, value: now });
    switch (kind) {
      case 'file':
        return this.disk.file(name, this.stat(name));
      case 'stamp':
        return found(signatureOf(this.stat(name)));
      case 'kind':
        return found(kindOf(this.stat(name)));
      case 'absent':
        return found(this.stat(name) && value.split('/').some((each) => this.stat(`${name}/${each}`)) ? '' : value);
      case 'names':
        return this.disk.list(name).observation;
      case 'link':
        return found(targetOfLink(name));
      case 'real':
        return found(realPathOf(name) ?? '');
      case 'variable':
        return observeVariable(name, this.env);
    }
  }
}
