/** What a build of one file would read and write, found without building it, for tools that plan builds. */
import { dirname } from 'node:path';
import { filesOfAssembly, inFolder, planCommand, type Request, type Services } from '@defuse/compile';
import { Clang, findToolchain, ignoreCompileError, takeDependencyRequest, type Invocation } from '@defuse/driver';
import { keyOf } from '@defuse/graph';
import { filesIn } from '@defuse/inputs';
import { absolute, statOf } from '@defuse/sys';
import { compilerOf, dependenciesOf } from './compiler';
import type { FileTarget } from './project';

/** All paths are absolute. */
export interface Footprint {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** Where headers that do not exist yet may turn up. Empty if all were found. */
  readonly awaits: readonly string[];
  /** Covers the compiler, the flags and the bytes of `reads`. Undefined where those do not determine the outputs. */
  readonly identity?: string;
}

/** The files that the compile will read, with their hashes, and whether they are all that it rests on. */
async function preprocess(
  clang: Clang,
  toolchain: string,
): Promise<{ files: Map<string, string>; isComplete: boolean }> {
  const { invocation, cwd, scope, sourcePath } = clang;
  const { value: isComplete, reads } = await scope.ask({
    name: 'files read',
    given: [toolchain, cwd, invocation.command],
    async run(inner) {
      inner.inputs.hashOf(sourcePath);
      if (invocation.language === 'ir') return true;
      const { output } = await clang.with({ scope: inner }).runOnSource('-E');
      // The preprocessor does not read what the assembler will.
      const assembled = filesOfAssembly(output.toString('latin1'));
      for (const name of assembled ?? [])
        for (const folder of ['.', ...invocation.searchPath])
          inner.inputs.hashOf(absolute(absolute(cwd, folder).replace(/\/\.?$/, ''), name));
      return !assembled && !invocation.hasUnknownOption && !invocation.language.startsWith('assembler');
    },
  });
  const files = new Map([...filesIn(reads)].filter(([, hash]) => hash !== ''));
  return { files, isComplete: isComplete && reads.volatile.every((why) => why === 'untraced') };
}

/** The driver always names the working folder, but only debug information and instrumentation record it. */
function flagsThatMatter(invocation: Invocation): string[] {
  const recordsFolder =
    invocation.hasDebugInfo ||
    invocation.isSanitized ||
    invocation.options.some(({ meaning }) => meaning.kind === 'whole-module');
  return invocation.flags(({ name }) => recordsFolder || !/^-f(?:debug|coverage)-compilation-dir=/.test(name));
}

/** For a command that only the compiler understands, or that cannot be preprocessed to its end. */
async function footprintByDriver(compiler: string, target: FileTarget, request: Request): Promise<Footprint> {
  const { cwd, args } = target;
  const listed = [target.input, ...(await dependenciesOf(compiler, args, request))];
  const reads = [...new Set(listed.map((path) => absolute(cwd, path)))].filter((path) => statOf(path)?.isFile());
  const folders = args.flatMap((arg, at) => {
    const joined = /^-(?:I|iquote|isystem|idirafter)(.*)/.exec(arg)?.[1];
    return joined === undefined ? [] : absolute(cwd, joined || args[at + 1]);
  });
  // A header that was not found is listed as its #include spells it, which may start from any of these folders.
  const missing = listed.filter((path) => !statOf(absolute(cwd, path)));
  const places = [...new Set([...folders, ...reads.map(dirname)])].flatMap((folder) =>
    missing.map((path) => absolute(folder, path)),
  );
  const isComplete = listed.length > 1 && missing.length === 0;
  return { reads, writes: [absolute(cwd, target.output)], awaits: isComplete ? [] : [...folders, ...places] };
}

/** Throws a `UserError` if there is no such compiler. */
export async function footprintOf(target: FileTarget, given: Request, services: Services): Promise<Footprint> {
  const { cwd, input, args } = target;
  const request = inFolder(given, cwd);
  const [scope, host] = [services.scopeFor(request), services.hostFor(request)];
  const [source, writes] = [absolute(cwd, input), [absolute(cwd, target.output)]];
  if (target.emit === 'll' && input.endsWith('.ll'))
    return { reads: [source], writes, awaits: [], identity: scope.inputs.hashOf(source) };
  const compiler = compilerOf(target, request.env);
  const plan = await planCommand({ compiler, args, isTerminal: false, hasPasses: false, isDryRun: true }, scope, host);
  if (!('invocations' in plan) || plan.invocations.length !== 1) return footprintByDriver(compiler, target, request);

  const [full] = plan.invocations;
  const { invocation, dependencyFile } = takeDependencyRequest(full);
  if (dependencyFile) writes.push(absolute(cwd, dependencyFile.path));
  const toolchain = await findToolchain(absolute(cwd, invocation.program), plan.version, scope);
  const read = await preprocess(new Clang(invocation, scope, host), toolchain.identity).catch(ignoreCompileError);
  if (!read) return { ...(await footprintByDriver(compiler, target, request)), writes };
  const identity = keyOf(toolchain.identity, full.action, full.input, ...flagsThatMatter(full), ...read.files.values());
  return {
    reads: [...read.files.keys(), ...plan.optionFiles],
    writes,
    awaits: [],
    identity: read.isComplete ? identity : undefined,
  };
}
