/** A function's def-use graph, read from its IR. A large one is drawn around one value at a time. */
import { counted } from '@defuse/wording';
import { element, legend, note } from './dom';
import { drawGraph, type Camera } from './graph-view';

interface Value {
  readonly kind: 'argument' | 'value' | 'effect';
  readonly text: string;
  readonly operands: number[];
  readonly users: number[];
}

/** The value that the user has put in the middle, by its place and by its text, since an edit may change either. */
export interface DefUseFocus extends Camera {
  centre?: { readonly index: number; readonly text?: string };
}

const MOST = { atFirst: 32, whole: 250, near: 18, choices: 3000 };
const WHOLE = -1;
const LOCAL = /%(?:[-\w$.]+|"[^"]*")|"[^"]*"/g;
/** Alignment, metadata and attributes say nothing of the flow of values. */
const NOISE = /,? (?:align \d+|![\w.]+ !\S+|#\w+|noundef|nonnull|inbounds|signext|zeroext)(?=[ ,]|$)|\s+;.*/g;

function valuesOf(ir: string): Value[] {
  const [head, ...body] = ir
    .slice(0, ir.search(/^\s*}\s*$/m) >>> 0)
    .replace(/\n\s{4,}(?=to |cleanup|catch |filter |i\d+ -?\d)|\n\s*(?=])/g, ' ')
    .split('\n');
  const values: Value[] = [];
  const defined = new Map<string, number>();
  const add = (kind: Value['kind'], text: string, name?: string): void => {
    if (name) defined.set(name, values.length);
    values.push({ kind, text, operands: [], users: [] });
  };
  for (const [name] of head
    .slice(head.indexOf('@'))
    .matchAll(/%(?:[-\w$.]+|"[^"]*")(?=\s*(?:,|\)(?!\s*(?:align|%))))/g))
    add('argument', name, name);
  for (const line of body.map((each) => each.trim())) {
    if (line !== '' && !/^(?:[-\w$.]+|"[^"]*"):|^;|^#dbg_|@llvm\.(?:dbg|lifetime)\./.test(line)) {
      const name = /^(%\S+|%"[^"]*") = /.exec(line)?.[1];
      add(name ? 'value' : 'effect', line.replace(NOISE, ''), name);
    }
  }
  values.forEach((value, user) => {
    const names =
      value.kind === 'argument' ? [] : (value.text.match(LOCAL) ?? []).slice(value.kind === 'value' ? 1 : 0);
    for (const operand of new Set(names.flatMap((name) => defined.get(name) ?? []))) {
      value.operands.push(operand);
      values[operand].users.push(user);
    }
  });
  return values;
}

function neighbourhood(values: readonly Value[], centre: number): number[] {
  const near = new Set([centre]);
  for (const index of near)
    for (const next of [...values[index].operands, ...values[index].users].slice(0, index === centre ? 12 : 4))
      if (near.size < MOST.near) near.add(next);
  return [...near].sort((left, right) => left - right);
}

export function defUseView(ir: string, focus: DefUseFocus): HTMLElement {
  const values = valuesOf(ir);
  // A jump or a call without operands would only stand apart.
  const connected = [...values.keys()].filter(
    (index) => values[index].operands.length + values[index].users.length > 0 || values[index].text.startsWith('ret'),
  );
  if (connected.length === 0) return note('No instruction of this function uses a value of another.');
  const isSmall = connected.length <= MOST.atFirst;
  const choices = connected
    .slice(0, MOST.choices)
    .map((index) => element('option', { value: index }, values[index].text.slice(0, 90)));
  const chooser = element(
    'select',
    { 'aria-label': 'The value to draw the graph around' },
    connected.length <= MOST.whole && element('option', { value: WHOLE }, 'the whole function'),
    ...choices,
  );
  const holder = element('div', { class: 'holder' });
  const draw = (centre: number): void => {
    const shown = centre === WHOLE ? connected : neighbourhood(values, centre);
    const refocus = (index: number): void => {
      choose(index);
      holder.querySelector<HTMLElement>('.graph')?.focus();
    };
    const nodes = shown.map((index) => ({
      kind: index === centre ? 'focus' : values[index].kind,
      label: values[index].text,
      press: isSmall ? undefined : () => refocus(index),
    }));
    const edges = shown.flatMap((index, to) =>
      values[index].operands
        .filter((operand) => shown.includes(operand))
        .map((operand) => [shown.indexOf(operand), to] as const),
    );
    chooser.value = String(centre);
    holder.replaceChildren(
      drawGraph({ title: 'The def-use graph', directions: ['TB', 'LR'], nodes, edges }, focus).frame,
    );
  };
  const choose = (index: number): void => {
    [focus.centre, focus.view] = [{ index, text: values[index]?.text }, undefined];
    draw(index);
  };
  chooser.addEventListener('change', () => choose(Number(chooser.value)));
  const offered = [...(connected.length <= MOST.whole ? [WHOLE] : []), ...connected];
  const { index: keptIndex, text: keptText } = focus.centre ?? {};
  const sameText = connected.filter((index) => values[index].text === keptText);
  const kept = sameText.length === 1 ? sameText[0] : offered.find((index) => index === keptIndex);
  draw(isSmall ? WHOLE : (kept ?? connected[0]));
  const key = legend([
    ['argument', 'cause'],
    ['value', 'hit'],
    ['effect', 'rebuilt'],
  ]);
  const scope = isSmall
    ? element('span', {}, `${counted(connected.length, 'node')}, each with arrows to its users`)
    : element('label', {}, `${counted(connected.length, 'node')}. Press one to follow it. Shown: `, chooser);
  return element('div', { class: 'def-use' }, element('div', { class: 'toolbar' }, scope, key), holder);
}
