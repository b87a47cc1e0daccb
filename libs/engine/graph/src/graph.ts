/**
 * One build's pure queries, as the nodes of a graph. Beside the last build's nodes it skips the store, skips even
 * working out a key where nothing that went into it changed, and can say why each node ran.
 */
import type { Timed } from './query';
import type { Scope } from './scope';
import { keyOf } from './store';

export interface NodeSpec<Summary> {
  readonly stage: string;
  /** The function, or the empty string for the data unit. */
  readonly subject: string;
  /** Everything that the stage is given, one `role \t name \t hash` to a line. The key is the hash of this. */
  readonly inputs: string;
  /** `worker` is who ran it, for the timeline. */
  run(key: string): Promise<Timed & { readonly worker: string }>;
  /** What dependents need in order to work out their own inputs. It must survive JSON. */
  summarise(bytes: Buffer): Summary;
}

/** A node's spec, with what it was worked out from. */
export interface Derivation<Summary, Extra> {
  readonly spec: NodeSpec<Summary>;
  /** The names of the revision's values that were looked at. */
  readonly reads: readonly string[];
  /** Is handed back with the node, also where it is not derived again. */
  readonly extra: Extra;
}

/** The named values from which one build's nodes are derived, each as a text that differs whenever it does. */
export type Revision = ReadonlyMap<string, string>;

/** What a build leaves for the next. Only `records` outlives the process. */
export interface GraphState {
  readonly records: readonly NodeRecord[];
  readonly revision?: Revision;
  readonly derivations?: ReadonlyMap<NodeRecord, Derived>;
}

interface Derived {
  readonly given: string;
  readonly reads: readonly string[];
  readonly extra: unknown;
}

export interface Node<Summary> {
  readonly key: string;
  readonly summary: Summary;
  /** The whole result. It is read only when asked for, and made again if the store has lost it. */
  bytes(): Promise<Buffer>;
}

export interface Change {
  readonly role: string;
  readonly name: string;
  readonly change: 'added' | 'removed' | 'changed';
}

/** What a build leaves of each node: enough to skip it next time, and to say why it ran. */
export interface NodeRecord {
  readonly stage: string;
  readonly subject: string;
  readonly inputs: string;
  readonly key: string;
  readonly summary: unknown;
  /** What the stage took when it ran, here or elsewhere. */
  readonly ms: number;
}

export interface Rebuild {
  readonly stage: string;
  readonly subject: string;
  /** How its inputs differ from the last build's. Null if that had no such node; empty if the result was evicted. */
  readonly changes: readonly Change[] | null;
  /** The result is the same as before, so the rebuild stopped here. */
  readonly cutoff: boolean;
  readonly ms: number;
  /** In milliseconds since the build began. */
  readonly finishedAt: number;
  readonly worker: string;
}

export function compareInputs(before: string, after: string): Change[] {
  const entries = (inputs: string): Map<string, string> =>
    new Map(
      inputs
        .split('\n')
        .filter(Boolean)
        .map((line) => [line.slice(0, line.lastIndexOf('\t')), line]),
    );
  const [old, current] = [entries(before), entries(after)];
  return [...new Set([...current.keys(), ...old.keys()])]
    .filter((label) => old.get(label) !== current.get(label))
    .map((label) => {
      const [role, name] = label.split('\t');
      return { role, name, change: !old.has(label) ? 'added' : current.has(label) ? 'changed' : 'removed' };
    });
}

function changedNames(before: Revision = new Map(), after: Revision): Set<string> {
  const changed = new Set<string>();
  for (const [name, version] of before) if (after.get(name) !== version) changed.add(name);
  for (const name of after.keys()) if (!before.has(name)) changed.add(name);
  return changed;
}

export class Graph implements GraphState {
  readonly records: NodeRecord[] = [];
  readonly derivations = new Map<NodeRecord, Derived>();
  readonly rebuilds: Rebuild[] = [];
  readonly began = performance.now();
  private readonly earlier = new Map<string, NodeRecord>();
  private readonly recalled: [before: NodeRecord, inputs: string][] = [];
  private readonly changed?: ReadonlySet<string>;

