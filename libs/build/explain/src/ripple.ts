/** The last edit as a graph from causes to effects, small enough to read. */
import { counted, formatDuration } from '@defuse/wording';
import { cutoffOf } from './cutoffs';
import type { Explainer, FileExplanation } from './explain-build';
import { clausesOf } from './file-changes';
import type { Ripple, RippleNode } from './report-model';

const MOST = { nodes: 60, children: 8, spared: 3 };
const FOUND = 'found in the cache';

export class RippleBuilder implements Ripple {
  readonly nodes: RippleNode[] = [];
  readonly edges: [number, number, string][] = [];
  private readonly causes = new Map<string, number>();
  private filesLeftOut = 0;

  /** `rowOf` finds a function of this file among the report's rows, by name. */
  addFile(
    { input, changes, summary, mode, cached }: FileExplanation,
    explainer: Explainer,
    rowOf: (name: string) => number | undefined,
  ): void {
    if (this.nodes.length >= MOST.nodes) return void this.filesLeftOut++;
    const { file, causes, label } = explainer;
    const outside = clausesOf((changes ?? []).filter(({ kind }) => kind !== 'source'));
    const isEdited = changes?.some(({ kind }) => kind === 'source');
    const whatWasDone = (): string => {
      if (cached) return 'changed back';
      if (changes === null) return 'first build';
      if (mode !== 'functions') return 'compiled whole';
      return isEdited ? 'edited' : summary.replace(/ in .*/, '');
    };
    const kind = mode === 'functions' ? 'cause' : cached ? 'recalled' : 'rebuilt';
    const origin = this.add({ kind, label: input, note: whatWasDone() });
    for (const clause of outside) {
      if (!this.causes.has(clause)) this.causes.set(clause, this.add({ kind: 'cause', label: clause, note: '' }));
      this.edges.push([this.causes.get(clause) as number, origin, '']);
    }
    const restored = file.restored.map((subject) => file.nameOf(subject));
    const rest = restored.splice(MOST.children).length;
    for (const named of [
      ...restored.map((name) => ({ label: label(name), row: rowOf(name) })),
      ...(rest > 0 ? [{ label: counted(rest, 'more function') }] : []),
    ])
      this.edges.push([origin, this.add({ kind: 'recalled', note: FOUND, ...named }), '']);
    const drawn = new Map<string, number>();
    const children = new Map<number, number>();
    const leftOut = new Map<number, number>();
    const anchors = new Map<string, number>();
    for (const subject of explainer.subjects()) {
      const { link, cause } = causes.reasons.get(subject) ?? {};
      const parent = link ? drawn.get(link.callee) : origin;
      const siblings = children.get(parent ?? origin) ?? 0;
      const rebuilt = explainer.rebuilt(subject);
      if (parent === undefined || siblings >= MOST.children || this.nodes.length >= MOST.nodes || changes === null) {
        const anchor = parent ?? anchors.get(link?.callee ?? '') ?? origin;
        anchors.set(subject, anchor);
        if (rebuilt && subject !== '') leftOut.set(anchor, (leftOut.get(anchor) ?? 0) + 1);
        continue;
      }
      const name = file.nameOf(subject);
      const done = rebuilt
        ? `${rebuilt.stages.length > 2 ? counted(rebuilt.stages.length, 'stage') : rebuilt.stages.join(', ')} · ${formatDuration(rebuilt.ms)}`
        : FOUND;
      const node = this.add({
        kind: rebuilt ? 'rebuilt' : 'recalled',
        label: label(name),
        note: done,
        row: rowOf(name),
      });
      drawn.set(subject, node);
      children.set(parent, siblings + 1);
      this.edges.push([
        parent,
        node,
        link
          ? link.relation === 'calls'
            ? 'called by'
            : link.relation.endsWith('may inline')
              ? 'offered to'
              : 'inlined by'
          : (cause?.kind ?? ''),
      ]);
    }
    for (const [parent, count] of leftOut) {
      this.edges.push([
        parent,
        this.add({
          kind: 'rebuilt',
          label: counted(count, children.has(parent) ? 'more function' : 'function'),
          note: 'rebuilt',
        }),
        '',
      ]);
    }
    for (const [subject, node] of drawn) {
      const { spared = [] } = cutoffOf(file, subject, label) ?? {};
      const each =
        spared.length > MOST.spared
          ? [{ label: counted(spared.length, 'caller') }]
          : spared.map((name) => ({ label: label(name), row: rowOf(name) }));
      for (const named of each) this.edges.push([node, this.sparedNode(named), 'cutoff']);
    }
  }

  finish(): Ripple {
    if (this.filesLeftOut > 0)
      this.add({ kind: 'rebuilt', label: counted(this.filesLeftOut, 'more file'), note: 'not drawn' });
    return { nodes: this.nodes, edges: this.edges };
  }

  private sparedNode(named: Pick<RippleNode, 'label' | 'row'>): number {
    const known = named.row === undefined ? -1 : this.nodes.findIndex(({ row }) => row === named.row);
    return known >= 0 ? known : this.add({ kind: 'spared', note: 'not rebuilt', ...named });
  }

  private add(node: RippleNode): number {
    return this.nodes.push(node) - 1;
  }
}
