import { readFileSync } from 'node:fs';
import { hasLlvmTests, llvmTestFiles, run } from '@defuse/testing';
import { fromClang, fromRustc, sample } from '../../../../tools/differential/ir/compiled';
import { assemble, differenceFrom, roundTripFaults } from '../../../../tools/differential/ir/round-trip';

describe('the comparison itself', () => {
  const text = 'define i8 @f(i8 %x) {\n  %y = add nsw i8 %x, 1\n  ret i8 %y\n}\n';

  it('sees a lost flag and refused text', () => {
    const original = assemble(text, 19) as Buffer;
    expect(differenceFrom(original, text.replace('nsw', ''), 19)).toContain('%y = add i8 %x, 1');
    expect(differenceFrom(original, text.replace('ret', 'rut'), 19)).toContain('refuses');
  });
});

describe.each([14, 19, 22])("clang %i's IR", (release) => {
  it.each([
    ['features.c', '-O0 -g0'],
    ['features.c', '-O2 -g -ffast-math -fno-discard-value-names'],
    ['features.c', '-O2 -g0 --target=aarch64-linux-gnu -march=armv8-a+sve'],
    ['features.cpp', '-O0 -g'],
    ['features.cpp', '-O2 -g0 -flto -fwhole-program-vtables'],
    ['features.cpp', '-O1 -g --target=i686-pc-windows-msvc'],
  ])('of %s at %s comes back the same', async (name, flags) => {
    expect(await roundTripFaults(fromClang(release, sample(name), flags.split(' ')), release)).toEqual([]);
  });
});

const rustcLlvm = /LLVM version: (\d+)/.exec(run('sh', ['-c', 'rustc -vV']).stdout)?.[1];

(Number(rustcLlvm) <= 22 ? describe : describe.skip)(
  "rustc's IR (skipped without a rustc whose LLVM is 22 or older)",
  () => {
    it.each(['-g', '-O'])('at %s comes back the same', async (flag) => {
      expect(await roundTripFaults(fromRustc(sample('features.rs'), [flag]), 22)).toEqual([]);
    });
  },
);

(hasLlvmTests ? describe : describe.skip)("LLVM's regression files (skipped without ../shared)", () => {
  it('all come back the same', async () => {
    const faults: string[] = [];
    for (const { path, name, llvm } of llvmTestFiles()) {
      for (const fault of await roundTripFaults(readFileSync(path), llvm)) faults.push(`${name}: ${fault}`);
    }
    expect(faults).toEqual([]);
  }, 600_000);
});
