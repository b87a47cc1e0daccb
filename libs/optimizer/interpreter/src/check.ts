/** Tests whether one function refines another, by running both on edge and seeded random inputs. */
import {
  CallInst,
  ConstantInt,
  type IrFunction,
  LoadInst,
  pointerType,
  StoreInst,
  type Type,
  withScalar,
} from '@defuse/ir';
import { Choices } from './choices';
import { type Difference, firstDifference } from './compare';
import { describeShaped } from './describe';
import { Entropy } from './entropy';
import { type Example, ExampleEntropy } from './example';
import { rewrittenLibraryCall } from './library-calls';
import { Globals, Program } from './program';
import { type Landmarks, landmarksOf, Sampler, type Style } from './samples';
import { Scenario, type ScenarioPlan } from './scenario';
import { Stop } from './stops';
import { Trace } from './trace';

export interface CheckOptions {
  /** How many inputs to compare. By default 64, and up to 400 for a short function. Skipped inputs do not count. */
  readonly inputs?: number;
  /** The default is 1. */
  readonly seed?: number;
  /** For scalable vectors. By default 1, 2 and 4 take turns, as far as `vscale_range` allows. */
  readonly vscale?: number;
  /** Roughly, the instructions that the original may run for one input. The default is 300,000. */
  readonly maxSteps?: number;
}

export type CheckResult =
  /** `inputs` is at least 1. `skipped` counts the inputs that allowed no verdict. */
  | { readonly verdict: 'passed'; readonly inputs: number; readonly skipped: number }
  /** Lines to print: what differs, the input, and what each function does. */
  | { readonly verdict: 'counter-example'; readonly counterExample: string }
  | { readonly verdict: 'could-not-run'; readonly reason: string };

/** The styles of the arguments and of memory. Small arguments come most often, since they bound loops and index memory. */
const rota: readonly (readonly [Style, Style])[] = [
  ['small', 'small'],
  ['edge', 'edge'],
  ['tiny', 'tiny'],
  ['random', 'random'],
  ['small', 'random'],
  ['nearby', 'nearby'],
  ['signed', 'signed'],
  ['mixed', 'mixed'],
  ['small', 'mixed'],
  ['edge', 'small'],
  ['small', 'tiny'],
];
const modestRota = rota.filter(([style]) => style === 'small' || style === 'tiny');

const attemptsPerInput = 6;
const replays = 64;
const mostValuesShown = 24;

/** These promise that certain accesses never overlap, which invented overlaps would break. */
const independenceMetadata = ['alias.scope', 'llvm.access.group', 'llvm.mem.parallel_loop_access'];

function vscalesOf(before: IrFunction, after: IrFunction): number[] {
  const isScalable = ({ type }: { type: Type }): boolean => String(type).includes('vscale');
  const usesVscale = [before, after].some((fn) =>
    fn.instructions.some(
      (one) =>
        isScalable(one) || one.operands.some(isScalable) || (one instanceof CallInst && one.isIntrinsic('llvm.vscale')),
    ),
  );
  if (!usesVscale) return [1];
  const [least = 1, greatest = least] = (before.attributeValue('vscale_range') ?? '1,0').split(',').map(Number);
  return [least, 2 * least, 4 * least].filter((vscale) => greatest === 0 || vscale <= greatest);
}

/** The alignments that the function's accesses claim, in rising order. */
function alignmentsOf(fn: IrFunction): number[] {
  const claimed = fn.instructions.flatMap((access) => {
    if (access instanceof LoadInst || access instanceof StoreInst) {
      return access.align ?? fn.module.dataLayout.abiAlign((access instanceof LoadInst ? access : access.value).type);
    }
    if (!(access instanceof CallInst) || !access.intrinsicName?.startsWith('llvm.masked.')) return [];
    return access.args.flatMap((argument) => (argument instanceof ConstantInt ? Number(argument.value) || 1 : []));
  });
  return claimed.length > 0 ? [...new Set(claimed)].sort((a, b) => a - b) : [16];
}

/** Without what pointers point to, so that the two functions may be of different dialects. */
function signatureOf({ returnType, args }: IrFunction): string {
  const spell = (type: Type): string =>
    type.scalar.kind === 'pointer'
      ? String(withScalar(type, pointerType(undefined, type.scalar.addressSpace)))
      : String(type);
  return [returnType, ...args.map(({ type }) => type)].map(spell).join();
}

