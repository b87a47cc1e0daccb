/** The front end for C: the short path where the last build allows it, else the full one. */
import { cutPreprocessed, Doubt, makeOutline, rebuild } from '@defuse/c-source';
import type { Invocation } from '@defuse/driver';
import type { Compilation } from '../compilation';
import { withScratch } from '../files';
import { inputsTouched, type Inputs } from '../inputs';
import { identityOf, type FrontEnd, type Translation } from '../translation';
import { preprocess, RemappingClang, warningsOf } from './clang';
import { debugTableAfter } from './debug-table';
import { Memory, type LastBuild, type Refusal } from './memory';
import { readEditable, readSources, type Hashes } from './sources';

/** With these, one body's code depends on other bodies, or the preprocessor does not show all that is compiled. */
const ENTANGLING = /^-(?:fexceptions|fblocks|fopenmp.*|fms-(?:extensions|compatibility)|include-pch)$/;
/** With these, a diagnostic does not say in the usual way where it lies. */
const HIDES_PLACES = /^-f(?:diagnostics-(?:format|absolute-paths)|no-show-source-location|message-length)/;

function optionLike(invocation: Invocation, pattern: RegExp): string | undefined {
  return invocation.options.find(({ name }) => pattern.test(name))?.name;
}

function memoryOf(compilation: Compilation): Memory {
  const { state } = compilation;
  const identity = identityOf(compilation);
  return state.lastBuild?.identity === identity ? state.lastBuild : (state.lastBuild = new Memory(identity));
}

/** Whatever stops the short path, such as a text too large for it, the full front end can still do the work. */
function reasonOf(error: unknown, { signal }: Compilation): string {
  signal?.throwIfAborted();
  return error instanceof Doubt ? error.message : `the short path failed: ${(error as Error).message}`;
}

function takeShortPath(compilation: Compilation, last: LastBuild): Promise<LastBuild> {
  const hiding = last.diagnostics !== '' && optionLike(compilation.invocation, HIDES_PLACES);
  if (hiding) throw new Doubt(`the file has diagnostics, and ${hiding} hides their places`);
  const { texts, confirm } = readSources(compilation, last);
  return withScratch(async (folder) => {
    const clang = new RemappingClang(compilation, texts, folder);
    try {
      const rebuilt = await rebuild(last, texts, clang);
      const inputs = rebuilt.run.inputs as Inputs;
      confirm(inputs);
      return { ...rebuilt.snapshot, inputs, debug: debugTableAfter(compilation, last, rebuilt) };
    } finally {
      await clang.close();
    }
  });
}

/** Runs while the full front end does. */
async function outlineFile(
  compilation: Compilation,
): Promise<(Pick<LastBuild, 'texts' | 'outline'> & { hashes: Hashes }) | Refusal> {
  if (await compilation.isOneOff) return { reason: 'the last build came from the shared cache' };
  try {
    const cut = cutPreprocessed(await preprocess(compilation));
    const { texts, hashes } = readEditable(compilation, cut);
    return {
      texts,
      hashes,
      outline: makeOutline(cut, texts, warningsOf(compilation.invocation)),
    };
  } catch (error) {
    return { reason: reasonOf(error, compilation) };
  }
}

function lastBuildOf(
  outlined: Awaited<ReturnType<typeof outlineFile>>,
  { module, debug, inputs, diagnostics }: Translation,
): LastBuild | Refusal {
  if ('reason' in outlined) return outlined;
  const { texts, outline, hashes } = outlined;
  const read = new Map(inputs.files.map(({ path, hash }) => [path, hash]));
  const isSteady =
    inputs.settled && !inputsTouched(inputs) && [...hashes].every(([path, hash]) => read.get(path) === hash);
  return isSteady
    ? { texts, outline, module, debug, inputs, diagnostics: diagnostics.toString('latin1') }
    : { reason: 'a file changed during the last build' };
}

export const cFrontEnd: FrontEnd = async (compilation, translateInFull) => {
  const { context, invocation } = compilation;
  const { local } = context.store;
  const entangling = optionLike(invocation, ENTANGLING);
  if (entangling) return translateInFull(`with ${entangling}, functions cannot be compiled apart`);
  const memory = memoryOf(compilation);
  const last = await memory.recall(local);
  let reason = 'the file has no earlier build with these flags';
  if (last && 'reason' in last) ({ reason } = last);
  else if (last) {
    try {
      const next = await takeShortPath(compilation, last);
      const { module, debug, inputs } = next;
      const diagnostics = Buffer.from(next.diagnostics, 'latin1');
      return {
        module,
        debug,
        inputs,
        diagnostics,
        path: { frontEnd: 'short', frontEndReason: 'only functions changed' },
        remember: () => memory.keep(local, next),
      };
    } catch (error) {
      reason = reasonOf(error, compilation);
    }
  }
  const [full, outlined] = await Promise.all([translateInFull(reason), outlineFile(compilation)]);
  if (!full) return undefined;
  const next = lastBuildOf(outlined, full);
  return { ...full, remember: () => memory.keep(local, next) };
};
