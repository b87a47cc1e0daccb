import { floatType, i32, i64, i8, vectorType } from '@defuse/ir';
import { CostModel, targetCosts } from '../src';
import { costTables } from '../src/cost-tables';
import { subjectOf } from './subject';

test.each([
  ['x86_64-pc-linux-gnu', 'x86-64', '+sse2', 'sse2'],
  ['x86_64-pc-linux-gnu', 'haswell', '', 'avx2'],
  ['x86_64-pc-linux-gnu', 'x86-64', '+avx2', 'avx2'],
  ['x86_64-pc-linux-gnu', 'znver4', '', 'avx512'],
  ['x86_64-pc-linux-gnu', 'skylake-avx512', '-avx512f,+avx2', 'avx2'],
  ['x86_64-pc-linux-gnu', 'x86-64', '-sse2', 'scalar'],
  ['i386-pc-linux-gnu', 'i686', '', 'scalar'],
  ['aarch64-unknown-linux-gnu', 'generic', '', 'neon'],
  ['arm64-apple-macosx', 'apple-m1', '-neon', 'scalar'],
  ['thumbv8.1m.main-none-eabi', 'cortex-m55', '', 'mve'],
  ['thumbv8.1m.main-none-eabi', 'cortex-m55', '-mve', 'scalar'],
  ['riscv64-unknown-elf', '', '', 'generic'],
])('%s, %s, %s is costed as %s', (triple, processor, features, expected) => {
  const { analyses } = subjectOf(`target triple = "${triple}"
    define void @f() "target-cpu"="${processor}" "target-features"="${features}" { ret void }`);
  expect(analyses.get(targetCosts).target).toBe(expected);
});

const model = (name: keyof typeof costTables): CostModel => new CostModel(costTables[name]);

test('a wide vector pays for each register', () => {
  const sums = (['sse2', 'avx2', 'avx512', 'neon', 'mve'] as const).map((name) =>
    model(name).arithmetic('add', vectorType(i32, 16)),
  );
  expect(sums).toEqual([4, 2, 1, 4, 8]);
});

test('what a target lacks costs more than doing each lane', () => {
  expect(model('neon').arithmetic('mul', vectorType(i64, 2))).toBeGreaterThan(2 * model('neon').arithmetic('mul', i64));
  expect(model('avx2').arithmetic('udiv', vectorType(i32, 8))).toBeGreaterThan(
    8 * model('avx2').arithmetic('udiv', i32),
  );
  const masksBytes = (['sse2', 'avx2', 'avx512', 'neon', 'mve'] as const).filter((name) =>
    model(name).supports('maskedLoad', vectorType(i8, 16)),
  );
  expect(masksBytes).toEqual(['avx512', 'mve']);
});

test('the first float lane and an identity shuffle are free', () => {
  const [costs, type] = [model('avx2'), vectorType(floatType, 8)];
  expect([0, 1, 5].map((lane) => costs.extract(type, lane))).toEqual([0, 1, 2]);
  expect([costs.shuffle(type, [0, 1, -1, 3]), costs.shuffle(type, [1, 0, 3, 2])]).toEqual([0, 1]);
});

test('every cost is a finite number, on every target and for odd types', () => {
  const types = ['i1', 'i7', 'i64', 'i256', '<3 x i1>', '<5 x i24>', '<2 x i128>', '<64 x i8>', '<vscale x 2 x i64>'];
  const body = types.map(
    (type, index) => `udiv ${type} %v${index}, %v${index}  icmp eq ${type} %v${index}, undef  load ${type}, ptr null`,
  );
  const { fn } = subjectOf(`define void @f(${types.map((type, index) => `${type} %v${index}`)}) {\n${body.join('\n')}
    fpext <4 x half> undef to <4 x fp128>  ptrtoint <2 x ptr> undef to <2 x i16>  frem <2 x float> undef, undef
    ret void }`);
  for (const table of Object.values(costTables)) {
    expect(
      fn.instructions.filter((instruction) => !Number.isFinite(new CostModel(table).instruction(instruction))),
    ).toHaveLength(0);
  }
});
