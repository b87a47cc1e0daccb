/** From the source to an indexed module, by the fastest front end that is sure to give what the full one would. */
import type { Clang, Toolchain } from '@defuse/driver';
import { cFrontEnd } from '@defuse/front-c';
import { cxxFrontEnd } from '@defuse/front-cxx';
import {
  fullFrontEnd,
  indexRun,
  SourceFile,
  type Continuity,
  type FrontEnd,
  type FrontEndResult,
} from '@defuse/front-end';
import { targetOf, type Executor } from '@defuse/workers';
import { readSettings } from './settings';

const FRONT_ENDS: Partial<Record<string, FrontEnd>> = { c: cFrontEnd, 'c++': cxxFrontEnd };

/** The index needs LLVM's own layout and no value names, and clang keeps the names of IR that it is given. */
async function readIr(clang: Clang, toolchain: Toolchain, executor: Executor): Promise<FrontEndResult> {
  const { invocation, scope } = clang;
  const run = await clang.runOnSource('-emit-llvm-bc', ['-disable-llvm-passes']);
  const job = {
    stage: 'print',
    subject: invocation.input,
    target: targetOf(invocation, toolchain),
    bitcode: run.output,
  } as const;
  const { bytes } = await executor.run([job], scope.signal)[0];
  return { ...indexRun({ ...run, output: bytes }), choice: {} };
}

export function runFrontEnd(
  clang: Clang,
  toolchain: Toolchain,
  continuity: Continuity,
  executor: Executor,
): Promise<FrontEndResult> {
  const { invocation, scope, sourcePath } = clang;
  if (invocation.language === 'ir') return readIr(clang, toolchain, executor);
  if (readSettings(scope.inputs.env).frontEnd === 'full') return fullFrontEnd(clang, 'DEFUSE_FRONT_END is full');
  if (clang.stdin) return fullFrontEnd(clang, 'the source is standard input');
  const frontEnd = FRONT_ENDS[invocation.language];
  if (!frontEnd) return fullFrontEnd(clang, 'the source is already preprocessed');
  const content = scope.inputs.read(sourcePath);
  return content
    ? frontEnd(clang, new SourceFile(sourcePath, content), continuity)
    : fullFrontEnd(clang, 'the source cannot be read');
}
