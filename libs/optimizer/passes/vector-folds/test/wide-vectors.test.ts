/** A few characters can name a million lanes. The work is counted, in reads of masks and of constants' lanes. */
import {
  ConstantVector,
  limits,
  parseModule,
  printFunction,
  runPassOnText,
  ShuffleVectorInst,
  verifyModule,
} from '@defuse/ir';
import { foldPasses } from '../../../../../tools/differential/folds-check';

const [vectorFolds] = foldPasses;
const widest = `<${limits.vectorLanes} x i8>`;
const widestMask = `<${limits.vectorLanes} x i32>`;

/** `count` additions of different splats, each followed by a shuffle. */
function chain(count) {
  const steps = Array.from(
    { length: count },
    (_, i) => `  %a${i} = add ${widest} %v${i}, splat (i8 ${(i % 127) + 1})
  %v${i + 1} = shufflevector ${widest} %a${i}, ${widest} %v0, ${widestMask} ${['zeroinitializer', 'splat (i32 5)'][i % 2]}\n`,
  );
  return `define ${widest} @f(${widest} %v0) {\n${steps.join('')}  ret ${widest} %v${count}\n}`;
}

afterEach(() => jest.restoreAllMocks());

test('reading, verifying and printing spell no splat out', () => {
  const spies = [
    jest.spyOn(ShuffleVectorInst.prototype, 'mask', 'get'),
    jest.spyOn(ConstantVector.prototype, 'elements', 'get'),
  ];
  const module = parseModule(chain(200));
  verifyModule(module);
  expect(printFunction(module.definedFunctions[0]).trim()).toBe(chain(200));
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

test('the widest vector is folded', () => {
  const { text } = runPassOnText(
    vectorFolds,
    `define ${widest} @g(${widest} %x) {
      %a = add ${widest} %x, zeroinitializer
      %b = shufflevector ${widest} %a, ${widest} poison, ${widestMask} zeroinitializer
      ret ${widest} %b
    }`,
  );
  expect(text).not.toContain('add');
  expect(text).toContain(`shufflevector ${widest} %x,`);
});

test.each(foldPasses.map((pass) => [pass.name, pass]))(
  '%s looks at the lanes of only a few such vectors',
  (_, pass) => {
    const { module, remarks } = runPassOnText(pass, `target triple = "x86_64-linux-gnu"\n${chain(200)}`);
    const spelledOut = module.definedFunctions[0].instructions.filter((one) => one.maskElements?.length > 1);
    expect(spelledOut.length).toBeLessThanOrEqual(4);
    expect(remarks.filter(({ message }) => message.startsWith('too many lanes')).length).toBeGreaterThan(390);
  },
);

test('a wide constant is cast lane by lane', () => {
  const { text } = runPassOnText(
    vectorFolds,
    `define <65536 x i16> @f() {
      %r = bitcast <131072 x i8> splat (i8 1) to <65536 x i16>
      ret <65536 x i16> %r
    }`,
  );
  expect(text).toContain('ret <65536 x i16> splat (i16 257)');
});
