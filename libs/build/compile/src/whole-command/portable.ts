/** The portable record of a whole command. */
import { basename, dirname, join, relative } from 'node:path';
import { bootId, identityOfProgram, stemOf, type Argument, type CommandLine } from '@defuse/driver';
import { mergeReads, type Inputs, type Traced } from '@defuse/inputs';
import type { BuildStore } from '@defuse/store';
import { absolute, contentOf, statOf, withScratch, type Finished } from '@defuse/sys';
import { foldersOfCompiler, hiddenPathsOf, recipeOf } from '../portable/for-clang';
import type { Recipe } from '../portable/key';
import { PortableRecord } from '../portable/record';
import type { WholeCommand } from './whole-command';

export type RunCommand = (args: readonly string[]) => Promise<Finished & Traced>;

const DEPENDENCIES = /^-(?:MM?D|MP|M[FTQ]|Wp,-MM?D,[^,]*)$/;
const ONLY_PREPROCESSES =
  /^-(?:[IDU]|include|imacros|isystem|iquote|idirafter|f(?:file|debug|macro)-prefix-map=.*|fdebug-compilation-dir=.*)$/;
const PRESENTS =
  /^-f(?:(?:no-)?(?:color-diagnostics|diagnostics-color)|diagnostics-(?:color|urls)=.*|message-length=.*)$/;
/** What they write, or read instead of the source, is not what the preprocessor shows. */
const RULES_OUT =
  /^-(?:MJ|-?save-temps.*|-precompile|fmodule.*|fprebuilt.*|include-pch|fdirectives-only|fpreprocessed|traditional.*|[PCH]|CC|d[A-Za-z]|X(?:clang|preprocessor)|Wp,(?!-MM?D,[^,]*$|-[DU][^,]*$).*)$/;
/** With any other option, gcc may put the sources' paths and columns into an output. */
const PLAIN_FOR_GCC =
  /^-(?:[cwxo]|O.*|W(?!a,).*|m.*|g.*|std=.*|ansi|pedantic.*|pipe|pthread|nostd.*|-sysroot.*|-param.*|f(?!sanitize|lto|profile|test-cov|cond|stack-usage|dump|callgraph|save-|opt-info|open|instrument|analyzer|diagnostics-format|contract|vtable|verbose|record|plugin|branch-prob|auto-prof).*)$/;
/** They compress an output, or put a hash of its name into it. */
const HIDES_PATHS = /^-(?:flto.*|gz.*|fsave-optimization-record|Wa,.*compress.*)$/;
const NAMES_AN_INPUT = /(?:profile[\w-]*|list|specs|seed-file)=(.+)$/;
/** They find files or shape diagnostics, and so show elsewhere. */
const SPENT_VARIABLE = /PATH$|^(?:PWD|TERM|COLUMNS|LINES|NO_COLOR|LD_PRELOAD|\w*_(?:COLORS|URLS))$/;

const wordsOf = (all: readonly Argument[]): string[] => all.flatMap(({ words }) => words);
const valuesOf = ({ all }: CommandLine, pattern: RegExp): string[] =>
  all.flatMap(({ name }) => pattern.exec(name)?.[1] ?? []);

function recipeOfGcc(line: CommandLine, { env }: Inputs, cwd: string): Omit<Recipe, 'identity' | 'spent'> {
  const names = line.all.map(({ name }) => name);
  const isLevel = (name: string): boolean => /^-g(?:gdb)?\d?$/.test(name);
  const hasDebugInfo = names.some((name) => name.startsWith('-g')) && !/0$/.test(names.findLast(isLevel) ?? '');
  const warnsOfFallingThrough = names.some((name) => /^-W(?:extra|(?:error=)?implicit-fallthrough.*)?$/.test(name));
  const known = [ONLY_PREPROCESSES, DEPENDENCIES, PLAIN_FOR_GCC, /^$/];
  return {
    cwd,
    language: line.language,
    debug: hasDebugInfo
      ? { folder: env['PWD'] ?? cwd, maps: valuesOf(line, /^-f(?:file|debug)-prefix-map=(.*)/s) }
      : undefined,
    macroMaps: valuesOf(line, /^-f(?:file|macro)-prefix-map=(.*)/s),
    isPlain: names.every((name) => known.some((pattern) => pattern.test(name))),
    mindsLayout: names.some((name) => /^-(?:Wimplicit-fallthrough=1|fverbose-asm)$/.test(name)) ? 'all' : 'lines',
    recordsMacros: names.some((name) => /^-g(?:gdb)?3$/.test(name)),
    tellingComment: warnsOfFallingThrough ? /fall/i : undefined,
  };
}

/** Under `-E`, the dependency file would be named after the preprocessor's output. */
function dependencyOptions({ line, gcc }: WholeCommand): string[] {
  const has = (pattern: RegExp): boolean => line.all.some(({ name }) => pattern.test(name));
  const [isAsked, isPassedOn] = [has(/^-MM?D$/), has(/^-Wp,-MM?D,/)];
  const target = has(/^-o$/) ? line.output : `${stemOf(basename(line.source))}.o`;
  return [
    ...(isAsked && !has(/^-MF$/) ? ['-MF', `${stemOf(target)}.d`] : []),
    ...((isAsked || (isPassedOn && !gcc)) && !has(/^-M[TQ]$/) ? ['-MQ', target] : []),
  ];
}

