/** Runs `clang -cc1` for one invocation. */
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Scope } from '@defuse/graph';
import { filesIn, runTraced, type Reads } from '@defuse/inputs';
import { absolute, contentOf, eitherSignal, statOf, withScratch, type Finished } from '@defuse/sys';
import { CompileError } from './compile-error';
import { STAND_IN_TARGET } from './dependency-file';
import { FORCED_INCLUDE, NAMES_A_LIST } from './flags';
import type { Host } from './host';
import type { Invocation } from './invocation';
import { responseFileOf } from './response-file';

/** What a run on the source says beside its output. */
export interface Transcript {
  readonly diagnostics: Buffer;
  /** Its standard output, which only options that dump something write to. */
  readonly printed?: Buffer;
  /** The dependency file, for a stand-in target. */
  readonly dependencies?: Buffer;
  /** The absolute paths of the source, first, and of all that it includes. */
  readonly sources: readonly string[];
}

export interface SourceRun extends Transcript {
  readonly output: Buffer;
  /** They are also recorded in the scope. */
  readonly reads: Reads;
}

/** Linux takes no single argument over 128 kB, and may take little more in all. */
const LONGEST_COMMAND = 100_000;

export class Clang {
  constructor(
    readonly invocation: Invocation,
    readonly scope: Scope,
    readonly host: Host,
    /** The source, where it came from standard input. */
    readonly stdin?: Buffer,
  ) {}

  get cwd(): string {
    return this.host.cwd;
  }

  get sourcePath(): string {
    return absolute(this.cwd, this.invocation.input);
  }

  with({
    invocation = this.invocation,
    scope = this.scope,
    host = this.host,
  }: Partial<Pick<Clang, 'invocation' | 'scope' | 'host'>>): Clang {
    return new Clang(invocation, scope, host, this.stdin);
  }

  /** Its runs also end on this signal. */
  until(signal: AbortSignal): Clang {
    return this.with({ scope: this.scope.with({ signal: eitherSignal(signal, this.scope.signal) }) });
  }

  withScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    return withScratch(this.scope.inputs.env, work);
  }

  /** For a run whose reads are known from another, or that reads only what it is given. `args` begin with `-cc1`. */
  run(args: readonly string[], input?: Uint8Array | string): Promise<Finished> {
    const { invocation, scope, host } = this;
    const options = { cwd: host.cwd, env: scope.inputs.env, input, signal: scope.signal };
    return this.fitted(args, (given) => host.run(invocation.program, given, options));
  }

  /** Like `run`, and says what it read. That is not recorded in the scope. */
  async runTraced(args: readonly string[], input?: Uint8Array | string): Promise<Finished & { reads: Reads }> {
    const { invocation, scope, host } = this;
    const tracer = await host.tracerFor(invocation.program);
    const options = { ...host, tracer, mindsTimes: this.invocation.mindsTimes, input, signal: scope.signal };
    const { writes, ...ran } = await this.fitted(args, (given) =>
      runTraced(invocation.program, given, scope.inputs, options),
    );
    // Its outputs are all in temporary folders, so a file written elsewhere would not come back with a hit.
    return writes.length === 0
      ? ran
      : { ...ran, reads: { ...ran.reads, volatile: [...ran.reads.volatile, 'unknown'] } };
  }

  /** Runs on the source with the user's options and another action. Throws a `CompileError`. */
  runOnSource(action: string, extra: readonly string[] = []): Promise<SourceRun> {
    return this.withScratch(async (folder) => {
      const [output, graph, list] = ['output', 'includes', 'dependencies'].map((name) => join(folder, name));
      const listing = ['-dependency-dot', graph, '-dependency-file', list, '-MT', STAND_IN_TARGET];
      const began = Date.now();
      const ran = await this.runTraced(this.invocation.arguments(action, output, [...extra, ...listing]), this.stdin);
      const sources = this.sourcesIn(contentOf(graph)?.toString() ?? '', filesIn(ran.reads));
      const reads = this.completed(ran.reads, sources, began);
      this.scope.inputs.include(reads);
      const [diagnostics, dependencies] = [ran.stderr, contentOf(list)];
      if (ran.status !== 0) throw new CompileError(diagnostics, ran.status, dependencies);
      const printed = ran.stdout.length > 0 ? ran.stdout : undefined;
      return { output: contentOf(output) ?? Buffer.alloc(0), diagnostics, printed, dependencies, sources, reads };
    });
  }

  private fitted<Result>(args: readonly string[], run: (args: readonly string[]) => Promise<Result>): Promise<Result> {
    const isLong = args.reduce((sum, arg) => sum + Buffer.byteLength(arg) + 9, 0) > LONGEST_COMMAND;
    const text = isLong && responseFileOf(args.slice(1));
    if (!text) return run(args);
    return this.withScratch((folder) => {
      writeFileSync(join(folder, 'arguments'), text);
      return run([args[0], `@${join(folder, 'arguments')}`]);
    });
  }

  /** `graph` is what `-dependency-dot` wrote. It lacks the files that options name. */
  private sourcesIn(graph: string, read: ReadonlyMap<string, string>): string[] {
    const { invocation, cwd } = this;
    const sysroot = invocation.value('-isysroot') ?? '/';
    const existing = (paths: readonly string[]): string[] => {
      const known = paths.filter((path) => read.has(path));
      return known.length > 0 ? known : paths.filter((path) => statOf(path)?.isFile());
    };
    const included = [...graph.matchAll(/label="(.*)"\];$/gm)].flatMap(([, escaped]) => {
      // The graph leaves out a leading sysroot, so a label has two readings.
      const label = escaped.replace(/\\(.)/g, '$1');
      return existing([label, sysroot + label].map((path) => absolute(cwd, path)));
    });
    const named = invocation.options.flatMap(
      ({ name, value }) => (FORCED_INCLUDE.has(name) ? value : NAMES_A_LIST.exec(name)?.[1]) ?? [],
    );
    const roots = [cwd, ...invocation.searchPath.map((folder) => absolute(cwd, folder).replace(/\/+$/, ''))];
    const forced = named.flatMap((name) => existing(roots.map((root) => absolute(root, name))));
    return [...new Set([this.sourcePath, ...included, ...forced])];
  }

  /** Every source is known by its bytes, also one that the compiler was given a copy of, or was not seen to read. */
  private completed(reads: Reads, sources: readonly string[], began: number): Reads {
    const [inputs, read] = [this.scope.inputs.fork(), filesIn(reads)];
    const unread = new Set(sources.filter((path) => !read.has(path)));
    const isKept = ({ kind, name }: Reads['observations'][number]): boolean =>
      this.invocation.mindsTimes || kind !== 'stamp' || !unread.has(name);
    inputs.include({ ...reads, observations: reads.observations.filter(isKept) });
    // No result rests on these, but they give a watcher something to go by.
    const isUntraced = reads.volatile.includes('untraced');
    const searched = [
      dirname(this.sourcePath),
      ...this.invocation.searchPath.map((folder) => absolute(this.cwd, folder)),
    ];
    if (isUntraced) for (const folder of searched) inputs.namesIn(folder);
    for (const path of unread) {
      const changedAt = (isUntraced && statOf(path)?.ctimeMs) || 0;
      if (changedAt >= began && changedAt <= Date.now()) inputs.markChanged(path);
      else inputs.hashOf(path);
    }
    return inputs.reads();
  }
}
