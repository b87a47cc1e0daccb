/** What a C++ file's builds leave for the short path of later ones, and how that is stored. */
import type { IndexedModule } from '@defuse/debug-info';
import type { Clang } from '@defuse/driver';
import {
  StoredModule,
  type Continuity,
  type FrontEndResult,
  type ModuleHead,
  type SourceFile,
} from '@defuse/front-end';
import { getJson, keyOf, putBlob, type Hint, type HintFormat, type LocalTier, type Store } from '@defuse/graph';
import type { Reads } from '@defuse/inputs';
import { instancesAfter, templatesIn } from './bodies/instances';
import type { Outline } from './bodies/outline';
import type { Compiled, Snapshot } from './bodies/rebuild';
import type { Rest } from './clang';
import { keepHeaderTexts } from './header-edit/texts';
import { headersOf } from './stored-preamble';

export interface Build extends Omit<Snapshot, 'outline'> {
  /** Absent until an edit needs it. */
  readonly outline?: Outline;
  /** All that it read but the file itself. */
  readonly headers: Reads;
  readonly sources: readonly string[];
  /** With one byte to a character. */
  readonly dependencies?: string;
}

export interface Builds {
  /** The file before its last run of edits to the same functions. Compared with that, taking an edit back loses nothing. */
  readonly base: Build;
  readonly latest: Build;
  /** The partial compiles of the base, by their texts. */
  readonly partials: ReadonlyMap<string, Compiled>;
  /** Whether `latest` is to replace the stored build. A new process compiles all that has changed since that. */
  readonly isToBeStored?: boolean;
}

interface Head {
  readonly module: ModuleHead;
  /** The key of all else. */
  readonly rest: string;
}

export function buildsFrom(build: Build, isToBeStored = false): Builds {
  return { base: build, latest: build, partials: new Map(), isToBeStored };
}

const BYTES = { global: 6000, entry: 400 };

export function bytesOf({ module, debug }: IndexedModule): number {
  return module.globals.length * BYTES.global + (debug?.entries.length ?? 0) * BYTES.entry;
}

class Format implements HintFormat<Builds, Head | null> {
  private head: Promise<Head | null> = Promise.resolve(null);

  sizeOf({ latest, partials }: Builds): number {
    return [latest, ...partials.values()].reduce((sum, each) => sum + bytesOf(each), 0);
  }

  write({ latest: { module, debug, ...rest }, isToBeStored }: Builds, store: LocalTier): Promise<Head | null> {
    const save = async (): Promise<Head> => ({
      module: await new StoredModule().save(store, { module, debug }),
      rest: await putBlob(store, Buffer.from(JSON.stringify(rest))),
    });
    return isToBeStored ? (this.head = save()) : this.head;
  }

  async read(head: Head | null, store: Store): Promise<Builds | undefined> {
    const rest = head && (await getJson<Omit<Build, keyof IndexedModule>>(store, head.rest));
    const indexed = head && rest && (await new StoredModule().load(store, head.module));
    this.head = Promise.resolve(head);
    return indexed ? buildsFrom({ ...rest, ...indexed }) : undefined;
  }
}

export function buildsHintOf(identity: string): Hint<Builds> {
  return { key: keyOf('previous C++ builds', identity), format: () => new Format() };
}

/** What a compile of all bodies is given. It is traced if the file has templates that could be edited. */
export function allBodiesOf({ text }: SourceFile, outline: Outline | string, { major }: Continuity): Rest {
  const hasTemplates = typeof outline !== 'string' && templatesIn(outline).length > 0;
  return { text, isPartial: false, tracedIn: hasTemplates ? major : undefined };
}

/** `result` is of a compile of all bodies. */
export function buildOf(
  source: SourceFile,
  result: Omit<FrontEndResult, 'choice'> & Pick<Compiled, 'classes' | 'made'>,
  outline?: Outline | string,
): Build {
  const { module, debug, classes, sources, made } = result;
  const known = typeof outline === 'string' ? undefined : outline;
  return {
    ...{ text: source.text, module, debug, classes, sources },
    outline: known,
    instances: known && made && instancesAfter(known, made),
    headers: headersOf(result, source),
    diagnostics: result.diagnostics.toString('latin1'),
    dependencies: result.dependencies?.toString('latin1'),
  };
}

export async function keepBuild(clang: Clang, identity: string, build: Build, isToBeStored: boolean): Promise<void> {
  if (build.headers.volatile.some((why) => why !== 'clock')) return;
  clang.scope.keep(buildsHintOf(identity), buildsFrom(build, isToBeStored));
  await keepHeaderTexts(clang, build);
}

/** For a build that the short path made. It records what that rests on. */
export function resultOf({ scope }: Clang, build: Build, frontEndReason: string): FrontEndResult {
  const { module, debug, sources, dependencies } = build;
  scope.inputs.include(build.headers);
  return {
    ...{ module, debug, sources },
    diagnostics: Buffer.from(build.diagnostics, 'latin1'),
    dependencies: dependencies === undefined ? undefined : Buffer.from(dependencies, 'latin1'),
    reads: scope.inputs.reads(),
    choice: { frontEnd: 'short', frontEndReason },
  };
}
