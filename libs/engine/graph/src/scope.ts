/** One request's way to the engine. All reuse, from a driver's answer to a function's code, is decided here. */
import type { Inputs, Reads } from '@defuse/inputs';
import { CODE_IDENTITY } from '@defuse/sys';
import { Batcher } from './batcher';
import type { Engine } from './engine';
import type { Asker } from './in-flight';
import {
  NotCached,
  type Answer,
  type Hint,
  type HintFormat,
  type PureAnswer,
  type PureQuery,
  type Query,
  type Timed,
} from './query';
import { getJson, keyOf, type LocalTier, type Store, type StoreEntry } from './store';

export interface ScopeParts extends Asker {
  readonly engine: Engine;
  readonly inputs: Inputs;
  /** For what holds on this machine only. */
  readonly local: LocalTier;
  /** For the results of pure queries. It may have a shared cache behind it. */
  readonly results: Store;
  /** Takes work that only later builds need. */
  defer(work: () => Promise<void>): void;
  /** A query that is not cached throws `NotCached`. */
  readonly isLookUpOnly?: boolean;
}

interface Variant {
  readonly reads: Reads;
  readonly stored: unknown;
}

interface HeldHint<Value> {
  readonly format: HintFormat<Value>;
  readonly value: Value;
}

/** One key holds its answers for the last few states of the world, so that switching branches still hits. */
const VARIANTS_KEPT = 8;
const BYTES_PER_OBSERVATION = 500;

/** A stored pure result is its cost in milliseconds, as a float, and then its bytes. */
const COST_BYTES = 4;

export function resultOf(stored: Buffer): Buffer {
  return stored.subarray(COST_BYTES);
}

export class Scope {
  readonly inputs: Inputs;
  readonly signal?: AbortSignal;
  readonly local: LocalTier;
  private readonly lookUps: Batcher<string, Buffer | undefined>;

  constructor(private readonly parts: ScopeParts) {
    ({ inputs: this.inputs, signal: this.signal, local: this.local } = parts);
    this.lookUps = new Batcher((keys) => {
      const values = parts.results.get(keys);
      return keys.map(async (_, index) => (await values)[index]);
    });
  }

  with(changes: Partial<Pick<ScopeParts, 'inputs' | 'results' | 'signal' | 'isLookUpOnly'>>): Scope {
    return new Scope({ ...this.parts, ...changes });
  }

  /** The same scope with an empty record of reads. */
  fork(): Scope {
    return this.with({ inputs: this.inputs.fork() });
  }

  /** Stores the results of `work`'s pure queries only if it succeeds. */
  async allOrNothing<Result>(work: (scope: Scope) => Promise<Result>): Promise<Result> {
    const { results } = this.parts;
    const held: StoreEntry[] = [];
    const result = await work(
      this.with({ results: { get: (keys) => results.get(keys), put: async (entries) => void held.push(...entries) } }),
    );
    await results.put(held);
    return result;
  }

  /** What the query read becomes part of this scope's reads, also if it fails. */
  async ask<Value, Stored = Value>(query: Query<Value, Scope, Stored>): Promise<Answer<Value>> {
    const { engine, isLookUpOnly } = this.parts;
    const key = keyOf(CODE_IDENTITY, query.name, JSON.stringify(query.given));
    let answer = await this.lookUp(key, query);
    if (!answer && isLookUpOnly) throw new NotCached(query.name);
    // Another's answer counts only once it has been checked against this request's world, like any stored one.
    if (!answer && engine.flights.has(key)) {
      await engine.flights.join(key, this.parts);
      answer = await this.lookUp(key, query);
    }
    if (!answer) return this.run(key, query);
    this.inputs.include(answer.reads);
    return answer;
  }

  async compute<Result extends Timed>(query: PureQuery<Result>): Promise<PureAnswer<Result>> {
    const { engine, results } = this.parts;
    const stored = await this.lookUps.add(query.key);
    if (stored) return { bytes: resultOf(stored), ms: stored.readFloatLE(), isStored: true };
    const { value, isOwn } = await engine.flights.share(query.key, this.parts, async () => {
      this.signal?.throwIfAborted();
      engine.onRun?.(query.name, query.subject);
      const result = await query.run();
      const cost = Buffer.alloc(COST_BYTES);
      cost.writeFloatLE(result.ms);
      const writing = results.put([{ key: query.key, value: Buffer.concat([cost, result.bytes]), kind: query.name }]);
      this.parts.defer(() => writing);
      return result;
    });
    return { bytes: value.bytes, ms: value.ms, isStored: false, ran: isOwn && !value.isShared ? value : undefined };
  }

