/** Brings the last build's debug information up to date after a compile of the changed bodies. */
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { Doubt, type Rebuilt } from '@defuse/c-source';
import { updateDebugTable, type DebugTable, type Unsettled } from '@defuse/debug-info';
import type { PartialRun } from './clang';
import type { PreviousBuild } from './previous-build';

/** `edit` is what the edit itself called for. `rebuilt` may hold more bodies, which settle what that left open. */
export function debugTableAfter(
  mainChecksum: string,
  last: PreviousBuild,
  edit: Rebuilt<PartialRun>,
  rebuilt = edit,
): DebugTable | Unsettled | undefined {
  const { run, replaced, defines, redescribed, shifts, snapshot } = rebuilt;
  if (!last.debug && !run.debug) return undefined;
  if (!last.debug || !run.debug) throw new Doubt('debug information came or went');
  const { mainPath } = snapshot.outline;
  const { directory } = run.debug.files[0];
  const checksumOf = (spelled: string): string | undefined => {
    const text = snapshot.texts.get(spelled);
    if (spelled === mainPath) return mainChecksum;
    return text === undefined ? undefined : hash('md5', Buffer.from(text, 'latin1'));
  };
  const spellings = new Map<string, string[]>();
  for (const name of new Set([...shifts.names, ...snapshot.texts.keys()])) {
    const path = posix.isAbsolute(name) ? posix.normalize(name) : posix.join(directory, name);
    spellings.set(path, [...(spellings.get(path) ?? []), name]);
  }
  const spell = (path: string, isMain: boolean): string[] => [
    ...(isMain ? [mainPath] : []),
    ...(spellings.get(path) ?? []),
  ];
  const table = updateDebugTable(last.debug, run.debug, {
    replaced,
    altered: edit.replaced,
    mentioned: edit.mentioned,
    defines,
    redescribed,
    shifterOf: (path, isMain) => shifts.within(spell(path, isMain)),
    checksum: (path, isMain) => checksumOf(spell(path, isMain).find((name) => snapshot.texts.has(name)) ?? ''),
  });
  if (!table) throw new Doubt('the edit may change how the debug information describes a type or a constant');
  return table;
}
