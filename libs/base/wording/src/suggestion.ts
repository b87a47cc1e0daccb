import { distance } from 'fastest-levenshtein';

/** `; did you mean 'x'?` for the closest known word, or nothing if none is close. */
export function suggestion(typed: string, known: readonly string[]): string {
  const [closest] = known
    .map((word) => ({ word, edits: distance(typed.toLowerCase(), word.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return closest && closest.edits <= Math.max(2, typed.length / 3) && closest.edits < typed.length
    ? `; did you mean '${closest.word}'?`
    : '';
}
