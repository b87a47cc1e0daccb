/** The search field and its results, which are also the way to every function from the keyboard. */
import type { Overview } from '@defuse/explain';
import { counted, formatDuration, NameLookup, type FunctionName } from '@defuse/wording';
import { placeOf, rowAt } from './address';
import { element } from './dom';
import { labelOf, STATES, whereOf } from './row-words';

/** More rows are added as the list is scrolled. */
const ROWS_AT_ONCE = 60;

interface NamedRow extends FunctionName {
  readonly row: number;
}

export class FunctionList {
  readonly field = element('input', {
    type: 'search',
    placeholder: 'Search functions and files  ( / )',
    'aria-label': 'Search functions and files',
    role: 'combobox',
    'aria-expanded': 'true',
    'aria-controls': 'matches',
    autocomplete: 'off',
    spellcheck: 'false',
  });
  readonly root: HTMLElement;
  private readonly onlyRebuilt = element('input', { type: 'checkbox' });
  private readonly list = element('ul', {
    id: 'matches',
    role: 'listbox',
    'aria-label': 'Functions',
    tabindex: -1,
  });
  private readonly count = element('span', { role: 'status' });
  private overview?: Overview;
  private lookup?: NameLookup<NamedRow>;
  private rows: number[] = [];
  private matches?: Set<number>;
  private active = -1;

  constructor(
    private readonly open: (row: number) => void,
    private readonly highlight: (matches: ReadonlySet<number> | undefined, marked: number | undefined) => void,
  ) {
    const { field, list } = this;
    this.root = element(
      'div',
      { class: 'finder' },
      field,
      element('div', { class: 'filters' }, this.count, element('label', {}, this.onlyRebuilt, 'rebuilt only')),
      list,
    );
    for (const control of [field, this.onlyRebuilt]) control.addEventListener('input', () => this.search());
    list.addEventListener('scroll', () => {
      if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) this.extendTo(list.childElementCount + 1);
    });
    field.addEventListener('keydown', (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
      if ((step === undefined && event.key !== 'Enter') || this.rows.length === 0) return;
      event.preventDefault();
      if (step === undefined) open(this.rows[Math.max(0, this.active)]);
      else
        this.mark(Math.max(0, Math.min(this.rows.length - 1, this.active + step)))?.scrollIntoView({
          block: 'nearest',
        });
    });
  }

  /** The search, the chosen function and the scrolling stay as they are. */
  show(overview: Overview): void {
    const { list, active } = this;
    const chosen = this.overview && active >= 0 ? placeOf(this.overview, this.rows[active]) : undefined;
    const { scrollTop, childElementCount } = list;
    [this.overview, this.lookup] = [overview, undefined];
    this.search();
    this.extendTo(childElementCount);
    this.mark(this.rows.indexOf(rowAt(overview, chosen)));
    list.scrollTop = scrollTop;
  }

  /** The closest first. Without a query, failures come first, and then the costliest. */
  private rowsFor(query: string): number[] {
    const { functions, files } = this.overview as Overview;
    const fails = (row: number): number => Number(functions[row].state === 'failed');
    if (query === '') return [...functions.keys()].sort((left, right) => fails(right) - fails(left));
    this.lookup ??= new NameLookup<NamedRow>(
      functions.map(({ name, demangled }, row) => ({ name, demangled, row })),
      ({ row }) => files[functions[row].file].input,
    );
    return this.lookup.search(query).map(({ row }) => row);
  }

  private search(): void {
    if (!this.overview) return;
    const { functions } = this.overview;
    const [query, { checked }] = [this.field.value.trim(), this.onlyRebuilt];
    const rows = (this.rows = this.rowsFor(query).filter((row) => !checked || functions[row].state === 'rebuilt'));
    this.matches = query !== '' || checked ? new Set(rows) : undefined;
    this.count.textContent = counted(rows.length, this.matches ? 'result' : 'item');
    this.list.replaceChildren();
    this.list.scrollTop = 0;
    this.extendTo(1);
    this.mark(-1);
  }

  private extendTo(count: number): void {
    const { functions, files } = this.overview as Overview;
    const end = Math.ceil(count / ROWS_AT_ONCE) * ROWS_AT_ONCE;
    this.rows.slice(this.list.childElementCount, end).forEach((row) => {
      const shown = functions[row];
      const { file, ms, state, isFile, isWithinCallers } = shown;
      const position = this.list.childElementCount;
      const item = element(
        'li',
        { id: `row-${row}`, role: 'option', title: labelOf(shown) },
        element('i', { class: `dot ${state}`, role: 'img', 'aria-label': STATES[state] }),
        element('code', {}, labelOf(shown)),
        (isFile || files.length > 1) && element('small', {}, whereOf(shown, files[file])),
        element('span', {}, isWithinCallers ? 'inlined' : formatDuration(ms)),
      );
      item.addEventListener('click', () => {
        this.mark(position);
        this.open(row);
      });
      item.addEventListener('mouseenter', () => this.highlight(this.matches, row));
      this.list.append(item);
    });
  }

  private mark(position: number): Element | undefined {
    this.extendTo(position + 1);
    this.list.children[this.active]?.removeAttribute('aria-selected');
    const item: Element | undefined = this.list.children[(this.active = position)];
    item?.setAttribute('aria-selected', 'true');
    this.field.setAttribute('aria-activedescendant', item?.id ?? '');
    this.highlight(this.matches, this.rows[position]);
    return item;
  }
}
