/** All of the page is made through these, and never from markup, so text from the user's code stays text. */

type Child = Node | string | undefined | false;
type Attributes = Readonly<Record<string, string | number | undefined>>;

function filled<Made extends Element>(made: Made, attributes: Attributes, children: readonly Child[]): Made {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) made.setAttribute(name, String(value));
  for (const child of children) if (child) made.append(child);
  return made;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return filled(document.createElement(tag), attributes, children);
}

export function shape<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function button(attributes: Attributes, onPress: () => void, ...children: Child[]): HTMLButtonElement {
  const made = element('button', { type: 'button', ...attributes }, ...children);
  made.addEventListener('click', onPress);
  return made;
}

export function note(text: string): HTMLElement {
  return element('p', { class: 'note' }, text);
}

/** Each item is a label and the name of its colour in the style sheet. */
export function legend(items: readonly (readonly [label: string, colour: string])[]): HTMLElement {
  const keys = items.map(([label, colour]) => {
    const swatch = element('i');
    swatch.style.background = `var(--${colour})`;
    return element('span', {}, swatch, label);
  });
  return element('div', { class: 'legend' }, ...keys);
}

export function card(id: string, title: string, aside: Child, ...body: Child[]): HTMLElement {
  return element(
    'section',
    { id, class: 'card', 'aria-label': title },
    element('header', {}, element('h2', {}, title), aside),
    ...body,
  );
}

export function clipped(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, Math.max(1, length - 1))}…` : text;
}

const tooltip = element('div', { class: 'tooltip', role: 'tooltip', hidden: '' });

/** With no lines, hides the tooltip. */
export function showTooltip({ clientX, clientY }: MouseEvent, lines: readonly string[] = []): void {
  tooltip.hidden = lines.length === 0;
  if (tooltip.hidden) return;
  tooltip.replaceChildren(
    element('strong', {}, clipped(lines[0], 200)),
    ...lines.slice(1).map((line) => element('div', {}, line)),
  );
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.style.left = `${Math.max(4, Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${clientY + 18 + tooltip.offsetHeight > innerHeight ? clientY - tooltip.offsetHeight - 10 : clientY + 18}px`;
}
