/**
 * Seeded edits to a whole project, of any kind that a person makes between two builds. Each is one change to the file
 * system. An edit may break the build, and can be taken back.
 */
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Random } from '@defuse/testing';
import { contentsOf, SourceEditor, type EditKind, type EditorOptions } from '.';
import { IDIOMS } from './idioms';
import { pickDirectives, pickPragma, pickProbe, spellPragma, SWITCHES } from './pragmas';
import type { Line, SourceFile } from './sites';

export const TEXT_EDITS = ['layout', 'directive', 'conditional', 'pragma', 'probe', 'remove'] as const;
/** For C++ that has the idioms' declarations: a statement comes, goes or gives way to another. */
export const IDIOM_EDITS = ['idiom', 'idiom', 'drop-idiom', 'swap-idiom'] as const;
export const FILE_EDITS = ['create', 'delete', 'relink', 'touch'] as const;
/** What the short front end for C follows beyond bodies. */
export const C_EDITS = ['retype', 'include', 'renumber'] as const;
export type ProjectEditKind =
  EditKind | (typeof TEXT_EDITS | typeof FILE_EDITS | typeof IDIOM_EDITS | typeof C_EDITS)[number];

export interface ProjectEdit {
  readonly kind: ProjectEditKind | 'revert';
  readonly description: string;
  /** The text of the file that is compiled is new. */
  readonly changesSource: boolean;
}

/** Headers that come and go, and the macro that each defines. The first hides the last, which the program needs. */
export const LOOSE_HEADERS = {
  'first/config.h': 'CONFIGURED',
  'second/optional.h': 'OPTIONAL',
  'second/config.h': 'CONFIGURED',
};
export const LINK = { name: 'choice.h', targets: ['choices/one.h', 'choices/two.h'] };

const INCLUDES = ['<limits.h>', '<stdlib.h>', '<string.h>', '<stdio.h>', '"forced.h"'];

/** What stands at a path, if anything does. */
type Entry = Buffer | { readonly link: string } | undefined;
type Change = [path: string, entry: Entry, description: string];

function entryAt(path: string): Entry {
  if (basename(path) === LINK.name) return { link: readlinkSync(path) };
  return existsSync(path) ? readFileSync(path) : undefined;
}

/** By a rename, as editors save. */
function put(path: string, entry: Entry): void {
  if (!entry) return rmSync(path);
  mkdirSync(dirname(path), { recursive: true });
  if ('link' in entry) symlinkSync(entry.link, `${path}~`);
  else writeFileSync(`${path}~`, entry);
  renameSync(`${path}~`, path);
}

export class ProjectEditor {
  private readonly random: Random;
  private readonly editor: SourceEditor;
  private readonly folder: string;
  /** Pragmas that would end what earlier ones began. */
  private readonly closers: string[] = [];
  private takeBack?: () => ProjectEdit;
  private count = 0;

  /** The source lies at the top of the project. */
  constructor(options: EditorOptions) {
    this.random = new Random(~options.seed);
    this.folder = dirname(options.source);
    this.editor = new SourceEditor({ ...options, cwd: this.folder });
  }

  edit(kinds: readonly ProjectEditKind[], where: 'anywhere' | 'source' | 'headers' = 'anywhere'): ProjectEdit {
    const { files } = this.editor;
    const before = files.map(({ lines }) => lines.map((line) => [line, line.text] as const));
    const restoreLines = (): void =>
      files.forEach(({ lines }, index) => {
        lines.length = 0;
        for (const [line, text] of before[index]) lines.push(Object.assign(line, { text }));
      });
    for (;;) {
      const kind = this.random.pick(kinds);
      const change = this.change(kind);
      if (!change) continue;
      const [path, entry, description] = change;
      const isSource = path === files[0].path;
      if (where === (isSource ? 'headers' : 'source')) {
        restoreLines();
        continue;
      }
      const old = entryAt(path);
      put(path, entry);
      const changesSource = isSource && !(old as Buffer).equals(entry as Buffer);
      this.takeBack = () => {
        restoreLines();
        put(path, old);
        return { kind: 'revert', description: 'the last edit is taken back', changesSource };
      };
      return { kind, description: `${kind}: ${description}`, changesSource };
    }
  }

