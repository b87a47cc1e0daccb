/** Brings the lines that sanitizers report up to date after a compile of the changed bodies. */
import { Doubt, type Rebuilt } from '@defuse/c-source';
import type { DebugTable } from '@defuse/debug-info';
import type { OfFunction, ReportNotes } from '@defuse/units';
import type { PartialRun } from './clang';
import type { PreviousBuild } from './previous-build';

function positionsByFunction(table: DebugTable | undefined): Map<string, readonly number[]> {
  return new Map(table?.routines.map(({ name, positions }) => [name, positions]));
}

/** `debug` is the table after the edit. */
export function notesAfter(
  last: PreviousBuild,
  { run, replaced, defines, shifts }: Rebuilt<PartialRun>,
  debug: DebugTable | undefined,
): ReportNotes | undefined {
  const [old, fresh] = [last.module.notes, run.module?.notes];
  if (!old && !fresh) return undefined;
  if (old?.globals.length || fresh?.globals.length)
    throw new Doubt('AddressSanitizer lists the lines of all variables');

  function updated<Value>(
    listOf: (notes: ReportNotes) => readonly OfFunction<Value>[],
    move: (value: Value, name: string) => Value,
  ): OfFunction<Value>[] {
    const [before, after] = [old, fresh].map((notes) => (notes ? listOf(notes) : []));
    const numbered = [...before, ...after].find(([name]) => /\.\d+"?$/.test(name));
    if (numbered) throw new Doubt(`${numbered[0]} may have another name in the object`);
    const kept = before.filter(([name]) => !replaced.has(name) && defines(name));
    return [
      ...kept.map(([name, value]) => [name, move(value, name)] as const),
      ...after.filter(([name]) => replaced.has(name) && defines(name)),
    ];
  }

  const sure = (line: number): number => {
    if (Number.isNaN(line)) throw new Doubt('it is unclear on which line a sanitizer reports');
    return line;
  };
  const shifters = new Map<string, (line: number) => number>();
  const shifterOf = (file: string): ((line: number) => number) => {
    if (!shifters.has(file)) shifters.set(file, shifts.names.includes(file) ? shifts.within([file]) : () => NaN);
    return shifters.get(file) as (line: number) => number;
  };
  const checks = updated(
    (notes) => notes.checks,
    (runs) => runs.map(({ file, lines }) => ({ file, lines: lines.map(shifterOf(file)).map(sure) })),
  );

  // A slot's line is one of its function's positions, and a function that was not compiled moved as a whole.
  const [was, is] = [last.debug, debug].map(positionsByFunction);
  const slots = updated(
    (notes) => notes.slots,
    (lines, name) => {
      const [before = [], after = []] = [was.get(name), is.get(name)];
      const placeOf = (line: number): number => before.findIndex((each, at) => at % 2 === 1 && each === line);
      return lines.map((line) => line && sure(after[placeOf(line)] ?? NaN));
    },
  );
  return { slots, checks, globals: [] };
}
