/** The front end for C++: on top of a precompiled preamble where there is one, else in full while one is built. */
import { ignoreCompileError, type Clang } from '@defuse/driver';
import { fullFrontEnd, type Continuity, type FrontEnd, type FrontEndResult, type SourceFile } from '@defuse/front-end';
import { together } from '@defuse/sys';
import { compileAfter } from './clang';
import { Indexer } from './indexer';
import { areSameButForColour, isColoured } from './paths';
import { definitionsOf, headersOf, preparePreamble } from './prepare';
import { preambleHintOf, type Preamble } from './stored-preamble';
import { declarationsOf, preambleOf } from './text';

/** These bring precompiled state of their own, or print paths in ways that cannot be restored. */
const OBSTACLE =
  /^-(?:include-pch|fopenmp.*|fcxx-modules|fdelayed-template-parsing|fmessage-length=[1-9].*|fdiagnostics-(?:format|absolute-paths|show-note-include-stack|parseable-fixits)|fno-show-source-location)$/;

const NEW_COLOUR = 'the file has its first warnings in colour';

/** The result, or the reason why there is none. */
async function compileOnHeader(
  clang: Clang,
  source: SourceFile,
  preamble: Preamble,
  header: Buffer,
  indexer: Indexer,
): Promise<FrontEndResult | string> {
  // A run on the whole file finds what is read and, where needed, vouches for the warnings.
  const isChecked = preamble.hidesWarnings || preamble.hasColour;
  const checking = clang.runOnSource(isChecked ? '-fsyntax-only' : '-Eonly').catch(ignoreCompileError);
  const { text, respelled = [] } = preamble;
  const [whole, rest] = await together(
    checking,
    compileAfter(clang, source, { bytes: header, text, respelled }, indexer),
  );
  if (typeof rest === 'string') return rest;
  if (!whole) return 'the compiler reports errors';
  const now = clang.scope.inputs.snapshot();
  if (whole.reads.volatile.includes('changed') || now.isTouched(whole.reads) || now.isTouched(preamble.headers))
    return 'a file changed during the compile';
  if (isChecked && !areSameButForColour(whole.diagnostics, rest.diagnostics))
    return 'a preamble changes the diagnostics';
  if (!isChecked && isColoured(rest.diagnostics)) return NEW_COLOUR;
  const choice = { frontEnd: 'preamble', frontEndReason: 'the leading includes are unchanged' } as const;
  const { reads, sources, dependencies } = whole;
  return { ...rest, diagnostics: (isChecked ? whole : rest).diagnostics, reads, sources, dependencies, choice };
}

async function usePreamble(
  clang: Clang,
  source: SourceFile,
  preamble: Preamble,
  continuity: Continuity,
): Promise<FrontEndResult | string> {
  const { scope } = clang;
  const { text, headers, plain, instantiated } = preamble;
  const [hint, indexer] = [preambleHintOf(continuity.identity), new Indexer(clang, continuity)];
  if (preamble.hidesWarnings && !continuity.isResident)
    return 'a preamble could hide warnings of unused fields or macros';
  const fits = instantiated && instantiated.declarations === declarationsOf(source.text);
  const [early] = fits ? await scope.local.get([instantiated.key]) : [];
  if (early) {
    const result = await compileOnHeader(clang, source, preamble, early, indexer);
    if (typeof result === 'string') return result;
    const frontEndReason = 'the leading includes are unchanged, and their templates are instantiated';
    if (definitionsOf(result.module) === instantiated?.definitions)
      return { ...result, choice: { ...result.choice, frontEndReason } };
    scope.keep(hint, { ...preamble, instantiated: undefined });
  }
  const [header] = await scope.local.get([plain as string]);
  if (header) return compileOnHeader(clang, source, preamble, header, indexer);
  scope.keep(hint, { text, headers });
  return 'the cache has lost the preamble';
}

function prepareBeside(
  source: SourceFile,
  text: string,
  building: Promise<FrontEndResult>,
  continuity: Continuity,
): void {
  const useless = new AbortController();
  const settled = building.catch(() => void useless.abort());
  continuity.inBackground(async (background) => {
    const clang = background.until(useless.signal);
    try {
      await clang.scope.once(preambleHintOf(continuity.identity).key, () =>
        preparePreamble(clang, source, text, settled, continuity),
      );
    } catch (error) {
      if (!clang.scope.signal?.aborted) throw error;
    }
  });
}

export const cxxFrontEnd: FrontEnd = async (clang, source, continuity) => {
  const { invocation, scope } = clang;
  const obstacle = invocation.options.find(({ name }) => OBSTACLE.test(name))?.name;
  if (obstacle) return fullFrontEnd(clang, `with ${obstacle}, there is no preamble`);
  const text = invocation.input.includes(';') ? '' : preambleOf(source.text);
  if (text === '') return fullFrontEnd(clang, 'the file has no leading includes');
  const hint = preambleHintOf(continuity.identity);
  const known = await scope.recall(hint);
  const isRepeated = known?.text === text && !scope.inputs.snapshot().isTouched(known.headers);
  if (isRepeated && known.refusal !== undefined) return fullFrontEnd(clang, known.refusal);
  if (isRepeated && known.plain !== undefined) {
    const outcome = await usePreamble(clang, source, known, continuity);
    if (outcome === NEW_COLOUR) scope.keep(hint, { ...known, hasColour: true });
    return typeof outcome === 'string' ? fullFrontEnd(clang, outcome) : outcome;
  }
  if (scope.isUnderWay(hint.key)) return fullFrontEnd(clang, 'the preamble is being built');
  const change = known?.text === text ? 'a header changed' : 'the leading includes changed';
  const building = fullFrontEnd(clang, !known || isRepeated ? 'the file has no preamble yet' : change);
  // A preamble costs more than a compile, and pays only for a file that is being edited.
  if (isRepeated || continuity.expectsEdits()) prepareBeside(source, text, building, continuity);
  else scope.keep(hint, { text, headers: headersOf(await building, source) });
  return building;
};
