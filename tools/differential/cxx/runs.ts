/** What the two fuzzers of generated C++ share: their flags, their seeds and their report. */
import { removeScratchFolders, type Random } from '@defuse/testing';

export interface Summary {
  readonly ways: Record<string, number>;
  readonly failures: string[];
}

const EDITS_PER_PROGRAM = 25;
const LEVELS = [
  ['-O2'],
  ['-O2', '-g'],
  ['-O2', '-g'],
  ['-O0', '-g'],
  ['-O0'],
  ['-O0', '-g', '-fstandalone-debug'],
  ['-O1', '-gline-tables-only'],
];

export function flagsOf(random: Random, hasExceptions: boolean): string[] {
  const [level, dialect] = [random.pick(LEVELS), random.pick(['-std=c++17', '-std=c++20'])];
  return [dialect, ...level, ...random.pick([[], ['-Wall']]), ...(hasExceptions ? [] : ['-fno-exceptions'])];
}

export function countWay({ ways }: Summary, way: string): void {
  const general = way.replace(/\b_+[A-Za-z][\w$.]*|\d+/g, '…');
  ways[general] = (ways[general] ?? 0) + 1;
}

export async function runPrograms(
  editProgram: (seed: number, count: number, summary: Summary) => Promise<void>,
  firstSeed: number,
  count: number,
): Promise<Summary> {
  const summary: Summary = { ways: {}, failures: [] };
  for (let done = 0, seed = firstSeed; done < count; done += EDITS_PER_PROGRAM, seed++)
    await editProgram(seed, Math.min(EDITS_PER_PROGRAM, count - done), summary);
  return summary;
}

/** Takes the first seed and the count from the command line. */
export async function report(compare: (firstSeed: number, count: number) => Promise<Summary>): Promise<void> {
  const [firstSeed = 0, count = 1000] = process.argv.slice(2).map(Number);
  const { ways, failures } = await compare(firstSeed, count);
  for (const [way, times] of Object.entries(ways).sort(([, left], [, right]) => right - left))
    console.log(`${times} × ${way}`);
  for (const failure of failures) console.log(failure);
  console.log(`${count} edits, ${failures.length} differences`);
  if (failures.length === 0) removeScratchFolders();
  else process.exitCode = 1;
}
