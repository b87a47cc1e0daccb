/**
 * The stages of a function-level build, top to bottom: simplify (callees first), the listed passes, generate.
 * Work follows liveness, so a function that nothing keeps is never generated.
 */
import { Batcher, type Graph, type Node, type NodeSpec, type Revision } from '@defuse/graph';
import {
  byName,
  decodePiece,
  decodeSummary,
  displayName,
  fingerprint,
  isCheckTable,
  ownerOfCheckTable,
  Planner,
} from '@defuse/units';
import type { Defined, Global, Layout, Piece, PieceSummary, Simplified, SimplifyPlan, UnitPlan } from '@defuse/units';
import type { AddressSanitizer, Executor, GenerateJob, Job, JobResult, Target } from '@defuse/workers';
import type { LlvmPipeline } from './llvm-pipeline';

/** What a pass has to say. It is cached as JSON with the result. */
export interface Notes {
  readonly remarks: readonly object[];
}

/** One of our passes or a plugin's. */
export interface PassStage<Said extends Notes = Notes> {
  readonly name: string;
  readonly identity: string;
  /** `ms` leaves out any time that it waited for its turn. */
  run(unit: string): Promise<Said & { text: string; ms?: number }>;
}

export interface BackEnd {
  /** Lines of inputs that cover Defuse's version, the toolchain, the target, the pipelines and the flags. */
  readonly settings: string;
  readonly target: Target;
  readonly llvmPipeline: LlvmPipeline;
  readonly addressSanitizer?: AddressSanitizer;
  readonly passes: readonly PassStage[];
  readonly executor: Executor;
}

export interface Part {
  /** The function that it holds. The data's part has none, nor have the tables of checks, which follow it. */
  readonly owner?: Defined;
  readonly node: Node<null>;
}

export interface StageOptions {
  readonly signal?: AbortSignal;
  /** Called as jobs are queued and as they end. */
  readonly onProgress?: (done: number, total: number) => void;
}

/** The name of the value that every unit is planned from. No global has it. */
const WHOLE_BUILD = '';

/** All that a unit can be planned from, beside the results of other units. */
export function revisionOf(layout: Layout, { settings }: BackEnd): Revision {
  const revision = new Map([[WHOLE_BUILD, settings + layout.module.header.hash]]);
  for (const global of layout.module.globals) revision.set(global.name, layout.versionOf(global));
  return revision;
}

/** Under AddressSanitizer the data's statics are local, and the pipeline would drop those that only other units name. */
function dataSettings(
  { target, llvmPipeline, addressSanitizer }: BackEnd,
  hasFunctions: boolean,
): Pick<GenerateJob, 'target' | 'pipeline' | 'sanitizer'> {
  if (!addressSanitizer) return { target, pipeline: hasFunctions ? llvmPipeline.generate : '' };
  const { pass, functionOptions } = addressSanitizer;
  const llvmOptions = target.llvmOptions.filter((option) => !functionOptions.includes(option));
  return { target: { ...target, llvmOptions }, pipeline: '', sanitizer: { pass, isData: true } };
}

export class Stages {
  /** Of the simplify stage's nodes. */
  private readonly keys = new Map<string, string>();
  private readonly finished = new Map<string, Simplified>();
  private readonly planner: Planner;
  private readonly jobs: Batcher<Job, JobResult>;
  private readonly simplified = new Map<string, Promise<Simplified>>();
  private readonly wrappers = new Map<string, Promise<unknown>>();
  private readonly live = new Set<string>();
  private readonly liveFunctions = new Map<string, Simplified>();
  private readonly parts = new Map<string, Part>();
  private readonly passNodes: Node<string>[] = [];
  private readonly progress = { done: 0, total: 0 };

  constructor(
    private readonly layout: Layout,
    private readonly backEnd: BackEnd,
    private readonly graph: Graph,
    private readonly options: StageOptions = {},
  ) {
    this.planner = new Planner(layout);
    this.jobs = new Batcher((jobs) => backEnd.executor.run(jobs, options.signal));
  }

  /** The object's parts, in the order of the merge. */
  async build(): Promise<Part[]> {
    const generating: Promise<void>[] = [];
    let fail: (error: unknown) => void = () => undefined;
    const failed = new Promise<never>((_, reject) => (fail = reject));
    const reached = this.reach(this.layout.roots(), (simplified) =>
      generating.push(this.generate(simplified).catch(fail)),
    );
    const data = await Promise.race([
      failed,
      reached.then(() => Promise.all([this.generateData(), ...this.generateChecks()])),
    ]);
    await Promise.race([failed, Promise.all([...generating, ...this.wrappers.values()])]);
    return [...this.orderedParts(), ...data];
  }

