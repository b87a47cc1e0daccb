/** A query's only door to the world. Whatever goes through it is recorded. */
import { realPathOf, signatureOf, statOf, type Environment } from '@defuse/sys';
import { kindOf, type Disk } from './disk';
import { mergeReads, type Observation, type Reads, type Volatility } from './reads';
import { observeVariable, Snapshot } from './validity';

export class Inputs {
  private readonly own: Observation[] = [];
  private readonly parts: Reads[] = [{ observations: this.own, volatile: [] }];

  constructor(
    readonly disk: Disk,
    readonly env: Environment,
  ) {}

  /** An empty record of the same world. */
  fork(): Inputs {
    return new Inputs(this.disk, this.env);
  }

  /** Undefined if it is no readable file. */
  read(path: string): Buffer | undefined {
    const { observation, content } = this.disk.read(path);
    this.own.push(observation);
    return content;
  }

  /** Empty if it is no readable file. */
  hashOf(path: string): string {
    return this.note(this.disk.file(path));
  }

  /** `file`, `folder`, `other`, or nothing. */
  kindOf(path: string): string {
    return this.note({ kind: 'kind', name: path, value: kindOf(statOf(path)) });
  }

  /** Depends on a file without reading it. Returns whether it exists. */
  stamp(path: string): boolean {
    return this.note({ kind: 'stamp', name: path, value: signatureOf(statOf(path)) }) !== '';
  }

  realPathOf(path: string): string | undefined {
    return this.note({ kind: 'real', name: path, value: realPathOf(path) ?? '' }) || undefined;
  }

  namesIn(folder: string): ReadonlySet<string> {
    const { observation, names } = this.disk.list(folder);
    this.own.push(observation);
    return names;
  }

  variable(name: string): string | undefined {
    this.own.push(observeVariable(name, this.env));
    return this.env[name];
  }

  /** The file was saved while it was in use, so nothing that it may hold now is what was read. */
  markChanged(path: string): void {
    this.parts.push({ observations: [{ kind: 'file', name: path, value: 'changed' }], volatile: ['changed'] });
  }

  markVolatile(why: Volatility): void {
    this.parts.push({ observations: [], volatile: [why] });
  }

  include(reads: Reads): void {
    this.parts.push(reads);
  }

  /** All that was recorded so far. */
  reads(): Reads {
    return mergeReads(this.parts);
  }

  /** For checking earlier reads. It records nothing. */
  snapshot(): Snapshot {
    return new Snapshot(this.disk, this.env);
  }

  private note(observation: Observation): string {
    this.own.push(observation);
    return observation.value;
  }
}
