/** The sources of real projects, from Debian's packages. They are fetched once into `.bench`, and never edited there. */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { runOk, workspaceRoot } from '@defuse/testing';

/** Where Debian's `googletest` puts its sources. */
export const GOOGLETEST = '/usr/src/googletest';

const store = join(workspaceRoot, '.bench');

/** Options that give apt a list of source packages of its own, from the mirror that the system uses. */
function privateAptOptions(): string[] {
  const state = join(store, 'apt');
  const settings = {
    'Etc::SourceList': 'sources.list',
    'Etc::SourceParts': 'parts',
    'State::Lists': 'lists',
    Cache: '.',
  };
  const options = Object.entries(settings).flatMap(([name, path]) => ['-o', `Dir::${name}=${join(state, path)}`]);
  const query = ['indextargets', '--format', 'deb-src $(REPO_URI) $(RELEASE) main', 'Origin: Debian', 'Label: Debian'];
  const lines = new Set(runOk('apt-get', query).split('\n').filter(Boolean));
  if (lines.size === 0) throw new Error("apt knows none of Debian's repositories; run apt-get update on Debian");
  for (const folder of ['parts', 'lists/partial']) mkdirSync(join(state, folder), { recursive: true });
  writeFileSync(join(state, 'sources.list'), `${[...lines].join('\n')}\n`);
  runOk('apt-get', [...options, 'update']);
  return options;
}

let aptOptions: string[] | undefined;

/** Neither root nor a change to the system is needed. */
function unpacked(name: string, part: 'orig' | 'debian'): string {
  const folder = join(store, `${part === 'orig' ? 'debian' : 'packaging'}-${name}`);
  if (existsSync(folder)) return folder;
  aptOptions ??= privateAptOptions();
  const download = mkdtempSync(join(store, 'download-'));
  runOk('apt-get', [...aptOptions, 'source', '--download-only', name], { cwd: download });
  const archive = readdirSync(download).find((file) => new RegExp(`\\.${part}\\.tar\\.\\w+$`).test(file));
  if (!archive) throw new Error(`the source package ${name} has no ${part} archive`);
  mkdirSync(join(download, 'source'));
  runOk('tar', ['xf', archive, '-C', 'source', '--strip-components=1'], { cwd: download });
  renameSync(join(download, 'source'), folder);
  rmSync(download, { recursive: true });
  return folder;
}

/** The folder of a source package as its authors released it. */
export function debianSource(name: string): string {
  return unpacked(name, 'orig');
}

/** The paths of the patches that Debian applies to it, in order. */
export function debianPatches(name: string): string[] {
  const folder = join(unpacked(name, 'debian'), 'patches');
  const series = existsSync(join(folder, 'series')) ? readFileSync(join(folder, 'series'), 'utf8') : '';
  return (series.match(/^[^#\s]\S*/gm) ?? []).map((patch) => join(folder, patch));
}
