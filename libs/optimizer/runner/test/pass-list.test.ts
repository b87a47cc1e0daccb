import { builtInPasses, parsePassList } from '@defuse/runner';

const sample = {
  name: 'sample',
  parameters: {
    count: { type: 'integer', default: 2, minimum: 1, maximum: 8, description: '' },
    eager: { type: 'flag', default: true, description: '' },
    mode: { type: 'string', choices: ['a', 'b'], description: '' },
  },
} as const;
const parse = (list: string) =>
  parsePassList(list, [...builtInPasses, sample]).map(({ pass, parameters }) => [pass.name, parameters]);

it('reads names and parameters, and fills in the defaults', () => {
  expect(parse(' ')).toEqual([]);
  expect(parse('sample, scalar-folds ,sample<mode=b; no-eager;count=8>')).toEqual([
    ['sample', { count: 2, eager: true }],
    ['scalar-folds', {}],
    ['sample', { count: 8, eager: false, mode: 'b' }],
  ]);
  expect(parse('loop-vectorize<width=4;interleave=1;fold-tail>')).toMatchObject([
    ['loop-vectorize', { width: 4, interleave: 1, 'fold-tail': true }],
  ]);
});

it.each([
  ['vector-fold', "unknown pass 'vector-fold'. Did you mean 'vector-folds'?"],
  ['loop-vectorise', "Did you mean 'loop-vectorize'?"],
  ['instcombine', "unknown pass 'instcombine'. The passes are scalar-folds,"],
  ['loop-vectorize<widht=4>', "loop-vectorize has no parameter 'widht'. Did you mean 'width'?"],
  ['scalar-folds<x>', 'It takes none.'],
  ['sample<count=9>', "takes an integer from 1 up to 8, not '9'"],
  ['sample<count>', 'takes an integer'],
  ['sample<eager=2>', "takes no value, not '2'"],
  ['sample<mode=c>', "takes one of a, b, not 'c'"],
  ['sample<count=1', "cannot read the pass list from 'sample<count=1' on"],
  ['sample,,sample', "cannot read the pass list from ',sample' on"],
])('refuses %s', (list, message) => {
  expect(() => parse(list)).toThrow(message);
});
