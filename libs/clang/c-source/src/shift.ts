/** Where the lines that the last build's debug information names are now. */
import type { Comparison } from './compare';
import { linesWithCode } from './cut';
import { includedFiles, numberingOf, type Outline } from './outline';
import type { Relocation } from './relocate';

export interface LineShifts {
  /** All that the last build's lines went by: its files, and the names that `#line` gave. */
  readonly names: readonly string[];
  /** For the file that `names` spell. The function gives NaN for a line that was edited, or is no longer compiled. */
  within(names: readonly string[]): (line: number) => number;
}

/** `preprocessed` is what the comparison was made from. */
export function lineShifts(
  old: Outline,
  { outline, changes }: Comparison,
  relocation: Relocation,
  preprocessed: string,
): LineShifts {
  const { mainPath } = old;
  const [before, after] = [numberingOf(old), numberingOf(outline)];
  const others = new Set([...includedFiles(old), ...old.claimed]);
  others.delete(mainPath);
  // A conditional or a comment can put a declaration's twin on another line in its place.
  const mayHide = (path: string): boolean =>
    changes.preprocessesDifferently || (relocation.mayHideLines && relocation.isEdited(path));
  let code: ReadonlyMap<string, ReadonlySet<number>> | undefined;
  const shifterOf = (paths: readonly string[]): ((line: number) => number) => {
    const path = paths.find((each) => relocation.isEdited(each)) ?? paths[0] ?? '';
    if (!mayHide(path)) return relocation.isEdited(path) ? (line) => relocation.shift(path, line) : (line) => line;
    return (line) => {
      const shifted = relocation.shift(path, line);
      const lines = (code ??= linesWithCode(preprocessed, outline.definitions, mayHide));
      return paths.some((each) => lines.get(each)?.has(shifted)) ? shifted : NaN;
    };
  };
  const inMain = shifterOf([mainPath]);
  return {
    names: [...new Set([mainPath, ...others, ...old.stretches.map(({ name }) => name)])],
    within(names) {
      const files = names.filter((name) => others.has(name));
      const isRenumbered = old.stretches.some(({ name }) => names.includes(name));
      if (!isRenumbered && !names.includes(mainPath)) return shifterOf(files);
      if (old.stretches.length === 0) return inMain;
      const [linesOf, elsewhere] = [before.linesNamed(names), files.length > 0 ? shifterOf(files) : undefined];
      // Several lines may go by one number, and nothing says which is meant.
      return (line) => {
        const candidates = linesOf(line).map((each) => {
          const place = after.presumed({ path: mainPath, line: inMain(each) });
          return names.includes(place.path) ? place.line : NaN;
        });
        if (elsewhere) candidates.push(elsewhere(line));
        return candidates.length > 0 && candidates.every((each) => each === candidates[0]) ? candidates[0] : NaN;
      };
    },
  };
}
