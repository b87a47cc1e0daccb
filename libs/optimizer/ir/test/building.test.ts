import {
  Builder,
  cloneBlocks,
  constantInt,
  defineAnalysis,
  definePass,
  doubleType,
  Flag,
  i1,
  i32,
  i64,
  i8,
  MetadataNode,
  parseModule,
  type Pass,
  printFunction,
  runPassOnText,
  structType,
  undef,
  verifyFunction,
} from '@defuse/ir';
import { Random, run } from '@defuse/testing';
import { assemble } from '../../../../tools/differential/ir/round-trip';

const passOf = (body: (fn, context) => void) =>
  definePass({ name: 'test', run: (fn, context) => (body(fn, context), 'control-flow') });

const counting = `define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
`;

const statusUnderLli = (text: string, release = 19) => run(`lli-${release}`, ['-'], { input: text }).status;

it.each([
  [19, '@p = global ptr null'],
  [14, '@p = global i8* null'],
])('what the builder makes runs under lli %i', (release, pointer) => {
  const pass = passOf((fn, { module }) => {
    fn.entry.terminator.erase();
    const [odd, even, end, never] = ['odd', 'even', 'end', 'never'].map((name) => fn.addBlock(name));
    const builder = Builder.atEnd(fn.entry);
    const pair = structType([i8, i32]);
    const field = builder.gep(pair, builder.alloca(pair), [0, 1], Flag.inbounds);
    builder.store(builder.load(i32, module.getOrAddGlobal('seven', i32, { initializer: constantInt(i32, 7) })), field);
    const seven = builder.load(i32, field, undefined, 'x');
    const lanes = builder.insertElement(builder.mul(builder.splat(4, seven, 'x'), 3), seven, 0);
    const lane = builder.extractElement(builder.shuffle(lanes, undefined, [1, 0]), 0, 'x');
    const negated = builder.cast('fptosi', builder.fneg(builder.cast('sitofp', lane, doubleType)), i64);
    const held = builder.extractValue(builder.insertValue(undef(pair), builder.sextOrTrunc(negated, i32), [1]), [1]);
    const positive = builder.intrinsic('llvm.abs', [i32], i32, [builder.freeze(held), constantInt(i1, 0)]);
    builder.condBr(builder.icmp('ne', builder.and(positive, 1), 0), odd, even);
    builder.atEnd(odd).switch(positive, never).addCase(constantInt(i32, 21), end);
    builder.atEnd(even).br(end);
    builder.atEnd(never).unreachable();
    const result = builder.atEnd(end).phi(i32);
    result.addIncoming(positive, odd);
    result.addIncoming(seven, even);
    builder.ret(builder.shl(result, 1));
  });
  expect(statusUnderLli(runPassOnText(pass, `${pointer}\ndefine i32 @main() {\n  ret i32 0\n}`).text, release)).toBe(
    42,
  );
});

it('splitting a block mends the phis', () => {
  const { text } = runPassOnText(
    passOf(({ blocks: [, loop] }) => {
      Builder.atEnd(loop).br(loop.splitBefore(loop.terminator, 'latch'));
    }),
    counting,
  );
  expect(text).toContain('[ 0, %entry ], [ %next, %latch ]');
  expect(statusUnderLli(text)).toBe(5);
});

it('cloned blocks use their own values', () => {
  const [fn] = parseModule(counting).functions;
  cloneBlocks([fn.blocks[1]], new Map(), '.copy');
  expect(printFunction(fn)).toContain(
    '%i.copy = phi i32 [ 0, %entry ], [ %next.copy, %loop.copy ]\n  %next.copy = add i32 %i.copy, 1',
  );
});

it('use lists and the order of instructions stay right under random edits', () => {
  const random = new Random(11);
  const [fn] = parseModule('define void @f(i32 %a, i32 %b) {\n  ret void\n}').functions;
  for (let round = 0; round < 1500; round++) {
    const at = random.between(0, fn.instructions.length - 1);
    const position = fn.instructions[at];
    const earlier = () => random.pick([...fn.args, ...fn.instructions.slice(0, at)]);
    const choice = position.isTerminator ? 0 : random.between(0, 3);
    if (choice < 2) Builder.before(position).add(earlier(), earlier());
    else if (choice === 2) position.setOperand(random.between(0, 1), earlier());
    else position.replaceWith(earlier());
    const other = random.between(0, fn.instructions.length - 1);
    expect(fn.instructions[at].comesBefore(fn.instructions[other])).toBe(at < other);
  }
  verifyFunction(fn);
  const { instructions } = fn;
  for (const value of [...fn.args, ...instructions]) {
    const wanted = instructions.flatMap((user, at) =>
      user.operands.flatMap((operand, index) => (operand === value ? `${at} ${index}` : [])),
    );
    expect(value.uses.map(({ user, index }) => `${instructions.indexOf(user)} ${index}`).sort()).toEqual(wanted.sort());
  }
});

