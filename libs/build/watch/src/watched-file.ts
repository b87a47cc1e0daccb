import { filesIn, NO_READS, withoutFiles, type Inputs, type Reads, type Snapshot } from '@defuse/inputs';
import type { FileTarget } from '@defuse/project';
import { absolute } from '@defuse/sys';
import { placesOf, withoutVariables, type Places } from './places';

/** One target, and what its last build read. */
export class WatchedFile {
  ok = false;
  places: Places;
  /** Of its last build that ended. */
  private reads?: Reads;
  private isDue = true;
  /** While it is being built: its known files as they were at the start. */
  private atStart?: Reads;
  private readonly source: string;

  constructor(readonly target: FileTarget) {
    this.source = absolute(target.cwd, target.input);
    this.places = placesOf({ observations: [{ kind: 'file', name: this.source, value: '' }], volatile: [] });
  }

  get wasBuilt(): boolean {
    return this.reads !== undefined;
  }

  isStale(now: Snapshot): boolean {
    return this.isDue || now.isTouched(this.reads ?? NO_READS);
  }

  /** Whether a newer save has overtaken the build under way. */
  isOvertaken(now: Snapshot): boolean {
    return now.isTouched(this.atStart ?? NO_READS);
  }

  hasSameHeaders(now: Snapshot): boolean {
    return !now.isTouched(withoutFiles(this.reads ?? NO_READS, new Set([this.source])));
  }

  invalidate(): void {
    this.isDue = true;
  }

  begin(inputs: Inputs): void {
    this.invalidate();
    for (const path of [this.source, ...filesIn(this.reads ?? NO_READS).keys()]) inputs.stamp(path);
    this.atStart = inputs.reads();
  }

  /** Without an outcome, the build was cancelled. */
  end(outcome?: { readonly ok: boolean; readonly reads: Reads }): void {
    this.atStart = undefined;
    if (!outcome) return;
    [this.ok, this.reads, this.isDue] = [outcome.ok, withoutVariables(outcome.reads), false];
  }

  /** It takes time, and so comes after the round's results are out. */
  locate(): void {
    if (this.reads) this.places = placesOf(this.reads);
  }
}
