/**
 * The shortcut past the compiler for a file that another machine or checkout has built. Nothing is assumed about that
 * machine's folders: the preprocessor runs here, and the key covers its output and the bytes of every file that it read.
 */
import { hash } from 'node:crypto';
import { ignoreCompileError, type Clang, type Invocation, type SourceRun, type Toolchain } from '@defuse/driver';
import { keyOf } from '@defuse/graph';
import { filesIn, type Reads } from '@defuse/inputs';
import type { Pipeline } from '@defuse/plugins';
import type { BuildStore, SharedCache } from '@defuse/store';
import { CODE_IDENTITY } from '@defuse/sys';
import type { Background } from './background';
import { identityOfPasses } from './passes';
import { filesOfAssembly, withoutSpentMacros } from './preprocessed';
import type { Product } from './product';
import { readSettings } from './settings';

/** Their whole effect shows in the preprocessor's output, in the dependency file, or in `pathsInObject`. */
const FINDS_OR_NAMES_FILES =
  /^-(?:[IDU].*|i(?:quote|system|dirafter|sysroot|nclude|macros)|(?:internal|internal-externc|c|cxx)-isystem|resource-dir|dependency-file|M[TPV]|sys-header-deps|f(?:debug|coverage)-compilation-dir=.*|f(?:debug|coverage|macro)-prefix-map=.*)$/;

/** The preprocessor leaves these for the compiler, which turns them into paths. In C++ a type's name can hold one. */
const ASKS_FOR_PATH = {
  c: /__builtin_FILE\b|\boverloadable\b/,
  'c++': /__builtin_(?:FILE|source_location)\b|__PRETTY_FUNCTION__/,
};

const LINE_MARKER = /^(# \d+ )"(.*)"/gm;

/** What prefix maps make of a path. Where two maps apply, versions of clang differ, so both count in full. */
function remapped(path: string, maps: readonly string[]): string {
  const from = (map: string): string => map.slice(0, map.indexOf('='));
  // A line marker escapes other characters, so such a prefix cannot be compared.
  const applying = maps.filter((map) => path.startsWith(from(map)) || /[^ -~]|["\\]/.test(map));
  if (applying.length !== 1 || !path.startsWith(from(applying[0]))) return [path, ...applying].join('\0');
  return applying[0].slice(applying[0].indexOf('=') + 1) + path.slice(from(applying[0]).length);
}

/** As much of where the files lie as can reach the object. */
function pathsInObject(invocation: Invocation, cwd: string, text: string, spellings: readonly string[]): string[] {
  const isPlain =
    invocation.action === '-emit-obj' &&
    !invocation.has('-fopenmp') &&
    invocation.options.every(({ meaning }) => meaning.kind !== 'whole-module');
  if (!isPlain) return [cwd, ...invocation.flags(), ...spellings];
  const maps = invocation.values('-fdebug-prefix-map');
  const described = invocation.hasDebugInfo ? [invocation.value('-fdebug-compilation-dir') ?? cwd, ...spellings] : [];
  const isAsked = ASKS_FOR_PATH[invocation.language as 'c' | 'c++'].test(text);
  const expanded = isAsked
    ? spellings.map((path) => `${path}\0${remapped(path, invocation.values('-fmacro-prefix-map'))}`)
    : [];
  return [...described.map((path) => remapped(path, maps)), ...expanded];
}

interface Header {
  readonly summary: Product['summary'];
  readonly diagnostics: string;
  /** Diagnostics quote paths and macros, so they fit only a build that spells those alike. */
  readonly spelling: string;
}

export class SharedProduct {
  private constructor(
    private readonly cache: SharedCache,
    private readonly key: string,
    private readonly spelling: string,
    private readonly preprocessed: Omit<SourceRun, 'output'>,
  ) {}

  get sources(): readonly string[] {
    return this.preprocessed.sources;
  }

  /** Undefined where the file's outputs cannot be shared. */
  static async of(
    clang: Clang,
    toolchain: Toolchain,
    pipeline: Pipeline,
    store: BuildStore,
  ): Promise<SharedProduct | undefined> {
    const { invocation, cwd, scope } = clang;
    const isKnown = !invocation.hasUnknownOption && !invocation.has('-include-pch');
    if (clang.stdin || !isKnown || !(invocation.language in ASKS_FOR_PATH)) return undefined;
    const cache = await store.shared();
    if (!cache?.canDownload) return undefined;
    const run = await clang.runOnSource('-E', ['-dD']).catch(ignoreCompileError);
    if (!run || run.reads.volatile.some((why) => why !== 'untraced')) return undefined;
    const { output, ...preprocessed } = run;
    const text = withoutSpentMacros(output.toString('latin1'));
    if (filesOfAssembly(text)) return undefined;

    const numbers = new Map<string, number>();
    // Inside a raw string, a line that looks like a marker is data. The hashes of the files cover it.
    const placeless = text.replace(LINE_MARKER, (_marker, line: string, path: string) => {
      if (!numbers.has(path)) numbers.set(path, numbers.size);
      return `${line}${numbers.get(path)}`;
    });
    const spellings = [...numbers.keys()];
    const parts = [
      [CODE_IDENTITY, toolchain.identity, readSettings(scope.inputs.env).split, invocation.action, invocation.language],
      identityOfPasses(pipeline),
      invocation.flags(({ name }) => !FINDS_OR_NAMES_FILES.test(name)),
      [...filesIn(preprocessed.reads).values()],
      hash('sha256', Buffer.from(placeless, 'latin1')),
      // A -D option can raise a warning, such as for a redefinition, without changing the text.
      preprocessed.diagnostics.length > 0,
      pathsInObject(invocation, cwd, text, spellings),
    ];
    const spelling = keyOf(...spellings, ...invocation.flags(({ name }) => /^-[DU]/.test(name)));
    return new SharedProduct(cache, keyOf('shared product', JSON.stringify(parts)), spelling, preprocessed);
  }

  async find(): Promise<Product | undefined> {
    const { cache, key } = this;
    for (const record of await Promise.all(
      cache.settings.namespaces.map((namespace) => cache.getRecord(namespace, key)),
    )) {
      if (!record) continue;
      const end = record.indexOf('\n');
      const { summary, diagnostics, spelling } = JSON.parse(record.toString('utf8', 0, end)) as Header;
      if (diagnostics !== '' && spelling !== this.spelling) continue;
      const { dependencies } = this.preprocessed;
      return {
        object: record.subarray(end + 1),
        summary,
        diagnostics: Buffer.from(diagnostics, 'latin1'),
        dependencies,
      };
    }
    return undefined;
  }

  /** `reads` are the whole compile's. It must have read no file that the preprocessor did not, and seen no change. */
  offer({ object, summary, diagnostics }: Product, reads: Reads, background: Background): void {
    const covered = filesIn(this.preprocessed.reads);
    const isCovered = [...filesIn(reads).keys()].every((path) => covered.has(path));
    if (!this.cache.canUpload || !isCovered || reads.volatile.some((why) => why !== 'untraced')) return;
    const header: Header = { summary, diagnostics: diagnostics.toString('latin1'), spelling: this.spelling };
    const record = Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), object]);
    background.defer(async () => void (await this.cache.putRecord(this.key, record)));
  }
}
