/** The front end for C: only the changed bodies where the last build allows it, else the full one. */
import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { cutPreprocessed, Doubt, makeOutline, mayHashUnnamedTypes, rebuild, type Outline } from '@defuse/c-source';
import type { Clang, Invocation } from '@defuse/driver';
import { fullFrontEnd, type Continuity, type FrontEnd, type FrontEndResult, type SourceFile } from '@defuse/front-end';
import { mergeReads, type Reads } from '@defuse/inputs';
import { together } from '@defuse/sys';
import { preprocessSource, RemappingClang, outlineOptionsOf } from './clang';
import { debugTableAfter } from './debug-table';
import { previousBuildOf, type PreviousBuild, type Refusal } from './previous-build';
import { notesAfter } from './report-notes';
import { readEditable, readEdited } from './sources';

/** With these, one body's code depends on other bodies or on paths, or the preprocessor does not show all that is compiled. */
const ENTANGLING =
  /^-(?:fexceptions|fblocks|fopenmp.*|fms-(?:extensions|compatibility)|include-pch|fsanitize-(?:ignorelist|undefined-strip-path-components))$/;
/** With these, a diagnostic does not say in the usual way where it lies. */
const HIDES_PLACES = /^-f(?:diagnostics-(?:format|absolute-paths)|no-show-source-location|message-length)/;

function optionLike(invocation: Invocation, pattern: RegExp): string | undefined {
  return invocation.options.find(({ name }) => pattern.test(name))?.name;
}

/** Whatever stops the short front end, such as a text too large for it, the full one can still do the work. */
function reasonOf(error: unknown, { scope }: Clang): string {
  scope.signal?.throwIfAborted();
  return error instanceof Doubt ? error.message : `the short front end failed: ${(error as Error).message}`;
}

/** Why another build cannot rest on these reads. The clock is no reason: a body that reads it is always compiled. */
function flawIn({ volatile }: Reads): string | undefined {
  if (volatile.includes('changed')) return 'a file changed during the compile';
  return volatile.some((why) => why !== 'clock') ? 'not all that the compiler reads is known' : undefined;
}

function checkSanitizers(invocation: Invocation, outline: Outline): void {
  const { sanitizers } = invocation;
  if (sanitizers.includes('address') && invocation.value('-fsanitize-trap') !== undefined)
    throw new Doubt("with -fsanitize-trap, any body may exempt the file's name from AddressSanitizer");
  if (sanitizers.includes('function') && mayHashUnnamedTypes(outline))
    throw new Doubt("with -fsanitize=function, a function's type may hold an unnamed type, which is numbered");
}

async function compileChangedBodies(
  clang: Clang,
  source: SourceFile,
  last: PreviousBuild,
): Promise<PreviousBuild & Pick<FrontEndResult, 'dependencies'>> {
  const hiding = last.diagnostics !== '' && optionLike(clang.invocation, HIDES_PLACES);
  if (hiding) throw new Doubt(`the file has diagnostics, and ${hiding} hides their places`);
  checkSanitizers(clang.invocation, last.outline);
  const texts = readEdited(clang, source, last);
  return clang.withScratch(async (folder) => {
    const remapping = new RemappingClang(clang, texts, folder);
    try {
      // The compilers have started by then, and run meanwhile.
      const summing = delay(0).then(() => (last.debug ? hash('md5', source.content) : ''));
      const [edit, checksum] = await together(rebuild(last, texts, remapping), summing);
      let [rebuilt, debug] = [edit, debugTableAfter(checksum, last, edit)];
      if (debug && 'unsettled' in debug) {
        rebuilt = await rebuild(last, texts, remapping, debug.unsettled);
        debug = debugTableAfter(checksum, last, edit, rebuilt);
      }
      if (debug && 'unsettled' in debug)
        throw new Doubt(`it is unclear whether debug information still describes ${debug.unsettled[0]}`);
      const { sources = [], dependencies } = rebuilt.run;
      const reads = clang.scope.inputs.reads();
      const flaw = flawIn(reads);
      if (flaw) throw new Doubt(flaw);
      const { outline, module } = rebuilt.snapshot;
      checkSanitizers(clang.invocation, outline);
      const notes = notesAfter(last, rebuilt, debug);
      return { ...rebuilt.snapshot, module: { ...module, notes }, reads, sources, dependencies, debug };
    } finally {
      await remapping.close();
    }
  });
}

type Outlined = Pick<PreviousBuild, 'texts' | 'outline' | 'reads'>;

/** Runs while the full front end does. */
async function outlineFile(clang: Clang, source: SourceFile, continuity: Continuity): Promise<Outlined | Refusal> {
  if (await continuity.isOneOff()) return { reason: 'the last build came from the shared cache' };
  try {
    const cut = cutPreprocessed(await preprocessSource(clang, source));
    const texts = readEditable(clang, source, cut);
    return {
      texts,
      outline: makeOutline(cut, texts, outlineOptionsOf(clang.invocation)),
      reads: clang.scope.inputs.reads(),
    };
  } catch (error) {
    return { reason: reasonOf(error, clang) };
  }
}

function joined(outlined: Outlined | Refusal, full: FrontEndResult, { scope }: Clang): PreviousBuild | Refusal {
  if ('reason' in outlined) return outlined;
  const { module, debug, sources, diagnostics } = full;
  const reads = mergeReads([full.reads, outlined.reads]);
  // The outline and the module come from two runs, which must have seen the same files.
  const isSteady = !scope.inputs.reads().volatile.includes('changed') && !scope.inputs.snapshot().isTouched(reads);
  const reason = isSteady ? flawIn(reads) : 'a file changed during the last build';
  return reason
    ? { reason }
    : { ...outlined, module, debug, sources, reads, diagnostics: diagnostics.toString('latin1') };
}

export const cFrontEnd: FrontEnd = async (clang, source, continuity) => {
  const { scope, invocation } = clang;
  const entangling = optionLike(invocation, ENTANGLING);
  if (entangling) return fullFrontEnd(clang, `with ${entangling}, functions cannot be compiled apart`);
  const hint = previousBuildOf(continuity.identity);
  const last = await scope.recall(hint);
  let reason = 'the file has no earlier build with these flags';
  if (last && 'reason' in last) ({ reason } = last);
  else if (last) {
    try {
      const { dependencies, ...next } = await compileChangedBodies(clang.with({ scope: scope.fork() }), source, last);
      const { module, debug, reads, sources } = next;
      scope.inputs.include(reads);
      scope.keep(hint, next);
      const choice = { frontEnd: 'short', frontEndReason: 'only functions changed' } as const;
      return {
        module,
        debug,
        reads,
        sources,
        dependencies,
        diagnostics: Buffer.from(next.diagnostics, 'latin1'),
        choice,
      };
    } catch (error) {
      reason = reasonOf(error, clang);
    }
  }
  const [full, outlined] = await together(
    fullFrontEnd(clang, reason),
    outlineFile(clang.with({ scope: scope.fork() }), source, continuity),
  );
  scope.keep(hint, joined(outlined, full, clang));
  return full;
};
