/** Does IR mean the same to LLVM after Defuse has read and written it? */
import { spawnSync } from 'node:child_process';
import { definePass, parseModule, printModule, verifyModule } from '@defuse/ir';
import { functionStage, optimiseModule } from '@defuse/runner';

/** Changes nothing but claims to, so that each function goes into its unit, is printed there and is put back. */
const reprint = functionStage({
  pass: definePass({ name: 'reprint', lowering: true, run: () => 'control-flow' }),
  parameters: {},
  identity: 'reprint',
});

export function throughLibrary(text: string | Uint8Array, fileName = 'input.ll'): string {
  const module = parseModule(text, fileName);
  verifyModule(module);
  return printModule(module);
}

/** Undoes the one change that the pipeline makes on purpose. */
function withAddressedBlocksNumbered(text: string): string {
  const module = parseModule(text);
  for (const block of module.definedFunctions.flatMap((fn) => fn.blocks)) {
    if (block.isAddressTaken && /^addressed\d*$/.test(block.name)) block.name = '';
  }
  return printModule(module);
}

export async function throughPipeline(text: string | Uint8Array, fileName = 'input.ll'): Promise<string> {
  const result = await optimiseModule(text, fileName, { stages: [reprint] }, { version: '' });
  return result.text.includes('%addressed') ? withAddressedBlocksNumbered(result.text) : result.text;
}

function pipe(program: string, input: string | Uint8Array): Buffer | Error {
  const { status, stdout, stderr, error } = spawnSync(program, { input, maxBuffer: 2 ** 30 });
  if (error && status === null) throw error;
  return status === 0 ? stdout : new Error(`${program} refuses it: ${stderr.toString().slice(0, 600)}`);
}

export function assemble(text: string | Uint8Array, release: number): Buffer | Error {
  return pipe(`llvm-as-${release}`, text);
}

function firstDifference(wanted: string, found: string): string | undefined {
  if (wanted === found) return undefined;
  const [wantedLines, foundLines] = [wanted.split('\n'), found.split('\n')];
  const at = wantedLines.findIndex((line, index) => line !== foundLines[index]);
  return `line ${at + 1} should be\n${wantedLines[at]?.slice(0, 400)}\nbut is\n${foundLines[at]?.slice(0, 400)}`;
}

/** Compares `text`, after `llvm-as | llvm-dis`, with the original's bitcode. Equal bitcode spares the second step. */
export function differenceFrom(original: Buffer, text: string, release: number): string | undefined {
  const bitcode = assemble(text, release);
  if (bitcode instanceof Error) return bitcode.message;
  if (bitcode.equals(original)) return undefined;
  const [wanted, found] = [original, bitcode].map((each) => String(pipe(`llvm-dis-${release}`, each)));
  return firstDifference(wanted, found);
}

/** What goes wrong on either way through Defuse. */
export async function roundTripFaults(text: string | Uint8Array, release: number): Promise<string[]> {
  const original = assemble(text, release);
  if (original instanceof Error) throw original;
  const faults: string[] = [];
  for (const through of [throughLibrary, throughPipeline]) {
    try {
      const difference = differenceFrom(original, await through(text), release);
      if (difference) faults.push(`${through.name}: ${difference}`);
    } catch (error) {
      faults.push(`${through.name}: ${(error as Error).stack}`);
    }
  }
  return faults;
}
