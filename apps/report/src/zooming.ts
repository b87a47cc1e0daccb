import { select } from 'd3-selection';
import { zoom, zoomIdentity, type ZoomBehavior, type ZoomTransform } from 'd3-zoom';
import { button, element } from './dom';

export interface Zooming {
  readonly behaviour: ZoomBehavior<HTMLElement, unknown>;
  readonly buttons: HTMLElement;
  moveTo(transform: ZoomTransform): void;
}

const PAN: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const PAN_PIXELS = 80;

/** Zooms by buttons, keys, a pinch or Ctrl and the wheel. The wheel alone is left to scroll the page. */
export function makeZoomable(
  target: HTMLElement,
  moved: (transform: ZoomTransform) => void,
  home = (): ZoomTransform => zoomIdentity,
): Zooming {
  const behaviour = zoom<HTMLElement, unknown>()
    .filter((event: MouseEvent) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
    .wheelDelta(({ deltaY }: WheelEvent) => -Math.max(-0.5, Math.min(0.5, deltaY * 0.02)))
    .clickDistance(4)
    .on('zoom', ({ transform }: { transform: ZoomTransform }) => moved(transform));
  const selection = select(target).call(behaviour).on('dblclick.zoom', null);
  const moveTo = (transform: ZoomTransform): void => behaviour.transform(selection, transform);
  const [zoomIn, zoomOut, reset] = [
    () => behaviour.scaleBy(selection, 2),
    () => behaviour.scaleBy(selection, 0.5),
    () => moveTo(home()),
  ];
  const keys: Record<string, (() => void) | undefined> = { '+': zoomIn, '=': zoomIn, '-': zoomOut, 0: reset };
  target.tabIndex = 0;
  target.addEventListener('keydown', (event) => {
    const pan = PAN[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(pan || keys[event.key])) return;
    event.preventDefault();
    const { k } = selection.property('__zoom') as ZoomTransform;
    if (pan) behaviour.translateBy(selection, (pan[0] * PAN_PIXELS) / k, (pan[1] * PAN_PIXELS) / k);
    keys[event.key]?.();
  });
  const control = (text: string, label: string, act: () => void): HTMLElement =>
    button({ 'aria-label': label, title: label }, act, text);
  const buttons = element(
    'div',
    { class: 'zoom' },
    control('+', 'Zoom in (+, or Ctrl and the wheel)', zoomIn),
    control('−', 'Zoom out (-)', zoomOut),
    control('Reset', 'Reset the view (0)', reset),
  );
  return { behaviour, buttons, moveTo };
}
