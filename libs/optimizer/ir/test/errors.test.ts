import { readFileSync } from 'node:fs';
import { IrError, limits, parseModule } from '@defuse/ir';
import { Random } from '@defuse/testing';
import { fromClang, sample } from '../../../../tools/differential/ir/compiled';
import { damage, judge } from '../../../../tools/differential/ir/fuzzer';
import { assemble, throughLibrary, throughPipeline } from '../../../../tools/differential/ir/round-trip';

const inFunction = (body: string) => `define i32 @f(i32 %x, ptr %p, i1 %c, <2 x i8> %v) {\n${body}\n}\n`;
const returning = (line: string) => inFunction(`  ${line}\n  ret i32 0`);

/** The fault lies at the `▶`. */
async function expectFault(marked: string, cause: string) {
  const lines = marked.slice(0, marked.indexOf('▶')).split('\n');
  const text = marked.replace('▶', '');
  const [line, column] = [lines.length, lines.at(-1).length + 1];
  const error = await throughPipeline(text, 'bad.ll').catch((thrown) => thrown);
  expect(error).toBeInstanceOf(IrError);
  expect(error.reason).toContain(cause);
  const shown = text.split('\n')[line - 1].trimEnd();
  expect(error.message).toBe(`bad.ll:${line}:${column}: error: ${error.reason}\n${shown}\n${' '.repeat(column - 1)}^`);
  expect(() => throughLibrary(text, 'bad.ll')).toThrow(error.message);
  expect(assemble(text, 19)).toHaveProperty('message');
}

describe('malformed IR gets its file, line, column, line and cause', () => {
  it.each([
    ['▶hello', 'expected a top-level entity'],
    ['@g = global i32 ▶1.5', 'cannot have type i32'],
    ['@g = global float ▶0.1', 'cannot hold this constant exactly'],
    ['@g = global [2 x i8] ▶[i8 1]', 'needs 2 elements'],
    ['@g = global ▶%T zeroinitializer', 'the type %T is not defined'],
    ['@g = global i8 0\n▶@g = global i8 1', '@g is defined twice'],
    ['@g = global [1 x i8] c▶"a', 'never closed'],
    ['@g = global i8 0, align ▶3', 'power of two'],
    ['@g = global i8 0, ▶comdat($c)', 'the comdat $c is not defined'],
    ['target datalayout = ▶"e-q"', "'q'"],
    ['!0 = !{▶!1}', '!1 is not defined'],
    [returning('%y = ▶frob i32 %x'), "'frob' is not an instruction"],
    [returning('%y = add i32 %x, ▶%z'), '%z is not defined'],
    [returning('%y = add i64 ▶%x, 1'), '%x has type i32, but i64 is expected'],
    [returning('%y = add i32 %x ▶1'), "expected ','"],
    [returning('%y = add i32 %x,▶'), 'expected a value'],
    [returning('▶%x = add i32 1, 1'), '%x is defined twice'],
    [returning('▶%0 = add i32 1, 1'), '%0 is already taken'],
    [returning('▶%y = store i32 1, ptr %p'), 'no result to name'],
    [returning('%y = icmp ▶oeq i32 %x, 1'), 'a predicate of icmp'],
    [returning('call void ▶@missing()'), '@missing is not defined'],
    [returning('▶%é = add i32 1, 1'), 'must be quoted'],
    [inFunction('  %y = add i32 1, 1').replace('}', '▶}'), 'must end with a terminator'],
    ['define void @f() {\n  ret void▶\n', "lacks its closing '}'"],
  ])('%j', expectFault);
});

describe('the verifier refuses, at its place,', () => {
  it.each([
    [returning('▶%y = fadd i32 %x, %x'), 'fadd cannot work on i32'],
    [returning('▶%y = zext i32 %x to i8'), 'zext cannot turn i32 into i8'],
    [returning('▶%y = bitcast <2 x i8> %v to i32'), 'bitcast cannot turn'],
    [returning('▶%y = and nsw i32 %x, 1'), 'cannot be nsw'],
    [returning('▶%y = load i32, i32 %x'), 'a pointer is needed'],
    [returning('▶%y = select i32 %x, i32 1, i32 2'), 'cannot select'],
    [returning('▶%y = insertelement <2 x i8> %v, i32 %x, i32 0'), 'the element has type i32'],
    [returning('▶%y = shufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 4>'), 'out of range'],
    [returning('▶call void (i8) %p()'), 'takes 1 arguments'],
    [returning('▶%y = add i32 %y, 1'), '%y does not dominate this use'],
    [`%T = type opaque\n${returning('▶%y = alloca %T')}`, 'has no size'],
    [inFunction('  ▶ret i8 0'), 'the returned value has type i8'],
    [inFunction('a:\n  ▶br label %a'), 'the entry block'],
    [inFunction('  ▶switch i32 %x, label %b [i32 1, label %b i32 1, label %b]\nb:\n  ret i32 0'), 'two cases'],
    [
      inFunction('  br i1 %c, label %a, label %b\na:\n  %y = add i32 1, 1\n  br label %b\nb:\n  ▶ret i32 %y'),
      '%y does not dominate',
    ],
    [
      inFunction('e:\n  br i1 %c, label %a, label %b\na:\n  br label %b\nb:\n  ▶%y = phi i32 [1, %e]\n  ret i32 %y'),
      'no value for the predecessor %a',
    ],
    [inFunction('e:\n  br label %b\nb:\n  ▶%y = phi i32 [1, %e], [2, %b]\n  ret i32 %y'), 'no predecessor'],
    [
      inFunction('e:\n  br label %b\nb:\n  %z = add i32 1, 1\n  ▶%y = phi i32 [1, %e]\n  ret i32 %y'),
      'at the start of its block',
    ],
  ])('%j', expectFault);

  it('but lets unreachable code use any value', () => {
    const text = inFunction('  ret i32 0\ndead:\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  br label %dead');
    expect(throughLibrary(text)).toContain('%a = add i32 %b, 1');
  });
});

