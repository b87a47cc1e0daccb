/** Files of one folder that have the same flags and the same leading directives share one preamble. */
import { basename } from 'node:path';
import type { Clang } from '@defuse/driver';
import type { Continuity } from '@defuse/front-end';
import { keyOf, type Hint } from '@defuse/graph';
import { preambleHintOf, type Preamble, type Ready } from './stored-preamble';
import { directivesOf } from './text';

function sharedHintOf({ setting }: Continuity, text: string): Hint<Preamble> {
  return preambleHintOf(keyOf(setting, ...directivesOf(text)));
}

/** Offers a proved preamble to other files, unless it may show whose it is. */
export function lendPreamble(
  { invocation: { input }, scope }: Clang,
  continuity: Continuity,
  preamble: Preamble & { readonly ready: Ready },
): void {
  const { text, ready } = preamble;
  if (ready.survey.namesSource || ready.survey.watchesMacros || /__(?:LINE|FILE|BASE_FILE)_/.test(text)) return;
  const lent = { ...ready, lender: { input, text }, isChecked: ready.warnings.length > 0, fieldUses: undefined };
  scope.keep(sharedHintOf(continuity, text), { ...preamble, ready: lent });
}

/** Another file's preamble as this one's, if there is one whose headers are untouched. */
export async function borrowPreamble(
  { invocation: { input }, scope }: Clang,
  continuity: Continuity,
  own: Pick<Preamble, 'text' | 'origin'>,
): Promise<Preamble | undefined> {
  const { headers, ready } = (await scope.recall(sharedHintOf(continuity, own.text))) ?? {};
  if (!headers || !ready?.lender || scope.inputs.snapshot().isTouched(headers)) return undefined;
  if (scope.local.retain([ready.plain, ready.survey.macros, ready.survey.words]).length > 0) return undefined;
  const lender = ready.lender.input === input && ready.lender.text === own.text ? undefined : ready.lender;
  const { forPlaces } = ready.survey;
  const [theirs, name] = [basename(ready.lender.input), basename(input)];
  const isPlain = forPlaces?.file.endsWith(theirs) && /^[\w.+-]+$/.test(name);
  const renamed =
    forPlaces && isPlain ? { ...forPlaces, file: forPlaces.file.slice(0, -theirs.length) + name } : undefined;
  return { ...own, headers, ready: { ...ready, lender, survey: { ...ready.survey, forPlaces: renamed } } };
}
