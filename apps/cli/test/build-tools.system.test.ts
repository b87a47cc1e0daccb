import { CLANG, Sandbox, until } from './harness';

const SOURCES = {
  'main.c': 'int one(void);\nint main(void) { return one(); }\n',
  'one.c': 'int one(void) { return 1; }\nint other(void) { return 2; }\n',
};
const cmake = (generator) => ({
  name: 'CMakeLists.txt',
  text: (...more) =>
    `cmake_minimum_required(VERSION 3.17)\nproject(p C)\nadd_executable(p main.c one.c ${more.join(' ')})\n`,
  command: ['cmake', '-B', 'build', '-G', generator, '-DCMAKE_EXPORT_COMPILE_COMMANDS=ON', '-DCMAKE_C_FLAGS=-O2'],
});
const TOOLS = {
  'CMake and Ninja': cmake('Ninja'),
  'CMake and Make': cmake('Unix Makefiles'),
  Meson: {
    name: 'meson.build',
    text: (...more) => `project('p', 'c')\nexecutable('p', 'main.c', 'one.c'${more.map((name) => `, '${name}'`)})\n`,
    command: ['meson', 'setup', 'build', '--buildtype=release'],
  },
};

test.each(Object.keys(TOOLS))('watch -p has %s configure again, and builds only what that changed', async (tool) => {
  const { name, text, command } = TOOLS[tool];
  const box = new Sandbox({ ...SOURCES, [name]: text() }, { CC: CLANG });
  box.exec(...command);
  // Ninja runs plain clang, so its objects have other bytes than ours.
  const ninja = box.has('build/build.ninja') ? (...args) => box.exec('ninja', '-C', 'build', ...args) : undefined;
  ninja?.();
  const watcher = box.start(['watch', '-p', 'build', '--json']);
  expect([await watcher.next(), await watcher.next()]).toMatchObject([{ mode: 'functions' }, { mode: 'functions' }]);
  if (ninja) expect(ninja('-n')).toContain('no work to do');

  box.write({ [name]: text('two.c') });
  await until(() => /^build: \w+ failed/m.test(watcher.stderr), 'the missing source to be told');
  expect(watcher.stderr).toContain('two.c');
  box.write({ 'two.c': 'int two(void) { return 2; }\n' });
  expect(await watcher.next()).toMatchObject({ input: expect.stringMatching(/two\.c$/), ok: true });
  expect(watcher.stderr).toMatch(/^build: \w+ configured it again/m);
  box.edit('one.c', 'return 1', 'return 3');
  expect(await watcher.next()).toMatchObject({ input: expect.stringMatching(/one\.c$/), rebuilt: ['one'] });
  watcher.child.kill('SIGINT');
  expect([await watcher.ended, watcher.results.length]).toEqual([0, 4]);
  if (ninja)
    expect(
      ninja('-n')
        .match(/\w+(?=\.c\.o)/g)
        .sort(),
    ).toEqual(['one', 'two']);
});
