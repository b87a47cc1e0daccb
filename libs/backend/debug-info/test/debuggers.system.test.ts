import { Random, removeScratchFolders } from '@defuse/testing';
import { verify } from '../../../../tools/differential/debug-info/compare';
import { Checkout, type Script } from './harness';

afterAll(removeScratchFolders);

interface Program {
  readonly files: readonly string[];
  script(stops: readonly string[], isOptimised: boolean): Script;
  /** What gdb must have shown, so that two failed sessions do not pass for agreement. */
  readonly shown: readonly RegExp[];
}

const shapes: Program = {
  files: ['shapes.c', 'shapes.h'],
  script: (stops, isOptimised) => ({
    breakpoints: [...stops, 'area', 'generated'],
    atStart: {
      gdb: ['ptype/o struct Shape', 'ptype struct OnlyCast', 'print LIMIT + BLUE', 'print steps', 'print depth'],
      lldb: ['type lookup Shape', 'target variable steps'],
    },
    // An unoptimised frame shows whatever the stack held in the locals that are not yet set.
    atStop: {
      gdb: [
        'backtrace',
        isOptimised ? 'info locals' : 'print step',
        'print *head->next',
        'print head->corners',
        'print visits',
        'print walk::calls',
      ],
      lldb: [
        'thread backtrace -c 3',
        isOptimised ? 'frame variable' : 'frame variable -l',
        'target variable *head visits',
      ],
    },
    count: 22,
  }),
  shown: [
    /in area \(shape=.*shapes\.c:\d+/,
    /width \(shape=.*shapes\.h:\d+/,
    /name = ADDRESS "tail".*layer = 9, colour = BLUE/,
    /= 101\n/,
    /generated\.y:9\d\d/,
  ],
};

const accounts: Program = {
  files: ['accounts.cpp'],
  script: (stops) => ({
    breakpoints: [...stops, 'bank::audit'],
    atStart: {
      gdb: [
        'ptype books',
        'print books',
        'print books.capacity',
        'print rate',
        'print bank::Kind::Debit',
        'print sizeof(Named)',
      ],
      lldb: ['type lookup Named', 'target variable books'],
    },
    atStop: {
      gdb: ['backtrace', 'print *this', 'print amount', 'print books.entries', 'print books.opened', 'print audits'],
      lldb: ['thread backtrace -c 2', 'frame variable -l', 'target variable books'],
    },
    count: 11,
  }),
  shown: [/Ledger<long, 4>::add \(.*value=11/, /= bank::Kind::Debit/, /\{10, -11, 0, 0\}/, /= 41\n/],
};

describe.each([
  { program: shapes, command: 'clang-19 -O2 -g shapes.c' },
  { program: shapes, command: 'clang-19 -O0 -gdwarf-4 shapes.c' },
  { program: shapes, command: 'clang-14 -O2 -gdwarf-4 -ffunction-sections shapes.c' },
  { program: shapes, command: 'clang-22 -O2 -g shapes.c' },
  { program: accounts, command: 'clang++-19 -O2 -g accounts.cpp' },
  { program: accounts, command: 'clang++-22 -O0 -g accounts.cpp' },
])('$command, after lines were inserted and deleted', ({ program, command: spelled }) => {
  const command = spelled.split(' ');
  const checkout = new Checkout();
  let script: Script;

  beforeAll(() => {
    const random = new Random(spelled.length);
    for (const file of program.files) checkout.shuffleLines(file, random);
    expect(checkout.build(command)).toMatchObject({ mode: 'functions' });
    for (const file of program.files) checkout.shuffleLines(file, random);
    expect(checkout.buildBoth(command)).toMatchObject({ mode: 'functions', rebuilt: [] });
    script = program.script(checkout.stops(...program.files), !command.includes('-O0'));
  }, 120_000);

  it('passes the verifier', () => {
    expect(verify(checkout.path('ours.o'))).toBe('No errors.');
  });

  it("looks to gdb like clang's object", () => {
    const transcript = checkout.gdb('ours', script);
    expect(transcript).toBe(checkout.gdb('theirs', script));
    for (const pattern of program.shown) expect(transcript).toMatch(pattern);
  }, 120_000);

  it("looks to lldb like clang's object", () => {
    const transcript = checkout.lldb('ours', script);
    expect(transcript).toBe(checkout.lldb('theirs', script));
    expect(transcript.match(/^\(lldb\) thread backtrace/gm)).toHaveLength(script.count);
  }, 120_000);

  it('gives every function its line in llvm-symbolizer', () => {
    const places = (name: string): string[] => {
      const functions = [...checkout.run('llvm-nm-19', name).matchAll(/^(\w+) [TtW] (\w+)$/gm)].sort((left, right) =>
        left[2] < right[2] ? -1 : 1,
      );
      const text = checkout.run(
        'llvm-symbolizer-19',
        '--verbose',
        `--obj=${name}`,
        ...functions.map(([, address]) => `0x${address}`),
      );
      return text
        .replace(/.*start address.*\n/g, '')
        .split('\n\n')
        .filter((place) => /Line: [1-9]/.test(place));
    };
    expect(places('ours')).toEqual(places('theirs'));
    expect(places('ours').length).toBeGreaterThan(4);
  });
});
