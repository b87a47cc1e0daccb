/** Time against plain clang, and the hit rate, in figures and over the recent builds. */
import { axisLeft } from 'd3-axis';
import { scaleBand, scaleLinear } from 'd3-scale';
import { select } from 'd3-selection';
import type { BuildRow } from '@defuse/explain';
import { counted, formatCount, formatDuration, formatSaving } from '@defuse/wording';
import { card, element, legend, note, shape, showTooltip } from './dom';

const CHART = { width: 560, height: 132, left: 70, margin: 8, fewestBars: 16 };

function rateOf({ hits, misses }: Pick<BuildRow, 'hits' | 'misses'>): number {
  return hits / Math.max(1, hits + misses);
}

/** Rounded down, so that only a build without a miss shows 100%. */
function percent(rate: number): string {
  return `${Math.floor(rate * 1000) / 10}%`;
}

function linesOf(build: BuildRow): string[] {
  return [
    new Date(build.endedAt).toLocaleString(),
    `${counted(build.files, 'file')} in ${formatDuration(build.ms)}${build.failed > 0 ? `, ${formatCount(build.failed)} failed` : ''}`,
    build.againstClang ? `${formatSaving(build.againstClang)} against plain clang` : 'no comparison with plain clang',
    `${formatCount(build.hits)} hit, ${formatCount(build.misses)} rebuilt (${percent(rateOf(build))})`,
  ];
}

/** One bar for each build, stacked from `parts`: each an amount and a class. A negative amount goes down. */
function chart(
  title: string,
  builds: readonly BuildRow[],
  parts: (build: BuildRow) => [number, string][],
  format: (value: number) => string,
): SVGElement {
  const { width, height, left, margin, fewestBars } = CHART;
  const totals = builds.map((build) => parts(build).reduce((sum, [amount]) => sum + amount, 0));
  const [bottom, top] = [Math.min(0, ...totals), Math.max(0, ...totals)];
  const x = scaleBand<number>(Array(Math.max(fewestBars, builds.length)).keys(), [left + 4, width]).padding(0.22);
  const y = scaleLinear([bottom, top === bottom ? 1 : Number(top.toFixed(3))], [height - margin, margin]).nice(3);
  const axis = shape('g', { class: 'axis', transform: `translate(${left} 0)` });
  select(axis).call(
    axisLeft<number>(y)
      .ticks(3)
      .tickSize(left - width)
      .tickPadding(6)
      .tickFormat(format),
  );
  const bars = builds.map((build, index) => {
    let base = 0;
    const pieces = parts(build)
      .filter(([amount]) => amount !== 0)
      .map(([amount, kind]) => {
        const [from, to] = [y(base), y((base += amount))];
        return shape('rect', {
          class: kind,
          x: x(index),
          width: x.bandwidth(),
          y: amount < 0 ? from : Math.min(to, from - 1.5),
          height: Math.max(1.5, Math.abs(from - to)),
        });
      });
    const bar = shape(
      'g',
      { class: 'bar', 'aria-label': linesOf(build).join('; ') },
      shape('rect', { class: 'reach', x: x(index), width: x.bandwidth(), y: 0, height }),
      build.failed > 0 &&
        shape('rect', { class: 'failed', x: x(index), width: x.bandwidth(), y: height - 4, height: 4 }),
      ...pieces,
    );
    bar.addEventListener('mousemove', (event) => showTooltip(event, linesOf(build)));
    bar.addEventListener('mouseleave', showTooltip);
    return bar;
  });
  return shape(
    'svg',
    { class: 'chart', viewBox: `0 0 ${width} ${height}`, role: 'group', 'aria-label': title },
    axis,
    ...bars,
  );
}

function figure(value: string, caption: string): HTMLElement {
  return element('p', { class: 'figure' }, element('strong', {}, value), caption);
}

function spanOf({ length }: readonly BuildRow[]): string {
  return length === 1 ? 'one build' : `the last ${length} builds`;
}

function failureKey(builds: readonly BuildRow[]): (readonly [string, string])[] {
  return builds.some(({ failed }) => failed > 0) ? [['failed', 'failed']] : [];
}

function savingCard(builds: readonly BuildRow[]): HTMLElement {
  const title = 'Time against plain clang';
  const compared = builds.flatMap(({ againstClang }) => againstClang ?? []);
  if (compared.length === 0)
    return card('saved', title, undefined, note('None of these builds can be compared with it.'));
  const total = {
    savedMs: compared.reduce((sum, { savedMs }) => sum + savedMs, 0),
    isEstimate: compared.some(({ isEstimate }) => isEstimate),
  };
  const latest = builds[builds.length - 1].againstClang;
  const longest = Math.max(...compared.map(({ savedMs }) => Math.abs(savedMs)));
  const [unit, unitName] = longest > 180_000 ? [60_000, 'min'] : longest > 2000 ? [1000, 's'] : [1, 'ms'];
  const parts = ({ againstClang }: BuildRow): [number, string][] =>
    againstClang ? [[againstClang.savedMs / unit, againstClang.savedMs < 0 ? 'lost' : 'saved']] : [];
  return card(
    'saved',
    title,
    legend([['saved', 'saved'], ['lost', 'lost'], ...failureKey(builds)]),
    figure(
      formatSaving(total),
      `${total.isEstimate ? 'an estimate ' : ''}over ${spanOf(builds)}${latest && builds.length > 1 ? `; ${formatSaving(latest)} in the latest` : ''}`,
    ),
    chart('Time saved or lost in each build, oldest first', builds, parts, (value) => `${value} ${unitName}`),
  );
}

function rateCard(builds: readonly BuildRow[]): HTMLElement {
  const sum = (field: 'hits' | 'misses'): number => builds.reduce((total, build) => total + build[field], 0);
  const last = builds[builds.length - 1];
  const isRated = ({ hits, misses }: BuildRow): boolean => hits + misses > 0;
  const parts = (build: BuildRow): [number, string][] =>
    isRated(build)
      ? [
          [rateOf(build), 'saved'],
          [1 - rateOf(build), 'rebuilt'],
        ]
      : [];
  return card(
    'rate',
    'Hit rate',
    legend([['hit', 'saved'], ['rebuilt', 'rebuilt'], ...failureKey(builds)]),
    figure(
      percent(rateOf({ hits: sum('hits'), misses: sum('misses') })),
      `over ${spanOf(builds)}${isRated(last) ? `; ${percent(rateOf(last))} in the latest` : ''}`,
    ),
    chart('The hit rate of each build, oldest first', builds, parts, percent),
  );
}

export function buildCards(builds: readonly BuildRow[]): HTMLElement[] {
  return [savingCard(builds), rateCard(builds)];
}
