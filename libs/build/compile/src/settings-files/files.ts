/** Finds the user's and the project's settings files, and keeps the user's consent to what a project asks for. */
import { rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { keyOf } from '@defuse/graph';
import { contentOf, makeFolders, realPathOf, statOf, type Environment } from '@defuse/sys';
import { settingsIn, type FileSetting } from './keys';

export const PROJECT_SETTINGS = 'defuse.settings.json';

export interface FileSettings {
  /** Those in force: no variable overrides them. */
  readonly applied: readonly FileSetting[];
  /** Those of a project that lack the user's consent. */
  readonly withheld: readonly FileSetting[];
}

function userFolder(env: Environment): string {
  const home = env['XDG_CONFIG_HOME'];
  return join(home && isAbsolute(home) ? home : join(env['HOME'] || homedir(), '.config'), 'defuse');
}

/** The nearest above the first folder that has one. Anybody can put a file into /tmp, so the owner counts. */
export function findProjectSettings(folders: readonly string[]): string | undefined {
  for (const start of folders)
    for (let folder = start, last = ''; folder !== last; last = folder, folder = dirname(folder)) {
      const stats = statOf(join(folder, PROJECT_SETTINGS));
      if (stats?.isFile() && [0, process.getuid?.(), statOf(start)?.uid].includes(stats.uid))
        return join(realPathOf(folder) ?? folder, PROJECT_SETTINGS);
    }
  return undefined;
}

const consentPath = (file: string, env: Environment): string => join(userFolder(env), 'trusted', keyOf(file));

/** Consent is to these very values in this very file. */
function termsOf(settings: readonly FileSetting[]): string {
  return keyOf(...settings.flatMap(({ needsConsent, key, value }) => (needsConsent ? `${key}=${value}` : [])).sort());
}

/** Returns what was consented to. */
export function trust(file: string, env: Environment): FileSetting[] {
  const settings = settingsIn(file, 'project', env);
  makeFolders(dirname(consentPath(file, env)));
  writeFileSync(consentPath(file, env), termsOf(settings));
  return settings.filter(({ needsConsent }) => needsConsent);
}

export function distrust(file: string, env: Environment): void {
  rmSync(consentPath(file, env), { force: true });
}

/** A variable wins over the project's file, and that over the user's. */
export function readSettingsFiles(env: Environment, folders: readonly string[]): FileSettings {
  const [userFile, projectFile] = [join(userFolder(env), 'settings.json'), findProjectSettings(folders)];
  const user = statOf(userFile) ? settingsIn(userFile, 'user', env) : [];
  const project = projectFile ? settingsIn(projectFile, 'project', env) : [];
  const isTrusted = !!projectFile && contentOf(consentPath(projectFile, env))?.toString() === termsOf(project);
  const open = [...user, ...project].filter(({ variable }) => env[variable] === undefined);
  const withheld = open.filter(({ needsConsent }) => needsConsent && !isTrusted);
  const allowed = open.filter((setting) => !withheld.includes(setting));
  return { applied: [...new Map(allowed.map((setting) => [setting.variable, setting])).values()], withheld };
}

export function variablesOf({ applied }: FileSettings): Environment {
  return Object.fromEntries(applied.map(({ variable, value }) => [variable, value]));
}

export function withheldNotice({ withheld }: FileSettings): string | undefined {
  if (withheld.length === 0) return undefined;
  const [{ file }, keys] = [withheld[0], withheld.map(({ key }) => key).join(', ')];
  return `${file} sets ${keys}, which is ignored until you read it and run 'defuse trust' in its folder`;
}