class Checker {
  private readonly programs: readonly (readonly [Program, Program])[];
  private readonly landmarks: Landmarks;
  private readonly alignments: readonly number[];
  private readonly mayOverlap: boolean;
  private readonly entropy: Entropy;
  private readonly libraryGuess: string | undefined;
  /** Why inputs were skipped, by kind, each with a count and a first example. */
  private readonly skips = new Map<string, { count: number; readonly reason: () => string }>();
  private longRuns = 0;
  private longestRun = 0;
  private compared = 0;
  /** A difference that might be a fault, on an input that could not settle it. */
  private doubt: string | undefined;

  constructor(
    private readonly before: IrFunction,
    private readonly after: IrFunction,
    private readonly options: CheckOptions,
  ) {
    const globals = new Globals([before.module, after.module]);
    this.programs = (options.vscale ? [options.vscale] : vscalesOf(before, after)).map((vscale) => [
      new Program(before.module, globals, vscale),
      new Program(after.module, globals, vscale),
    ]);
    this.landmarks = landmarksOf([before, after]);
    this.alignments = alignmentsOf(before);
    this.mayOverlap = !before.instructions.some((one) => independenceMetadata.some((kind) => one.getMetadata(kind)));
    const libraryFunction = rewrittenLibraryCall(before, after);
    this.libraryGuess = libraryFunction && `what @${libraryFunction} does`;
    this.entropy = new Entropy(options.seed ?? 1);
  }

  check(): CheckResult {
    const { inputs = 64, maxSteps = 300_000 } = this.options;
    let [attempt, stepsLeft] = [0, 4 * maxSteps];
    const isCheap = (): boolean =>
      this.options.inputs === undefined && attempt < 400 && 4 * maxSteps - stepsLeft < 4000;
    for (; (attempt < inputs * attemptsPerInput && this.compared < inputs && stepsLeft > 0) || isCheap(); attempt++) {
      const [original, changed] = this.programs[attempt % this.programs.length];
      const scenario = new Scenario(this.plan(attempt, original), this.before);
      // Once some input has ended quickly, one that runs long is most likely a huge count, and is not worth the wait.
      const limit =
        this.compared > 0
          ? Math.min(maxSteps, Math.max(maxSteps / (32 << Math.min(3, this.longRuns)), 2 * this.longestRun))
          : maxSteps;
      const covering = new Trace(scenario, original, this.before, new Choices(), limit);
      stepsLeft -= covering.steps;
      const { stop } = covering;
      if (stop && stop.kind !== 'exited') {
        if (stop.kind === 'out-of-steps') this.longRuns++;
        this.skip(stop.kind, () =>
          stop.kind === 'undefined-behaviour' ? `the original is undefined on the inputs tried: ${stop}` : String(stop),
        );
        continue;
      }
      this.longestRun = Math.max(this.longestRun, covering.steps);
      scenario.tightenBuffers();
      const witness = new Trace(
        scenario,
        changed,
        this.after,
        new Choices(new Entropy(this.entropy.word())),
        64 * covering.steps + maxSteps,
      );
      const difference = this.judge(scenario, covering, witness);
      if (difference) return { verdict: 'counter-example', counterExample: this.describe(scenario, difference) };
      if (this.doubt) break;
    }
    if (this.compared > 0 && !this.doubt)
      return { verdict: 'passed', inputs: this.compared, skipped: attempt - this.compared };
    const commonest = this.skips.get('unsupported') ?? [...this.skips.values()].sort((a, b) => b.count - a.count).at(0);
    return { verdict: 'could-not-run', reason: this.doubt ?? commonest?.reason() ?? 'no input was tried' };
  }

  /** The new function makes its own choices, so it is run several times. */
  replay(example: Example): string | undefined {
    const [programs] = this.programs;
    const plan = { ...this.plan(0, programs[0]), usesInitialisers: false };
    const scenario = new Scenario(plan, this.before, { example, programs });
    const { maxSteps = 300_000 } = this.options;
    const covering = new Trace(scenario, programs[0], this.before, new Choices(), maxSteps);
    if ((covering.stop && covering.stop.kind !== 'exited') || (scenario.hasOverlap && !this.mayOverlap))
      return undefined;
    for (let attempt = 0; attempt < replays && !this.doubt; attempt++) {
      const choices = new Choices(new ExampleEntropy(this.entropy.word(), example.choices), true);
      const difference = this.judge(
        scenario,
        covering,
        new Trace(scenario, programs[1], this.after, choices, maxSteps),
      );
      if (difference) return this.describe(scenario, difference);
    }
    return undefined;
  }

