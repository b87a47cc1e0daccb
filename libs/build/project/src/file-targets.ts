/** The files to build and their commands: from the command line, a configuration or a compilation database. */
import { readdirSync } from 'node:fs';
import { basename, dirname, extname, join, relative, resolve } from 'node:path';
import type { Inputs } from '@defuse/inputs';
import type { PipelineRequest } from '@defuse/plugins';
import type { ProofLimits } from '@defuse/prover';
import { realPathOf, statOf, UserError } from '@defuse/sys';
import { readCompileCommands } from './compile-commands';
import type { Config } from './config';

export interface BuildOptions {
  /** What relative paths start from. By default the process's working folder. */
  readonly cwd?: string;
  /** `.c`, `.cpp`, `.ll` and `.bc` files. With `project`, the ones to pick from it. */
  readonly files?: readonly string[];
  /** A `compile_commands.json`, or the folder that holds one. */
  readonly project?: string;
  /** A configuration file. With no files and no project, the one in `cwd` is read. */
  readonly config?: string;
  /** The output of a single file, or a folder for the outputs. */
  readonly output?: string;
  readonly cc?: string;
  readonly flags?: readonly string[];
  /** Such as `scalar-folds,loop-vectorize<width=4>`. */
  readonly passes?: string;
  readonly plugins?: readonly string[];
  /** Adds to the diagnostics what the passes did and did not do, with the file, line and column. */
  readonly remarks?: boolean;
  /** Runs each changed function before and after each pass. A counter-example fails the file. */
  readonly check?: boolean;
  /** By default an object, or IR where `output` ends in `.ll`. */
  readonly emit?: 'obj' | 'll';
  /** Proves each function that a pass changes, from `.ll` to `.ll`. A counter-example fails the file. */
  readonly prove?: ProofLimits;
  /** Links the libraries that the configuration `uses` as they are, without building them. */
  readonly skipUses?: boolean;
}

/** One input and what to make of it. Paths are relative to `cwd`. */
export interface FileTarget {
  readonly cwd: string;
  readonly input: string;
  readonly output: string;
  readonly emit: 'obj' | 'll';
  /** Undefined for the default. */
  readonly compiler?: string;
  readonly args: readonly string[];
  readonly prove?: ProofLimits;
  /** Of a file of a used library, which has its own passes in place of the project's. */
  readonly libraryPasses?: PipelineRequest;
  /** Ninja builds the same object with the same command. */
  readonly isSharedWithNinja?: boolean;
}

function withExtension(path: string, emit: 'obj' | 'll'): string {
  return `${path.slice(0, path.length - extname(path).length)}.${emit === 'll' ? 'll' : 'o'}`;
}

function fileTarget(
  cwd: string,
  input: string,
  output: string,
  options: BuildOptions,
  compiler: string | undefined,
  flags: readonly string[],
): FileTarget {
  const emit = options.emit ?? (output.endsWith('.ll') ? 'll' : 'obj');
  const action = emit === 'll' ? ['-S', '-emit-llvm'] : ['-c'];
  return {
    cwd,
    input,
    output,
    emit,
    compiler,
    args: [...flags, ...action, input.startsWith('-') ? `./${input}` : input, '-o', output],
  };
}

export function listedTargets(
  cwd: string,
  files: readonly string[],
  options: BuildOptions,
  config: Config,
): FileTarget[] {
  const { output, emit = 'obj' } = options;
  const isFolder =
    output !== undefined && (files.length > 1 || output.endsWith('/') || statOf(resolve(cwd, output))?.isDirectory());
  if (isFolder && files.length > 1 && /\.(?:o|ll)$/.test(output))
    throw new UserError(`'${output}' is one file, but there are ${files.length} inputs; name a folder`);
  return files.map((input) => {
    const named = output === undefined || isFolder ? join(output ?? '.', withExtension(basename(input), emit)) : output;
    return fileTarget(cwd, input, named, options, options.cc ?? config.cc, [
      ...(config.flags ?? []),
      ...(options.flags ?? []),
    ]);
  });
}

