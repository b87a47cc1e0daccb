/** Runs clang on a file's leading text alone, and on the rest of the file on top of a precompiled header of that. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Clang, Option } from '@defuse/driver';
import { EMIT_IR, type SourceFile } from '@defuse/front-end';
import { absolute, contentOf, realPathOf } from '@defuse/sys';
import { isRespelled } from './paths';

export interface Precompiled {
  readonly bytes: Buffer;
  /** The leading text that it stands for. */
  readonly text: string;
  /** The headers whose paths it spells differently, as the preprocessor spelled them. */
  readonly respelled: readonly string[];
}

/** A precompiled header holds their effect, and what the leading text made of it. A second time would undo that. */
const PRECEDES_SOURCE = /^-(?:[DU].*|include|imacros)$/;

/** The leading text is a file of its own. It seems to lie beside the source, so that it finds the same headers. */
function nameOfPreamble({ invocation }: Clang): string {
  return `${invocation.input}.preamble`;
}

function save(folder: string, name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content, 'latin1');
  return join(folder, name);
}

/** The user's options that `keeps` picks, and those that make the preamble's file appear. */
function flagsWithOverlay(clang: Clang, folder: string, text: string, keeps?: (option: Option) => boolean): string[] {
  const { invocation, cwd } = clang;
  const line = Buffer.from(`#line 1 ${JSON.stringify(invocation.input)}\n`).toString('latin1');
  const copy = save(folder, 'preamble', line + text.replace(/^\xef\xbb\xbf/, ''));
  const root = { type: 'file', name: resolve(cwd, nameOfPreamble(clang)), 'external-contents': copy };
  const overlay = save(
    folder,
    'overlay',
    Buffer.from(JSON.stringify({ version: 0, 'use-external-names': false, roots: [root] })),
  );
  const flags = invocation.flags((option) => option.name !== '-clear-ast-before-backend' && (keeps?.(option) ?? true));
  return [...flags, '-ivfsoverlay', overlay, '-x', 'c++'];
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

/** The IR, or undefined if there are errors. */
export function compileAlone(clang: Clang, text: string): Promise<string | undefined> {
  return clang.withScratch(async (folder) => {
    const action = ['-emit-llvm', ...EMIT_IR, '-w', '-o', '-', nameOfPreamble(clang)];
    const { status, stdout } = await clang.run(['-cc1', ...flagsWithOverlay(clang, folder, text), ...action]);
    return status === 0 ? stdout.toString('latin1') : undefined;
  });
}

/** The header, or the reason why there is none. */
export function precompile(clang: Clang, text: string, instantiates: boolean): Promise<Precompiled | string> {
  return clang.withScratch(async (folder) => {
    const [list, output] = [join(folder, 'headers'), join(folder, 'output')];
    const { status, stderr, reads } = await clang.runTraced([
      '-cc1',
      ...flagsWithOverlay(clang, folder, text),
      ...['-emit-pch', '-header-include-file', list, '-sys-header-deps'],
      ...(instantiates ? ['-fpch-instantiate-templates'] : []),
      ...['-o', output, nameOfPreamble(clang)],
    ]);
    if (status !== 0) return 'the leading includes do not compile on their own';
    if (stderr.length > 0) return 'the leading includes have diagnostics';
    if (reads.volatile.includes('clock')) return 'a header may read the clock';
    const headers = [...new Set(contentOf(list)?.toString().split('\n').filter(Boolean))];
    const source = realPathOf(clang.sourcePath);
    if (headers.some((path) => realPathOf(absolute(clang.cwd, path)) === source)) return 'the file includes itself';
    return { bytes: readFileSync(output), text, respelled: headers.filter(isRespelled) };
  });
}

/** `bridge` is read between the header and the rest. The caller must see to it that the header's inputs are unchanged. */
export function compileRest(
  clang: Clang,
  { content }: SourceFile,
  { bytes, text }: Precompiled,
  bridge: string,
): Promise<{ ir?: string; diagnostics: Buffer }> {
  const { input } = clang.invocation;
  return clang.withScratch(async (folder) => {
    const output = join(folder, 'output');
    const { status, stderr } = await clang.run([
      '-cc1',
      ...flagsWithOverlay(clang, folder, text, ({ name }) => !PRECEDES_SOURCE.test(name)),
      ...['-include-pch', save(folder, 'preamble.pch', bytes), '-fno-validate-pch', `-preamble-bytes=${text.length},1`],
      ...['-include', save(folder, 'bridge', bridge), '-remap-file', `${input};${save(folder, 'source', content)}`],
      ...['-emit-llvm', ...EMIT_IR, '-o', output, input],
    ]);
    return { ir: status === 0 ? readFileSync(output, 'latin1') : undefined, diagnostics: stderr };
  });
}
