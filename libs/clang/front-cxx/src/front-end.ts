/** The front end for C++: on top of a precompiled preamble where there is one, else in full while one is built. */
import { ignoreCompileError, type Clang, type SourceRun } from '@defuse/driver';
import { fullFrontEnd, type Continuity, type FrontEnd, type FrontEndResult, type SourceFile } from '@defuse/front-end';
import { together } from '@defuse/sys';
import { Indexer } from './indexer';
import { definitionsOf, headersOf, preparePreamble } from './prepare';
import { hashOfFieldUses } from './private-fields';
import { moduleOnPreamble } from './rest';
import { preambleHintOf, type Preamble, type Ready } from './stored-preamble';
import { declarationsOf, preambleOf } from './text';
import { agreeOnWarnings, HIDDEN_WARNING, needsWholeFile, UNUSED_FIELD, whyNotShown } from './warnings';

/** These bring state of their own that is not surveyed, or print paths in ways that cannot be restored. */
const OBSTACLE =
  /^-(?:include-pch|fopenmp.*|fcxx-modules|fms-(?:extensions|compatibility)|fmax-tokens.*|fdelayed-template-parsing|fmessage-length=[1-9].*|fdiagnostics-(?:format|absolute-paths|show-note-include-stack|parseable-fixits)|fno-show-source-location)$/;

/** A run on the whole file, beside the compile. It finds what is read, and gives at least the preprocessor's warnings. */
interface WholeRun extends SourceRun {
  /** It gives all the warnings but those of code generation. */
  readonly isChecked: boolean;
  /** Their hash, if it is new and leaves no field unused. */
  readonly fieldUses?: string;
}

/** One build of a file whose preamble is ready. What it learns is kept for the next. */
class BuildOnPreamble {
  private readonly indexer: Indexer;
  private readonly hidesWarnings: boolean;

  constructor(
    private readonly clang: Clang,
    private readonly source: SourceFile,
    private readonly continuity: Continuity,
    private readonly preamble: Preamble,
    private ready: Ready,
  ) {
    this.indexer = new Indexer(clang, continuity);
    this.hidesWarnings = ready.survey.hidesWarnings || HIDDEN_WARNING.test(source.text);
  }

  /** The result, or the reason why there is none. */
  async run(): Promise<FrontEndResult | string> {
    const { clang, continuity, preamble } = this;
    // The two runs cost more than the full front end, and gain only where somebody waits for the first.
    if (this.hidesWarnings && !continuity.isResident) return 'a preamble could hide a warning';
    const [whole, rest] = await together(this.runOnWhole().catch(ignoreCompileError), this.compileRest());
    if (typeof rest === 'string') return rest;
    if (!whole) return 'the compiler reports errors';
    const now = clang.scope.inputs.snapshot();
    if (whole.reads.volatile.includes('changed') || now.isTouched(whole.reads) || now.isTouched(preamble.headers))
      return 'a file changed during the compile';
    const { isChecked, fieldUses, reads, sources, dependencies } = whole;
    const disagreement = agreeOnWarnings(whole.diagnostics, rest.diagnostics)
      ? undefined
      : 'a preamble changes the diagnostics';
    const reason = isChecked ? disagreement : whyNotShown(whole.diagnostics, rest.diagnostics);
    const needsCheck = isChecked ? needsWholeFile(whole.diagnostics, rest.diagnostics) : reason !== undefined;
    if (needsCheck !== this.ready.isChecked) this.keep({ isChecked: needsCheck });
    if (fieldUses !== undefined) this.keep({ fieldUses });
    return reason ?? { ...rest, diagnostics: (isChecked ? whole : rest).diagnostics, reads, sources, dependencies };
  }

  private keep(change: Partial<Ready>): void {
    this.ready = { ...this.ready, ...change };
    this.clang.scope.keep(preambleHintOf(this.continuity.identity), { ...this.preamble, ready: this.ready });
  }

  private async runOnWhole(): Promise<WholeRun> {
    const { clang, ready } = this;
    const { fields } = ready.survey;
    const check = async (): Promise<WholeRun> => ({ ...(await clang.runOnSource('-fsyntax-only')), isChecked: true });
    if (ready.isChecked || this.hidesWarnings) return check();
    const run = await clang.runOnSource(fields.length > 0 ? '-E' : '-Eonly');
    const fieldUses =
      fields.length > 0 ? hashOfFieldUses(fields, this.preamble.text, run.output.toString('latin1')) : undefined;
    if (fieldUses === ready.fieldUses) return { ...run, isChecked: false };
    const checked = await check();
    const holds =
      !UNUSED_FIELD.test(checked.diagnostics.toString()) && !clang.scope.inputs.snapshot().isTouched(run.reads);
    return holds ? { ...checked, fieldUses } : checked;
  }

  private async compileRest(): Promise<Omit<FrontEndResult, 'reads' | 'sources'> | string> {
    const { clang, source, preamble, indexer } = this;
    const { plain, instantiated, respelled, survey } = this.ready;
    const compileOn = async (bytes: Buffer, remark: string): ReturnType<typeof this.compileRest> => {
      const rest = await moduleOnPreamble(clang, source, { bytes, text: preamble.text, respelled }, survey, indexer);
      const choice = { frontEnd: 'preamble', frontEndReason: `the leading includes are unchanged${remark}` } as const;
      return typeof rest === 'string' ? rest : { ...rest, choice };
    };
    const fits = instantiated && instantiated.declarations === declarationsOf(source.text);
    const [early] = fits ? await clang.scope.local.get([instantiated.key]) : [];
    if (early) {
      const rest = await compileOn(early, ', and their templates are instantiated');
      if (typeof rest === 'string' || definitionsOf(rest.module) === instantiated?.definitions) return rest;
      this.keep({ instantiated: undefined });
    }
    const [header] = await clang.scope.local.get([plain]);
    if (header) return compileOn(header, '');
    clang.scope.keep(preambleHintOf(this.continuity.identity), { ...preamble, ready: undefined });
    return 'the cache has lost the preamble';
  }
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
  if (isRepeated && known.ready) {
    const outcome = await new BuildOnPreamble(clang, source, continuity, known, known.ready).run();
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
