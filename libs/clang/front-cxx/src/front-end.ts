/** The front end for C++: the changed bodies or all, on top of a precompiled preamble once there is one. */
import { writeFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { ignoreCompileError, type Clang, type SourceRun } from '@defuse/driver';
import { fullFrontEnd, type Continuity, type FrontEnd, type FrontEndResult, type SourceFile } from '@defuse/front-end';
import { statOf, together } from '@defuse/sys';
import type { Outline } from './bodies/outline';
import { allBodiesOf, buildOf, buildsHintOf, keepBuild } from './builds';
import { withHeaderFile, type Precompiled } from './clang';
import { outlineOnPreamble, preambleGround } from './grounds';
import { Indexer } from './indexer';
import { preparePreamble } from './prepare';
import { keepsFieldsUsed, type FieldUses } from './private-fields';
import { HAS_ERRORS, moduleOnPreamble } from './rest';
import { borrowPreamble } from './sharing';
import { compileChangedBodies, orReason } from './short-path';
import { headerHintOf, headersOf, preambleHintOf, type Preamble, type Ready } from './stored-preamble';
import { preambleOf } from './text';
import { agreeOnWarnings, HIDDEN_WARNING, needsWholeFile, UNUSED_FIELD, whyNotShown } from './warnings';
import { compileInFull, compileWithoutPreamble } from './without-preamble';

/** These bring state of their own that is not surveyed, or print paths in ways that cannot be restored. */
const OBSTACLE =
  /^-(?:fsanitize|fopenmp.*|fcxx-modules|fms-(?:extensions|compatibility)|fmax-tokens.*|fdelayed-template-parsing|fmessage-length=[1-9].*|fdiagnostics-(?:format|absolute-paths|show-note-include-stack|parseable-fixits)|fno-show-source-location)$/;

/** For this long after an edit, a file is taken to be worked on. */
const WORKED_ON_MS = 60 * 60_000;
/** A checkout writes a folder's files within this time. */
const CHECKOUT_MS = 60_000;

/** A run on the whole file, beside the compile. It finds what is read, and gives at least the preprocessor's warnings. */
interface WholeRun extends SourceRun {
  /** It gives all the warnings but those of code generation. */
  readonly isChecked: boolean;
  /** Present if they were in doubt, and leave no field unused. */
  readonly fieldUses?: FieldUses;
}

/** One build of a file whose preamble is ready. What it learns is kept for the next. */
class BuildOnPreamble {
  private readonly hidesWarnings: boolean;

  constructor(
    private readonly clang: Clang,
    private readonly source: SourceFile,
    private readonly continuity: Continuity,
    private readonly preamble: Preamble,
    private ready: Ready,
  ) {
    this.hidesWarnings = ready.survey.hidesWarnings || HIDDEN_WARNING.test(source.text);
  }

  /** The result, or the reason why there is none. The header is written to `path`. */
  async run(path: string): Promise<FrontEndResult | string> {
    const { clang, source, continuity, preamble } = this;
    const { plain, respelled, warnings, lender, pendingList, survey } = this.ready;
    // The two runs cost more than the full front end, and gain only where somebody waits for the first.
    if (this.hidesWarnings && !continuity.isResident) return 'a preamble could hide a warning';
    const [outline, isWritten] = await together(
      orReason(clang, () => outlineOnPreamble(clang, source.text, survey)),
      clang.scope.recall(headerHintOf(plain)).then((bytes) => bytes && writeFile(path, bytes).then(() => true)),
    );
    if (!isWritten) {
      clang.scope.keep(preambleHintOf(continuity.identity), { ...preamble, ready: undefined });
      return 'the cache has lost the preamble';
    }
    const header = { path, text: preamble.text, respelled, warnings, lender, pendingList };
    const short = typeof outline === 'string' ? outline : await this.compileChangedBodies(header, outline);
    // Only the full front end gives all errors, so a compile of all bodies would be in vain.
    return typeof short === 'string' && short !== HAS_ERRORS ? this.compileAllBodies(header, outline, short) : short;
  }

  private async compileChangedBodies(header: Precompiled, outline: Outline): Promise<FrontEndResult | string> {
    const { clang, source, continuity } = this;
    const builds = await clang.scope.recall(buildsHintOf(continuity.identity));
    if (!builds || clang.scope.inputs.snapshot().isTouched(builds.latest.headers))
      return 'the file has no earlier build with these headers';
    const ground = preambleGround(clang, header, this.ready.survey, [source.text, outline]);
    return orReason(clang, () => compileChangedBodies(clang, source, continuity, builds, ground));
  }

  private async compileAllBodies(
    header: Precompiled,
    outline: Outline | string,
    why: string,
  ): Promise<FrontEndResult | string> {
    const { clang, source, continuity, preamble } = this;
    const text = allBodiesOf(source, outline, continuity);
    const [whole, rest] = await together(
      this.runOnWhole(typeof outline === 'string' ? undefined : outline.fieldUses).catch(ignoreCompileError),
      moduleOnPreamble(clang, text, header, this.ready.survey, new Indexer(clang, continuity)),
    );
    if (typeof rest === 'string') return rest;
    if (!whole) return HAS_ERRORS;
    const now = clang.scope.inputs.snapshot();
    if (whole.reads.volatile.includes('changed') || now.isTouched(whole.reads) || now.isTouched(preamble.headers))
      return 'a file changed during the compile';
    const { isChecked, fieldUses, reads, sources, dependencies } = whole;
    const disagreement = agreeOnWarnings(whole.diagnostics, header.warnings, rest.diagnostics)
      ? undefined
      : 'a preamble changes the diagnostics';
    const lender = header.lender && basename(header.lender.input);
    const reason = isChecked ? disagreement : whyNotShown(whole.diagnostics, rest.diagnostics, lender);
    const needsCheck = isChecked ? needsWholeFile(whole.diagnostics, rest.diagnostics, lender) : reason !== undefined;
    if (needsCheck !== this.ready.isChecked) this.keep({ isChecked: needsCheck });
    if (fieldUses !== undefined) this.keep({ fieldUses });
    if (reason !== undefined) return reason;
    const result = { ...rest, diagnostics: (isChecked ? whole : rest).diagnostics, reads, sources, dependencies };
    await keepBuild(clang, continuity.identity, buildOf(source, result, outline), true);
    return { ...result, choice: { frontEnd: 'preamble', frontEndReason: why } };
  }

  private keep(change: Partial<Ready>): void {
    this.ready = { ...this.ready, ...change };
    this.clang.scope.keep(preambleHintOf(this.continuity.identity), { ...this.preamble, ready: this.ready });
  }

  private async runOnWhole(fieldUses: FieldUses | undefined): Promise<WholeRun> {
    const { clang, ready } = this;
    const check = async (): Promise<WholeRun> => ({ ...(await clang.runOnSource('-fsyntax-only')), isChecked: true });
    // The preprocessor alone would read the text of the project's precompiled header in its place.
    if (ready.isChecked || this.hidesWarnings || clang.invocation.has('-include-pch')) return check();
    const known = ready.fieldUses;
    const areUsed = known && fieldUses?.declarations === known.declarations && keepsFieldsUsed(known, fieldUses);
    if (areUsed || ready.survey.fields.length === 0)
      return { ...(await clang.runOnSource('-Eonly')), isChecked: false };
    const checked = await check();
    return UNUSED_FIELD.test(checked.diagnostics.toString()) ? checked : { ...checked, fieldUses };
  }
}

function askForPreamble(
  source: SourceFile,
  wanted: Pick<Preamble, 'text' | 'origin'>,
  building: Promise<FrontEndResult>,
  continuity: Continuity,
): void {
  const useless = new AbortController();
  const settled = building.catch(() => void useless.abort());
  continuity.inBackground(async (background) => {
    const clang = background.until(useless.signal);
    try {
      await clang.scope.once(preambleHintOf(continuity.identity).key, () =>
        withHeaderFile(clang, (path) => preparePreamble(clang, source, wanted, settled, continuity, path)),
      );
    } catch (error) {
      if (!clang.scope.signal?.aborted) throw error;
    }
  });
}

/** `isEdited` says that Defuse has seen the source with other bytes. */
function isWorkedOn({ path }: SourceFile, isEdited: boolean): boolean {
  const savedAt = statOf(path)?.mtimeMs ?? 0;
  const checkedOutAt = statOf(dirname(path))?.birthtimeMs || Infinity;
  return Date.now() - savedAt < WORKED_ON_MS && (isEdited || savedAt - checkedOutAt > CHECKOUT_MS);
}

/** Whether the builds with this identity have left one whose headers are untouched. */
export async function hasPreamble({ scope }: Clang, identity: string): Promise<boolean> {
  const known = await scope.recall(preambleHintOf(identity));
  return !!known?.ready && !scope.inputs.snapshot().isTouched(known.headers);
}

export const cxxFrontEnd: FrontEnd = async (clang, source, continuity) => {
  const { invocation, scope } = clang;
  const obstacle = invocation.options.find(({ name }) => OBSTACLE.test(name))?.name;
  if (obstacle) return fullFrontEnd(clang, `with ${obstacle}, there is no preamble`);
  if (invocation.input.includes(';')) return fullFrontEnd(clang, "the file's name cannot be given to the compiler");
  const withoutPreamble = (reason: string): Promise<FrontEndResult> =>
    compileWithoutPreamble(clang, source, continuity, reason);
  const text = preambleOf(source.text);
  if (text === '') return withoutPreamble('the file has no leading includes');
  const hint = preambleHintOf(continuity.identity);
  const known = await scope.recall(hint);
  const isRepeated = known?.text === text && !scope.inputs.snapshot().isTouched(known.headers);
  if (isRepeated && known.refusal !== undefined) return withoutPreamble(known.refusal);
  const hash = scope.inputs.hashOf(source.path);
  const origin = known?.origin ?? hash;
  const preamble = isRepeated && known.ready ? known : await borrowPreamble(clang, continuity, { text, origin });
  if (preamble?.ready) {
    if (preamble !== known) scope.keep(hint, preamble);
    const build = new BuildOnPreamble(clang, source, continuity, preamble, preamble.ready);
    const outcome = await withHeaderFile(clang, (path) => build.run(path));
    return typeof outcome === 'string' ? compileInFull(clang, source, continuity, outcome) : outcome;
  }
  if (scope.isUnderWay(hint.key)) return withoutPreamble('the preamble is being built');
  const change = known?.text === text ? 'a header changed' : 'the leading includes changed';
  const building = withoutPreamble(!known || isRepeated ? 'the file has no preamble yet' : change);
  // A preamble costs more than a compile, and pays only for a file that is being edited.
  if (isRepeated || (continuity.isResident && isWorkedOn(source, origin !== hash)) || continuity.expectsEdits())
    askForPreamble(source, { text, origin }, building, continuity);
  if (!isRepeated) scope.keep(hint, { text, origin, headers: headersOf(await building, source) });
  return building;
};
