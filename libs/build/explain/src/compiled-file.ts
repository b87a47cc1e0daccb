import type { Store } from '@defuse/graph';
import { StoredMap, type FunctionNote, type Notes, type Step } from '@defuse/history';
import { displayName } from '@defuse/units';
import { IrArchive } from './ir-archive';

/** What the unit that holds a file's variables is called. No function has such a name. */
export const DATA = '(data)';

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** One state of a file, and how it came about. Functions go by their subjects, the names that stay under edits. */
export class CompiledFile {
  readonly stepsOf = new Map<string, Step[]>();
  /** The callers that are given a function's body, and those that are given only its declaration. */
  readonly inliners = new Map<string, string[]>();
  readonly callers = new Map<string, string[]>();
  readonly ir: IrArchive;
  readonly irBefore: IrArchive;

  private constructor(
    store: Store,
    readonly notes: Notes,
    /** Undefined where the cache has lost them, or the file was compiled whole. */
    readonly steps: readonly Step[] | undefined,
    readonly functions: ReadonlyMap<string, FunctionNote>,
    /** The functions that a hit on the whole file changed back. */
    readonly restored: readonly string[],
  ) {
    for (const step of steps ?? []) append(this.stepsOf, step.subject, step);
    for (const [subject, { inlines = [], calls = [] }] of functions) {
      for (const callee of inlines) append(this.inliners, callee, subject);
      for (const callee of calls) append(this.callers, callee, subject);
    }
    this.ir = new IrArchive(store, notes.maps);
    this.irBefore = new IrArchive(store, notes.mapsBefore);
  }

  static async open(
    store: Store,
    notes: Notes,
    steps: readonly Step[] | undefined,
    restored: readonly string[] = [],
  ): Promise<CompiledFile> {
    const functions = await new StoredMap<FunctionNote>(store, notes.maps?.functions).all();
    return new CompiledFile(store, notes, steps, functions, restored);
  }

  /** As in a result line. */
  nameOf(subject: string): string {
    return subject === '' ? DATA : displayName(this.functions.get(subject)?.inputName ?? subject);
  }

  wasRebuilt(subject: string): boolean {
    return this.stepsOf.get(subject)?.some(({ run }) => run) ?? false;
  }

  /** A short C++ function has no unit, and so no result, unless something still names it. */
  isWithinCallers(subject: string): boolean {
    const stages = this.functions.get(subject)?.stages;
    return stages?.length === 1 && stages[0].stage === 'inline';
  }

  /** What its stages took when they ran. */
  costOf(subject: string): number {
    return Math.round((this.functions.get(subject)?.stages.reduce((sum, { ms }) => sum + ms, 0) ?? 0) * 10) / 10;
  }
}
