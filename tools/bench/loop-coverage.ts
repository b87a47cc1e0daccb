/**
 * Which loops of LLVM's regression files `loop-vectorize` and `tail-predication` take, beside LLVM 22's own passes.
 *
 *   npx tsx tools/bench/loop-coverage.ts [--misses]
 */
import { readFileSync } from 'node:fs';
import { type Pass, runPassOnText } from '@defuse/ir';
import { loopVectorize } from '@defuse/loop-vectorize';
import { tailPredication } from '@defuse/tail-predication';
import { hasLlvmTests, type LlvmTestFile, llvmTestFiles, run, runOk } from '@defuse/testing';
import { figure, printTable } from './support/table';

/** Loops by function. */
type Counts = Map<string, number>;

export interface Coverage {
  /** The loops that LLVM takes, and how many of them we do. */
  peer: number;
  both: number;
  /** The loops that only we take. */
  extra: number;
  readonly misses: string[];
}

function tally(names: Iterable<string>): Counts {
  const counts: Counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** Without the last option a forced width lets LLVM reorder strict floating point. A file that it cannot read counts none. */
function vectorizedByLlvm({ path }: LlvmTestFile): Counts {
  const forced = ['-force-vector-width=4', '-force-vector-interleave=1', '-hints-allow-reordering=false'];
  const { stdout: remarks } = run('opt-22', [
    '-passes=loop-vectorize',
    ...forced,
    '-disable-output',
    '-pass-remarks-output=-',
    path,
  ]);
  return tally(
    [...remarks.matchAll(/^Name: +Vectorized\n(?:DebugLoc:[^}]*}\n)?Function: +'?([^'\n]+)/gm)].map(
      (match) => match[1],
    ),
  );
}

/** The blocks that call `get.active.lane.mask`, as the names of their functions. */
function maskedBlocks(text: string): Counts {
  const functions = text.replace(/;.*/g, '').matchAll(/^ *define [^@]*@([\w.$]+)([^]*?)^ *}/gm);
  return tally(
    [...functions].flatMap(([, name, body]) =>
      body
        .split(/^ *[\w.]+:/m)
        .filter((block) => block.includes('active.lane.mask.v'))
        .map(() => name),
    ),
  );
}

/** `opt` predicates only loops that carry hardware-loop intrinsics already. `llc` adds them first. */
function predicatedByLlvm({ path }: LlvmTestFile): Counts {
  const before = maskedBlocks(readFileSync(path, 'utf8'));
  if (before.size === 0) return before;
  const target = ['-mtriple=thumbv8.1m.main', '-mattr=+mve.fp,+lob', '-tail-predication=enabled', '-o', '-', path];
  const outputs = [
    runOk('opt-22', ['-mve-tail-predication', '-S', ...target]),
    runOk('llc-22', ['-stop-after=mve-tail-predication', ...target]),
  ];
  const after = outputs.map(maskedBlocks);
  return new Map(
    [...before].map(([name, count]) => [name, count - Math.min(...after.map((left) => left.get(name) ?? 0))]),
  );
}

/** Throws where LLVM's verifier rejects our output. */
function measure(
  files: readonly LlvmTestFile[],
  pass: Pass,
  parameters: Record<string, number>,
  peer: (file: LlvmTestFile) => Counts,
): Coverage {
  const coverage: Coverage = { peer: 0, both: 0, extra: 0, misses: [] };
  for (const file of files) {
    const { text, remarks, changed } = runPassOnText(pass, readFileSync(file.path, 'utf8'), parameters);
    const verified = changed.length > 0 && run(`llvm-as-${file.llvm}`, ['-o', '/dev/null'], { input: text });
    if (verified && verified.status !== 0) throw new Error(`${file.name}: ${verified.stderr}`);
    const ours = tally(remarks.filter(({ kind }) => kind === 'applied').map(({ functionName }) => functionName));
    const theirs = peer(file);
    for (const name of new Set([...ours.keys(), ...theirs.keys()])) {
      const [our, their] = [ours.get(name) ?? 0, theirs.get(name) ?? 0];
      coverage.peer += their;
      coverage.both += Math.min(our, their);
      coverage.extra += Math.max(0, our - their);
      const reasons = remarks
        .filter(({ functionName, kind }) => functionName === name && kind === 'missed')
        .map(({ message }) => message);
      if (our < their) coverage.misses.push(`${file.name} @${name}: ${reasons.join('; ')}`);
    }
  }
  return coverage;
}

export function vectorizerCoverage(files = llvmTestFiles('loop-vectorize')): Coverage {
  return measure(files, loopVectorize, { width: 4, interleave: 1 }, vectorizedByLlvm);
}

export function predicationCoverage(): Coverage {
  return measure(llvmTestFiles('mve'), tailPredication, {}, predicatedByLlvm);
}

if (require.main === module) {
  if (!hasLlvmTests) throw new Error("LLVM's regression files are not beside the project");
  const rows = { 'loop-vectorize<width=4>': vectorizerCoverage(), 'tail-predication': predicationCoverage() };
  printTable(
    ['Pass', 'Loops that LLVM 22 takes', 'Of those, we take', 'Share', 'Only we take'],
    Object.entries(rows).map(([name, { peer, both, extra }]) => [
      `\`${name}\``,
      `${peer}`,
      `${both}`,
      `${figure((100 * both) / peer)}%`,
      `${extra}`,
    ]),
  );
  if (process.argv.includes('--misses'))
    console.log(
      Object.values(rows)
        .flatMap(({ misses }) => misses)
        .join('\n'),
    );
}
