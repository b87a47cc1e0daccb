import { appendFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CLANG, Sandbox } from '../../../../apps/cli/test/harness';
import { PARSER, PLUGIN } from './programs';

function explain(box, ...args) {
  const ran = box.defuse(['explain', ...args]);
  expect(ran.stderr).toBe('');
  return args.includes('--json') ? JSON.parse(ran.stdout) : ran.stdout;
}

const lastFile = (box) => explain(box, '--json').files[0];
const reasonsOf = (file) => Object.fromEntries(file.rebuilt.map((each) => [each.function, each.reason]));

describe('a C file, edit after edit', () => {
  let box;
  /** Builds, and checks that the explanation covers exactly the functions that the result line names. */
  const rebuild = (flags = ['-O2'], options = {}) => {
    const { rebuilt } = box.build('a.c', flags, options);
    const file = lastFile(box);
    expect(
      file.rebuilt
        .map((each) => each.function)
        .filter((name) => name !== '(data)')
        .sort(),
    ).toEqual(rebuilt);
    return file;
  };
  beforeAll(() => (box = new Sandbox(PARSER)));

  test('before any build, it says what to do', () => {
    expect(box.defuse(['explain'])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('knows of no build yet'),
    });
  });

  test('the first build', () => {
    expect(rebuild()).toMatchObject({ input: 'a.c', changes: null, because: 'this is its first build', cutoffs: [] });
  });

  test('the chain from an edited body to the functions that inline it', () => {
    box.edit('a.c', '++ + 1', '++ * 3 + 1');
    const file = rebuild();
    expect(reasonsOf(file)).toEqual({
      next_token: 'its body changed',
      parse_expr: 'inlines next_token, whose body changed',
      parse_stmt: 'inlines parse_expr, which inlines next_token, whose body changed',
    });
    expect(file.rebuilt[2]).toMatchObject({
      chain: [
        { relation: 'inlines', function: 'parse_expr' },
        { relation: 'inlines', function: 'next_token' },
      ],
      cause: { kind: 'body', name: 'next_token' },
    });
    expect(file.savedMs).toBeGreaterThan(0);
    expect(explain(box)).toContain('\n  parse_expr: inlines next_token, whose body changed\n');
  });

  test('a function: the difference in its IR, and what an edit would rebuild', () => {
    const [token] = explain(box, 'next_token', '--json').functions;
    expect(token.differences[0].lines.filter((line) => /^[-+]/.test(line))).toEqual([
      '-  %8 = add nsw i32 %7, 1',
      '+  %8 = mul nsw i32 %7, 3',
      '+  %9 = add nsw i32 %8, 1',
    ]);
    expect(token.edit.rebuilds).toEqual(['next_token', 'parse_expr', 'parse_stmt']);
    expect(explain(box, 'parse_expr')).toMatch(
      /difference in the IR of next_token:[^]*difference in its IR after simplify:[^]*inline: parse_stmt\n/,
    );
    expect(explain(box, '@weigh')).toMatch(
      /^weigh in a.c: not rebuilt by the last build\n[^]*it alone[^]*attributes change: total\n/,
    );
  });

  test('a mistyped function gets a suggestion', () => {
    expect(box.defuse(['explain', 'parse_exp'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("did you mean 'parse_expr'?"),
    });
  });

  test('a global, and a ripple that ends at a declaration', () => {
    box.edit('a.c', '3, 5', '3, 7');
    const file = rebuild();
    expect(reasonsOf(file)).toEqual({
      weigh: 'reads the global weights, whose value changed',
      '(data)': 'holds the global weights, which changed',
    });
    expect(file.cutoffs).toMatchObject([{ function: 'weigh', spared: ['total'] }]);
    expect(explain(box, 'weigh')).toMatch(/\+@weights = .*i32 7\]/);
  });

  test('inferred attributes', () => {
    box.edit('a.c', 'int weigh(int i) {', 'int weigh(int i) { extern int calls; calls++;');
    expect(reasonsOf(rebuild()).total).toBe('calls weigh, whose inferred attributes changed because its body changed');
  });

  test('a header', () => {
    box.edit('limits.h', '10', '11');
    const file = rebuild();
    expect(file.changes).toEqual([{ kind: 'header', name: 'limits.h', change: 'changed' }]);
    expect(reasonsOf(file).check).toBe('inlines is_deep, whose body changed with the header limits.h');
  });

  test('early cutoff after simplification', () => {
    box.edit('a.c', 'return x > DEPTH', 'int y = x; return y > DEPTH');
    expect(rebuild().cutoffs).toMatchObject([{ function: 'is_deep', stage: 'simplify', spared: ['check'] }]);
    expect(explain(box)).toContain('is_deep: its simplified IR is the same as before, which spared its caller check');
  });

  test('a new function, and a chain through one that came from the cache', () => {
    box.edit('a.c', '++ * 3 + 1', '++ + 1');
    box.edit('a.c', 'int calls;\n', 'int calls;\nint fresh(int x) { return x + 4; }\n');
    box.edit('a.c', 'parse_expr(p + 2)', 'parse_expr(p + 3)');
    const file = rebuild();
    expect(reasonsOf(file)).toEqual({ fresh: 'is new', parse_stmt: 'its body changed' });
    expect(file.rebuilt[1].also).toEqual(['inlines parse_expr, which changed too']);
  });

  test('a comment, no change at all, and a failure', () => {
    appendFileSync(box.path('a.c'), '/* nothing */\n');
    expect(rebuild().because).toBe("a.c changed, but the cache already had every function's result");
    expect(rebuild()).toMatchObject({ cached: true, changes: [] });
    box.edit('a.c', 'x + 4;', 'x + ;');
    box.defuse(['build', 'a.c', '--cc', CLANG, '--', '-O2']);
    expect(explain(box)).toMatch(/a\.c: failed after .*a\.c:11:\d+: error: expected expression/);
    box.edit('a.c', 'x + ;', 'x + 4;');
  });

  test("flags, without a macro's value", () => {
    const file = rebuild(['-O3', '-D', 'TOKEN=hunter2']);
    expect(reasonsOf(file).total).toBe('the flag -O2 was removed and the flags -O3 and -DTOKEN were added');
    expect(JSON.stringify(file)).not.toContain('hunter2');
  });

  test('the compiler', () => {
    const file = rebuild(['-O3', '-D', 'TOKEN=hunter2'], { cc: 'clang-14' });
    expect(reasonsOf(file).total).toMatch(/^the compiler changed from clang 19\.\S+ to clang 14\.\S+$/);
  });

  test('from a folder below, and from one where nothing was built', () => {
    mkdirSync(box.path('below'));
    const ran = box.defuse(['explain'], {}, { cwd: box.path('below') });
    expect(ran.stdout).toContain('a.c: 8 of 8 functions rebuilt');
    expect(ran.stderr).toContain(`this is about ${box.folder}`);
  });

  test('a damaged journal and a pruned cache still give an answer, and clearing forgets all', () => {
    const cache = box.env.DEFUSE_CACHE_DIR;
    appendFileSync(join(cache, 'history-v1.jsonl'), '\n{"file":7}\nnull\n{"cwd":"/');
    rmSync(
      join(
        cache,
        readdirSync(cache).find((name) => name.startsWith('store-')),
      ),
      { recursive: true },
    );
    expect(lastFile(box)).toMatchObject({ because: 'the details have left the cache', rebuilt: [] });
    expect(box.defuse(['report']).status).toBe(0);
    box.defuse(['cache', 'clear']);
    expect(box.defuse(['explain']).status).toBe(1);
  });
});

