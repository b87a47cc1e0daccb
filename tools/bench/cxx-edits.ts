/**
 * Seeded edits to the bodies of a C++ file that is being worked on, through the launcher with default settings, beside ccache.
 * Usage: npx tsx tools/bench/cxx-edits.ts [FILE]… [--flags='-O2 -g'] [--edits COUNT] [--seed SEED] [--header]
 * `--header` has three edits of one of the file's headers in place of those.
 */
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { GOOGLETEST } from '../differential/projects/sources';
import { SourceEditor } from '../edits';
import { Checkout } from './replay/checkout';
import { PROJECTS, type HeaderEdit } from './replay/projects';
import { compilesOf, headerSteps } from './replay/steps';
import { Contestant, reportingDefuse } from './support/contestants';
import { printTable, seconds, times } from './support/table';
import { median, timedOnMachine } from './support/timing';

const CLANG = 'clang++-19';
const { values, positionals } = parseArgs({
  options: {
    flags: { type: 'string' },
    edits: { type: 'string' },
    seed: { type: 'string' },
    header: { type: 'boolean' },
  },
  allowPositionals: true,
});
const added = (values.flags ?? '-O2 -g').split(' ');

interface Subject {
  readonly source: string;
  readonly flags: readonly string[];
  /** The header's path starts here. */
  readonly root?: string;
  readonly headerEdit?: HeaderEdit;
}

function ofProject(project: string, name: string): Subject {
  const { tree } = new Checkout(PROJECTS[project], new Contestant('ccache'), 'RelWithDebInfo');
  const [{ file, flags }] = compilesOf(tree).filter(({ file }) => file.endsWith(`/${name}`));
  return { source: file, flags, root: tree.source, headerEdit: PROJECTS[project].headerEdit };
}

function ofGoogleTest(name: string): Subject {
  const root = scratchFolder();
  cpSync(join(GOOGLETEST, 'googletest'), root, { recursive: true });
  return { source: join(root, 'test', name), flags: ['-Wall', `-I${root}`, `-I${root}/include`] };
}

function ofOwn(name: string): Subject {
  const source = join(scratchFolder(), name);
  cpSync(join(__dirname, 'cxx-edits', name), source);
  return { source, flags: ['-std=c++17', '-Wall'] };
}

const SUBJECTS: Readonly<Record<string, (name: string) => Subject>> = {
  'PDFDoc.cc': (name) => ofProject('poppler', name),
  'Annot.cc': (name) => ofProject('poppler', name),
  'build.cc': (name) => ofProject('ninja', name),
  'googletest-printers-test.cc': ofGoogleTest,
  'templates.cpp': ofOwn,
};

function measure(name: string, ccache: Contestant, defuse: Contestant): string[] {
  const [subject, cwd] = [SUBJECTS[name](name), scratchFolder()];
  const [source, flags] = [subject.source, [...subject.flags, ...added]];
  const compile = ({ launcher, env }: Contestant, variables: NodeJS.ProcessEnv = {}): number =>
    timedOnMachine(launcher, [CLANG, ...flags, '-c', source, '-o', 'out.o'], { cwd, env: { ...env, ...variables } })
      .wall;
  const title = `\`${name}\`, \`${added.join(' ')}\``;
  if (values.header) {
    compile(defuse);
    const cells = headerSteps(subject.headerEdit).map((step) => {
      step.apply(subject.root as string);
      const [theirs, ours] = [compile(ccache), compile(defuse)];
      console.error(`${name}, ${step.name}: ${defuse.takeResults().at(-1)?.frontEndReason}`);
      return `${seconds(theirs)} / ${seconds(ours)} (${times(theirs / ours)})`;
    });
    return [title, ...cells];
  }
  const editor = new SourceEditor({ compiler: CLANG, flags, source, seed: Number(values.seed ?? 1) });
  const edit = (): number => (writeFileSync(source, editor.next().contents), compile(defuse));
  const misses = [compile(ccache)];
  compile(defuse);
  const first = edit();
  defuse.takeResults();
  const walls = Array.from({ length: Number(values.edits ?? 15) }, edit);
  const detours = defuse.takeResults().filter(({ frontEnd }) => frontEnd !== 'short');
  for (const { frontEnd, frontEndReason } of detours) console.error(`${name}: ${frontEnd}: ${frontEndReason}`);
  const incremental = readFileSync(join(cwd, 'out.o'));
  compile(defuse, { DEFUSE_FRONT_END: 'full' });
  if (!readFileSync(join(cwd, 'out.o')).equals(incremental)) throw new Error('the full front end gives other bytes');
  misses.push(compile(ccache));
  const miss = (misses[0] + misses[1]) / 2;
  const beside = (wall: number): string => `${seconds(wall)} (${times(miss / wall)})`;
  const short = `${walls.length - detours.length} of ${walls.length}`;
  return [title, seconds(miss), beside(first), beside(median(walls)), short];
}

const rows = (positionals.length > 0 ? positionals : Object.keys(SUBJECTS)).map((name) => {
  const defuse = reportingDefuse();
  try {
    return measure(name, new Contestant('ccache'), defuse);
  } finally {
    defuse.stop();
    removeScratchFolders();
  }
});
const columns = values.header
  ? ['A comment', 'An unused declaration', 'An inline body']
  : ['ccache', 'The first edit', 'Later edits, median', 'Short front end'];
printTable(['Time (times faster)', ...columns], rows);
