import { basename } from 'node:path';
import { isDisabled, loadPasses, readSettings, readSettingsFiles, variablesOf, withheldNotice } from '@defuse/compile';
import { Disk, Inputs } from '@defuse/inputs';
import { findConfig, resolveProject } from '@defuse/project';
import { isUserFacing, type Environment } from '@defuse/sys';
import { counted, suggestion } from '@defuse/wording';
import type { Finding } from './finding';

/** A test keeps this list, the code and docs/reference.md alike. */
const VARIABLES = [
  'BASE_DIR',
  'CACHE_DIR',
  'DEBUG',
  'DISABLE',
  'FRONT_END',
  'JOBS',
  'JOB_TIMEOUT',
  'LIBLLVM',
  'MAX_SIZE',
  'PASSES',
  'PLUGINS',
  'REMARKS',
  'CHECK',
  'QUEUE',
  'REMOTE',
  'REMOTE_LAYOUT',
  'REMOTE_NAMESPACES',
  'REMOTE_READONLY',
  'REMOTE_TIMEOUT',
  'REMOTE_TOKEN',
  'REPORT',
  'SERVER',
  'SERVER_IDLE',
  'SERVER_MEMORY',
  'SPLIT',
];

/** Safe to print. */
export function shownValue(variable: string, value: string): string {
  if (/TOKEN|KEY/.test(variable)) return '(hidden)';
  return JSON.stringify(value.replace(/\/\/.*@/s, '//').replace(/(:\/\/[^?#]*)[?#].*/s, '$1')).slice(1, -1);
}

/** Each setting with the place that it came from, and the variables with what the files add. */
export function checkOrigins(given: Environment, cwd: string): { findings: Finding[]; env: Environment } {
  const origin = (variable: string, value: string, place: string): Finding => ({
    check: 'origin',
    status: 'ok',
    detail: `${variable}=${shownValue(variable, value)}, from ${place}`,
  });
  const set = VARIABLES.map((name) => `DEFUSE_${name}`).filter((name) => given[name] !== undefined);
  const findings = set.map((name) => origin(name, given[name] ?? '', 'the environment'));
  try {
    const files = readSettingsFiles(given, [cwd]);
    findings.push(...files.applied.map(({ variable, value, file }) => origin(variable, value, file)));
    const detail = withheldNotice(files);
    if (detail) findings.push({ check: 'origin', status: 'warning', detail, fix: "run 'defuse trust' if you agree" });
    return { findings, env: { ...given, ...variablesOf(files) } };
  } catch (error) {
    if (!isUserFacing(error)) throw error;
    findings.push({ check: 'origin', status: 'problem', detail: error.message, fix: 'correct that file' });
    return { findings, env: given };
  }
}

export function checkSettings(env: Environment): Finding[] {
  const findings: Finding[] = [];
  const note = (status: Finding['status'], detail: string, fix?: string): void =>
    void findings.push({ check: 'settings', status, detail, fix });
  for (const name of Object.keys(env).filter((key) => key.startsWith('DEFUSE_'))) {
    const word = name.slice('DEFUSE_'.length);
    if (!VARIABLES.includes(word))
      note(
        'warning',
        `${name} means nothing to Defuse${suggestion(word, VARIABLES).replace("'", "'DEFUSE_")}`,
        'rename or unset it',
      );
  }
  if (isDisabled(env)) note('warning', 'DEFUSE_DISABLE is set, so the launcher only runs the compiler', 'unset it');
  try {
    const { split, jobs } = readSettings(env);
    if (split === 'never') note('warning', 'DEFUSE_SPLIT is never, so every file is compiled whole', 'unset it');
    if (findings.length === 0)
      note('ok', `Node ${process.versions.node}, ${counted(jobs, 'job')} at once, DEFUSE_SPLIT is ${split}`);
  } catch (error) {
    if (!isUserFacing(error)) throw error;
    note('problem', error.message, 'correct or unset that variable');
  }
  return findings;
}

/** The configuration in this folder, if there is one, and the compiler that it names. */
export async function checkProject(): Promise<{ findings: Finding[]; compiler?: string }> {
  const [cwd, inputs] = [process.cwd(), new Inputs(new Disk(), process.env)];
  const config = findConfig(cwd, inputs);
  if (config === undefined) return { findings: [] };
  try {
    const { targets, passes } = await resolveProject({ cwd }, inputs);
    await loadPasses(passes, inputs);
    return {
      findings: [
        { check: 'project', status: 'ok', detail: `${basename(config)} names ${counted(targets.length, 'file')}` },
      ],
      compiler: targets[0].compiler,
    };
  } catch (error) {
    if (!isUserFacing(error)) throw error;
    return {
      findings: [
        {
          check: 'project',
          status: 'problem',
          detail: error.message,
          fix: `correct ${basename(config)}; docs/reference.md lists its keys`,
        },
      ],
    };
  }
}
