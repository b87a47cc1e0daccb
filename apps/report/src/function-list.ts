/** The search field and its results, which are also the way to every function from the keyboard. */
import type { Overview } from '@defuse/explain';
import { counted, formatDuration } from '@defuse/wording';
import { element } from './dom';

/** More rows are added as the list is scrolled. */
const ROWS_AT_ONCE = 60;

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
    'aria-label': 'Functions, the costliest first',
    tabindex: -1,
  });
  private readonly count = element('span', { role: 'status' });
  private overview?: Overview;
  private haystack?: string[];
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
    list.addEventListener('scroll', () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && this.extend());
    field.addEventListener('keydown', (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
      if ((step === undefined && event.key !== 'Enter') || this.rows.length === 0) return;
      event.preventDefault();
      if (step === undefined) open(this.rows[Math.max(0, this.active)]);
      else this.activate(Math.max(0, Math.min(this.rows.length - 1, this.active + step)));
    });
  }

  show(overview: Overview): void {
    [this.overview, this.haystack] = [overview, undefined];
    this.search();
  }

  private search(): void {
    if (!this.overview) return;
    const { functions, files } = this.overview;
    const query = this.field.value.trim();
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const haystack =
      words.length === 0
        ? []
        : (this.haystack ??= functions.map(({ name, demangled = '', file }) =>
            `${name} ${demangled} ${files[file].input}`.toLowerCase(),
          ));
    const { checked } = this.onlyRebuilt;
    const rows = [...functions.keys()].filter(
      (row) => (!checked || functions[row].rebuilt) && words.every((word) => haystack[row].includes(word)),
    );
    const isExact = (row: number): boolean => functions[row].name === query;
    this.rows = [...rows.filter(isExact), ...rows.filter((row) => !isExact(row))];
    this.matches = words.length > 0 || checked ? new Set(rows) : undefined;
    this.count.textContent = counted(rows.length, this.matches ? 'result' : 'item');
    this.list.replaceChildren();
    this.list.scrollTop = 0;
    this.extend();
    this.activate(-1);
  }

  private extend(): void {
    const { functions, files } = this.overview as Overview;
    const start = this.list.childElementCount;
    for (const row of this.rows.slice(start, start + ROWS_AT_ONCE)) {
      const { name, demangled = name, file, ms, rebuilt, isFile } = functions[row];
      const state = element('i', {
        class: rebuilt ? 'dot rebuilt' : 'dot',
        role: 'img',
        'aria-label': rebuilt ? 'rebuilt' : 'hit',
      });
      const place = files.length > 1 && element('small', {}, isFile ? 'whole file' : files[file].input);
      const item = element(
        'li',
        { id: `row-${row}`, role: 'option', title: demangled },
        state,
        element('code', {}, demangled),
        place,
        element('span', {}, formatDuration(ms)),
      );
      item.addEventListener('click', () => this.open(row));
      item.addEventListener('mouseenter', () => this.highlight(this.matches, row));
      this.list.append(item);
    }
  }

  private activate(position: number): void {
    if (position >= this.list.childElementCount) this.extend();
    this.list.children[this.active]?.removeAttribute('aria-selected');
    const item: Element | undefined = this.list.children[(this.active = position)];
    item?.setAttribute('aria-selected', 'true');
    item?.scrollIntoView({ block: 'nearest' });
    this.field.setAttribute('aria-activedescendant', item?.id ?? '');
    this.highlight(this.matches, this.rows[position]);
  }
}
