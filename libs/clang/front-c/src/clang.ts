/** Runs clang on a file with other texts in place of its own and its headers'. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Doubt,
  MARKS,
  OUTLINING,
  withLinePragmas,
  type Compiled,
  type Compiler,
  type OutlineOptions,
  type Texts,
} from '@defuse/c-source';
import type { DebugTable } from '@defuse/debug-info';
import { CompileError, type Clang, type Invocation, type SourceRun } from '@defuse/driver';
import { EMIT_IR, indexIr, type SourceFile } from '@defuse/front-end';
import { Unsplittable } from '@defuse/units';
import { decodePath, readHeaders } from './sources';

export interface PartialRun extends Compiled, Partial<Pick<SourceRun, 'sources' | 'dependencies' | 'reads'>> {
  readonly debug?: DebugTable;
}

/** They stand before the user's options, which may give these macros other meanings. */
const STAND_INS = [
  `-D__LINE__=${MARKS.line}`,
  `-D__COUNTER__=${MARKS.counter}`,
  `-D__TIMESTAMP__=${MARKS.timestamp}`,
  `-D__DATE__=${MARKS.clock}`,
  `-D__TIME__=${MARKS.clock}`,
  `-D${OUTLINING}`,
];

export function outlineOptionsOf({ options, hasDebugInfo, sanitizers }: Invocation): OutlineOptions {
  return {
    hasDebugInfo,
    hasChecks: sanitizers.some((name) => name !== 'address'),
    warnsOfNoReturn: options.some(({ name }) => /^-W(?:error=)?(?:everything|missing-noreturn)$/.test(name)),
    // No such warning is on by default.
    warnsOfUnused: options.some(({ name }) => /^-W(?!no-(?!error=)|error$)/.test(name)),
  };
}

/** Pragmas that mark a macro leave no trace in the output, and give warnings in bodies that no edit reached. */
const MARKED_MACROS = ['-Wno-everything', '-Werror=deprecated-pragma', '-Werror=restrict-expansion'];

/** The text that an outline is made from. With `isRecorded`, no compile beside it vouches for the files that it reads. */
async function preprocess(
  clang: Clang,
  folder: string,
  extra: readonly string[],
  isRecorded: boolean,
): Promise<string> {
  const { invocation, scope } = clang;
  const output = join(folder, 'preprocessed');
  const flags = invocation.flags(({ name }) => !/^-(?:W.*|pedantic.*|fuse-line-directives)$/.test(name));
  const args = ['-cc1', ...STAND_INS, ...flags, ...extra, '-E', '-dD', '-o', output, '-x', 'c', invocation.input];
  const traced = isRecorded ? await clang.runTraced(args) : undefined;
  const files = traced?.reads.observations.filter(({ kind }) => kind === 'file');
  if (files) scope.inputs.include({ observations: files, volatile: [] });
  const { status, stderr } = traced ?? (await clang.run(args));
  if (status === 0) return readFileSync(output, 'latin1');
  throw new Doubt(
    stderr.includes('defuse') && stderr.includes('#')
      ? 'a directive depends on a line number or a counter'
      : 'the preprocessor reports errors, or a macro that a pragma marks',
  );
}

/** For a file's first outline, beside the full front end. */
export function preprocessSource(clang: Clang, { text }: SourceFile): Promise<string> {
  const given = withLinePragmas(text);
  return clang.withScratch((folder) => {
    if (given === text) return preprocess(clang, folder, ['-w'], false);
    writeFileSync(join(folder, 'source'), given, 'latin1');
    return preprocess(
      clang,
      folder,
      ['-w', '-remap-file', `${clang.invocation.input};${join(folder, 'source')}`],
      false,
    );
  });
}

export class RemappingClang implements Compiler<PartialRun> {
  readonly warnsOfNoReturn: boolean;
  private readonly remappings = new Map<Texts, string[]>();
  private readonly ended = new AbortController();
  private whole?: Promise<string>;
  private last?: { readonly overtaken: AbortController; readonly run: Promise<unknown> };

  /** `onDisk` are the files' own texts, and `folder` takes the others. */
  constructor(
    private readonly clang: Clang,
    private onDisk: Texts,
    private readonly folder: string,
  ) {
    this.warnsOfNoReturn = outlineOptionsOf(clang.invocation).warnsOfNoReturn;
  }

  preprocess(texts: Texts, isWhole: boolean): Promise<string> {
    const run = (): Promise<string> =>
      preprocess(
        this.clang.until(this.ended.signal),
        this.folder,
        [...(isWhole ? MARKED_MACROS : ['-w']), ...this.remap(texts)],
        isWhole,
      );
    return isWhole ? (this.whole ??= run()) : run();
  }

  readHeaders(paths: readonly string[]): Texts {
    const texts = readHeaders(this.clang, paths);
    this.onDisk = new Map([...this.onDisk, ...texts]);
    return texts;
  }

  /** Ends the run before it first, whose result is no longer wanted. */
  compile(texts: Texts): Promise<PartialRun> {
    const overtaken = new AbortController();
    const start = (): Promise<PartialRun> => this.run(this.clang.until(overtaken.signal), texts);
    const run = this.last ? this.stopLast().then(start) : start();
    this.last = { overtaken, run };
    return run;
  }

  async close(): Promise<void> {
    this.ended.abort();
    await this.stopLast();
  }

  private async stopLast(): Promise<void> {
    this.last?.overtaken.abort();
    await this.last?.run.catch(() => undefined);
  }

  private async run(clang: Clang, texts: Texts): Promise<PartialRun> {
    try {
      const { output, diagnostics, ...run } = await clang.runOnSource('-emit-llvm', [...EMIT_IR, ...this.remap(texts)]);
      return { ...indexIr(output.toString('latin1')), ...run, diagnostics: diagnostics.toString('latin1') };
    } catch (error) {
      if (error instanceof Unsplittable) throw new Doubt(error.message);
      if (!(error instanceof CompileError)) throw error;
      return { diagnostics: error.diagnostics.toString('latin1') };
    }
  }

  private remap(texts: Texts): string[] {
    let args = this.remappings.get(texts);
    if (args) return args;
    args = [...texts].flatMap(([path, text], index) => {
      if (text === this.onDisk.get(path)) return [];
      const copy = join(this.folder, `${this.remappings.size}-${index}`);
      writeFileSync(copy, text, 'latin1');
      return ['-remap-file', `${decodePath(path)};${copy}`];
    });
    this.remappings.set(texts, args);
    return args;
  }
}
