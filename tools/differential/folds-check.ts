/** Runs the fold passes on a module, and has LLVM's verifier and the refinement checker judge what they give. */
import { checkRefinement } from '@defuse/interpreter';
import { type IrFunction, parseModule, type Pass, printFunction, runPassOnText } from '@defuse/ir';
import { scalarFolds } from '@defuse/scalar-folds';
import { Random, run } from '@defuse/testing';
import { vectorCombine } from '@defuse/vector-combine';
import { vectorFolds } from '@defuse/vector-folds';
import { randomVectorModule, targets } from './folds-programs';
import { randomSwitchModule } from './folds-switches';

const functionsPerModule = 250;

export const foldPasses: readonly Pass[] = [vectorFolds, vectorCombine, scalarFolds];

export class FoldChecker {
  readonly faults: string[] = [];
  /** How often each fold fired. */
  readonly fired = new Map<string, number>();
  /** The changed functions that the checker could not run, with the reason. */
  readonly notRun: string[] = [];
  checked = 0;

  constructor(
    private readonly inputs: number,
    private readonly passes = foldPasses,
  ) {}

  /** `llvm` is the release whose verifier reads the module. */
  check(name: string, text: string, llvm: number): void {
    for (const pass of this.passes) {
      const place = `${pass.name} on ${name}`;
      try {
        this.checkPass(pass, place, text, llvm);
      } catch (error) {
        this.faults.push(`${place}: ${(error as Error).stack}`);
      }
    }
  }

  /** `count` vector functions, shared among the targets, and a tenth as many that branch. */
  checkRandom(seed: number, count: number): void {
    const random = new Random(seed);
    const batchSize = Math.min(functionsPerModule, Math.ceil(count / targets.length));
    for (let batch = 0; batch * batchSize < count; batch++) {
      const target = targets[batch % targets.length];
      this.check(`seed ${seed}, batch ${batch} (${target.triple})`, randomVectorModule(random, batchSize, target), 19);
    }
    this.check(`seed ${seed}, switches`, randomSwitchModule(random, Math.ceil(count / 10)), 19);
  }

  private checkPass(pass: Pass, place: string, text: string, llvm: number): void {
    const result = runPassOnText(pass, text);
    if (result.changed.length === 0) return;
    const verified = run(`llvm-as-${llvm}`, ['--disable-output'], { input: result.text });
    if (verified.status !== 0) this.faults.push(`${place}: ${verified.stderr}`);
    const original = parseModule(text);
    const story = (fn: IrFunction): string => {
      const applied = result.remarks.filter(({ functionName, kind }) => functionName === fn.name && kind === 'applied');
      const steps = applied
        .slice(0, 40)
        .map(({ message }) => `  ${message}`)
        .join('\n');
      return `${printFunction(original.getFunction(fn.name) as IrFunction)}${steps}\n${printFunction(fn)}`;
    };
    for (const { kind, message, functionName } of result.remarks) {
      const [fold] = message.split(':');
      if (kind === 'applied') this.fired.set(fold, (this.fired.get(fold) ?? 0) + 1);
      if (fold === 'stopped early')
        this.faults.push(`${place}: ${message}\n${story(result.module.getFunction(functionName) as IrFunction)}`);
    }
    const changed = new Set(result.changed);
    result.module.definedFunctions.forEach((fn, index) => {
      if (!changed.has(fn.name)) return;
      const outcome = checkRefinement(original.definedFunctions[index], fn, { inputs: this.inputs, maxSteps: 30_000 });
      if (outcome.verdict === 'passed') this.checked++;
      else if (outcome.verdict === 'could-not-run') this.notRun.push(`${place}, @${fn.name}: ${outcome.reason}`);
      else this.faults.push(`${place}: ${outcome.counterExample}\n${story(fn)}`);
    });
  }
}
