/** Time saved and the hit rate, in figures and over the recent builds. */
import { axisLeft } from 'd3-axis';
import { scaleBand, scaleLinear } from 'd3-scale';
import { select } from 'd3-selection';
import type { BuildRow } from '@defuse/explain';
import { counted, formatCount, formatDuration } from '@defuse/wording';
import { card, element, legend, shape, showTooltip } from './dom';

const CHART = { width: 560, height: 132, left: 58, margin: 8, fewestBars: 16 };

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
    `${formatDuration(build.savedMs)} saved`,
    `${formatCount(build.hits)} hit, ${formatCount(build.misses)} rebuilt (${percent(rateOf(build))})`,
  ];
}

/** One bar for each build, stacked from `parts`: each an amount and a class. */
function chart(
  title: string,
  builds: readonly BuildRow[],
  parts: (build: BuildRow) => [number, string][],
  format: (value: number) => string,
): SVGElement {
  const { width, height, left, margin, fewestBars } = CHART;
  const top = Math.max(1, ...builds.map((build) => parts(build).reduce((sum, [amount]) => sum + amount, 0)));
  const x = scaleBand<number>(Array(Math.max(fewestBars, builds.length)).keys(), [left + 4, width]).padding(0.22);
  const y = scaleLinear([0, top > 1.001 ? top : 1], [height - margin, margin]).nice(2);
  const axis = shape('g', { class: 'axis', transform: `translate(${left} 0)` });
  select(axis).call(
    axisLeft<number>(y)
      .ticks(2)
      .tickSize(left - width)
      .tickPadding(6)
      .tickFormat(format),
  );
  const bars = builds.map((build, index) => {
    let base = 0;
    const pieces = parts(build)
      .filter(([amount]) => amount > 0)
      .map(([amount, kind]) => {
        const [from, to] = [y(base), y((base += amount))];
        return shape('rect', {
          class: kind,
          x: x(index),
          width: x.bandwidth(),
          y: Math.min(to, from - 1.5),
          height: Math.max(1.5, from - to),
        });
      });
    const bar = shape(
      'g',
      { class: 'bar', 'aria-label': linesOf(build).join('; ') },
      shape('rect', { class: 'reach', x: x(index), width: x.bandwidth(), y: 0, height }),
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

export function buildCards(builds: readonly BuildRow[]): HTMLElement[] {
  const sum = (field: 'savedMs' | 'ms' | 'hits' | 'misses'): number =>
    builds.reduce((total, build) => total + build[field], 0);
  const last = builds[builds.length - 1];
  const span = builds.length === 1 ? 'one build' : `the last ${builds.length} builds`;
  const longest = Math.max(...builds.map(({ ms, savedMs }) => ms + savedMs));
  const [unit, unitName] = longest > 180_000 ? [60_000, 'min'] : longest > 2000 ? [1000, 's'] : [1, 'ms'];
  const times = (build: BuildRow): [number, string][] => [
    [build.ms / unit, build.failed > 0 ? 'failed' : 'rebuilt'],
    [build.savedMs / unit, 'saved'],
  ];
  const rates = (build: BuildRow): [number, string][] =>
    build.hits + build.misses === 0
      ? [[1, 'failed']]
      : [
          [rateOf(build), 'saved'],
          [1 - rateOf(build), 'rebuilt'],
        ];
  const failures = builds.some(({ failed }) => failed > 0) ? [['failed', 'failed'] as const] : [];
  return [
    card(
      'saved',
      'Time saved',
      legend([['saved', 'saved'], ['spent', 'rebuilt'], ...failures]),
      figure(formatDuration(sum('savedMs')), `over ${span}, which took ${formatDuration(sum('ms'))}`),
      chart('Time spent and saved in each build, oldest first', builds, times, (value) => `${value} ${unitName}`),
    ),
    card(
      'rate',
      'Hit rate',
      legend([['hit', 'saved'], ['rebuilt', 'rebuilt'], ...failures]),
      figure(
        percent(rateOf({ hits: sum('hits'), misses: sum('misses') })),
        `over ${span}; ${percent(rateOf(last))} in the latest`,
      ),
      chart('The hit rate of each build, oldest first', builds, rates, percent),
    ),
  ];
}
