import { withCheckTables } from './check-tables';
import type { ReportNotes } from './model';
import type { ScannedModule } from './scan';
import { withoutValueNames } from './value-names';

/** Sets aside the lines that sanitizers' reports give. There are no notes without a sanitizer. */
export function withoutReportedLines(given: ScannedModule): { scanned: ScannedModule; notes?: ReportNotes } {
  const { scanned: numbered, notes } = withoutValueNames(given);
  const { scanned, lines } = withCheckTables(numbered);
  if (!notes && !lines) return { scanned };
  // The copy lets go of the IR text that the names were cut from.
  return { scanned, notes: structuredClone({ slots: [], globals: [], ...notes, checks: lines ?? [] }) };
}