  /** Marks everything that `roots` keep alive, and reports each live function as soon as it is simplified. */
  private reach(roots: readonly Global[], found: (simplified: Simplified) => void): Promise<void> {
    const { layout, live } = this;
    return new Promise((resolve, reject) => {
      let waiting = 1;
      const mark = (names: string[]): void => {
        for (let name = names.pop(); name !== undefined; name = names.pop()) {
          const global = layout.globals.get(name);
          if (!global?.definition || live.has(name) || global.linkage === 'available_externally') continue;
          live.add(name);
          for (const member of layout.comdatMembersOf(global)) names.push(member.name);
          if (!global.traits) {
            for (const reference of global.definition.references) names.push(reference);
            continue;
          }
          waiting++;
          const visit = (simplified: Simplified): void => {
            this.liveFunctions.set(global.name, simplified);
            if (!layout.joinsData(simplified.global, simplified.summary)) found(simplified);
            mark([...simplified.summary.references, ...simplified.summary.added]);
          };
          this.simplify(global as Defined)
            .then(visit)
            .catch(reject);
        }
        if (--waiting === 0) resolve();
      };
      mark([...roots.map(({ name }) => name), ...layout.module.trailer.references]);
    });
  }

  private simplify(global: Defined): Promise<Simplified> {
    let result = this.simplified.get(global.name);
    if (!result) {
      // Starting on a fresh stack keeps a long chain of calls from overflowing it.
      result = Promise.resolve().then(() => this.skipSimplify(global) ?? this.runSimplify(global));
      this.simplified.set(global.name, result);
    }
    return result;
  }

  private skipSimplify(global: Defined): Simplified | undefined {
    const simplified = this.planner.unsimplified(global);
    if (simplified) this.finished.set(global.name, simplified);
    return simplified;
  }

  private async runSimplify(global: Defined): Promise<Simplified> {
    for (const wrapper of this.layout.wrappersIn(global)) this.noteWrapper(wrapper);
    const callees = await Promise.all(this.layout.calleesOf(global).map((callee) => this.simplify(callee)));
    const { name } = global;
    const { finished, keys } = this;
    const calleeKeys = callees.map((callee) => keys.get(callee.global.name)).join();
    const [{ key, summary, bytes }, given] = await this.graph.derive('simplify', name, calleeKeys, () => {
      const plan = this.planner.simplifyUnit(global, callees);
      return {
        spec: this.simplifySpec(name, plan),
        reads: [WHOLE_BUILD, ...plan.known],
        extra: [...plan.informedOf.keys()],
      };
    });
    keys.set(name, key);
    let informedOf: Map<string, Simplified> | undefined;
    let piece: Promise<Piece> | undefined;
    const simplified: Simplified = {
      global,
      summary,
      informedOf: () => (informedOf ??= new Map(given.map((callee) => [callee, finished.get(callee) as Simplified]))),
      piece: () => (piece ??= bytes().then(decodePiece)),
    };
    finished.set(name, simplified);
    return simplified;
  }

  /** A wrapper is compiled within its callers. Its own node has no result, and only tells whether its body is new. */
  private noteWrapper({ name, definition }: Defined): void {
    if (this.wrappers.has(name)) return;
    const node = this.graph.evaluate({
      stage: 'inline',
      subject: name,
      inputs: `${this.backEnd.settings}body\t${name}\t${definition.hash}\n`,
      summarise: () => null,
      run: async () => ({ bytes: Buffer.alloc(0), ms: 0, worker: 'main' }),
    });
    this.wrappers.set(name, node);
  }

  private simplifySpec(name: string, plan: SimplifyPlan): NodeSpec<PieceSummary> {
    const { settings, target, llvmPipeline } = this.backEnd;
    const { roots, imports, wrappers, known } = plan;
    return {
      stage: 'simplify',
      subject: name,
      inputs: settings + plan.inputs,
      summarise: decodeSummary,
      run: async (key) => {
        const job = { stage: 'simplify', subject: displayName(name), target, pipeline: llvmPipeline.simplify } as const;
        return this.submit({ ...job, key, unit: await plan.text(), roots, imports, wrappers, known });
      },
    };
  }

  private async applyPasses(subject: string, unit: UnitPlan): Promise<UnitPlan> {
    let plan = unit;
    for (const [position, pass] of this.backEnd.passes.entries()) {
      const given = plan;
      const node = await this.graph.evaluate({
        stage: `pass ${position + 1} ${pass.name}`,
        subject,
        inputs: `${this.backEnd.settings}pass\t${pass.name}\t${pass.identity}\n${given.inputs}`,
        summarise: (bytes) => fingerprint(bytes.toString('latin1', bytes.indexOf('\n'))),
        run: async () => {
          const text = await given.text();
          this.options.signal?.throwIfAborted();
          const began = performance.now();
          const { text: made, ms, ...notes } = await pass.run(text);
          const bytes = Buffer.from(`${JSON.stringify(notes)}\n${made}`);
          return { bytes, ms: ms ?? performance.now() - began, worker: 'main' };
        },
      });
      this.passNodes.push(node);
      const text = async (): Promise<string> => {
        const bytes = await node.bytes();
        return bytes.toString('utf8', bytes.indexOf('\n') + 1);
      };
      plan = { known: unit.known, inputs: `transformed\t${subject}\t${node.summary}\n`, text };
    }
    return plan;
  }

