/** Every function as a tile whose area is its compile time, grouped by file. */
import { hierarchy, treemap, treemapSquarify, type HierarchyRectangularNode } from 'd3-hierarchy';
import { zoomIdentity } from 'd3-zoom';
import type { Overview } from '@defuse/explain';
import { formatDuration } from '@defuse/wording';
import { clipped, showTooltip } from './dom';
import { CHARACTER_WIDTH, Surface, type Palette } from './surface';
import { makeZoomable, type Zooming } from './zooming';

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

export class FunctionMap {
  readonly surface = new Surface(
    'A map of the functions by compile time. The list beside it holds the same.',
    (context, palette) => this.paint(context, palette),
    () => this.layOut(),
  );
  readonly zooming: Zooming;
  private overview?: Overview;
  private files: Tile[] = [];
  private tiles: Tile[] = [];
  private view = zoomIdentity;
  private matches?: ReadonlySet<number>;
  private marked?: number;

  constructor(open: (row: number) => void) {
    const { frame } = this.surface;
    this.zooming = makeZoomable(frame, (view) => {
      this.view = view;
      this.surface.repaint();
    });
    frame.addEventListener('mouseleave', showTooltip);
    frame.addEventListener('mousemove', (event) => {
      const { name, demangled = name, file, ms, rebuilt } = this.overview?.functions[this.rowAt(event) ?? -1] ?? {};
      const facts = `${formatDuration(ms ?? 0)} to compile · ${rebuilt ? 'rebuilt by the last edit' : 'hit'}`;
      showTooltip(
        event,
        demangled === undefined ? [] : [demangled, this.overview?.files[file ?? 0].input ?? '', facts],
      );
    });
    frame.addEventListener('click', (event) => {
      const row = this.rowAt(event);
      showTooltip(event);
      if (row !== undefined) open(row);
    });
  }

  show(overview: Overview): void {
    this.overview = overview;
    this.layOut();
    this.surface.repaint();
  }

  /** Dims all but `matches`, and outlines `marked`. */
  highlight(matches: ReadonlySet<number> | undefined, marked: number | undefined): void {
    [this.matches, this.marked] = [matches, marked];
    this.surface.repaint();
  }

  private layOut(): void {
    const { overview } = this;
    const { width, height } = this.surface;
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

  private rowAt(event: MouseEvent): number | undefined {
    const [x, y] = this.view.invert(this.surface.pointOf(event));
    return this.tiles.find(({ x0, x1, y0, y1 }) => x >= x0 && x < x1 && y >= y0 && y < y1)?.data.row;
  }

  private paint(context: CanvasRenderingContext2D, palette: Palette): void {
    const { overview, matches, view } = this;
    if (!overview) return;
    const { width, height } = this.surface;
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
    const layers: number[][] = [[], [], [], []];
    const layerOf = (row: number): number =>
      (matches && !matches.has(row) ? 0 : 2) + (overview.functions[row].rebuilt ? 1 : 0);
    this.tiles.forEach((_, row) => layers[layerOf(row)].push(row));
    layers.forEach((rows, layer) => {
      context.globalAlpha = layer < 2 ? 0.25 : 1;
      context.fillStyle = palette(layer % 2 === 1 ? 'rebuilt' : matches && layer === 2 ? 'saved' : 'hit');
      for (const row of rows)
        paintTile(row, (layer === 3 || (layer === 2 && matches)) && rows.length < 500 ? LEAST_REBUILT_PIXELS : 0);
    });
    for (const [row, x, y, wide, high] of labelled) {
      const { name, demangled = name, ms, rebuilt } = overview.functions[row];
      context.globalAlpha = layerOf(row) < 2 ? 0.4 : 1;
      context.fillStyle = palette(layerOf(row) >= 2 && (rebuilt || matches) ? 'on-bright' : 'text');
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
