import { join } from 'node:path';
import { run, workspaceRoot } from '@defuse/testing';
import { debianSource } from '../differential/projects/sources';

function canFetch(name: string): boolean {
  try {
    debianSource(name);
    return true;
  } catch (error) {
    console.warn(`The test of a real project is skipped, since ${name} cannot be fetched: ${error}`);
    return false;
  }
}

(canFetch('tinyxml2') ? test : test.skip)('TinyXML-2 builds with Ninja and with Make, and passes its tests', () => {
  const tester = join(workspaceRoot, 'tools/differential/projects.ts');
  const { stdout, stderr, status } = run(process.execPath, ['--import', 'tsx', tester, 'tinyxml2'], {
    cwd: workspaceRoot,
  });
  expect(stdout + stderr).toMatch(
    /^(?:tinyxml2 with (?:Ninja|Make): 2 files, \d+ functions, Pass \d+, Fail 0\n){2}0 faults\n$/,
  );
  expect(status).toBe(0);
});
