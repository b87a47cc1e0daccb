import { rmSync } from 'node:fs';
import { CLANG, Sandbox, until } from './harness';

const SOURCES = {
  'include/scale.h': '#ifndef SCALE\n#define SCALE 2\n#endif\n',
  'src/main.c': 'int printf(const char *, ...); int scaled(int);\nint main(void) { printf("%d", scaled(7)); }\n',
  'src/scale é.c': '#include "scale.h"\nint scaled(int x) { return x * SCALE; }\nint other(void) { return 1; }\n',
};

const database = (...flags) =>
  `\ufeff${JSON.stringify(
    [
      { directory: '.', file: '../src/main.c', command: `${CLANG} -O2 -c ../src/main.c -o main.o` },
      {
        directory: '.',
        file: '../src/scale é.c',
        arguments: [CLANG, '-O2', '-I../include', ...flags, '-MD', '-c', '../src/scale é.c', '-o', 'objects/scale.o'],
      },
    ],
    null,
    1,
  ).replaceAll('\n', '\r\n')}`;

const settings = (...flags) => JSON.stringify({ cc: CLANG, flags: ['-O2', '-Iinclude', ...flags], files: ['src/*.c'] });
const CONFIGS = {
  ts: (...flags) =>
    `import { defineConfig } from 'defuse-build';\nexport default defineConfig(${settings(...flags)});\n`,
  js: (...flags) => `module.exports = ${settings(...flags)};\n`,
  json: settings,
};
const OBJECTS = ['build/src/main.o', 'build/src/scale é.o'];

function build(box, ...args) {
  const ran = box.defuse(['build', '--json', ...args]);
  return {
    ...ran,
    results: ran.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .sort((left, right) => left.input.localeCompare(right.input)),
  };
}

test('build -p rebuilds what a header changes, and one bad file stops no other', () => {
  const box = new Sandbox({ ...SOURCES, 'build/compile_commands.json': database() });
  expect(build(box, '-p', 'build').results.map(({ rebuilt }) => rebuilt)).toEqual([['main'], ['other', 'scaled']]);
  expect(box.read('build/objects/scale.d').toString()).toContain('../include/scale.h');
  box.edit('include/scale.h', '2', '3');
  box.edit('src/main.c', 'scaled(7)', 'scaled(7');
  expect(build(box, '-p', 'build/compile_commands.json')).toMatchObject({
    status: 1,
    results: [{ ok: false }, { ok: true, rebuilt: ['scaled'] }],
  });
  expect(box.output(CLANG, 'build/main.o', 'build/objects/scale.o')).toBe('21');
  expect(JSON.parse(box.defuse(['explain', '--json']).stdout).files).toMatchObject([
    { input: 'src/main.c', ok: false },
    { because: 'the header include/scale.h changed' },
  ]);
});

test('each kind of configuration builds the same objects', () => {
  const box = new Sandbox(SOURCES);
  for (const [extension, text] of Object.entries(CONFIGS)) {
    box.write({ [`defuse.config.${extension}`]: text() });
    expect(build(box).results.map(({ ok, output, cached = false }) => [ok, output, cached])).toEqual(
      OBJECTS.map((output) => [true, output, extension !== 'ts']),
    );
    expect(box.output(CLANG, ...OBJECTS)).toBe('14');
    for (const name of [`defuse.config.${extension}`, 'build']) rmSync(box.path(name), { recursive: true });
  }
});

test.each(['ts', 'json'])(
  'watch follows defuse.config.%s through a change, a fault and a new file',
  async (extension) => {
    const name = `defuse.config.${extension}`;
    const box = new Sandbox({ ...SOURCES, [name]: CONFIGS[extension]() });
    const watcher = box.start(['watch', '--json']);
    expect([await watcher.next(), await watcher.next()]).toMatchObject([{ ok: true }, { ok: true }]);
    box.write({ [name]: CONFIGS[extension]('-DSCALE=5') });
    expect(await watcher.next(({ ok, input }) => ok && input.includes('scale'))).toMatchObject({ rebuilt: ['scaled'] });
    expect(box.output(CLANG, ...OBJECTS)).toBe('35');
    box.edit(name, '"flags"', '"flag"');
    await watcher.next(({ error }) => error?.includes("did you mean 'flags'?"));
    box.write({ [name]: CONFIGS[extension]('-DSCALE=6') });
    await watcher.next(({ ok, input }) => ok && input.includes('scale'));
    expect(box.output(CLANG, ...OBJECTS)).toBe('42');
    box.write({ 'src/new.c': 'int fresh(void) { return 1; }\n' });
    expect(await watcher.next(({ input }) => input === 'src/new.c')).toMatchObject({
      ok: true,
      output: 'build/src/new.o',
      rebuilt: ['fresh'],
    });
  },
);

test('watch -p follows the database and the headers, and keeps a trace of the latest build', async () => {
  const box = new Sandbox({ ...SOURCES, 'build/compile_commands.json': database() });
  const watcher = box.start(['watch', '--json', '-p', 'build', '--trace', 'trace.json']);
  expect([await watcher.next(), await watcher.next()]).toMatchObject([{ ok: true }, { ok: true }]);
  box.edit('include/scale.h', '2', '4');
  expect(await watcher.next()).toMatchObject({ input: '../src/scale é.c', rebuilt: ['scaled'] });
  const traced = () =>
    box.has('trace.json')
      ? JSON.parse(box.read('trace.json'))
          .traceEvents.filter(({ cat }) => cat === 'generate')
          .map(({ name }) => name)
      : [];
  await until(() => traced().join() === 'scaled', 'the trace of the edit');
  box.write({ 'build/compile_commands.json': database('-DSCALE=9') });
  await watcher.next(({ ok, input }) => ok && input.includes('scale'));
  expect(box.output(CLANG, 'build/main.o', 'build/objects/scale.o')).toBe('63');
  watcher.child.kill('SIGINT');
  expect(await watcher.ended).toBe(0);
});
