/** Builds a preamble, and proves it: the file must compile on top of it to what the build itself got. */
import { readFileSync } from 'node:fs';
import type { IndexedModule } from '@defuse/debug-info';
import { keyOf } from '@defuse/graph';
import { identityOfGlobal, Unsplittable, type Module } from '@defuse/units';
import type { Compilation } from '../compilation';
import { absolute, inputsTouched, type Inputs } from '../inputs';
import type { Translation } from '../translation';
import { compileAfter, precompile, type Precompiled } from './clang';
import type { Preamble, PreambleMemory } from './memory';
import { areSameButForColour, isColoured } from './paths';
import { declarationsOf } from './text';

const SYSTEM_FOLDER = /^-(?:.*isystem|idirafter)$/;
const WARNS_OF_MACROS = /^-W(?:error=)?(?:everything|unused-macros)$/;
const WARNS_OF_FIELDS = /-W(?:error=)?(?:all|most|unused|unused-private-field)(?![\w-])/;

export function headersOf(inputs: Inputs): Inputs {
  return { ...inputs, files: inputs.files.slice(1) };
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
    JSON.stringify(debug ?? null),
  );
}

/** A precompiled header does not record which of its macros and private fields are still unused. */
function hidesWarnings({ invocation, cwd, tracker }: Compilation, headers: Inputs): boolean {
  const { options } = invocation;
  if (invocation.has('-w')) return false;
  if (options.some(({ name }) => WARNS_OF_MACROS.test(name))) return true;
  const system = options.flatMap(({ name, value }) =>
    SYSTEM_FOLDER.test(name) ? `${absolute(cwd, value as string).replace(/\/+$/, '')}/` : [],
  );
  const own = headers.files
    .filter(({ path }) => !system.some((folder) => path.startsWith(folder)))
    .map(({ path }) => readFileSync(path, 'latin1'));
  const isOn = [...options.map(({ name }) => name), ...own, tracker.mainText].some((text) =>
    WARNS_OF_FIELDS.test(text),
  );
  return isOn && own.some((text) => /\b(?:class|private)\b/.test(text));
}

/** The header, or the reason why there is none. */
async function attempt(
  compilation: Compilation,
  text: string,
  instantiates: boolean,
  translating: Promise<Translation | undefined>,
  { indexer }: PreambleMemory,
): Promise<Precompiled | string> {
  const header = await precompile(compilation, text, instantiates);
  if (typeof header === 'string') return header;
  const found = await compileAfter(compilation, header, indexer).catch((error) => {
    if (!(error instanceof Unsplittable)) throw error;
    return error.message;
  });
  if (typeof found === 'string') return found;
  const expected = await translating;
  if (!expected || !areSameButForColour(expected.diagnostics, found.diagnostics))
    return 'a preamble changes the diagnostics';
  return digestOf(found) === digestOf(expected) ? header : 'a preamble changes the code';
}

/** `translating` is the build's own front end, which runs meanwhile. */
export async function preparePreamble(
  compilation: Compilation,
  text: string,
  translating: Promise<Translation | undefined>,
  memory: PreambleMemory,
): Promise<void> {
  const { invocation, tracker } = compilation;
  const plain = await attempt(compilation, text, false, translating, memory);
  const expected = await translating;
  if (!expected?.inputs.settled) return;
  const headers = headersOf(expected.inputs);
  const keep = (found: Partial<Preamble>): Promise<void> | undefined =>
    inputsTouched(headers) ? undefined : memory.keep({ text, headers, ...found });
  if (typeof plain === 'string') return keep({ refusal: plain });
  if (headers.files.some(({ mentionsClock }) => mentionsClock)) return keep({ refusal: 'a header may read the clock' });
  if (inputsTouched(headers)) return;
  const found = {
    hasColour: isColoured(expected.diagnostics),
    hidesWarnings: hidesWarnings(compilation, headers),
    respelled: plain.respelled,
    plain: await memory.writeHeader(plain.bytes),
  };
  await keep(found);
  // Early instantiation changes the order of code generation, and with exceptions that decides which calls can throw.
  if (invocation.has('-fexceptions')) return;
  const early = await attempt(compilation, text, true, translating, memory);
  if (typeof early === 'string') return;
  const declarations = declarationsOf(tracker.mainText);
  const key = await memory.writeHeader(early.bytes);
  await keep({ ...found, instantiated: { key, declarations, definitions: definitionsOf(expected.module) } });
}
