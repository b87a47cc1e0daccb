/**
 * Without a preamble, the short path reads headers twice where the full front end reads them once. These estimates say
 * where it gains. They change no byte.
 */
import type { Build } from './builds';

/** Measured on ninja and poppler. A function's time includes its indexing. */
const MS = { header: 2, function: 0.75 };
/** Reading so few twice costs nothing. */
const FEW_HEADERS = 20;
/** In readings of all headers. An edit of one source has a second core for its second compile, and a header's has not. */
const READINGS = { sourceEdit: 1.6, storing: 2.2, headerEdit: 0.5 };

function gains({ sources, module }: Build, headers: number): boolean {
  const functions = module.globals.filter(({ traits }) => traits).length;
  return headers * MS.header <= sources.length * MS.header + functions * MS.function;
}

export function gainsOnSourceEdit(build: Build): boolean {
  return build.sources.length <= FEW_HEADERS || gains(build, READINGS.sourceEdit * build.sources.length);
}

/** `read` is how many headers there are up to the end of the edited one. */
export function gainsOnHeaderEdit(build: Build, read: number): boolean {
  return build.sources.length <= FEW_HEADERS || gains(build, READINGS.headerEdit * build.sources.length + 2 * read);
}

/** Whether a file's first edit would gain enough to be worth the room in the cache. */
export function isWorthStoring(build: Build): boolean {
  return gains(build, READINGS.storing * Math.max(build.sources.length, 10 * FEW_HEADERS));
}
