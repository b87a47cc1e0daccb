import { join } from 'node:path';
import { run, workspaceRoot } from '@defuse/testing';

test('TinyXML-2 builds with Ninja and with Make, and passes its tests', () => {
  const tester = join(workspaceRoot, 'tools/differential/projects.ts');
  const { stdout, stderr, status } = run(process.execPath, ['--import', 'tsx', tester, 'tinyxml2'], {
    cwd: workspaceRoot,
  });
  expect(stdout + stderr).toMatch(
    /^(?:tinyxml2 with (?:Ninja|Make): 2 files, \d+ functions, Pass \d+, Fail 0\n){2}0 faults\n$/,
  );
  expect(status).toBe(0);
});
