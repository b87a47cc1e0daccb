/** Compiles what follows the preamble, and makes of that what the full front end would have given. */
import { indexWithDebugInfo } from '@defuse/debug-info';
import type { Clang } from '@defuse/driver';
import { together } from '@defuse/sys';
import { scanModule } from '@defuse/units';
import { classesIn } from './bodies/classes';
import type { Compiled } from './bodies/rebuild';
import { compileRest, type Precompiled, type Rest } from './clang';
import { restoreImports } from './imports';
import type { Indexer } from './indexer';
import { restoreDiagnostics, restorePaths } from './paths';
import type { Survey } from './survey';

/** The name of an unnamed type in a symbol. */
const NUMBERED_TYPE = /\d\$_\d/;

export const HAS_ERRORS = 'the compiler reports errors';

/** The bridge turns what cannot be restored into errors. */
function reasonOfFailure(diagnostics: Buffer): string {
  if (diagnostics.includes('__defuse_timestamp')) return 'the file expands __TIMESTAMP__';
  return diagnostics.includes('pop_macro') ? 'the file may pop a macro that a header pushed' : HAS_ERRORS;
}

export function compiledOf(ir: string, diagnostics: Buffer): Compiled {
  const scanned = scanModule(ir);
  return { ...indexWithDebugInfo(scanned), diagnostics, classes: classesIn(scanned.types) };
}

/** The module, or the reason why there is none. */
export async function moduleOnPreamble(
  clang: Clang,
  rest: Rest,
  header: Precompiled,
  { bridge, imports, hasNumberedTypes }: Survey,
  indexer?: Indexer,
): Promise<Compiled | string> {
  const { hasDebugInfo } = clang.invocation;
  const [run] = await together(compileRest(clang, rest, header, bridge), indexer?.rehearse());
  if (run.ir === undefined) return reasonOfFailure(run.diagnostics);
  if (hasNumberedTypes && NUMBERED_TYPE.test(run.ir))
    return 'both the headers and the file have unnamed types, which are numbered';
  const ir = restorePaths(rest.mend?.(run.ir) ?? run.ir, header.respelled, clang);
  if (ir === undefined) return "the code holds a header's path";
  const diagnostics = restoreDiagnostics(run.diagnostics, header.respelled, clang);
  const scanned = scanModule(ir);
  const [classes, { made }] = [classesIn(scanned.types), run];
  // With debug information an edit renumbers the metadata of every later function, so the last index is of no use.
  if (!hasDebugInfo && indexer) return { ...indexer.index(ir), diagnostics, classes, made };
  // Nothing is taken from a partial compile's imports. It only has to describe the types that they lead to.
  const described = rest.isPartial ? scanned : restoreImports(scanned, imports);
  return described
    ? { ...indexWithDebugInfo(described), diagnostics, classes, made }
    : 'it is unclear what a using-declaration in a header names';
}