  revert(): ProjectEdit {
    if (!this.takeBack) throw new Error('there is no edit to take back');
    return this.takeBack();
  }

  private change(kind: ProjectEditKind): Change | undefined {
    const { random, editor, folder } = this;
    const [main] = editor.files;
    const file = random.chance(0.75) ? main : random.pick(editor.files);
    const [loose, macro] = random.pick(Object.entries(LOOSE_HEADERS));
    switch (kind) {
      case 'layout':
        return this.changeLayout(file);
      case 'directive':
        return this.insert(file, this.pickPlace(file), pickDirectives(random));
      case 'pragma': {
        if (random.chance(0.4)) return this.removePragma(random.pick(editor.files));
        const closer = random.chance(0.5) ? this.closers.pop() : undefined;
        if (closer) return this.insert(main, main.lines.length - 1, [spellPragma(random, closer)]);
        const [open, close] = pickPragma(random);
        if (close) this.closers.push(close);
        return this.insert(file, this.pickPlace(file), [spellPragma(random, open)]);
      }
      case 'probe':
        return this.insert(main, main.lines.length - 1, pickProbe(random, `probe_${++this.count}`));
      case 'conditional':
      case 'remove':
        return this.changeStatement(kind);
      case 'retype':
        return this.retype(random.pick(editor.files));
      case 'include': {
        const text = `#include ${random.pick(INCLUDES)}`;
        const at = file.lines.findIndex((line) => line.text === text);
        if (at < 0) return this.insert(file, this.pickPlace(file), [text]);
        file.lines.splice(at, 1);
        return [file.path, contentsOf(file), `${text} goes`];
      }
      case 'renumber':
        return this.renumber(main);
      case 'idiom': {
        const { file: within, statements } = random.pick(editor.editable);
        const at = within.lines.indexOf(random.pick(statements));
        return within === main && at >= 0 ? this.insert(main, at, [random.pick(IDIOMS)]) : undefined;
      }
      case 'drop-idiom':
      case 'swap-idiom': {
        const line = random.pick<Line | undefined>(main.lines.filter(({ text }) => IDIOMS.includes(text)));
        if (!line) return undefined;
        const old = line.text;
        // The line stays, since other edits may hold on to it.
        line.text = kind === 'swap-idiom' ? random.pick(IDIOMS) : '';
        return [main.path, contentsOf(main), `${JSON.stringify(old)} gives way to ${JSON.stringify(line.text)}`];
      }
      case 'create':
        return [join(folder, loose), Buffer.from(`#define ${macro} ${random.between(1, 99)}\n`), loose];
      case 'delete':
        return existsSync(join(folder, loose)) ? [join(folder, loose), undefined, loose] : undefined;
      case 'relink': {
        const link = random.pick([...LINK.targets, ...LINK.targets, 'choices/missing.h']);
        return [join(folder, LINK.name), { link }, link];
      }
      case 'touch': {
        const { path } = random.pick(editor.files);
        return [path, readFileSync(path), basename(path)];
      }
      default: {
        const edit = editor.attempt(kind);
        return edit && [edit.path, edit.contents, edit.description.slice(kind.length + 2)];
      }
    }
  }

  /** At file scope: before a function, among the leading includes, or at the end. */
  private pickPlace(file: SourceFile): number {
    const { lines } = file;
    const starts = this.editor.editable.flatMap((each) => (each.file === file && each.start ? each.start : []));
    const includes = lines
      .slice(0, 40)
      .filter(({ text }) => text.startsWith('#include'))
      .slice(1);
    const line = this.random.pick<Line | undefined>(this.random.pick([starts, includes, []]));
    return line ? lines.indexOf(line) : lines.length - 1;
  }

