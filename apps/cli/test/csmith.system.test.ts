import { join } from 'node:path';
import { run, workspaceRoot } from '@defuse/testing';

// These seeds take each release of clang through -Oz, -O2 and -O0, the last two with debug information.
test("Csmith's programs print clang's checksum", () => {
  const tester = join(workspaceRoot, 'tools/differential/csmith.ts');
  const { stdout, stderr, status } = run(process.execPath, ['--import', 'tsx', tester, '33', '9'], {
    cwd: workspaceRoot,
  });
  expect(stdout + stderr).toMatch(/^9 programs print clang's checksum \(\d+ functions\), 0 faults\n$/);
  expect(status).toBe(0);
});
