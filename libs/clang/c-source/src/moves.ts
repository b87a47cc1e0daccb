/** What becomes of the functions whose text is the same, but whose lines have other numbers. */
import { moveOf, type Global } from '@defuse/units';
import { findLineOperands, READS_ARGUMENTS, withLinesMoved } from './line-arguments';
import type { Numbering } from './numbering';
import { numberingOf, type Definition, type Outline } from './outline';
import type { Relocation } from './relocate';

export class Moves {
  private readonly before: Numbering;
  private readonly operands = new Map<Definition, readonly number[] | undefined>();
  private inspecting?: readonly string[];

  constructor(
    private readonly outline: Outline,
    private readonly globals: ReadonlyMap<string, Global>,
    private readonly relocation: Relocation,
  ) {
    this.before = numberingOf(outline);
  }

  /** The functions that must be compiled again under this numbering. */
  toCompile(after: Numbering): string[] {
    return this.renumbered(after).flatMap(([definition]) =>
      this.operandsOf(definition) ? [] : definition.content.name,
    );
  }

  /** The others, as they are now. */
  rewritten(after: Numbering, compiled: ReadonlySet<string>): Map<string, Global> {
    const rewritten = new Map<string, Global>();
    for (const [definition, distance] of this.renumbered(after)) {
      const { name, lineArguments = [] } = definition.content;
      const ends = compiled.has(name) ? undefined : this.operandsOf(definition);
      if (ends) rewritten.set(name, withLinesMoved(this.globals.get(name) as Global, lineArguments, ends, distance));
    }
    return rewritten;
  }

  /** The old definitions whose code may differ, and how far they moved. One that holds a `#line` is never rewritten. */
  private renumbered(after: Numbering): [Definition, number][] {
    const renumbered: [Definition, number][] = [];
    const hasDirectives = this.outline.stretches.length > 0;
    for (const [definition, moved] of this.relocation.found) {
      const isCounted = definition.content.dependsOn === 'line';
      if (!isCounted && !hasDirectives) continue;
      const [was, is] = [placeOf(definition, this.before), placeOf(moved, after)];
      if (was.directives !== '' || is.directives !== '') {
        this.operands.set(definition, undefined);
        if (was.line !== is.line || was.directives !== is.directives) renumbered.push([definition, 0]);
      } else if (isCounted && was.line !== is.line) renumbered.push([definition, is.line - was.line]);
    }
    return renumbered;
  }

  private operandsOf(definition: Definition): readonly number[] | undefined {
    if (this.operands.has(definition)) return this.operands.get(definition);
    const { content, firstLine, closeLine } = definition;
    const { name, lineArguments } = content;
    const code = this.globals.get(name)?.definition;
    const { line } = placeOf(definition, this.before);
    const isPlain = code && lineArguments?.every(({ callee }) => this.takesAnyValue(callee)) && lineArguments;
    const ends = isPlain
      ? (moveOf(code)?.ends ?? findLineOperands(code, lineArguments, line, line + closeLine - firstLine))
      : undefined;
    this.operands.set(definition, ends);
    return ends;
  }

  private takesAnyValue(callee: string): boolean {
    this.inspecting ??= this.outline.items.filter((item) => item[0] !== '#' && READS_ARGUMENTS.test(item));
    return this.globals.get(callee)?.kind === 'function' && !this.inspecting.some((item) => item.includes(callee));
  }
}

function placeOf(
  { path = '', firstLine, closeLine, content }: Definition,
  numbering: Numbering,
): { line: number; directives: string } {
  // A macro's arguments may go on below its last line.
  const directives = numbering.directivesIn(path, firstLine, content.runsOn ? Infinity : closeLine);
  return { line: numbering.presumed({ path, line: firstLine }).line, directives };
}
