/** What each worker did during the last edit's build. */
import { scaleLinear } from 'd3-scale';
import { zoomIdentity } from 'd3-zoom';
import type { Overview, SpanRow, Timeline } from '@defuse/explain';
import { formatDuration } from '@defuse/wording';
import { clipped } from './dom';
import { labelOf } from './row-words';
import { CHARACTER_WIDTH, Surface, type Palette, type Pointed } from './surface';

const SIZE = { gutter: 110, axis: 22, lane: 26, right: 8 };

const COLOURS: Readonly<Record<string, string | undefined>> = {
  'front end': 'cause',
  inline: 'simplify',
  simplify: 'simplify',
  generate: 'rebuilt',
  checks: 'rebuilt',
  merge: 'merge',
  stages: 'hit',
  cache: 'saved',
  'whole file': 'rebuilt',
  failed: 'failed',
};

/** Every other stage is a pass. */
export function colourOf(stage: string): string {
  return COLOURS[stage] ?? 'pass';
}

export class TimelineView extends Surface {
  private timeline: Timeline = { ms: 0, stages: [], lanes: [] };
  private functions: Overview['functions'] = [];
  private endedAt?: number;

  constructor(open: (row: number) => void) {
    super('A timeline of the files and the workers', open);
  }

  show({ timeline, endedAt }: NonNullable<Overview['lastEdit']>, functions: Overview['functions']): void {
    if (endedAt !== this.endedAt) this.zooming.moveTo(zoomIdentity);
    [this.timeline, this.functions, this.endedAt] = [timeline, functions, endedAt];
    this.frame.style.height = `${SIZE.axis + SIZE.lane * timeline.lanes.length + 4}px`;
    this.repaint();
  }

  protected layOut(): void {
    const extent: [[number, number], [number, number]] = [
      [SIZE.gutter, 0],
      [this.width - SIZE.right, this.height],
    ];
    this.zooming.behaviour.scaleExtent([1, 100_000]).extent(extent).translateExtent(extent);
  }

  private get scale(): ReturnType<typeof scaleLinear<number>> {
    return this.view.rescaleX(scaleLinear([0, Math.max(1, this.timeline.ms)], [SIZE.gutter, this.width - SIZE.right]));
  }

  private nameOf([, , , what]: SpanRow): string {
    return typeof what === 'string' ? what : labelOf(this.functions[what]);
  }

  protected pointedAt(x: number, y: number): Pointed | undefined {
    const [from, to] = [this.scale.invert(x - 1), this.scale.invert(x + 1)];
    const lane = x < SIZE.gutter ? undefined : this.timeline.lanes[Math.floor((y - SIZE.axis) / SIZE.lane)];
    const span = lane?.spans.find(([start, ms]) => start <= to && start + ms >= from);
    if (!span) return undefined;
    const [start, ms, stage, what] = span;
    return {
      lines: [
        this.nameOf(span),
        `${this.timeline.stages[stage]} · ${formatDuration(ms)}, from ${formatDuration(start)}`,
      ],
      row: typeof what === 'number' ? what : undefined,
    };
  }

  protected paint(context: CanvasRenderingContext2D, palette: Palette): void {
    const { scale, width, height } = this;
    const ticks = scale.ticks(Math.floor(width / 130));
    const unit = ticks[1] - ticks[0] >= 100 && this.timeline.ms > 2000 ? 1000 : 1;
    for (const tick of ticks) {
      context.fillStyle = palette('line');
      context.fillRect(Math.round(scale(tick)), 4, 1, height);
      context.fillStyle = palette('muted');
      if (scale(tick) < width - 60)
        context.fillText(`${Number((tick / unit).toFixed(3))} ${unit === 1 ? 'ms' : 's'}`, scale(tick) + 4, 9);
    }
    this.timeline.lanes.forEach(({ name, spans }, index) => {
      const top = SIZE.axis + index * SIZE.lane;
      context.fillStyle = palette('muted');
      context.fillText(clipped(name, 16), 0, top + SIZE.lane / 2 - 2);
      let painted = 0;
      for (const span of spans) {
        const [left, right] = [
          Math.max(SIZE.gutter, scale(span[0])),
          Math.min(width - SIZE.right, scale(span[0] + span[1])),
        ];
        // Of the many spans within one pixel, the first stands for all.
        if (right < left || right < painted) continue;
        painted = Math.max(right, left + 1);
        const stage = this.timeline.stages[span[2]];
        context.fillStyle = palette(colourOf(stage));
        context.fillRect(left, top, right - left > 4 ? right - left - 1 : painted - left, SIZE.lane - 4);
        if (right - left < 34) continue;
        context.fillStyle = palette(stage === 'stages' ? 'text' : 'on-bright');
        const label = name.startsWith('files') ? `${this.nameOf(span)}: ${stage}` : this.nameOf(span);
        context.fillText(
          clipped(label, Math.floor((right - left - 8) / CHARACTER_WIDTH)),
          left + 4,
          top + SIZE.lane / 2 - 2,
        );
      }
    });
  }
}
