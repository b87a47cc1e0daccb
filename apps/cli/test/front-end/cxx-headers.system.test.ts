import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOk, scratchFolder } from '@defuse/testing';
import { compareHeaders } from '../../../../tools/differential/cxx-headers';
import { Launcher, ServedLauncher } from '../../../../tools/edits/builders';
import { Project } from './project';

const HEADER = `#pragma once
#include "base.h"
struct Plain { int field; };
Plain *find();
template <class T> struct Box { T value; T get() const { return value; }
};
class Till {
  int total = 0;
 public:
  int add(int x) {
    return total += quiet(x) + 10;
  }
  int spare() { return total / 20; }
};
struct Unseen {
  void poke();
};

inline int idle(int x) {
  return x / 0;
}
// The end.
`;
const FILES = {
  'main.cpp': `#include "outer.h"
int taken;
int first() { return quiet(1); }
int run(Plain *plain, Box<int> &box) {
  return Till().add(30) + !plain + !&box;
}
`,
  'outer.h': '#ifndef OUTER\n#define OUTER\n#include "own.h"\nstruct Later {};\n#endif\n',
  'base.h': '#pragma once\ninline int quiet(int x) { return x + 1; }\nint loud(int);\n',
  'own.h': HEADER,
};
const [COMMENTS, BODIES, UNUSED] = ['comments', 'functions', 'unused declarations'].map(
  (what) => new RegExp(`^short: only a header's ${what} changed`),
);

