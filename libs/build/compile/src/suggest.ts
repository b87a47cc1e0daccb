import { createRequire } from 'node:module';

/** `; did you mean 'x'?` for the closest known word, or nothing if none is close. */
export function suggestion(typed: string, known: readonly string[]): string {
  // Loaded here, since the launcher holds this file and almost never needs it.
  const { distance } = createRequire(__filename)('fastest-levenshtein') as typeof import('fastest-levenshtein');
  const [closest] = known
    .map((word) => ({ word, edits: distance(typed.toLowerCase(), word.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return closest && closest.edits <= Math.max(2, typed.length / 3) && closest.edits < typed.length
    ? `; did you mean '${closest.word}'?`
    : '';
}
