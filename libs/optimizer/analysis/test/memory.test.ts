import type { Instruction } from '@defuse/ir';
import { alias, hasSideEffects, isSafeToSpeculate, knownAlignment, mayReadFrom, mayWriteTo } from '../src';
import { subjectOf } from './subject';

const prologue = `
  @first = global [4 x i32] zeroinitializer, align 16
  @second = global i32 0
  @optional = extern_weak global i32, align 4
  @other.name = alias i32, ptr @second
  declare void @unknown(ptr)
  declare void @reads(ptr) memory(read) nounwind willreturn
  declare void @may.loop(ptr) memory(none) nounwind
  declare void @fills(ptr) memory(argmem: write)
  declare void @fills.in.old.words(ptr) argmemonly writeonly
  define void @f(ptr %p, ptr %q, ptr noalias %own, ptr align 8 dereferenceable(8) %sized, i64 %i, i64 %j) {
    %local = alloca { i8, i32 }, align 4
    %loaded = load ptr, ptr %p
    %p.1 = getelementptr i32, ptr %p, i64 1
    %p.bytes.4 = getelementptr i8, ptr %p, i64 4
    %p.bytes.2 = getelementptr i8, ptr %p, i64 2
    %p.i = getelementptr i32, ptr %p, i64 %i
    %p.i.1 = getelementptr i32, ptr %p.i, i64 1
    %p.j = getelementptr i32, ptr %p, i64 %j
    %field = getelementptr { i8, i32 }, ptr %local, i64 0, i32 1
    %global = getelementptr i32, ptr @first, i64 2
    %global.2 = getelementptr i32, ptr @second, i64 0
    %aliased = getelementptr i32, ptr @other.name, i64 0`;

const subject = subjectOf(`${prologue} ret void }`);
const layout = subject.fn.module.dataLayout;

test.each([
  ['p.1', 'p.bytes.4', 'must'],
  ['p', 'p.1', 'no'],
  ['p.i', 'p.i.1', 'no'],
  ['local', 'field', 'no'],
  ['local', 'p', 'no'],
  ['own', 'p', 'no'],
  ['global', 'global.2', 'no'],
  ['p', 'p.bytes.2', 'may'],
  ['p', 'q', 'may'],
  ['p.i', 'p.j', 'may'],
  ['p', 'global', 'may'],
  ['own', 'loaded', 'may'],
  ['local', 'loaded', 'may'],
  ['global.2', 'aliased', 'may'],
])('four bytes at %s and at %s: %s', (first, second, expected) => {
  const [a, b] = [first, second].map((name) => ({ pointer: subject.value(name), size: 4 }));
  expect([alias(a, b, layout), alias(b, a, layout)]).toEqual([expected, expected]);
});

test('alignment follows offsets', () => {
  expect(['p.1', 'field', 'global', 'sized'].map((name) => knownAlignment(subject.value(name), layout))).toEqual([
    1, 4, 8, 8,
  ]);
});

test('a load reads only what it may overlap', () => {
  const reads = (name: string): boolean =>
    mayReadFrom(subject.value('loaded'), { pointer: subject.value(name), size: 4 }, layout);
  expect(['p.1', 'q', 'own'].map(reads)).toEqual([true, true, false]);
});

test.each([
  ['store i32 0, ptr %q', 'writes stays'],
  ['store i32 0, ptr %p.1', 'stays'],
  ['call void @unknown(ptr %own)', 'writes stays'],
  ['call void @fills(ptr %p.1)', 'writes stays'],
  ['call void @fills(ptr %own)', 'stays'],
  ['call void @fills.in.old.words(ptr %own)', 'stays'],
  ['call void @reads(ptr %p)', ''],
  ['call void @may.loop(ptr %p)', 'stays'],
  ['load atomic i32, ptr %own acquire, align 4', 'writes stays'],
  ['load i32, ptr %p', ''],
  ['load i64, ptr %sized, align 8', 'speculates'],
  ['load i64, ptr %sized, align 16', ''],
  ['load i128, ptr %sized, align 8', ''],
  ['load i32, ptr @optional', ''],
  ['udiv i64 %i, -1', 'speculates'],
  ['sdiv i64 %i, -1', ''],
  ['urem i64 %i, %j', ''],
  ['udiv <2 x i8> zeroinitializer, <i8 1, i8 undef>', ''],
])('the effects of %s on four bytes at %%p: %s', (text, expected) => {
  const { fn, value } = subjectOf(`${prologue}\n${text}\nret void }`);
  const instruction = fn.entry.last?.previous as Instruction;
  const effects = [
    mayWriteTo(instruction, { pointer: value('p'), size: 4 }, layout) && 'writes',
    hasSideEffects(instruction) && 'stays',
    isSafeToSpeculate(instruction) && 'speculates',
  ];
  expect(effects.filter(Boolean).join(' ')).toBe(expected);
});
