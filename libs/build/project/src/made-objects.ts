/** Removes the objects of sources that are gone. A list beside the objects says which files Defuse made, and with what bytes. */
import { rmSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import { contentOf, describeSystemError, makeFolders, UserError, writeOutput } from '@defuse/sys';

/** Paths are absolute. */
export interface ObjectList {
  readonly path: string;
  /** All that the configuration makes today. */
  readonly objects: readonly string[];
}

/** A line is a hash and a path from the list's folder. One that is damaged matches no file. */
function entriesOf(text: string, folder: string): Map<string, string> {
  const lines = [...text.matchAll(/^([0-9a-f]{64}) (.+)$/gm)];
  return new Map(lines.map(([, hash, path]) => [resolve(folder, path), hash]));
}

/** `built` are the outputs that were just made. A file that has changed since Defuse made it is another's, and stays. */
export function sweepObjects({ path, objects }: ObjectList, built: ReadonlySet<string>, inputs: Inputs): void {
  const [folder, before] = [dirname(path), contentOf(path)?.toString() ?? ''];
  const [made, current] = [entriesOf(before, folder), new Set(objects)];
  for (const object of objects) if (built.has(object)) made.set(object, inputs.hashOf(object));
  const lines = objects.flatMap((each) => (made.get(each) ? `${made.get(each)} ${relative(folder, each)}\n` : []));
  try {
    for (const [object, hash] of made) if (!current.has(object) && inputs.hashOf(object) === hash) rmSync(object);
    if (lines.join('') === before) return;
    makeFolders(folder);
  } catch (error) {
    throw new UserError(`cannot tidy '${folder}': ${describeSystemError(error)}`);
  }
  writeOutput(path, lines.join(''));
}
