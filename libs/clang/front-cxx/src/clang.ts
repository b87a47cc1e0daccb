/** Makes a precompiled header of a file's leading text, and compiles the rest of the file on top of it. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { IndexedModule } from '@defuse/debug-info';
import type { Clang, Invocation } from '@defuse/driver';
import { EMIT_IR, type SourceFile } from '@defuse/front-end';
import { contentOf } from '@defuse/sys';
import type { Indexer } from './indexer';
import { isRespelled, restoreDiagnostics, restorePaths } from './paths';

export interface Precompiled {
  readonly bytes: Buffer;
  /** The leading text that it stands for. */
  readonly text: string;
  /** The headers whose paths it spells differently, as the preprocessor spelled them. */
  readonly respelled: readonly string[];
}

/** The leading text is a file of its own. It seems to lie beside the source, so that it finds the same headers. */
function nameOfPreamble({ input }: Invocation): string {
  return `${input}.preamble`;
}

function argumentsWithOverlay(
  clang: Clang,
  folder: string,
  text: string,
  input: string,
  extra: readonly string[],
): string[] {
  const { invocation, cwd } = clang;
  const [copy, overlay] = [join(folder, 'preamble'), join(folder, 'overlay')];
  const line = Buffer.from(`#line 1 ${JSON.stringify(invocation.input)}\n`);
  writeFileSync(copy, Buffer.concat([line, Buffer.from(text.replace(/^\xef\xbb\xbf/, ''), 'latin1')]));
  const root = { type: 'file', name: resolve(cwd, nameOfPreamble(invocation)), 'external-contents': copy };
  writeFileSync(overlay, JSON.stringify({ version: 0, 'use-external-names': false, roots: [root] }));
  const flags = invocation.flags(({ name }) => name !== '-clear-ast-before-backend');
  return ['-cc1', ...flags, '-ivfsoverlay', overlay, ...extra, '-o', join(folder, 'output'), '-x', 'c++', input];
}

/** The header, or the reason why there is none. */
export function precompile(clang: Clang, text: string, instantiates: boolean): Promise<Precompiled | string> {
  return clang.withScratch(async (folder) => {
    const list = join(folder, 'headers');
    const extra = [
      '-emit-pch',
      '-header-include-file',
      list,
      '-sys-header-deps',
      ...(instantiates ? ['-fpch-instantiate-templates'] : []),
    ];
    const args = argumentsWithOverlay(clang, folder, text, nameOfPreamble(clang.invocation), extra);
    const { status, stderr, reads } = await clang.runTraced(args);
    if (status !== 0) return 'the leading includes do not compile on their own';
    if (stderr.length > 0) return 'the leading includes have diagnostics';
    if (reads.volatile.includes('clock')) return 'a header may read the clock';
    const headers = contentOf(list)?.toString().split('\n').filter(Boolean) ?? [];
    return { bytes: readFileSync(join(folder, 'output')), text, respelled: [...new Set(headers.filter(isRespelled))] };
  });
}

/** The module, or the reason why there is none. The caller must see to it that the header's inputs are unchanged. */
export function compileAfter(
  clang: Clang,
  { content }: SourceFile,
  { bytes, text, respelled }: Precompiled,
  indexer: Indexer,
): Promise<(IndexedModule & { diagnostics: Buffer }) | string> {
  const { invocation } = clang;
  return clang.withScratch(async (folder) => {
    const [header, source] = [join(folder, 'preamble.pch'), join(folder, 'source')];
    writeFileSync(header, bytes);
    writeFileSync(source, content);
    const reuse = [
      '-include-pch',
      header,
      '-fno-validate-pch',
      `-preamble-bytes=${text.length},1`,
      '-remap-file',
      `${invocation.input};${source}`,
    ];
    const running = clang.run(
      argumentsWithOverlay(clang, folder, text, invocation.input, ['-emit-llvm', ...EMIT_IR, ...reuse]),
    );
    const [{ status, stderr }] = await Promise.all([running, indexer.rehearse()]);
    if (status !== 0) return 'the compiler reports errors';
    const ir = restorePaths(readFileSync(join(folder, 'output'), 'latin1'), respelled, clang);
    return ir === undefined
      ? "the code holds a header's path"
      : { ...indexer.index(ir), diagnostics: restoreDiagnostics(stderr, respelled, clang) };
  });
}