/** Each edit builds on those before it. Every one is also compared with the full front end's object and diagnostics. */
const EDITS: [before: string, after: string, way: RegExp][] = [
  ['struct Plain', '// It moves all types, a body and a warning.\n\nstruct Plain', COMMENTS],
  ['    return total +=', '    // Größe\n    return total +=', COMMENTS],
  ['// The end.', '/* /* The end. */', /changes the warnings/],
  ['/* /* The end. */', '// The end. Truly.', /changes the warnings/],
  ['+ 10', '+ 11', BODIES],
  ['+ 11', '+ loud(11)', BODIES],
  // The file has no code for this one.
  ['/ 20', '/ 21', BODIES],
  ['/ 21', '/ Box<int>{21}.get()', /which templates are instantiated/],
  ['/ Box<int>{21}.get()', '/ 22', /which templates are instantiated/],
  ['total / 22', 'total / find()->field', /may need Plain complete/],
  ['return value;', 'return value + 0;', /template's instances/],
  ['// The end.', 'long fresh(Plain, int);\n// The end.', UNUSED],
  ['// The end.', 'enum Colour { RED };\nstruct Spot {\n  int x;\n};\n// The end.', UNUSED],
  ['long fresh(Plain, int);\n', '', UNUSED],
  ['  void poke();', '  void poke();\n  int peek() const;', UNUSED],
  ['  int spare()', '  void reset();\n  int spare()', /lists the members of Till/],
  ['// The end.', 'int first(long);\n// The end.', /the file spells first/],
  ['// The end.', 'int defined_here() { return 1; }\n// The end.', /uses only some|emits/],
  ['  int total = 0;', '  int total = 0;\n  int more = 0;', /a declaration changed/],
  ['// The end.', '#define LATE 1', /a directive changed/],
];

test.each([
  ['clang++-14', '-O0'],
  ['clang++-19', '-O2'],
  ['clang++-22', '-O2'],
])('%s at %s -g follows an edit of a header without compiling the file', async (compiler, level) => {
  const project = await Project.start(FILES, [level, '-g', '-Wall', '-Wno-undefined-bool-conversion'], { compiler });
  for (const [before, after, expected] of EDITS) {
    const { result } = await project.edit('own.h', before, after);
    expect([after, `${result.frontEnd}: ${result.frontEndReason}`]).toEqual([after, expect.stringMatching(expected)]);
  }
  await project.stop();
});

test('an error in a header is reported as clang does, and a new process goes on from the cache', async () => {
  const project = await Project.start(FILES, ['-O1', '-g', '-w'], { kind: Launcher });
  await project.edit('own.h', '+ 10', '+ 11');
  expect((await project.edit('own.h', '+ 11', '+ missing')).diagnostics).toMatch(/undeclared identifier 'missing'/);
  expect((await project.edit('own.h', '+ missing', '+ 12')).result).toMatchObject({ frontEnd: 'short' });
  expect((await project.edit('main.cpp', '(30)', '(31)')).result).toMatchObject({ frontEnd: 'short' });
  await project.stop();
});

test('a moved __LINE__ in a header is compiled again, also with CRLF and a byte order mark', async () => {
  const saved = `\ufeff${HEADER.replace('+ 10', '+ __LINE__').replace('/ 20', '/ __LINE__').replaceAll('\n', '\r\n')}`;
  const project = await Project.start({ ...FILES, 'own.h': saved }, ['-O1', '-g', '-w']);
  expect((await project.edit('own.h', '// The end.', '// Below.\r\n')).result.frontEndReason).toMatch(/comments/);
  const { result } = await project.edit('own.h', 'class Till', '// Above.\r\nclass Till');
  expect(result).toMatchObject({
    frontEndReason: "only a header's functions changed",
    rebuilt: expect.arrayContaining([expect.stringContaining('run')]),
  });
  expect((await project.edit('own.h', 'class Till', 'void fresh();\r\nclass Till')).result.frontEnd).toBe('short');
  await project.stop();
});

test('what only the rest of the file shows is not missed: a counter, and a specialisation that comes too late', async () => {
  const files = {
    'main.cpp': '#include "own.h"\ntemplate <> int width<char>() { return __COUNTER__; }\n',
    'own.h':
      '#define NEXT __COUNTER__\ntemplate <class T> int width();\n\ninline int idle() {\n  return 1;\n}\n// The end.\n',
  };
  const project = await Project.start(files, ['-O1', '-g']);
  expect((await project.edit('own.h', '// The end.', 'const int fresh = NEXT;')).result.frontEnd).toBe('full');
  expect((await project.edit('own.h', 'return 1', 'return width<char>()')).diagnostics).toMatch(/after instantiation/);
  await project.stop();
});

test('files that start alike share the compiles of a header, and one with other surroundings has its own', async () => {
  const [folder, cache] = [scratchFolder(), scratchFolder()];
  const body = (name: string): string => `#include "own.h"\nint ${name}() { return pick(); }\n`;
  const sources = {
    'a.cpp': body('a'),
    'b.cpp': `// Another.\n${body('b')}`,
    'c.cpp': `inline int choose(long) { return 7; }\n${body('c')}`,
  };
  const header = (call: string): string =>
    `inline int choose(int) { return 1; }\n\ninline int pick() {\n  return choose(1) + ${call};\n}\n`;
  const main =
    'extern "C" int printf(const char *, ...);\nint a(), b(), c();\nint main() { printf("%d %d %d", a(), b(), c()); }';
  for (const [name, text] of Object.entries({ ...sources, 'own.h': header('1') }))
    writeFileSync(join(folder, name), text);
  const variables = { DEFUSE_CACHE_DIR: cache, DEFUSE_SPLIT: 'always', DEFUSE_SERVER: 'on' };
  const setting = { folder, compiler: 'clang++-19', flags: ['-O2', '-g', '-fno-exceptions'], variables };
  const server = new ServedLauncher({ ...setting, source: '' });
  const build = async (given = setting): Promise<unknown[]> => {
    const ways = [];
    for (const source of Object.keys(sources))
      ways.push((await new Launcher({ ...given, source, output: `${source}.o` }).next()).result.frontEnd);
    return ways;
  };
  const objects = (): Buffer[] => Object.keys(sources).map((source) => readFileSync(join(folder, `${source}.o`)));
  try {
    await build();
    writeFileSync(join(folder, 'own.h'), header('choose(2L)'));
    expect(await build()).toEqual(['short', 'short', 'short']);
  } finally {
    await server.stop();
  }
  const incremental = objects();
  await build({ ...setting, variables: { ...variables, DEFUSE_CACHE_DIR: scratchFolder(), DEFUSE_SERVER: 'off' } });
  expect(objects()).toEqual(incremental);
  writeFileSync(join(folder, 'main.cpp'), main);
  runOk('clang++-19', ['main.cpp', ...Object.keys(sources).map((source) => `${source}.o`), '-o', 'program'], {
    cwd: folder,
  });
  expect(runOk('./program', [], { cwd: folder })).toBe('2 2 8');
});

test('seeded edits of a generated header give the bytes of the full front end', async () => {
  const { ways, failures } = await compareHeaders(4, 12);
  expect(failures).toEqual([]);
  expect(Object.keys(ways)).toContain("short: only a header's functions changed");
});