  private changeLayout(file: SourceFile): Change | undefined {
    const { random } = this;
    const { lines } = file;
    const at = random.chance(0.5) ? this.pickPlace(file) : random.between(0, lines.length - 1);
    if (lines[at - 1]?.text.endsWith('\\')) return undefined;
    if (random.chance(0.6))
      return this.insert(file, at, random.pick([[''], [''], ['', ''], ['// a } note'], ['/* two', '   lines */']]));
    if (lines[at - 1]?.text === '') lines.splice(at - 1, 1);
    else if (at + 1 < lines.length) lines[at].text = `  ${lines[at].text}`;
    return [file.path, contentsOf(file), `spacing at ${basename(file.path)}:${at + 1}`];
  }

  /** Changes an enumerator's value or the width of a member, on a line that defines a type. */
  private retype(file: SourceFile): Change | undefined {
    const { random } = this;
    const line = random.pick<Line | undefined>(
      file.lines.filter(({ text }) => /^(?:typedef )?(?:struct|enum)\b.*\}|^ {2}unsigned (?:\w+ )?first;/.test(text)),
    );
    if (!line) return undefined;
    line.text = line.text
      .replace(/= \d+/, () => `= ${random.between(1, 9)}`)
      .replace(/\b(?:unsigned(?: short| long)?|int)\b/, () => `unsigned${random.pick(['', ' short', ' long'])}`);
    return [file.path, contentsOf(file), line.text];
  }

  /** Adds a `#line` between or within functions, or gives one another number. */
  private renumber(file: SourceFile): Change | undefined {
    const { random } = this;
    const directive = `#line ${random.between(1, 400)}`;
    const present = file.lines.filter(({ text }) => text.startsWith('#line '));
    if (present.length > 2 && random.chance(0.8)) {
      const line = random.pick(present);
      line.text = line.text.replace(/#line \d+/, directive);
      return [file.path, contentsOf(file), line.text];
    }
    const within = file.lines.indexOf(random.pick(random.pick(this.editor.editable).statements));
    const name = random.pick(['', ' "one.y"', ' "one.y"', ' "parts/two.c"', ` "${basename(file.path)}"`]);
    return this.insert(file, within >= 0 && random.chance(0.3) ? within : this.pickPlace(file), [directive + name]);
  }

  private removePragma(file: SourceFile): Change | undefined {
    const pragmas = file.lines.filter(({ text }) => /^(?:#pragma (?!once)|_Pragma)/.test(text));
    if (pragmas.length === 0) return undefined;
    const [{ text }] = file.lines.splice(file.lines.indexOf(this.random.pick(pragmas)), 1);
    return [file.path, contentsOf(file), `${JSON.stringify(text)} goes from ${basename(file.path)}`];
  }

  private changeStatement(kind: 'conditional' | 'remove'): Change | undefined {
    const { file, name, statements } = this.random.pick(this.editor.editable);
    const line = this.random.pick(statements);
    if (/^\s*(?:return|$)/.test(line.text)) return undefined;
    if (kind === 'remove') {
      line.text = '';
      return [file.path, contentsOf(file), `a statement of ${name}`];
    }
    const at = file.lines.indexOf(line);
    file.lines.splice(at + 1, 0, { text: '#endif' });
    return this.insert(file, at, [`#if${this.random.pick(['def', 'ndef'])} ${this.random.pick(SWITCHES)}`]);
  }

  private insert(file: SourceFile, at: number, texts: readonly string[]): Change {
    file.lines.splice(at, 0, ...texts.map((text) => ({ text })));
    return [file.path, contentsOf(file), `${JSON.stringify(texts.join('\n'))} at ${basename(file.path)}:${at + 1}`];
  }
}
