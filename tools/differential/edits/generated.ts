/** Small seeded programs, and the headers that every program under test gets. No edit makes their behaviour undefined. */
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Random } from '@defuse/testing';
import { IDIOM_DECLARATIONS, IDIOMS } from '../../edits/idioms';
import { pickDirectives, pickPragma, spellPragma } from '../../edits/pragmas';
import { LINK } from '../../edits/project-editor';

export const OWN_INCLUDES = ['#include <config.h>', `#include "${LINK.name}"`, '#include "own.h"'];
export const OWN_FOLDERS = ['-Ifirst', '-Isecond'];

export function writeLines(folder: string, name: string, lines: readonly string[]): void {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), `${lines.join('\n')}\n`, 'latin1');
}

const times = <Item>(count: number, make: (index: number) => Item[]): Item[] =>
  Array.from({ length: count }, (_, index) => make(index)).flat();

/** `own.h` holds the declarations, among pragmas of which some stay open if it `leaks`. */
export function writeOwnHeaders(folder: string, random: Random, declarations: readonly string[], leaks: boolean): void {
  const regions = times(random.between(0, 3), (index) => {
    const [open, close] = pickPragma(random);
    // An attribute that stays open is an error, and the first build must work.
    const isClosed = close !== undefined && (!leaks || open.includes('attribute') || random.chance(0.5));
    if (!isClosed && !leaks) return [];
    const inside = [`struct own_${index} { char tag; int value; };`, ...pickDirectives(random)];
    return [spellPragma(random, open), ...inside, ...(isClosed ? [spellPragma(random, close)] : [])];
  });
  const counted =
    leaks && random.chance(0.3)
      ? ['#ifdef __cplusplus', 'enum { OWN_COUNT = __COUNTER__ + __COUNTER__ };', '#endif']
      : [];
  const placed =
    leaks && random.chance(0.1) ? ['__attribute__((section("own_shared"))) extern const int own_placed;'] : [];
  writeLines(folder, 'own.h', [
    '#pragma once',
    '#if __has_include(<optional.h>)',
    '#include <optional.h>',
    '#else',
    '#define OPTIONAL 0',
    '#endif',
    '#define OLD 7',
    'struct own {',
    '  unsigned first;',
    '};',
    ...declarations,
    ...counted,
    ...placed,
    ...regions,
  ]);
  writeLines(folder, 'second/config.h', ['#define CONFIGURED 1']);
  writeLines(folder, 'forced.h', ['#define FORCED 1', 'struct forced { int value; };', ...pickDirectives(random)]);
  LINK.targets.forEach((target, index) => writeLines(folder, target, [`#define CHOICE ${index + 1}`]));
  symlinkSync(LINK.targets[0], join(folder, LINK.name));
}

/** Statements on an unsigned `x`, each with one of the terms. */
function statements(random: Random, terms: readonly string[]): string[] {
  return times(random.between(2, 4), () => [
    `  x ${random.pick(['+=', '^=', '= x * 3 +'])} ${random.pick(terms)} + ${random.between(1, 99)};`,
  ]);
}

/** Each gets a few of the `idioms`. With those, some are not static, since clang emits the two kinds at different times. */
function functions(
  random: Random,
  given: readonly string[],
  specials: readonly string[],
  idioms?: readonly string[],
): string[] {
  const terms = [...given, 'x / 3', 'CHOICE', 'CONFIGURED', 'OPTIONAL', '__LINE__'];
  const count = random.between(3, 6);
  const defined = times(count, (index) => {
    const head = `${idioms ? random.pick(['static ', 'inline ', '', '']) : 'static '}unsigned step${index}(unsigned x)`;
    const body = [
      ...(random.chance(0.5) ? [random.pick(specials)] : []),
      ...(idioms ? times(random.between(0, 2), () => [random.pick(idioms)]) : []),
      ...statements(random, terms),
      '  return x;',
    ];
    terms.push(`step${index}(x)`);
    const opening = random.chance(0.7) ? [`${head} {`] : [head, '{'];
    return [...opening, ...body, '}', ...(random.chance(0.7) ? [''] : [])];
  });
  const calls = times(count, (index) => [`  x = step${index}(x) + 1;`]);
  // With a visibility of its own, only a later edit shows what a header's pragma does.
  const head = '__attribute__((visibility("default"))) int main(void) {';
  return [...defined, head, '  unsigned x = 1;', ...calls, '  __builtin_printf("%u\\n", x);', '  return 0;', '}'];
}

export interface Generated {
  readonly declarations: readonly string[];
  readonly includes: readonly string[];
  readonly code: readonly string[];
}

