/** Builds a preamble, and proves it: the file must compile on top of it to what the build itself got. */
import type { IndexedModule } from '@defuse/debug-info';
import type { Clang } from '@defuse/driver';
import type { Continuity, FrontEndResult, SourceFile } from '@defuse/front-end';
import { keyOf, putBlob } from '@defuse/graph';
import { withoutFiles, type Reads } from '@defuse/inputs';
import { absolute } from '@defuse/sys';
import { identityOfGlobal, Unsplittable, type Module } from '@defuse/units';
import { compileAfter, precompile, type Precompiled } from './clang';
import { Indexer } from './indexer';
import { areSameButForColour, isColoured } from './paths';
import { preambleHintOf, type Preamble } from './stored-preamble';
import { declarationsOf } from './text';

const SYSTEM_FOLDER = /^-(?:.*isystem|idirafter)$/;
const WARNS_OF_MACROS = /^-W(?:error=)?(?:everything|unused-macros)$/;
const WARNS_OF_FIELDS = /-W(?:error=)?(?:all|most|unused|unused-private-field)(?![\w-])/;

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
    JSON.stringify(debug ?? null),
  );
}

/** A precompiled header does not record which of its macros and private fields are still unused. */
function hidesWarnings({ invocation, cwd, scope }: Clang, source: SourceFile, headers: readonly string[]): boolean {
  const { options } = invocation;
  if (invocation.has('-w')) return false;
  if (options.some(({ name }) => WARNS_OF_MACROS.test(name))) return true;
  const system = options.flatMap(({ name, value }) =>
    SYSTEM_FOLDER.test(name) ? `${absolute(cwd, value as string).replace(/\/+$/, '')}/` : [],
  );
  const own = headers
    .filter((path) => !system.some((folder) => path.startsWith(folder)))
    .map((path) => scope.inputs.read(path)?.toString('latin1') ?? '');
  const isOn = [...options.map(({ name }) => name), ...own, source.text].some((text) => WARNS_OF_FIELDS.test(text));
  return isOn && own.some((text) => /\b(?:class|private)\b/.test(text));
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
  /** The header, or the reason why there is none. */
  const attempt = async (instantiates: boolean): Promise<Precompiled | string> => {
    const header = await precompile(clang, text, instantiates);
    if (typeof header === 'string') return header;
    const found = await compileAfter(clang, source, header, indexer).catch((error) => {
      if (!(error instanceof Unsplittable)) throw error;
      return error.message;
    });
    if (typeof found === 'string') return found;
    const expected = await building;
    if (!expected || !areSameButForColour(expected.diagnostics, found.diagnostics))
      return 'a preamble changes the diagnostics';
    return digestOf(found) === digestOf(expected) ? header : 'a preamble changes the code';
  };
  const plain = await attempt(false);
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
  const found = {
    hasColour: isColoured(expected.diagnostics),
    hidesWarnings: hidesWarnings(clang, source, expected.sources.slice(1)),
    respelled: plain.respelled,
    plain: await putBlob(scope.local, plain.bytes, true),
  };
  keep(found);
  // Early instantiation changes the order of code generation, and with exceptions that decides which calls can throw.
  if (invocation.has('-fexceptions')) return;
  const early = await attempt(true);
  if (typeof early === 'string') return;
  const key = await putBlob(scope.local, early.bytes, true);
  keep({
    ...found,
    instantiated: { key, declarations: declarationsOf(source.text), definitions: definitionsOf(expected.module) },
  });
}
