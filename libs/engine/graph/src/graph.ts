/** Nodes, keys and early cutoff. It knows nothing of what the stages do. */
import { hash } from 'node:crypto';
import { Batcher } from './batcher';
import type { JobResult } from '@defuse/workers';
import type { Store } from './store';

export interface NodeSpec<Summary> {
  readonly stage: string;
  /** The function, or the empty string for the data unit. */
  readonly subject: string;
  /** Everything that the stage is given, one `role \t name \t hash` to a line. The key is the hash of this. */
  readonly inputs: string;
  run(): Promise<JobResult>;
  /** What dependents need in order to work out their own inputs. It must survive JSON. */
  summarise(bytes: Buffer): Summary;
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

export function keyOf(...parts: readonly string[]): string {
  return hash('sha256', parts.join('\0'), 'hex');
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

/** A stored result is its cost in milliseconds, as a float, and then its bytes. */
const COST_BYTES = 4;

export function resultOf(stored: Buffer): Buffer {
  return stored.subarray(COST_BYTES);
}

/** One build's nodes. */
export class Graph {
  readonly records: NodeRecord[] = [];
  readonly rebuilds: Rebuild[] = [];
  private readonly previous = new Map<string, NodeRecord>();
  private readonly recalled: [before: NodeRecord, inputs: string][] = [];
  private readonly reads: Batcher<string, Buffer | undefined>;
  private readonly writes: Promise<void>[] = [];
  readonly began = performance.now();

  constructor(
    private readonly store: Store,
    previous: readonly NodeRecord[],
  ) {
    for (const record of previous) this.previous.set(`${record.stage}\t${record.subject}`, record);
    this.reads = new Batcher((keys) => {
      const values = store.get(keys);
      return keys.map(async (_, index) => (await values)[index]);
    });
  }

  async evaluate<Summary>(spec: NodeSpec<Summary>): Promise<Node<Summary>> {
    const { stage, subject, inputs } = spec;
    const before = this.previous.get(`${stage}\t${subject}`);
    const key = keyOf(stage, inputs);
    const same = this.reuse(stage, subject, key, () => spec);
    if (same) return same;
    const { bytes, summary, ms } = await this.obtain(() => spec, key, before);
    this.records.push({ stage, subject, inputs, key, summary, ms });
    return { key, summary, bytes: () => Promise.resolve(bytes) };
  }

  /** The last build's node, if it has this key. `specify` is called only if its bytes are asked for. */
  reuse<Summary>(
    stage: string,
    subject: string,
    key: string,
    specify: () => NodeSpec<Summary>,
  ): Node<Summary> | undefined {
    const before = this.previous.get(`${stage}\t${subject}`);
    if (before?.key !== key) return undefined;
    this.records.push(before);
    let bytes: Promise<Buffer> | undefined;
    const load = async (): Promise<Buffer> => (await this.obtain(specify, key, before)).bytes;
    return { key, summary: before.summary as Summary, bytes: () => (bytes ??= load()) };
  }

  /** The nodes whose inputs are not the last build's, but whose results the store had. */
  changedHits(): Pick<Rebuild, 'stage' | 'subject' | 'changes'>[] {
    return this.recalled.map(([{ stage, subject, inputs }, now]) => ({
      stage,
      subject,
      changes: compareInputs(inputs, now),
    }));
  }

  /** Resolves once every result so far is in the store. */
  async flush(): Promise<void> {
    await Promise.all(this.writes.splice(0));
  }

  private async obtain<Summary>(
    specify: () => NodeSpec<Summary>,
    key: string,
    before: NodeRecord | undefined,
  ): Promise<{ bytes: Buffer; summary: Summary; ms: number }> {
    const stored = await this.reads.add(key);
    const spec = specify();
    if (stored) {
      if (before && before.key !== key) this.recalled.push([before, spec.inputs]);
      const bytes = resultOf(stored);
      return { bytes, summary: spec.summarise(bytes), ms: Math.round(stored.readFloatLE() * 10) / 10 };
    }
    const { bytes, ms, worker } = await spec.run();
    const summary = spec.summarise(bytes);
    const cost = Buffer.alloc(COST_BYTES);
    cost.writeFloatLE(ms);
    this.writes.push(this.store.put([{ key, value: Buffer.concat([cost, bytes]) }]));
    this.rebuilds.push({
      stage: spec.stage,
      subject: spec.subject,
      changes: before ? compareInputs(before.inputs, spec.inputs) : null,
      cutoff: before !== undefined && summary !== null && JSON.stringify(summary) === JSON.stringify(before.summary),
      ms,
      finishedAt: performance.now() - this.began,
      worker,
    });
    return { bytes, summary, ms: Math.round(ms * 10) / 10 };
  }
}
