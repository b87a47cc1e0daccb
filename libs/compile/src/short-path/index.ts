/** The front end for C: the short path where the last build allows it, else the full one. */
import { cutPreprocessed, Doubt, makeOutline, rebuild } from '@defuse/c-source';
import { keyOf } from '@defuse/graph';
import type { Invocation } from '@defuse/llvm';
import type { Compilation } from '../compilation';
import { withScratch } from '../files';
import { inputsTouched, type Inputs } from '../inputs';
import type { FrontEnd, Translation } from '../translation';
import { CODE_IDENTITY } from '../version';
import { preprocess, RemappingClang, warnsOfNoReturn } from './clang';
import { debugTableAfter } from './debug-table';
import { Memory, type LastBuild, type Refusal } from './memory';
import { readSources, textsOfCompile } from './sources';

/** With these, one body's code depends on other bodies, or the preprocessor does not show all that is compiled. */
const ENTANGLING = /^-(?:fexceptions|fblocks|fopenmp.*|fms-(?:extensions|compatibility)|include-pch)$/;
/** With these, a diagnostic does not say in the usual way where it lies. */
const HIDES_PLACES = /^-f(?:diagnostics-(?:format|absolute-paths)|no-show-source-location|message-length)/;

function optionLike(invocation: Invocation, pattern: RegExp): string | undefined {
  return invocation.options.find(({ name }) => pattern.test(name))?.name;
}

function memoryOf({ state, toolchain, invocation, cwd }: Compilation): Memory {
  const flags = invocation.flags(({ name }) => name !== '-dependency-file' && name !== '-MT');
  const identity = keyOf(CODE_IDENTITY, state.name, toolchain.identity, cwd, invocation.input, ...flags);
  return state.lastBuild?.identity === identity ? state.lastBuild : (state.lastBuild = new Memory(identity));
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

async function outlineFullBuild(compilation: Compilation, translation: Translation, preprocessing: Promise<string>): Promise<LastBuild | Refusal> {
  const { module, debug, inputs } = translation;
  try {
    const cut = cutPreprocessed(await preprocessing);
    const texts = textsOfCompile(compilation, cut, inputs);
    const outline = makeOutline(cut, texts, { warnsOfNoReturn: warnsOfNoReturn(compilation.invocation) });
    return { texts, outline, module, debug, inputs, diagnostics: translation.diagnostics.toString('latin1') };
  } catch (error) {
    if (error instanceof Doubt) return { reason: error.message };
    throw error;
  }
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
      return { module, debug, inputs, diagnostics, path: { frontEnd: 'short', frontEndReason: 'only functions changed' }, remember: () => memory.keep(local, next) };
    } catch (error) {
      if (!(error instanceof Doubt)) throw error;
      reason = error.message;
    }
  }
  const full = await translateInFull(reason);
  if (!full?.inputs.settled) return full;
  // The preprocessor must see what the compiler saw, so it runs now. Its text is read once the object is out.
  const preprocessing = preprocess({ ...compilation, signal: undefined }).then((text) => {
    if (inputsTouched(full.inputs)) throw new Doubt('a file changed during the last build');
    return text;
  });
  preprocessing.catch(() => undefined);
  return { ...full, remember: async () => memory.keep(local, await outlineFullBuild(compilation, full, preprocessing)) };
};
