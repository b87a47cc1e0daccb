import { suggestion } from '../src';

test('a suggestion is made only for a near miss', () => {
  expect(['biuld', 'WATCH', 'frobnicate', 'xy'].map((typed) => suggestion(typed, ['build', 'watch', 'cc']))).toEqual([
    "; did you mean 'build'?",
    "; did you mean 'watch'?",
    '',
    '',
  ]);
});
