import { zoomIdentity } from 'd3-zoom';
import { element, showTooltip } from './dom';
import { makeZoomable, type Zooming } from './zooming';

export type Palette = (name: string) => string;

/** What lies under the pointer. */
export interface Pointed {
  readonly lines: readonly string[];
  /** The function that a click opens. */
  readonly row?: number;
}

/** A canvas that fills its frame, stays sharp, zooms, and is painted at most once in a frame. */
export abstract class Surface {
  readonly frame: HTMLElement;
  readonly zooming: Zooming;
  protected view = zoomIdentity;
  protected width = 0;
  protected height = 0;
  private readonly canvas = element('canvas');
  private isDue = false;

  constructor(label: string, open: (row: number) => void) {
    const frame = (this.frame = element('div', { class: 'surface', role: 'img', 'aria-label': label }, this.canvas));
    this.zooming = makeZoomable(frame, (view) => {
      this.view = view;
      this.repaint();
    });
    new ResizeObserver(() => {
      if (frame.clientWidth === 0) return;
      [this.width, this.height] = [frame.clientWidth, frame.clientHeight];
      this.layOut();
      this.repaint();
    }).observe(frame);
    const pointed = ({ clientX, clientY }: MouseEvent): Pointed | undefined => {
      const { left, top } = this.canvas.getBoundingClientRect();
      return this.pointedAt(clientX - left, clientY - top);
    };
    frame.addEventListener('mouseleave', showTooltip);
    frame.addEventListener('mousemove', (event) => showTooltip(event, pointed(event)?.lines));
    frame.addEventListener('click', (event) => {
      const row = pointed(event)?.row;
      showTooltip(event);
      if (row !== undefined) open(row);
    });
  }

  repaint(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      const { canvas } = this;
      [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
      const context = canvas.getContext('2d') as CanvasRenderingContext2D;
      const style = getComputedStyle(canvas);
      const known = new Map<string, string>();
      const palette: Palette = (name) =>
        known.get(name) ?? (known.set(name, style.getPropertyValue(`--${name}`)).get(name) as string);
      context.scale(devicePixelRatio, devicePixelRatio);
      context.font = `11px ${palette('mono')}`;
      context.textBaseline = 'middle';
      this.paint(context, palette);
    });
  }

  protected abstract layOut(): void;
  protected abstract paint(context: CanvasRenderingContext2D, palette: Palette): void;
  protected abstract pointedAt(x: number, y: number): Pointed | undefined;
}

/** Of the font that a surface writes in. */
export const CHARACTER_WIDTH = 6.65;
