import { run, workspaceRoot } from '@defuse/testing';

test.each([
  ['no-restricted-properties', "export const home = process.env['HOME'];"],
  ['local/no-import-circle', "export { createRequest } from './request';"],
])('%s holds in a library', (rule, input) => {
  const args = ['eslint', '--stdin', '--stdin-filename', 'libs/build/compile/src/settings.ts'];
  expect(run('npx', args, { cwd: workspaceRoot, input })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(rule),
  });
});
