import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, runOk, scratchFolder, workspaceRoot } from '@defuse/testing';

afterAll(removeScratchFolders);

const tour = (env) => runOk(process.execPath, ['--import', 'tsx', 'tools/setup/tour.ts'], { cwd: workspaceRoot, env });

test('with clang, the tour rebuilds one function of a C file', () => {
  expect(tour(process.env)).toMatch(
    /3 function\n2 and\n\nEditing[^]*words\.c: 1 of \d+ functions rebuilt[^]*2 and\n2 built\n2 edit\n/,
  );
});

test('without LLVM, it folds IR', () => {
  const PATH = scratchFolder();
  symlinkSync(process.execPath, join(PATH, 'node'));
  const shown = tour({ ...process.env, PATH });
  expect(shown).toMatch(/3 of 3 functions rebuilt[^]*1 of 3 functions rebuilt/);
  expect(shown).toContain('add i32 %new, 200');
});
