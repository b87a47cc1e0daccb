/**
 * Without a preamble, the short path reads headers twice where the full front end reads them once. These estimates say
 * where it gains. They change no byte.
 */
import { functionsAround } from '@defuse/debug-info';
import { SymbolGraph } from './bodies/symbol-graph';
import type { Build } from './builds';

/** Measured on ninja and poppler. A function's time includes its indexing. */
const MS = { header: 2, function: 0.75 };
/** Reading so few twice costs nothing. */
const FEW_HEADERS = 20;
/** In readings of all headers. It allows for the attempts that end in a doubt, and so are wasted. */
const READINGS = { sourceEdit: 2.6, headerEdit: 1.2 };

/** `emitted` is how many functions the partial compiles would emit. */
function gains({ sources, module }: Build, headers: number, emitted = 0): boolean {
  const spared = SymbolGraph.of(module).functionCount - emitted;
  return headers * MS.header <= sources.length * MS.header + spared * MS.function;
}

/** Those that have code between the first and the last line that differ. Without debug information, none is known. */
function editedFunctions({ text: old, debug }: Build, text: string): string[] {
  const [was, is] = [old.split('\n'), text.split('\n')];
  const first = 1 + was.findIndex((line, at) => line !== is[at]);
  const last = 1 + was.findLastIndex((line, at) => line !== is[at + is.length - was.length]);
  // Far apart, they say little of what lies between.
  return debug && last - first < 100 ? functionsAround(debug, Math.min(first, last), Math.max(first, last)) : [];
}

export function gainsOnSourceEdit(build: Build, text: string): boolean {
  if (build.sources.length <= FEW_HEADERS) return true;
  const emitted = SymbolGraph.of(build.module).countBehind(editedFunctions(build, text));
  return gains(build, READINGS.sourceEdit * build.sources.length, 2 * emitted);
}

/** `read` is how many headers there are up to the end of the edited one. */
export function gainsOnHeaderEdit(build: Build, read: number): boolean {
  return build.sources.length <= FEW_HEADERS || gains(build, READINGS.headerEdit * build.sources.length + 2 * read);
}

/** Whether a file's first edit would gain enough to be worth the room in the cache. */
export function isWorthStoring(build: Build): boolean {
  return gains(build, READINGS.sourceEdit * Math.max(build.sources.length, 10 * FEW_HEADERS));
}
