/** What the data's unit must hold beside its variables, for AddressSanitizer to describe them as it does in clang. */
import { fingerprint } from './fragments';
import type { Fragment, Global, Module } from './model';
import { skipType } from './syntax';

function escaped(bytes: string): string {
  return bytes.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

function fragmentOf(text: string): Fragment {
  return { hash: fingerprint(text), text, shared: [], references: [] };
}

/** LLVM reads it only before all but the target. */
export function nameForReports({ sourceFileName }: Module): Fragment {
  return fragmentOf(`source_filename = "${escaped(sourceFileName)}"`);
}

export function describeForReports({ notes }: Module, data: readonly Global[]): Fragment {
  const known = new Map(notes?.globals);
  const entries = data.flatMap(({ name, inputName, declaration: { text } }) => {
    const described = known.get(inputName ?? name)?.split('\n') ?? [];
    return described.map((rest) => `!{${text.slice(0, skipType(text, 0))}* @${name}, ${rest}}`);
  });
  // Named metadata lists only numbered nodes. These numbers lie above any that a composer gives.
  const numbers = entries.map((_, index) => `!${2 ** 30 + index}`);
  const nodes = entries.map((entry, index) => ` ${numbers[index]} = ${entry}`);
  const list = entries.length > 0 ? [`!llvm.asan.globals = !{${numbers.join(', ')}}`] : [];
  return fragmentOf([...list, ...nodes].join('\n'));
}