  async recall<Value>(hint: Hint<Value>): Promise<Value | undefined> {
    const { memory } = this.parts.engine;
    const held = memory.get<HeldHint<Value>>(hint.key, this.local);
    if (held) return held.value;
    const [head, format] = [await getJson(this.local, hint.key), hint.format()];
    const value = head === undefined ? undefined : await format.read(head, this.local);
    if (value === undefined) return undefined;
    memory.set(hint.key, { format, value }, format.sizeOf(value));
    memory.confirm(hint.key, this.local);
    return value;
  }

  /** It is in memory at once, and in the store after the request's result is out. */
  keep<Value>(hint: Hint<Value>, value: Value): void {
    const { memory } = this.parts.engine;
    const format = memory.get<HeldHint<Value>>(hint.key, this.local)?.format ?? hint.format();
    memory.set(hint.key, { format, value }, format.sizeOf(value));
    this.parts.defer(async () => {
      const head = await format.write(value, this.local);
      await this.local.put([{ key: hint.key, value: Buffer.from(JSON.stringify(head)) }]);
      memory.confirm(hint.key, this.local);
    });
  }

  /** Starts work unless the same is under way, in any request. Nothing waits for it, and it has no result. */
  once(key: string, start: () => Promise<void>): Promise<void> | undefined {
    const { flights } = this.parts.engine;
    if (flights.has(key)) return undefined;
    const end = flights.begin(key, {});
    return start().finally(end);
  }

  isUnderWay(key: string): boolean {
    return this.parts.engine.flights.has(key);
  }

  private async lookUp<Value, Stored>(
    key: string,
    query: Query<Value, Scope, Stored>,
  ): Promise<Answer<Value> | undefined> {
    const snapshot = this.inputs.snapshot();
    const firstThatHolds = async (variants: readonly Variant[] = []): Promise<Answer<Value> | undefined> => {
      for (const { reads, stored } of variants) {
        const verdict = snapshot.verify(reads);
        if (verdict.change) continue;
        const value = query.load ? await query.load(stored as Stored, this.local) : (stored as Value);
        if (value !== undefined) return { value, reads: verdict.reads, isReused: true };
      }
      return undefined;
    };
    const held = this.parts.engine.memory.get<Variant[]>(key, this.local);
    // Another process may have added a variant.
    return (await firstThatHolds(held)) ?? firstThatHolds(this.hold(key, await getJson<Variant[]>(this.local, key)));
  }

  private hold(key: string, variants: readonly Variant[] | undefined): readonly Variant[] | undefined {
    if (!variants) return undefined;
    const { memory } = this.parts.engine;
    const observations = variants.reduce((sum, { reads }) => sum + reads.observations.length + 10, 0);
    memory.set(key, variants, observations * BYTES_PER_OBSERVATION);
    memory.confirm(key, this.local);
    return variants;
  }

  private async run<Value, Stored>(key: string, query: Query<Value, Scope, Stored>): Promise<Answer<Value>> {
    const { engine } = this.parts;
    const end = engine.flights.begin(key, this.parts);
    const inner = this.fork();
    engine.onRun?.(query.name);
    let value: Value;
    try {
      value = await query.run(inner);
    } catch (error) {
      end();
      this.inputs.include(inner.inputs.reads());
      throw error;
    }
    const reads = inner.inputs.reads();
    this.inputs.include(reads);
    // The asker goes on first.
    const saving = new Promise(setImmediate).then(() => this.save(key, query, value, reads)).finally(end);
    this.parts.defer(() => saving);
    return { value, reads, isReused: false };
  }

  private async save<Value, Stored>(
    key: string,
    query: Query<Value, Scope, Stored>,
    value: Value,
    reads: Reads,
  ): Promise<void> {
    if (reads.volatile.length > 0) return;
    const stored = query.save ? await query.save(value, this.local) : value;
    if (stored === undefined) return;
    const variants = [{ reads, stored }, ...((await getJson<Variant[]>(this.local, key)) ?? [])].slice(
      0,
      VARIANTS_KEPT,
    );
    await this.local.put([{ key, value: Buffer.from(JSON.stringify(variants)) }]);
    this.hold(key, variants);
  }
}
