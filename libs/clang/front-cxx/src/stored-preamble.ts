/** What a C++ file's builds know of its preamble. */
import { keyOf, plainHint, type Hint } from '@defuse/graph';
import type { Reads } from '@defuse/inputs';
import type { Survey } from './survey';

export interface Preamble {
  readonly text: string;
  /** All that the file's compile read but the file itself. It is dropped when any of that is touched. */
  readonly headers: Reads;
  /** Why it was tried and cannot be used. */
  readonly refusal?: string;
  /** Absent until the file is compiled a second time. */
  readonly ready?: Ready;
}

/** A preamble that has been built and proved. */
export interface Ready {
  /** The key of the precompiled header. */
  readonly plain: string;
  /** A header whose templates are instantiated, and the state of the file for which that was shown to be right. */
  readonly instantiated?: { readonly key: string; readonly declarations: string; readonly definitions: string };
  readonly respelled: readonly string[];
  readonly survey: Survey;
  /** The file had warnings that only a run on the whole of it prints as usual. */
  readonly isChecked: boolean;
  /** The hash of the uses of private fields in a text that left none unused. */
  readonly fieldUses?: string;
}

export function preambleHintOf(identity: string): Hint<Preamble> {
  return plainHint(
    keyOf('preamble', identity),
    ({ headers, ready }) => 500 * headers.observations.length + (ready ? JSON.stringify(ready).length : 0),
  );
}
