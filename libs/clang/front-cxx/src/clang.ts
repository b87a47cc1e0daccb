/** Runs clang on parts of a file: on its leading text, on the rest on top of a precompiled header, and on other texts. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Doubt } from '@defuse/c-source';
import type { Clang, Option } from '@defuse/driver';
import { EMIT_IR } from '@defuse/front-end';
import { absolute, contentOf, realPathOf, withScratchFiles, type Finished } from '@defuse/sys';
import { isRespelled } from './paths';
import { showPendingList } from './pending';
import { instantiationsIn, tracing, type Instantiation } from './trace';
import { warningsIn } from './warnings';

export interface Lender {
  readonly input: string;
  readonly text: string;
}

export interface Precompiled {
  /** Where it lies while a build uses it. */
  readonly path: string;
  /** The leading text that it stands for. */
  readonly text: string;
  /** The file that it was made for, where that is another. */
  readonly lender?: Lender;
  /** The headers whose paths it spells differently, as the preprocessor spelled them. */
  readonly respelled: readonly string[];
  /** The first line of each warning that it drew. A compile on top of it does not give them again. */
  readonly warnings: readonly string[];
  /** Where it lists its pending instantiations, if it has any. */
  readonly pendingList?: number;
}

/** A precompiled header holds their effect, and what the leading text made of it. A second time would undo that. */
const PRECEDES_SOURCE = /^-(?:[DU].*|include(?:-pch)?|imacros)$/;

const CHANGES_WARNINGS = /^-(?:W.*|w|pedantic.*|fuse-line-directives)$/;
const ONLY_MARKED_MACROS = ['-Wno-everything', '-Wdeprecated-pragma'];
/** Blanking draws false warnings, which must not end the compile. */
const MAKES_ERRORS = /^-(?:Werror.*|pedantic-errors)$/;

/** The leading text is a file of its own. It seems to lie beside the source, so that it finds the same headers. */
function nameOfPreamble({ invocation }: Clang, input = invocation.input): string {
  return `${input}.preamble`;
}

function save(folder: string, name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content, 'latin1');
  return join(folder, name);
}

/** Texts to be read in the place of files, by the paths of those. */
export type Replacements = ReadonlyMap<string, string>;

/** Unlike `-remap-file`, it has no effect on how clang 14 spells the other files of a folder. */
function overlay({ cwd }: Clang, folder: string, texts: Replacements): string[] {
  const roots = [...texts].map(([path, text], at) => ({
    type: 'file',
    name: resolve(cwd, path),
    'external-contents': save(folder, `text${at}`, text),
  }));
  return [
    '-ivfsoverlay',
    save(folder, 'overlay', Buffer.from(JSON.stringify({ version: 0, 'use-external-names': false, roots }))),
  ];
}

/** The user's options that `keeps` picks, and those that make the preamble's file appear. */
function flagsWithOverlay(
  clang: Clang,
  folder: string,
  text: string,
  keeps?: (option: Option) => boolean,
  input = clang.invocation.input,
): string[] {
  const { invocation } = clang;
  const line = Buffer.from(`#line 1 ${JSON.stringify(input)}\n`).toString('latin1');
  const texts = new Map([[nameOfPreamble(clang, input), line + text.replace(/^\xef\xbb\xbf/, '')]]);
  const flags = invocation.flags((option) => option.name !== '-clear-ast-before-backend' && (keeps?.(option) ?? true));
  return [...flags, ...overlay(clang, folder, texts), '-x', 'c++'];
}

/** The preprocessor's output, with `first` read before any other file. Errors do not stop it. */
export function preprocessAlone(
  clang: Clang,
  first: string,
  text: string,
): Promise<{ output: string; hasErrors: boolean }> {
  return clang.withScratch(async (folder) => {
    const flags = flagsWithOverlay(clang, folder, text, ({ name }) => !/^-(?:W.*|fuse-line-directives)$/.test(name));
    const action = ['-E', '-w', '-ferror-limit', '0', '-o', '-', nameOfPreamble(clang)];
    const { status, stdout } = await clang.run(['-cc1', '-imacros', save(folder, 'first', first), ...flags, ...action]);
    return { output: stdout.toString('latin1'), hasErrors: status !== 0 };
  });
}

/** The macros at the end of the text as directives, with the marks on those that are deprecated. */
export function macrosAfter(clang: Clang, text: string): Promise<string> {
  const run = (given: string, action: readonly string[]): Promise<Finished> =>
    clang.withScratch((folder) => {
      const flags = flagsWithOverlay(clang, folder, given, ({ name }) => !CHANGES_WARNINGS.test(name));
      return clang.run(['-cc1', ...flags, ...ONLY_MARKED_MACROS, ...action, '-o', '-', nameOfPreamble(clang)]);
    });
  return run(text, ['-E', '-dM']).then(async ({ stdout }) => {
    const macros = stdout.toString('latin1');
    const { stderr } = await run(`${text}\n${macros.replace(/^#define ([^\s(]+).*/gm, '#ifdef $1\n#endif')}`, [
      '-Eonly',
    ]);
    const marked = [...stderr.toString('latin1').matchAll(/macro '([^']+)' has been marked as deprecated/g)];
    return macros + marked.map(([, name]) => `#pragma clang deprecated(${name})\n`).join('');
  });
}

