/** The files that fail now, and those that are not built function by function. */
import type { Failure, WholeFiles } from '@defuse/explain';
import { counted, formatCount, formatDuration, listed } from '@defuse/wording';
import { card, element, note } from './dom';

const MOST = { openFailures: 10, names: 12 };
const SEVERITY = /(?:^|: )(?:fatal )?(error|warning|note): /;

export function failingCount({ length }: readonly Failure[]): string {
  return `${counted(length, 'file')} ${length === 1 ? 'fails' : 'fail'}`;
}

function failureView({ input, failedAt, error, diagnostics = error }: Failure, index: number): HTMLElement {
  const lines = diagnostics.trimEnd().split('\n');
  return element(
    'details',
    { open: index < MOST.openFailures ? '' : undefined },
    element(
      'summary',
      {},
      element('code', {}, input),
      element('span', {}, ` at ${new Date(failedAt).toLocaleString()}`),
    ),
    element(
      'pre',
      { class: 'ir diagnostics', tabindex: 0 },
      ...lines.map((line) => element('span', { 'data-severity': SEVERITY.exec(line)?.[1] }, `${line}\n`)),
    ),
  );
}

export function failureCards(failures: readonly Failure[]): HTMLElement[] {
  if (failures.length === 0) return [];
  const list = element('div');
  failures.forEach((failure, index) => list.append(failureView(failure, index)));
  return [card('failures', failingCount(failures), undefined, list)];
}

export function wholeFileCards(groups: readonly WholeFiles[]): HTMLElement[] {
  if (groups.length === 0) return [];
  const rows = groups.map(({ reason, uncached, inputs, ms }) =>
    element(
      'tr',
      {},
      element('td', {}, formatCount(inputs.length)),
      element('td', {}, formatDuration(ms)),
      element(
        'td',
        {},
        element('strong', {}, reason),
        uncached && note(`Never cached: ${uncached}.`),
        element('code', { class: 'note' }, listed(inputs, MOST.names)),
      ),
    ),
  );
  const head = element('tr', {}, ...['Files', 'Time', 'Why'].map((title) => element('th', {}, title)));
  const files = groups.reduce((sum, { inputs }) => sum + inputs.length, 0);
  return [card('whole', `${counted(files, 'file')} compiled whole`, undefined, element('table', {}, head, ...rows))];
}