it('debug records keep their order, in whatever order their instructions are erased', () => {
  const numbers = Array.from({ length: 200 }, (_, at) => at);
  const lines = numbers.map((at) => `#dbg_value(i32 ${at}, !0, !0, !0)\n%v${at} = add i32 1, 1`);
  const [fn] = parseModule(`define void @f() {\n${lines.join('\n')}\nret void\n}\n!0 = !{}`).functions;
  const random = new Random(3);
  while (fn.entry.first) random.pick(fn.instructions).erase();
  Builder.atEnd(fn.entry).ret();
  expect(
    printFunction(fn)
      .match(/(?<=i32 )\d+/g)
      .map(Number),
  ).toEqual(numbers);
});

it('new metadata is numbered after the old', () => {
  const { text } = runPassOnText(
    passOf((fn) => {
      fn.blocks[1].terminator.setMetadata(
        'llvm.loop',
        MetadataNode.selfReferencing([MetadataNode.of('llvm.loop.unroll.disable')]),
      );
    }),
    `${counting}!7 = !{}`,
  );
  expect(text).toContain('!8 = distinct !{!8, !9}\n!9 = !{!"llvm.loop.unroll.disable"}');
});

it('a new call with no location gets one that LLVM accepts', () => {
  const flags = ['-g', '-O1', '-S', '-emit-llvm', '-xc', '-', '-o', '-'];
  const input = run('clang-19', flags, { input: 'void hook(void) {}\nvoid f(void) {}' }).stdout;
  const { text } = runPassOnText(
    passOf((fn, { module }) => Builder.atStart(fn.entry).call(module.getFunction('hook'), [])),
    input,
  );
  expect(text).toContain('!DILocation(line: 0');
  expect(run('llvm-as-19', ['-o', '/dev/null'], { input: text }).stderr).toBe('');
  expect(assemble(text, 19)).not.toHaveProperty('message');
});

it('an analysis is computed on demand, and again only after a change that it depends on', () => {
  const computed: string[] = [];
  const analysisOf = (dependsOn) =>
    defineAnalysis({ name: dependsOn, dependsOn, compute: () => computed.push(dependsOn) });
  const both = [analysisOf('instructions'), analysisOf('control-flow')];
  const after: string[][] = [];
  runPassOnText(
    passOf((_, context) => {
      for (const change of ['nothing', 'nothing', 'instructions', 'control-flow']) {
        context.invalidate(change);
        for (const analysis of both) context.get(analysis);
        after.push(computed.splice(0));
      }
    }),
    counting,
  );
  expect(after).toEqual([['instructions', 'control-flow'], [], ['instructions'], ['instructions', 'control-flow']]);
});

it.each([
  [
    'erases a used value',
    (fn) => fn.instructions[2].erase(),
    /broke @main: operand 2 is an instruction that was erased/,
  ],
  [
    'drops a terminator',
    (fn) => fn.entry.terminator.erase(),
    /broke @main: the block %entry does not end with a terminator/,
  ],
  [
    'mixes types',
    (fn) => fn.instructions[2].setOperand(1, constantInt(i8, 1)),
    /has type i8, but i32 is expected\n {2}%next = add/,
  ],
  [
    'moves a use before its definition',
    (fn) => fn.instructions[3].insertBefore(fn.instructions[2]),
    /%next does not dominate/,
  ],
  ['gives up', (_, context) => context.fail('too hard'), /^pass 'test' failed on @main: too hard$/],
])('a pass that %s is named, with the function', (_, body, message) => {
  expect(() => runPassOnText(passOf(body), counting)).toThrow(message);
});

it('a pass is refused if it is async, forgets its answer or is ill defined', () => {
  const running = (body) => () => runPassOnText(definePass({ name: 'test', run: body } as Pass), counting);
  expect(running(() => Promise.reject(new Error('late')))).toThrow('run cannot be async');
  expect(running(() => undefined)).toThrow("run must return 'nothing', 'instructions' or 'control-flow'");
  expect(() => definePass({ name: 'a,b', run: () => 'nothing' })).toThrow('a pass needs a name');
  expect(() => definePass({ name: 'a', parameters: { n: 3 }, run: () => 'nothing' } as never)).toThrow(
    "the parameter 'n' of 'a' needs a type",
  );
});

it('only a lowering runs on optnone functions', () => {
  const text = 'define void @f() noinline optnone {\n  ret void\n}';
  expect(
    runPassOnText(
      passOf(() => undefined),
      text,
    ).changed,
  ).toEqual([]);
  expect(runPassOnText({ ...passOf(() => undefined), lowering: true }, text).changed).toEqual(['f']);
});
