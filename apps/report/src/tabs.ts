import { button, element } from './dom';

export interface Choice {
  readonly name: string;
  /** Follows the name on the tab, and may differ from build to build. */
  readonly aside?: string;
  make(): HTMLElement;
}

/** Tabs that the arrow keys move through. `chosen` holds the name of the open one under `label`, for next time. */
export function tabs(label: string, choices: readonly Choice[], chosen: Map<string, string>, first = 0): HTMLElement {
  const panel = element('div', { class: 'tab-panel', role: 'tabpanel' });
  const show = (index: number): void => {
    heads.forEach((head, at) =>
      Object.assign(head, { ariaSelected: String(at === index), tabIndex: at === index ? 0 : -1 }),
    );
    panel.ariaLabel = choices[index].name;
    panel.replaceChildren(choices[index].make());
  };
  const heads = choices.map(({ name, aside }, index) => {
    const choose = (): void => {
      chosen.set(label, name);
      show(index);
    };
    return button({ role: 'tab' }, choose, name, aside);
  });
  const list = element('div', { role: 'tablist', 'aria-label': label }, ...heads);
  list.addEventListener('keydown', ({ key, target, altKey }) => {
    const step = altKey ? undefined : { ArrowRight: 1, ArrowLeft: heads.length - 1 }[key];
    const next =
      step === undefined ? undefined : heads[(heads.indexOf(target as HTMLButtonElement) + step) % heads.length];
    next?.focus();
    next?.click();
  });
  const kept = choices.findIndex(({ name }) => name === chosen.get(label));
  show(kept < 0 ? first : kept);
  return element('div', { class: 'tabs' }, list, panel);
}
