/** The views of one function. */
import type { FunctionDetail } from '@defuse/explain';
import { counted, formatCount, formatDuration } from '@defuse/wording';
import { defUseView, type DefUseFocus } from './def-use';
import { button, element, note } from './dom';
import { differenceView, irView } from './ir-view';
import { tabs, type Choice } from './tabs';

type Stage = FunctionDetail['stages'][number];

/** What the user has chosen. It outlives the views, which a build may replace. */
export interface Chosen {
  readonly tabs: Map<string, string>;
  /** By stage. */
  readonly graphs: Map<string, DefUseFocus>;
}

/** The other functions of the same file, by their names in the IR. */
export interface Neighbours {
  /** Undefined for one that the page does not list. */
  labelOf(name: string): string | undefined;
  open(name: string): void;
}

const LOST = 'The cache no longer has this IR.';

function textOf({ text }: Stage): HTMLElement {
  return text === undefined ? note(LOST) : irView(text);
}

function links(names: readonly string[], neighbours: Neighbours): HTMLElement {
  const link = (name: string): HTMLElement | undefined => {
    const label = neighbours.labelOf(name);
    return label === undefined ? undefined : button({}, () => neighbours.open(name), label);
  };
  return element('div', { class: 'chips' }, ...names.map(link));
}

function side(title: string, ...body: HTMLElement[]): HTMLElement {
  return element('div', {}, element('h3', {}, title), ...body);
}

function stageComparison(before: Stage, after: Stage): HTMLElement {
  const result =
    after.bytes === undefined
      ? textOf(after)
      : note(`Machine code: an object of ${formatCount(after.bytes)} bytes, which the merge joins with the others.`);
  const isSame = after.text !== undefined && after.text === before.text;
  return element(
    'div',
    { class: 'sides' },
    side(`Before ${after.stage}`, textOf(before)),
    side(`After ${after.stage}${isSame ? ' (unchanged)' : ''}`, result),
  );
}

function stagesTab({ stages, compiledWithin }: FunctionDetail, chosen: Chosen, neighbours: Neighbours): HTMLElement {
  const [input, ...later] = stages.filter(({ stage }) => stage !== 'inline');
  if (compiledWithin) {
    const why = note('It is short enough to be inlined as it is, so its optimised IR is part of theirs:');
    const callers = side('Compiled within its callers', why, links(compiledWithin, neighbours));
    return element('div', { class: 'sides' }, side('As given', textOf(input)), callers);
  }
  if (later.length === 0) return textOf(input);
  const choices = later.map((stage, at) => ({
    name: stage.stage,
    aside: ` · ${formatDuration(stage.ms ?? 0)}`,
    make: () => stageComparison(later[at - 1] ?? input, stage),
  }));
  return tabs('Stages', choices, chosen.tabs);
}

function graphTab({ stages }: FunctionDetail, chosen: Chosen): HTMLElement {
  const focusIn = (stage: string): DefUseFocus => {
    const focus = chosen.graphs.get(stage) ?? {};
    chosen.graphs.set(stage, focus);
    return focus;
  };
  const choices = stages.flatMap(({ stage, text }): Choice[] =>
    text === undefined
      ? []
      : [{ name: stage === 'input' ? 'as given' : `after ${stage}`, make: () => defUseView(text, focusIn(stage)) }],
  );
  return choices.length === 0 ? note(LOST) : tabs('Graphs', choices, chosen.tabs, choices.length - 1);
}

function remarksTab({ stages }: FunctionDetail): HTMLElement {
  const rows = stages.flatMap(({ stage, remarks }) =>
    remarks.map(({ kind, message }) =>
      element(
        'tr',
        {},
        element('td', {}, stage),
        element('td', {}, element('span', { class: kind === 'applied' ? 'badge' : 'badge rebuilt' }, kind)),
        element('td', {}, element('code', {}, message)),
      ),
    ),
  );
  if (rows.length === 0)
    return note('No pass had a remark on this function. Remarks come from the passes in --passes.');
  return element(
    'table',
    {},
    element('tr', {}, ...['Pass', 'Kind', 'Remark'].map((title) => element('th', {}, title))),
    ...rows,
  );
}

function whyTab(detail: FunctionDetail, isOfLastEdit: boolean, neighbours: Neighbours): HTMLElement {
  const { function: name, compiledAt, rebuild, cutoff, differences, edit } = detail;
  const part = (title: string, ...body: (HTMLElement | false | undefined)[]): HTMLElement =>
    element('section', {}, element('h3', {}, title), ...body);
  const sentence = (text: string): HTMLElement => element('p', {}, text);
  const others = edit.rebuilds.slice(1);
  const reach =
    others.length === 0
      ? 'It alone'
      : `${edit.truncated ? 'At least' : 'Up to'} ${counted(edit.rebuilds.length, 'function')}`;
  return element(
    'div',
    { class: 'why' },
    rebuild
      ? part(
          isOfLastEdit ? 'Why it was rebuilt' : `Why it was rebuilt at ${new Date(compiledAt).toLocaleString()}`,
          element('p', { class: 'reason' }, rebuild.reason),
          ...rebuild.also.slice(0, 10).map((also) => note(`Also: ${also}`)),
          links(
            rebuild.chain.map((link) => link.function),
            neighbours,
          ),
        )
      : part(
          'Why it was not rebuilt',
          sentence('The cache had the result of each of its stages for these very inputs.'),
        ),
    cutoff && part('Early cutoff', sentence(cutoff.reason)),
    ...differences.map(({ of, stage, lines }) =>
      part(
        `The difference in ${of === name ? 'its IR' : `the IR of ${neighbours.labelOf(of) ?? of}`}${stage === 'input' ? '' : ` after ${stage}`}`,
        differenceView(lines),
      ),
    ),
    part(
      'What an edit to it would rebuild',
      sentence(
        `${reach}, about ${formatDuration(edit.ms)} of work.${others.length > 0 ? ' These are given its body to inline:' : ''}`,
      ),
      links(others, neighbours),
      edit.ifAttributesChange.length > 0 && sentence('Only if its signature or inferred attributes change:'),
      links(edit.ifAttributesChange, neighbours),
    ),
  );
}

export function functionTabs(
  detail: FunctionDetail,
  isOfLastEdit: boolean,
  chosen: Chosen,
  neighbours: Neighbours,
): HTMLElement {
  const remarks = detail.stages.reduce((sum, stage) => sum + stage.remarks.length, 0);
  const choices: Choice[] = [
    { name: 'Why', make: () => whyTab(detail, isOfLastEdit, neighbours) },
    { name: 'Def-use graph', make: () => graphTab(detail, chosen) },
    { name: 'IR by stage', make: () => stagesTab(detail, chosen, neighbours) },
    { name: 'Remarks', aside: ` (${remarks})`, make: () => remarksTab(detail) },
  ];
  return tabs('Views', detail.function === '(data)' ? choices.slice(0, 1) : choices, chosen.tabs);
}
