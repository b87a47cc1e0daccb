import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defuseCommand, workspaceRoot } from '@defuse/testing';
import { ExitStatus } from '../src/command';
import { COMMANDS } from '../src/commands';
import { Sandbox } from './harness';

const box = new Sandbox({ 'a.ll': 'define void @f() {\n  ret void\n}\n' });
const read = (path) => readFileSync(join(workspaceRoot, path), 'utf8');
const reference = read('docs/reference.md');

test.each(Object.keys(COMMANDS))('%s has help with an example, and the reference has its options', (name) => {
  const { status, stdout } = box.defuse([name, '--help']);
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`Usage: defuse ${name} [^]*\\nExample:\\n  .*defuse ${name}`)),
  ]);
  const section = reference.split(/^#+ /m).find((text) => text.startsWith(`defuse ${name}\n`));
  const shared = section.includes('options of `build`')
    ? reference.split(/^#+ /m).find((text) => text.startsWith('defuse build\n'))
    : '';
  const options = [...stdout.matchAll(/^ {2}(?:-\w, | {4})(--[\w-]+)/gm)]
    .map((match) => match[1])
    .filter((option) => option !== '--help');
  expect(options.length).toBeGreaterThan(0);
  expect(options.filter((option) => !new RegExp(`${option}\\b`).test(section + shared))).toEqual([]);
});

test('the code, the doctor and the reference know the same variables', () => {
  const sources = ['libs', 'apps'].flatMap((top) =>
    readdirSync(join(workspaceRoot, top), { recursive: true })
      .filter((file) => /^(?!testing).+\/src\/.*\.ts$/.test(file))
      .map((file) => read(join(top, file))),
  );
  const names = (text, pattern) => [...new Set([...text.matchAll(pattern)].map((match) => match[1]))].sort();
  const used = names(sources.join(), /(?:env\[|\(env, |variable\()'DEFUSE_(\w+)'/g);
  expect(names(reference, /^\| `DEFUSE_(\w+)`/gm)).toEqual(used);
  expect(names(/VARIABLES = \[[^\]]*/.exec(read('apps/cli/src/doctor/settings.ts'))[0], /'(\w+)'/g)).toEqual(used);
});

test('the reference has every configuration key, field of a result line and exit status', () => {
  const fields = (path, type) =>
    [...new RegExp(`interface ${type} \\{[^]*?\\n\\}`).exec(read(path))[0].matchAll(/^ {2}readonly (\w+)/gm)].map(
      (match) => match[1],
    );
  const terms = [
    ...fields('libs/build/project/src/config.ts', 'Config'),
    ...fields('libs/build/compile/src/result.ts', 'BuildResult'),
    ...Object.values(ExitStatus),
  ];
  expect(terms.filter((term) => !new RegExp(`^\\| (?:\`\\w+\`, )*\`${term}\``, 'm').test(reference))).toEqual([]);
});

test.each([
  [['biuld'], 2, "did you mean 'build'?"],
  [['help', 'explian'], 2, "did you mean 'explain'?"],
  [['--verison'], 2, "did you mean '--version'?"],
  [['build', 'a.ll', '--pases', 'x'], 2, "did you mean '--passes'?"],
  [['build', 'a.ll', '-passes=x'], 2, "did you mean '--passes'?"],
  [['build', 'a.c', '-O2'], 2, "compiler flags go after '--'"],
  [['build', 'a.ll', '-o', 'b.ll', '--passes', 'scalar-fold'], 1, "mean 'scalar-folds'?"],
  [['cache', 'stat'], 2, "did you mean 'stats'?"],
  [['report', 'r.html'], 2, "did you mean '-o r.html'?"],
  [['watch', 'a.ll', '--port', '80'], 2, '--port goes with --ui'],
  [['build'], 1, 'nothing to build'],
])('%j is met with advice', (args, status, advice) => {
  const ran = box.defuse(args);
  expect(ran).toEqual({ status, stdout: '', stderr: expect.stringContaining(advice) });
  expect(ran.stderr).not.toMatch(/^\s+at /m);
});

test('colour only on a terminal, and not with NO_COLOR', () => {
  const line = ['build a.ll -o b.ll', 'explain']
    .map((args) => `'${process.execPath}' '${defuseCommand}' ${args}`)
    .join('; ');
  const escapes = (program, args, NO_COLOR) =>
    box.tryExec(program, args, { env: { TERM: 'xterm', NO_COLOR } }).stdout.split('\x1b[').length - 1;
  expect(escapes('script', ['-qec', line, '/dev/null'], '')).toBeGreaterThan(2);
  expect([escapes('script', ['-qec', line, '/dev/null'], '1'), escapes('sh', ['-c', line], '')]).toEqual([0, 0]);
});

test('a reader that leaves early causes no error', () => {
  expect(box.tryExec('sh', ['-c', `'${process.execPath}' '${defuseCommand}' --help | true`])).toMatchObject({
    status: 0,
    stderr: '',
  });
});
