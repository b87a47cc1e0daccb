import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { inputsTouched, stateFor, type FileState, type FileTarget, type Inputs, type Outcome } from '@defuse/compile';
import { stamp, stampsHold, type Stamps } from '@defuse/sys';

function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Where changes to these files show: beside each of them and, for a link, beside what it points to. */
export function placesOf(paths: readonly string[]): { folders: string[]; names: string[] } {
  const all = paths.flatMap((path) => [path, realPathOf(path) ?? path]);
  return {
    folders: [...new Set(all.map((path) => dirname(path)))].flatMap((folder) => realPathOf(folder) ?? []),
    names: all.map((path) => basename(path)),
  };
}

/** One target, and what its last build read. */
export class WatchedFile {
  readonly state: FileState;
  ok = false;
  folders: readonly string[] = [];
  /** The names of the files whose coming, going or changing may concern it. */
  names: ReadonlySet<string> = new Set();
  private inputs?: Inputs;
  private paths: readonly string[];
  /** While it is being built: its known inputs as they were at the start. */
  private atStart?: Stamps;

  constructor(readonly target: FileTarget) {
    this.state = stateFor(target);
    this.paths = [target.input.startsWith('/') ? target.input : `${target.cwd}/${target.input}`];
    this.locate();
  }

  get isStale(): boolean {
    return !this.inputs || inputsTouched(this.inputs);
  }

  /** A newer save has overtaken the build under way. */
  get isOvertaken(): boolean {
    return this.atStart !== undefined && !stampsHold(this.atStart);
  }

  invalidate(): void {
    this.inputs = undefined;
  }

  begin(): void {
    this.invalidate();
    this.atStart = stamp(this.paths);
  }

  end(outcome?: Outcome): void {
    this.atStart = undefined;
    if (!outcome?.inputs) return;
    this.ok = outcome.result.ok;
    this.inputs = outcome.inputs;
    this.paths = outcome.inputs.files.map(({ path }) => path);
  }

  /** Works out `folders` and `names` for the inputs of the last build. */
  locate(): void {
    const { folders, names } = placesOf(this.paths);
    const searched = this.inputs?.folders;
    this.folders = [
      ...folders,
      ...(searched?.states ?? []).flatMap(({ path, present }) => (present === null ? [] : (realPathOf(path) ?? []))),
    ];
    this.names = new Set([...names, ...(searched?.sought.flat() ?? [])]);
  }
}
