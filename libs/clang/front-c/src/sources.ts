/** Reads the files whose bodies can be blanked, and makes sure that nothing else has changed. */
import { Doubt, editableFiles, UNTRACEABLE, type Cut, type Texts } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import type { SourceFile } from '@defuse/front-end';
import { filesIn, withoutFiles, type Inputs } from '@defuse/inputs';
import { absolute } from '@defuse/sys';
import { decodePath } from './clang';
import type { PreviousBuild } from './previous-build';

function readText(path: string, inputs: Inputs): string {
  const content = inputs.read(path);
  if (!content) throw new Doubt(`${path} cannot be read`);
  return content.toString('latin1');
}

/** A header that is left out is compiled in full, and must not change. */
export function readEditable({ cwd, invocation, scope }: Clang, source: SourceFile, cut: Cut): Texts {
  // Under a prefix map, debug information does not say which header it speaks of.
  const hidesPaths = invocation.hasDebugInfo && invocation.values('-fdebug-prefix-map').length > 0;
  const texts = new Map<string, string>();
  for (const spelled of editableFiles(cut)) {
    const isMain = spelled === cut.mainPath;
    if (/^<.*>$|;/.test(spelled) || (hidesPaths && !isMain)) continue;
    const text = isMain ? source.text : readText(absolute(cwd, decodePath(spelled)), scope.inputs);
    if (!UNTRACEABLE.test(text)) texts.set(spelled, text);
    else if (isMain) throw new Doubt('the file renumbers its lines');
  }
  if (!texts.has(cut.mainPath))
    throw new Doubt('the file includes itself, or its name cannot be given to the compiler');
  return texts;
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
