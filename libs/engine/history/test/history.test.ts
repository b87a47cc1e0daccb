import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoryStore } from '@defuse/store';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { basisOf, compareBases } from '../src/basis';
import { Journal } from '../src/journal';
import { estimateBackEndMs } from '../src/plain-clang';
import { StoredMap, writeStoredMap } from '../src/stored-map';

afterAll(removeScratchFolders);

const entry = {
  process: 1,
  file: 'f',
  cwd: '/',
  input: 'a.c',
  output: 'a.o',
  ok: false,
  mode: 'functions',
  functions: null,
  rebuilt: 0,
  ms: 1,
};

test('the journal stays bounded, and keeps the latest entries', () => {
  const directory = scratchFolder();
  const journal = new Journal(directory);
  for (let endedAt = 0; endedAt < 100; endedAt++) journal.append({ ...entry, endedAt, error: 'x'.repeat(100_000) });
  expect(readdirSync(directory).reduce((sum, name) => sum + statSync(join(directory, name)).size, 0)).toBeLessThan(
    4.5e6,
  );
  expect(
    journal
      .read()
      .slice(-20)
      .map(({ endedAt }) => endedAt),
  ).toEqual(Array.from({ length: 20 }, (_, at) => 80 + at));
});

test('a journal that cannot be written stops nothing', () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  new Journal(file).append({ ...entry, endedAt: 1 });
  expect(new Journal(file).read()).toEqual([]);
});

test('a change to a stored map writes one bucket, and the old map stays readable', async () => {
  const store = memoryStore();
  const items = Array.from({ length: 3000 }, (_, at) => ({ name: `f${at}`, version: 'old' }));
  const before = await writeStoredMap(store, 'test', items, ({ version }) => version);
  const valueOf = jest.fn(({ version }) => version);
  const after = await writeStoredMap(store, 'test', items.with(7, { name: 'f7', version: 'new' }), valueOf);
  expect(after.filter((key, at) => key !== before[at])).toHaveLength(1);
  expect(valueOf.mock.calls.length).toBeLessThan(100);
  expect([await new StoredMap(store, before).get('f7'), await new StoredMap(store, after).get('f7')]).toEqual([
    'old',
    'new',
  ]);
  expect((await new StoredMap(store, after).all()).size).toBe(3000);
});

test("the estimate of clang's time leaves out what every unit costs, and the passes", () => {
  const stages = (stage, ...times) => times.map((ms) => ({ stage, ms }));
  const tiny = stages('generate', ...Array(2000).fill(4));
  expect(estimateBackEndMs([...tiny, ...stages('pass 1 slow', 1, 900)])).toBe(0);
  expect(estimateBackEndMs([...tiny, ...stages('generate', 1004)])).toBeCloseTo(850);
  expect(estimateBackEndMs(stages('simplify', 1020))).toBeCloseTo(850);
});

const basis = (args, expanded = []) =>
  basisOf({ defuse: { name: '1', identity: '1' }, files: [{ path: '/a.c', hash: '0' }], args, expanded, passes: [] });

test.each([
  [['-DKEY=hunter2'], '-DKEY'],
  [['-D', 'KEY="hunter2 x"'], '-DKEY'],
  [['-Wp,-DKEY=hunter2'], '-Wp,-DKEY'],
  [['-Xclang', '-DKEY=hunter2'], '-Xclang -DKEY'],
  [['--define-macro=KEY=hunter2'], '--define-macro'],
  [['-fplugin-arg-x-key=hunter2'], '-fplugin-arg-x-key'],
  [['-fsome-server=https://me:hunter2@host'], '-fsome-server'],
])('%j is kept without its value, yet a new value shows', (args, name) => {
  expect(JSON.stringify(basis(args, ['-dwarf-debug-flags', `clang ${args.join(' ')}`]))).not.toContain('hunter2');
  const others = args.map((arg) => arg.replace('hunter2', 'other'));
  expect(compareBases(basis(args), basis(others))).toEqual([{ kind: 'flag', name, change: 'changed' }]);
});

test('a flag that only the expansion shows is named, as from a response file', () => {
  expect(compareBases(basis(['@flags'], ['-O1']), basis(['@flags'], ['-O1', '-ffast-math']))).toEqual([
    { kind: 'flag', name: '-ffast-math', change: 'added' },
  ]);
});
