import { element } from './dom';

const TOKEN = /("[^"]*")|(;.*)|(@[-\w$.]+)|(%[-\w$.]+|^[-\w$.]+:)|([!#][\w.]+)/gm;
const TOKEN_CLASSES = ['string', 'comment', 'global', 'local', 'comment'];
/** In characters. Colouring more would make the page slow to open a function. */
const LONGEST_COLOURED = 60_000;

export function irView(text: string): HTMLElement {
  const view = element('pre', { class: 'ir', tabindex: 0 });
  let end = 0;
  for (const match of text.length > LONGEST_COLOURED ? [] : text.matchAll(TOKEN)) {
    view.append(
      text.slice(end, match.index),
      element('span', { class: TOKEN_CLASSES[match.slice(1).findIndex(Boolean)] }, match[0]),
    );
    end = match.index + match[0].length;
  }
  view.append(text.slice(end));
  return view;
}

export function differenceView(lines: readonly string[]): HTMLElement {
  const classOf = (line: string): string => ({ '+': 'added', '-': 'removed' })[line[0]] ?? 'comment';
  return element(
    'pre',
    { class: 'ir difference', tabindex: 0 },
    ...lines.slice(0, 4000).map((line) => element('div', { class: classOf(line) }, line)),
  );
}
