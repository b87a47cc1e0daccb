import type { Hint, Scope } from '@defuse/graph';
import { decodeSource, entityText, indexModule, type Source, withoutComments } from '@defuse/ir';
import { checkStage, type FunctionCheck } from './check';
import { runFunctionPasses, type StageOutcome } from './function-passes';
import { type ModuleReport, reportOf } from './module-report';
import type { PlacedRemark } from './remarks';
import { digestOf, type PassStage, type Step } from './stage';

export interface StageChange {
  readonly pass: string;
  readonly before: Source;
  readonly after: Source;
  /** The keys of the functions, such as `@f`. */
  readonly changed: readonly string[];
  /** Whether the pass was given the whole module, and not each function alone. */
  readonly seesModule: boolean;
}

export interface OptimiseOptions {
  /** Without one, every function is rebuilt. */
  readonly scope?: Scope;
  /** Defuse's own, which is part of every key. */
  readonly version: string;
  /** Run each changed function before and after each pass. */
  readonly check?: boolean;
  /** Give remarks their places in the source. */
  readonly placesRemarks?: boolean;
  readonly printAfter?: (passName: string, moduleText: string) => void;
  /** Is told of each pass that changed a function. */
  readonly onChange?: (change: StageChange) => void;
}

export interface OptimisedModule {
  readonly text: string;
  /** How many the input defines. */
  readonly functions: number;
  /** The sorted names of those for which any stage missed the cache. */
  readonly rebuilt: string[];
  readonly remarks: PlacedRemark[];
  /** Empty unless `check` was set. */
  readonly checks: FunctionCheck[];
  readonly report: ModuleReport;
}

/** Runs share one thread. They take turns, so that none is timed with the work of another. */
let lastRun: Promise<unknown> = Promise.resolve();

/** A stage that runs a pass on each function of the module that it is given. */
export function functionStage(step: Step): PassStage {
  return {
    name: step.pass.name,
    identity: step.identity,
    plugin: step.plugin?.file,
    step,
    run(text) {
      const running = lastRun.then(async () => {
        const began = performance.now();
        const result = await runFunctionPasses({ text, fileName: '<module>' }, [step], {
          isTrusted: true,
          placesRemarks: true,
        });
        return { text: result.isChanged ? result.text : text, remarks: result.remarks, ms: performance.now() - began };
      });
      lastRun = running.catch(() => undefined);
      return running;
    },
  };
}

function definitionsOf(source: Source): Map<string, { name: string; text: string }> {
  const definitions = indexModule(source).entities.filter((entity) => entity.kind === 'define');
  return new Map(
    definitions.map((entity) => [entity.key, { name: entity.name, text: withoutComments(entityText(entity)) }]),
  );
}

/** Runs each function that a pass changed, before and after. */
export function checkChange(pass: string, before: string, text: string): Promise<FunctionCheck[]> {
  const [given, made] = [before, text].map((each) => definitionsOf({ text: each, fileName: '<module>' }));
  const changed = [...given.keys()].filter((fn) => made.get(fn)?.text !== given.get(fn)?.text);
  return checkStage(pass, before, { text, changed });
}

class Optimisation {
  readonly rebuilt = new Set<string>();
  readonly memos: (readonly [Hint<Buffer>, Buffer])[] = [];
  readonly report: ModuleReport = { texts: new Map(), functions: new Map() };
  remarks: PlacedRemark[] = [];
  checks: FunctionCheck[] = [];
  functions: number | undefined;

  constructor(
    public source: Source,
    private readonly options: OptimiseOptions,
  ) {}

  private async advance(name: string, outcome: StageOutcome, seesModule: boolean): Promise<void> {
    this.options.printAfter?.(name, outcome.text);
    if (this.options.check) this.checks = this.checks.concat(await checkStage(name, this.source.text, outcome));
    const [before, { changed }] = [this.source, outcome];
    this.source = { ...before, text: outcome.text };
    if (changed.length > 0) this.options.onChange?.({ pass: name, before, after: this.source, changed, seesModule });
  }

  async runSteps(steps: readonly Step[]): Promise<void> {
    const { scope, version, check, placesRemarks, printAfter, onChange } = this.options;
    const keepsHistory = check === true || printAfter !== undefined || onChange !== undefined;
    const result = await runFunctionPasses(this.source, steps, {
      scope,
      version,
      keepsHistory,
      placesRemarks,
      report: this.report,
    });
    for (const [position, outcome] of result.history.entries())
      await this.advance(steps[position].pass.name, outcome, false);
    this.source = { ...this.source, text: result.text };
    this.functions ??= result.functions;
    this.remarks = this.remarks.concat(result.remarks);
    for (const name of result.rebuilt) this.rebuilt.add(name);
    if (result.memo) this.memos.push(result.memo);
  }

  /** Another program may look at anything in the module, so all of it is the key. */
  async runOnWholeModule(stage: PassStage): Promise<void> {
    const key = digestOf('module pass', this.options.version, stage.identity, this.source.text);
    const began = performance.now();
    const run = async (): Promise<{ bytes: Buffer; ms: number }> => {
      const { text } = await stage.run(this.source.text);
      return { bytes: Buffer.from(withoutComments(text).trimStart()), ms: performance.now() - began };
    };
    const answer = await this.options.scope?.compute({ name: stage.name, key, run });
    const [hit, text] = [answer?.isStored, (answer ?? (await run())).bytes.toString()];
    const [before, after] = [definitionsOf(this.source), definitionsOf({ ...this.source, text })];
    if (!hit) for (const { name } of before.values()) this.rebuilt.add(name);
    const ms = (performance.now() - began) / before.size;
    [...before].forEach(([fn, { name, text: given }], at) => {
      const run = hit ? undefined : { endedAt: performance.timeOrigin + began + (at + 1) * ms, ms };
      const step = { pass: stage.name, identity: stage.identity, run, text: after.get(fn)?.text, remarks: [] };
      reportOf(this.report, name, given).steps.push(step);
    });
    const changed = [...before.keys()].filter((fn) => after.get(fn)?.text !== before.get(fn)?.text);
    await this.advance(stage.name, { text, changed }, true);
  }
}

async function runStages(run: Optimisation, stages: readonly PassStage[]): Promise<Optimisation> {
  let steps: Step[] = [];
  // The input is read and verified even where no function pass comes first.
  const flush = async (): Promise<void> => {
    if (steps.length > 0 || run.functions === undefined) await run.runSteps(steps);
    steps = [];
  };
  for (const stage of stages) {
    if (stage.step) steps.push(stage.step);
    else {
      await flush();
      await run.runOnWholeModule(stage);
    }
  }
  await flush();
  return run;
}

/** IR to IR, with no LLVM. A run that throws stores nothing. */
export async function optimiseModule(
  input: Uint8Array | string,
  fileName: string,
  { stages }: { readonly stages: readonly PassStage[] },
  options: OptimiseOptions,
): Promise<OptimisedModule> {
  const runIn = (scope?: Scope): Promise<Optimisation> =>
    runStages(new Optimisation(decodeSource(input, fileName), { ...options, scope }), stages);
  const run = await (options.scope?.allOrNothing(runIn) ?? runIn());
  for (const [hint, memo] of run.memos) options.scope?.keep(hint, memo);
  const { source, functions = 0, remarks, checks, report } = run;
  return { text: source.text, functions, rebuilt: [...run.rebuilt].sort(), remarks, checks, report };
}
