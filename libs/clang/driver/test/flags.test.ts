import { findExecutables, runProgram } from '@defuse/sys';
import { runOk } from '@defuse/testing';
import { Invocation, planCompile } from '../src';
import { meaningOf, takesValue } from '../src/flags';
import { inScope, MapStore } from '../../../engine/graph/test/harness';

const HOST = { cwd: '/', run: runProgram, tracerFor: async () => undefined };

async function optionsOf(kind, cc, flags) {
  const [compiler] = findExecutables(cc, process.env, '/');
  const command = { compiler, args: [...flags.split(/\s+/), '-c', '/dev/null'], isTerminal: false };
  const plan = await inScope(new MapStore(), (scope) => planCompile(command, scope, HOST), { env: process.env });
  expect(plan.failed).toBe(false);
  return new Invocation(plan.commands[0]).options
    .filter(({ meaning }) => meaning.kind === kind)
    .map(({ name }) => name);
}

const unknownOptions = (cc, flags) => optionsOf('unknown', cc, flags);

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

  test('every option in its help is in the table, with its value', () => {
    const listed = [...runOk(cc, ['-cc1', '--help']).matchAll(/^ {2}(-[^\s<[]+)(<|\[| <)?/gm)];
    expect(listed.length).toBeGreaterThan(800);
    const lacking = listed.filter(([, name, value]) => {
      const { kind, reason } = meaningOf(value && value !== ' <' ? `${name}x` : name, 'x');
      return kind === 'unknown' ? !reason : value === ' <' && !takesValue(name);
    });
    expect(lacking.map(([, name]) => name)).toEqual([]);
  });

  test.each([
    ['-pg -Wa,--noexecstack,--fatal-warnings -falign-loops=32 -fno-zero-initialized-in-bss -frecord-gcc-switches', []],
    ['-fpatchable-function-entry=2 -mstack-alignment=8 -fstack-size-section -Wwrite-strings', []],
    [
      '-femulated-tls -finstrument-functions -Rpass=inline',
      ['-Rpass=inline', '-femulated-tls', '-finstrument-functions'],
    ],
    ['-flto -fwhole-program-vtables', ['-flto-unit', '-flto=full', '-fwhole-program-vtables']],
  ])('%s are cached, and only %j are not split', async (flags, whole) => {
    expect(await unknownOptions(cc, `-xc -O2 ${flags}`)).toEqual([]);
    const found = await optionsOf('whole-module', cc, `-xc -O2 ${flags}`);
    expect(found.filter((name) => name !== '-fsplit-lto-unit').sort()).toEqual(whole);
  });

  test('a flag that writes a file, or that nothing lists, is not', async () => {
    expect(await unknownOptions(cc, '-xc -O2 -fstack-usage -mllvm -print-after-all')).toEqual([
      '-stack-usage-file',
      '-mllvm',
    ]);
  });
});

test.each([
  ['-fbasic-block-sections=all', 'whole-module'],
  ['-fbasic-block-sections=list=order.txt', 'unknown'],
  ['-fxray-instrument', 'whole-module'],
  ['-fxray-attr-list=list.txt', 'unknown'],
  ['-fprofile-instrument=llvm', 'whole-module'],
  ['-fprofile-instrument-use-path=a.profdata', 'unknown'],
  ['-fno-builtin-memcpy', 'front-end'],
  ['-DNAME=a=b', 'front-end'],
  ['-I=/usr/include', 'unknown'],
  ['-fan-option-of-the-future', 'unknown'],
])('the most exact entry decides: %s is %s', (option, kind) => {
  expect(meaningOf(option, undefined).kind).toBe(kind);
});
