import { runOk } from '@defuse/testing';
import { indexModule, Layout, scanModule, Unsplittable } from '../src';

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
