/** The arguments that `build`, `watch` and `verify` share. */
import type { Request, Services } from '@defuse/compile';
import { resolveProject, type BuildOptions, type Project } from '@defuse/project';
import { suggestion } from '@defuse/wording';
import { UsageError, type Arguments, type OptionSpec } from './command';
import { proofRequestOf } from './proof-options';

export const BUILD_USAGE = '[FILE…] [options] [-- COMPILER FLAGS]';

export const BUILD_OPTIONS: Record<string, OptionSpec> = {
  project: { short: 'p', value: 'PATH', help: 'Build the entries of a compile_commands.json' },
  config: { value: 'FILE', help: 'Read this in place of defuse.config.{ts,js,json}' },
  output: { short: 'o', value: 'PATH', help: 'The output of one file, or a folder for several' },
  cc: { value: 'CLANG', help: 'The compiler (default: clang, or else the newest clang-N)' },
  passes: { value: 'LIST', help: 'Passes to run, such as scalar-folds,loop-vectorize<width=4>' },
  plugin: { value: 'FILE', multiple: true, help: 'Load passes from a TypeScript or JavaScript file' },
  remarks: { help: 'Say what fired, and why something did not' },
  check: { help: 'Run each changed function before and after each pass, and fail on a counter-example' },
  emit: { value: 'obj|ll', help: 'Write an object or IR (default: IR where -o ends in .ll)' },
  'skip-uses': { help: "Take the libraries in the configuration's `uses` as they are, without building them" },
  json: { help: 'Print one JSON result line for each input' },
};

export function buildOptionsOf(args: Arguments): BuildOptions {
  const emit = args.value('emit');
  if (emit !== undefined && emit !== 'obj' && emit !== 'll')
    throw new UsageError(`--emit takes obj or ll, not '${emit}'${suggestion(emit, ['obj', 'll'])}`);
  return {
    files: args.operands,
    project: args.value('project'),
    config: args.value('config'),
    output: args.value('output'),
    cc: args.value('cc'),
    passes: args.value('passes'),
    plugins: args.values('plugin'),
    remarks: args.has('remarks'),
    check: args.has('check'),
    flags: args.rest,
    emit,
    prove: proofRequestOf(args),
    skipUses: args.has('skip-uses'),
  };
}

export function projectOf(options: BuildOptions, request: Request, services: Services): Promise<Project> {
  return resolveProject({ ...options, cwd: request.cwd }, services.scopeFor(request).inputs);
}