  /** Without a revision, every node is derived. */
  constructor(
    private readonly scope: Scope,
    private readonly previous: GraphState = { records: [] },
    readonly revision?: Revision,
  ) {
    for (const record of previous.records) this.earlier.set(`${record.stage}\t${record.subject}`, record);
    this.changed = revision && previous.revision && changedNames(previous.revision, revision);
  }

  async evaluate<Summary>(spec: NodeSpec<Summary>): Promise<Node<Summary>> {
    return (await this.settle(spec))[0];
  }

  /** `given` is all that `derive` takes from outside the revision, such as the keys of other nodes. */
  async derive<Summary, Extra>(
    stage: string,
    subject: string,
    given: string,
    derive: () => Derivation<Summary, Extra>,
  ): Promise<[node: Node<Summary>, extra: Extra]> {
    const { changed } = this;
    const before = this.earlier.get(`${stage}\t${subject}`);
    const derived = before && this.previous.derivations?.get(before);
    if (before && changed && derived?.given === given && !derived.reads.some((name) => changed.has(name))) {
      this.derivations.set(before, derived);
      return [this.carryOver(before, () => derive().spec), derived.extra as Extra];
    }
    const { spec, reads, extra } = derive();
    const [node, record] = await this.settle(spec);
    if (this.revision) this.derivations.set(record, { given, reads, extra });
    return [node, extra];
  }

  /** The nodes whose inputs are not the last build's, but whose results the store had. */
  changedHits(): Pick<Rebuild, 'stage' | 'subject' | 'changes'>[] {
    return this.recalled.map(([{ stage, subject, inputs }, now]) => ({
      stage,
      subject,
      changes: compareInputs(inputs, now),
    }));
  }

  private async settle<Summary>(spec: NodeSpec<Summary>): Promise<[Node<Summary>, NodeRecord]> {
    const { stage, subject, inputs } = spec;
    const before = this.earlier.get(`${stage}\t${subject}`);
    const key = keyOf(stage, inputs);
    if (before?.key === key) return [this.carryOver(before, () => spec), before];
    const { bytes, summary, ms } = await this.obtain({ stage, subject, key }, () => spec, before);
    const record = { stage, subject, inputs, key, summary: summary(), ms: Math.round(ms * 10) / 10 };
    this.records.push(record);
    return [{ key, summary: record.summary, bytes: () => Promise.resolve(bytes) }, record];
  }

  /** `specify` is called only if the node's bytes are asked for, and the store has lost them. */
  private carryOver<Summary>(before: NodeRecord, specify: () => NodeSpec<Summary>): Node<Summary> {
    this.records.push(before);
    let bytes: Promise<Buffer> | undefined;
    const load = async (): Promise<Buffer> => (await this.obtain(before, specify, before)).bytes;
    return { key: before.key, summary: before.summary as Summary, bytes: () => (bytes ??= load()) };
  }

  private async obtain<Summary>(
    { stage, subject, key }: Pick<NodeRecord, 'stage' | 'subject' | 'key'>,
    specify: () => NodeSpec<Summary>,
    before: NodeRecord | undefined,
  ): Promise<Timed & { summary(): Summary }> {
    const { bytes, ms, ran } = await this.scope.compute({ name: stage, subject, key, run: () => specify().run(key) });
    if (!ran) {
      if (before && before.key !== key) this.recalled.push([before, specify().inputs]);
      return { bytes, ms, summary: () => specify().summarise(bytes) };
    }
    const spec = specify();
    const summary = spec.summarise(bytes);
    this.rebuilds.push({
      stage,
      subject,
      changes: before ? compareInputs(before.inputs, spec.inputs) : null,
      cutoff: before !== undefined && summary !== null && JSON.stringify(summary) === JSON.stringify(before.summary),
      ms,
      finishedAt: performance.now() - this.began,
      worker: ran.worker,
    });
    return { bytes, ms, summary: () => summary };
  }
}
