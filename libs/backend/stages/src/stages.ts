/**
 * The stages of a function-level build, top to bottom: simplify (callees first), the listed passes, generate.
 * Work follows liveness, so a function that nothing keeps is never generated.
 */
import {
  byName,
  displayName,
  fingerprint,
  Planner,
  type Defined,
  type Global,
  type Layout,
  type Piece,
  type PieceSummary,
  type Simplified,
  type SimplifyPlan,
  type UnitPlan,
  decodePiece,
  decodeSummary,
} from '@defuse/units';
import { Batcher, type Graph, type Node, type NodeSpec } from '@defuse/graph';
import type { Executor, Job, JobResult, Target } from '@defuse/workers';
import { EarlierPlans, Plans } from './plans';

export interface Remark {
  readonly message: string;
}

/** One of our passes or a plugin's. */
export interface PassStage {
  readonly name: string;
  readonly identity: string;
  /** `ms` leaves out any time that it waited for its turn. */
  run(unit: string): Promise<{ text: string; remarks: readonly Remark[]; ms?: number }>;
}

export interface BackEnd {
  /** Lines of inputs that cover Defuse's version, the toolchain, the target, the pipelines and the flags. */
  readonly settings: string;
  readonly target: Target;
  readonly pipelines: { readonly simplify: string; readonly generate: string };
  readonly passes: readonly PassStage[];
  readonly executor: Executor;
}

export interface Part {
  /** The function that it holds. The data part has none. */
  readonly owner?: Defined;
  readonly node: Node<null>;
}

export interface StageOptions {
  /** Those of the build that the graph's earlier records come from. */
  readonly plans?: Plans;
  readonly signal?: AbortSignal;
  /** Called as jobs are queued and as they end. */
  readonly onProgress?: (done: number, total: number) => void;
}

export class Stages {
  /** For the next build. */
  readonly plans: Plans;
  private readonly earlier?: EarlierPlans;
  private readonly finished = new Map<string, Simplified>();
  private readonly planner: Planner;
  private readonly jobs: Batcher<Job, JobResult>;
  private readonly simplified = new Map<string, Promise<Simplified>>();
  private readonly wrappers = new Map<string, Promise<unknown>>();
  private readonly live = new Set<string>();
  private readonly liveFunctions = new Map<string, Simplified>();
  private readonly parts = new Map<string, Part>();
  private readonly progress = { done: 0, total: 0 };

  constructor(
    private readonly layout: Layout,
    private readonly backEnd: BackEnd,
    private readonly graph: Graph,
    private readonly options: StageOptions = {},
  ) {
    this.planner = new Planner(layout);
    this.plans = new Plans(layout, backEnd.settings);
    this.earlier = EarlierPlans.of(options.plans, this.plans);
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
    const data = await Promise.race([failed, reached.then(() => this.generateData())]);
    await Promise.race([failed, Promise.all([...generating, ...this.wrappers.values()])]);
    return [...this.orderedParts(), data];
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
    const { earlier, plans, finished } = this;
    const hasSameKey = ({ global: callee }: Simplified): boolean =>
      plans.simplify.get(callee.name)?.key === earlier?.plans.simplify.get(callee.name)?.key;
    let note = callees.every(hasSameKey) ? earlier?.intact('simplify', name) : undefined;
    let node =
      note &&
      this.graph.reuse('simplify', name, note.key, () =>
        this.simplifySpec(name, this.planner.simplifyUnit(global, callees)),
      );
    if (!note || !node) {
      const plan = this.planner.simplifyUnit(global, callees);
      node = await this.graph.evaluate(this.simplifySpec(name, plan));
      note = { key: node.key, known: plan.known, given: [...plan.informedOf.keys()] };
    }
    plans.simplify.set(name, note);
    const [{ given }, { summary, bytes }] = [note, node];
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
    const { settings, target, pipelines } = this.backEnd;
    const { roots, imports, wrappers, known } = plan;
    return {
      stage: 'simplify',
      subject: name,
      inputs: settings + plan.inputs,
      summarise: decodeSummary,
      run: async () => {
        const job = { stage: 'simplify', subject: displayName(name), target, pipeline: pipelines.simplify } as const;
        return this.submit({ ...job, unit: await plan.text(), roots, imports, wrappers, known });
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
          const result = await pass.run(text);
          const bytes = Buffer.from(`${JSON.stringify(result.remarks)}\n${result.text}`);
          return { bytes, ms: result.ms ?? performance.now() - began, worker: 'main' };
        },
      });
      const text = async (): Promise<string> => {
        const bytes = await node.bytes();
        return bytes.toString('utf8', bytes.indexOf('\n') + 1);
      };
      plan = { known: unit.known, inputs: `transformed\t${subject}\t${node.summary}\n`, text };
    }
    return plan;
  }

  private async generate(simplified: Simplified): Promise<void> {
    const { global, summary } = simplified;
    const { name } = global;
    const hasPasses = this.backEnd.passes.length > 0;
    let note = hasPasses ? undefined : this.earlier?.intact('generate', name);
    const specify = (): NodeSpec<null> => this.generateSpec(name, this.planner.functionUnit(simplified));
    let node = note?.given[0] === summary.hash ? this.graph.reuse('generate', name, note.key, specify) : undefined;
    if (!note || !node) {
      const unit = this.planner.functionUnit(simplified);
      node = await this.graph.evaluate(this.generateSpec(name, await this.applyPasses(name, unit)));
      note = { key: node.key, known: unit.known, given: [summary.hash] };
    }
    if (!hasPasses) this.plans.generate.set(name, note);
    this.parts.set(name, { owner: global, node });
  }

  private generateSpec(name: string, plan: UnitPlan): NodeSpec<null> {
    const { settings, target, pipelines } = this.backEnd;
    return {
      stage: 'generate',
      subject: name,
      inputs: settings + plan.inputs,
      summarise: () => null,
      run: async () =>
        this.submit({
          stage: 'generate',
          subject: displayName(name),
          target,
          pipeline: pipelines.generate,
          unit: await plan.text(),
        }),
    };
  }

  /** The live functions that are generated with the data, in the input's order. */
  functionsInData(): Simplified[] {
    const live = this.layout.functions.flatMap(({ name }) => this.liveFunctions.get(name) ?? []);
    return live.filter(({ global, summary }) => this.layout.joinsData(global, summary));
  }

  private async generateData(): Promise<Part> {
    const { layout, backEnd } = this;
    const data = layout.module.globals.filter(
      (global) => this.live.has(global.name) && !global.traits && !layout.ownerOf(global),
    );
    const functions = this.functionsInData();
    const unit = this.planner.dataUnit(data, functions);
    const plan = functions.length > 0 ? await this.applyPasses('', unit) : unit;
    const node = await this.graph.evaluate({
      stage: 'generate',
      subject: '',
      inputs: backEnd.settings + plan.inputs,
      summarise: () => null,
      run: async () =>
        this.submit({
          stage: 'generate',
          subject: 'the data',
          target: backEnd.target,
          pipeline: functions.length > 0 ? backEnd.pipelines.generate : '',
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
