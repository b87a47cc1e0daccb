import type { Overview } from '@defuse/explain';
import { formatCount } from '@defuse/wording';
import { buildCards } from './builds';
import { card, element, legend, note } from './dom';
import { FunctionList } from './function-list';
import { FunctionMap } from './function-map';
import { FunctionPanel } from './function-panel';
import { lastEditCard } from './last-edit';
import { findSource } from './source';
import { themeButton } from './theme';
import { colourOf, TimelineView } from './timeline';

const KEYS = [
  ['/', 'search'],
  ['↑ ↓ Enter', 'choose a function'],
  ['← →', 'switch tabs'],
  ['Esc', 'close'],
  ['+ − 0', 'zoom a drawing, which the arrows move'],
  ['t', 'theme'],
];

const source = findSource();
const panel = new FunctionPanel(source);
const open = (row: number): void => void panel.open(row);
const map = new FunctionMap(open);
const list = new FunctionList(open, (matches, marked) => map.highlight(matches, marked));
const timeline = new TimelineView(open);
const theme = themeButton(() => [map, timeline].forEach(({ surface }) => surface.repaint()));

const folder = element('code', { class: 'folder' });
const connection = element('span', { class: 'badge', role: 'status' }, 'connecting');
const waiting = note('Waiting for the first build…');
const [builds, edit, stageKey, omitted] = [element('div', { class: 'pair' }), element('div'), element('div'), note('')];
const mapKey = element(
  'div',
  { class: 'toolbar' },
  legend([
    ['hit', 'hit'],
    ['rebuilt by the last edit', 'rebuilt'],
  ]),
  map.zooming.buttons,
);
const main = element(
  'main',
  { hidden: '' },
  builds,
  edit,
  card(
    'functions',
    'Functions by compile time',
    mapKey,
    element('div', { class: 'explorer' }, map.surface.frame, list.root),
    omitted,
  ),
  card(
    'timeline',
    'Workers during that build',
    element('div', { class: 'toolbar' }, stageKey, timeline.zooming.buttons),
    timeline.surface.frame,
  ),
);
document.body.append(
  element('header', { class: 'top' }, element('h1', {}, 'Defuse'), folder, source.isLive && connection, theme),
  waiting,
  main,
  element('footer', {}, ...KEYS.map(([key, action]) => element('span', {}, element('kbd', {}, key), action))),
  panel.dialog,
);

function show(overview: Overview): void {
  const { lastEdit } = overview;
  folder.textContent = overview.folder;
  if (!lastEdit) return;
  waiting.remove();
  main.hidden = false;
  builds.replaceChildren(...buildCards(overview.builds));
  edit.replaceChildren(lastEditCard(lastEdit, open));
  omitted.textContent =
    overview.omitted > 0 ? `The ${formatCount(overview.omitted)} cheapest functions are left out.` : '';
  stageKey.replaceChildren(
    legend(lastEdit.timeline.stages.filter((stage) => stage !== 'stages').map((stage) => [stage, colourOf(stage)])),
  );
  timeline.show(lastEdit.timeline, overview.functions);
  for (const view of [map, list, panel]) view.show(overview);
}

source.follow(show, (isConnected) => {
  connection.textContent = isConnected ? 'live' : 'the watcher has stopped';
  connection.classList.toggle('rebuilt', !isConnected);
});

document.addEventListener('keydown', (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target === list.field ||
    event.target instanceof HTMLSelectElement
  )
    return;
  if (event.key === 't') theme.click();
  if (event.key !== '/') return;
  event.preventDefault();
  panel.dialog.close();
  list.field.focus();
  list.field.select();
});
