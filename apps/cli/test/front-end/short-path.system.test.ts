import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareEdits } from '../../../../tools/differential/edits';
import { Launcher } from '../../../../tools/edits/builders';
import { Project } from './project';
import { TRAPS } from './traps';

describe.each([['-O2 -Wall'], ['-O0 -g -Wall']])('with %s', (flags) => {
  let project: Project;
  let pragmas = '';
  beforeAll(async () => (project = await Project.start({ 'main.c': 'int first;\n' }, flags.split(' '))));
  afterAll(() => project.stop());

  test.each(TRAPS)('$name', async ({ source, steps }) => {
    // One more pragma sends each trap's first build through the full front end.
    pragmas += '#pragma clang diagnostic ignored "-Wlong-long"\n';
    const first = await project.save('main.c', source + pragmas);
    expect(first.result).toMatchObject({ ok: true, frontEnd: 'full' });
    for (const { before, after, full, says = /(?:)/ } of steps) {
      const { result, diagnostics } = await project.edit('main.c', before, after);
      expect(diagnostics).toMatch(says);
      if (result.ok)
        expect(`${after}: ${result.frontEnd}: ${result.frontEndReason}`).toMatch(
          full ? new RegExp(`: full: .*${full.source}`) : /: short: /,
        );
      else expect(says.source).toBe('error');
    }
  });
});

const HEADER = 'int declared(int);\nstatic inline int twice(int x) {\n  return x * 2;\n}\n';
const MAIN =
  '#include "own.h"\nstatic int helper(int x) {\n  return x * 3;\n}\nint other(int x) {\n  return helper(twice(x));\n}\nint edited(int x) {\n  return helper(x) + 1;\n}\n';
const FILES = { 'main.c': MAIN, 'own.h': HEADER };

test('-Werror fails for just the warnings of the whole file, and the build after a failure is short', async () => {
  const project = await Project.start(FILES, ['-O2', '-Wall', '-Werror']);
  expect((await project.edit('main.c', 'helper(x) + 1', 'x + 1')).result).toMatchObject({
    ok: true,
    frontEnd: 'short',
  });
  const failed = await project.edit('main.c', 'helper(twice(x))', 'twice(x)');
  expect(failed.result.ok).toBe(false);
  expect(failed.diagnostics).toContain("error: unused function 'helper'");
  expect((await project.edit('main.c', 'x + 1', 'helper(x) + 2')).result).toMatchObject({
    ok: true,
    frontEnd: 'short',
  });
  await project.stop();
});

test('a pragma that turns on the warning for unused statics is heeded', async () => {
  const main = `#pragma GCC diagnostic warning "-Wunused-function"\n${MAIN}`;
  const project = await Project.start({ ...FILES, 'main.c': main }, ['-O2']);
  const still = await project.edit('main.c', 'helper(x) + 1', 'x + 1');
  expect(still).toMatchObject({ result: { frontEnd: 'short' }, diagnostics: '' });
  expect((await project.edit('main.c', 'helper(twice(x))', 'twice(x)')).diagnostics).toContain('unused function');
  await project.stop();
});

test('the end of the file draws its warning', async () => {
  const project = await Project.start(FILES, ['-O2', '-Wnewline-eof']);
  expect((await project.edit('main.c', '+ 1;\n}\n', '+ 1;\n}')).diagnostics).toContain('no newline at end of file');
  expect((await project.edit('main.c', '+ 1', '+ 2')).diagnostics).toContain('no newline at end of file');
  await project.stop();
});

test.each(['clang-14', 'clang-19', 'clang-22'])(
  'the launcher for %s takes the short path from the cache, also in headers',
  async (compiler) => {
    const project = await Project.start(FILES, ['-O2', '-g', '-MD', '-MF', 'main.d', '-MT', 'main'], {
      compiler,
      kind: Launcher,
    });
    const dependencies = project.read('main.d');
    rmSync(join(project.twins.subject.setting.folder, 'main.d'));
    expect((await project.edit('main.c', '+ 1', '+ 2')).result).toMatchObject({
      frontEnd: 'short',
      rebuilt: ['edited'],
    });
    expect(project.read('main.d')).toBe(dependencies);
    expect((await project.edit('own.h', 'return x * 2', '\n  return x * 4')).result).toMatchObject({
      frontEnd: 'short',
      rebuilt: ['other', 'twice'],
    });
    await project.stop();
  },
);

test('a cache that has lost part of the last build takes the full front end', async () => {
  const project = await Project.start(FILES, ['-O2'], { kind: Launcher });
  const cache = project.twins.subject.setting.variables['DEFUSE_CACHE_DIR'];
  // The record of the last build stays, and the chunks that it names go.
  const packs = readdirSync(cache, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.pack'));
  expect(packs).not.toEqual([]);
  for (const name of packs) rmSync(join(cache, name));
  expect((await project.edit('main.c', '+ 1', '+ 2')).result).toMatchObject({ frontEnd: 'full' });
  expect((await project.edit('main.c', '+ 2', '+ 3')).result).toMatchObject({ frontEnd: 'short' });
  await project.stop();
});

test('a new header that a blanked body asks about takes the full front end', async () => {
  const asking = 'int asks(void) {\n#if __has_include("extra/new.h")\n  return 1;\n#endif\n  return 0;\n}\n';
  const project = await Project.start({ ...FILES, 'main.c': MAIN + asking }, ['-O2'], { kind: Launcher });
  const { folder } = project.twins.subject.setting;
  mkdirSync(join(folder, 'extra'));
  writeFileSync(join(folder, 'extra/new.h'), '');
  const { result } = await project.twins.subject.next();
  expect(result).toMatchObject({ frontEnd: 'full', frontEndReason: 'a header came or went', rebuilt: ['asks'] });
  await project.stop();
});

test('random edits to a Csmith program and a real library give what the full front end gives', async () => {
  for (const input of ['csmith', 'stb-image-write']) {
    const { edits, bodyEdits, short, failures } = await compareEdits(2, 8, { input });
    expect(failures).toEqual([]);
    expect(edits).toBe(8);
    expect(short).toBeGreaterThanOrEqual(Math.max(1, bodyEdits - 1));
  }
});
