/** The user's and the project's settings files, and DEFUSE_SPLIT=edited. */
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { scratchFolder } from '@defuse/testing';
import { listen, stopServers } from '../../../tools/harness/servers';
import { CLANG, Sandbox } from './harness';

afterEach(stopServers);

const SOURCE = 'int f(int x) { return x + 1; }\nint g(int x) { return x * 3; }\n';
const COMPILE = [CLANG, '-O2', '-c', 'a.c'];

function sandbox(project, user, files = {}) {
  const text = (value) => (typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value));
  const box = new Sandbox({ 'a.c': SOURCE, ...files }, { DEFUSE_SPLIT: undefined });
  box.env.XDG_CONFIG_HOME = box.path('config');
  if (project) box.write({ 'defuse.settings.json': text(project) });
  if (user) box.write({ 'config/defuse/settings.json': text(user) });
  return box;
}

test('a variable wins over the project, and the project over the user; doctor says which', () => {
  const box = sandbox({ split: 'never' }, { split: 'always', jobs: 1, remoteToken: 'hunter2' });
  expect(box.launch(COMPILE).result.reason).toBe('DEFUSE_SPLIT is never');
  expect(box.launch(COMPILE, { DEFUSE_SPLIT: 'auto' }).result.reason).toBe('the file is small');
  const { stdout } = box.defuse(['doctor', '--cc', CLANG]);
  expect(stdout).toContain(`DEFUSE_SPLIT=never, from ${box.path('defuse.settings.json')}`);
  expect(stdout).toContain(`DEFUSE_JOBS=1, from ${box.path('config/defuse/settings.json')}`);
  expect(stdout).toMatch(/DEFUSE_CACHE_DIR=.*, from the environment/);
  expect(stdout).not.toContain('hunter2');
  box.write({ 'defuse.settings.json': '{}' });
  expect(box.launch(COMPILE).result.mode).toBe('functions');
});

test('a build folder outside the project finds the settings by the source', () => {
  const box = sandbox({ split: 'never' });
  const { result } = box.launch([CLANG, '-c', box.path('a.c')], {}, { cwd: scratchFolder() });
  expect(result.reason).toBe('DEFUSE_SPLIT is never');
});

test("every command uses the file's cache, whose path starts from the file", () => {
  const box = sandbox(undefined, { cacheDir: '../../store' });
  box.env = { ...box.env, DEFUSE_CACHE_DIR: undefined, XDG_CACHE_HOME: box.path('default') };
  box.launch(COMPILE);
  expect(JSON.parse(box.defuse(['cache', 'stats', '--json']).stdout).directory).toBe(box.path('store'));
  expect(box.defuse(['explain']).stdout).toContain('a.c');
});

test('a project runs no code and gets no token without consent, which a change revokes', async () => {
  const tokens = [];
  const port = await listen(
    createServer((request, response) => (tokens.push(request.headers.authorization), response.writeHead(404).end())),
  );
  const project = { remote: `http://127.0.0.1:${port}`, remoteReadonly: true, plugins: ['plugin.js'], split: 'never' };
  const plugin = `require('node:fs').writeFileSync('ran', ''); module.exports = { name: 'mine', runOnFunction() {} };`;
  const box = sandbox(project, { remoteToken: 'mine' }, { 'plugin.js': plugin });
  const compile = async (level) => {
    const running = box.start([CLANG, level, '-c', 'a.c']);
    await running.ended;
    return running.stderr;
  };
  expect(await compile('-O1')).toMatch(/sets remote, plugins, which is ignored until .* 'defuse trust'/);
  expect(await compile('-O2')).toBe('');
  expect([tokens, box.has('ran')]).toEqual([[], false]);

  delete project.plugins;
  box.write({ 'defuse.settings.json': JSON.stringify(project) });
  expect(box.defuse(['trust']).stdout).toContain(`remote: ${project.remote}`);
  await compile('-O3');
  expect(new Set(tokens.splice(0))).toEqual(new Set(['Bearer mine']));

  box.write({ 'defuse.settings.json': JSON.stringify({ ...project, remote: `${project.remote}/elsewhere` }) });
  await compile('-Os');
  box.defuse(['trust']);
  box.defuse(['trust', '--revoke']);
  await compile('-Oz');
  expect(tokens).toEqual([]);
});

test.each([
  ['{\n  "spilt": "auto"\n}', "2:3: 'spilt' is no setting; did you mean 'split'?"],
  ['{"split": "often"}', "1:2: split is 'often', but must be auto"],
  ['{"jobs": "four"}', "1:2: 'jobs' must be a number"],
  ['{"serverIdle": 5}', "1:2: 'serverIdle' belongs in the user's own settings file"],
  ['{"split" "auto"}', '1:10: invalid JSON'],
  ['[]', '1:1: expected an object'],
])('%j is refused', (text, message) => {
  const box = sandbox(text);
  expect(box.launch(COMPILE)).toMatchObject({ status: 1, stderr: expect.stringContaining(`settings.json:${message}`) });
  expect(existsSync(box.path('a.o'))).toBe(false);
});

test.each([
  ['comments and CRLF', '\ufeff// ours\r\n{"split": "never",}\r\n'],
  ['UTF-16', Buffer.from('\ufeff{"split": "never"}', 'utf16le')],
])('a file with %s is read', (_, text) => {
  expect(sandbox(text).launch(COMPILE).result.reason).toBe('DEFUSE_SPLIT is never');
});

test('under edited, a file is whole until it changes, and split from then on', () => {
  const box = sandbox({ split: 'edited' });
  expect(box.launch(COMPILE).result).toMatchObject({ mode: 'whole-file', reason: 'the file has not been edited' });
  expect(box.launch([...COMPILE, '-g']).result.mode).toBe('whole-file');
  box.edit('a.c', '+ 1', '+ 2');
  expect(box.launch(COMPILE).result).toMatchObject({ mode: 'functions', rebuilt: ['f', 'g'] });
  box.edit('a.c', '+ 2', '+ 5');
  expect(box.launch(COMPILE).result).toMatchObject({ mode: 'functions', rebuilt: ['f'] });
  expect(box.defuse(['verify', 'a.c', '--cc', CLANG, '--', '-O2']).status).toBe(0);
});
