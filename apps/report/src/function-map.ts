/** Every function as a tile whose area is its compile time, grouped by file. */
import { hierarchy, treemap, treemapSquarify, type HierarchyRectangularNode } from 'd3-hierarchy';
import type { Overview, RowState } from '@defuse/explain';
import { formatDuration } from '@defuse/wording';
import { clipped } from './dom';
import { costOf, labelOf, STATES } from './row-words';
import { CHARACTER_WIDTH, Surface, type Palette, type Pointed } from './surface';

interface Item {
  readonly row?: number;
  readonly file?: number;
  readonly children?: Item[];
}

type Tile = HierarchyRectangularNode<Item>;

/** A stage too quick to measure still gets a tile. */
const LEAST_MS = 0.05;
/** A rebuilt function is drawn at least this large, or one among 50,000 could not be seen. */
const LEAST_REBUILT_PIXELS = 5;

const isBright = (state: RowState): boolean => state === 'rebuilt' || state === 'failed';

export class FunctionMap extends Surface {
  private overview?: Overview;
  private files: Tile[] = [];
  private tiles: Tile[] = [];
  private matches?: ReadonlySet<number>;
  private marked?: number;

  constructor(open: (row: number) => void) {
    super('A map of the functions by compile time. The list beside it holds the same.', open);
  }

  show(overview: Overview): void {
    this.overview = overview;
    this.layOut();
    this.repaint();
  }

  /** Dims all but `matches`, and outlines `marked`. */
  highlight(matches: ReadonlySet<number> | undefined, marked: number | undefined): void {
    [this.matches, this.marked] = [matches, marked];
    this.repaint();
  }

  protected layOut(): void {
    const { overview, width, height } = this;
    if (!overview || width === 0) return;
    const files = overview.files.map((_, file) => ({ file, children: [] as Item[] }));
    overview.functions.forEach(({ file }, row) => files[file].children.push({ row }));
    const root = hierarchy<Item>({ children: files.filter(({ children }) => children.length > 0) });
    root.sum(({ row }) => (row === undefined ? 0 : Math.max(LEAST_MS, overview.functions[row].ms)));
    root.children?.sort((left, right) => (right.value ?? 0) - (left.value ?? 0));
    const hasTitle = ({ depth, x0, x1, y0, y1, children }: Tile): boolean =>
      depth === 1 && files.length > 1 && children?.length !== 1 && x1 - x0 > 50 && y1 - y0 > 50;
    const laid = treemap<Item>()
      .tile(treemapSquarify.ratio(2))
      .size([width, height])
      .paddingInner(({ depth }) => (depth === 0 && files.length < 300 ? 3 : 0))
      .paddingTop((tile) => (hasTitle(tile) ? 18 : 0))(root);
    this.files = (laid.children ?? []).filter(hasTitle);
    this.tiles = [];
    for (const file of laid.children ?? [])
      for (const tile of file.children ?? []) this.tiles[tile.data.row as number] = tile;
    this.zooming.behaviour.scaleExtent([1, 400]).translateExtent([
      [0, 0],
      [width, height],
    ]);
  }

  protected pointedAt(left: number, top: number): Pointed | undefined {
    const [x, y] = this.view.invert([left, top]);
    const row = this.tiles.find(({ x0, x1, y0, y1 }) => x >= x0 && x < x1 && y >= y0 && y < y1)?.data.row;
    if (row === undefined) return undefined;
    const { functions, files } = this.overview as Overview;
    const shown = functions[row];
    return { row, lines: [labelOf(shown), files[shown.file].input, `${costOf(shown)} · ${STATES[shown.state]}`] };
  }

  protected paint(context: CanvasRenderingContext2D, palette: Palette): void {
    const { overview, matches, view, width, height } = this;
    if (!overview) return;
    const paintTile = (row: number, least: number): void => {
      const { x0, x1, y0, y1 } = this.tiles[row];
      const [x, y, wide, high] = [
        view.applyX(x0),
        view.applyY(y0),
        Math.max(least, (x1 - x0) * view.k),
        Math.max(least, (y1 - y0) * view.k),
      ];
      if (x > width || y > height || x + wide < 0 || y + high < 0) return;
      const gap = Math.min(1, Math.min(wide, high) / 8);
      context.fillRect(x, y, wide - gap, high - gap);
      if (wide > 36 && high > 16) labelled.push([row, x, y, wide, high]);
    };
    const labelled: [row: number, x: number, y: number, wide: number, high: number][] = [];
    // In layers, since changing the colour for each of many tiles is slow.
    const isDimmed = (row: number): boolean => matches !== undefined && !matches.has(row);
    for (const dimmed of [true, false]) {
      for (const state of Object.keys(STATES) as RowState[]) {
        const rows = [...this.tiles.keys()].filter(
          (row) => overview.functions[row].state === state && isDimmed(row) === dimmed,
        );
        const standsOut = !dimmed && (isBright(state) || matches !== undefined);
        context.globalAlpha = dimmed ? 0.25 : 1;
        context.fillStyle = palette(standsOut && state === 'hit' ? 'saved' : state);
        for (const row of rows) paintTile(row, standsOut && rows.length < 500 ? LEAST_REBUILT_PIXELS : 0);
      }
    }
    for (const [row, x, y, wide, high] of labelled) {
      const { name, demangled = name, ms, state } = overview.functions[row];
      const isOnBright = !isDimmed(row) && (isBright(state) || (matches !== undefined && state === 'hit'));
      context.globalAlpha = isDimmed(row) ? 0.4 : 1;
      context.fillStyle = palette(isOnBright ? 'on-bright' : 'text');
      const room = Math.floor((wide - 8) / CHARACTER_WIDTH);
      context.fillText(clipped(demangled, room), x + 4, y + 9);
      context.globalAlpha *= 0.7;
      if (high > 32 && room > 6) context.fillText(formatDuration(ms), x + 4, y + 23);
    }
    context.globalAlpha = 1;
    context.fillStyle = palette('muted');
    for (const { x0, x1, y0, data } of this.files) {
      context.fillText(
        clipped(overview.files[data.file as number].input, Math.floor(((x1 - x0) * view.k) / CHARACTER_WIDTH)),
        view.applyX(x0),
        view.applyY(y0 + 18) - 8,
      );
    }
    const marked = this.tiles[this.marked ?? -1];
    if (!marked) return;
    [context.strokeStyle, context.lineWidth] = [palette('text'), 2];
    context.strokeRect(
      view.applyX(marked.x0),
      view.applyY(marked.y0),
      Math.max(6, (marked.x1 - marked.x0) * view.k),
      Math.max(6, (marked.y1 - marked.y0) * view.k),
    );
  }
}
