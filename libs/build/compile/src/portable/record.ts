/** The outputs of a compile under its portable key, in the local store and in the shared cache. */
import { basename } from 'node:path';
import { stemOf } from '@defuse/driver';
import { getJson, keyOf, putBlob } from '@defuse/graph';
import { filesIn, type Inputs, type Reads } from '@defuse/inputs';
import type { BuildStore, SharedCache } from '@defuse/store';
import type { Background } from '../background';
import type { Product } from '../product';
import { portableKeyOf, type PortableKey, type Preprocessed, type Recipe } from './key';
import { filesOfAssembly } from './preprocessed';

export interface PortableOutputs extends Pick<Product, 'object' | 'summary' | 'diagnostics'> {
  /** Under names that the caller chose. */
  readonly sideFiles?: readonly (readonly [name: string, bytes: Buffer])[];
}

/** What of the asker is in no key, and may yet show in an output. */
export interface Surroundings {
  readonly output: string;
  /** All that shapes how diagnostics look. */
  readonly presentation: string;
  /** The `-D` and `-U` options. */
  readonly macros: readonly string[];
  /** Below these, a file that the compiler seeks is one of its own. */
  readonly compilerFolders: readonly string[];
  /** Whether the front end has nothing to say of the source. */
  isSilent(): Promise<boolean>;
}

type Binding = 'folder' | 'output' | 'paths' | 'presentation' | 'macros';

interface Header extends Pick<Product, 'summary'> {
  readonly diagnostics: string;
  readonly exact: string;
  /** What an output was seen to hold, with the hash of its value. It serves only an asker that has the same. */
  readonly bindings: Partial<Record<Binding, string>>;
  /** The name and the length of each file, the object first. */
  readonly files: readonly (readonly [string, number])[];
  /** In the local store, their keys. On a server they follow the header. */
  readonly blobs?: readonly string[];
}

