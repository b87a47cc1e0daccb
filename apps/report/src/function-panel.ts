/** The dialog that shows the function which the address names. */
import type { FileRow, FunctionDetail, FunctionRow, Overview } from '@defuse/explain';
import { Address, placeOf, queryOf, rowAt, type Place } from './address';
import { button, element, note } from './dom';
import { functionTabs, type Chosen, type Neighbours } from './function-tabs';
import { costOf, labelOf, STATES } from './row-words';
import { Slot } from './slot';
import type { Source } from './source';

interface Shown {
  readonly row: Omit<FunctionRow, 'file'>;
  readonly file: FileRow;
  readonly detail?: FunctionDetail;
}

export class FunctionPanel {
  private readonly sheet = new Slot(element('div', { class: 'sheet' }));
  readonly dialog = element('dialog', { 'aria-labelledby': 'function-name' }, this.sheet.root);
  private readonly address = new Address(() => void this.follow());
  private readonly chosen: Chosen = { tabs: new Map(), graphs: new Map() };
  private overview?: Overview;
  private drawn?: string;
  private requests = 0;

  constructor(private readonly source: Source) {
    const { dialog } = this;
    dialog.addEventListener('click', ({ target }) => target === dialog && this.close());
    dialog.addEventListener('cancel', () => this.close());
    // A browser may close it without asking first.
    dialog.addEventListener('close', () => !dialog.open && this.drawn !== undefined && this.close());
  }

  show(overview: Overview): void {
    this.overview = overview;
    void this.follow();
  }

  open(row: number): void {
    this.address.go(placeOf(this.overview as Overview, row));
  }

  close(): void {
    this.address.go();
  }

  private async follow(): Promise<void> {
    const { overview, dialog } = this;
    const { place } = this.address;
    const request = ++this.requests;
    const index = overview ? rowAt(overview, place) : -1;
    if (!overview || !place || index < 0) {
      this.drawn = undefined;
      return dialog.close();
    }
    const { file, ...row } = overview.functions[index];
    const detail = row.isFile ? undefined : await this.source.detail(place, index);
    if (request !== this.requests) return;
    if (this.drawn !== queryOf(place)) {
      this.drawn = queryOf(place);
      this.sheet.clear();
      this.chosen.graphs.clear();
    }
    this.sheet.show({ row, file: overview.files[file], detail }, (shown) => this.draw(shown, place));
    if (!dialog.open) dialog.showModal();
    else if (this.sheet.root.contains(document.activeElement)) return;
    dialog.querySelector<HTMLElement>('[aria-selected=true]')?.focus();
  }

  private draw({ row, file, detail }: Shown, place: Place): HTMLElement[] {
    const { name, demangled, state, isFile } = row;
    const title = element(
      'div',
      {},
      element('h2', { id: 'function-name' }, labelOf(row)),
      element(
        'p',
        {},
        element('span', { class: `badge ${state}` }, state === 'compiled' ? STATES.compiled : state),
        ` ${file.input} · ${costOf(row)}`,
        demangled && element('code', {}, ` · ${name}`),
      ),
    );
    const close = button({ title: 'Close (Esc)' }, () => this.close(), 'Close');
    const parts = [element('header', {}, title, close)];
    if (state === 'failed') {
      const lastGood = isFile ? '' : '. What follows is of its last good build.';
      parts.push(element('p', { class: 'alarm' }, `${file.input} ${file.summary}${lastGood}`));
    } else if (isFile) {
      parts.push(note(`In its last build, this file was ${file.summary}.`));
      if (!file.isWhole) parts.push(note('It has no functions, or this cache has no notes on them.'));
    }
    if (file.uncached) parts.push(note(`Its object is never cached: ${file.uncached}.`));
    if (detail) parts.push(functionTabs(detail, state === 'rebuilt', this.chosen, this.neighboursOf(place)));
    else if (!isFile) parts.push(note(this.source.whyNoDetail(name)));
    return parts;
  }

  private neighboursOf({ file }: Place): Neighbours {
    const { functions, files } = this.overview as Overview;
    const labels = new Map(functions.flatMap((row) => (files[row.file].id === file ? [[row.name, labelOf(row)]] : [])));
    return { labelOf: (name) => labels.get(name), open: (name) => this.address.go({ file, name }) };
  }
}
