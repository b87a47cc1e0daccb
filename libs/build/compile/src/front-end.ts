/** From the source to an indexed module, by the fastest front end that is sure to give what the full one would. */
import { targetOf } from '@defuse/workers';
import { runOnSource, type Compilation } from './compilation';
import type { Inputs } from './inputs';
import { cxxFrontEnd } from './preamble';
import { cFrontEnd } from './short-path';
import { EMIT_IR, indexIr, type FrontEnd, type Translation } from './translation';
import { Workers } from './workers';

const FRONT_ENDS: Partial<Record<string, FrontEnd>> = { c: cFrontEnd, 'c++': cxxFrontEnd };

type Accepts = (inputs: Inputs) => boolean;

async function translateInFull(
  compilation: Compilation,
  accepts: Accepts,
  reason: string,
): Promise<Translation | undefined> {
  const { invocation, toolchain, context, signal } = compilation;
  const isIr = invocation.language === 'ir';
  const running = isIr
    ? runOnSource(compilation, '-emit-llvm-bc', ['-disable-llvm-passes'])
    : runOnSource(compilation, '-emit-llvm', EMIT_IR);
  const { output, diagnostics, inputs } = await running;
  if (!accepts(inputs)) return undefined;
  let text = output;
  if (isIr) {
    // The index needs LLVM's own layout and no value names, and clang keeps the names of IR that it is given.
    const job = {
      stage: 'print',
      subject: invocation.input,
      target: targetOf(invocation, toolchain),
      bitcode: output,
    } as const;
    text = (await Workers.of(context).pool.run([job], signal)[0]).bytes;
  }
  return {
    ...indexIr(text.toString('latin1')),
    diagnostics,
    inputs,
    path: isIr ? {} : { frontEnd: 'full', frontEndReason: reason },
  };
}

/** `accepts` sees what the compiler read, and may end the work here by returning false. */
export async function runFrontEnd(compilation: Compilation, accepts: Accepts): Promise<Translation | undefined> {
  const { invocation, context, stdin } = compilation;
  const inFull = (reason: string): Promise<Translation | undefined> => translateInFull(compilation, accepts, reason);
  if (context.settings.frontEnd === 'full') return inFull('DEFUSE_FRONT_END is full');
  if (stdin) return inFull('the source is standard input');
  const frontEnd = FRONT_ENDS[invocation.language];
  if (!frontEnd) return inFull('the source is already preprocessed');
  const translation = await frontEnd(compilation, inFull);
  return translation && accepts(translation.inputs) ? translation : undefined;
}
