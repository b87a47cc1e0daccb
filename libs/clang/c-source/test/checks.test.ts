import { cutPreprocessed, makeOutline, mayHashUnnamedTypes } from '../src';

const SINGLE = 'struct { int field; } single;\n';

test.each([
  ['typedef struct { int field; } *Handle;', true],
  ['typedef const struct { int field; } Fixed;', true],
  ['typedef enum : char { ONE } Kinds[2];', true],
  ['struct table { enum { ONE } (*kind)(void); };', true],
  ['void take(struct { int field; } *given);', true],
  ['typedef __typeof__(struct { int field; } *) Handle;', true],
  [`${SINGLE}typedef __typeof__(single) Copy;`, true],
  [`${SINGLE}int use(void) {\n  void (*take)(typeof(single)) = 0;\n  return !take;\n}`, true],
  [`${SINGLE}int typeofValue(void) {\n  return 1;\n}`, false],
  ['typedef struct { union { int field[(2)]; } inner; } Named, *Handle;\nenum { ONE = (1) };', false],
  ['typedef struct { int field; } Aligned __attribute__((aligned));', false],
])("whether a function's type may hold an unnamed type after %j: %s", (text, expected) => {
  const cut = cutPreprocessed(`# 1 "a.c"\n${text}\n`);
  const outline = makeOutline(cut, new Map(), { warnsOfNoReturn: false, warnsOfUnused: false });
  expect(mayHashUnnamedTypes(outline)).toBe(expected);
});
