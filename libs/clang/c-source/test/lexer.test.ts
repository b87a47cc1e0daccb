import { Random } from '@defuse/testing';
import { commentsOf, lex, partsOfDirective } from '../src';
import { withoutLiterals } from '../src/lexer';

const tokensOf = (text: string): string[] => [...lex(text)].map(({ kind, text }) => `${kind} ${text}`);

test.each([
  ['u8R"x(a)"\n#if /*)x" R', ['literal u8R"x(a)"\n#if /*)x"', 'word R']],
  ['BAR"(" ")"', ['word BAR', 'literal "("', 'literal ")"']],
  ["1'000 '}' 0x1'Fp-2 u8'a'", ["number 1'000", "literal '}'", "number 0x1'Fp-2", 'word u8', "literal 'a'"]],
  ['"a\\\nb\\\\\n"" c', ['literal "a\\\nb\\\\\n""', 'word c']],
  ['/\\\n* } *\\\r\n/ // a\\\n}\nna\\\nme', ['comment /\\\n* } *\\\r\n/', 'comment // a\\\n}', 'word na\\\nme']],
  ["don't /*\n}", ['word don', "literal 't /*", 'punctuation }']],
  ['\xef\xbb\xbf#include <a//b.h> /*\n*/ \nx', ['directive #include <a//b.h> /*\n*/ ', 'word x']],
  ['#if A < B /* >\n*/ + 1\n', ['directive #if A < B /* >\n*/ + 1']],
  ['/*\n*/ %:if 1\nx # y', ['comment /*\n*/', 'directive %:if 1', 'word x', 'punctuation #', 'word y']],
  ['x \\\n#if', ['word x', 'punctuation #', 'word if']],
])('the tokens of %j', (text, expected) => {
  expect(tokensOf(text)).toEqual(expected);
});

test('the name of a directive is found through comments and splices', () => {
  expect(partsOfDirective('# /* a */ inc\\\nlude "b" // c')).toEqual(['include', '"b"']);
});

test('a digit separator opens no literal', () => {
  expect(withoutLiterals("f(1'000, g, 2'000, 'x', \"y\")")).toBe('f(1\'000, g, 2\'000, "", "")');
});

test('a literal or a comment of megabytes is one token', () => {
  const long = 'ab\\n'.repeat(500_000);
  expect([...lex(`"${long}" //${long}\n/*${long}`)].map(({ kind }) => kind)).toEqual(['literal', 'comment', 'comment']);
});

test('the comments that are found alone are those among the tokens', () => {
  const random = new Random(1);
  const pieces = [
    '/*',
    '*/',
    '//',
    '/',
    '"',
    "'",
    '\\',
    '\n',
    ' ',
    'a',
    "1'0",
    'R"(',
    ')"',
    '\n#include <a//b>',
    '\n#define ',
  ];
  let compared = 0;
  for (let round = 0; round < 3000; round++) {
    const text = Array.from({ length: 14 }, () => random.pick(pieces)).join('');
    // A splice may join words and numbers, and hide a directive's `#` in a line.
    if (/\\ *\n/.test(text)) continue;
    const expected = [...lex(text)].filter(({ kind }) => kind === 'comment');
    expect([text, commentsOf(text)]).toEqual([text, expected]);
    compared += expected.length;
  }
  expect(compared).toBeGreaterThan(1000);
});
