import { element } from './dom';

export type Palette = (name: string) => string;

/** A canvas that fills its frame, stays sharp, and is painted at most once in a frame. */
export class Surface {
  readonly frame: HTMLElement;
  width = 0;
  height = 0;
  private readonly canvas = element('canvas');
  private isDue = false;

  constructor(
    label: string,
    private readonly paint: (context: CanvasRenderingContext2D, palette: Palette) => void,
    resized: () => void,
  ) {
    this.frame = element('div', { class: 'surface', role: 'img', 'aria-label': label }, this.canvas);
    new ResizeObserver(() => {
      if (this.frame.clientWidth === 0) return;
      [this.width, this.height] = [this.frame.clientWidth, this.frame.clientHeight];
      resized();
      this.repaint();
    }).observe(this.frame);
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

  pointOf({ clientX, clientY }: MouseEvent): [number, number] {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }
}

/** Of the font that a surface writes in. */
export const CHARACTER_WIDTH = 6.65;
