import { counted } from '@defuse/wording';
import { ExitStatus, type Command } from '../command';
import type { Finding } from '../doctor/finding';
import { checkLauncher } from '../doctor/launcher';
import { checkOrigins, checkProject, checkSettings } from '../doctor/settings';
import { checkCache, checkQueue, checkRemote } from '../doctor/stores';
import { checkToolchain } from '../doctor/toolchain';
import { showsColour } from '../terminal';

const COLOURS = { ok: 32, skipped: 2, warning: 33, problem: 31 };

function describe({ check, status, detail, fix }: Finding): string {
  const word = showsColour(process.stdout) ? `\x1b[${COLOURS[status]}m${status.padEnd(7)}\x1b[0m` : status.padEnd(7);
  return `${word}  ${check.padEnd(8)}  ${detail}\n${fix ? `${' '.repeat(19)}To mend: ${fix}\n` : ''}`;
}

export const doctorCommand: Command = {
  usage: '[options]',
  options: {
    cc: { value: 'CLANG', help: "The compiler to check (default: the configuration's, clang, or the newest clang-N)" },
    json: { help: 'Print the findings as JSON' },
  },
  example: 'defuse doctor --cc clang-19',
  async run(args) {
    const { env, findings: origins } = checkOrigins(process.env, process.cwd());
    const project = await checkProject();
    const checked = await Promise.all([
      checkToolchain(args.value('cc') ?? project.compiler, env),
      checkCache(env),
      checkRemote(env),
      checkQueue(env),
      checkLauncher(args.value('cc') ?? project.compiler, env),
    ]);
    const findings = [...checked.flat(), ...checkSettings(env), ...origins, ...project.findings];
    const problems = findings.filter(({ status }) => status === 'problem').length;
    const text = `${findings.map(describe).join('')}\n${problems === 0 ? 'Defuse is ready.' : `${counted(problems, 'problem')} to mend.`}`;
    process.stdout.write(`${args.has('json') ? JSON.stringify({ ok: problems === 0, findings }) : text}\n`);
    return problems === 0 ? ExitStatus.ok : ExitStatus.failed;
  },
};
