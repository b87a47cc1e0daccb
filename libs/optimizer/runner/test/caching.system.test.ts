import { Builder, constantInt, definePass, describeValue, functionType, i32, MetadataNode, voidType } from '@defuse/ir';
import { builtInPasses, optimiseModule } from '@defuse/runner';
import { Random, runOk } from '@defuse/testing';
import { readFileSync } from 'node:fs';
import { sample } from '../../../../tools/differential/ir/compiled';
import { damage } from '../../../../tools/differential/ir/fuzzer';
import { assemble } from '../../../../tools/differential/ir/round-trip';
import { MemoryStore, stageOf } from './memory-store';

const input = `target triple = "x86_64-unknown-linux-gnu"
%struct.anon.3 = type { i32, i8 }
@.str.7 = private unnamed_addr constant [3 x i8] c"hi\\00"
@counter = global i32 1, align 4

define i32 @first(i32 %x, ptr %p) #0 {
entry:
  %a = add nsw i32 %x, 1 ; one
  %b = add i32 %a, 2
  %field = getelementptr %struct.anon.3, ptr %p, i32 0, i32 1
  store i8 0, ptr %field, !tbaa !1
  call void @callee(ptr @.str.7)
  ret i32 %b
}

define void @callee(ptr %text) {
  %old = load i32, ptr @counter
  call void asm "", ""(), !srcloc !3
  ret void
}

attributes #0 = { nounwind }
!0 = !{!"root"}
!1 = !{!2, !2, i64 0}
!2 = !{!"char", !0, i64 0}
!3 = !{i64 1200}
`;

/** Changes every function, with names, a remark, a node and globals of its own. */
const marking = definePass({
  name: 'mark',
  run(fn, { module: unit, remark }) {
    const builder = Builder.before(fn.entry.terminator);
    const count = builder.load(
      i32,
      unit.getOrAddGlobal('marks', i32, { initializer: constantInt(i32, 0) }),
      4,
      `${fn.args[0].name}.count`,
    );
    builder
      .call(unit.getOrAddFunction('mark', functionType(voidType, [i32])), [count])
      .setMetadata('mark', MetadataNode.of(fn.name));
    remark('applied', `after ${describeValue(fn.args[0])}`);
    return 'instructions';
  },
});
const stages = [stageOf(builtInPasses[0]), stageOf(marking)];

async function rebuiltAfter(before: string | RegExp, after: string, given = stages): Promise<string[]> {
  const store = new MemoryStore();
  expect((await store.run(input, ...given)).rebuilt).toEqual(['callee', 'first']);
  const edited = input.replaceAll(before, after);
  expect(edited).not.toBe(input);
  const { rebuilt, text } = await store.run(edited, ...given);
  expect(assemble(text, 19)).not.toHaveProperty('message');
  return rebuilt;
}

describe('the fingerprint', () => {
  it.each([
    ['value names', '%x', '%"new name"'],
    ['block names', 'entry:', 'start:'],
    ['numbers for names', '%old', '%1'],
    ['comments', '; one', '; "two {'],
    ['white space', '\n  ', '\r\n\t'],
    ['the numbers of groups', '#0', '#9'],
    ['the numbers of nodes', /!([0-3])/g, '!1$1'],
    ['the numbers of strings', '.str.7', '.str.8'],
    ['the names of types', 'anon.3', 'anon.4'],
    ['the order of functions', /(define i32[^}]*\})\n\n(define void[^}]*\})/g, '$2\n$1'],
    ['the offset of inline asm', '1200', '1300'],
    ["a variable's initialiser", 'global i32 1', 'global i32 2'],
    ['globals that it does not name', '@counter =', '@new = global i8 0\n@counter ='],
  ])('ignores %s', async (_, before, after) => {
    expect(await rebuiltAfter(before, after)).toEqual([]);
  });

  it.each([
    ['a constant', '%a, 2', '%a, 3', ['first']],
    ['a flag', 'add nsw', 'add nuw', ['first']],
    ['an edge', 'ret i32 %b', 'ret i32 %a', ['first']],
    ["a type's structure", '{ i32, i8 }', '{ i64, i8 }', ['first']],
    ["a string's bytes", 'c"hi', 'c"ho', ['first']],
    ["a group's attributes", 'nounwind', 'cold', ['first']],
    ['metadata two steps away', '"char"', '"int"', ['first']],
    ["a callee's body, for the callee alone", 'load i32', 'load volatile i32', ['callee']],
    ["a callee's attributes, for its caller too", '(ptr %text)', '(ptr nonnull %text)', ['callee', 'first']],
    ["a variable's alignment", 'align 4', 'align 8', ['callee']],
    ['the target', 'x86_64', 'aarch64', ['callee', 'first']],
  ])('covers %s', async (_, before, after, wanted) => {
    expect(await rebuiltAfter(before, after)).toEqual(wanted);
  });

  it('covers names for a pass that reads them', async () => {
    expect(await rebuiltAfter('%x', '%y', [stageOf({ ...marking, readsNames: true })])).toEqual(['first']);
  });
});

