/**
 * Runs every case of a value used after the loop, before and after vectorization, in the interpreter and natively: at
 * widths 1 to 16, interleave counts 1 to 4, and with and without tail folding.
 *
 *   npx tsx tools/differential/loops-exit-values.ts
 */
import { parseModule, runPassOnText } from '@defuse/ir';
import { loopVectorize } from '@defuse/loop-vectorize';
import { removeScratchFolders } from '@defuse/testing';
import { printTable } from '../bench/support/table';
import { type Call, compareInterpreted, compareNatively, pageBytes, type Trial, type Verdict } from './loops/execution';
import { exitCases } from './loops/exit-cases';

export interface Shape {
  readonly width: number;
  readonly interleave: number;
  readonly 'fold-tail': boolean;
}

const upTo = (last: number): number[] => Array.from({ length: last }, (_, index) => index + 1);

export const allShapes: readonly Shape[] = upTo(16)
  .flatMap((width) =>
    upTo(4).flatMap((interleave) => [false, true].map((folds) => ({ width, interleave, 'fold-tail': folds }))),
  )
  .filter(({ width, interleave }) => width * interleave > 1);

function callsFor(name: string, { width, interleave }: Shape): Call[] {
  const multiples = [...upTo(interleave + 1), 2 * interleave].map((count) => count * width);
  const limits = name.includes('8-bit') ? [126, 127, 128, 254, 255, 256] : [];
  const counts = new Set([0, 1, ...multiples.flatMap((multiple) => [multiple - 1, multiple, multiple + 1]), ...limits]);
  const call = (a: number, b: number, n: number): Call => ({ offsets: [a, b, 0], n, x: 5 });
  const beforeUnmappedPage = (n: number): number => pageBytes - 4 * (name === 'a constant count' ? 16 : n);
  const n = width * interleave + 1;
  return [
    ...[...counts].map((count) => call(beforeUnmappedPage(count), beforeUnmappedPage(count), count)),
    call(beforeUnmappedPage(n), 0, n),
    call(0, beforeUnmappedPage(n), n),
    ...[...new Set([-1, 1, width - 1, width])].map((distance) => call(1024 + 4 * distance, 1024, n)),
  ];
}

export function compareExitValues(name: string, shapes: readonly Shape[]): { interpreted: Verdict; native: Verdict } {
  const [interpreted, native]: Verdict[] = [0, 1].map(() => ({ compared: 0, failures: [] }));
  const before = parseModule(exitCases[name]).getFunction('f')!;
  const trials = shapes.map((shape): Trial => {
    const title = `${name} ${JSON.stringify(shape)}`;
    const { module, remarks } = runPassOnText(loopVectorize, exitCases[name], shape);
    const wanted = ` vectorized: width ${shape.width}, interleave ${shape.interleave}${shape['fold-tail'] ? ', tail folded' : ''}`;
    for (const { message } of remarks) if (!message.includes(wanted)) interpreted.failures.push(`${title}: ${message}`);
    return { title, before, after: module.getFunction('f')!, calls: callsFor(name, shape) };
  });
  for (const trial of trials) compareInterpreted(trial, interpreted);
  compareNatively(trials, native);
  removeScratchFolders();
  return { interpreted, native };
}

if (require.main === module) {
  const rows = Object.keys(exitCases).map((name) => {
    const { interpreted, native } = compareExitValues(name, allShapes);
    const failures = [...interpreted.failures, ...native.failures];
    for (const failure of failures) console.log(failure);
    if (failures.length > 0) process.exitCode = 1;
    return [name, ...[allShapes.length, interpreted.compared, native.compared, failures.length].map(String)];
  });
  printTable(['Value used after the loop', 'Shapes', 'Interpreted calls', 'Native calls', 'Wrong results'], rows);
}