  async passNotes(): Promise<Notes[]> {
    const results = await Promise.all(this.passNodes.map((node) => node.bytes()));
    return results.map((bytes) => JSON.parse(bytes.toString('utf8', 0, bytes.indexOf('\n'))) as Notes);
  }

  private async generate(simplified: Simplified): Promise<void> {
    const { global, summary } = simplified;
    const { name } = global;
    const plan = (): UnitPlan => this.planner.functionUnit(simplified);
    const [node] =
      this.backEnd.passes.length > 0
        ? [await this.graph.evaluate(this.generateSpec(name, await this.applyPasses(name, plan())))]
        : await this.graph.derive('generate', name, summary.hash, () => {
            const unit = plan();
            return { spec: this.generateSpec(name, unit), reads: [WHOLE_BUILD, ...unit.known], extra: undefined };
          });
    this.parts.set(name, { owner: global, node });
  }

  private generateSpec(name: string, plan: UnitPlan): NodeSpec<null> {
    const { settings, target, llvmPipeline, addressSanitizer } = this.backEnd;
    return {
      stage: 'generate',
      subject: name,
      inputs: settings + plan.inputs,
      summarise: () => null,
      run: async (key) =>
        this.submit({
          key,
          stage: 'generate',
          subject: displayName(name),
          target,
          pipeline: llvmPipeline.generate,
          sanitizer: addressSanitizer && { pass: addressSanitizer.pass, isData: false },
          unit: await plan.text(),
        }),
    };
  }

  /** The live functions that are generated with the data, in the input's order. */
  functionsInData(): Simplified[] {
    const live = this.layout.functions.flatMap(({ name }) => this.liveFunctions.get(name) ?? []);
    return live.filter(({ global, summary }) => this.layout.joinsData(global, summary));
  }

  /** A function's checks live on where it was inlined, so their table is a part of its own. */
  private generateChecks(): Promise<Part>[] {
    const { settings, target } = this.backEnd;
    const tables = this.layout.module.globals.filter(({ name }) => isCheckTable(name) && this.live.has(name));
    return tables.sort(byName).map(async (table) => {
      const subject = ownerOfCheckTable(table.name);
      const [node] = await this.graph.derive('checks', subject, '', () => {
        const { inputs, known, text } = this.planner.checksUnit(table);
        const job = { stage: 'generate', subject: displayName(subject), target, pipeline: '' } as const;
        const run = async (key: string): Promise<JobResult> => this.submit({ ...job, key, unit: await text() });
        const spec = { stage: 'checks', subject, inputs: settings + inputs, summarise: () => null, run };
        return { spec, reads: [WHOLE_BUILD, ...known], extra: undefined };
      });
      return { node };
    });
  }

  private async generateData(): Promise<Part> {
    const { layout, backEnd } = this;
    const data = layout.module.globals.filter(
      (global) => this.live.has(global.name) && !global.traits && !layout.ownerOf(global) && !isCheckTable(global.name),
    );
    const functions = this.functionsInData();
    const unit = this.planner.dataUnit(data, functions);
    const plan = functions.length > 0 ? await this.applyPasses('', unit) : unit;
    const node = await this.graph.evaluate({
      stage: 'generate',
      subject: '',
      inputs: backEnd.settings + plan.inputs,
      summarise: () => null,
      run: async (key) =>
        this.submit({
          key,
          stage: 'generate',
          subject: 'the data',
          ...dataSettings(backEnd, functions.length > 0),
          unit: await plan.text(),
        }),
    });
    return { node };
  }

  /**
   * A caller is followed by its callees, starting from names in sorted order. That keeps related code close
   * and owes nothing to the order in the file, which shows only in sections that the source named.
   */
  private orderedParts(): Part[] {
    const owners = [...this.parts.values()].map(({ owner }) => owner as Defined).sort(byName);
    const isEntry = ({ linkage }: Global): boolean => linkage === 'external';
    const pending = [...owners.filter(isEntry), ...owners.filter((owner) => !isEntry(owner))]
      .map(({ name }) => name)
      .reverse();
    const ordered = new Set<Part>();
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      const part = this.parts.get(name);
      if (!part || part.owner?.placed || ordered.has(part)) continue;
      ordered.add(part);
      const { references } = (this.liveFunctions.get(name) as Simplified).summary;
      for (let index = references.length; index-- > 0;) pending.push(references[index]);
    }
    const placed = this.layout.functions
      .filter(({ placed }) => placed)
      .flatMap(({ name }) => this.parts.get(name) ?? []);
    return [...ordered, ...placed];
  }

  private async submit(job: Job): Promise<JobResult> {
    const { progress, options } = this;
    options.onProgress?.(progress.done, ++progress.total);
    const result = await this.jobs.add(job);
    options.onProgress?.(++progress.done, progress.total);
    return result;
  }
}
