/** The changes that a replay makes, one after another. */
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { splitCommand } from '@defuse/sys';
import { Random, runOk } from '@defuse/testing';
import { debianPatches } from '../../differential/projects/sources';
import { SourceEditor } from '../../edits';
import type { HeaderEdit, Project, Tree } from './projects';

export interface Step {
  readonly name: string;
  apply(source: string): void;
}

const SEEDED_EDITS = 12;

/** Those up to the last that changes a Makefile are packaging, and come before the first build. */
export function patchesOf(project: Project): { packaging: Step[]; replayed: Step[] } {
  const paths = project.edited ? [] : debianPatches(project.package);
  const first = paths.findLastIndex((path) => /^\+\+\+ \S*\/Makefile\s/m.test(readFileSync(path, 'latin1'))) + 1;
  const steps = paths.map((path) => ({
    name: basename(path, '.patch'),
    apply: (cwd: string) => void runOk('patch', ['-p1', '--no-backup-if-mismatch', '-i', path], { cwd }),
  }));
  return { packaging: steps.slice(0, first), replayed: steps.slice(first) };
}

export function headerSteps(edit: HeaderEdit | undefined): Step[] {
  if (!edit) throw new Error('the project has no header edit');
  const [path, before, after, declaration] = edit;
  const step = (name: string, old: string, now: string): Step => ({
    name,
    apply: (root) => writeFileSync(join(root, path), readFileSync(join(root, path), 'utf8').replace(old, now)),
  });
  return [
    step('a comment', declaration, `// A remark.\n${declaration}`),
    step('an unused declaration', declaration, `int notYetUsed(int);\n${declaration}`),
    step('an inline body', before, after),
  ];
}

/** From the build's compilation database. The flags leave out the input and the output. */
export function compilesOf({ build }: Tree): { file: string; compiler: string; flags: string[] }[] {
  const entries = JSON.parse(readFileSync(join(build, 'compile_commands.json'), 'utf8')) as Record<string, string>[];
  return entries.map(({ file, command }) => {
    const [compiler, ...words] = splitCommand(command) ?? [];
    return { file, compiler, flags: words.slice(0, words.indexOf('-o')) };
  });
}

/** Each is made from the tree as the one before it left it. */
export function* seededEdits(edited: RegExp, tree: Tree): Generator<Step> {
  const { source, build } = tree;
  const random = new Random(1);
  const files = compilesOf(tree).filter(({ file }) => edited.test(file) && readFileSync(file).length > 4000);
  const editors = new Map<string, SourceEditor>();
  for (let seed = 1; seed <= SEEDED_EDITS; seed++) {
    const { file, compiler, flags } = random.pick(files);
    const editor = editors.get(file) ?? new SourceEditor({ compiler, flags, source: file, seed, cwd: build });
    editors.set(file, editor);
    const { contents, description } = editor.next();
    yield {
      name: `${basename(file)}, ${description}`,
      apply: (root) => writeFileSync(join(root, relative(source, file)), contents),
    };
  }
}
