import type { Overview } from '@defuse/explain';
import { card, element, legend } from './dom';
import { drawGraph } from './graph-view';

const HEIGHT = { least: 130, most: 620 };

export function lastEditCard(
  { endedAt, lines, ripple }: NonNullable<Overview['lastEdit']>,
  open: (row: number) => void,
): HTMLElement {
  const summaries = lines.map(({ input, summary, because }) =>
    element('li', {}, element('code', {}, input), `: ${summary}`, because && element('span', {}, ` — ${because}`)),
  );
  const nodes = ripple.nodes.map(({ row, ...node }) => ({
    ...node,
    press: row === undefined ? undefined : () => open(row),
  }));
  const drawn =
    nodes.length > 0
      ? drawGraph({ title: 'The ripple of the last edit', directions: ['LR'], nodes, edges: ripple.edges })
      : undefined;
  if (drawn) drawn.frame.style.height = `${Math.max(HEIGHT.least, Math.min(HEIGHT.most, drawn.height + 20))}px`;
  const key = legend([
    ['cause', 'cause'],
    ['rebuilt', 'rebuilt'],
    ['spared by early cutoff', 'saved'],
  ]);
  return card(
    'ripple',
    `The last edit, at ${new Date(endedAt).toLocaleTimeString()}`,
    key,
    element('ul', { class: 'summaries', tabindex: lines.length > 4 ? 0 : undefined }, ...summaries),
    drawn?.frame,
  );
}
