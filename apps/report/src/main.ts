import type { Overview } from '@defuse/explain';
import { formatCount } from '@defuse/wording';
import { buildCards } from './builds';
import { card, element, legend, note } from './dom';
import { failingCount, failureCards, wholeFileCards } from './file-cards';
import { FunctionList } from './function-list';
import { FunctionMap } from './function-map';
import { FunctionPanel } from './function-panel';
import { LastEditView } from './last-edit';
import { STATES } from './row-words';
import { Slot } from './slot';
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
const open = (row: number): void => panel.open(row);
const map = new FunctionMap(open);
const list = new FunctionList(open, (matches, marked) => map.highlight(matches, marked));
const timeline = new TimelineView(open);
const edit = new LastEditView(open);
const theme = themeButton(() => [map, timeline].forEach((surface) => surface.repaint()));

const folder = element('code', { class: 'folder' });
const connection = element('span', { class: 'badge', role: 'status' }, 'connecting');
const waiting = note('No build is on record. The next one will show here.');
const [failures, builds, wholeFiles] = [new Slot(), new Slot(element('div', { class: 'pair' })), new Slot()];
const [stateKey, stageKey, omitted] = [element('div'), element('div'), note('')];
const main = element(
  'main',
  { hidden: '' },
  failures.root,
  builds.root,
  edit.root,
  card(
    'functions',
    'Functions by compile time',
    element('div', { class: 'toolbar' }, stateKey, map.zooming.buttons),
    element('div', { class: 'explorer' }, map.frame, list.root),
    omitted,
  ),
  wholeFiles.root,
  card(
    'timeline',
    'Workers during the last edit',
    element('div', { class: 'toolbar' }, stageKey, timeline.zooming.buttons),
    timeline.frame,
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
  document.title = `${overview.failures.length > 0 ? `${failingCount(overview.failures)} · ` : ''}Defuse report`;
  [waiting.hidden, main.hidden] = [!!lastEdit, !lastEdit];
  for (const view of [map, list, panel]) view.show(overview);
  failures.show(overview.failures, failureCards);
  wholeFiles.show(overview.wholeFiles, wholeFileCards);
  if (!lastEdit) return;
  builds.show(overview.builds, buildCards);
  edit.show(lastEdit);
  const states = new Set<string>(overview.functions.map(({ state }) => state));
  stateKey.replaceChildren(
    legend(Object.entries(STATES).flatMap(([state, words]) => (states.has(state) ? [[words, state] as const] : []))),
  );
  omitted.textContent =
    overview.omitted > 0 ? `The ${formatCount(overview.omitted)} cheapest functions are left out.` : '';
  stageKey.replaceChildren(
    legend(lastEdit.timeline.stages.filter((stage) => stage !== 'stages').map((stage) => [stage, colourOf(stage)])),
  );
  timeline.show(lastEdit, overview.functions);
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
  panel.close();
  list.field.focus();
  list.field.select();
});