export function outDirOf(config: Config, { output }: BuildOptions, cwd: string): string {
  return output === undefined ? (config.outDir ?? 'build') : resolve(cwd, output);
}

export async function configuredTargets(
  folder: string,
  config: Config,
  options: BuildOptions,
  cwd: string,
  inputs: Inputs,
): Promise<FileTarget[]> {
  const { globSync, isDynamicPattern } = await import('tinyglobby');
  const outDir = outDirOf(config, options, cwd);
  const isGlob = (file: unknown): file is string =>
    typeof file === 'string' && isDynamicPattern(file) && !statOf(resolve(folder, file));
  const patterns = (config.files ?? []).filter(isGlob);
  const entries = (config.files ?? [])
    .filter((file) => !isGlob(file))
    .map((file) => (typeof file === 'string' ? { input: file } : file));
  const listed = new Set(entries.map(({ input }) => resolve(folder, input)));
  // Each folder that a glob looks into is an input.
  const listing = (path: string, how: { withFileTypes: true }): unknown => (
    inputs.namesIn(resolve(path)),
    readdirSync(path, how)
  );
  const fs = { readdirSync: listing as typeof readdirSync };
  const matches =
    patterns.length === 0
      ? []
      : globSync(patterns, { cwd: folder, expandDirectories: false, ignore: ['**/node_modules/**'], fs });
  const isOutput = (input: string): boolean =>
    resolve(folder, outDir) !== folder && resolve(folder, input).startsWith(`${resolve(folder, outDir)}/`);
  entries.push(
    ...matches
      .filter((input) => !listed.has(resolve(folder, input)) && !isOutput(input))
      .sort()
      .map((input) => ({ input })),
  );
  return entries.map(({ input, output, flags = [] }) => {
    const placed =
      output ??
      join(
        outDir,
        withExtension(relative(folder, resolve(folder, input)).replaceAll('../', '__/'), options.emit ?? 'obj'),
      );
    return fileTarget(folder, input, placed, options, options.cc ?? config.cc, [
      ...(config.flags ?? []),
      ...flags,
      ...(options.flags ?? []),
    ]);
  });
}

export async function databaseTargets(
  path: string,
  options: BuildOptions,
  config: Config,
  cwd: string,
  inputs: Inputs,
): Promise<FileTarget[]> {
  if (options.output !== undefined || options.emit === 'll')
    throw new UserError('a compilation database names its own outputs, so -o and --emit ll do not apply');
  const commands = await readCompileCommands(path, inputs);
  const hasNinja = inputs.kindOf(join(dirname(realPathOf(path) ?? path), 'build.ninja')) === 'file';
  const picked = (options.files ?? []).map((file) => resolve(cwd, file));
  const absent = picked.find((file) => !commands.some((command) => resolve(command.cwd, command.file) === file));
  if (absent) throw new UserError(`${path} has no entry for '${absent}'`);
  return commands
    .filter((command) => picked.length === 0 || picked.includes(resolve(command.cwd, command.file)))
    .map(({ cwd: folder, file, compiler, args, output = withExtension(basename(file), 'obj') }) => {
      const all = [...args, ...(config.flags ?? []), ...(options.flags ?? [])];
      return {
        cwd: folder,
        input: file,
        output,
        emit: 'obj',
        compiler: options.cc ?? config.cc ?? compiler,
        args: all,
        isSharedWithNinja: hasNinja && all.length === args.length && (options.cc ?? config.cc) === undefined,
      };
    });
}

export function checkOutputs(targets: readonly FileTarget[]): FileTarget[] {
  const inputs = new Set(targets.map(({ cwd, input }) => resolve(cwd, input)));
  const writers = new Map<string, FileTarget>();
  return targets.filter((target) => {
    const path = resolve(target.cwd, target.output);
    if (inputs.has(path))
      throw new UserError(`the output '${target.output}' would overwrite an input; name another with -o`);
    const other = path === '/dev/null' ? undefined : writers.get(path);
    writers.set(path, target);
    if (other && JSON.stringify(other) !== JSON.stringify(target))
      throw new UserError(`'${other.input}' and '${target.input}' would both be written to '${target.output}'`);
    return !other;
  });
}