test('passes and plugins, with their remarks', () => {
  const box = new Sandbox({ 'a.c': 'int f(int x) { return x + 1; }\n', 'count.ts': PLUGIN });
  const build = (passes) =>
    expect(
      box.defuse(['build', 'a.c', '--cc', CLANG, '--plugin', 'count.ts', '--passes', passes, '--', '-O2']).status,
    ).toBe(0);
  build('scalar-folds');
  build('scalar-folds,counter');
  expect(reasonsOf(lastFile(box))).toEqual({ f: 'the pass counter was added' });
  box.edit('count.ts', 'saw ', 'counted ');
  build('scalar-folds,counter');
  expect(lastFile(box).rebuilt).toMatchObject([
    { reason: 'the plugin count.ts changed', stages: ['counter'], cause: { kind: 'plugin' } },
  ]);
  const [{ stages }] = explain(box, 'f', '--json').functions;
  expect(stages.map(({ stage }) => stage)).toEqual(['input', 'simplify', 'scalar-folds', 'counter', 'generate']);
  expect(stages[3]).toMatchObject({
    text: expect.stringContaining('add nsw i32 %0, 1'),
    remarks: [{ kind: 'missed', message: 'counted 1 blocks' }],
  });
});

test.each(['-O0', '-O2 -g'])('an edit that adds a call, with %s', (flags) => {
  const box = new Sandbox({
    'a.c': 'int puts(const char *);\nint f(int x) { return x + 1; }\nint g(int x) { return x; }\n',
  });
  box.build('a.c', flags.split(' '));
  box.edit('a.c', 'return x + 1', 'return x + puts("hi")');
  box.build('a.c', flags.split(' '));
  expect(lastFile(box).rebuilt[0]).toMatchObject({ function: 'f', reason: 'its body changed', also: [] });
  expect(explain(box, 'f')).toMatch(/\+ .*call i32 @puts[^]*\+@\.c\.\w{6} = .*c"hi\\00"/);
});

