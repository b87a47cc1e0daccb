/**
 * An outline holds the lines on which text stands. `#line` gives them other numbers and another file's name, which is
 * what diagnostics, debug information and `__LINE__` say. Only the main file's directives are followed.
 */

/** Lines of the main file, from `firstLine` up to the next stretch, that count on from `number` in the file `name`. */
export interface Stretch {
  readonly firstLine: number;
  readonly name: string;
  readonly number: number;
}

export interface Place {
  readonly path: string;
  readonly line: number;
}

const DIRECTIVE = /#(?<=^(?<!\\\s*\n)[ \t]*#)[ \t]*line[ \t]+([1-9]\d*(?:[ \t]+"[^"\\\n]*")?)[ \t]*$/gm;
/** What a directive is printed as, after `withLinePragmas`. */
export const LINE_PRAGMA = /^#pragma defuse line (\d+)(?: +"(.*)")?$/;

/** The preprocessor then prints each directive that it meets, and keeps to the lines of the text. */
export function withLinePragmas(text: string): string {
  return text.replace(DIRECTIVE, '#pragma defuse line $1');
}

export class Numbering {
  private readonly stretches: readonly Stretch[];

  constructor(
    private readonly mainPath: string,
    stretches: readonly Stretch[],
  ) {
    this.stretches = [{ firstLine: 1, name: mainPath, number: 1 }, ...stretches];
  }

  /** What the compiler calls a line. */
  presumed({ path, line }: Place): Place {
    if (path !== this.mainPath) return { path, line };
    const { firstLine, name, number } = this.stretches[this.indexAt(line)];
    return { path: name, line: number + line - firstLine };
  }

  /** The directives among these lines, in a form that stays the same while they are numbered alike. */
  directivesIn(path: string | undefined, from: number, to: number): string {
    if (path !== this.mainPath) return '';
    const within = this.stretches.slice(this.indexAt(from) + 1, this.indexAt(to) + 1);
    return within.map(({ firstLine, number }) => `${firstLine - from}=${number}`).join();
  }

  /** For the numbers of a file with one of these names: the lines of the main file that go by each. */
  linesNamed(names: readonly string[]): (number: number) => number[] {
    const named = this.stretches.flatMap((stretch, index) => {
      // The line before the next stretch is its directive.
      const end = (this.stretches[index + 1]?.firstLine ?? Infinity) - 1;
      return names.includes(stretch.name) ? { ...stretch, end } : [];
    });
    return (wanted) => {
      const lines: number[] = [];
      for (const { firstLine, number, end } of named)
        if (wanted >= number && firstLine + wanted - number < end) lines.push(firstLine + wanted - number);
      return lines;
    };
  }

  private indexAt(line: number): number {
    let low = 0;
    for (let high = this.stretches.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (this.stretches[middle].firstLine <= line) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
