/** What `--remarks` and `--check` add to a compile's diagnostics. */
import { placeInSource, type DebugTable } from '@defuse/debug-info';
import type { FunctionCheck, Pipeline, PlacedRemark } from '@defuse/plugins';

/** What one pass had to say of one unit or module. */
export interface PassNotes {
  readonly remarks: readonly PlacedRemark[];
  readonly checks?: readonly FunctionCheck[];
}

/** A unit knows its lines only by their rank. */
export function withTruePlaces(notes: PassNotes, debug: DebugTable | undefined): PassNotes {
  const remarks = notes.remarks.map(({ place, ...remark }) => {
    const found = place && debug && placeInSource(debug, place.file, place.line);
    return found ? { ...remark, place: { ...place, ...found } } : remark;
  });
  return { ...notes, remarks };
}

const compare = (left = '', right = ''): number => (left < right ? -1 : left > right ? 1 : 0);

/** In the source's order, since units end in any. What several inlined copies say alike stands once. */
export async function spellNotes(notes: readonly PassNotes[], pipeline: Pipeline, cwd: string): Promise<Buffer> {
  const wantsAny = pipeline.stages.length > 0 && (pipeline.remarks || pipeline.check);
  if (!wantsAny) return Buffer.alloc(0);
  const { spellChecks, spellRemark } = await import('@defuse/plugins');
  const remarks = (pipeline.remarks ? notes.flatMap((each) => each.remarks) : []).sort(
    ({ place: left, functionName: one }, { place: right, functionName: other }) =>
      compare(left?.file, right?.file) ||
      (left && right && (left.line - right.line || left.column - right.column)) ||
      compare(one, other),
  );
  const checks = notes
    .flatMap((each) => each.checks ?? [])
    .sort((left, right) => compare(left.functionName, right.functionName));
  const lines = new Set(remarks.map((remark) => spellRemark(remark, cwd)));
  return Buffer.from([...lines, checks.length > 0 ? spellChecks(checks) : ''].join(''));
}
