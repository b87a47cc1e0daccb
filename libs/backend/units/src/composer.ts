/** Writes the IR text of units. */
import { COMDAT, LINKAGE, LOCAL, SHARED, type Fragment, type SharedEntry, type SharedTable } from './model';
import type { View } from './views';

/** A type, attribute group or metadata node, as a line of a unit. */
interface Line {
  readonly number: number;
  readonly isType: boolean;
  text: string;
  uses: readonly Line[];
  /** The last unit that took it. */
  unit: number;
}

interface Rendered {
  /** The marks for the linkage and the comdat are pieces of their own. */
  readonly pieces: readonly string[];
  /** Its metadata with identity, but for its `DIAssignID`s. Each line begins with its break. */
  readonly nodes: string;
  readonly assignments: string;
  readonly uses: readonly Line[];
}

const NUMBERED = new RegExp(`[${SHARED}${LOCAL}]\\d+`, 'g');
const ASSIGNMENT = /\n!\d+ = distinct !DIAssignID\(\)/g;
const PLACES = new RegExp(`([${LINKAGE}${COMDAT}])`);

/**
 * A unit's text is a function of its views' identities and their order, but for the numbers of attribute groups and
 * metadata. Those stay the same in all units of one composer, so that it renders each fragment once.
 */
export class Composer {
  private readonly lines = new Map<string, Line>();
  private readonly rendered = new Map<Fragment, Rendered>();
  private next = 0;
  private units = 0;

  compose(preamble: readonly Fragment[], views: readonly View[], tables: readonly SharedTable[]): string {
    const unit = ++this.units;
    let [opening, types, comdats, variables, common, nodes, functions, assignments] = ['', '', '', '', '', '', '', ''];
    const take = (line: Line): void => {
      if (line.unit === unit) return;
      line.unit = unit;
      line.uses.forEach(take);
      if (line.isType) types += line.text;
      else common += line.text;
    };
    const write = (fragment: Fragment, words: string, comdat: string): string => {
      const rendered = this.render(fragment, tables);
      rendered.uses.forEach(take);
      nodes += rendered.nodes;
      assignments += rendered.assignments;
      let text = '';
      for (const piece of rendered.pieces) text += piece === LINKAGE ? words : piece === COMDAT ? comdat : piece;
      return `${text}\n`;
    };
    const grouped = new Set<string>();
    for (const { words, fragment, comdat } of views) {
      if (comdat && !grouped.has(comdat.name)) {
        grouped.add(comdat.name);
        comdats += `$${comdat.name} = comdat ${comdat.selection}\n`;
      }
      const group = comdat ? ` comdat($${comdat.name})` : '';
      if (words[0] === '@') variables += words + write(fragment, '', group && `,${group}`);
      else functions += write(fragment, words, group);
    }
    for (const fragment of preamble) opening += write(fragment, '', '');
    // A variable can name a numbered label only before the label's function is defined.
    // Metadata stands before its uses, which spares LLVM a stand-in for each node. But its parser mixes up `DIAssignID`s,
    // as its heap happens to fall, if a function follows the definition of one.
    return `source_filename = "unit"\n${opening}${types}${comdats}${variables}${common}${nodes}\n${functions}${assignments}\n`;
  }

  private render(fragment: Fragment, tables: readonly SharedTable[]): Rendered {
    let rendered = this.rendered.get(fragment);
    if (rendered) return rendered;
    const uses = this.linesOf(fragment, tables);
    const text = this.numbered(fragment.text, uses);
    const end = text.search(/\n!\d/);
    const [entity, all] = end < 0 ? [text, ''] : [text.slice(0, end), text.slice(end)];
    const assignments = all.match(ASSIGNMENT)?.join('') ?? '';
    const nodes = assignments === '' ? all : all.replace(ASSIGNMENT, '');
    this.rendered.set(fragment, (rendered = { pieces: entity.split(PLACES), nodes, assignments, uses }));
    return rendered;
  }

  private linesOf({ shared }: SharedEntry, tables: readonly SharedTable[]): Line[] {
    return shared.map((id) => {
      let line = this.lines.get(id);
      if (line) return line;
      const number = this.next++;
      // It is known before its uses are, since a type with typed pointers can reach itself.
      this.lines.set(id, (line = { number, isType: id[0] === 't', text: '', uses: [], unit: 0 }));
      const entry = tables.find((table) => id in table)?.[id] as SharedEntry;
      line.uses = this.linesOf(entry, tables);
      const head = line.isType ? `%${id} = type` : id[0] === 'a' ? `attributes #${number} =` : `!${number} =`;
      line.text = `${head} ${this.numbered(entry.text, line.uses)}\n`;
      return line;
    });
  }

  private numbered(text: string, uses: readonly Line[]): string {
    const locals: number[] = [];
    return text.replace(NUMBERED, (mark) => {
      const index = Number(mark.slice(1));
      return String(mark[0] === SHARED ? uses[index].number : (locals[index] ??= this.next++));
    });
  }
}
