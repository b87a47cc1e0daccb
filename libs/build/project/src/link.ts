/** Links a project's objects. A link is a query, so it runs only when something that the linker read has changed. */
import { renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { inFolder, type Request, type Services } from '@defuse/compile';
import { responseFileOf, type Host } from '@defuse/driver';
import type { Scope } from '@defuse/graph';
import { filesIn, runTraced, type Reads, type Traced } from '@defuse/inputs';
import { absolute, contentOf, describeSystemError, elapsed, isUserFacing, makeFolders, statOf } from '@defuse/sys';
import { realPathOf, UserError, withScratch, type Finished } from '@defuse/sys';
import { compilerOf } from './compiler';
import { linkCommandOf, type LinkCommand } from './link-command';
import type { LinkTarget } from './link-target';

export interface LinkResult {
  /** An absolute path. */
  readonly output: string;
  readonly type: LinkTarget['type'];
  readonly ok: boolean;
  /** True where no input had changed, so that no linker ran. */
  readonly cached: boolean;
  /** The linker's warnings and errors. */
  readonly diagnostics: string;
  readonly ms: number;
}

export interface LinkOutcome {
  readonly result: LinkResult;
  readonly reads: Reads;
}

/** Linux limits the length of a command line. */
const LONGEST_COMMAND = 100_000;

/** `output` lies in a folder from `withScratch`. */
export async function runLinker(
  { program, before, after }: LinkCommand,
  output: string,
  scope: Scope,
  host: Host,
  compiler: string,
): Promise<Finished & Traced> {
  const [list, listed] = [`${output}.arguments`, after.join().length > LONGEST_COMMAND && responseFileOf(after)];
  if (listed) writeFileSync(list, listed);
  const options = { ...host, tracer: await host.tracerFor(compiler), trustsPlugins: true, signal: scope.signal };
  return runTraced(program, [...before, output, ...(listed ? [`@${list}`] : after)], scope.inputs, options);
}

/** The linker writes beside the output, so that a rename replaces it at once, also while the old one runs. */
function link(
  target: LinkTarget,
  command: LinkCommand,
  scope: Scope,
  host: Host,
): Promise<Pick<LinkResult, 'ok' | 'diagnostics'>> {
  const { inputs } = scope;
  const output = absolute(target.cwd, target.output);
  return withScratch({ TMPDIR: dirname(output) }, async (folder) => {
    const fresh = join(folder, basename(output));
    const compiler = compilerOf(target, inputs.env);
    const { status, signal, stdout, stderr, reads, writes } = await runLinker(command, fresh, scope, host, compiler);
    inputs.include(reads);
    const objects = target.objects.map((path) => absolute(target.cwd, path));
    // The driver may take the tracer while a statically linked linker does not.
    const seen = filesIn(reads);
    if (!objects.every((path) => seen.has(path))) inputs.markVolatile('untraced');
    for (const path of objects) inputs.hashOf(path);
    for (const library of target.libraries) inputs.hashOf(absolute(target.cwd, library.output));
    const printed = `${stdout}${stderr}`.replaceAll(fresh, target.output);
    const made = status === 0 && contentOf(fresh);
    if (!made) {
      const ending = signal ? `was killed by ${signal}` : status ? `ended with status ${status}` : 'wrote no output';
      return { ok: false, diagnostics: printed || `defuse: error: ${command.program} ${ending}\n` };
    }
    try {
      if (!contentOf(output)?.equals(made) || statOf(output)?.mode !== statOf(fresh)?.mode) renameSync(fresh, output);
    } catch (error) {
      throw new UserError(`cannot write '${target.output}': ${describeSystemError(error)}`);
    }
    // The answer holds only while the output, and any map file, are as they were left.
    for (const path of [output, ...writes]) if (statOf(path)?.isFile()) inputs.hashOf(path);
    return { ok: true, diagnostics: printed };
  });
}

async function askForLink(
  target: LinkTarget,
  scope: Scope,
  host: Host,
): Promise<Pick<LinkResult, 'ok' | 'cached' | 'diagnostics'>> {
  const output = absolute(target.cwd, target.output);
  if (statOf(output)?.isFile() === false) throw new UserError(`cannot write '${target.output}': it is no regular file`);
  try {
    makeFolders(dirname(output));
  } catch (error) {
    throw new UserError(`cannot write '${target.output}': ${describeSystemError(error)}`);
  }
  const command = linkCommandOf(target, scope.inputs.env);
  const { value, isReused } = await scope.ask({
    name: 'link',
    given: [target.cwd, target.output, command],
    run: (inner) => link(target, command, inner, host),
    save: async (linked) => (linked.ok ? linked : undefined),
  });
  return { ...value, cached: isReused };
}

/** The same for every path that leads to a file, which need not exist. */
function realNameOf(path: string): string {
  return join(realPathOf(dirname(path)) ?? resolve(dirname(path)), basename(path));
}

/**
 * `links` come after those that they use. One that lacks an object or a library is passed over, and a failure leaves
 * the last good output in place. `failed` holds the absolute paths of the objects that did not compile.
 */
export async function linkAll(
  links: readonly LinkTarget[],
  failed: readonly string[],
  given: Request,
  services: Services,
  onLink?: (result: LinkResult) => void,
): Promise<LinkOutcome[]> {
  const lacking = new Set(failed.map(realNameOf));
  const outcomes: LinkOutcome[] = [];
  for (const target of links) {
    const { cwd, type, objects, libraries } = target;
    const output = resolve(cwd, target.output);
    const parts = [...objects, ...libraries.map((each) => each.output)];
    if (lacking.size > 0 && parts.some((path) => lacking.has(realNameOf(absolute(cwd, path))))) {
      lacking.add(realNameOf(output));
      continue;
    }
    const [began, request] = [elapsed(), inFolder(given, cwd)];
    const scope = services.scopeFor(request);
    const linked = await askForLink(target, scope, services.hostFor(request)).catch((error) => {
      request.signal?.throwIfAborted();
      if (!isUserFacing(error)) throw error;
      return { ok: false, cached: false, diagnostics: `defuse: error: ${error.message}\n` };
    });
    if (!linked.ok) lacking.add(realNameOf(output));
    const result = { output, type, ...linked, ms: Math.round(elapsed() - began) };
    onLink?.(result);
    outcomes.push({ result, reads: scope.inputs.reads() });
  }
  return outcomes;
}
