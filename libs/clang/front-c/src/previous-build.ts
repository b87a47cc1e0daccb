/** What a C file's build leaves for the short front end of the next, and how that is stored. */
import type { Content, Definition, Outline, Snapshot } from '@defuse/c-source';
import type { DebugTable } from '@defuse/debug-info';
import { StoredModule, type ModuleHead } from '@defuse/front-end';
import { beginsChunk, ChunkedList, jsonList, keyOf } from '@defuse/graph';
import type { ChunkKeys, Hint, HintFormat, ListFormat, LocalTier, Store } from '@defuse/graph';
import type { Reads } from '@defuse/inputs';

export interface PreviousBuild extends Snapshot {
  readonly debug?: DebugTable;
  readonly reads: Reads;
  readonly sources: readonly string[];
}

/** A build after which the next cannot take the short path. */
export interface Refusal {
  readonly reason: string;
}

/** An index into the paths or -1, three lines, and the span's ends if there is one. */
type Position = [path: number, firstLine: number, openLine: number, closeLine: number, start?: number, end?: number];

interface Head {
  readonly reads: Reads;
  readonly sources: readonly string[];
  readonly diagnostics: string;
  readonly module: ModuleHead;
  readonly outline: Omit<Outline, 'items' | 'definitions'>;
  readonly paths: readonly string[];
  readonly positions: readonly Position[];
  /** Each text's path, and how many pieces it has. */
  readonly texts: readonly (readonly [string, number])[];
  readonly chunks: Record<'items' | 'contents' | 'pieces', ChunkKeys>;
}

const PIECES: ListFormat<string> = {
  begins: () => true,
  encode: ([piece]) => [Buffer.from(piece, 'latin1')],
  decode: ([entry]) => [entry.toString('latin1')],
};

function piecesOf(path: string, text: string, definitions: readonly Definition[]): string[] {
  const cuts = definitions.flatMap((each) =>
    each.span && each.path === path && beginsChunk(each.content.name) ? each.span.start : [],
  );
  return [0, ...cuts].map((start, index) => text.slice(start, cuts[index]));
}

/** The outline, the module and the debug table take about this much for each byte of source. */
const BYTES_PER_CHARACTER = 6;

class Format implements HintFormat<PreviousBuild | Refusal, Head | Refusal> {
  private readonly module = new StoredModule();
  private readonly items = new ChunkedList(jsonList<string>((item) => item));
  private readonly contents = new ChunkedList(jsonList<Content>(({ name }) => name));
  private readonly pieces = new ChunkedList(PIECES);

  sizeOf(last: PreviousBuild | Refusal): number {
    if ('reason' in last) return 200;
    const characters = [...last.texts.values()].reduce((sum, { length }) => sum + length, 0);
    return characters * BYTES_PER_CHARACTER + (last.outline.items.length + last.reads.observations.length) * 400;
  }

  async write(last: PreviousBuild | Refusal, store: LocalTier): Promise<Head | Refusal> {
    if ('reason' in last) return last;
    const module = await this.module.save(store, last);
    const { items, definitions, ...outline } = last.outline;
    const paths = [...new Set(definitions.flatMap(({ path }) => path ?? []))];
    const numbers = new Map<string | undefined, number>(paths.map((path, number) => [path, number]));
    const positions = definitions.map(({ path, firstLine, openLine, closeLine, span }): Position => {
      const lines = [numbers.get(path) ?? -1, firstLine, openLine, closeLine] as const;
      return span ? [...lines, span.start, span.end] : [...lines];
    });
    const texts = [...last.texts].map(([path, text]) => [path, piecesOf(path, text, definitions)] as const);
    const chunks = {
      items: await this.items.save(store, items),
      contents: await this.contents.save(
        store,
        definitions.map(({ content }) => content),
      ),
      pieces: await this.pieces.save(
        store,
        texts.flatMap(([, pieces]) => pieces),
      ),
    };
    const { reads, sources, diagnostics } = last;
    return {
      reads,
      sources,
      diagnostics,
      module,
      outline,
      paths,
      positions,
      chunks,
      texts: texts.map(([path, { length }]) => [path, length]),
    };
  }

  async read(head: Head | Refusal, store: Store): Promise<PreviousBuild | Refusal | undefined> {
    if ('reason' in head) return head;
    const { reads, sources, diagnostics, chunks, paths } = head;
    const indexed = await this.module.load(store, head.module);
    const items = await this.items.load(store, chunks.items);
    const contents = await this.contents.load(store, chunks.contents);
    const pieces = await this.pieces.load(store, chunks.pieces);
    if (!indexed || !items || !contents || !pieces) return undefined;
    const definitions = head.positions.map(([path, firstLine, openLine, closeLine, start, end], index): Definition => {
      const span = start === undefined ? undefined : { start, end: end as number };
      return { content: contents[index], path: paths[path], firstLine, openLine, closeLine, span };
    });
    const texts = new Map(head.texts.map(([path, count]) => [path, pieces.splice(0, count).join('')]));
    return {
      reads,
      sources,
      diagnostics,
      texts,
      ...indexed,
      outline: { ...head.outline, items, definitions },
    };
  }
}

export function previousBuildOf(identity: string): Hint<PreviousBuild | Refusal> {
  return { key: keyOf('previous C build', identity), format: () => new Format() };
}
