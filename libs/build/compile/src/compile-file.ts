/** One input to one output: the engine's answer, then the files that the compiler would have written, and the result. */
import { Clang, CompileError, findToolchain, renderDependencies, takeDependencyRequest } from '@defuse/driver';
import type { Toolchain } from '@defuse/driver';
import type { Answer, Scope } from '@defuse/graph';
import type { Work } from '@defuse/history';
import { filesIn } from '@defuse/inputs';
import { absolute, contentOf, elapsed, isUserFacing, writeOutput } from '@defuse/sys';
import { CompilerClock } from './compiler-clock';
import type { CompileJob } from './job';
import { identityOfPasses } from './passes';
import { isPresentation, loadProduct, saveProduct, type Product, type StoredProduct } from './product';
import { uniqueName } from './recorder';
import type { Request } from './request';
import type { BuildResult, Outcome } from './result';
import type { Services } from './services';
import { readSettings } from './settings';

/** While nothing that the last compile read has changed, no compiler starts. */
function askForProduct(
  clang: Clang,
  toolchain: Toolchain,
  job: CompileJob,
  services: Services,
): Promise<Answer<Product>> {
  const { invocation, scope, cwd, sourcePath } = clang;
  const { split, frontEnd } = readSettings(scope.inputs.env);
  const command = [
    invocation.flags((option) => !isPresentation(option)),
    invocation.action,
    invocation.language,
    invocation.input,
  ];
  // With the source in the key, each of its versions has variants of its own for the states of the headers.
  const source = scope.inputs.hashOf(sourcePath);
  return scope.ask<Product, StoredProduct>({
    name: 'object',
    given: [toolchain.identity, split, frontEnd, cwd, source, command, identityOfPasses(job.pipeline)],
    async run(inner) {
      if (clang.stdin || inner.inputs.hashOf(sourcePath) !== source) inner.inputs.markVolatile('changed');
      const { produce } = await import('./produce');
      const make = (): Promise<Product> => produce(clang.with({ scope: inner }), toolchain, job, services);
      return { ...(await services.spareTime.during(make)), compile: uniqueName() };
    },
    save: (product, store) => saveProduct(product, invocation, store),
    load: (stored, store) => loadProduct(stored, invocation, store),
  });
}

function workOf(
  { value: { making }, reads }: Answer<Product>,
  { invocation, scope }: Clang,
  toolchain: Toolchain,
  job: CompileJob,
  clock: CompilerClock,
): Work | undefined {
  if (!making) return undefined;
  const hashes = filesIn(reads);
  return {
    compiler: { name: `clang ${toolchain.version}`, identity: toolchain.identity, program: toolchain.program },
    files: [...new Set([...making.sources, ...hashes.keys()])].map((path) => ({ path, hash: hashes.get(path) ?? '' })),
    expanded: invocation.flags(),
    passes: job.pipeline.stages,
    split: readSettings(scope.inputs.env).split,
    graph: making.graph,
    compilerMs: clock.longestMs,
    isShortened: (making.choice?.frontEnd ?? 'full') !== 'full',
    uncached: reads.volatile[0],
  };
}

/** Never rejects for a fault of the input or the machine: that is a failed result. Rejects when it is cancelled. */
export async function compileFile(
  job: CompileJob,
  scope: Scope,
  request: Request,
  services: Services,
): Promise<Outcome> {
  const { cwd, umask } = request;
  const { invocation, dependencyFile } = takeDependencyRequest(
    job.pipeline.remarks && job.pipeline.stages.length > 0 ? job.invocation.withLocations() : job.invocation,
  );
  const resultOf = ({ ok, mode, ...rest }: Omit<BuildResult, 'input' | 'output' | 'ms'>): BuildResult => ({
    input: invocation.input,
    output: job.output,
    ok,
    mode,
    ...rest,
    ms: Math.round(elapsed() - job.began),
  });
  const write = (path: string, bytes: Buffer, followsLinks = false): void => {
    if (job.keepsUnchanged && contentOf(absolute(cwd, path))?.equals(bytes)) return;
    writeOutput(absolute(cwd, path), bytes, { umask, followsLinks });
  };
  // Clang renames an object into place, and writes a dependency file where its path leads.
  const writeDependencies = (written?: Buffer): void =>
    written &&
    dependencyFile &&
    write(dependencyFile.path, renderDependencies(written, dependencyFile, job.pipeline.files), true);
  try {
    const toolchain = await findToolchain(absolute(cwd, invocation.program), job.version, scope);
    const clock = new CompilerClock(request.run);
    const clang = new Clang(invocation, scope, services.hostFor({ ...request, run: clock.run }), job.stdin);
    await job.watch?.onCompiler(toolchain, clang.host);
    const answer = await askForProduct(clang, toolchain, job, services).catch((error) => {
      if (error instanceof CompileError) writeDependencies(error.dependencies);
      throw error;
    });
    const { object, dependencies, diagnostics, printed, summary, making, compile } = answer.value;
    scope.signal?.throwIfAborted();
    writeDependencies(dependencies);
    write(job.output, object);
    const rebuilt = making?.rebuilt ?? (summary.mode === 'functions' ? [] : null);
    const result = resultOf({ ok: true, ...summary, rebuilt, ...(making ? making.choice : { cached: true }) });
    return { result, diagnostics, printed, status: 0, compile, work: workOf(answer, clang, toolchain, job, clock) };
  } catch (error) {
    scope.signal?.throwIfAborted();
    if (!(error instanceof CompileError) && !isUserFacing(error)) throw error;
    const result = resultOf({ ok: false, mode: 'functions', functions: null, rebuilt: [], error: error.message });
    if (error instanceof CompileError && error.status !== null)
      return { result, diagnostics: error.diagnostics, status: error.status };
    const before = error instanceof CompileError ? error.diagnostics : Buffer.alloc(0);
    return {
      result,
      diagnostics: Buffer.concat([before, Buffer.from(`defuse: error: ${invocation.input}: ${error.message}\n`)]),
      status: 1,
      isOwnError: true,
    };
  }
}
