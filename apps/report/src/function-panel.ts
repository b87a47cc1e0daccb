/** Everything about one function, in a dialog with tabs. */
import type { FunctionDetail, FunctionRow, Overview } from '@defuse/explain';
import { counted, formatCount, formatDuration } from '@defuse/wording';
import { defUseView } from './def-use';
import { button, element, note } from './dom';
import { differenceView, irView } from './ir-view';
import type { Source } from './source';

type Stage = FunctionDetail['stages'][number];
type Choice = readonly [title: string, make: () => HTMLElement];

const LOST = 'The cache no longer has this IR.';

/** Tabs that the arrow keys move through. */
function tabs(label: string, choices: readonly Choice[], first = 0, chosen?: (index: number) => void): HTMLElement {
  const panel = element('div', { class: 'tab-panel', role: 'tabpanel' });
  const choose = (index: number): void => {
    heads.forEach((head, at) =>
      Object.assign(head, { ariaSelected: String(at === index), tabIndex: at === index ? 0 : -1 }),
    );
    panel.ariaLabel = choices[index][0];
    panel.replaceChildren(choices[index][1]());
    chosen?.(index);
  };
  const heads = choices.map(([title], index) => button({ role: 'tab' }, () => choose(index), title));
  const list = element('div', { role: 'tablist', 'aria-label': label }, ...heads);
  list.addEventListener('keydown', ({ key, target }) => {
    const step = { ArrowRight: 1, ArrowLeft: heads.length - 1 }[key];
    const next =
      step === undefined ? undefined : heads[(heads.indexOf(target as HTMLButtonElement) + step) % heads.length];
    next?.focus();
    next?.click();
  });
  choose(first);
  return element('div', { class: 'tabs' }, list, panel);
}

function stageComparison(before: Stage, after: Stage): HTMLElement {
  const side = (title: string, body: HTMLElement): HTMLElement => element('div', {}, element('h3', {}, title), body);
  const textOf = ({ text }: Stage): HTMLElement => (text === undefined ? note(LOST) : irView(text));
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

function stagesTab({ stages }: FunctionDetail): HTMLElement {
  if (stages.length === 1) return stages[0].text === undefined ? note(LOST) : irView(stages[0].text);
  return tabs(
    'Stages',
    stages
      .slice(1)
      .map((stage, at) => [
        `${stage.stage} · ${formatDuration(stage.ms ?? 0)}`,
        () => stageComparison(stages[at], stage),
      ]),
  );
}

function graphTab({ stages }: FunctionDetail): HTMLElement {
  const choices = stages.flatMap(({ stage, text }): Choice[] =>
    text === undefined ? [] : [[stage === 'input' ? 'as given' : `after ${stage}`, () => defUseView(text)]],
  );
  return choices.length === 0 ? note(LOST) : tabs('Stages', choices, choices.length - 1);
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

export class FunctionPanel {
  readonly dialog = element('dialog', { 'aria-labelledby': 'function-name' });
  private overview?: Overview;
  private shown?: FunctionRow;
  private tab = 0;

  constructor(private readonly source: Source) {
    this.dialog.addEventListener('click', ({ target }) => target === this.dialog && this.dialog.close());
  }

  /** An open function stays open through a new build. */
  show(overview: Overview): void {
    const input = this.overview?.files[this.shown?.file ?? 0]?.input;
    this.overview = overview;
    if (!this.dialog.open) return;
    const row = overview.functions.findIndex(
      ({ name, file }) => name === this.shown?.name && overview.files[file].input === input,
    );
    if (row < 0) this.dialog.close();
    else void this.open(row);
  }

  async open(row: number): Promise<void> {
    const overview = this.overview as Overview;
    const shown = (this.shown = overview.functions[row]);
    const { name, demangled, file, ms, rebuilt, isFile } = shown;
    const detail = isFile ? undefined : await this.source.detail(overview, row);
    if (this.shown !== shown) return;
    const { input, summary } = overview.files[file];
    const state = element('span', { class: rebuilt ? 'badge rebuilt' : 'badge' }, rebuilt ? 'rebuilt' : 'hit');
    const title = element(
      'div',
      {},
      element('h2', { id: 'function-name' }, demangled ?? name),
      element(
        'p',
        {},
        state,
        ` ${input} · ${formatDuration(ms)} to compile`,
        demangled && element('code', {}, ` · ${name}`),
      ),
    );
    const absent = this.source.isLive
      ? 'The watcher did not answer.'
      : `This page had no room for its details. Name it to have them: defuse report -o FILE.html --function ${name}`;
    const body = detail
      ? this.tabsOf(detail, shown)
      : note(isFile ? `In its last build, this file was ${summary}.` : absent);
    this.dialog.replaceChildren(
      element(
        'div',
        { class: 'sheet' },
        element(
          'header',
          {},
          title,
          button({ title: 'Close (Esc)' }, () => this.dialog.close(), 'Close'),
        ),
        body,
      ),
    );
    if (!this.dialog.open) this.dialog.showModal();
    this.dialog.querySelector<HTMLElement>('[aria-selected=true]')?.focus();
  }

  private tabsOf(detail: FunctionDetail, row: FunctionRow): HTMLElement {
    const remarks = detail.stages.reduce((sum, stage) => sum + stage.remarks.length, 0);
    const why: Choice = ['Why', () => this.whyTab(detail, row)];
    if (detail.function === '(data)') return tabs('Views', [why]);
    const choices: Choice[] = [
      why,
      ['Def-use graph', () => graphTab(detail)],
      ['IR by stage', () => stagesTab(detail)],
      [`Remarks (${remarks})`, () => remarksTab(detail)],
    ];
    return tabs('Views', choices, this.tab, (index) => (this.tab = index));
  }

  private whyTab(
    { function: name, compiledAt, rebuild, cutoff, differences, edit }: FunctionDetail,
    { file, rebuilt }: FunctionRow,
  ): HTMLElement {
    const { functions } = this.overview as Overview;
    const rows = new Map(functions.flatMap((each, row) => (each.file === file ? [[each.name, row]] : [])));
    const links = (names: readonly string[]): HTMLElement => {
      const link = (row: number): HTMLElement =>
        button({}, () => void this.open(row), functions[row].demangled ?? functions[row].name);
      return element('div', { class: 'chips' }, ...names.flatMap((each) => rows.get(each) ?? []).map(link));
    };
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
            rebuilt ? 'Why it was rebuilt' : `Why it was rebuilt at ${new Date(compiledAt).toLocaleString()}`,
            element('p', { class: 'reason' }, rebuild.reason),
            ...rebuild.also.slice(0, 10).map((also) => note(`Also: ${also}`)),
            links(rebuild.chain.map((link) => link.function)),
          )
        : part(
            'Why it was not rebuilt',
            sentence('The cache had the result of each of its stages for these very inputs.'),
          ),
      cutoff && part('Early cutoff', sentence(cutoff.reason)),
      ...differences.map(({ of, stage, lines }) =>
        part(
          `The difference in ${of === name ? 'its IR' : `the IR of ${functions[rows.get(of) ?? -1]?.demangled ?? of}`}${stage === 'input' ? '' : ` after ${stage}`}`,
          differenceView(lines),
        ),
      ),
      part(
        'What an edit to it would rebuild',
        sentence(
          `${reach}, about ${formatDuration(edit.ms)} of work.${others.length > 0 ? ' These are given its body to inline:' : ''}`,
        ),
        links(others),
        edit.ifAttributesChange.length > 0 && sentence('Only if its signature or inferred attributes change:'),
        links(edit.ifAttributesChange),
      ),
    );
  }
}