/** The name of a type that has none holds a path, a line and a column. */
const NAMES_A_PLACE = /\((?:unnamed|anonymous|lambda)(?: \w+)? at /;

const isSteady = ({ volatile }: Reads): boolean => volatile.every((why) => why === 'untraced');

export class PortableRecord {
  constructor(
    readonly key: PortableKey,
    private readonly reads: Reads,
    private readonly recipe: Recipe,
    private readonly surroundings: Surroundings,
    private readonly store: BuildStore,
    private readonly shared?: SharedCache,
  ) {}

  /** Undefined where the preprocessor does not show all that the outputs rest on. */
  static async of(
    preprocessed: Preprocessed,
    recipe: Recipe,
    surroundings: Surroundings,
    inputs: Inputs,
    store: BuildStore,
  ): Promise<PortableRecord | undefined> {
    const { reads, output } = preprocessed;
    // With a tracer, `offer` sees what the assembler read.
    if (!isSteady(reads) || (reads.volatile.length > 0 && filesOfAssembly(output.toString('latin1')))) return undefined;
    const key = portableKeyOf(preprocessed, recipe, inputs);
    return isSteady(inputs.reads())
      ? new PortableRecord(key, reads, recipe, surroundings, store, await store.shared())
      : undefined;
  }

  async find(): Promise<PortableOutputs | undefined> {
    const { store, shared } = this;
    const { key } = this.key;
    const local = await getJson<Header>(store, key);
    const found = local && (await this.open(local, () => store.get(local.blobs ?? [])));
    if (found || !shared) return found;
    for (const record of await Promise.all(
      shared.settings.namespaces.map((namespace) => shared.getRecord(namespace, key)),
    )) {
      if (!record) continue;
      let end = record.indexOf('\n') + 1;
      const header = JSON.parse(record.toString('utf8', 0, end)) as Header;
      const fetched = await this.open(header, async () =>
        header.files.map(([, length]) => record.subarray(end, (end += length))),
      );
      if (fetched) return fetched;
    }
    return undefined;
  }

  /** `reads` are the whole compile's. It must have seen no change, and nothing that the preprocessor did not. */
  offer({ object, summary, diagnostics, sideFiles = [] }: PortableOutputs, reads: Reads, background: Background): void {
    const { store, shared, key } = this;
    if (!isSteady(reads) || !this.covers(reads)) return;
    const files = [['', object] as const, ...sideFiles];
    background.defer(async () => {
      const texts = files.map(([, bytes]) => bytes.toString('latin1'));
      if (this.recipe.language === 'c' && texts.some((text) => NAMES_A_PLACE.test(text))) return;
      const header: Header = {
        summary,
        diagnostics: diagnostics.toString('latin1'),
        exact: key.exact,
        bindings: Object.fromEntries(
          this.bindingsIn(texts, diagnostics).map((binding) => [binding, this.valueOf(binding)]),
        ),
        files: files.map(([name, { length }]) => [name, length]),
      };
      const blobs = await Promise.all(files.map(([, bytes]) => putBlob(store, bytes)));
      await store.put([{ key: key.key, value: Buffer.from(JSON.stringify({ ...header, blobs })) }]);
      if (shared?.canUpload)
        await shared.putRecord(
          key.key,
          Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...files.map(([, bytes]) => bytes)]),
        );
    });
  }

  private async open(
    header: Header,
    load: () => Promise<(Buffer | undefined)[]>,
  ): Promise<PortableOutputs | undefined> {
    const { summary, diagnostics, exact, bindings, files } = header;
    if (Object.entries(bindings).some(([binding, value]) => this.valueOf(binding as Binding) !== value))
      return undefined;
    if (exact !== this.key.exact && diagnostics !== '') return undefined;
    const [object, ...rest] = await load();
    if (!object || rest.includes(undefined)) return undefined;
    // A comment or a macro that leaves the code as it was can still bring a warning.
    if (exact !== this.key.exact && !(await this.surroundings.isSilent())) return undefined;
    const sideFiles = rest.map((bytes, at) => [files[at + 1][0], bytes as Buffer] as const);
    return { object, summary, diagnostics: Buffer.from(diagnostics, 'latin1'), sideFiles };
  }

  private valueOf(binding: Binding): string {
    const { output, presentation, macros } = this.surroundings;
    const values = {
      folder: [this.recipe.cwd],
      output: [output],
      paths: this.key.spellings,
      presentation: [presentation],
      macros,
    };
    return keyOf(...values[binding]);
  }

  private bindingsIn(texts: readonly string[], diagnostics: Buffer): Binding[] {
    const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
    const said = diagnostics.toString('latin1');
    const searched = [said, ...(this.recipe.isPlain ? [] : texts)];
    const holds = (...parts: string[]): boolean =>
      parts.some((part) => searched.some((text) => text.includes(asBytes(part))));
    const { output } = this.surroundings;
    const seen: Record<Binding, boolean> = {
      folder: holds(this.recipe.cwd),
      output: holds(
        basename(output),
        ...['dwo', 'gcda', 'gcno', 'su'].map((ending) => `${stemOf(basename(output))}.${ending}`),
      ),
      paths: said !== '',
      presentation: said !== '',
      macros: /<command.line>/.test(said),
    };
    return (Object.keys(seen) as Binding[]).filter((binding) => seen[binding]);
  }

  /** A file that was sought in vain counts too: a profile that is missing here may be there elsewhere. */
  private covers(reads: Reads): boolean {
    const absencesIn = ({ observations }: Reads): string[] =>
      observations.flatMap(({ kind, name, value }) =>
        kind === 'absent' ? value.split('/').map((each) => `${name}/${each}`) : [],
      );
    const [read, sought] = [filesIn(this.reads), new Set(absencesIn(this.reads))];
    const isCompilers = (path: string): boolean =>
      !path.startsWith(`${this.recipe.cwd}/`) &&
      this.surroundings.compilerFolders.some((folder) => path.startsWith(`${folder}/`));
    return (
      [...filesIn(reads).keys()].every((path) => read.has(path)) &&
      absencesIn(reads).every((path) => sought.has(path) || isCompilers(path))
    );
  }
}
