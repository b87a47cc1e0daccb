/** Compiles what follows the preamble, and makes of that what the full front end would have given. */
import { indexWithDebugInfo, type IndexedModule } from '@defuse/debug-info';
import type { Clang } from '@defuse/driver';
import type { SourceFile } from '@defuse/front-end';
import { together } from '@defuse/sys';
import { scanModule } from '@defuse/units';
import { compileRest, type Precompiled } from './clang';
import { restoreImports } from './imports';
import type { Indexer } from './indexer';
import { restoreDiagnostics, restorePaths } from './paths';
import type { Survey } from './survey';

/** The name of an unnamed type in a symbol. */
const NUMBERED_TYPE = /\d\$_\d/;

/** The bridge turns what cannot be restored into errors. */
function reasonOfFailure(diagnostics: Buffer): string {
  if (diagnostics.includes('__defuse_timestamp')) return 'the file expands __TIMESTAMP__';
  return diagnostics.includes('pop_macro')
    ? 'the file may pop a macro that a header pushed'
    : 'the compiler reports errors';
}

/** The module, or the reason why there is none. */
export async function moduleOnPreamble(
  clang: Clang,
  source: SourceFile,
  header: Precompiled,
  { bridge, imports, hasNumberedTypes }: Survey,
  indexer: Indexer,
): Promise<(IndexedModule & { diagnostics: Buffer }) | string> {
  const { hasDebugInfo } = clang.invocation;
  const [run] = await together(compileRest(clang, source, header, bridge), indexer.rehearse());
  if (run.ir === undefined) return reasonOfFailure(run.diagnostics);
  if (hasNumberedTypes && NUMBERED_TYPE.test(run.ir))
    return 'both the headers and the file have unnamed types, which are numbered';
  const ir = restorePaths(run.ir, header.respelled, clang);
  if (ir === undefined) return "the code holds a header's path";
  const diagnostics = restoreDiagnostics(run.diagnostics, header.respelled, clang);
  // With debug information an edit renumbers the metadata of every later function, so the last index is of no use.
  if (!hasDebugInfo) return { ...indexer.index(ir), diagnostics };
  const described = restoreImports(scanModule(ir), imports);
  return described
    ? { ...indexWithDebugInfo(described), diagnostics }
    : 'it is unclear what a using-declaration in a header names';
}
