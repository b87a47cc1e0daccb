/** Builds a preamble, and proves it: the file must compile on top of it to what the build itself got. */
import { spellDebugTable, type IndexedModule } from '@defuse/debug-info';
import { ignoreCompileError, type Clang } from '@defuse/driver';
import type { Continuity, FrontEndResult, SourceFile } from '@defuse/front-end';
import { keyOf, putBlob } from '@defuse/graph';
import { withoutFiles, type Reads } from '@defuse/inputs';
import { together } from '@defuse/sys';
import { identityOfGlobal, Unsplittable, type Module } from '@defuse/units';
import { precompile, type Precompiled } from './clang';
import { Indexer } from './indexer';
import { hashOfFieldUses } from './private-fields';
import { moduleOnPreamble } from './rest';
import { preambleHintOf, type Preamble, type Ready } from './stored-preamble';
import { surveyPreamble, type Survey } from './survey';
import { declarationsOf } from './text';
import { agreeOnWarnings, needsWholeFile, UNUSED_FIELD } from './warnings';

export function headersOf({ reads }: FrontEndResult, source: SourceFile): Reads {
  return withoutFiles(reads, new Set([source.path]));
}

/** A hash of the names of the functions that the module defines. */
export function definitionsOf({ globals }: Module): string {
  return keyOf(
    globals
      .flatMap(({ name, traits }) => (traits ? name : []))
      .sort()
      .join(),
  );
}

/** Free of the order of the globals, where that does not reach the object. */
function digestOf({ module, debug }: IndexedModule): string {
  const globals = module.globals.map((global) => `${global.name} ${identityOfGlobal(global)}`);
  const placed = module.globals.flatMap(({ name, placed, traits }) => (placed || traits?.assembly.length ? name : []));
  return keyOf(
    module.header.hash,
    module.trailer.hash,
    globals.sort().join(),
    placed.join(),
    debug ? spellDebugTable(debug) : '',
  );
}

/** Why the file does not compile on top of the header to what the build got, or else its diagnostics there. */
async function prove(
  clang: Clang,
  source: SourceFile,
  header: Precompiled,
  survey: Survey,
  expected: FrontEndResult,
  indexer: Indexer,
): Promise<Buffer | string> {
  const found = await moduleOnPreamble(clang, source, header, survey, indexer).catch((error) => {
    if (!(error instanceof Unsplittable)) throw error;
    return error.message;
  });
  if (typeof found === 'string') return found;
  if (!agreeOnWarnings(expected.diagnostics, found.diagnostics)) return 'a preamble changes the diagnostics';
  return digestOf(found) === digestOf(expected) ? found.diagnostics : 'a preamble changes the code';
}

/** Absent where it is of no use, or the file is no longer the one that was built. */
async function fieldUsesOf(
  clang: Clang,
  text: string,
  { fields }: Survey,
  built: FrontEndResult,
): Promise<string | undefined> {
  if (fields.length === 0 || UNUSED_FIELD.test(built.diagnostics.toString())) return undefined;
  const run = await clang.runOnSource('-E').catch(ignoreCompileError);
  if (!run || clang.scope.inputs.snapshot().isTouched(built.reads)) return undefined;
  return hashOfFieldUses(fields, text, run.output.toString('latin1'));
}

/** `building` is the build's own front end, which runs meanwhile. */
export async function preparePreamble(
  clang: Clang,
  source: SourceFile,
  text: string,
  building: Promise<FrontEndResult | undefined>,
  continuity: Continuity,
): Promise<void> {
  const { invocation, scope } = clang;
  const indexer = new Indexer(clang, continuity);
  const [plain, survey] = await together(precompile(clang, text, false), surveyPreamble(clang, text));
  const expected = await building;
  if (!expected || expected.reads.volatile.includes('changed')) return;
  const headers = headersOf(expected, source);
  const keep = (found: Partial<Preamble>): void => {
    if (!scope.inputs.snapshot().isTouched(headers))
      scope.keep(preambleHintOf(continuity.identity), { text, headers, ...found });
  };
  if (headers.volatile.some((why) => why !== 'clock'))
    return keep({ refusal: 'not all that the compiler reads is known' });
  if (typeof plain === 'string') return keep({ refusal: plain });
  if (typeof survey === 'string') return keep({ refusal: survey });
  const diagnostics = await prove(clang, source, plain, survey, expected, indexer);
  if (typeof diagnostics === 'string') return keep({ refusal: diagnostics });
  const ready: Ready = {
    plain: await putBlob(scope.local, plain.bytes, true),
    respelled: plain.respelled,
    survey,
    isChecked: needsWholeFile(expected.diagnostics, diagnostics),
    fieldUses: await fieldUsesOf(clang, text, survey, expected),
  };
  keep({ ready });
  // Early instantiation changes the order of code generation, and with exceptions that decides which calls can throw.
  if (invocation.has('-fexceptions')) return;
  const early = await precompile(clang, text, true);
  if (typeof early === 'string' || typeof (await prove(clang, source, early, survey, expected, indexer)) === 'string')
    return;
  const key = await putBlob(scope.local, early.bytes, true);
  const instantiated = { key, declarations: declarationsOf(source.text), definitions: definitionsOf(expected.module) };
  keep({ ready: { ...ready, instantiated } });
}
