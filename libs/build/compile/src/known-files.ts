/** Most files of a project read the same hundreds of headers. Each is hashed and scanned once, while its signature holds. */
import { keyOf, type Store } from '@defuse/graph';
import type { InputFile } from './inputs';
import { CODE_IDENTITY } from './version';

const MOST_KEPT = 2000;

export class KnownFiles {
  private hasGrown = false;

  private constructor(
    private readonly store: Store,
    private readonly key: string,
    private readonly files: Map<string, InputFile>,
  ) {}

  /** Those of the compiles that ran in this folder. */
  static async open(store: Store, cwd: string): Promise<KnownFiles> {
    const key = keyOf('known files', CODE_IDENTITY, cwd);
    const [stored] = await store.get([key]);
    const files = stored ? (JSON.parse(stored.toString()) as InputFile[]) : [];
    return new KnownFiles(store, key, new Map(files.map((file) => [file.path, file])));
  }

  find(path: string, signature: string): InputFile | undefined {
    const file = this.files.get(path);
    return file?.signature === signature ? file : undefined;
  }

  add(file: InputFile): void {
    this.files.delete(file.path);
    this.files.set(file.path, file);
    this.hasGrown = true;
  }

  /** Of two processes that save at once, the later wins. What the other knew is only read again. */
  async save(): Promise<void> {
    if (!this.hasGrown) return;
    this.hasGrown = false;
    const value = Buffer.from(JSON.stringify([...this.files.values()].slice(-MOST_KEPT)));
    await this.store.put([{ key: this.key, value, isHot: true }]);
  }
}
