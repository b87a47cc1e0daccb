import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLANG, Sandbox, until } from '../../../../apps/cli/test/harness';
import { PARSER } from './programs';

const explain = (box, ...args) => box.defuse(['explain', ...args]).stdout;
const json = (box, ...args) => JSON.parse(explain(box, ...args, '--json'));
const changed = ({ lines }) => lines.filter((line) => /^[-+]/.test(line));
const journalOf = (box) => join(box.env.DEFUSE_CACHE_DIR, 'history-v1.jsonl');

test('an undo is one journal line, and the next edit is compared with the state that it brought back', () => {
  const box = new Sandbox(PARSER);
  box.build('a.c');
  box.edit('a.c', '++ + 1', '++ + 77');
  box.build('a.c');
  box.edit('a.c', '++ + 77', '++ + 1');
  const stored = () => JSON.parse(box.defuse(['cache', 'stats', '--json']).stdout).entries;
  const before = stored();
  expect(box.build('a.c').cached).toBe(true);
  expect([stored(), readFileSync(journalOf(box), 'utf8').trim().split('\n').length]).toEqual([before, 3]);
  expect(json(box).files[0].because).toBe('a.c changed, back to a state that the cache had');
  const [token] = json(box, 'next_token').functions;
  expect([token.status, token.stages[0].text.includes('77')]).toEqual(['cached', false]);
  expect(changed(token.differences[0])).toEqual(['-  %8 = add nsw i32 %7, 77', '+  %8 = add nsw i32 %7, 1']);

  box.edit('a.c', 'p + 2', 'p + 3');
  box.build('a.c');
  expect(json(box).files[0].rebuilt).toMatchObject([{ function: 'parse_stmt', reason: 'its body changed', also: [] }]);
  expect(json(box, 'next_token').functions[0].differences).toEqual([]);
});

test('a failure comes first with all its diagnostics, until that file is built again', () => {
  const box = new Sandbox(
    { 'one.c': 'int one = x;\nint uno = y;\n', 'two.c': 'int two;\n' },
    { DEFUSE_SPLIT: 'never' },
  );
  box.launch([CLANG, '-fcolor-diagnostics', '-c', 'one.c']);
  expect(box.launch([CLANG, '-x', 'c', '-c', '-', '-o', 'probe.o'], {}, { input: 'probe' }).status).toBe(1);
  box.build('two.c');
  expect(json(box).failures.map(({ input }) => input)).toEqual(['one.c']);
  const text = explain(box);
  expect(text).toMatch(
    /\none\.c: still fails[^]*\n {2}one\.c:2:11: error: use of undeclared identifier 'y'\n[^]*\ntwo\.c: /,
  );
  // Clang ran inside this very compile, so Defuse can only have been the slower.
  expect(text).toMatch(/\nPlain clang took [\d.]+ m?s, so Defuse lost [\d.]+ m?s\.\n/);
  box.write({ 'one.c': 'int one;\n' });
  box.launch([CLANG, '-c', 'one.c']);
  expect(json(box).failures).toEqual([]);
});

test('the history of version 0.1.0 opens whole', () => {
  const fixture = join(__dirname, '../../../base/store/test/fixtures/version-0.1.0');
  const box = new Sandbox({ 'a.c': readFileSync(join(fixture, 'a.c'), 'utf8') });
  cpSync(join(fixture, 'cache'), box.env.DEFUSE_CACHE_DIR, { recursive: true });
  const built = { ...JSON.parse(readFileSync(journalOf(box), 'utf8')), cwd: box.folder };
  const write = (...entries) => writeFileSync(journalOf(box), entries.map((each) => JSON.stringify(each)).join('\n'));
  write(built);
  const { files, againstClang } = json(box);
  expect([files[0].because, files[0].rebuilt.length, againstClang]).toEqual(['this is its first build', 3, null]);
  const { costMs: _cost, savedMs: _saved, ...hit } = { ...built, build: 'next', cached: true, rebuilt: 0, ms: 46 };
  write(built, { ...hit, endedAt: built.endedAt + 1000 });
  expect(json(box).files[0]).toMatchObject({ cached: true, savedMs: 1100, changes: [] });
  expect(json(box, files[0].rebuilt[0].function).functions[0]).toMatchObject({
    status: 'cached',
    rebuild: { reason: 'is built for the first time' },
    stages: expect.arrayContaining([
      expect.objectContaining({ stage: 'input', text: expect.stringMatching(/^define /) }),
    ]),
  });
  box.defuse(['report', '-o', 'report.html']);
  const { functions } = JSON.parse(/id="overview".*?>(.*?)<\/script>/.exec(box.read('report.html'))[1]);
  expect(functions.map(({ name }) => name).sort()).toEqual(files[0].rebuilt.map((each) => each.function).sort());
});

test("a watcher's broken configuration is a failure of its files, until it is mended", async () => {
  const config = JSON.stringify({ cc: CLANG, files: ['a.c'] });
  const box = new Sandbox({ 'a.c': 'int a;\n', 'defuse.config.json': config }, { DEFUSE_SPLIT: 'never' });
  const watcher = box.start(['watch', '--json']);
  const lastLineIs = (ok) =>
    until(() => readFileSync(journalOf(box), 'utf8').split('\n').at(-1).includes(`"ok":${ok}`), 'the journal');
  await watcher.next();
  await until(() => existsSync(journalOf(box)), 'the first line');
  box.write({ 'defuse.config.json': '{' });
  await lastLineIs(false);
  expect(json(box).failures).toMatchObject([{ input: 'a.c', error: expect.stringContaining('defuse.config.json') }]);
  box.write({ 'defuse.config.json': config });
  await lastLineIs(true);
  expect(json(box).failures).toEqual([]);
});
