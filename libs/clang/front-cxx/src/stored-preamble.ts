/** What a C++ file's builds know of its preamble. */
import type { FrontEndResult, SourceFile } from '@defuse/front-end';
import { keyOf, plainHint, type Hint, type HintFormat } from '@defuse/graph';
import { withoutFiles, type Reads } from '@defuse/inputs';
import type { Precompiled } from './clang';
import type { FieldUses } from './private-fields';
import type { Survey } from './survey';

export interface Preamble {
  readonly text: string;
  /** The hash of the source when it was first compiled. */
  readonly origin: string;
  /** All that the file's compile read but the file itself. It is dropped when any of that is touched. */
  readonly headers: Reads;
  /** Why it was tried and cannot be used. */
  readonly refusal?: string;
  /** Absent until the file is compiled a second time. */
  readonly ready?: Ready;
}

/** A preamble that has been built and proved. */
export interface Ready extends Pick<Precompiled, 'respelled' | 'warnings' | 'lender' | 'pendingList'> {
  /** The key of the precompiled header. */
  readonly plain: string;
  readonly survey: Survey;
  /** The file had warnings that only a run on the whole of it prints as usual. */
  readonly isChecked: boolean;
  /** The uses of private fields in a text that left none unused. */
  readonly fieldUses?: FieldUses;
}

export function headersOf({ reads }: Pick<FrontEndResult, 'reads'>, source: SourceFile): Reads {
  return withoutFiles(reads, new Set([source.path]));
}

/** Keeps a precompiled header that the store has under `key` in memory, which spares each edit reading it again. */
export function headerHintOf(key: string): Hint<Buffer> {
  const format: HintFormat<Buffer, string> = {
    write: async () => key,
    read: async (_, store) => (await store.get([key]))[0],
    sizeOf: ({ length }) => length,
  };
  return { key: keyOf('precompiled header', key), format: () => format };
}

/** `identity` is a file's, or that of all which start alike. */
export function preambleHintOf(identity: string): Hint<Preamble> {
  return plainHint(
    keyOf('preamble', identity),
    ({ headers, ready }) => 500 * headers.observations.length + (ready ? JSON.stringify(ready).length : 0),
  );
}
