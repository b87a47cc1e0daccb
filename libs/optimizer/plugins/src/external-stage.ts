import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import { decodeSource, indexModule, limits, parseModule, PassError, UserError, verifyModule } from '@defuse/ir';
import { digestOf, type ExternalPass, type PassStage } from '@defuse/runner';
import { findExecutables, isUserFacing, runProgram, searchPlaces, type Environment } from '@defuse/sys';
import type { PluginFile } from './plugin-file';

async function runCommand(
  program: string,
  pass: ExternalPass,
  cwd: string,
  env: Environment,
  input: string,
): Promise<Buffer> {
  const { command, timeoutSeconds = 600 } = pass;
  const options = { cwd, env, input, timeoutMs: timeoutSeconds * 1000, mostOutput: limits.sourceBytes };
  const { status, signal, isTimedOut, stdout, stderr } = await runProgram(program, command.slice(1), options);
  if (status === 0 || stdout.length > limits.sourceBytes) return stdout;
  const ending = isTimedOut
    ? `did not end within ${timeoutSeconds} s`
    : signal
      ? `was killed by ${signal}`
      : `ended with status ${status}`;
  throw new UserError(`${command[0]} ${ending}\n${stderr.toString().slice(0, 4000)}`.trimEnd());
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
export function externalStage(
  pass: ExternalPass,
  plugin: PluginFile,
  inputs: Inputs,
): { stage: PassStage; files: string[] } {
  const { folder } = plugin;
  const title = `pass '${pass.name}' of the plugin ${plugin.shownName}`;
  const isFile = (path: string): boolean => inputs.hashOf(path) !== '';
  for (const place of searchPlaces(pass.command[0], inputs.env, folder)) inputs.kindOf(place);
  const [program] = findExecutables(pass.command[0], inputs.env, folder);
  if (!program) throw new UserError(`${title} cannot find the program ${pass.command[0]}`);
  const listed = (pass.inputs ?? []).map((input) => resolve(folder, input));
  const missing = listed.find((path) => !isFile(path));
  if (missing) throw new UserError(`${title} cannot read its input ${missing}`);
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
        await inTurn(() => runCommand(program, pass, folder, inputs.env, text)),
        `<output of ${pass.command[0]}>`,
      );
      const module = parseModule(output.text, output.fileName);
      if (module.globals.length === 0 && definitions.length > 0)
        throw new UserError(`${pass.command[0]} printed no IR`);
      verifyModule(module);
      return { text: output.text, remarks: [] };
    } catch (error) {
      if (!isUserFacing(error)) throw error;
      if (definitions.length !== 1) throw new UserError(`${title} failed: ${error.message}`);
      throw new PassError(`${title} failed on ${definitions[0].key}: ${error.message}`, definitions[0].name);
    }
  };
  // The command may be computed, from the environment for one, so it is in the key beside the code.
  const identity = digestOf(
    pass.name,
    plugin.digest,
    JSON.stringify(pass.command),
    ...files.map((path) => inputs.hashOf(path)),
  );
  return { stage: { name: pass.name, identity, plugin: plugin.shownName, run }, files };
}
