/**
 * What an edit of a header does, shown by two compiles of a file up to the header's end: one with the old text and one
 * with the new. Clang is made to emit the edited bodies, and to list the templates that it instantiates.
 */
import { Doubt, lex } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import { together } from '@defuse/sys';
import { displayName, type Global } from '@defuse/units';
import { compareVersions, type Edit } from '../bodies/edit';
import { ASKS_FOR_LINE, lastLinesRead, outlineOf, withoutMarks, type Body, type Outline } from '../bodies/outline';
import type { Compiled } from '../bodies/rebuild';
import type { Side } from '../bodies/selection';
import { SymbolGraph } from '../bodies/symbol-graph';
import { pathOf } from '../bodies/symbols';
import { compileInPlace, type Replacements, type Run } from '../clang';
import { fieldsIn } from '../headers';
import { compiledOf, HAS_ERRORS } from '../rest';
import { contextOf, type Context } from './context';
import { withoutHunk, type Texts } from './hunk';
import { compareDeclarations, type Declarations } from './unused';

type Sides<Each> = Readonly<Record<Side, Each>>;

/** It holds for every file that has the same text up to the header's end. */
export interface Finding {
  readonly edit: Edit;
  readonly probes: Sides<Compiled>;
  readonly outlines: Sides<Outline>;
  /** Those that were made to be emitted. */
  readonly forced: Sides<readonly Body[]>;
  /** Present where declarations came or went. Other bodies have then only moved. */
  readonly declarations?: Sides<Declarations>;
  /** The files that were cut short, whose checksums are wrong in the probes. */
  readonly truncated: readonly string[];
}

const FORCES = '[[gnu::used]]';
const sides = <Each>(make: (side: Side) => Each): Sides<Each> => ({ before: make('before'), after: make('after') });

/** Where each line went, between texts with the same tokens. `context` is that of the second. Throws `Doubt`. */
export function compareTokens({ before, after }: Texts, { own, prefix }: Context): Edit {
  const lastReadLine = ASKS_FOR_LINE.test(prefix) ? Number.MAX_SAFE_INTEGER : lastLinesRead(own, []).lastReadLine;
  const outline = (): Outline => ({ ...outlineOf('', { fields: [], asksForLine: false }), lastReadLine });
  const { forward, backward, ...rest } = compareVersions(
    { text: after, outline: outline() },
    { text: before, outline: outline() },
    '',
  );
  return { ...rest, forward: backward, backward: forward };
}

/** The attribute goes on an earlier line where it can, so that the columns stay. */
function withForced(text: string, bodies: readonly Body[]): string {
  const opens = new Set(bodies.map(({ open }) => open));
  let [forced, copied, start, last] = ['', 0, 0, ''];
  for (const { kind, text: token, start: at } of lex(text)) {
    if (kind === 'comment') continue;
    if (opens.has(at)) [forced, copied] = [`${forced}${text.slice(copied, start)}${FORCES}`, start];
    const isLabel = token === ':' && /^(?:public|protected|private)$/.test(last);
    if (kind === 'directive' || isLabel || /^[;{}]$/.test(token))
      start = at + token.length + Number(kind === 'directive');
    last = token;
  }
  return forced + text.slice(copied);
}

/** In the order of their ends and of their beginnings, which together show what each one asked for. */
function spellInstances({ made = [] }: Run): string {
  const begun = made.toReversed().sort((left, right) => left.began - right.began);
  return [...made, ...begun].map(({ name }) => name).join('\n');
}

/** A later explicit specialisation of an instance is an error once the header has used that. The library has none. */
function checkSpecialisable({ before, after }: Sides<Compiled>): void {
  const isNew = ({ name, definition }: Global): boolean =>
    !definition && !SymbolGraph.of(before.module).globals.has(name);
  const used = after.module.globals
    .filter(isNew)
    .find(({ name }) => /^"?_Z(?!N?K?S[tsaiod]|[nd][wal]|T)/.test(name) && !pathOf(name));
  if (used) throw new Doubt(`the edit is the first to use ${displayName(used.name)}`);
}

function editedIn({ pairs }: Edit, side: Side): Body[] {
  return pairs.flatMap((pair) => (pair.isEdited && pair.before && pair.after ? (pair[side] as Body) : []));
}

function compare(
  texts: Texts,
  contexts: Sides<Context>,
  outlines: Sides<Outline>,
): Pick<Finding, 'edit' | 'forced' | 'declarations'> {
  try {
    const { before, after } = sides((side) => ({ text: texts[side], outline: outlines[side] }));
    const edit = compareVersions(before, after, '');
    if (editedIn(edit, 'after').length > 0) return { edit, forced: sides((side) => editedIn(edit, side)) };
  } catch (error) {
    if (!(error instanceof Doubt)) throw error;
  }
  const declarations = compareDeclarations(sides((side) => contexts[side].own));
  const rest = withoutHunk(texts);
  const stays = (side: Side, { open }: Body): boolean => rest[side][open] === '{';
  // The bodies that stay may still move, and hold their lines.
  const { before, after } = sides((side) => ({
    text: rest[side],
    outline: { ...outlines[side], bodies: outlines[side].bodies.filter((body) => stays(side, body)), declarations: '' },
  }));
  const edit = compareVersions(before, after, '');
  const forced = sides((side) => {
    const own = outlines[side].bodies.filter((body) => body.template === undefined && !stays(side, body));
    declarations[side].hidesNeeds ||= declarations[side].bodies > own.length;
    return [...own, ...editedIn(edit, side)];
  });
  return { edit, forced, declarations };
}

/** `context` is that of the new text, and `truncated` ends the file after the header. Throws `Doubt`. */
export async function probeEdit(
  clang: Clang,
  major: number,
  path: string,
  texts: Texts,
  context: Context,
  truncated: Replacements,
): Promise<Finding> {
  const contexts = { before: await contextOf(clang, path, texts.before, truncated), after: context };
  const fields = Object.values(contexts).flatMap(({ prefix }) => fieldsIn(withoutMarks(prefix), clang.invocation));
  const headers = { fields: fields.map(({ name }) => ({ name })), asksForLine: ASKS_FOR_LINE.test(context.prefix) };
  const outlines = sides((side) => outlineOf(contexts[side].own, headers));
  const compared = compare(texts, contexts, outlines);
  if (compared.forced.after.some(({ template }) => template !== undefined))
    throw new Doubt("a template's instances may lie anywhere after it");
  const compile = (side: Side): Promise<Run> =>
    compileInPlace(clang, new Map([...truncated, [path, withForced(texts[side], compared.forced[side])]]), '', major);
  const [before, after] = await together(compile('before'), compile('after'));
  if (before.ir === undefined) throw new Doubt('the file does not compile up to the end of the header');
  if (after.ir === undefined) throw new Doubt(HAS_ERRORS);
  if (spellInstances(before) !== spellInstances(after))
    throw new Doubt('the edit changes which templates are instantiated, or when');
  const probes = { before: compiledOf(before.ir, before.diagnostics), after: compiledOf(after.ir, after.diagnostics) };
  checkSpecialisable(probes);
  return { ...compared, probes, outlines, truncated: [...truncated.keys()] };
}
