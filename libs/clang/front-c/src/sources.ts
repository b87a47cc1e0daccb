/** Reads the files whose bodies can be blanked, and makes sure that nothing else has changed. */
import { Doubt, editableFiles, UNTRACEABLE, withLinePragmas, type Cut, type Texts } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import type { SourceFile } from '@defuse/front-end';
import { filesIn, withoutFiles, type Inputs } from '@defuse/inputs';
import { absolute } from '@defuse/sys';
import type { PreviousBuild } from './previous-build';

/** The preprocessor's names for files hold one byte to a character. */
export function decodePath(spelled: string): string {
  return Buffer.from(spelled, 'latin1').toString();
}

function readText(path: string, inputs: Inputs): string {
  const content = inputs.read(path);
  if (!content) throw new Doubt(`${path} cannot be read`);
  return content.toString('latin1');
}

/** Under a prefix map, debug information does not say which file it speaks of, but for the main one. */
function hidesPaths({ invocation }: Clang): boolean {
  return invocation.hasDebugInfo && invocation.values('-fdebug-prefix-map').length > 0;
}

const canBeRemapped = (spelled: string): boolean => !/^<.*>$|;/.test(spelled);

/** A header that is left out is compiled in full, and must not change. */
export function readHeaders(clang: Clang, paths: readonly string[]): Texts {
  const read = (spelled: string): [string, string] => [
    spelled,
    readText(absolute(clang.cwd, decodePath(spelled)), clang.scope.inputs),
  ];
  const texts = hidesPaths(clang) ? [] : paths.filter(canBeRemapped).map(read);
  return new Map(texts.filter(([, text]) => !UNTRACEABLE.test(text)));
}

export function readEditable(clang: Clang, { text }: SourceFile, cut: Cut): Texts {
  const { mainPath, stretches } = cut;
  const editable = editableFiles(cut);
  if (!editable.includes(mainPath) || !canBeRemapped(mainPath))
    throw new Doubt('the file includes itself, or its name cannot be given to the compiler');
  if (UNTRACEABLE.test(withLinePragmas(text)) || (stretches.length > 0 && hidesPaths(clang)))
    throw new Doubt('the file renumbers its lines in a way that cannot be followed');
  const headers = editable.filter((path) => path !== mainPath);
  return new Map([[mainPath, text], ...readHeaders(clang, headers)]);
}

/** Today's texts of the last build's editable files. All else that it read must hold, and is recorded again. */
export function readEdited({ cwd, scope: { inputs } }: Clang, source: SourceFile, last: PreviousBuild): Texts {
  const spellings = new Map([...last.texts.keys()].map((spelled) => [absolute(cwd, decodePath(spelled)), spelled]));
  // A blanked body may ask whether a header exists, which the compiler then does not do again.
  const verdict = inputs.snapshot().verify(withoutFiles(last.reads, new Set(spellings.keys())));
  if (verdict.change) {
    const { kind, name } = verdict.change;
    throw new Doubt(kind === 'absent' || kind === 'kind' ? 'a header came or went' : `${name} changed`);
  }
  inputs.include({ ...verdict.reads, volatile: [] });
  const [texts, hashes] = [new Map(last.texts), filesIn(last.reads)];
  for (const [path, spelled] of spellings) {
    if (path === source.path) texts.set(spelled, source.text);
    else if (inputs.hashOf(path) !== hashes.get(path)) texts.set(spelled, readText(path, inputs));
  }
  return texts;
}