/** Preprocesses marked texts. A source that `standsAlone` defines every macro itself. Throws `Doubt`. */
export async function expand(clang: Clang, texts: Replacements, standsAlone = false): Promise<string> {
  const { invocation } = clang;
  const flags = invocation.flags(
    ({ name }) => !CHANGES_WARNINGS.test(name) && !(standsAlone && PRECEDES_SOURCE.test(name)),
  );
  const action = [...(standsAlone ? ['-undef'] : []), ...ONLY_MARKED_MACROS, '-Wundef', '-E'];
  return clang.withScratch(async (folder) => {
    const output = join(folder, 'output');
    const given = [...overlay(clang, folder, texts), '-o', output, '-x', 'c++', invocation.input];
    const { status, stderr } = await clang.run(['-cc1', ...flags, ...action, ...given]);
    if (status !== 0) throw new Doubt('the preprocessor reports errors');
    if (stderr.includes("'__defuse_")) throw new Doubt('a directive depends on a line number or a counter');
    if (stderr.includes('has been marked as')) throw new Doubt('the file uses a deprecated macro');
    return readFileSync(output, 'latin1');
  });
}

/** The IR, or undefined if there are errors. */
export function compileAlone(clang: Clang, text: string): Promise<string | undefined> {
  return clang.withScratch(async (folder) => {
    const action = ['-emit-llvm', ...EMIT_IR, '-w', '-o', '-', nameOfPreamble(clang)];
    const { status, stdout } = await clang.run(['-cc1', ...flagsWithOverlay(clang, folder, text), ...action]);
    return status === 0 ? stdout.toString('latin1') : undefined;
  });
}

/** The header, which it writes to `output`, or the reason why there is none. */
export function precompile(clang: Clang, text: string, output: string): Promise<Precompiled | string> {
  return clang.withScratch(async (folder) => {
    const list = join(folder, 'headers');
    const { status, stderr, reads } = await clang.runTraced([
      '-cc1',
      ...flagsWithOverlay(clang, folder, text),
      ...['-emit-pch', '-header-include-file', list, '-sys-header-deps'],
      ...['-o', output, nameOfPreamble(clang)],
    ]);
    if (status !== 0) return 'the leading includes do not compile on their own';
    if (reads.volatile.includes('clock')) return 'a header may read the clock';
    const headers = [...new Set(contentOf(list)?.toString().split('\n').filter(Boolean))];
    const source = realPathOf(clang.sourcePath);
    if (headers.some((path) => realPathOf(absolute(clang.cwd, path)) === source)) return 'the file includes itself';
    return { path: output, text, respelled: headers.filter(isRespelled), warnings: warningsIn(stderr) };
  });
}

/** Gives `work` a path for a precompiled header. */
export function withHeaderFile<Result>({ scope }: Clang, work: (path: string) => Promise<Result>): Promise<Result> {
  return withScratchFiles(scope.inputs.env, 1, ([path]) => work(path));
}

/** What is compiled on top of a header: the file's text, or one with blanked bodies. */
export interface Rest {
  readonly text: string;
  readonly isPartial: boolean;
  /** With this, the compile is lean, and it is applied to the IR. */
  readonly mend?: (ir: string) => string;
  /** The compiler's version, where the compile is to be traced. */
  readonly tracedIn?: number;
}

function asWarning(flag: string): string[] {
  if (!MAKES_ERRORS.test(flag)) return [flag];
  return flag === '-Werror' ? [] : [flag.replace('-Werror=', '-W').replace('-errors', '').replace('-Werror-', '-W')];
}

const forPartial = (flags: readonly string[]): string[] => [...flags.flatMap(asWarning), '-fno-caret-diagnostics'];

export interface Run {
  /** Absent if there are errors. */
  readonly ir?: string;
  readonly diagnostics: Buffer;
  readonly made?: readonly Instantiation[];
}

/** `tracedIn` is the compiler's version, where the run is to list what it instantiates. */
function emitIr(clang: Clang, tracedIn: number | undefined, flagsIn: (folder: string) => string[]): Promise<Run> {
  return clang.withScratch(async (folder) => {
    const output = join(folder, 'output');
    const [options, trace] = tracedIn === undefined ? [[]] : tracing(tracedIn, output);
    const action = [...options, '-emit-llvm', ...EMIT_IR, '-o', output, clang.invocation.input];
    const { status, stderr: diagnostics } = await clang.run(['-cc1', ...flagsIn(folder), ...action]);
    if (status !== 0) return { diagnostics };
    return {
      ir: readFileSync(output, 'latin1'),
      diagnostics,
      made: trace === undefined ? undefined : instantiationsIn(contentOf(trace)),
    };
  });
}

/** A partial compile that reads the headers, after the `prelude`. The caller must see to it that they are unchanged. */
export function compileInPlace(clang: Clang, texts: Replacements, prelude: string, tracedIn?: number): Promise<Run> {
  return emitIr(clang, tracedIn, (folder) => [
    ...forPartial(clang.invocation.flags()),
    ...(prelude === '' ? [] : ['-include', save(folder, 'prelude', `#pragma GCC system_header\n${prelude}`)]),
    ...[...overlay(clang, folder, texts), '-x', 'c++'],
  ]);
}

/** `bridge` is read between the header and the rest. The caller must see to it that the header's inputs are unchanged. */
export function compileRest(
  clang: Clang,
  rest: Rest,
  { path, text, lender, pendingList }: Precompiled,
  bridge: string,
): Promise<Run> {
  if (pendingList !== undefined) showPendingList(path, pendingList, !rest.mend);
  return emitIr(clang, rest.tracedIn, (folder) => {
    const flags = flagsWithOverlay(
      clang,
      folder,
      lender?.text ?? text,
      ({ name }) => !PRECEDES_SOURCE.test(name),
      lender?.input,
    );
    return [
      ...(rest.isPartial ? forPartial(flags) : flags),
      ...['-include-pch', path, '-fno-validate-pch', `-preamble-bytes=${text.length},1`],
      ...['-include', save(folder, 'bridge', bridge)],
      ...['-remap-file', `${clang.invocation.input};${save(folder, 'source', rest.text)}`],
    ];
  });
}
