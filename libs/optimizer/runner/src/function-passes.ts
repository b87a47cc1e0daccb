/** Runs a row of function passes over a module, each cached per function under the fingerprint of what it is given. */
import { ModuleFacts, signatureOf } from '@defuse/analysis';
import { bytesHint, type Hint, type Scope } from '@defuse/graph';
import {
  definePass,
  type Entity,
  entityText,
  type GlobalValue,
  indexModule,
  IrFunction,
  type IrModule,
  parseIndexedModule,
  printModule,
  type Source,
  verifyAndForget,
  verifyFunction,
} from '@defuse/ir';
import { assembleModule } from './assemble';
import { FileMemo, textDigest } from './file-memo';
import { FunctionJob, type FunctionOutput, untouched } from './function-job';
import { type ModuleReport, reportOf } from './module-report';
import { type PlacedRemark, withPlace } from './remarks';
import type { StepResult } from './run-step';
import { digestOf, type Step } from './stage';

export interface FunctionPassOptions {
  /** Without one, nothing is cached. */
  readonly scope?: Scope;
  readonly version?: string;
  /** The text is known to be well formed outside its functions. */
  readonly isTrusted?: boolean;
  /** Asks for the module after each step. */
  readonly keepsHistory?: boolean;
  /** Asks for the places of the remarks, which takes a parse of the module's metadata. */
  readonly placesRemarks?: boolean;
  readonly report?: ModuleReport;
}

export interface StageOutcome {
  readonly text: string;
  /** The keys of the functions that it changed. */
  readonly changed: readonly string[];
}

export interface FunctionPassResult {
  readonly text: string;
  readonly isChanged: boolean;
  readonly functions: number;
  readonly rebuilt: string[];
  readonly remarks: PlacedRemark[];
  /** One for each step, if asked for. */
  readonly history: StageOutcome[];
  /** To be kept once the whole run has succeeded. */
  readonly memo?: readonly [Hint<Buffer>, Buffer];
}

/** With no passes, functions are still read and verified when they are first seen. */
const readOnly: Step = {
  pass: definePass({ name: 'verify', run: () => 'nothing' }),
  parameters: {},
  identity: 'verify',
};

/** Functions go through the passes in groups of about this many characters: a lookup is a batch, and memory stays flat. */
const groupSize = 1 << 18;
/** A memo is rewritten once it lacks this share of the functions. */
const staleShare = 0.02;

function* inGroups(functions: readonly Entity[]): Generator<Entity[]> {
  let group: Entity[] = [];
  let size = 0;
  for (const fn of functions) {
    group.push(fn);
    if ((size += fn.end - fn.start) < groupSize) continue;
    yield group;
    [group, size] = [[], 0];
  }
  if (group.length > 0) yield group;
}

/** A pass renumbers blocks, so those that other code names by number are given names first. */
function nameAddressedBlocks(facts: ModuleFacts): ModuleFacts {
  if (![...facts.addressedBlocks.values()].some((keys) => [...keys].some((key) => /^%\d/.test(key)))) return facts;
  const module = parseIndexedModule(facts.index);
  for (const fn of module.functions) {
    if (!facts.addressedBlocks.has(fn.reference)) continue;
    verifyFunction(fn);
    for (const block of fn.blocks) if (block.isAddressTaken) block.name ||= 'addressed';
  }
  return new ModuleFacts(indexModule({ text: printModule(module), fileName: facts.index.source.fileName }));
}

class ModuleRun {
  readonly outputs = new Map<Entity, FunctionOutput>();
  readonly rebuilt = new Set<string>();
  /** For each step, the outputs after it. */
  readonly history: Map<Entity, FunctionOutput>[];
  private parsed: { module: IrModule; byKey: Map<string, GlobalValue> } | undefined;

  constructor(
    readonly facts: ModuleFacts,
    private readonly steps: readonly Step[],
    private readonly options: FunctionPassOptions,
  ) {
    this.history = options.keepsHistory ? steps.map(() => new Map()) : [];
  }

  /** Parses all but the function bodies, which throws where that is malformed. */
  parseSurroundings(): ReadonlyMap<string, GlobalValue> {
    if (!this.parsed) {
      const module = parseIndexedModule(this.facts.index, { dialect: this.facts.dialect });
      this.parsed = { module, byKey: new Map(module.globals.map((global) => [global.reference, global])) };
    }
    return this.parsed.byKey;
  }

  parsedFunction({ key }: Entity): IrFunction {
    return this.parseSurroundings().get(key) as IrFunction;
  }

  assemble(outputs: ReadonlyMap<Entity, FunctionOutput>): string {
    return assembleModule(this.facts, outputs, (entity) =>
      signatureOf(this.parseSurroundings().get(entity.key) as GlobalValue),
    );
  }

