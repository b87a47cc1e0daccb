/** Brings the last build's debug information up to date after a compile of the changed bodies. */
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { Doubt, type Rebuilt } from '@defuse/c-source';
import { updateDebugTable, type DebugTable } from '@defuse/debug-info';
import type { SourceFile } from '@defuse/front-end';
import type { PartialRun } from './clang';
import type { PreviousBuild } from './previous-build';

export function debugTableAfter(
  source: SourceFile,
  last: PreviousBuild,
  rebuilt: Rebuilt<PartialRun>,
): DebugTable | undefined {
  const { run, replaced, mentioned, defines, snapshot } = rebuilt;
  if (!last.debug && !run.debug) return undefined;
  if (!last.debug || !run.debug) throw new Doubt('debug information came or went');
  const { mainPath } = snapshot.outline;
  const { directory } = run.debug.files[0];
  const spellings = new Map(
    [...snapshot.texts.keys()].map((path) => [
      posix.isAbsolute(path) ? posix.normalize(path) : posix.join(directory, path),
      path,
    ]),
  );
  const spell = (path: string, isMain: boolean): string => (isMain ? mainPath : (spellings.get(path) ?? ''));
  const checksums = new Map<string, string | undefined>();
  const checksum = (spelled: string): string | undefined => {
    if (!checksums.has(spelled)) {
      const text = snapshot.texts.get(spelled);
      const content =
        spelled === mainPath ? source.content : text === undefined ? undefined : Buffer.from(text, 'latin1');
      checksums.set(spelled, content && hash('md5', content));
    }
    return checksums.get(spelled);
  };
  const table = updateDebugTable(last.debug, run.debug, {
    replaced,
    mentioned,
    defines,
    shift: (path, line, isMain) => rebuilt.shift(spell(path, isMain), line),
    checksum: (path, isMain) => checksum(spell(path, isMain)),
  });
  if (!table) throw new Doubt('the edit may change which types and constants the debug information describes');
  return table;
}
