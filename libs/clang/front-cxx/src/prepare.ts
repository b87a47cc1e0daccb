/** Builds a preamble, and proves it: the file must compile on top of it to what the build itself got. */
import { readFile } from 'node:fs/promises';
import { spellDebugTable, type IndexedModule } from '@defuse/debug-info';
import type { Clang } from '@defuse/driver';
import type { Continuity, FrontEndResult, SourceFile } from '@defuse/front-end';
import { keyOf, putBlob } from '@defuse/graph';
import { together } from '@defuse/sys';
import { identityOfGlobal, Unsplittable } from '@defuse/units';
import type { Compiled } from './bodies/rebuild';
import { isAnnotation } from './bodies/symbol-graph';
import { allBodiesOf, buildOf, keepBuild } from './builds';
import { precompile, type Precompiled, type Rest } from './clang';
import { outlineOnPreamble } from './grounds';
import { Indexer } from './indexer';
import { findPendingList } from './pending';
import { moduleOnPreamble } from './rest';
import { lendPreamble } from './sharing';
import { orReason } from './short-path';
import { headerHintOf, headersOf, preambleHintOf, type Preamble, type Ready } from './stored-preamble';
import { surveyPreamble, type Survey } from './survey';
import { agreeOnWarnings, needsWholeFile, UNUSED_FIELD } from './warnings';

/** Free of annotations and of the order of the globals, where those do not reach the object. */
export function digestOf({ module, debug }: IndexedModule): string {
  const held = module.globals.filter((global) => !isAnnotation(global));
  const globals = held.map((global) => `${global.name} ${identityOfGlobal(global)}`);
  const placed = held.flatMap(({ name, placed, traits }) => (placed || traits?.assembly.length ? name : []));
  return keyOf(
    module.header.hash,
    module.trailer.hash,
    globals.sort().join(),
    placed.join(),
    debug ? spellDebugTable(debug) : '',
  );
}

/** Why the file does not compile on top of the header to what the build got, or else what it gives there. */
async function prove(
  clang: Clang,
  rest: Rest,
  header: Precompiled,
  survey: Survey,
  expected: FrontEndResult,
  indexer: Indexer,
): Promise<Compiled | string> {
  const found = await moduleOnPreamble(clang, rest, header, survey, indexer).catch((error) => {
    if (!(error instanceof Unsplittable)) throw error;
    return error.message;
  });
  if (typeof found === 'string') return found;
  if (!agreeOnWarnings(expected.diagnostics, header.warnings, found.diagnostics))
    return 'a preamble changes the diagnostics';
  return digestOf(found) === digestOf(expected) ? found : 'a preamble changes the code';
}

/** `building` is the build's own front end, which may still be running. The header is written to `path`. */
export async function preparePreamble(
  clang: Clang,
  source: SourceFile,
  { text, origin }: Pick<Preamble, 'text' | 'origin'>,
  building: Promise<FrontEndResult | undefined>,
  continuity: Continuity,
  path: string,
): Promise<void> {
  const { scope } = clang;
  const [plain, survey] = await together(precompile(clang, text, path), surveyPreamble(clang, text));
  const expected = await building;
  if (!expected || expected.reads.volatile.includes('changed')) return;
  const headers = headersOf(expected, source);
  const keep = (found: Partial<Preamble>): void => {
    if (!scope.inputs.snapshot().isTouched(headers))
      scope.keep(preambleHintOf(continuity.identity), { text, origin, headers, ...found });
  };
  if (headers.volatile.some((why) => why !== 'clock'))
    return keep({ refusal: 'not all that the compiler reads is known' });
  if (typeof plain === 'string') return keep({ refusal: plain });
  if (typeof survey === 'string') return keep({ refusal: survey });
  const outline = await orReason(clang, () => outlineOnPreamble(clang, source.text, survey));
  const proof = await prove(
    clang,
    allBodiesOf(source, outline, continuity),
    plain,
    survey,
    expected,
    new Indexer(clang, continuity),
  );
  if (typeof proof === 'string') return keep({ refusal: proof });
  const leavesNoField = typeof outline !== 'string' && !UNUSED_FIELD.test(expected.diagnostics.toString());
  const bytes = await readFile(path);
  const ready: Ready = {
    plain: await putBlob(scope.local, bytes, true),
    pendingList: findPendingList(bytes),
    respelled: plain.respelled,
    warnings: structuredClone(plain.warnings),
    survey,
    isChecked: needsWholeFile(expected.diagnostics, proof.diagnostics),
    fieldUses: leavesNoField ? outline.fieldUses : undefined,
  };
  scope.keep(headerHintOf(ready.plain), bytes);
  await keepBuild(
    clang,
    continuity.identity,
    buildOf(source, { ...expected, ...proof, diagnostics: expected.diagnostics }, outline),
    true,
  );
  keep({ ready });
  lendPreamble(clang, continuity, { text, origin, headers, ready });
}