export function generateC(random: Random): Generated {
  const declarations = [
    'typedef struct { unsigned low, high; } Range;',
    'enum level { LOW = 1, HIGH = 5 };',
    '#define TWICE(a, b) ((a) * 2 + (b) + __LINE__)',
    'static inline unsigned mix(unsigned x) {',
    ...statements(random, ['x / 7', 'HIGH']),
    '  return x;',
    '}',
  ];
  const code = [
    'static unsigned total = 2;',
    'static Range range = {1, 2};',
    'static const unsigned table[4] = {3, 1, 4, 1};',
    'static unsigned noted(unsigned x, int line) {',
    '  return x + __builtin_printf("line %d ", line);',
    '}',
    '',
    ...functions(
      random,
      ['mix(x)', 'total', 'range.high', 'table[x % 4]', 'LOW', 'noted(x, __LINE__)', 'noted(1, __LINE__)'],
      [
        '  static unsigned calls;\n  x += ++calls;',
        '  struct own local = {x};\n  total += local.first;',
        '  for (unsigned i = 0; i < 3; i++) {\n    x += i * 5;\n  }',
        '  x += TWICE(x,\n             1);',
        '  __builtin_printf("%s", __PRETTY_FUNCTION__);',
        '  __builtin_printf("%s:%d ", __FILE__, __LINE__);',
      ],
    ),
  ];
  return { declarations, includes: random.chance(0.3) ? ['#include <stdio.h>'] : [], code };
}

/** How a program uses a library: `specials` are statements on `x`. */
export interface Library {
  readonly includes: readonly string[];
  readonly specials: readonly string[];
  readonly code?: readonly string[];
}

export function generateCxx(random: Random, library: Library): Generated {
  const declarations = [
    'namespace shapes {',
    'struct Base {',
    '  virtual unsigned size() const { return 1; }',
    '};',
    'class Counter : public Base {',
    '  unsigned count = 0;',
    '  unsigned stride = 2;',
    ' public:',
    '  unsigned next(unsigned x);',
    '  unsigned size() const override;',
    '};',
    'template <class T> T scale(T x) {',
    ...statements(random, ['x / 5', 'sizeof(T)']),
    '  return x;',
    '}',
    'inline unsigned mix(unsigned x) {',
    '  static unsigned calls;',
    ...statements(random, ['scale(x)', '++calls']),
    '  return x;',
    '}',
    'struct Later;',
    'void take(Later *);',
    'const int MOST = 9;',
    '}',
    'using shapes::Counter, shapes::take, shapes::MOST, shapes::mix;',
    'using namespace shapes;',
    ...IDIOM_DECLARATIONS,
    'struct Tally : Base { Tally(); virtual ~Tally(); unsigned size() const override; idioms::Box<short> box; };',
    'inline int enrol(const char *, int line, unsigned (*run)(unsigned)) { return __builtin_printf("%u ", run(line)); }',
    '#define CASE(name) struct name { static unsigned run(unsigned); static int at; }; \\',
    '  int name::at = enrol(__FILE__, __LINE__, run); unsigned name::run(unsigned x)',
  ];
  const guard = [
    '  struct Guard { unsigned &x; ~Guard() { x++; } };',
    '  { Guard guard{x}; __builtin_printf("guarded"); }',
  ];
  const throws = ['#if __cpp_exceptions', '  try { if (x % 2) throw x; } catch (unsigned y) { x += y; }', '#endif'];
  const definitionOf = (head: string, term: string): string[] => [
    `${head} {`,
    ...statements(random, [term]),
    '  return x;',
    '}',
  ];
  const code = [
    // A partial compile leaves these out, unless it uses them.
    'Tally::Tally() : box(2) {}',
    'Tally::~Tally() = default;',
    ...definitionOf('unsigned Tally::size() const', 'box.get()').toSpliced(1, 0, '  unsigned x = 1;'),
    ...definitionOf('unsigned operator<<(const Tally &tally, unsigned x)', 'tally.size()'),
    ...definitionOf('CASE(First)', '(Tally() << x)'),
    ...definitionOf('CASE(Second)', 'scale(x)'),
    '__attribute__((visibility("default"))) unsigned Counter::next(unsigned x) {',
    '  x += stride + 1;',
    '  count += x + 2;',
    '  return x;',
    '}',
    '__attribute__((visibility("default"))) unsigned Counter::size() const {',
    '  return count + 3;',
    '}',
    'static Counter counter;',
    '',
    ...(library.code ?? []),
    ...functions(
      random,
      ['mix(x)', 'scale(x)', 'scale<unsigned long>(x)', 'counter.next(x)', 'counter.size()', 'Tally().size()'],
      [
        ...library.specials,
        ...library.specials,
        '  auto add = [&](unsigned y) { return x + y; };\n  x = add(4) + 1;',
        '  x += sizeof(R"(}\n#endif)") + 1\'000;',
        guard.join('\n'),
        throws.join('\n'),
      ],
      IDIOMS,
    ),
  ];
  return { declarations, includes: library.includes, code };
}
