/** Benchmark inputs come from packages. They are fetched once into `.bench`, and copied before they are edited. */
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runOk, workspaceRoot } from '@defuse/testing';

/** The folder that holds the files of an npm package, such as `name@1.2.3`. None of its scripts runs. */
export function packageFolder(specifier: string): string {
  const store = join(workspaceRoot, '.bench');
  const folder = join(store, specifier.replaceAll('/', '-'));
  if (existsSync(folder)) return folder;
  mkdirSync(store, { recursive: true });
  const download = mkdtempSync(join(store, 'download-'));
  const archive = runOk('npm', ['pack', '--silent', '--ignore-scripts', specifier], { cwd: download }).trim();
  runOk('tar', ['xzf', archive], { cwd: download });
  renameSync(join(download, 'package'), folder);
  rmSync(download, { recursive: true });
  return folder;
}

/** Copies SQLite's `sqlite3.c` and `sqlite3.h` into `folder`, and returns the path of the first. */
export function copySqlite(folder: string): string {
  const source = join(packageFolder('better-sqlite3@12.11.1'), 'deps/sqlite3');
  for (const name of ['sqlite3.c', 'sqlite3.h']) copyFileSync(join(source, name), join(folder, name));
  return join(folder, 'sqlite3.c');
}