test('whole-file facts and the inliner', () => {
  const source =
    'static int on;\nvoid work(int);\n__attribute__((noinline)) static void run(int n) { if (n) work(n); }\nvoid f(void) { run(3); }\nint g(void) { return on; }\nvoid h(void) { }\n';
  const box = new Sandbox({ 'a.c': source });
  box.build('a.c');
  box.edit('a.c', 'h(void) { }', 'h(void) { on = 1; run(4); }');
  box.build('a.c');
  expect(reasonsOf(lastFile(box))).toMatchObject({
    h: 'its body changed',
    run: 'its callers no longer all pass the same constant',
    g: 'uses on, whose value is no longer known',
  });
});

test('a launcher is recorded too, and says why a file was compiled whole', () => {
  const box = new Sandbox({ 'b.c': 'int b(void) { return 2; }\n' });
  box.launch([CLANG, '-O2', '-c', 'b.c'], { DEFUSE_SPLIT: 'never' });
  box.launch([CLANG, '--version']);
  expect(lastFile(box)).toMatchObject({
    input: 'b.c',
    mode: 'whole-file',
    summary: expect.stringContaining('because DEFUSE_SPLIT is never'),
  });
  expect(box.defuse(['explain', 'b']).stderr).toMatch(/b\.c was compiled whole.*so its functions are not known/);
  box.launch([CLANG, '-O2', '-c', 'b.c']);
  expect(explain(box, '--json').files).toMatchObject([
    { because: 'the setting DEFUSE_SPLIT changed', rebuilt: [{ function: 'b' }, { function: '(data)' }] },
  ]);
});

test('C++ names are shown and found as the source spells them', () => {
  const box = new Sandbox({
    'v.cpp':
      'namespace geo { template <class T> T twice(T x) { return x + x; } int use(int x) { return twice(x); } }\n',
  });
  box.build('v.cpp');
  box.edit('v.cpp', 'x + x', 'x * 3');
  box.build('v.cpp');
  expect(explain(box)).toContain('geo::use(int): inlines int geo::twice<int>(int), whose body changed');
  for (const name of ['twice', 'geo::twice', '_ZN3geo5twiceIiEET_S1_'])
    expect(explain(box, name)).toContain('Given its body to inline: geo::use(int)\n');
});

test('from IR to IR, with no LLVM', () => {
  const ir =
    '@limit = constant i32 4\ndefine i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  %b = add i32 %a, 2\n  ret i32 %b\n}\ndefine i32 @g() {\n  %v = load i32, ptr @limit\n  ret i32 %v\n}\n';
  const box = new Sandbox({ 'a.ll': ir }, { PATH: '' });
  const build = (passes = 'scalar-folds') =>
    expect(box.defuse(['build', 'a.ll', '-o', 'b.ll', '--passes', passes]).status).toBe(0);
  build();
  box.edit('a.ll', '%a, 2', '%a, 5');
  box.edit('a.ll', 'constant i32 4', 'global i32 4');
  build();
  expect(reasonsOf(lastFile(box))).toEqual({ f: 'its body changed', g: 'uses limit, whose definition changed' });
  const [f] = explain(box, 'f', '--json').functions;
  expect(f.differences.map(({ stage, lines }) => [stage, lines.filter((line) => line[0] === '+')])).toEqual([
    ['input', ['+  %b = add i32 %a, 5']],
    ['scalar-folds', [expect.stringContaining('add i32 %x, 6')]],
  ]);
  build('scalar-folds,vector-folds');
  expect(reasonsOf(lastFile(box))).toEqual({
    f: 'the pass vector-folds was added',
    g: 'the pass vector-folds was added',
  });
});

test('--trace writes slices that never overlap on a thread, one for each stage that ran', () => {
  const box = new Sandbox(PARSER);
  expect(box.defuse(['build', 'a.c', '--cc', CLANG, '--trace', 'build.json', '--', '-O2']).status).toBe(0);
  const { traceEvents } = JSON.parse(box.read('build.json'));
  const threads = new Map(
    traceEvents.filter(({ name }) => name === 'thread_name').map(({ tid, args }) => [tid, args.name]),
  );
  const slices = traceEvents.filter(({ ph }) => ph === 'X');
  expect([...threads.values()]).toEqual(expect.arrayContaining(['files', 'worker 1']));
  expect(
    slices
      .filter(({ name }) => name === 'parse_expr')
      .map(({ cat }) => cat)
      .sort(),
  ).toEqual(['generate', 'simplify']);
  for (const tid of threads.keys()) {
    let end = 0;
    for (const { ts, dur } of slices.filter((slice) => slice.tid === tid)) {
      expect([Number.isInteger(ts), ts >= end, dur >= 0]).toEqual([true, true, true]);
      end = ts + dur;
    }
  }
  expect(box.defuse(['report', '--trace', 'later.json']).status).toBe(0);
  expect([box.read('later.json').equals(box.read('build.json')), box.has('defuse-report.html')]).toEqual([true, false]);
});
