import { lstatSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { findCompiler } from '@defuse/driver';
import { describeSystemError, INSTALLATION, makeFolders, realPathOf, statOf, UserError } from '@defuse/sys';
import { counted } from '@defuse/wording';
import { ExitStatus, UsageError, type Command } from '../command';

/** With a target before the name, or a release after it. */
const COMPILER = /^(?:\w[\w.]*-[\w.-]+-)?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(?:-\d[\d.]*)?$/;

function compilersOnPath(): string[] {
  const folders = (process.env['PATH'] ?? '').split(delimiter).filter((folder) => statOf(folder)?.isDirectory());
  const names = new Set(folders.flatMap((folder) => readdirSync(folder)).filter((name) => COMPILER.test(name)));
  return [...names].filter((name) => findCompiler(name, process.env, process.cwd(), true)).sort();
}

/** A link of an earlier call is renewed. Anything else is left alone. */
function link(path: string): void {
  const present = lstatSync(path, { throwIfNoEntry: false });
  const isOurs = present?.isSymbolicLink() && basename(realPathOf(path) ?? 'defuse.js') === 'defuse.js';
  if (present && !isOurs) throw new UserError(`'${path}' exists and is no link to Defuse; name a folder of its own`);
  rmSync(path, { force: true });
  symlinkSync(join(INSTALLATION, 'defuse.js'), path);
}

export const masqueradeCommand: Command = {
  usage: 'FOLDER [options]',
  options: { json: { help: 'Print the folder and its links as JSON' } },
  example: 'defuse masquerade ~/.local/lib/defuse',
  async run(args) {
    const operands = [...args.operands, ...args.rest];
    if (operands.length !== 1) throw new UsageError('name one folder for the links');
    const [folder, names] = [resolve(operands[0]), compilersOnPath()];
    if (names.length === 0) throw new UserError('no C or C++ compiler is on the path');
    try {
      makeFolders(folder);
      for (const name of names) link(join(folder, name));
    } catch (error) {
      throw error instanceof UserError
        ? error
        : new UserError(`cannot make links in '${folder}': ${describeSystemError(error)}`);
    }
    const text = `${folder} holds ${counted(names.length, 'link')}: ${names.join(' ')}\nPut it first on PATH.`;
    process.stdout.write(`${args.has('json') ? JSON.stringify({ folder, links: names }) : text}\n`);
    return ExitStatus.ok;
  },
};
