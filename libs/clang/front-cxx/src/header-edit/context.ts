/** Where a header stands in a file: what precedes it, what follows it, and through which includes it is reached. */
import { Doubt, lex, partsOfDirective } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import { absolute } from '@defuse/sys';
import { CLOCK, markedText } from '../bodies/outline';
import { expand, type Replacements } from '../clang';

/** All texts are the preprocessor's output. */
export interface Context {
  /** As the compiler spells it, with one byte to a character. */
  readonly path: string;
  /** Its own text, marked for an outline. */
  readonly own: string;
  /** All up to its end, its own text included. */
  readonly prefix: string;
  readonly suffix: string;
  /** All but its own text. */
  readonly others: string;
  /** From the source inwards. */
  readonly includers: readonly Includer[];
}

interface Includer {
  readonly path: string;
  /** The one after the include. */
  readonly line: number;
  /** Up to the header's end, it is read only once. */
  readonly isSole: boolean;
}

interface Inclusion {
  readonly path: string;
  readonly parent?: Inclusion;
  readonly pieces: string[];
  readonly start: number;
  end?: number;
  /** The parent's line that follows it. */
  resumesAt?: number;
}

const [BEGIN, END] = ['__defuse_begin', '__defuse_end'];
const CROSSING = /^# (\d+) "(.*)" ([12])\b.*/gm;
const IS_PLAIN = /^[^\\]+$/;

function inclusionsIn(output: string): Inclusion[] {
  const all: Inclusion[] = [{ path: /"(.*)"/.exec(output)?.[1] ?? '', pieces: [], start: 0 }];
  let [current, at] = [all[0], 0];
  for (const { 0: marker, 1: line, 2: path, 3: way, index } of output.matchAll(CROSSING)) {
    current.pieces.push(output.slice(at, index));
    at = index;
    if (way === '1') {
      current.pieces.push(`${marker}\n`);
      all.push((current = { path, parent: current, pieces: [], start: index }));
    } else {
      if (!current.parent) throw new Doubt("the preprocessor's output does not show which file includes which");
      Object.assign(current, { end: index, resumesAt: Number(line) });
      current = current.parent;
    }
  }
  current.pieces.push(output.slice(at));
  return all;
}

/** Of the header at `path` with this text. `others` replace more files. Throws `Doubt`. */
export async function contextOf(
  clang: Clang,
  path: string,
  text: string,
  others: Replacements = new Map(),
): Promise<Context> {
  const output = await expand(clang, new Map([...others, [path, `${BEGIN}\n${markedText(text, 0)}\n\n${END}\n`]]));
  const all = inclusionsIn(output);
  const isOwn = ({ pieces }: Inclusion): boolean => pieces[0].includes(BEGIN);
  const [first, ...later] = all.filter(isOwn);
  const textOf = ({ pieces }: Inclusion): string => pieces.join('').split(BEGIN)[1].replace(END, '');
  if (first?.end === undefined || !IS_PLAIN.test(first.path))
    throw new Doubt('the header cannot be given to the compiler');
  if (later.some((each) => /^(?!# \d).*\S/m.test(textOf(each)))) throw new Doubt('the header is read more than once');
  if (textOf(first).includes(CLOCK)) throw new Doubt('the header reads the clock');
  const { end } = first;
  const includers: Includer[] = [];
  for (let inner = first; inner.parent; inner = inner.parent) {
    const { path: outer } = inner.parent;
    const isSole = all.filter((each) => each.path === outer && each.start < end).length === 1;
    includers.unshift({ path: outer, line: inner.resumesAt ?? 0, isSole });
  }
  return {
    path: first.path,
    own: `# 1 "${first.path}"${textOf(first)}`,
    prefix: output.slice(0, end).replaceAll(BEGIN, '').replaceAll(END, ''),
    suffix: output.slice(end),
    others: all.flatMap((each) => (isOwn(each) ? [] : each.pieces)).join(''),
    includers,
  };
}

/** Up to the include before that line, with its conditionals closed. */
function cutBefore(text: string, line: number): string | undefined {
  const lines = text.split('\n');
  const kept = `${lines.slice(0, line - 1).join('\n')}\n`;
  const tokens = [...lex(kept)].filter(({ kind }) => kind !== 'comment');
  const names = tokens.map(({ kind, text: token }) => (kind === 'directive' ? partsOfDirective(token)[0] : '') ?? '');
  const open = names.filter((name) => name.startsWith('if')).length - names.filter((name) => name === 'endif').length;
  // After an include that ends its file, the line is that of the include itself.
  const isAmbiguous = line === lines.length && lines[line - 1] !== '';
  if (isAmbiguous || names.some((name) => /^(?:line|\d+)$/.test(name))) return undefined;
  return line === 1 || names.at(-1)?.startsWith('include') ? kept + '#endif\n'.repeat(open) : undefined;
}

/** The texts with which the file ends where the header does. Throws `Doubt`. */
export function truncation({ cwd, scope }: Clang, { includers }: Context): Replacements {
  const files = includers.filter(({ path }) => !path.startsWith('<'));
  return new Map(
    files.map(({ path, line, isSole }) => {
      const name = Buffer.from(path, 'latin1').toString();
      const text = isSole && IS_PLAIN.test(path) && scope.inputs.disk.read(absolute(cwd, name)).content;
      const cut = text ? cutBefore(text.toString('latin1'), line) : undefined;
      if (cut === undefined) throw new Doubt(`${name} cannot be cut after its include`);
      return [name, cut];
    }),
  );
}
