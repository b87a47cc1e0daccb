import { findExecutables } from '@defuse/sys';
import { Invocation, planCompile } from '../src';

const NO_STORE = { get: async (keys) => keys.map(() => undefined), put: async () => undefined };

async function unknownOptions(cc, flags) {
  const [compiler] = findExecutables(cc, process.env, '/');
  const plan = await planCompile(
    { compiler, args: [...flags.split(/\s+/), '-c', '/dev/null'], cwd: '/', env: process.env, terminal: false },
    NO_STORE,
  );
  expect(plan.failed).toBe(false);
  return new Invocation(plan.commands[0]).options
    .filter(({ meaning }) => meaning.kind === 'unknown')
    .map(({ name }) => name);
}

describe.each(['clang-14', 'clang-19', 'clang-22'])('%s', (cc) => {
  test.each([
    [
      "a distribution's",
      '-xc -O2 -g -fstack-protector-strong -fstack-clash-protection -fcf-protection -D_FORTIFY_SOURCE=2 -fno-plt -ffile-prefix-map=/a=. -fexceptions -fasynchronous-unwind-tables -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -pipe -Wa,--noexecstack',
    ],
    [
      "a library's",
      '-xc++ -std=c++20 -O3 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -fno-rtti -fno-exceptions -ffunction-sections -fdata-sections -fno-semantic-interposition -pthread -Wall -Wextra -pedantic -MD -MP -ftemplate-depth=900',
    ],
    [
      "a numerical program's",
      '-xc -Ofast -march=x86-64-v3 -mtune=znver2 -funroll-loops -ffp-contract=fast -fno-math-errno -fno-trapping-math -fopenmp-simd -mprefer-vector-width=256 -falign-functions=32 -fno-strict-aliasing -fwrapv -fno-common',
    ],
    [
      "a firmware's",
      '-xc -Os --target=arm-none-eabihf -mcpu=cortex-m55 -mthumb -ffreestanding -fno-builtin -nostdinc -fshort-enums -funsigned-char -fomit-frame-pointer -fno-unwind-tables',
    ],
    [
      "a server's",
      '-xc++ -O2 --target=aarch64-linux-gnu -mcpu=neoverse-n1 -mbranch-protection=standard -moutline-atomics -fPIE -ftrivial-auto-var-init=pattern -fno-strict-overflow -fno-delete-null-pointer-checks',
    ],
  ])('%s flags are all known', async (_, flags) => {
    expect(await unknownOptions(cc, flags)).toEqual([]);
  });

  test('a flag that writes a file, or that nothing lists, is not', async () => {
    expect(await unknownOptions(cc, '-xc -O2 -fstack-usage -mllvm -print-after-all')).toEqual([
      '-stack-usage-file',
      '-mllvm',
    ]);
  });
});