it('counts lines and columns alike with CRLF and a byte-order mark', () => {
  const text = Buffer.from(`\ufeff${returning('%y = frob').replaceAll('\n', '\r\n')}`);
  expect(() => throughLibrary(text, 'a.ll')).toThrow(
    "a.ll:2:8: error: 'frob' is not an instruction\n  %y = frob\n       ^",
  );
});

it('shows only the part of a very long line that holds the fault', () => {
  const text = `@g = global [9001 x i8] [${'i8 1, '.repeat(9000)}i9 2]`;
  expect(() => parseModule(text)).toThrow(/^<input>:1:54026: error: [^\n]*\n.{80}i9 2\]\n {80}\^$/);
});

it('names bitcode for what it is', () => {
  expect(() => parseModule(assemble('', 19) as Buffer, 'a.bc')).toThrow('a.bc: error: this is bitcode');
});

describe('limits', () => {
  const nestings = {
    arrays: (depth: number) => `@g = external global ${'[1 x '.repeat(depth)}i8${']'.repeat(depth)}`,
    structs: (depth: number) => `@g = external global ${'{'.repeat(depth)}i8${'}'.repeat(depth)}`,
    pointers: (depth: number) => `@g = external global i8${'*'.repeat(depth)}`,
    expressions: (depth: number) =>
      `@g = global ptr ${'getelementptr (i8, ptr '.repeat(depth)}@g${', i8 1)'.repeat(depth)}`,
    metadata: (depth: number) => `!0 = ${'!{'.repeat(depth)}${'}'.repeat(depth)}`,
  };

  it.each(Object.keys(nestings))('nested %s are read up to the limit and refused beyond it', async (kind) => {
    expect(throughLibrary(nestings[kind](limits.nesting - 2)).length).toBeGreaterThan(limits.nesting);
    await expect(throughPipeline(nestings[kind](200_000))).rejects.toThrow(`the limit of ${limits.nesting} levels`);
  });

  it.each([
    [`@g = external global i${limits.integerBits + 1}`, `${limits.integerBits} bits`],
    [`@g = external global <${limits.vectorLanes + 1} x i8>`, `the limit of ${limits.vectorLanes}`],
    [`!${limits.number + 1} = !{}`, `the limit of ${limits.number}`],
  ])('%s is refused', (text, limit) => {
    expect(() => parseModule(text)).toThrow(limit);
  });

  it('a module that is too large is refused unread', () => {
    expect(() => parseModule(new Uint8Array(limits.sourceBytes + 1))).toThrow('larger than the limit of 500 MiB');
  });

  it('chains by name or number have no limit', async () => {
    const count = 30_000;
    const chain = (link: (at: number) => string) => Array.from({ length: count }, (_, at) => link(at)).join('\n');
    const nodes = `${chain((at) => `!${at} = !{!${at + 1}}`)}\n!${count} = !{}`;
    const blocks = `${chain((at) => `b${at}:\n  br label %b${at + 1}`)}\nb${count}:\n  ret void, !note !0`;
    expect(await throughPipeline(`define void @f() {\n${blocks}\n}\n${nodes}\n`)).toContain(
      `b${count}:\n  ret void, !note !0`,
    );
  });
});

it('damaged IR is read, or refused with a place, the same by the library and the pipeline', async () => {
  const seeds = [readFileSync(sample('syntax.ll'), 'utf8'), fromClang(14, sample('features.c'), ['-O1'])];
  const verdicts = [];
  for (let seed = 1; seed <= 400; seed++) {
    verdicts.push({ seed, ...(await judge(damage(seeds[seed % 4 === 0 ? 1 : 0], new Random(seed)))) });
  }
  expect(verdicts.filter(({ fault }) => fault)).toEqual([]);
  const accepted = verdicts.filter(({ isAccepted }) => isAccepted).length;
  expect(Math.min(accepted, verdicts.length - accepted)).toBeGreaterThan(40);
});
