/** Runs functions `i64 (ptr a, ptr b, ptr c, i64 n, i64 x)` before and after vectorization, interpreted and natively. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Output, runFunction, type RunResult } from '@defuse/interpreter';
import { arrayType, i8, type IrFunction, printFunction } from '@defuse/ir';
import { run, runOk, scratchFolder } from '@defuse/testing';

/** The three arrays lie in one page, so anything past either end of it faults. */
export const pageBytes = 4096;

export interface Call {
  readonly offsets: readonly [number, number, number];
  readonly n: number;
  readonly x: number;
}

export interface Trial {
  /** Enough to reproduce it. */
  readonly title: string;
  readonly before: IrFunction;
  readonly after: IrFunction;
  readonly calls: readonly Call[];
}

/** The same bytes as the native driver's. */
let state = 1;
const initialMemory = Uint8Array.from(
  { length: pageBytes },
  () => (state = Math.imul(state, 1664525) + 1013904223) >>> 24,
);

interface Outcome {
  readonly memory: Uint8Array;
  readonly result: RunResult;
}

function interpret(fn: IrFunction, { offsets, n, x }: Call): Outcome {
  const memory = initialMemory.slice();
  return {
    memory,
    result: runFunction(fn, [...offsets.map((offset) => memory.subarray(offset)), n, x], { maxSteps: 60_000 }),
  };
}

const originals = new WeakMap<IrFunction, Map<string, Outcome>>();

function interpretOriginal(fn: IrFunction, call: Call): Outcome {
  if (!originals.has(fn)) originals.set(fn, new Map());
  const [outcomes, key] = [originals.get(fn)!, JSON.stringify(call)];
  if (!outcomes.has(key)) outcomes.set(key, interpret(fn, call));
  return outcomes.get(key)!;
}

function difference(expected: Outcome, actual: Outcome): string | undefined {
  const [before, after] = [expected.result, actual.result];
  if (before.outcome !== 'returned') return undefined;
  if (after.outcome !== 'returned') return after.reason;
  // The interpreter loses track of a NaN that `minnum` gave and takes again. The native run compares those calls.
  const isKnown = before.value !== 'poison' && before.value !== 'undef';
  if (isKnown && before.value !== after.value) return `returns ${after.value}, not ${before.value}`;
  if (Buffer.compare(expected.memory, actual.memory) === 0) return undefined;
  const wrong = expected.memory.findIndex(
    (byte, at) => byte !== actual.memory[at] && before.read(expected.memory, i8, at) !== 'poison',
  );
  return wrong < 0 ? undefined : `leaves byte ${wrong} different`;
}

export interface Verdict {
  /** How many calls were compared. One for which the original is undefined is not. */
  compared: number;
  readonly failures: string[];
}

export function compareInterpreted({ title, before, after, calls }: Trial, verdict: Verdict): void {
  for (const call of calls) {
    const expected = interpretOriginal(before, call);
    if (expected.result.outcome !== 'returned') continue;
    verdict.compared++;
    const failure = difference(expected, interpret(after, call));
    if (failure) return void verdict.failures.push(`${title}, interpreted with ${JSON.stringify(call)}: ${failure}`);
  }
}

const determined = new WeakMap<Outcome, boolean>();

/** The hardware may give anything for poison, so only fully determined outcomes can be compared there. */
function isDetermined(outcome: Outcome): boolean {
  const { result, memory } = outcome;
  if (result.outcome !== 'returned' || result.value === 'poison') return false;
  if (!determined.has(outcome))
    determined.set(outcome, !(result.read(memory, arrayType(i8, pageBytes)) as Output[]).includes('poison'));
  return determined.get(outcome)!;
}

/** Compiles all the trials into one program. */
export function compareNatively(trials: readonly Trial[], verdict: Verdict): void {
  const names = new Map<IrFunction, string>();
  const nameOf = (fn: IrFunction): string => names.get(fn) ?? names.set(fn, `@f${names.size}`).get(fn)!;
  const tables = (['before', 'after'] as const).map(
    (side) =>
      `@${side} = constant [${trials.length} x ptr] [${trials.map((trial) => `ptr ${nameOf(trial[side])}`).join(', ')}]`,
  );
  const intrinsics = [...names.keys()].flatMap(({ module }) =>
    module.functions.filter(({ intrinsicName }) => intrinsicName),
  );
  const declarations = new Set(
    intrinsics.map(
      ({ name, returnType, functionType }) => `declare ${returnType} @${name}(${functionType.parameters.join(', ')})`,
    ),
  );
  const bodies = [...names].map(([fn, name]) =>
    printFunction(fn)
      .replace(`@${fn.name}(`, `${name}(`)
      .replace(/, !(llvm\.loop|prof) !\d+| #\d+| "target-features"="[^"]*"/g, ''),
  );
  const folder = scratchFolder();
  const [source, object, program] = ['trials.ll', 'trials.o', 'trials'].map((name) => join(folder, name));
  writeFileSync(source, [...tables, ...declarations, ...bodies].join('\n'));
  runOk('llc-22', ['-O1', '-mcpu=native', '-relocation-model=pic', '-filetype=obj', source, '-o', object]);
  runOk('clang-19', ['-O1', join(__dirname, 'driver.c'), object, '-o', program]);

  const calls = trials.flatMap((trial, index) =>
    trial.calls.filter((call) => isDetermined(interpretOriginal(trial.before, call))).map((call) => ({ index, call })),
  );
  const input = calls.map(({ index, call }) => [index, ...call.offsets, call.n, call.x].join(' ')).join('\n');
  const { status, stdout } = run(program, [], { input });
  verdict.compared += calls.length;
  for (const number of stdout.match(/\d+/g) ?? []) {
    const { index, call } = calls[Number(number)];
    verdict.failures.push(`${trials[index].title}, run natively with ${JSON.stringify(call)}: differs`);
  }
  if (status !== 0) verdict.failures.push(`the native program ended with status ${status}`);
}
