import { createHash } from 'node:crypto';
import { removeScratchFolders } from '@defuse/testing';
import { editAndCompare, stbLibrary } from '../../../../tools/differential/debug-info';
import { verify } from '../../../../tools/differential/debug-info/compare';
import { Checkout } from './harness';

afterAll(removeScratchFolders);

describe('an edit under -O2 -g', () => {
  const command = ['clang-19', '-O2', '-g', 'shapes.c'];
  const checkout = new Checkout();
  const rebuiltAfter = (file: string, before: string, after: string): string[] | null => {
    checkout.edit(file, before, after);
    return checkout.build(command).rebuilt;
  };

  beforeAll(() => {
    // Clang has no checksum for a file that `#line` names, and DWARF then has none for any.
    checkout.write('shapes.c', checkout.read('shapes.c').replace(/^#line.*/gm, ''));
    checkout.build(command);
  });

  it('rebuilds nothing for a comment, and records the new checksum', () => {
    expect(rebuiltAfter('shapes.c', '#include <stdarg.h>', '// A comment.\n#include <stdarg.h>')).toEqual([]);
    const checksum = createHash('md5').update(checkout.read('shapes.c'), 'latin1').digest('hex');
    expect(checkout.run('llvm-dwarfdump-19', '--debug-line', 'ours.o')).toContain(checksum);
  });

  it('rebuilds nothing for a line inside an inlined function, or for the name of a member', () => {
    expect(rebuiltAfter('shapes.h', '  observe(span);', '\n\n  observe(span);')).toEqual([]);
    expect(rebuiltAfter('shapes.h', '(*measure)', '(*gauge)')).toEqual([]);
    expect(checkout.run('llvm-dwarfdump-19', '--name=gauge', 'ours.o')).toContain('DW_TAG_member');
  });

  it('rebuilds only the function that got a statement', () => {
    checkout.edit('shapes.c', '  va_start(rest, count);', '  sink = 5;\n  va_start(rest, count);');
    expect(checkout.build(command)).toMatchObject({ rebuilt: ['sum'], frontEnd: 'short' });
  });

  it("leaves the clean build's bytes, which say what clang's say", () => {
    expect(checkout.matchesCleanBuild(command)).toBe(true);
    expect(checkout.compare(command).faults).toEqual([]);
  });

  it('leaves one compile unit, with each type once', () => {
    const entries = checkout.run('llvm-dwarfdump-19', '--debug-info', 'ours.o');
    expect(entries.match(/DW_TAG_compile_unit/g)).toHaveLength(1);
    expect(entries.match(/DW_AT_name\t\("Shape"\)/g)).toHaveLength(1);
  });
});

describe("a compile of the edited functions alone gives the clean build's bytes", () => {
  const command = ['clang-19', '-O1', '-g', 'shapes.c'];
  const checkout = new Checkout();

  beforeAll(() => void checkout.build(command));

  it.each([
    [
      'a new static and a new local type',
      '  observe(value * 2);',
      '  static struct Pair { int a, b; } pair;\n  observe(pair.b++);',
    ],
    ['a new cast', '  observe(first + second);', '  observe((int_least8_t)first + second);'],
    ['a static and its type removed', '  static struct Pair { int a, b; } pair;\n  observe(pair.b++);', ''],
    ['the last cast to a type removed', '((struct OnlyCast *)shape)->first != 0', '1'],
  ])('after %s', (_, before, after) => {
    checkout.edit('shapes.c', before, after);
    expect(checkout.build(command)).toMatchObject({ mode: 'functions', frontEnd: 'short' });
    expect(checkout.matchesCleanBuild(command)).toBe(true);
  });
});

describe('two checkouts with one cache', () => {
  const first = new Checkout();
  const second = new Checkout(first.cache);

  it('share functions, and each gets its own paths', () => {
    const command = (checkout: Checkout): string[] => ['clang-19', '-O1', '-g', checkout.path('shapes.c')];
    first.build(command(first));
    expect(second.build(command(second))).toMatchObject({ mode: 'functions', rebuilt: [] });
    expect(second.read('ours.o')).not.toContain(first.folder);
    expect(second.compare(command(second)).faults).toEqual([]);
  });

  it.each(['-ffile-prefix-map', '-fdebug-prefix-map'])('get the same bytes under %s', (option) => {
    const command = (checkout: Checkout): string[] => [
      'clang-19',
      '-O1',
      '-g',
      `${option}=${checkout.folder}=/source`,
      checkout.path('shapes.c'),
    ];
    for (const checkout of [first, second])
      expect(checkout.build(command(checkout))).toMatchObject({ mode: 'functions', rebuilt: [] });
    expect(first.read('ours.o') === second.read('ours.o')).toBe(true);
    expect(second.read('ours.o')).not.toContain(second.folder);
    expect(second.compare(command(second)).faults).toEqual([]);
  });
});

describe('with passes of our own', () => {
  const settings = { DEFUSE_PASSES: 'scalar-folds,loop-vectorize<width=4>,vector-combine,vector-folds' };

  it.each(['clang-14', 'clang-19', 'clang-22'])(
    '%s keeps lines and inlined frames, and moves them without a rebuild',
    (compiler) => {
      const command = [compiler, '-O2', '-g', '-fno-vectorize', '-fno-slp-vectorize', 'loops.c'];
      const checkout = new Checkout();
      checkout.build(command, 'ours.o', settings);
      checkout.edit('loops.c', 'static inline', `${'\n'.repeat(100)}static inline`);
      expect(checkout.build(command, 'ours.o', settings)).toMatchObject({ mode: 'functions', rebuilt: [] });
      expect(verify(checkout.path('ours.o'))).toBe('No errors.');
      checkout.run(compiler, 'ours.o', '-o', 'ours');
      checkout.run('./ours');
      const code = checkout.run('llvm-objdump-19', '--disassemble-symbols=fill', 'ours');
      const vectorCode = [...code.matchAll(/^ +(\w+):.*\tp(?:addd|or|slld|subd)\t/gm)].map(
        ([, address]) => `0x${address}`,
      );
      const frames = checkout.run('llvm-symbolizer-19', '--obj=ours', '--pretty-print', '--basenames', ...vectorCode);
      expect(frames).toMatch(/twice at loops\.c:105:\d+\n \(inlined by\) fill at loops\.c:111:/);
    },
  );
});

it('follows seeded edits to a real library', () => {
  const { faults, source, code } = editAndCompare(
    { compiler: 'clang-19', flags: ['-O2', '-gdwarf-4'], prepare: stbLibrary('stb_rect_pack') },
    1,
    4,
  );
  expect(faults).toEqual([]);
  expect(Math.min(source, code)).toBeGreaterThan(50);
});
