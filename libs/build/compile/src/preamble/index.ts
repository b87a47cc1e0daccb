/** The front end for C++: on top of a precompiled preamble where there is one, else in full while one is built. */
import { runOnSource, type Compilation } from '../compilation';
import type { BuildContext } from '../context';
import { inputsTouched } from '../inputs';
import { CompileError } from '../result';
import { identityOf, type FrontEnd, type Translation } from '../translation';
import { compileAfter } from './clang';
import { PreambleMemory, type Preamble } from './memory';
import { areSameButForColour, isColoured } from './paths';
import { definitionsOf, headersOf, preparePreamble } from './prepare';
import { declarationsOf, preambleOf } from './text';

/** These bring precompiled state of their own, or print paths in ways that cannot be restored. */
const OBSTACLE =
  /^-(?:include-pch|fopenmp.*|fcxx-modules|fdelayed-template-parsing|fmessage-length=[1-9].*|fdiagnostics-(?:format|absolute-paths|show-note-include-stack|parseable-fixits)|fno-show-source-location)$/;

const NEW_COLOUR = 'the file has its first warnings in colour';

/** A watcher prepares this many preambles before their files are edited. */
const MOST_UNASKED = 2;
const unasked = new WeakMap<BuildContext, number>();

function memoryOf(compilation: Compilation): PreambleMemory {
  const { state, context } = compilation;
  const identity = identityOf(compilation);
  return state.preamble?.identity === identity
    ? state.preamble
    : (state.preamble = new PreambleMemory(identity, context.store.local));
}

/** The translation, or the reason why there is none. */
async function translateAfter(
  compilation: Compilation,
  preamble: Preamble,
  header: Buffer,
  { indexer }: PreambleMemory,
): Promise<Translation | string> {
  // A run on the whole file finds the inputs, writes the dependency file and, where needed, vouches for the warnings.
  const isChecked = preamble.hidesWarnings || preamble.hasColour;
  const checking = runOnSource(compilation, isChecked ? '-fsyntax-only' : '-Eonly').catch((error) => {
    if (!(error instanceof CompileError)) throw error;
  });
  const { text, respelled = [] } = preamble;
  const [whole, rest] = await Promise.all([
    checking,
    compileAfter(compilation, { bytes: header, text, respelled }, indexer),
  ]);
  if (typeof rest === 'string') return rest;
  if (!whole) return 'the compiler reports errors';
  if (!whole.inputs.settled || inputsTouched(whole.inputs) || inputsTouched(preamble.headers))
    return 'a file changed during the compile';
  if (isChecked && !areSameButForColour(whole.diagnostics, rest.diagnostics))
    return 'a preamble changes the diagnostics';
  if (!isChecked && isColoured(rest.diagnostics)) return NEW_COLOUR;
  const path = { frontEnd: 'preamble', frontEndReason: 'the leading includes are unchanged' } as const;
  return { ...rest, diagnostics: (isChecked ? whole : rest).diagnostics, inputs: whole.inputs, path };
}

async function usePreamble(
  compilation: Compilation,
  source: string,
  preamble: Preamble,
  memory: PreambleMemory,
): Promise<Translation | string> {
  const { text, headers, plain, instantiated } = preamble;
  if (preamble.hidesWarnings && !compilation.context.resident)
    return 'a preamble could hide warnings of unused fields or macros';
  const early =
    instantiated && instantiated.declarations === declarationsOf(source) && (await memory.readHeader(instantiated.key));
  if (early) {
    const translation = await translateAfter(compilation, preamble, early, memory);
    if (typeof translation === 'string') return translation;
    const path = {
      ...translation.path,
      frontEndReason: 'the leading includes are unchanged, and their templates are instantiated',
    };
    if (definitionsOf(translation.module) === instantiated.definitions) return { ...translation, path };
    await memory.keep({ ...preamble, instantiated: undefined });
  }
  const header = await memory.readHeader(plain as string);
  if (header) return translateAfter(compilation, preamble, header, memory);
  await memory.keep({ text, headers });
  return 'the cache has lost the preamble';
}

/** A preamble costs more than a compile, and pays only for a file that is being edited. */
function isWorthPreparing({ context, state }: Compilation, isRepeated: boolean): boolean {
  if (isRepeated || !context.resident) return isRepeated;
  if (state.inputs) return !inputsTouched(headersOf(state.inputs));
  const count = unasked.get(context) ?? 0;
  unasked.set(context, count + 1);
  return count < MOST_UNASKED;
}

function prepareBeside(
  compilation: Compilation,
  text: string,
  translating: Promise<Translation | undefined>,
  memory: PreambleMemory,
): void {
  const useless = new AbortController();
  const settled = translating.catch(() => undefined);
  void settled.then((translation) => translation ?? useless.abort());
  memory.isPreparing = true;
  compilation.context.inBackground(async (closing) => {
    const signal = AbortSignal.any([closing, useless.signal]);
    try {
      await preparePreamble({ ...compilation, signal }, text, settled, memory);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      memory.isPreparing = false;
    }
  });
}

export const cxxFrontEnd: FrontEnd = async (compilation, translateInFull) => {
  const { invocation, tracker } = compilation;
  const obstacle = invocation.options.find(({ name }) => OBSTACLE.test(name))?.name;
  if (obstacle) return translateInFull(`with ${obstacle}, there is no preamble`);
  const source = tracker.mainText;
  const text = invocation.input.includes(';') ? '' : preambleOf(source);
  if (text === '') return translateInFull('the file has no leading includes');
  const memory = memoryOf(compilation);
  const known = await memory.recall();
  const isRepeated = known?.text === text && !inputsTouched(known.headers);
  if (isRepeated && known.refusal !== undefined) return translateInFull(known.refusal);
  if (isRepeated && known.plain !== undefined) {
    const outcome = await usePreamble(compilation, source, known, memory);
    if (outcome === NEW_COLOUR) await memory.keep({ ...known, hasColour: true });
    return typeof outcome === 'string' ? translateInFull(outcome) : outcome;
  }
  if (memory.isPreparing) return translateInFull('the preamble is being built');
  const change = known?.text === text ? 'a header changed' : 'the leading includes changed';
  const translating = translateInFull(!known || isRepeated ? 'the file has no preamble yet' : change);
  if (isWorthPreparing(compilation, isRepeated)) {
    prepareBeside(compilation, text, translating, memory);
    return translating;
  }
  const translation = await translating;
  return (
    translation && { ...translation, remember: () => memory.keep({ text, headers: headersOf(translation.inputs) }) }
  );
};