it("what a pass adds is put back in the module's names, once", async () => {
  const { text, remarks } = await new MemoryStore().run(input, ...stages);
  expect(text).toContain('%x.count = load i32, ptr @marks, align 4\n  call void @mark(i32 %x.count), !mark !4');
  expect(text).toContain('call void @mark(i32 %text.count), !mark !5');
  expect(text).toContain('!4 = !{!"first"}\n!5 = !{!"callee"}');
  expect(text.match(/^@marks = linkonce_odr|^declare void @mark/gm)).toHaveLength(2);
  expect(remarks.filter(({ pass }) => pass === 'mark').map(({ message }) => message)).toEqual([
    'after %x',
    'after %text',
  ]);
});

it('an unchanged result stops the rebuild, and a changed pass reruns alone', async () => {
  const seen: string[] = [];
  const watching = (identity: string) =>
    stageOf(definePass({ name: 'watch', run: (fn) => (seen.push(`${identity} ${fn.name}`), 'nothing') }), identity);
  const store = new MemoryStore();
  const run = async (text: string, ...given) => {
    await store.optimise(text, given);
    return seen.splice(0);
  };
  await run(input, stages[0], watching('a'), watching('b'));
  expect(
    await run(input.replace('%x, 1', '%x, 2').replace('%a, 2', '%a, 1'), stages[0], watching('a'), watching('b')),
  ).toEqual([]);
  expect(await run(input, stages[0], watching('edited'), watching('b'))).toEqual(['edited first', 'edited callee']);
});

it('under -g a moved line reruns only the passes that read lines', async () => {
  const compile = (source: string) =>
    runOk('clang-19', ['-g', '-O1', '-S', '-emit-llvm', '-xc', '-', '-o', '-'], { input: source });
  const [top, bottom] = ['int top(int x) { return x * 3; }\n', 'int bottom(int x) { return x * 5; }\n'];
  const lines = (readsDebugInfo: boolean) =>
    stageOf(
      definePass({
        name: 'lines',
        readsDebugInfo,
        run: (fn, { remark }) => (
          remark('applied', String(fn.entry.terminator.debugLocation.field('line'))),
          'nothing'
        ),
      }),
    );
  const store = new MemoryStore();
  await store.run(compile(top + bottom), ...stages, lines(true));
  const moved = compile(`${top}\n\n${bottom}`);
  expect((await store.run(moved, ...stages)).rebuilt).toEqual([]);
  const { remarks, rebuilt } = await store.run(moved, lines(true));
  expect([remarks.map(({ message }) => message), rebuilt]).toEqual([
    ['1', '4'],
    ['bottom', 'top'],
  ]);
  await expect(new MemoryStore().run(moved, lines(false))).rejects.toThrow('set readsDebugInfo');
});

it('a remark says why an optnone function was left alone', async () => {
  const { remarks } = await new MemoryStore().run(input.replace('nounwind', 'noinline optnone'), stages[0]);
  expect(remarks).toMatchObject([
    { functionName: 'first', kind: 'missed', message: expect.stringContaining('optnone') },
  ]);
});

it('a run that fails stores nothing', async () => {
  const store = new MemoryStore();
  const failing = stageOf(
    definePass({ name: 'late', run: (fn, { fail }) => (fn.name === 'callee' ? fail('no') : 'nothing') }),
  );
  await expect(store.run(input, stages[0], failing)).rejects.toThrow("pass 'late' failed on @callee: no");
  expect(store.entries.size).toBe(0);
});

it('a declaration that disagrees with the module is an error, not a miscompile', async () => {
  await expect(new MemoryStore().run(`${input}declare fastcc void @mark(i32)`, ...stages)).rejects.toThrow(
    "pass 'mark' failed on @first: it wants @mark as void (i32), but the module has it as fastcc void (i32)",
  );
});

it('after any edit, good or bad, a warm cache gives what no cache gives', async () => {
  const seeds = [
    input,
    readFileSync(sample('syntax.ll'), 'utf8').replace(
      /define internal ptr @pick\(\)/,
      'define internal ptr @pick(i8 %a)',
    ),
  ];
  const store = new MemoryStore();
  const outcome = (text: string, options) =>
    (options.store?.optimise(text, stages) ?? optimiseModule(text, 'a.ll', { stages }, { version: '1' })).then(
      (result) => result.text,
      (error) => `failed: ${error.message}`,
    );
  let accepted = 0;
  for (let seed = 0; seed < 300; seed++) {
    await outcome(seeds[seed % 2], { store });
    const text = damage(seeds[seed % 2], new Random(seed));
    const clean = await outcome(text, {});
    expect([seed, await outcome(text, { store })]).toEqual([seed, clean]);
    if (!clean.startsWith('failed')) accepted++;
  }
  expect(accepted).toBeGreaterThan(40);
});
