import { resolve } from 'node:path';
import { distrust, findProjectSettings, PROJECT_SETTINGS, trust } from '@defuse/compile';
import { UserError } from '@defuse/sys';
import { ExitStatus, UsageError, type Command } from '../command';
import { shownValue } from '../doctor/settings';

export const trustCommand: Command = {
  usage: '[FOLDER] [options]',
  options: { revoke: { help: 'Take the consent back' } },
  example: 'defuse trust',
  async run(args) {
    const [folder = '.', extra] = [...args.operands, ...args.rest];
    if (extra !== undefined) throw new UsageError(`unexpected argument '${extra}'`);
    const file = findProjectSettings([resolve(folder)]);
    if (!file) throw new UserError(`there is no ${PROJECT_SETTINGS} in '${resolve(folder)}' or above it`);
    if (args.has('revoke')) {
      distrust(file, process.env);
      process.stdout.write(`${file} is not trusted.\n`);
      return ExitStatus.ok;
    }
    const lines = trust(file, process.env).map(
      ({ key, variable, value }) => `  ${key}: ${shownValue(variable, value)}\n`,
    );
    process.stdout.write(
      lines.length === 0
        ? `${file} sets nothing that needs your consent.\n`
        : `${file} is trusted, until one of these changes:\n${lines.join('')}`,
    );
    return ExitStatus.ok;
  },
};
