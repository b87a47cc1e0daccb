import type { Overview } from '@defuse/explain';
import { counted } from '@defuse/wording';
import { card, element, legend } from './dom';
import { drawGraph, type Camera } from './graph-view';
import { Slot } from './slot';

type Edit = Omit<NonNullable<Overview['lastEdit']>, 'timeline'>;

const HEIGHT = { least: 130, most: 620 };

export class LastEditView {
  private readonly slot = new Slot();
  readonly root = this.slot.root;
  /** It stays where it is for as long as the edits reach the same functions. */
  private camera: Camera & { readonly labels?: string } = {};

  constructor(private readonly open: (row: number) => void) {}

  show({ endedAt, lines, linesLeftOut, ripple }: Edit): void {
    const labels = ripple.nodes.map(({ label }) => label).join('\n');
    if (labels !== this.camera.labels) this.camera = { labels };
    this.slot.show({ endedAt, lines, linesLeftOut, ripple }, (edit) => [this.draw(edit)]);
  }

  private draw({ endedAt, lines, linesLeftOut, ripple }: Edit): HTMLElement {
    const summaries = lines.map(({ input, ok, summary, because }) =>
      element(
        'li',
        { class: ok ? undefined : 'failed' },
        element('code', {}, input),
        `: ${summary}`,
        because && element('span', {}, ` — ${because}`),
      ),
    );
    const rest = linesLeftOut > 0 && element('li', { class: 'note' }, `… and ${counted(linesLeftOut, 'more file')}`);
    const nodes = ripple.nodes.map(({ row, ...node }) => ({
      ...node,
      press: row === undefined ? undefined : () => this.open(row),
    }));
    const graph = { title: 'The ripple of the last edit', directions: ['LR'], nodes, edges: ripple.edges } as const;
    const drawn = ripple.edges.length > 0 ? drawGraph(graph, this.camera) : undefined;
    if (drawn) drawn.frame.style.height = `${Math.max(HEIGHT.least, Math.min(HEIGHT.most, drawn.height + 20))}px`;
    const key = legend([
      ['cause', 'cause'],
      ['rebuilt', 'rebuilt'],
      ['found in the cache', 'hit'],
      ['spared by early cutoff', 'saved'],
    ]);
    return card(
      'ripple',
      `The last edit, at ${new Date(endedAt).toLocaleTimeString()}`,
      drawn && key,
      element('ul', { class: 'summaries', tabindex: 0 }, ...summaries, rest),
      drawn?.frame,
    );
  }
}
