import { runOk } from '@defuse/testing';
import { cutPreprocessed, Doubt, makeOutline, type Outline } from '../src';
import { blankText, type Span, type Stub } from '../src/blank';
import { changesBetween } from '../src/changes';
import { declaratorsOf } from '../src/declarators';
import { Mentions } from '../src/outline';
import { Relocation } from '../src/relocate';

const PATH = '<stdin>';

function outlineOf(text: string): Outline {
  const preprocessed = runOk('clang-19', ['-E', '-dD', '-x', 'c', '-'], { input: text });
  return makeOutline(cutPreprocessed(preprocessed), new Map([[PATH, text]]), {
    warnsOfNoReturn: false,
    warnsOfUnused: true,
  });
}

const SOURCE = `struct pair { int a, b; } origin = { 0, 0 };
static int first(int x) {
#ifdef WIDE
  return "}"[x];
#endif
  return '{'; /* } */
}
int old(a, b)
  int a;
  char *b;
{
  return a + *b;
}
void (*returns(int which))(int) { return 0; }
`;

test.each([
  [
    'int (*handler)(int), plain(size_t count, char **);',
    [{ name: 'handler' }, { name: 'plain', parameters: ['count'] }],
  ],
  ['static __attribute__((section("f(x)"))) struct tag { int a; } table[4] = {{1}};', [{ name: 'table' }]],
  ['size_t (length)(const char *text)', [{ name: 'length', parameters: ['text'] }]],
  ['struct alone;', []],
])('the names in %s', (text, expected) => {
  expect(declaratorsOf(text)).toEqual(expected);
});

test('functions are found whatever their heads and literals, and only those on lines of their own get stubs', () => {
  const found = outlineOf(SOURCE).definitions.map(({ content, firstLine, closeLine }) => [
    content.name,
    firstLine,
    closeLine,
    !!content.stub,
  ]);
  expect(found).toEqual([
    ['first', 2, 7, true],
    ['old', 8, 13, true],
    ['returns', 14, 14, false],
  ]);
});

test('a blanked text keeps every line and directive in its place', () => {
  const stubs = outlineOf(SOURCE).definitions.flatMap(({ span, content }): [Span, Stub][] =>
    span && content.stub ? [[span, content.stub]] : [],
  );
  const [before, after] = [SOURCE, blankText(SOURCE, stubs)].map((text) => text.split('\n'));
  const changed = before.flatMap((line, index) => (line === after[index] ? [] : index + 1));
  expect(after).toHaveLength(before.length);
  expect(changed).toEqual([2, 4, 6, 11, 12]);
});

test('unchanged functions are found again after an edit, and the lines below it shift', () => {
  const outline = outlineOf(SOURCE);
  const relocate = (after: string): Relocation =>
    new Relocation(outline, new Map([[PATH, SOURCE]]), new Map([[PATH, after]]));
  const relocation = relocate(SOURCE.replace("  return '{';", '  x++;\n\n  return x;'));
  expect([...relocation.found.values()].map(({ content, firstLine }) => [content.name, firstLine])).toEqual([
    ['old', 10],
    ['returns', 16],
  ]);
  expect([5, 6, 7].map((line) => relocation.shift(PATH, line))).toEqual([5, NaN, 9]);
  expect(() => relocate(SOURCE.replace('int old', '#line FORTY\nint old'))).toThrow(Doubt);
});

test('lines that a header claims for the source would be shifted with it, and are refused', () => {
  expect(() => cutPreprocessed('# 1 "a.c"\n# 1 "b.h" 1\n# 9 "a.c"\nint x;\n# 2 "a.c" 2\n')).toThrow(Doubt);
});

const DECLARATIONS = [
  '#define SIZE 4',
  '#define AREA (SIZE * SIZE)',
  '#define OTHER 1',
  'enum { RED, GREEN = 2 };',
  'struct cell { int marks[GREEN]; };',
  'typedef struct cell *Cell;',
  'Cell (first);',
  'int weigh(Cell);',
  'int apart(int weigh);',
  'static void *table[] = { weigh };',
  'char room[sizeof(struct inner { char bytes[sizeof table]; })];',
];

test.each([
  ['SIZE 4', 'SIZE 5', 'SIZE AREA', ''],
  ['int apart(', 'long apart(', '', 'apart'],
  ['int weigh(Cell', 'long weigh(Cell', '', 'weigh table room inner'],
  ['GREEN = 2', 'GREEN = 3', '', 'RED GREEN cell Cell first weigh table room inner'],
])('%s becoming %s reaches just the names that lead to it', (before, after, macros, names) => {
  const changes = changesBetween(DECLARATIONS, new Mentions(DECLARATIONS.map((item) => item.replace(before, after))));
  expect([[...changes.macros].join(' '), [...changes.names].join(' ')]).toEqual([macros, names]);
});
