/** What a C++ file's builds know of its preamble. */
import { keyOf, plainHint, type Hint } from '@defuse/graph';
import type { Reads } from '@defuse/inputs';

export interface Preamble {
  readonly text: string;
  /** All that the file's compile read but the file itself. It is dropped when any of that is touched. */
  readonly headers: Reads;
  /** Why it was tried and cannot be used. */
  readonly refusal?: string;
  /** The key of the precompiled header. Absent until the file is compiled a second time. */
  readonly plain?: string;
  /** A header whose templates are instantiated, and the state of the file for which that was shown to be right. */
  readonly instantiated?: { readonly key: string; readonly declarations: string; readonly definitions: string };
  readonly respelled?: readonly string[];
  /** The file has had warnings in colour, which only a run without it prints as usual. */
  readonly hasColour?: boolean;
  /** Some warning could be lost with it. */
  readonly hidesWarnings?: boolean;
}

export function preambleHintOf(identity: string): Hint<Preamble> {
  return plainHint(keyOf('preamble', identity), ({ headers }) => 500 * headers.observations.length);
}