  private readonly verifyOriginal = (entity: Entity): void => {
    const fn = this.parseSurroundings().get(entity.key);
    if (fn instanceof IrFunction) verifyAndForget(fn);
  };

  /** `run` is absent where the cache had the result. */
  private async resultOf(
    job: FunctionJob,
    step: Step,
  ): Promise<{ result: StepResult; run?: { endedAt: number; ms: number } }> {
    const { scope, version = '' } = this.options;
    const timed = (): { result: StepResult; endedAt: number; ms: number } => {
      const began = performance.now();
      const result = step === readOnly ? job.verify() : job.run(step);
      return { result, endedAt: performance.timeOrigin + performance.now(), ms: performance.now() - began };
    };
    const answer = await scope?.compute({
      name: step.pass.name,
      subject: job.original.name,
      key: digestOf('pass', version, step.identity, job.unitFor(step.pass).fingerprint),
      run: async () => {
        const ran = timed();
        return { ...ran, bytes: Buffer.from(JSON.stringify(ran.result)) };
      },
    });
    if (answer?.isStored) return { result: JSON.parse(answer.bytes.toString()) as StepResult };
    // Functions with one fingerprint have one result.
    const shared = answer &&
      !answer.ran && { result: JSON.parse(answer.bytes.toString()) as StepResult, ms: 0, endedAt: Date.now() };
    const { result, endedAt, ms } = shared || (answer?.ran ?? timed());
    return { result, run: { endedAt, ms } };
  }

  async runGroup(functions: readonly Entity[]): Promise<void> {
    const { scope, report } = this.options;
    const jobs = functions.map((fn) => new FunctionJob(this.facts, fn, this.verifyOriginal));
    for (const [position, step] of this.steps.entries()) {
      const units = jobs.map((job) => scope && report && job.unitFor(step.pass).text);
      const outcomes = await Promise.allSettled(jobs.map((job) => this.resultOf(job, step)));
      jobs.forEach((job, at) => {
        // Of several faults, the first in the file is told.
        const [outcome, unit, given] = [outcomes[at], units[at], job.output];
        if (outcome.status === 'rejected') throw outcome.reason;
        const { result, run } = outcome.value;
        const reported = report && unit !== undefined ? reportOf(report, job.original.name, unit) : undefined;
        if (run) this.rebuilt.add(job.original.name);
        job.apply(step, result);
        reported?.steps.push({
          pass: step.pass.name,
          identity: step.identity,
          run,
          text: result.rewritten && job.output.text,
          remarks: job.output.remarks.slice(given.remarks.length),
        });
        if (position === this.steps.length - 1) job.release();
        this.history[position]?.set(job.original, job.output);
      });
    }
    for (const job of jobs) this.outputs.set(job.original, job.output);
  }
}

export async function runFunctionPasses(
  source: Source,
  steps: readonly Step[],
  options: FunctionPassOptions,
): Promise<FunctionPassResult> {
  const { scope, version = '' } = options;
  const given = new ModuleFacts(indexModule(source));
  const facts = steps.length > 0 ? nameAddressedBlocks(given) : given;
  const functions = facts.index.entities.filter((entity) => entity.kind === 'define');
  if (scope && options.report?.texts.size === 0) {
    for (const fn of functions) options.report.texts.set(fn.name, { text: entityText(fn), digest: textDigest(fn) });
  }
  const run = new ModuleRun(facts, steps.length > 0 ? steps : [readOnly], options);

  const hint = bytesHint(digestOf('file memo', version, source.fileName, ...steps.map((step) => step.identity)));
  const memo = scope && !options.keepsHistory ? new FileMemo(facts, functions, await scope.recall(hint)) : undefined;
  if (!memo?.isCurrent && !options.isTrusted) run.parseSurroundings();
  const remaining = functions.filter((fn) => {
    const output = memo?.outputOf(fn);
    run.outputs.set(fn, output ?? untouched);
    return !output;
  });
  for (const group of inGroups(remaining)) await run.runGroup(group);

  const outputs = [...run.outputs.values()];
  const isStale = memo && remaining.length > functions.length * staleShare;
  return {
    text: run.assemble(run.outputs),
    isChanged: outputs.some((output) => output.text !== undefined),
    functions: functions.length,
    rebuilt: [...run.rebuilt],
    remarks: [...run.outputs].flatMap(([fn, { remarks }]) =>
      options.placesRemarks ? remarks.map((remark) => withPlace(remark, run.parsedFunction(fn))) : remarks,
    ),
    history: run.history.slice(0, steps.length).map((after, position) => ({
      text: run.assemble(after),
      changed: functions
        .filter((fn) => after.get(fn)?.text !== run.history[position - 1]?.get(fn)?.text)
        .map((fn) => fn.key),
    })),
    memo: isStale ? [hint, memo.encode(run.outputs)] : undefined,
  };
}
