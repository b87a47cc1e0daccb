import { execFile } from 'node:child_process';
import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { decodeSource, indexModule, limits, parseModule, PassError, UserError, verifyModule } from '@defuse/ir';
import { digestOf, type ExternalPass, type PassStage } from '@defuse/runner';
import { PluginError, type PluginFile } from './plugin-file';

function isFile(path: string, mode = constants.R_OK): boolean {
  try {
    accessSync(path, mode);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function findProgram(name: string, folder: string): string | undefined {
  const folders = name.includes('/') ? [folder] : (process.env['PATH'] ?? '').split(delimiter).filter(Boolean);
  return folders.map((candidate) => resolve(candidate, name)).find((path) => isFile(path, constants.X_OK));
}

function runProgram(program: string, pass: ExternalPass, folder: string, input: string): Promise<Buffer> {
  const { command, timeoutSeconds = 600 } = pass;
  const options = {
    cwd: folder,
    encoding: 'buffer',
    maxBuffer: limits.sourceBytes,
    timeout: timeoutSeconds * 1000,
    killSignal: 'SIGKILL',
  } as const;
  return new Promise((done, failed) => {
    const child = execFile(program, command.slice(1), options, (error, output, diagnostics) => {
      if (!error) return done(output);
      const ending =
        typeof error.code === 'string'
          ? `failed: ${error.message}`
          : error.killed
            ? `did not end within ${timeoutSeconds} s`
            : error.signal
              ? `was killed by ${error.signal}`
              : `ended with status ${error.code}`;
      failed(new UserError(`${command[0]} ${ending}\n${diagnostics.toString().slice(0, 4000)}`.trimEnd()));
    });
    // A program that fails early closes its input; its status tells why.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

const waiting: (() => void)[] = [];
let freeSlots = availableParallelism();

/** A build hands over all of a file's functions at once, and each takes a process. */
async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  if (freeSlots > 0) freeSlots--;
  else await new Promise<void>((start) => waiting.push(start));
  try {
    return await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else freeSlots++;
  }
}

/** The stage, and the files that its key covers. */
export function externalStage(pass: ExternalPass, plugin: PluginFile): { stage: PassStage; files: string[] } {
  const { folder } = plugin;
  const title = `pass '${pass.name}' of the plugin ${plugin.shownName}`;
  const program = findProgram(pass.command[0], folder);
  if (!program) throw new PluginError(`${title} cannot find the program ${pass.command[0]}`, plugin.files);
  const listed = (pass.inputs ?? []).map((input) => resolve(folder, input));
  const missing = listed.find((path) => !isFile(path));
  if (missing) throw new PluginError(`${title} cannot read its input ${missing}`, [...plugin.files, missing]);
  const inArguments = pass.command.slice(1).flatMap((argument) => [argument, argument.replace(/^(?:@|[^=]*=)/, '')]);
  const files = [
    ...new Set([
      program,
      ...listed,
      ...inArguments.map((argument) => resolve(folder, argument)).filter((path) => isFile(path)),
    ]),
  ];

  const run: PassStage['run'] = async (text) => {
    const definitions = indexModule({ text, fileName: '<module>' }).entities.filter(
      (entity) => entity.kind === 'define',
    );
    try {
      const output = decodeSource(
        await inTurn(() => runProgram(program, pass, folder, text)),
        `<output of ${pass.command[0]}>`,
      );
      const module = parseModule(output.text, output.fileName);
      if (module.globals.length === 0 && definitions.length > 0)
        throw new UserError(`${pass.command[0]} printed no IR`);
      verifyModule(module);
      return { text: output.text, remarks: [] };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (definitions.length !== 1) throw new UserError(`${title} failed: ${error.message}`);
      throw new PassError(`${title} failed on ${definitions[0].key}: ${error.message}`, definitions[0].name);
    }
  };
  // The command may be computed, from the environment for one, so it is in the key beside the code.
  const identity = digestOf(
    pass.name,
    plugin.digest,
    JSON.stringify(pass.command),
    ...files.map((path) => readFileSync(path)),
  );
  return { stage: { name: pass.name, identity, plugin: plugin.shownName, run }, files };
}
