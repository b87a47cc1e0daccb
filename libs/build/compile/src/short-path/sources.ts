/** Reads the files whose bodies can be blanked, and makes sure that nothing else has changed. */
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Doubt, editableFiles, UNTRACEABLE, type Cut, type Texts } from '@defuse/c-source';
import { signatureOf, statOf } from '@defuse/sys';
import type { Compilation } from '../compilation';
import { foldersHold } from '../folders';
import { absolute, type Inputs } from '../inputs';
import { decodePath } from './clang';
import type { LastBuild } from './memory';

function read(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch {
    throw new Doubt(`${path} cannot be read`);
  }
}

/** By absolute path. */
export type Hashes = ReadonlyMap<string, string>;

/** A header that is left out is compiled in full, and must not change. */
export function readEditable({ cwd, tracker, invocation }: Compilation, cut: Cut): { texts: Texts; hashes: Hashes } {
  const hashes = new Map<string, string>();
  // Under a prefix map, debug information does not say which header it speaks of.
  const hidesPaths = invocation.hasDebugInfo && invocation.values('-fdebug-prefix-map').length > 0;
  const texts = new Map<string, string>();
  for (const spelled of editableFiles(cut)) {
    const isMain = spelled === cut.mainPath;
    const path = absolute(cwd, decodePath(spelled));
    if (/^<.*>$|;/.test(spelled) || (hidesPaths && !isMain)) continue;
    const content = isMain ? (tracker.mainContent as Buffer) : read(path);
    if (!isMain) hashes.set(path, hash('sha256', content));
    const text = isMain ? tracker.mainText : content.toString('latin1');
    if (!UNTRACEABLE.test(text)) texts.set(spelled, text);
    else if (isMain) throw new Doubt('the file renumbers its lines');
  }
  if (!texts.has(cut.mainPath))
    throw new Doubt('the file includes itself, or its name cannot be given to the compiler');
  return { texts, hashes };
}

export interface Sources {
  readonly texts: Texts;
  /** Throws unless a compile read just what was looked at here. */
  confirm(inputs: Inputs): void;
}

export function readSources({ cwd, tracker }: Compilation, last: LastBuild): Sources {
  // A blanked body may ask whether a header exists.
  if (!foldersHold(last.inputs.folders)) throw new Doubt('a header came or went');
  const spellings = new Map([...last.texts.keys()].map((spelled) => [absolute(cwd, decodePath(spelled)), spelled]));
  const texts = new Map(last.texts);
  const hashes = new Map<string, string>();
  for (const file of last.inputs.files) {
    const { path } = file;
    const isMain = path === tracker.main.path;
    const content = isMain
      ? tracker.mainContent
      : signatureOf(statOf(path)) === file.signature
        ? undefined
        : read(path);
    hashes.set(path, isMain ? tracker.main.hash : content ? hash('sha256', content) : file.hash);
    if (hashes.get(path) === file.hash) continue;
    const spelled = spellings.get(path);
    if (spelled === undefined || !content) throw new Doubt(`${path} changed`);
    texts.set(spelled, isMain ? tracker.mainText : content.toString('latin1'));
  }
  const confirm = ({ files, settled }: Inputs): void => {
    if (files.length !== hashes.size || files.some(({ path }) => !hashes.has(path)))
      throw new Doubt('the included files changed');
    if (!settled || files.some((file) => hashes.get(file.path) !== file.hash))
      throw new Doubt('a file changed during the compile');
  };
  return { texts, confirm };
}
