import { runOk } from '@defuse/testing';
import { IndexMemo, indexModule, Layout, scanModule, Unsplittable } from '../src';

function index(source, cc = 'clang-19') {
  const args = ['-O2', '-w', '-Xclang', '-disable-llvm-passes', '-S', '-emit-llvm', '-xc', '-', '-o', '-'];
  return indexModule(scanModule(runOk(cc, args, { input: source })));
}

const fingerprintOfF = (source, cc) => index(source, cc).globals.find(({ name }) => name === 'f').definition.hash;

describe.each(['clang-14', 'clang-19', 'clang-22'])('fingerprints with %s', (cc) => {
  const SOURCE = `struct node { struct node *next; int value; };
    int f(struct node *n, int i) { __asm__("nop"); while (i--) n = n->next; return n->value + "text"[i]; }`;
  const original = fingerprintOfF(SOURCE, cc);

  test('ignore names, positions and numbering', () => {
    const before = '__attribute__((cold)) const char *g(struct { double d; } *p) { while (p->d--); return "other"; }\n';
    expect(fingerprintOfF(before + SOURCE.replace(/\bn\b/g, 'renamed'), cc)).toBe(original);
  });

  test.each([
    ['an opcode', 'value +', 'value -'],
    ['a string', '"text"', '"test"'],
    ['a type', 'int value;', 'int value, more;'],
    ['an attribute', 'int f', '__attribute__((cold)) int f'],
    ['metadata', 'while', '_Pragma("nounroll") while'],
    ['assembly', 'nop', 'pause'],
  ])('cover %s', (_, before, after) => {
    expect(fingerprintOfF(SOURCE.replace(before, after), cc)).not.toBe(original);
  });

  test('whole-file facts hold only for what nothing can change', () => {
    const { facts } = new Layout(
      index(
        `static int never, written, lent; void lend(int *), sink(int);
        __attribute__((noinline)) static void told(int same, int varies, int viaSlot) { if (same) sink(varies + viaSlot); }
        int f(void) { int slot = 1; lend(&slot); lend(&lent); written++; told(4, 1, slot); told(4, 2, slot); return never; }`,
        cc,
      ),
      true,
    );
    expect([...facts.readOnly]).toEqual(['never']);
    expect(facts.constantArguments.get('told')).toEqual(['4', undefined, undefined]);
  });
});

test('an entity of an unknown kind is a doubt, not a guess', () => {
  expect(() => scanModule('uselistorder ptr @f, { 1, 0 }\n')).toThrow(Unsplittable);
});

describe.each(['clang++-14', 'clang++-19', 'clang++-22'])('a memo of the last module from %s', (cc) => {
  const SOURCE = `struct Pair { int first; float second; };
    static int state;
    int puts(const char *);
    [[gnu::noinline]] static int helper(int x) { return state + x; }
    int loop(Pair *p, int n) { _Pragma("unroll 2") while (n--) p[n].first++; return helper(4); }
    int text() { return puts("one"); }
    template <class T> T twice(T x) { return x + x; }
    int last(Pair pair) { return twice(pair.first) + 1; }`;
  const scan = (source) =>
    scanModule(
      runOk(cc, ['-O2', '-w', '-Xclang', '-disable-llvm-passes', '-S', '-emit-llvm', '-xc++', '-', '-o', '-'], {
        input: source,
      }),
    );

  test.each([
    ['a body', '+ 1;', '+ 2;'],
    ['a string', '"one"', '"two"'],
    ['a type', 'float second', 'int second'],
    ["a loop's metadata", 'unroll 2', 'unroll 4'],
    ['an attribute group', 'gnu::noinline', 'gnu::cold'],
    ['what is static', 'static int state;', 'extern "C" { int state; }'],
    ['the numbering', 'int loop', 'long early(long *p) { while (*p) p++; return puts("zero"); }\nint loop'],
  ])('gives the same index after a change to %s', (_, before, after) => {
    const [memo, edited] = [new IndexMemo(), scan(SOURCE.replace(before, after))];
    const original = indexModule(scan(SOURCE), memo);
    const module = indexModule(edited, memo);
    expect(module).toEqual(indexModule(edited));
    expect(module).not.toEqual(original);
  });

  test('spares the functions that did not change', () => {
    const memo = new IndexMemo();
    const { globals } = indexModule(scan(SOURCE), memo);
    const again = indexModule(scan(SOURCE.replace('+ 1;', '+ 2;')), memo).globals;
    expect(again.filter((each) => each.traits && !globals.includes(each)).map(({ name }) => name)).toEqual([
      '_Z4last4Pair',
    ]);
  });
});

test.each([
  ['the kind of a comdat', 'comdat any', 'comdat nodeduplicate'],
  ['the linkage of a variable', 'internal global', 'global'],
])('a memo heeds %s, which a function does not spell', (_, before, after) => {
  const text =
    '$f = comdat any\n@v = internal global i32 0\ndefine void @f() comdat {\n  store i32 1, ptr @v\n  ret void\n}\n';
  const [memo, edited] = [new IndexMemo(), scanModule(text.replace(before, after))];
  const original = indexModule(scanModule(text), memo);
  expect(indexModule(edited, memo)).toEqual(indexModule(edited));
  expect(indexModule(edited).globals[1]).not.toEqual(original.globals[1]);
});
