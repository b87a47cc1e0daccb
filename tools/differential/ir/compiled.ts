/** IR from real compilers. */
import { join } from 'node:path';
import { runOk } from '@defuse/testing';

export function sample(name: string): string {
  return join(__dirname, 'samples', name);
}

export function fromClang(release: number, path: string, flags: readonly string[]): string {
  const standard = /\.(?:cpp|cc)$/.test(path) ? ['-std=c++17'] : [];
  return runOk(`clang-${release}`, [...standard, ...flags, '-w', '-S', '-emit-llvm', path, '-o', '-']);
}

export function fromRustc(path: string, flags: readonly string[]): string {
  return runOk('rustc', [
    ...flags,
    '--edition=2021',
    '--crate-type=lib',
    '-Ccodegen-units=1',
    '--emit=llvm-ir=-',
    path,
  ]);
}
