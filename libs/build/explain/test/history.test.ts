import { memoryStore } from '@defuse/store';
import { Journal } from '@defuse/history';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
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

test('a hit saved what the file last cost', () => {
  const { builds } = historyOf([
    ['a', 1000, { costMs: 900, savedMs: 0 }],
    ['a', 2000, { cached: true, ms: 40 }],
  ]);
  expect(builds[1].entries[0].savedMs).toBe(860);
});
