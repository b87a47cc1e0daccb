import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeScratchFolders, run, runOk, scratchFolder, workspaceRoot } from '@defuse/testing';

afterAll(removeScratchFolders);

const env = {
  ...process.env,
  NX_CACHE_DIRECTORY: scratchFolder(),
  NX_WORKSPACE_DATA_DIRECTORY: scratchFolder(),
  NX_TUI: 'false',
  NO_COLOR: '1',
};
const nx = (...args) => runOk('npx', ['nx', ...args], { cwd: workspaceRoot, env });
const { projects } = JSON.parse(readFileSync(join(workspaceRoot, 'workspace.json'), 'utf8'));

test("every library and application is one of Nx's projects", () => {
  const folders = ['libs', 'apps'].flatMap((group) =>
    readdirSync(join(workspaceRoot, group), { recursive: true })
      .filter((path) => path.endsWith('/src'))
      .map((path) => `${group}/${dirname(path)}`),
  );
  expect(Object.values(projects).map(({ root }) => root)).toEqual(expect.arrayContaining(folders));
  expect(JSON.parse(nx('show', 'projects', '--json'))).toEqual(expect.arrayContaining(Object.keys(projects)));
});

test("a library's targets are cached", () => {
  const targets = ['run-many', '-p', 'graph', '-t', 'build', 'test', 'lint', 'typecheck', '--excludeTaskDependencies'];
  nx(...targets);
  expect(nx(...targets)).toMatch(/4 out of 4 tasks|4\/4 hit/);
});

test('a pass may import the analyses, and not the store', () => {
  nx('show', 'projects');
  const lint = (library) =>
    run('npx', ['eslint', '--stdin', '--stdin-filename', 'libs/optimizer/passes/scalar-folds/src/index.ts'], {
      cwd: workspaceRoot,
      env,
      input: `import '@defuse/${library}';\n`,
    });
  expect(lint('analysis').status).toBe(0);
  expect(lint('store')).toMatchObject({ status: 1, stdout: expect.stringContaining('enforce-module-boundaries') });
});
