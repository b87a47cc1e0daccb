import { existsSync } from 'node:fs';
import { removeScratchFolders } from '@defuse/testing';
import { compareWithClang } from '../../../../tools/differential/debug-info/compare';
import { Checkout } from './harness';

afterAll(removeScratchFolders);

const checkout = new Checkout();

describe("the DWARF says what clang's says", () => {
  it.each([
    'clang-19 -O2 -gline-tables-only shapes.c',
    'clang++-22 -O2 -gdwarf-4 -gline-tables-only accounts.cpp',
    'clang++-19 -O0 -g -fstandalone-debug -ffunction-sections accounts.cpp',
    'clang++-14 -O1 -g accounts.cpp',
    'clang-19 -O0 -g -fno-asynchronous-unwind-tables -fPIC shapes.c',
    'clang-19 --target=aarch64-linux-gnu -ffreestanding -O2 -g shapes.c',
    'clang-22 --target=aarch64-linux-gnu -O0 -gdwarf-4 accounts.cpp',
    'clang-14 --target=armv7a-linux-gnueabihf -ffreestanding -O2 -gdwarf-4 shapes.c',
    'clang-22 --target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 -ffreestanding -Os -g shapes.c',
  ])('%s', (spelled) => {
    const command = spelled.split(' ');
    expect(checkout.build(command)).toMatchObject({ mode: 'functions' });
    const { faults, code } = checkout.compare(command);
    expect(faults).toEqual([]);
    expect(code).toBeGreaterThan(10);
  });

  it("for rustc's IR, where a moved function is not rebuilt either", () => {
    const command = ['clang-22', '-O0', '-w', 'figures.ll'];
    const build = (): unknown => {
      checkout.run('rustc', '-g', '-Cdebug-assertions=off', '--crate-type=lib', '--emit=llvm-ir', 'figures.rs');
      return checkout.build(command);
    };
    build();
    checkout.edit('figures.rs', 'pub fn area', '\n\npub fn area');
    expect(build()).toMatchObject({ mode: 'functions', rebuilt: [] });
    const { faults, code } = checkout.compare(command);
    expect(faults).toEqual([]);
    expect(code).toBeGreaterThan(30);
  });

  it('with the command line as the user gave it', () => {
    for (const file of ['loops.c', 'shapes.c']) {
      expect(checkout.build(['clang-19', '-g', '-grecord-command-line', file])).toMatchObject({ mode: 'functions' });
      expect(checkout.read('ours.o')).toContain(`/clang -g -grecord-command-line ${file} -c -o ours.o\0`);
    }
  });

  it('and the comparison notices a line that moved', () => {
    checkout.run('clang-19', '-O0', '-g', '-c', 'loops.c', '-o', 'before.o');
    checkout.edit('loops.c', '  return total;', '\n  return total;');
    checkout.run('clang-19', '-O0', '-g', '-c', 'loops.c', '-o', 'after.o');
    const { faults } = compareWithClang(checkout.path('before.o'), checkout.path('after.o'), false);
    expect(faults).toContainEqual(expect.stringMatching(/^missing: fill\+\d+ .*loops\.c 15:/));
    expect(faults).toContainEqual(expect.stringMatching(/^missing: \/subprogram "mix"\t.*decl_line=18/));
  });
});

describe('what the merge cannot write is compiled whole', () => {
  it.each([
    ['-gsplit-dwarf', /split into a file of its own/],
    ['-gdwarf-3', /DWARF 3/],
    ['-glldb', /tuned for one debugger/],
    ['-fdebug-types-section', /a form that only the compiler writes/],
  ])('%s', (option, reason) => {
    const command = ['clang-19', '-O1', '-g', option, 'loops.c'];
    expect(checkout.build(command)).toMatchObject({ mode: 'whole-file', reason: expect.stringMatching(reason) });
    expect(existsSync(checkout.path('ours.dwo'))).toBe(option === '-gsplit-dwarf');
    const object = checkout.read('ours.o');
    checkout.run(command[0], ...command.slice(1), '-c', '-o', 'ours.o');
    expect(object === checkout.read('ours.o')).toBe(true);
    checkout.run('rm', '-f', 'ours.dwo');
  });
});
