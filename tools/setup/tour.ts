/** `npm start`: build, edit and rebuild an example in a scratch folder. Without clang, on IR alone. */
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findClang } from '@defuse/driver';
import { defuseCommand, removeScratchFolders, scratchFolder, workspaceRoot } from '@defuse/testing';

const folder = scratchFolder();
// The examples are small enough that `auto` would compile them whole.
const env = { ...process.env, DEFUSE_CACHE_DIR: join(folder, 'cache'), DEFUSE_SPLIT: 'always' };

function show(program: string, ...args: string[]): void {
  console.log(`\n$ ${[program, ...args].join(' ')}`);
  const command = program === 'defuse' ? [process.execPath, defuseCommand, ...args] : [program, ...args];
  const { status } = spawnSync(command[0], command.slice(1), { cwd: folder, env, stdio: 'inherit' });
  if (status !== 0) throw new Error(`${program} failed`);
}

function edit(file: string, before: string, after: string): void {
  console.log(`\nEditing ${file}: '${before}' becomes '${after}'.`);
  writeFileSync(join(folder, file), readFileSync(join(folder, file), 'utf8').replace(before, after));
}

function tourOfC(clang: string): void {
  const args = ['words.c', '-o', 'words.o', '--', '-O2'];
  const buildAndRun = (): void => {
    show('defuse', 'build', ...args);
    show(clang, 'words.o', '-o', 'words');
    show('./words');
  };
  buildAndRun();
  edit('words.c', 'rank < 2', 'rank < 4');
  buildAndRun();
  show('defuse', 'explain');
  show('defuse', 'verify', ...args);
}

function tourOfIr(): void {
  console.log("No clang was found, so this tour runs Defuse's own passes on IR.");
  console.log('For C and C++, install clang 14 to 22 (on Debian: apt install clang-19 llvm-19).');
  const args = ['vectors.ll', '-o', 'folded.ll', '--passes', 'scalar-folds,vector-folds,vector-combine'];
  show('defuse', 'build', ...args);
  edit('vectors.ll', '%lane, 100', '%lane, 200');
  show('defuse', 'build', ...args);
  console.log(`\nfolded.ll:\n${readFileSync(join(folder, 'folded.ll'), 'utf8')}`);
}

try {
  cpSync(join(workspaceRoot, 'examples/tour'), folder, { recursive: true });
  const clang = findClang(env, folder);
  if (clang) tourOfC(clang);
  else tourOfIr();
} catch (error) {
  console.error(`The tour stopped: ${(error as Error).message}. 'node dist/defuse.js doctor' checks the toolchain.`);
  process.exitCode = 1;
} finally {
  removeScratchFolders();
}