export interface PortableCommand {
  readonly record: PortableRecord;
  /** The dependency file, which the preprocessor has written. */
  readonly written: ReadonlyMap<string, Buffer>;
}

/** `assembler` is the real path of gcc's. Undefined where the command has no portable record. */
export async function portableCommandOf(
  command: WholeCommand,
  context: {
    readonly cwd: string;
    readonly presentation: string;
    readonly assembler?: string;
    readonly run: RunCommand;
  },
  inputs: Inputs,
  store: BuildStore,
): Promise<PortableCommand | undefined> {
  const { line, gcc, invocation, responseFiles } = command;
  const { cwd, presentation, assembler, run } = context;
  if (line.language === '' || gcc?.isWrapper || line.all.some(({ name }) => RULES_OUT.test(name))) return undefined;
  const base = gcc ? recipeOfGcc(line, inputs, cwd) : invocation && recipeOf(invocation, cwd);
  if (!base) return undefined;
  const reading = line.all.filter(({ name }) => !/^-(?:[cSo]|-?serialize-diagnostics)$/.test(name));
  const quiet = gcc ? [] : ['-Qunused-arguments'];
  const ran = await withScratch(inputs.env, async (folder) => {
    const action = ['-E', '-dD', ...(gcc ? ['-fpch-preprocess'] : quiet), '-o', join(folder, 'output')];
    const finished = await run([...wordsOf(reading), ...dependencyOptions(command), ...action]);
    return { ...finished, output: contentOf(join(folder, 'output')) };
  });
  if (ran.status !== 0 || !ran.output) return undefined;
  inputs.include(ran.reads);

  const named = inputs.fork();
  const files = valuesOf(line, NAMES_AN_INPUT).map((path) => absolute(cwd, path));
  for (const path of files) if (statOf(path)?.isFile()) named.hashOf(path);
  for (const path of responseFiles) named.hashOf(path);
  inputs.include(named.reads());
  const libraries = ran.reads.observations.flatMap(({ kind, name }) =>
    kind === 'stamp' && /\/lib(?:LLVM|clang)[^/]*$/.test(name) ? name : [],
  );
  const variables = ran.reads.observations.filter(
    ({ kind, name, value }) => kind === 'variable' && value !== '' && !SPENT_VARIABLE.test(name),
  );
  const kept = line.all.filter(
    ({ name }) => ![ONLY_PREPROCESSES, DEPENDENCIES, PRESENTS, /^(?:|-o)$/].some((pattern) => pattern.test(name)),
  );
  const hidden = gcc && line.all.some(({ name }) => HIDES_PATHS.test(name)) ? [cwd, line.output] : [];
  const identity = [
    [...ran.programs, ...libraries, ...(assembler ? [assembler] : [])].map(identityOfProgram),
    [basename(command.compiler), basename(line.source), line.language, ...wordsOf(kept)],
    variables,
    [
      ...hidden,
      ...(invocation ? hiddenPathsOf(invocation, cwd) : []),
      ...kept.flatMap(({ name }) => (name.endsWith('=native') ? [bootId] : [])),
    ],
  ];
  const checking = [...wordsOf(reading.filter(({ name }) => !DEPENDENCIES.test(name))), ...quiet, '-fsyntax-only'];
  const surroundings = {
    output: line.output,
    presentation,
    macros: wordsOf(line.all.filter(({ name }) => /^-[DU]$/.test(name))),
    compilerFolders: foldersOfCompiler(ran.programs[0] ?? command.compiler),
    isSilent: async () =>
      line.language === 'assembler-with-cpp' ||
      run(checking).then(({ status, stderr }) => status === 0 && stderr.length === 0),
  };
  const preprocessed = { output: ran.output, diagnostics: ran.stderr, reads: mergeReads([ran.reads, named.reads()]) };
  const isAssembly = line.language === 'assembler-with-cpp';
  const recipe = {
    ...base,
    identity,
    spent: responseFiles,
    ...(isAssembly && ({ isPlain: false, mindsLayout: 'all' } as const)),
  };
  const record = await PortableRecord.of(preprocessed, recipe, surroundings, inputs, store);
  return record && { record, written: survivorsOf(ran.writes) };
}

/** A compiler removes its temporary files. */
export function survivorsOf(writes: readonly string[]): Map<string, Buffer> {
  return new Map(
    writes.flatMap((path) => {
      const bytes = statOf(path)?.isFile() ? contentOf(path) : undefined;
      return bytes ? [[path, bytes] as const] : [];
    }),
  );
}

/** A side file's name in a portable record: an ending for the output's stem, or a path that an option gave. */
export function nameOfSideFile(path: string, { line }: WholeCommand, cwd: string): string | undefined {
  const given = line.all.flatMap(({ name, value }) =>
    /^(?:|-o)$/.test(name) ? [] : (value ?? /=(.+)/.exec(name)?.[1] ?? []),
  );
  const named = given.find((value) => absolute(cwd, value) === path);
  if (named !== undefined) return `=${named}`;
  const stem = stemOf(absolute(cwd, line.output));
  const ending = dirname(relative(dirname(stem), path)) === '.' && basename(path).startsWith(`${basename(stem)}.`);
  return ending ? basename(path).slice(basename(stem).length) : undefined;
}

export function pathOfSideFile(name: string, { line }: WholeCommand, cwd: string): string {
  return name.startsWith('=') ? absolute(cwd, name.slice(1)) : stemOf(absolute(cwd, line.output)) + name;
}
