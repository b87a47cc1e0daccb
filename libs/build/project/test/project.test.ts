import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Disk, Inputs } from '@defuse/inputs';
import { splitCommand } from '@defuse/sys';
import { Random, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { resolveProject as resolveWith } from '../src/project';

afterAll(removeScratchFolders);

const resolveProject = (options) => resolveWith(options, new Inputs(new Disk(), {}));

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), typeof content === 'function' ? content(cwd) : content);
  }
  return cwd;
}

/** The targets, with the folder's own path taken out. */
async function targetsOf(files, options = {}) {
  const cwd = folderWith(files);
  const local = (path) => path.replaceAll(cwd, '');
  return (await resolveProject({ cwd, ...options })).targets.map((target) => ({
    input: local(resolve(target.cwd, target.input)),
    output: local(resolve(target.cwd, target.output)),
    compiler: target.compiler && local(target.compiler),
    args: target.args.map(local),
  }));
}

const FORMS = {
  'as it is': (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a byte-order mark': (text) => `\ufeff${text}`,
  'a byte-order mark and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
};
const JSON_FORMS = {
  ...FORMS,
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'comments and trailing commas': (text) => `// mine\n${text.replace(/\n([\]}])$/, ',\n$1')}`,
};

describe('compile_commands.json', () => {
  const args = ['-DNAME="a b"', '-c', '../é b.c', '-o', 'out/b.o'];
  const expected = [{ input: '/é b.c', output: '/build/out/b.o', compiler: 'clang', args }];
  const read = (entries, form = FORMS['as it is'], options = {}) =>
    targetsOf(
      { 'build/compile_commands.json': (cwd) => form(JSON.stringify(entries(cwd), null, 2)) },
      { project: 'build', ...options },
    );
  const plain = { directory: '.', file: '../é b.c', arguments: ['clang', ...args] };

  test.each(Object.entries(JSON_FORMS))('reads the same with %s', async (_, form) => {
    expect(await read(() => [plain], form)).toEqual(expected);
  });

  test.each([
    [
      'a command with double quotes',
      () => ({ arguments: undefined, command: 'clang "-DNAME=\\"a b\\"" -c "../é b.c" -o out/b.o' }),
    ],
    [
      'a command with backslashes',
      () => ({ arguments: null, command: 'clang  -DNAME=\\"a\\ b\\" -c ../é\\ b.c \\\r\n -o out/b.o\r\n' }),
    ],
    ['absolute paths', (cwd) => ({ directory: `${cwd}/build/`, file: `${cwd}/é b.c` })],
    ['launchers before the compiler', () => ({ arguments: ['/usr/bin/ccache', 'defuse', 'clang', ...args] })],
    ['the output in a key of its own', () => ({ arguments: ['clang', ...args.slice(0, 3)], output: 'out/b.o' })],
  ])('reads the same with %s', async (_, change) => {
    expect(await read((cwd) => [{ ...plain, ...change(cwd) }])).toEqual(expected);
  });

  test('builds a repeated entry once, and only the files that are named', async () => {
    const other = { directory: '.', file: 'c.c', arguments: ['cc', '-c', 'c.c'] };
    expect((await read(() => [plain, other, plain])).map(({ output }) => output)).toEqual([
      '/build/out/b.o',
      '/build/c.o',
    ]);
    expect(await read(() => [plain, other], undefined, { files: ['é b.c'] })).toEqual(expected);
    await expect(read(() => [plain], undefined, { files: ['d.c'] })).rejects.toThrow(/has no entry for '.*d\.c'/);
  });

  test.each([
    ['[\r\n {"file": "a.c" "command": "cc"}]', ':2:17: invalid JSON: comma expected'],
    ['', ':1:1: invalid JSON: value expected'],
    ['{}', ': expected a list of compile commands'],
    ['[]', ': there is no file to build'],
    ['[\n null]', ":2:2: entry 1 has no 'file'"],
    ['[{"file":"a.c","command":"cc"},\n{"file":"b.c"}]', ":2:1: entry 2 (b.c) has neither 'arguments' nor 'command'"],
    ['[{"file":"a.c","command":"cc \'a.c"}]', ":1:2: entry 1 (a.c) has a 'command' with an open quote"],
    ['[{"file":"a.c","command":"ccache"}]', ':1:2: entry 1 (a.c) names no compiler'],
    ['[{"file":"a.c","command":"cc a.c -o"}]', ':1:2: entry 1 (a.c) has no path after its -o'],
    ['[{"file":"a.c","command":"cc","directory":"gone"}]', ':1:2: entry 1 (a.c) names the directory'],
  ])('refuses %j', async (text, message) => {
    await expect(targetsOf({ 'db.json': text }, { project: 'db.json' })).rejects.toMatchObject({
      userFacing: true,
      message: expect.stringContaining(`db.json${message}`),
    });
  });

  test('splits a command as the shell does', () => {
    const random = new Random(10);
    const pieces = [
      'a',
      'é',
      ' ',
      '  ',
      "'b c'",
      "''",
      '"d e"',
      '"\\""',
      '"\\\\"',
      '"\\n"',
      '\\ ',
      '\\"',
      "\\'",
      '\\\\',
      '\\\n',
      '"\'"',
      "'\"\\'",
      '"f\\\ng"',
    ];
    const commands = Array.from(
      { length: 300 },
      () => `x ${Array.from({ length: 8 }, () => random.pick(pieces)).join('')} y`,
    );
    const printed = runOk('sh', ['-c', commands.map((command) => `printf '<%s>' ${command}; echo`).join('\n')]);
    expect(
      commands
        .map(
          (command) =>
            `${splitCommand(command)
              .map((word) => `<${word}>`)
              .join('')}\n`,
        )
        .join(''),
    ).toBe(printed);
  });
});

describe('defuse.config', () => {
  const config = {
    cc: './tools/cc',
    flags: ['-O2'],
    outDir: 'out',
    files: ['src/**/*.c', '!src/skip.c', { input: 'src/b.c', output: 'b.o', flags: ['-g'] }],
  };
  const sources = { 'src/b.c': '', 'src/deep/a.c': '', 'src/skip.c': '' };
  const json = JSON.stringify(config, null, 2);
  const expected = [
    { input: '/src/b.c', output: '/b.o', compiler: '/tools/cc', args: ['-O2', '-g', '-c', 'src/b.c', '-o', 'b.o'] },
    {
      input: '/src/deep/a.c',
      output: '/out/src/deep/a.o',
      compiler: '/tools/cc',
      args: ['-O2', '-c', 'src/deep/a.c', '-o', 'out/src/deep/a.o'],
    },
  ];

  test.each([
    ...Object.entries(JSON_FORMS).map(([name, form]) => ['json', name, form(json)]),
    ...Object.entries(FORMS).map(([name, form]) => [
      'ts',
      name,
      form(
        `import { defineConfig, type Config } from 'defuse-build';\nconst all: Config = ${json};\nexport default defineConfig(all);\n`,
      ),
    ]),
    ['js', 'module.exports', `module.exports = ${json};`],
    ['js', 'a promise', `export default Promise.resolve(import.meta.url.startsWith('file:') && ${json});`],
  ])('.%s reads the same with %s', async (extension, _, text) => {
    expect(await targetsOf({ ...sources, [`defuse.config.${extension}`]: text })).toEqual(expected);
  });

  test('absolute paths give the same outputs, and --config may lie elsewhere', async () => {
    const files = {
      ...sources,
      'my.JSON': (cwd) => JSON.stringify({ outDir: `${cwd}/out`, files: [`${cwd}/src/b.c`, `${cwd}/src/deep/*.c`] }),
    };
    const cwd = folderWith(files);
    const { targets } = await resolveProject({ cwd: join(cwd, 'src'), config: '../my.JSON' });
    expect(targets.map(({ output }) => output)).toEqual([`${cwd}/out/src/b.o`, `${cwd}/out/src/deep/a.o`]);
  });

  test('the command line goes over it, and its imports count among its sources', async () => {
    const cwd = folderWith({
      'shared.ts': "export const flags = ['-O1'];",
      'defuse.config.ts':
        "import { flags } from './shared'; export default { flags, cc: 'x', passes: ['a', 'b'], files: ['a.c'] };",
    });
    const project = await resolveProject({ cwd, cc: 'clang-14', flags: ['-O3'] });
    expect(project).toMatchObject({
      targets: [{ compiler: 'clang-14', args: ['-O1', '-O3', '-c', 'a.c', '-o', 'build/a.o'] }],
      passes: { passes: 'a,b' },
    });
    expect([...project.sources].sort()).toEqual([join(cwd, 'defuse.config.ts'), join(cwd, 'shared.ts')]);
  });

  test.each([
    ['json', '{\r\n  "flgas": []\r\n}', ":2:3: unknown key 'flgas'; did you mean 'flags'?"],
    ['json', '{"flags": "-O2"}', ":1:2: 'flags' must be a list of strings"],
    ['json', '{"files": [{"imput": "a.c"}]}', ":1:13: files[0]: unknown key 'imput'; did you mean 'input'?"],
    ['json', '{"files": ["a.c", 7]}', ':1:19: files[1]: expected a path or an object'],
    ['json', '{"files": [{}]}', ":1:12: files[0]: 'input' is missing"],
    ['json', '{"files": ["none/*.c"]}', ': there is no file to build'],
    ['ts', 'export default { outdir: "x" };', ": unknown key 'outdir'; did you mean 'outDir'?"],
    ['ts', 'export default {\n  files: [,\n', ':3:1: Unexpected end of file'],
    ['js', 'throw new Error("no SDK here");', ': no SDK here'],
  ])('.%s refuses %j', async (extension, text, message) => {
    const name = `defuse.config.${extension}`;
    await expect(targetsOf({ [name]: text })).rejects.toMatchObject({
      userFacing: true,
      message: expect.stringContaining(name + message),
    });
  });

  test('two inputs for one output, and a missing file, are errors', async () => {
    await expect(targetsOf({ 'defuse.config.json': '{"files": ["a.c", "a.cpp"]}' })).rejects.toThrow(
      "'a.c' and 'a.cpp' would both be written to 'build/a.o'",
    );
    await expect(targetsOf({}, { config: 'gone.ts' })).rejects.toThrow(/cannot read '.*gone\.ts'/);
  });
});
