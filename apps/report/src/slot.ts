import { element } from './dom';

/** What can be scrolled, or have the focus. */
const PLACES = '[tabindex], button, select, summary, .tab-panel';

/** A part of the page that is drawn again only when its data differ, and then keeps its scrolling and its focus. */
export class Slot {
  private shown?: string;

  constructor(readonly root: HTMLElement = element('div', { class: 'slot' })) {}

  show<Data>(data: Data, draw: (data: Data) => HTMLElement[]): void {
    const text = JSON.stringify(data);
    if (text === this.shown) return;
    this.shown = text;
    const places = (): HTMLElement[] => [...this.root.querySelectorAll<HTMLElement>(PLACES)];
    const before = places().map((place) => ({ place, top: place.scrollTop, left: place.scrollLeft }));
    const focused = document.activeElement;
    this.root.replaceChildren(...draw(data));
    places().forEach((place, at) => {
      if (before[at]?.place.tagName !== place.tagName) return;
      place.scrollTo(before[at].left, before[at].top);
      if (before[at].place === focused) place.focus({ preventScroll: true });
    });
  }

  clear(): void {
    this.shown = undefined;
    this.root.replaceChildren();
  }
}
