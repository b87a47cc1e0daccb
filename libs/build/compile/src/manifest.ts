/** The shortcut past the compiler: if nothing that a compile read has changed, its outputs are in the store. */
import { hash } from 'node:crypto';
import { keyOf, type Store } from '@defuse/graph';
import { inputsHold, type Inputs } from './inputs';
import type { BuildResult } from './result';

/** What a compile leaves, apart from its inputs. */
export interface Product {
  readonly object: Buffer;
  readonly diagnostics: Buffer;
  /** The dependency file that the user asked for. */
  readonly dependencies?: Buffer;
  readonly summary: Pick<BuildResult, 'mode' | 'reason' | 'functions'>;
}

interface Manifest {
  readonly inputs: Inputs;
  readonly object: string;
  readonly diagnostics: string;
  readonly dependencies?: string;
  readonly summary: Product['summary'];
}

/** One key holds the last few states of a file's headers, so that switching branches still hits. */
const STATES_KEPT = 4;

async function readManifests(store: Store, key: string): Promise<Manifest[]> {
  const [stored] = await store.get([key]);
  return stored ? (JSON.parse(stored.toString()) as Manifest[]) : [];
}

export async function findProduct(
  store: Store,
  key: string,
): Promise<{ product: Product; inputs: Inputs } | undefined> {
  const manifest = (await readManifests(store, key)).find(({ inputs }) => inputsHold(inputs));
  const [object] = manifest ? await store.get([manifest.object]) : [];
  if (!manifest || !object) return undefined;
  const { inputs, diagnostics, dependencies, summary } = manifest;
  const bytes = (text: string): Buffer => Buffer.from(text, 'latin1');
  return {
    inputs,
    product: {
      object,
      summary,
      diagnostics: bytes(diagnostics),
      dependencies: dependencies === undefined ? undefined : bytes(dependencies),
    },
  };
}

export async function saveProduct(store: Store, key: string, inputs: Inputs, product: Product): Promise<void> {
  const object = keyOf('object', hash('sha256', product.object));
  const { summary, diagnostics, dependencies } = product;
  const manifest: Manifest = {
    inputs,
    object,
    summary,
    diagnostics: diagnostics.toString('latin1'),
    dependencies: dependencies?.toString('latin1'),
  };
  const manifests = [manifest, ...(await readManifests(store, key))].slice(0, STATES_KEPT);
  await store.put([
    { key: object, value: product.object },
    { key, value: Buffer.from(JSON.stringify(manifests)) },
  ]);
}
