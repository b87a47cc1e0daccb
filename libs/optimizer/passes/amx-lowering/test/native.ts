/** Builds kernels.c with a given way of lowering, links it with the plain C references, and runs the comparison. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { amxLower } from '@defuse/amx-lowering';
import { runPassOnText } from '@defuse/ir';
import { runOk, scratchFolder } from '@defuse/testing';

export type Compile = (source: string, object: string) => void;

export function amxFlags(release: number): string[] {
  return ['-mamx-int8', '-mamx-bf16', ...(release >= 17 ? ['-mamx-fp16', '-mamx-complex'] : [])];
}

/** clang to IR, the pass alone, and clang again. */
export function throughPass(release: number, flags: readonly string[], scalar = false): Compile {
  return (source, object) => {
    const text = runOk(`clang-${release}`, [...flags, ...amxFlags(release), '-S', '-emit-llvm', '-o', '-', source]);
    writeFileSync(`${object}.ll`, runPassOnText(amxLower, text, { scalar }).text);
    runOk(`clang-${release}`, [...flags, '-c', `${object}.ll`, '-o', object]);
  };
}

let reference: string | undefined;

/** What the comparison prints. */
export function compareWithPlainC(compile: Compile, seed: number, rounds: number): string {
  const folder = scratchFolder();
  if (!reference) {
    reference = join(folder, 'reference.o');
    runOk('clang-19', ['-O1', '-ffp-contract=off', '-c', join(__dirname, 'reference.c'), '-o', reference]);
  }
  const objects = ['kernels', 'configuration'].map((name) => {
    const object = join(folder, `${name}.o`);
    compile(join(__dirname, `${name}.c`), object);
    return object;
  });
  runOk('clang-19', [reference, ...objects, '-lm', '-pthread', '-o', join(folder, 'compare')]);
  return runOk(join(folder, 'compare'), [String(seed), String(rounds)]);
}

/** What it prints when all is well. */
export function allRight(rounds: number): string {
  return `${19 * rounds + 7} checks, 0 wrong\n`;
}
