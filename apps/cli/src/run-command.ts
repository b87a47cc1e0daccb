import { suggestion } from '@defuse/wording';
import { VERSION } from '@defuse/sys';
import { columns, helpOf, parseArguments } from './arguments';
import { ExitStatus, UsageError } from './command';
import { COMMANDS } from './commands';

const READS_THE_CACHE = ['build', 'watch', 'verify', 'explain', 'report', 'cache'];
const READS_SETTINGS_ITSELF = ['doctor', 'server', 'trust'];

async function applySettingsFiles(): Promise<void> {
  const { readSettingsFiles, variablesOf, withheldNotice } = await import('./settings-files');
  const files = readSettingsFiles(process.env, [process.cwd()]);
  Object.assign(process.env, variablesOf(files));
  const notice = withheldNotice(files);
  if (notice) process.stderr.write(`defuse: warning: ${notice}\n`);
}

/** After a large file, the server answers its client first, and then writes the history. */
async function letServerSettle(): Promise<void> {
  const { addressOf, askServer } = await import('./server-control');
  const address = addressOf(process.env);
  if (address) await askServer(address.socket, 'settle');
}

function overview(): string {
  const commands = Object.entries(COMMANDS).map(([name, { summary }]): [string, string] => [name, summary]);
  return `Defuse recompiles only the functions that changed.

Usage: defuse COMMAND [options]
       defuse COMPILER [compiler arguments]    as a launcher, like ccache

Commands:
${columns(commands)}
Examples:
  defuse watch sqlite3.c -o sqlite3.o -- -O2
  defuse clang-19 -O2 -c a.c -o a.o

'defuse COMMAND --help' says more.
`;
}

async function dispatch([name, ...words]: readonly string[]): Promise<number> {
  if (name === 'help' && words.length > 0) return dispatch([words[0], '--help']);
  if (name === undefined || ['help', '--help', '-h', '--version', '-V'].includes(name)) {
    (name === undefined ? process.stderr : process.stdout).write(
      name === '--version' || name === '-V' ? `defuse ${VERSION}\n` : overview(),
    );
    return name === undefined ? ExitStatus.usage : ExitStatus.ok;
  }
  if (!Object.hasOwn(COMMANDS, name)) {
    throw new UsageError(
      `'${name}' is neither a command nor a compiler on the path${suggestion(name, [...Object.keys(COMMANDS), '--help', '--version'])}`,
    );
  }
  const command = await COMMANDS[name].load();
  const args = parseArguments(command, words);
  const [stray] = command.usage === '[options]' ? [...args.operands, ...args.rest] : [];
  if (stray !== undefined)
    throw new UsageError(
      `unexpected argument '${stray}'${'output' in command.options ? `; did you mean '-o ${stray}'?` : ''}`,
    );
  if (!args.has('help')) {
    if (READS_THE_CACHE.includes(name)) await letServerSettle();
    if (!READS_SETTINGS_ITSELF.includes(name)) await applySettingsFiles();
    return command.run(args);
  }
  process.stdout.write(helpOf(name, COMMANDS[name].summary, command));
  return ExitStatus.ok;
}

export async function runCommand(words: readonly string[]): Promise<number> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit(ExitStatus.ok));
  try {
    return await dispatch(words);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const topic = Object.hasOwn(COMMANDS, words[0]) ? `${words[0]} ` : '';
    process.stderr.write(`defuse: error: ${error.message}\nSee 'defuse ${topic}--help'.\n`);
    return ExitStatus.usage;
  }
}
