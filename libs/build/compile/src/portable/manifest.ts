/**
 * What the preprocessor read on other machines, and the portable keys that came of it. Where all of that holds here, the
 * key is known without running it, so a fresh machine only hashes the headers.
 */
import type { Scope } from '@defuse/graph';
import { portableObservations, readsIn, type Observation, type Reads } from '@defuse/inputs';
import type { SharedCache } from '@defuse/store';
import type { PortableKey } from './key';

export interface Preprocessing {
  readonly key: PortableKey;
  /** The dependency file, with one byte to a character. */
  readonly dependencies?: string;
}

interface Variant extends Preprocessing {
  readonly observations: readonly Observation[];
}

/** For the states of the headers on as many branches. */
const VARIANTS_KEPT = 4;

export class Manifest {
  private constructor(
    private readonly shared: SharedCache,
    private readonly name: string,
    private readonly cwd: string,
    /** For each namespace. */
    private readonly variants: readonly (readonly Variant[])[],
  ) {}

  /** `name` covers the compiler, the source's bytes, and every option that the preprocessor or the key is given. */
  static async fetch(shared: SharedCache, name: string, cwd: string): Promise<Manifest> {
    const records = await Promise.all(shared.settings.namespaces.map((each) => shared.getRecord(each, name)));
    const variants = records.map((record) => (record ? (JSON.parse(record.toString()) as Variant[]) : []));
    return new Manifest(shared, name, cwd, variants);
  }

  find({ inputs }: Scope): (Preprocessing & { readonly reads: Reads }) | undefined {
    const snapshot = inputs.snapshot();
    for (const { observations, ...preprocessing } of this.variants.flat()) {
      const verdict = snapshot.verify(readsIn(observations, this.cwd));
      if (!verdict.change) return { ...preprocessing, reads: verdict.reads };
    }
    return undefined;
  }

  async add(preprocessing: Preprocessing, reads: Reads): Promise<void> {
    if (reads.volatile.length > 0) return;
    const variant = { ...preprocessing, observations: portableObservations(reads, this.cwd) };
    const variants = [variant, ...this.variants[0]].slice(0, VARIANTS_KEPT);
    await this.shared.putRecord(this.name, Buffer.from(JSON.stringify(variants)));
  }
}
