/** Draws a small directed graph in layers. */
import { Graph, layout } from '@dagrejs/dagre';
import { curveBasis, line } from 'd3-shape';
import { zoomIdentity, type ZoomTransform } from 'd3-zoom';
import { clipped, element, shape } from './dom';
import { makeZoomable } from './zooming';

export interface DrawnNode {
  readonly kind: string;
  readonly label: string;
  readonly note?: string;
  readonly press?: () => void;
}

type Direction = 'LR' | 'TB';

export interface DrawnGraph {
  readonly title: string;
  /** The one that suits a screen best is taken. */
  readonly directions: readonly Direction[];
  readonly nodes: readonly DrawnNode[];
  readonly edges: readonly (readonly [from: number, to: number, label?: string])[];
}

/** Where the user has moved a drawing, if anywhere. The drawing that replaces it starts from there. */
export interface Camera {
  view?: ZoomTransform;
}

interface Point {
  x: number;
  y: number;
}

const BOX = { longest: 46, character: 7.25, noteCharacter: 6.2, padding: 10, margin: 14 };
/** A large graph starts no smaller than this, so that it can be read. Zooming out shows the rest. */
const LEAST_SCALE = 0.62;
const SCREEN_ASPECT = 1.7;

function drawNode(
  { kind, label, note, press }: DrawnNode,
  { x, y, width, height }: Point & { width: number; height: number },
): SVGElement {
  const node = shape(
    'g',
    {
      class: `node ${kind}`,
      transform: `translate(${x - width / 2} ${y - height / 2})`,
      ...(press && { role: 'button', tabindex: 0 }),
    },
    shape('title', {}, label),
    shape('rect', { width, height, rx: 6 }),
    shape('text', { x: BOX.padding, y: 17 }, clipped(label, BOX.longest)),
    !!note && shape('text', { class: 'aside', x: BOX.padding, y: 33 }, clipped(note, BOX.longest)),
  );
  if (!press) return node;
  node.addEventListener('click', press);
  node.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    press();
  });
  return node;
}

function layOut({ nodes, edges }: DrawnGraph, direction: Direction): { graph: Graph; width: number; height: number } {
  const graph = new Graph().setGraph({
    rankdir: direction,
    nodesep: 14,
    edgesep: 8,
    ranksep: 34,
    marginx: BOX.margin,
    marginy: BOX.margin,
  });
  nodes.forEach(({ label, note = '' }, index) => {
    const width = Math.max(
      Math.min(BOX.longest, label.length) * BOX.character,
      Math.min(BOX.longest, note.length) * BOX.noteCharacter,
    );
    graph.setNode(String(index), { width: width + 2 * BOX.padding, height: note ? 42 : 26 });
  });
  for (const [from, to, label] of edges) {
    graph.setEdge(
      String(from),
      String(to),
      label ? { label, width: label.length * BOX.noteCharacter, height: 12, labelpos: 'c' } : {},
    );
  }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return { graph, width, height };
}

/** `height` is what the drawing would like. */
export function drawGraph(drawn: DrawnGraph, camera: Camera): { frame: HTMLElement; height: number } {
  const { title, directions, nodes } = drawn;
  const extent = (size: { width: number; height: number }): number => Math.max(size.width, size.height * SCREEN_ASPECT);
  const [{ graph, width, height }] = directions
    .map((direction) => layOut(drawn, direction))
    .sort((left, right) => extent(left) - extent(right));
  const curve = line<Point>(
    ({ x }) => x,
    ({ y }) => y,
  ).curve(curveBasis);
  const arrow = `arrow-${directions.join('')}`;
  const drawnEdges = graph.edges().map((edge) => {
    const { points, label, x, y } = graph.edge(edge) as Point & { points: Point[]; label?: string };
    const path = shape('path', { d: curve(points) ?? '', 'marker-end': `url(#${arrow})` });
    return shape(
      'g',
      { class: `edge to-${nodes[Number(edge.w)].kind}` },
      path,
      !!label && shape('text', { x, y: y + 4 }, label),
    );
  });
  const drawnNodes = nodes.map((node, index) => drawNode(node, graph.node(String(index))));
  const drawing = shape('g', {}, ...drawnEdges, ...drawnNodes);
  const head = shape(
    'marker',
    { id: arrow, viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: 'auto' },
    shape('path', { d: 'M0 0L8 4L0 8z' }),
  );
  const frame = element(
    'div',
    { class: 'graph', role: 'group', 'aria-label': title },
    shape('svg', {}, shape('defs', {}, head), drawing),
  );
  const centre = graph.node(
    String(
      Math.max(
        0,
        nodes.findIndex(({ kind }) => kind === 'focus'),
      ),
    ),
  ) as Point;
  const home = (): ZoomTransform => {
    const { clientWidth, clientHeight } = frame;
    const scale = Math.max(LEAST_SCALE, Math.min(1, clientWidth / width, clientHeight / height));
    const offset = (room: number, size: number, at: number): number =>
      size * scale <= room + 1
        ? (room - size * scale) / 2
        : Math.max(room - size * scale, Math.min(0, room / 2 - at * scale));
    return zoomIdentity
      .translate(offset(clientWidth, width, centre.x), offset(clientHeight, height, centre.y))
      .scale(scale);
  };
  const moved = (view: ZoomTransform): void => {
    drawing.setAttribute('transform', view.toString());
    camera.view = view.toString() === home().toString() ? undefined : view;
  };
  const zooming = makeZoomable(frame, moved, home);
  zooming.behaviour.scaleExtent([0.1, 3]);
  frame.append(zooming.buttons);
  new ResizeObserver(() => frame.isConnected && zooming.moveTo(camera.view ?? home())).observe(frame);
  // Tab may land on a node that lies outside the view.
  drawnNodes.forEach((node, index) => {
    node.addEventListener('focus', () => {
      const [box, view] = [node.getBoundingClientRect(), frame.getBoundingClientRect()];
      if (box.left >= view.left && box.right <= view.right && box.top >= view.top && box.bottom <= view.bottom) return;
      const { x, y } = graph.node(String(index)) as Point;
      zooming.moveTo(zoomIdentity.translate(view.width / 2 - x, view.height / 2 - y));
    });
  });
  return { frame, height };
}