  private skip(kind: string, reason: () => string): void {
    const skip = this.skips.get(kind) ?? { count: 0, reason };
    skip.count++;
    this.skips.set(kind, skip);
  }

  private plan(attempt: number, program: Program): ScenarioPlan {
    const { entropy, landmarks, alignments } = this;
    const styles = this.longRuns >= 4 && attempt % 3 !== 0 ? modestRota : rota;
    const [argumentStyle, memoryStyle] = styles[attempt % styles.length];
    const isHostile = attempt % 4 === 3;
    return {
      seed: entropy.word(),
      shapes: program.shapes,
      argumentSampler: new Sampler(argumentStyle, landmarks, isHostile),
      memorySampler: new Sampler(memoryStyle, landmarks, isHostile && entropy.oneIn(2)),
      align: entropy.oneIn(4) ? 64 : entropy.oneIn(4) ? entropy.among(alignments) : alignments[alignments.length - 1],
      overlapStep: this.mayOverlap && entropy.below(5) < 2 ? entropy.among(alignments) : undefined,
      allowsNull: entropy.oneIn(8),
      usesInitialisers: attempt % 5 === 0,
    };
  }

  /** Returns a difference only where it is certainly a fault. */
  private judge(scenario: Scenario, covering: Trace, witness: Trace): Difference | undefined {
    const { stop } = witness;
    const isFinished = !stop || stop.kind === 'exited' || stop.kind === 'undefined-behaviour';
    const difference = isFinished ? firstDifference(scenario, covering, witness) : undefined;
    const guess = covering.choices.guess ?? witness.choices.guess ?? this.libraryGuess;
    if (isFinished && !difference) this.compared++;
    else if (covering.choices.relaxed && (covering.choices.rounded || witness.choices.rounded)) {
      this.skip(
        'rounding',
        () => 'the results differ, but fast-math flags allow another rounding on every input tried',
      );
    } else if (!isFinished) this.doubt = `in the new function, ${stop}`;
    else if (covering.choices.breaksAccessTypes)
      this.skip('types', () => 'the inputs tried break the promises of !tbaa');
    else if (guess) this.doubt = `${difference?.summary}, but that may depend on ${guess}`;
    else return difference;
    return undefined;
  }

  private describe(scenario: Scenario, { summary, before, after }: Difference): string {
    const lines = scenario.args.map(
      (argument, index) => `%${this.before.args[index].name || index} = ${describeShaped(argument)}`,
    );
    const { vscale } = scenario.plan.shapes;
    if (this.programs.length > 1 || vscale !== 1) lines.push(`vscale = ${vscale}`);
    for (const { name, invented } of scenario.contents.values()) {
      const shown = invented
        .slice(0, mostValuesShown)
        .sort((a, b) => a.offset - b.offset)
        .map((value) => `[${value.offset}] ${describeShaped(value)}`);
      if (shown.length > 0)
        lines.push(`${name} holds ${shown.join(', ')}${invented.length > shown.length ? ', ...' : ''}`);
    }
    for (const [question, answer] of scenario.answers) lines.push(`${question} gives ${describeShaped(answer)}`);
    return [summary, ...lines.map((line) => `  with ${line}`), `  before: ${before}`, `  after:  ${after}`].join('\n');
  }
}

/**
 * The functions may belong to different modules, whose globals are matched by name.
 * A counter-example is a proof that `after` is wrong. A pass is evidence, and no proof, that it is right.
 */
export function checkRefinement(before: IrFunction, after: IrFunction, options: CheckOptions = {}): CheckResult {
  if (before.isDeclaration || after.isDeclaration) return { verdict: 'could-not-run', reason: 'it has no body' };
  if (signatureOf(before) !== signatureOf(after)) {
    return {
      verdict: 'could-not-run',
      reason: `its type changed from ${before.functionType} to ${after.functionType}`,
    };
  }
  try {
    return new Checker(before, after, options).check();
  } catch (stop) {
    if (stop instanceof Stop) return { verdict: 'could-not-run', reason: String(stop) };
    throw stop;
  }
}

/** The counter-example as `checkRefinement` spells one, if the functions are seen to differ on this input. */
export function replayExample(before: IrFunction, after: IrFunction, example: Example): string | undefined {
  try {
    return new Checker(before, after, {}).replay(example);
  } catch (stop) {
    if (stop instanceof Stop) return undefined;
    throw stop;
  }
}
