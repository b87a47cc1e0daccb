import { memoryStore } from '@defuse/store';
import { Journal } from '@defuse/history';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { againstClang } from '../src/against-clang';
import { isEdit } from '../src/file-states';
import { History } from '../src/history';

afterAll(removeScratchFolders);

function historyOf(entries, cwd = '/project') {
  const directory = scratchFolder();
  const common = {
    process: 1,
    cwd: '/project/build',
    output: 'a.o',
    ok: true,
    mode: 'whole-file',
    functions: null,
    rebuilt: null,
    ms: 100,
  };
  for (const [file, endedAt, more] of entries)
    new Journal(directory).append({ ...common, file, input: `../${file}.c`, endedAt, ...more });
  return History.of(memoryStore(), directory, cwd);
}

const filesOf = ({ builds }) => builds.map(({ entries }) => entries.map(({ file }) => file).join(''));

test('launchers are one build until a file comes again, a pause, or a build of another kind', () => {
  const entries = [
    ['a', 1000],
    ['b', 1200],
    ['c', 9000, { ms: 7900 }],
    ['b', 9500],
    ['d', 20_000],
    ['e', 20_100, { build: 'x' }],
    ['f', 20_200],
  ];
  expect(filesOf(historyOf(entries))).toEqual(['abc', 'b', 'd', 'e', 'f']);
});

test('builds that ran at once stay apart', () => {
  expect(
    filesOf(
      historyOf([
        ['a', 1, { build: 'x' }],
        ['b', 2, { build: 'y' }],
        ['c', 3, { build: 'x' }],
      ]),
    ),
  ).toEqual(['b', 'ac']);
});

test("another project's builds are left out, also where its name begins alike", () => {
  expect(
    filesOf(
      historyOf([
        ['a', 1],
        ['b', 2, { cwd: '/project2/build' }],
      ]),
    ),
  ).toEqual(['a']);
  expect(
    filesOf(
      historyOf([
        ['a', 1, { cwd: '/elsewhere', input: '/project/a.c' }],
        ['b', 2, { cwd: '/other/build' }],
      ]),
    ),
  ).toEqual(['a']);
});

const statesOf = (history) =>
  history.builds.flatMap(({ entries }) => entries).map((entry) => [entry.isArrival, isEdit(entry)]);

test('a hit is an edit where it brings another state back, or ends a failure', () => {
  const hit = (compile) => ({ cached: true, compile });
  const history = historyOf([
    ['a', 1000, { compile: 'A', costMs: 1 }],
    ['a', 3000, hit('A')],
    // Its line came late.
    ['a', 2000, { compile: 'B', costMs: 1 }],
    ['a', 4000, hit('A')],
    ['a', 5000, { ok: false }],
    ['a', 6000, hit('A')],
    ['a', 7000, hit('A')],
  ]);
  expect(statesOf(history)).toEqual([
    [true, true],
    [true, true],
    [true, true],
    [false, false],
    [false, true],
    [false, true],
    [false, false],
  ]);
  expect(history.lastEdit.endedAt).toBe(6000);
});

test('against plain clang: a loss is negative, a hit is an estimate, and a failure has no yardstick', () => {
  const { builds } = historyOf([
    ['a', 1000, { compile: 'A', costMs: 100, clangMs: 70, isMeasured: true }],
    ['a', 2000, { compile: 'B', costMs: 8800, savedMs: 6800, ms: 2000, clangMs: 1800 }],
    ['a', 3000, { compile: 'A', cached: true, ms: 5 }],
    ['a', 4000, { ok: false }],
    ['a', 5000, { compile: 'from another machine', cached: true }],
  ]);
  expect(builds.map(({ entries }) => againstClang(entries))).toEqual([
    { clangMs: 70, savedMs: -30, isEstimate: false, files: 1 },
    { clangMs: 1800, savedMs: -200, isEstimate: true, files: 1 },
    { clangMs: 70, savedMs: 65, isEstimate: true, files: 1 },
    null,
    null,
  ]);
});

test('a hit saved what the file last cost', () => {
  const { builds } = historyOf([
    ['a', 1000, { costMs: 900, savedMs: 0 }],
    ['a', 2000, { cached: true, ms: 40 }],
  ]);
  expect(builds[1].entries[0].savedMs).toBe(860);
});
