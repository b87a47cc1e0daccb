/**
 * Diagnostics are replayed by the compiler itself: a body that had one, or that one pointed to, is not blanked.
 * So their order, source excerpts and counts are exact. This file finds those bodies, and checks the outcome.
 */
import { Doubt } from './doubt';
import type { Place } from './numbering';
import { includedFiles, numberingOf, type Definition, type Outline } from './outline';

interface Diagnostic {
  readonly message: string;
  /** Its own place first, and then its notes'. */
  readonly places: Place[];
  /** Those of them that are no macro's definition. */
  readonly uses: Place[];
}

// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;
const LINE = /^(?! +\d* \|)(?:(.*?):(\d+):(?:\d+:)? |.*?)(warning|error|remark|note): (.*)$/gm;
const SCRATCH = '<scratch space>';
const ABOUT_USE =
  /^(?:unused (?:function|variable) '([^']+)'|(?:function|variable) '([^']+)' (?:is not needed|set but not used))/;
/** These are given for the first occurrence only, or in the order of code generation. */
const DEPENDS_ON_OTHER_BODIES =
  /implicit(?:ly)? declar|undeclared|built-?in function|nullability|changes the ABI|atomic operation|requires inclusion|only available/;

/** Where the text stands that the compiler speaks of. */
function physical(place: Place, outline: Outline): Place {
  const { mainPath, stretches, claimed } = outline;
  if (stretches.length === 0) return place;
  const lines = numberingOf(outline).linesNamed([place.path])(place.line);
  if (lines.length === 0 && place.path !== mainPath) return place;
  if (lines.length !== 1 || (place.path !== mainPath && [...includedFiles(outline), ...claimed].includes(place.path)))
    throw new Doubt('#line leaves it open where a diagnostic lies');
  return { path: mainPath, line: lines[0] };
}

function parseDiagnostics(text: string, outline: Outline): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  for (const [, path, line, severity, message] of text.replace(COLOUR, '').matchAll(LINE)) {
    const place = physical({ path: path ?? '', line: Number(line ?? 0) }, outline);
    if (severity !== 'note') diagnostics.push({ message, places: [], uses: [] });
    diagnostics.at(-1)?.places.push(place);
    if (!message.startsWith('expanded from ')) diagnostics.at(-1)?.uses.push(place);
  }
  return diagnostics;
}

/** A build's diagnostics, set against its functions. */
export class Findings {
  /** The functions on whose lines some diagnostic or note lies. */
  readonly touched = new Set<string>();
  /** The functions that come before a diagnostic on a pasted token. */
  readonly preceding = new Set<string>();
  /** The functions and variables at file scope that were reported as unused. */
  readonly unused = new Set<string>();
  /** Each other diagnostic, free of positions, with the functions that it lies in. */
  private readonly others: { key: string; owners: string[] }[] = [];

  constructor(text: string, outline: Outline) {
    const { definitions } = outline;
    const around = ({ path, line }: Place): Definition[] =>
      definitions.filter((each) => each.firstLine <= line && line <= each.closeLine && each.path === path);
    let numbered = 0;
    for (const { message, places, uses } of parseDiagnostics(text, outline)) {
      // The line of a pasted token counts the tokens that were pasted before it, in any body.
      for (const { path, line } of places.some(({ path }) => path === SCRATCH) ? uses : []) {
        numbered = Math.max(
          numbered,
          definitions.findIndex((each) => each.path === path && line <= each.closeLine) + 1 || definitions.length,
        );
      }
      for (const { content } of places.flatMap(around)) this.touched.add(content.name);
      const owners = around(places[0]);
      const [, first, second] = ABOUT_USE.exec(message) ?? [];
      const isLocal = owners.some(({ openLine }) => openLine < places[0].line);
      const names = owners.map(({ content }) => content.name);
      if ((first ?? second) !== undefined && !isLocal) this.unused.add(first ?? second);
      else this.others.push({ key: `${names.join()}: ${message.replace(/:\d+:\d+/g, '')}`, owners: names });
    }
    for (const { content } of definitions.slice(0, numbered)) this.preceding.add(content.name);
  }

  /** Throws unless all that differs from the earlier findings lies in these functions and could come from no other. */
  checkAgainst(earlier: Findings, changed: ReadonlySet<string>): void {
    const [before, after] = [earlier, this].map(({ others }) =>
      others
        .filter(({ key, owners }) => !owners.some((name) => changed.has(name)) || DEPENDS_ON_OTHER_BODIES.test(key))
        .map(({ key }) => key),
    );
    if (before.join('\n') !== after.join('\n')) throw new Doubt('the edit changes diagnostics beyond its functions');
  }
}
